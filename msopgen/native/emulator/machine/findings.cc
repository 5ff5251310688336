// Recording findings, and the checks that every call shares.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "frames.h"
#include "state.h"

namespace AscendC::emu {

std::vector<Recorded> findings;
std::vector<Origin> origins(2);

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

// From a name such as "input `xs[1]`".
std::string PortOf(const std::string* allocation) {
  const size_t begin = allocation ? allocation->find('`') + 1 : 0;
  return begin ? allocation->substr(begin, allocation->find_first_of("`[", begin) - begin) : "";
}

// Only these come again and again in a loop that runs away. Another may be one that the user accepts.
bool IsOverrun(Check check) {
  return check == Check::kLocalOverrun || check == Check::kGlobalOverrun || check == Check::kWorkspaceOverrun;
}

Recorded& Record(Check check, Severity severity, Where where, const char* format, va_list arguments) {
  const Site site = where.site;
  const std::string port = PortOf(where.allocation);
  for (Recorded& known : findings) {
    if (core && site && known.check == check && known.sites[0] == site && known.finding.grade == severity &&
        known.finding.port == port) {
      ++known.finding.count;
      return known;
    }
  }
  Recorded& fresh = findings.emplace_back();
  fresh.check = check;
  fresh.sites = {site};
  Finding& finding = fresh.finding;
  finding.grade = severity, finding.port = port;
  finding.code = kChecks[static_cast<int>(check)].code;
  finding.remedy = kChecks[static_cast<int>(check)].remedy;
  finding.message = FormatList(format, arguments);
  if (core) finding.kind = core->kind, finding.core = core->index;
  if (severity == Severity::kError) msopgen_kernel_fault(finding.message.c_str());
  return fresh;
}

}  // namespace

std::string Format(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::string text = FormatList(format, arguments);
  va_end(arguments);
  return text;
}

Recorded& Report(Check check, Severity severity, Where where, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Recorded& recorded = Record(check, severity, where, format, arguments);
  va_end(arguments);
  const bool counts = severity == Severity::kError && IsOverrun(check) && core && !core->finished;
  if (counts && ++machine->errors > kMostErrors) LeaveKernel();
  return recorded;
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
  if (!(types & support::Bit(type)) && Is950()) {
    Stop(Check::kNotEmulated, op.site, "%s on %s is not emulated, since the 910B lacks it", NameOf(op), NameOf(type));
  } else if (types == support::NO) {
    Report(Check::kUnsupportedCall, Severity::kError, op.site, "the %s has no %s", ChipName(), NameOf(op));
  } else if (types == support::EMPTY) {
    ReportEmpty(op);
  } else if (!(types & support::Bit(type))) {
    Report(Check::kUnsupportedType, Severity::kError, op.site, "on the %s, %s does not take %s, only %s", ChipName(),
           NameOf(op), NameOf(type), Names(types & support::ANY, support::kTypeNames).c_str());
  } else if (types & support::UNLISTED) {
    Report(Check::kUnsupportedCall, Severity::kWarning, op.site,
           "the API manual does not list %s for the %s, so your toolkit may refuse it", NameOf(op), ChipName());
  }
}

void ReportEmpty(Op op, const char* form) {
  Report(Check::kUnsupportedCall, Severity::kError, op.site,
         "on the %s, %s%s compiles to nothing, and leaves its destination as it was", ChipName(), NameOf(op), form);
}

void RefuseOn(Series series, Op op, const char* form) {
  if (machine->series != series) return;
  Report(Check::kUnsupportedCall, Severity::kError, op.site, "the %s has no %s%s", ChipName(), NameOf(op), form);
}

// `name` may be that of a member, as in `p.blockLen`.
void ReportWrap(Site site, const char* name, int64_t value, int bits) {
  const char* dot = std::strrchr(name, '.');
  Report(Check::kOutOfRange, Severity::kError, site,
         "%s is %ld, and has %d bits on the device, so it wraps around to %ld",
         dot ? dot + 1 : name, value, bits, value & ((1 << bits) - 1));
}

