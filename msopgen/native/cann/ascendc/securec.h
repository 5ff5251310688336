// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_SECUREC_H_
#define MSOPGEN_STANDIN_SECUREC_H_

#include <cstddef>
#include <cstdio>
#include <cstring>

typedef int errno_t;
#define EOK 0

inline errno_t memcpy_s(void* to, size_t room, const void* from, size_t count) {
  if (to == nullptr || from == nullptr || count > room) return 34;
  std::memcpy(to, from, count);
  return EOK;
}

inline errno_t memset_s(void* to, size_t room, int value, size_t count) {
  if (to == nullptr || count > room) return 34;
  std::memset(to, value, count);
  return EOK;
}

inline errno_t memmove_s(void* to, size_t room, const void* from, size_t count) {
  if (to == nullptr || from == nullptr || count > room) return 34;
  std::memmove(to, from, count);
  return EOK;
}

inline errno_t strcpy_s(char* to, size_t room, const char* from) {
  return memcpy_s(to, room, from, from == nullptr ? 0 : std::strlen(from) + 1);
}

inline errno_t strcat_s(char* to, size_t room, const char* from) {
  const size_t used = to == nullptr ? 0 : strnlen(to, room);
  return strcpy_s(to + used, room - used, from);
}

#define snprintf_s(to, room, most, ...) std::snprintf(to, room, __VA_ARGS__)
#define sprintf_s std::snprintf

#endif  // MSOPGEN_STANDIN_SECUREC_H_
