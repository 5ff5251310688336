// Streams, events and captured graphs: which work is ordered with which, and what the host has waited for.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <list>

#include "state.h"

namespace msopgen::acl {

struct Graph : Handle {
  static constexpr const char* kWhat = "graph";
  struct Step {
    std::shared_ptr<Stream> stream;
    const char* call;
    std::function<void(Stream&)> work;
  };
  std::vector<Step> steps;
  bool open = true;
};

namespace {

struct Marker : Handle {
  static constexpr const char* kWhat = "event";
  Clock clock;
  std::shared_ptr<Graph> capture;
  std::chrono::steady_clock::time_point time;
};

struct Task {
  uint64_t stream, number;
  std::string what;
  Caller caller;
  std::vector<Span> spans;  // in order of address
  std::function<void()> landed;

  void Land() {
    if (landed) std::exchange(landed, nullptr)();
  }
};

struct Order {
  uint64_t streams = 0;
  Clock host, all;
  std::list<Task> in_flight;
  aclError fault = ACL_SUCCESS;  // of any stream
};
Order& order = Lasting<Order>();

std::shared_ptr<Stream> StreamOf(aclrtStream stream) {
  static const auto* const standard = new std::shared_ptr<Stream>(new Stream);
  return stream ? Live<Stream>(stream) : *standard;
}

void Join(Clock& into, const Clock& other) {
  for (const auto& [stream, count] : other) into[stream] = std::max(into[stream], count);
}

// The first of the task's that clashes with one of the others. Both are in order of address.
const Span* Clash(const Task& task, const std::vector<Span>& others) {
  auto first = others.begin();
  for (const Span& span : task.spans) {
    while (first != others.end() && first->end <= span.begin) ++first;
    for (auto other = first; other != others.end() && other->begin < span.end; ++other) {
      if (other->end > span.begin && (span.writes || other->writes)) return &span;
    }
  }
  return nullptr;
}

Grade GradeOf(const Span& span) { return span.is_guess ? Grade::kWarning : Grade::kError; }

std::string Describe(const Task& task, const Span& span) {
  return Format("memory that %s from " MSOPGEN_AT " may still be %s", task.what.c_str(), task.caller.site(),
                span.writes ? "writing" : "reading");
}

void Reach(const Clock& clock) {
  Join(order.host, clock);
  for (auto task = order.in_flight.begin(); task != order.in_flight.end();) {
    if (task->number > order.host[task->stream]) ++task;
    else task->Land(), task = order.in_flight.erase(task);
  }
}

aclError Faulted(aclError& fault) {
  return fault ? Remember(std::exchange(fault, ACL_SUCCESS), "a kernel was stopped by an error") : ACL_SUCCESS;
}

}  // namespace

Stream::Stream() : number(order.streams++) {}

aclError Submit(aclrtStream handle, std::function<void(Stream&)> work) {
  const std::shared_ptr<Stream> stream = StreamOf(handle);
  if (!stream) return ACL_ERROR_RT_STREAM_CONTEXT;
  if (stream->capture && stream->capture->open) stream->capture->steps.push_back({stream, CurrentCaller().name, work});
  else work(*stream);
  return ACL_SUCCESS;
}

void Fly(Stream& stream, const std::string& what, const Caller& caller, std::vector<Span> spans,
         std::function<void()> landed) {
  std::sort(spans.begin(), spans.end(), [](const Span& a, const Span& b) { return a.begin < b.begin; });
  Join(stream.clock, order.host);
  const auto is_behind = [&](const auto& other) { return stream.clock[other.first] < other.second; };
  if (std::any_of(order.all.begin(), order.all.end(), is_behind)) {
    for (const Task& task : order.in_flight) {
      const Span* span = task.number > stream.clock[task.stream] ? Clash(task, spans) : nullptr;
      if (!span) continue;
      Report(Check::kUnsynchronised, GradeOf(*span), caller,
             what + " uses " + Describe(task, *span) + " on another stream",
             "record an event on that stream, and make this one wait for it with aclrtStreamWaitEvent");
      break;
    }
  }
  order.all[stream.number] = ++stream.clock[stream.number];
  order.in_flight.push_back({stream.number, order.all[stream.number], what, caller, std::move(spans), landed});
  if (stream.fault) order.fault = stream.fault;
}

void Land(const Span& span) {
  for (Task& task : order.in_flight) {
    if (task.landed && Clash(task, {span})) task.Land();
  }
}

void RequireWaited(const Caller& caller, const char* verb, const Span& own) {
  Clock missed;
  for (const Task& task : order.in_flight) {
    const Span* span = Clash(task, {own});
    if (span && missed.empty()) {
      Report(Check::kUnsynchronised, GradeOf(*span), caller,
             Format("%s %s ", caller.name, verb) + Describe(task, *span));
    }
    if (span) missed[task.stream] = task.number;
  }
  Reach(missed);  // one report is enough
}

aclError WaitFor(Stream& stream) {
  Reach(stream.clock);
  if (stream.fault) order.fault = ACL_SUCCESS;
  return Faulted(stream.fault);
}

aclError WaitForAll() { return Reach(order.all), Faulted(order.fault); }

void ReportTasksInFlight() {
  if (order.in_flight.empty()) return;
  const Task& task = order.in_flight.back();
  Report(Check::kUnsynchronised, Grade::kError, task.caller, "the program ends without waiting for " + task.what);
}

}  // namespace msopgen::acl

