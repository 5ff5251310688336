// Finds out whether a device can be opened, and which chip it has.
#include "session.h"

int main(int, char** argv) {
  return msopgen::device::Answer(argv, [](msopgen::device::Completion& done) {
    msopgen::device::Session session;
    session.Open();
    const char* chip = aclrtGetSocName();
    done.chip = chip == nullptr ? "" : chip;
  });
}
