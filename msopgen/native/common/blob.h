// What the generated messages are made of. message.h reads and writes them.
#ifndef MSOPGEN_BLOB_H_
#define MSOPGEN_BLOB_H_

#include <cstdint>
#include <string>
#include <vector>

namespace msopgen {

// An array's bytes, which stay in the request's file.
struct Blob {
  char* data;
  size_t size;
};

}  // namespace msopgen

#endif  // MSOPGEN_BLOB_H_
