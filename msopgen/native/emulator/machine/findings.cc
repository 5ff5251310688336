// Recording findings, and the checks that every call shares.
#include <cstdarg>
#include <cstdio>

#include "state.h"

namespace AscendC::emu {
namespace {

struct CheckRow {
  const char* code;
  const char* remedy;
};
constexpr CheckRow kChecks[] = {
#define CHECK(name, code, meaning, remedy) {code, remedy},
#include "../checks.inc"
#undef CHECK
};

// A kernel that errs this often is most likely running away, with a count that wrapped around.
constexpr uint64_t kMostErrors = 1000000;

std::string FormatList(const char* format, va_list arguments) {
  char text[1024];
  std::vsnprintf(text, sizeof text, format, arguments);
  return text;
}

void Record(Check check, Severity severity, Site site, const char* format, va_list arguments) {
  for (Recorded& known : machine->findings) {
    if (core && site && known.check == check && known.sites[0] == site && known.finding.severity == severity) {
      ++known.finding.count;
      return;
    }
  }
  Recorded& fresh = machine->findings.emplace_back();
  fresh.check = check;
  fresh.sites = {site};
  fresh.finding.severity = severity;
  fresh.finding.code = kChecks[static_cast<int>(check)].code;
  fresh.finding.remedy = kChecks[static_cast<int>(check)].remedy;
  fresh.finding.message = FormatList(format, arguments);
  fresh.finding.core = core ? core->index : -1;
  if (severity == Severity::kError) msopgen_kernel_fault(fresh.finding.message.c_str());
}

}  // namespace

std::string Format(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::string text = FormatList(format, arguments);
  va_end(arguments);
  return text;
}

void Report(Check check, Severity severity, Site site, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Record(check, severity, site, format, arguments);
  va_end(arguments);
  if (severity == Severity::kError && ++machine->errors > kMostErrors && core && !core->finished) LeaveKernel();
}

void Stop(Check check, Site site, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Record(check, Severity::kError, site, format, arguments);
  va_end(arguments);
  LeaveKernel();
}

void NotEmulated(Site site, const char* name) { Stop(Check::kNotEmulated, site, "%s is not emulated", name); }

void StopUnwritten(Site site) { Stop(Check::kUnwritten, site, "the kernel's arithmetic has not been written yet"); }

std::string Names(uint32_t set, const char* const* names) {
  std::string text;
  for (int index = 0; set; ++index, set >>= 1) {
    if (set & 1) text.append(text.empty() ? "" : ", ").append(names[index]);
  }
  return text;
}

void Require(Op op, Type type) {
  const uint32_t types = support::kCalls[static_cast<int>(op.call)].types[static_cast<int>(machine->series)];
  if (types == support::NO) {
    Report(Check::kUnsupportedCall, Severity::kError, op.site, "the %s has no %s", ChipName(), NameOf(op));
  } else if (!(types & support::Bit(type))) {
    Report(Check::kUnsupportedType, Severity::kError, op.site, "on the %s, %s does not take %s, only %s", ChipName(),
           NameOf(op), NameOf(type), Names(types & support::ANY, support::kTypeNames).c_str());
  } else if (types & support::UNLISTED) {
    Report(Check::kUnsupportedCall, Severity::kWarning, op.site,
           "the API manual does not list %s for the %s, so your toolkit may refuse it", NameOf(op), ChipName());
  }
}

void RequireWithin(Op op, const char* what, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return;
  Stop(Check::kOutOfRange, op.site, "%s's %s is %ld, and must be from %ld to %ld", NameOf(op), what, value, least,
       most);
}

Taint NewTaint(Origin::Kind kind, Site site, int32_t region) {
  std::vector<Origin>& origins = machine->origins;
  size_t number = 2;
  while (number < origins.size() &&
         !(origins[number].kind == kind && origins[number].site == site && origins[number].region == region)) {
    ++number;
  }
  if (number > 0xFF) return Whole(1 << 8);
  if (number == origins.size()) origins.push_back({kind, site, region});
  return Whole(number << 8);
}

}  // namespace AscendC::emu

extern "C" __attribute__((noinline)) void msopgen_kernel_fault(const char* message) { asm volatile("" ::"r"(message)); }
