// The stand-in for the ACL runtime. Work is done when it is asked for, and stays in flight until the host has waited
// for it.
#ifndef MSOPGEN_ACL_STATE_H_
#define MSOPGEN_ACL_STATE_H_

#include <signal.h>
#include <sys/time.h>

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "acl/acl.h"
#include "launch.h"
#include "machine/findings.h"
#include "msopgen_launch.h"

namespace msopgen::acl {
using emulator::Device;
using emulator::Finding;
using emulator::Recording;
}  // namespace msopgen::acl

#include "../messages.h"

namespace msopgen::acl {

using AscendC::emu::Check;
using AscendC::emu::Format;
using AscendC::emu::Site;
using emulator::Grade;
using emulator::Span;

// The state is used until the process ends, by the program's own destructors too.
template <typename T>
T& Lasting() {
  static T* value = new T;
  return *value;
}

// One of the program's calls, and those that led to it.
struct Caller {
  const char* name;
  std::vector<Site> sites;
  Site site() const { return sites[0]; }
};

// The scope of a call from the program. Calls take turns, and only the outermost counts.
class Entered {
 public:
  Entered(const char* name, Site site);
  Entered(const Entered&) = delete;
  ~Entered();
};
#define MSOPGEN_ENTER const ::msopgen::acl::Entered entered(__func__, __builtin_return_address(0))
Caller CurrentCaller();

// Whoever runs the program: `host/ascendc/direct/session.py`.
const Machine& Attached();
void Tell(const Event& event);
void TellRecorded(const Launched& launched);
void Tell(const std::string& subject, std::vector<Finding> findings, const Caller& caller, bool completed = true);
void AskOperator(const OperatorUse& use, const std::function<void(const OperatorAnswer&)>& take);
void RestartInDebugger();

// The scope of a launch. If it outlasts the machine's `timeout`, the session is told where, and the program ends.
class TimeLimit {
 public:
  TimeLimit();
  TimeLimit(const TimeLimit&) = delete;
  ~TimeLimit();

 private:
  struct sigaction earlier_action_;
  itimerval earlier_timer_;
};

// These report a finding, and `Fail` also makes it the call's error.
void Report(Check check, Grade grade, const Caller& caller, const std::string& message, const char* remedy = nullptr);
aclError Fail(aclError status, Check check, const std::string& message, const char* remedy = nullptr);
aclError Misuse(const std::string& message, const char* remedy = nullptr);
aclError Remember(aclError status, const std::string& message);
aclError RequireDevice();
aclError Lacks();

// What the program gets from a Create function, and must destroy once.
struct Handle {
  virtual ~Handle() = default;
};
void* Keep(std::shared_ptr<Handle> handle, const char* destroyer);
std::shared_ptr<Handle> Kept(const void* address, const char* what);
void Drop(const void* address);
void ReportKeptHandles();

// Null, after a report, unless it is a live `T`.
template <typename T>
std::shared_ptr<T> Live(const void* address) {
  const std::shared_ptr<Handle> kept = Kept(address, T::kWhat);
  const std::shared_ptr<T> handle = std::dynamic_pointer_cast<T>(kept);
  if (kept && !handle) Misuse(Format("%s is given something that is no %s", CurrentCaller().name, T::kWhat));
  return handle;
}

template <typename T>
aclError Destroy(const void* address) {
  if (!Live<T>(address)) return ACL_ERROR_INVALID_PARAM;
  return Drop(address), ACL_SUCCESS;
}

struct Block {
  enum Kind { kDevice, kPinned, kShared };  // from aclrtMalloc, aclrtMallocHost and GmAlloc
  Kind kind;
  uint8_t* base;
  uint64_t bytes;
  Caller maker;
  Site freed = nullptr;
};
Block* BlockAt(const void* address);
bool IsOnDevice(const void* address);
// Fails unless the bytes lie within their block, if they have one, and it has not been freed.
aclError RequireBytes(const char* what, const void* address, uint64_t bytes);
void MarkHostWrites();
void ReportKeptBlocks();

// The host cannot touch device memory, so it is unmapped but for this scope: all of it, or what an address lies in.
class Reachable {
 public:
  Reachable();
  explicit Reachable(const void* address);
  Reachable(const Reachable&) = delete;
  ~Reachable();

 private:
  std::vector<Block*> blocks_;
};

using Clock = std::map<uint64_t, uint64_t>;  // for each stream, how many of its tasks come before

struct Graph;
struct Stream : Handle {
  static constexpr const char* kWhat = "stream";
  Stream();
  const uint64_t number;
  Clock clock;
  aclError fault = ACL_SUCCESS;  // of a kernel, until the host waits
  std::shared_ptr<Graph> capture;
};

// `work` runs now, or each time that the graph is run which the stream is capturing.
aclError Submit(aclrtStream stream, std::function<void(Stream&)> work);
// `landed` runs once the host has waited for the task, or is about to use what it touches.
void Fly(Stream& stream, const std::string& what, const Caller& caller, std::vector<Span> spans,
         std::function<void()> landed = {});
// For a task that is about to use memory of the host's, which earlier ones may not have filled yet.
void Land(const Span& span);
// Reports any task in flight with which the host's own access clashes.
void RequireWaited(const Caller& caller, const char* verb, const Span& span);
aclError WaitFor(Stream& stream);
aclError WaitForAll();
void ReportTasksInFlight();

// torch_npu launches from a queue, on a thread of its own. Such a launch lags while the `host` thread that asked for it
// is busy, for about 0.1 s at most. So what that thread launches past the queue comes first, as it may on a device.
void Lag(pid_t host);
void LagBehindPlanner(const char* name, Site site, const void* executor);
bool WaitedForTurn();
bool IsTorchNpu(Site site);
pid_t ThisThread();
std::set<const void*>& FreshOutputs();

// What an aclnn operator's GetWorkspaceSize gives.
struct Executor : Handle {
  static constexpr const char* kWhat = "executor";
  const pid_t planner = ThisThread();
};

void InspectResult(const void* address, uint64_t bytes, const Caller& caller, bool is_copied = true);
bool HasKernelStopped();
const char* BuiltChip();

}  // namespace msopgen::acl

#endif
