// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_DATA_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_DATA_H_

#include <cstring>
#include <vector>

#include "graph/ge_error_codes.h"
#include "securec.h"

namespace gert {

class TilingData {
 public:
  size_t GetCapacity() const { return bytes_.size(); }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }
  void* GetData() { return bytes_.data(); }
  const void* GetData() const { return bytes_.data(); }

  template <typename T>
  ge::graphStatus Append(const T* items, size_t count) {
    const size_t added = count * sizeof(T);
    if (memcpy_s(bytes_.data() + size_, bytes_.size() - size_, items, added) != EOK) return ge::GRAPH_FAILED;
    size_ += added;
    return ge::GRAPH_SUCCESS;
  }

  template <typename T>
  ge::graphStatus Append(const T& item) { return Append(&item, 1); }

 private:
  // Not zero, so that a field left unset shows.
  std::vector<unsigned char> bytes_ = std::vector<unsigned char>(128 << 10, 0xA5);
  size_t size_ = 0;
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_DATA_H_
