// From return addresses to files and lines, by way of addr2line, which comes with the linker.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "state.h"

namespace AscendC::emu {
namespace {

struct Place {
  Site site;
  std::string file;
  uint32_t line;
};

std::string OutputOf(const std::vector<std::string>& command) {
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = const_cast<char*>(command[i].c_str());
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return "";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child;
  const bool started = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  char chunk[4096];
  for (ssize_t count; (count = read(ends[0], chunk, sizeof chunk)) > 0;) output.append(chunk, count);
  close(ends[0]);
  if (started) waitpid(child, nullptr, 0);
  return output;
}

const link_map* ModuleOf(Site site) {
  Dl_info info;
  void* module = nullptr;
  return dladdr1(site, &info, &module, RTLD_DL_LINKMAP) ? static_cast<link_map*>(module) : nullptr;
}

class Places {
 public:
  void Want(Site site) {
    if (module_ && ModuleOf(site) == module_ && !Find(site)) places_.push_back({site, "", 0});
  }

  void LookUp() {
    if (places_.empty()) return;
    const std::string path = *module_->l_name ? module_->l_name : Format("/proc/%d/exe", getpid());
    std::vector<std::string> command = {"addr2line", "-e", path};
    // A return address is just past its call.
    for (const Place& place : places_) {
      command.push_back(Format("%lx", reinterpret_cast<uintptr_t>(place.site) - module_->l_addr - 1));
    }
    const std::string output = OutputOf(command);
    size_t start = 0;
    for (Place& place : places_) {
      const size_t end = output.find('\n', start), colon = output.rfind(':', end);
      if (end == std::string::npos || colon == std::string::npos || colon < start) return;
      place.line = std::atoi(output.c_str() + colon + 1);
      if (place.line) place.file = output.substr(start, colon - start);
      start = end + 1;
    }
  }

  const Place* Find(Site site) const {
    for (const Place& place : places_) {
      if (place.site == site) return &place;
    }
    return nullptr;
  }

 private:
  const link_map* module_ = ModuleOf(reinterpret_cast<Site>(machine->launch->entry));
  std::vector<Place> places_;
};

bool IsUsers(const Place* place) {
  return place && place->line && place->file.find("/native/emulator/") == std::string::npos;
}

Site MarkedSite(const std::string& message, size_t mark) {
  return reinterpret_cast<Site>(std::strtoull(message.c_str() + mark + 1, nullptr, 16));
}

}  // namespace

__attribute__((cold)) std::vector<msopgen::emulator::Finding> PlaceFindings() {
  Places places;
  for (const Recorded& recorded : machine->findings) {
    for (Site site : recorded.sites) places.Want(site);
    const std::string& message = recorded.finding.message;
    for (size_t mark = 0; (mark = message.find('\1', mark)) != std::string::npos; ++mark)
      places.Want(MarkedSite(message, mark));
  }
  places.LookUp();

  std::vector<msopgen::emulator::Finding> findings;
  for (Recorded& recorded : machine->findings) {
    msopgen::emulator::Finding& finding = recorded.finding;
    for (Site site : recorded.sites) {
      const Place* place = places.Find(site);
      if (finding.file.empty() && IsUsers(place)) finding.file = place->file, finding.line = place->line;
    }
    for (size_t mark; (mark = finding.message.find('\1')) != std::string::npos;) {
      const Place* place = places.Find(MarkedSite(finding.message, mark));
      std::string text = "an unknown line";
      if (IsUsers(place) && place->file == finding.file) {
        text = Format("line %u", place->line);
      } else if (IsUsers(place)) {
        text = Format("%s:%u", place->file.c_str() + (place->file.rfind('/') + 1), place->line);
      }
      finding.message.replace(mark, finding.message.find('\2', mark) - mark + 1, text);
    }
    // A line that is inlined or instantiated several times has several addresses.
    msopgen::emulator::Finding* same = nullptr;
    for (auto& known : findings) {
      if (finding.line && known.line == finding.line && known.file == finding.file && known.code == finding.code &&
          known.severity == finding.severity) {
        same = &known;
      }
    }
    if (same) {
      same->count += finding.count;
    } else {
      findings.push_back(finding);
    }
  }
  return findings;
}

}  // namespace AscendC::emu
