// An address of code as `host/build/frames.py` takes it: its offset in hexadecimal, a space, and its module's path.
#ifndef MSOPGEN_FRAMES_H_
#define MSOPGEN_FRAMES_H_

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

namespace msopgen {

// It allocates nothing, so a signal's handler may use it. The text is empty for an address that is in no module.
struct Frame {
  explicit Frame(size_t address) : address(address), text() { dl_iterate_phdr(DescribeIfInside, this); }

  static int DescribeIfInside(dl_phdr_info* module, size_t, void* wanted) {
    Frame& frame = *static_cast<Frame*>(wanted);
    const size_t offset = frame.address - module->dlpi_addr;
    for (int i = 0; i < module->dlpi_phnum; ++i) {
      const ElfW(Phdr)& segment = module->dlpi_phdr[i];
      if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
      const int size = snprintf(frame.text, sizeof frame.text, "%zx %.4096s", offset, module->dlpi_name);
      if (!*module->dlpi_name && readlink("/proc/self/exe", frame.text + size, 4096) < 0) frame.text[0] = '\0';
      // Another process may have put the same build in this one's place, which the system marks so.
      const char mark[] = " (deleted)";
      const size_t end = strlen(frame.text), length = sizeof mark - 1;
      if (end > length && strcmp(frame.text + end - length, mark) == 0) frame.text[end - length] = '\0';
      return 1;
    }
    return 0;
  }

  size_t address;
  char text[4200];
};

}  // namespace msopgen

#endif  // MSOPGEN_FRAMES_H_
