// Reporting what is wrong, and where uninitialised data came from.
#ifndef MSOPGEN_EMULATOR_FINDINGS_H_
#define MSOPGEN_EMULATOR_FINDINGS_H_

#include "../messages.h"
#include "basics.h"

namespace AscendC::emu {

using msopgen::emulator::Finding;
using Severity = msopgen::emulator::Grade;

enum class Check {
#define CHECK(name, ...) k##name,
#include "../checks.inc"
#undef CHECK
};

struct Recorded {
  Check check;
  std::vector<Site> sites;  // innermost first
  Finding finding;
};
extern std::vector<Recorded> findings;
std::vector<Finding> TakeFindings();

// The place of a finding, and the name of the allocation that it is about, if any.
struct Where {
  Where(Site site, const std::string* allocation = nullptr) : site(site), allocation(allocation) {}
  Site site;
  const std::string* allocation;
};

// In a format, MSOPGEN_AT stands for a Site, and becomes its file and line.
#define MSOPGEN_AT "\1%p\2"
#define MSOPGEN_FORMAT(position) __attribute__((cold, format(printf, position, position + 1)))
std::string Format(const char* format, ...) MSOPGEN_FORMAT(1);
// The result is valid until the next report. It belongs to the running core, if there is one.
Recorded& Report(Check check, Severity severity, Where where, const char* format, ...) MSOPGEN_FORMAT(4);
[[noreturn]] void Stop(Check check, Site site, const char* format, ...) MSOPGEN_FORMAT(3);
std::string Names(uint32_t set, const char* const* names);
void Require(Op op, Type type = Type::kOther);
// For one form of a call. `form` follows the call's name in the message.
void ReportEmpty(Op op, const char* form = "");
void RefuseOn(msopgen::emulator::Series series, Op op, const char* form);
void RequireWithin(Op op, const char* what, int64_t value, int64_t least, int64_t most);

struct Origin {
  enum Kind : uint8_t {
    kUnknown,
    kBuffer,
    kStale,
    kPastBuffer,
    kPastTensor,
    kUnwritten,
    kUncleared,
    kPadding,
    kTail,
    kScratch,
    kUnset,
    kScalar,     // this one and the rest have all their text in `detail`
    kRace,       // with another core's write
    kUnordered,  // with a write of the same core
    kCached,
  };
  Kind kind;
  Site site;
  std::string detail;  // an allocation's name
};
// They last as long as some allocation is tainted.
extern std::vector<Origin> origins;
Taint NewTaint(Origin::Kind kind, Site site, const std::string& detail = {});
inline const Origin& OriginOf(Taint taint) { return origins[taint >> 8]; }
std::string Describe(Taint taint);
// What it is for such data to be used.
Check CheckOf(Taint taint);

}  // namespace AscendC::emu

#endif