using namespace msopgen::acl;

aclError aclrtCreateStream(aclrtStream* stream) {
  MSOPGEN_ENTER;
  if (aclError status = RequireDevice()) return status;
  return *stream = Keep(std::make_shared<Stream>(), nullptr), ACL_SUCCESS;
}

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t) {
  MSOPGEN_ENTER;
  return aclrtCreateStream(stream);
}

aclError aclrtSynchronizeStream(aclrtStream handle) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Stream> stream = StreamOf(handle);
  if (stream && stream->capture && stream->capture->open)
    return Misuse("the host waits for a stream that is capturing");
  return stream ? WaitFor(*stream) : ACL_ERROR_RT_STREAM_CONTEXT;
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) {
  MSOPGEN_ENTER;
  return aclrtSynchronizeStream(stream);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  MSOPGEN_ENTER;
  return *status = ACL_STREAM_STATUS_COMPLETE, aclrtSynchronizeStream(stream);
}

aclError aclrtDestroyStream(aclrtStream handle) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Stream> stream = Live<Stream>(handle);
  return stream ? (WaitFor(*stream), Destroy<Stream>(handle)) : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtDestroyStreamForce(aclrtStream stream) {
  MSOPGEN_ENTER;
  return aclrtDestroyStream(stream);
}

aclError aclrtSynchronizeDevice() {
  MSOPGEN_ENTER;
  return WaitForAll();
}

aclError aclrtSynchronizeDeviceWithTimeout(int32_t) { return aclrtSynchronizeDevice(); }

aclError aclrtCreateEvent(aclrtEvent* event) {
  MSOPGEN_ENTER;
  return *event = Keep(std::make_shared<Marker>(), nullptr), ACL_SUCCESS;
}

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }

aclError aclrtDestroyEvent(aclrtEvent event) {
  MSOPGEN_ENTER;
  return Destroy<Marker>(event);
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream on) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Marker> marker = Live<Marker>(event);
  const std::shared_ptr<Stream> recording = StreamOf(on);
  if (!marker || !recording) return ACL_ERROR_INVALID_PARAM;
  marker->capture = recording->capture;
  return Submit(on,
                [=](Stream& stream) { marker->clock = stream.clock, marker->time = std::chrono::steady_clock::now(); });
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream on) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Marker> marker = Live<Marker>(event);
  return marker ? Submit(on, [=](Stream&) { marker->clock.clear(); }) : ACL_ERROR_INVALID_PARAM;
}

