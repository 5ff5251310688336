// Prints the emulator's own tables, one row a line, for api_page.py.
#include <cstdio>

#include "machine/support.h"

using namespace AscendC::emu::support;

static void PrintSet(uint32_t set, const char* const* names) {
  std::printf("|%s", set == NO ? "no" : set == EMPTY ? "empty" : (set & ANY) == ANY ? "any" : "");
  for (int bit = 0; (set & ANY) != ANY && bit < 30; ++bit) {
    if (set >> bit & 1) std::printf(" %s", names[bit]);
  }
  if (set & UNLISTED) std::printf(" †");
}

int main() {
  for (const CallRow& row : kCalls) {
    std::printf("\ncall|%s|%s", row.family, row.name);
    for (uint32_t types : row.types) PrintSet(types, kTypeNames);
  }
  for (const CastRow& row : kCasts) {
    std::printf("\ncast|%s|%s", kTypeNames[static_cast<int>(row.from)], kTypeNames[static_cast<int>(row.to)]);
    for (uint32_t modes : row.modes) PrintSet(modes, kModeNames);
  }
#define CHECK(name, code, meaning, remedy) std::printf("\ncheck|%s|%s|%s", code, meaning, remedy);
#include "checks.inc"
#define NAMESPACED(name) std::printf("\nrefused|Calls|%s", #name);
#define INTRINSIC(name) std::printf("\nrefused|Intrinsics|%s", #name);
#include "api/emulated/not_emulated.inc"
}
