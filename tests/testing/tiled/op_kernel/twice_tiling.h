#include <cstdint>

struct TwiceTiling {
  int64_t size;
  int64_t mode;
};
