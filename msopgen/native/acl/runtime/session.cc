// The connection to `msopgen run`, and what every call shares.
#include <execinfo.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <mutex>
#include <set>

#include "frames.h"
#include "message.h"
#include "state.h"

namespace msopgen::acl {
namespace {

struct Connection {
  pid_t owner = 0;  // a forked child makes its own
  int socket = -1;
  std::string answer, question;
  std::unique_ptr<Machine> machine;
  std::set<std::string> told;
};

struct Calls {
  std::recursive_mutex turn;
  int depth = 0;
  const char* name = "";
  Site site = nullptr;
};

struct Handles {
  struct Entry {
    std::shared_ptr<Handle> handle;
    const char* destroyer;
    Caller maker;
  };
  std::map<const void*, Entry> live;
  uintptr_t issued = 0;
};

// Handles are numbers that are never used again, so that a stale one is always known.
constexpr uintptr_t kFirstHandle = uintptr_t{0xAC1} << 48;

// The session answers each question with the files for the next: one for its answer, and one for the question.
void ReceiveFiles(Connection& connection) {
  std::string line;
  while (line.empty() || line.back() != '\n') {
    char part[512];
    const ssize_t count = recv(connection.socket, part, sizeof part, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) _exit(1);  // the session has said why
    line.append(part, count < 0 ? 0 : count);
  }
  connection.answer = line.c_str();
  connection.question = line.c_str() + connection.answer.size() + 1;
}

Connection& Connected() {
  Connection& connection = Lasting<Connection>();
  if (connection.owner == getpid()) return connection;
  const char* name = std::getenv("MSOPGEN_SESSION");
  sockaddr_un address = {AF_UNIX};
  std::snprintf(address.sun_path, sizeof address.sun_path, "%s", name ? name : "");
  connection.owner = getpid();
  connection.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (!name || connect(connection.socket, reinterpret_cast<sockaddr*>(&address), sizeof address)) {
    std::fputs("msopgen: error: this program was built for the emulator\n"
               "  help: start it with `msopgen run -- COMMAND`\n", stderr);
    _exit(1);
  }
  ReceiveFiles(connection);
  return connection;
}

// Returns the file with the answer, which lasts until the next question.
template <typename Message>
std::string Ask(const std::string& kind, const Message& question) {
  Connection& connection = Connected();
  const std::string answer = connection.answer, line = kind + "\n";
  std::fflush(stdout);
  Reply(connection.question.c_str()).Send(question);
  while (send(connection.socket, line.data(), line.size(), MSG_NOSIGNAL) < 0 && errno == EINTR) {}
  ReceiveFiles(connection);
  return answer;
}

// The core may be anywhere, even in malloc, so this allocates nothing. The timer comes again if it met another thread.
void OnOverdue(int) {
  if (!AscendC::emu::OnCore()) return;
  const int socket = Lasting<Connection>().socket;
  void* frames[48];
  const int count = backtrace(frames, 48);
  send(socket, "Overdue", 7, MSG_NOSIGNAL);
  // The third frame is the instruction itself, and those after it are return addresses.
  for (int i = 2; i < count; ++i) {
    const Frame frame(reinterpret_cast<size_t>(frames[i]) - (i > 2));
    send(socket, "", 1, MSG_NOSIGNAL);
    send(socket, frame.text, std::strlen(frame.text), MSG_NOSIGNAL);
  }
  send(socket, "\n", 1, MSG_NOSIGNAL);
  _exit(1);
}

char** program_arguments;
__attribute__((constructor)) void KeepArguments(int, char** arguments) { program_arguments = arguments; }

__attribute__((destructor)) void End() {
  if (Lasting<Connection>().owner != getpid()) return;
  const Entered entered("exit", nullptr);
  ReportTasksInFlight();
  ReportKeptBlocks();
  ReportKeptHandles();
}

}  // namespace

Entered::Entered(const char* name, Site site) {
  Calls& calls = Lasting<Calls>();
  calls.turn.lock();
  if (calls.depth++ == 0) calls.name = name, calls.site = site;
}

Entered::~Entered() {
  --Lasting<Calls>().depth;
  Lasting<Calls>().turn.unlock();
}

bool WaitedForTurn() {
  std::unique_lock turn(Lasting<Calls>().turn, std::try_to_lock);
  return !turn && (turn.lock(), true);
}

Caller CurrentCaller() {
  const Calls& calls = Lasting<Calls>();
  void* frames[24];
  const int count = backtrace(frames, 24);
  int first = 0;
  while (first < count && frames[first] != calls.site) ++first;
  if (first == count) return {calls.name, {calls.site}};
  return {calls.name, std::vector<Site>(frames + first, frames + count)};
}

const Machine& Attached() {
  std::unique_ptr<Machine>& machine = Lasting<Connection>().machine;
  if (machine) return *machine;
  machine = std::make_unique<Machine>(Request(Ask("Greeting", Greeting{BuiltChip()}).c_str()).Receive<Machine>());
  return *machine;
}

// There is no other way in for a program that a script runs. It happens before `main`, as a kernel registers.
void RestartInDebugger() {
  if (!std::getenv("MSOPGEN_SESSION_DEBUGS")) return;
  unsetenv("MSOPGEN_SESSION_DEBUGS");
  std::vector<char*> command;
  for (const std::string& word : Attached().debugger) command.push_back(const_cast<char*>(word.c_str()));
  command.push_back(realpath("/proc/self/exe", nullptr));
  for (char** argument = program_arguments + 1; *argument; ++argument) command.push_back(*argument);
  command.push_back(nullptr);
  execv(command[0], command.data());
}

// A timer of processor time reaches the thread that is running, and a busy machine does not shorten it.
TimeLimit::TimeLimit() {
  struct sigaction action = {};
  action.sa_handler = OnOverdue, action.sa_flags = SA_RESTART;
  sigaction(SIGPROF, &action, &earlier_action_);
  const int64_t microseconds = Attached().timeout * 1e6;
  const itimerval limit = {{0, 10000}, {microseconds / 1000000, microseconds % 1000000}};
  setitimer(ITIMER_PROF, &limit, &earlier_timer_);
}

TimeLimit::~TimeLimit() {
  setitimer(ITIMER_PROF, &earlier_timer_, nullptr);
  sigaction(SIGPROF, &earlier_action_, nullptr);
}

void Tell(const Event& event) { Attached(), Ask("Event", event); }
void TellRecorded(const Launched& launched) { Ask("Launched", launched); }

// A finding with no line of its own gets the caller's. One that comes again, as in a loop, is told once.
void Tell(const std::string& subject, std::vector<Finding> findings, const Caller& caller, bool completed) {
  Event event = {Moment::kFound, subject, {}, completed};
  for (Finding& finding : findings) {
    for (Site site : caller.sites) finding.frames.push_back(emulator::FrameOf(site));
    // One call can have two faults, and a waiver may accept only the first. A repeat differs only in its figures.
    std::string key = finding.code + static_cast<char>(finding.grade) + finding.port;
    for (const char letter : finding.message) {
      if (letter < '0' || letter > '9') key += letter;
    }
    for (const std::string& frame : finding.frames) key += frame;
    if (Lasting<Connection>().told.insert(key).second) event.findings.push_back(finding);
  }
  if (!event.findings.empty()) Tell(event);
}

void AskOperator(const OperatorUse& use, const std::function<void(const OperatorAnswer&)>& take) {
  Attached();
  Request answer(Ask("OperatorUse", use).c_str());
  take(answer.Receive<OperatorAnswer>());
  answer.Close();
}

void Report(Check check, Grade grade, const Caller& caller, const std::string& message, const char* remedy) {
  Finding& finding = AscendC::emu::Report(check, grade, nullptr, "%s", message.c_str()).finding;
  if (remedy) finding.remedy = remedy;
  Tell("", AscendC::emu::TakeFindings(), caller);
}

aclError Fail(aclError status, Check check, const std::string& message, const char* remedy) {
  Report(check, Grade::kError, CurrentCaller(), message, remedy);
  return Remember(status, message.substr(0, message.find('\1')));
}

aclError Misuse(const std::string& message, const char* remedy) {
  return Fail(ACL_ERROR_INVALID_PARAM, Check::kAclMisuse, message, remedy);
}

void* Keep(std::shared_ptr<Handle> handle, const char* destroyer) {
  Handles& handles = Lasting<Handles>();
  void* address = reinterpret_cast<void*>(kFirstHandle + 16 * handles.issued++);
  handles.live[address] = {handle, destroyer, CurrentCaller()};
  return address;
}

std::shared_ptr<Handle> Kept(const void* address, const char* what) {
  const Handles& handles = Lasting<Handles>();
  if (const auto found = handles.live.find(address); found != handles.live.end()) return found->second.handle;
  const char* name = Lasting<Calls>().name;
  if (reinterpret_cast<uintptr_t>(address) - kFirstHandle < 16 * handles.issued) {
    Fail(ACL_ERROR_INVALID_PARAM, Check::kUseAfterFree, Format("%s's %s has been destroyed", name, what),
         "destroy it once, after its last use");
  } else {
    Misuse(Format("%s's %s is %s", name, what, address ? "not one that ACL has created" : "null"));
  }
  return nullptr;
}

void Drop(const void* address) { Lasting<Handles>().live.erase(address); }

void ReportKeptHandles() {
  for (const auto& [address, entry] : Lasting<Handles>().live) {
    if (!entry.destroyer || IsTorchNpu(entry.maker.site())) continue;
    Report(Check::kLeak, Grade::kWarning, entry.maker,
           Format("what %s gives here is never destroyed", entry.maker.name),
           Format("call %s", entry.destroyer).c_str());
  }
}

}  // namespace msopgen::acl