void RequireWithin(Op op, const char* what, int64_t value, int64_t least, int64_t most) {
  if (value >= least && value <= most) return;
  Stop(Check::kOutOfRange, op.site, "%s's %s is %ld, and must be from %ld to %ld", NameOf(op), what, value, least,
       most);
}

__attribute__((cold)) std::vector<Finding> TakeFindings() {
  using msopgen::emulator::FrameOf;
  std::vector<Finding> taken;
  for (Recorded& recorded : findings) {
    for (Site site : recorded.sites) {
      if (site) recorded.finding.frames.push_back(FrameOf(site));
    }
    std::string& text = recorded.finding.message;
    for (size_t mark = 0; (mark = text.find('\1', mark)) != std::string::npos;) {
      const Site site = reinterpret_cast<Site>(std::strtoull(&text[++mark], nullptr, 16));
      text.replace(mark, text.find('\2', mark) - mark, FrameOf(site));
    }
    taken.push_back(recorded.finding);
  }
  findings.clear();
  return taken;
}

Taint NewTaint(Origin::Kind kind, Site site, const std::string& detail) {
  size_t number = 2, of_kind = 1;
  for (; number < origins.size(); ++number) {
    if (origins[number].kind != kind) continue;
    if (origins[number].site == site && origins[number].detail == detail) break;
    of_kind = number;
  }
  // When the numbers run out, a race must still be known as one.
  if (number > 0xFF) return Whole((kind >= Origin::kRace ? of_kind : 1) << 8);
  if (number == origins.size()) origins.push_back({kind, site, detail});
  return Whole(number << 8);
}

__attribute__((cold)) std::string Describe(Taint taint) {
  const Origin& origin = OriginOf(taint);
  const char* detail = origin.detail.c_str();
  switch (origin.kind) {
    case Origin::kUnknown: return "a part of a local memory that was never filled";
    case Origin::kBuffer: return Format("a part of the buffer from " MSOPGEN_AT " that was never filled", origin.site);
    case Origin::kStale:
      return Format("what was left in the buffer that AllocTensor gave out again at " MSOPGEN_AT, origin.site);
    case Origin::kPastBuffer: return Format("a read past the end of a buffer at " MSOPGEN_AT, origin.site);
    case Origin::kPastTensor: return Format("a read outside %s at " MSOPGEN_AT, detail, origin.site);
    case Origin::kUnwritten:
      if (!origin.site) return Format("a part of %s that was not yet written when the host copied it", detail);
      return Format("a part of %s that was not yet written when " MSOPGEN_AT " used it", detail, origin.site);
    case Origin::kUncleared:
      return Format("a part of %s that was not cleared before the atomic copy at " MSOPGEN_AT, detail, origin.site);
    case Origin::kPadding: return Format("padding that was given no value at " MSOPGEN_AT, origin.site);
    case Origin::kTail: return Format("the tail that the call at " MSOPGEN_AT " leaves out", origin.site);
    case Origin::kScratch: return Format("memory that the call at " MSOPGEN_AT " used as scratch", origin.site);
    case Origin::kUnset: return Format("a C++ variable that is used at " MSOPGEN_AT " and was never set", origin.site);
    default: return origin.detail;
  }
}

Check CheckOf(Taint taint) {
  const Origin::Kind kind = OriginOf(taint).kind;
  if (kind == Origin::kCached) return Check::kStaleCache;
  return kind == Origin::kRace        ? Check::kReadRace
         : kind == Origin::kUnordered ? Check::kMissingSync
                                      : Check::kUninitialised;
}

}  // namespace AscendC::emu

// A return address is just past its call.
std::string msopgen::emulator::FrameOf(const void* site) {
  return site ? Frame(reinterpret_cast<uintptr_t>(site) - 1).text : "";
}

extern "C" __attribute__((noinline)) void msopgen_kernel_fault(const char* message) { asm volatile("" ::"r"(message)); }
