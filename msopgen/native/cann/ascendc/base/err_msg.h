// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_BASE_ERR_MSG_H_
#define MSOPGEN_STANDIN_BASE_ERR_MSG_H_

#include <cstdio>

#define REPORT_INNER_ERR_MSG(code, ...) (std::fprintf(stderr, __VA_ARGS__), std::fputc('\n', stderr))

#endif  // MSOPGEN_STANDIN_BASE_ERR_MSG_H_