// A stream that waits for a capturing one becomes part of its graph.
aclError aclrtStreamWaitEvent(aclrtStream on, aclrtEvent event) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Marker> marker = Live<Marker>(event);
  const std::shared_ptr<Stream> waiting = StreamOf(on);
  if (!marker || !waiting) return ACL_ERROR_INVALID_PARAM;
  if (marker->capture && marker->capture->open) waiting->capture = marker->capture;
  return Submit(on, [=](Stream& stream) { Join(stream.clock, marker->clock); });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Marker> marker = Live<Marker>(event);
  return marker ? (Reach(marker->clock), ACL_SUCCESS) : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  MSOPGEN_ENTER;
  return *status = ACL_EVENT_RECORDED_STATUS_COMPLETE, aclrtSynchronizeEvent(event);
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Marker> first = Live<Marker>(start), last = Live<Marker>(end);
  if (!first || !last) return ACL_ERROR_INVALID_PARAM;
  Report(Check::kNotEmulated, Grade::kWarning, CurrentCaller(), "this time is the emulator's own, and not a device's",
         "measure it on a device");
  return *milliseconds = std::chrono::duration<float, std::milli>(last->time - first->time).count(), ACL_SUCCESS;
}

aclError aclmdlRICaptureBegin(aclrtStream handle, aclmdlRICaptureMode) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Stream> stream = Live<Stream>(handle);
  return stream ? (stream->capture = std::make_shared<Graph>(), ACL_SUCCESS) : ACL_ERROR_INVALID_PARAM;
}

aclError aclmdlRICaptureEnd(aclrtStream handle, aclmdlRI* graph) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Stream> stream = Live<Stream>(handle);
  if (!stream) return ACL_ERROR_INVALID_PARAM;
  if (!stream->capture || !stream->capture->open) return Misuse("this stream is not capturing");
  stream->capture->open = false;
  return *graph = Keep(std::exchange(stream->capture, nullptr), "aclmdlRIDestroy"), ACL_SUCCESS;
}

// The steps run on streams of their own, so that those which captured them are not ordered by it.
aclError aclmdlRIExecuteAsync(aclmdlRI handle, aclrtStream on) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Graph> graph = Live<Graph>(handle);
  if (!graph) return ACL_ERROR_INVALID_PARAM;
  return Submit(on, [=](Stream& stream) {
    std::map<Stream*, Stream> branches;
    const Clock before = stream.clock;
    for (const Graph::Step& step : graph->steps) {
      Stream& branch = step.stream == graph->steps[0].stream ? stream : branches[step.stream.get()];
      Join(branch.clock, before);
      step.work(branch);
    }
    for (const auto& [captured, branch] : branches) {
      Join(stream.clock, branch.clock);
      if (branch.fault) stream.fault = branch.fault;
    }
  });
}

// The file lists the calls that were captured. Its layout is not CANN's.
aclError aclmdlRIDebugJsonPrint(aclmdlRI handle, const char* path, uint32_t) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Graph> graph = Live<Graph>(handle);
  if (!graph) return ACL_ERROR_INVALID_PARAM;
  std::FILE* file = std::fopen(path, "w");
  if (!file) return Remember(ACL_ERROR_INVALID_FILE, Format("%s cannot be written", path));
  std::fputs("[", file);
  for (const Graph::Step& step : graph->steps) {
    const char* comma = &step == graph->steps.data() ? "" : ",";
    std::fprintf(file, "%s\n{\"name\": \"%s\", \"stream\": %lu}", comma, step.call, step.stream->number);
  }
  return std::fputs("]\n", file), std::fclose(file) ? ACL_ERROR_INVALID_FILE : ACL_SUCCESS;
}

aclError aclmdlRIDestroy(aclmdlRI graph) {
  MSOPGEN_ENTER;
  return Destroy<Graph>(graph);
}
