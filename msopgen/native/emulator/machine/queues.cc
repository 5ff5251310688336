// Handing out the Unified Buffer, and the life of a queue's buffers.
#include <utility>

#include "state.h"

namespace AscendC::emu {
namespace {

constexpr uint32_t kMostBuffers = 64;
constexpr int kMostPerPosition = 8;
constexpr uint32_t kReserve = 8 * 1024;

void RequireVectorPosition(Op op, TPosition position) {
  if (position >= TPosition::VECIN && position <= TPosition::VECCALC) return;
  NotEmulated(op.site, "a buffer of the cube (A1, B1, A2, B2, CO1 and their kin)");
}

// The pipe that fills a queue's tensors, and the one that takes them. kPipes where the manual names none.
struct Ends {
  Pipe producer, consumer;
};
Ends EndsOf(TPosition from, TPosition to) {
  if (from == TPosition::GM) return {kInPipe, kVectorPipe};
  if (to == TPosition::GM) return {kVectorPipe, kOutPipe};
  if (from == TPosition::VECIN && to == TPosition::VECOUT) return {kInPipe, kOutPipe};
  return {kPipes, kPipes};
}

void HandOver(Buffer& buffer, Buffer::State state, Op op, Pipe from, Pipe to) {
  buffer.state = state, buffer.changed = op.site, buffer.next_pipe = to, buffer.handover = {};
  for (int pipe = 0; pipe < kPipes; ++pipe) {
    if (pipe == from || from == kPipes) buffer.handover.Join(core->clocks[pipe]);
  }
}

Local Receive(int32_t number, Op op) {
  Buffer& buffer = core->buffers[number];
  Finish(buffer.next_pipe, buffer.handover);
  if (buffer.state != Buffer::kPlain) buffer.state = Buffer::kHeld;
  buffer.changed = op.site, buffer.holds_event = false;
  return {buffer.begin, number};
}

uint32_t Carve(Op op, int32_t pool, uint64_t bytes) {
  if (pool == kNowhere) Stop(Check::kNoMemory, op.site, "%s is called on a TBufPool before InitBufPool", NameOf(op));
  Core::Extent& extent = core->pools[pool];
  const uint64_t begin = extent.next, end = begin + bytes;
  if (end > extent.end && (begin <= extent.end || end > kArena)) {
    core->overflow_site = op.site;
    core->overflow = Format("%s asks for %lu bytes with %lu in use: %lu more than the %u of %s", NameOf(op), bytes,
                            begin - extent.begin, end - extent.end, extent.end - extent.begin,
                            extent.is_pipe ? Format("the %s's Unified Buffer", ChipName()).c_str() : "its TBufPool");
    if (!extent.is_pipe || end > kArena) ReportOverflow(Severity::kError);
  }
  if (end > kArena) LeaveKernel();
  extent.next = end;
  if (extent.is_pipe) core->top = end;
  return begin;
}

Local AddBuffer(Op op, TPosition position, uint32_t begin, uint32_t end) {
  Prepare(end);
  const Taint taint = NewTaint(Origin::kBuffer, op.site);
  Taint* taints = core->arena->taints;
  if (AllEqual(taints + begin, end - begin, Whole(1 << 8))) FillWords(taints + begin, end - begin, taint);
  core->buffers.push_back({begin, end, op.site, position});
  return {begin, static_cast<int32_t>(core->buffers.size() - 1)};
}

void CountBuffers(Op op, int32_t pool, uint32_t buffers) {
  Core::Extent& extent = core->pools[pool];
  core->counters.unified_buffer = Most(core->counters.unified_buffer, extent.next);
  if ((extent.buffers += buffers) > kMostBuffers && extent.is_pipe) {
    Report(Check::kTooManyBuffers, Severity::kError, op.site, "this makes %u buffers, and a kernel may have %u",
           extent.buffers, kMostBuffers);
  }
}

Queue& QueueOf(Op op, int32_t queue) {
  if (static_cast<size_t>(queue) >= core->queues.size()) {
    Stop(Check::kNoMemory, op.site, "%s is called on a queue before InitBuffer", NameOf(op));
  }
  return core->queues[queue];
}

Buffer& BufferOf(Op op, int32_t queue, Local tensor) {
  if (static_cast<size_t>(tensor.buffer) >= core->buffers.size()) {
    Stop(Check::kNoMemory, op.site, "%s is given a LocalTensor that has no memory", NameOf(op));
  }
  Buffer& buffer = core->buffers[tensor.buffer];
  if (buffer.queue != queue) {
    // The device finds the buffer through the tensor, so this works as long as the events happen to fit.
    Report(Check::kQueueMisuse, Severity::kWarning, op.site, "%s is given a tensor of %s, from " MSOPGEN_AT, NameOf(op),
           buffer.queue == kNowhere ? "a TBuf" : "another queue", buffer.site);
  }
  return buffer;
}

// Each tensor that is out, or freed and not yet taken again, needs one of its position's event IDs.
void CheckEventIds(Op op, const Queue& queue) {
  int held = 0, freed = 0;
  for (size_t number = core->queues.size() - Least(core->queues.size(), kMostBuffers); number < core->queues.size();
       ++number) {
    const Queue& other = core->queues[number];
    if (other.pool != queue.pool || other.from != queue.from || other.to != queue.to) continue;
    for (int i = 0; i < other.buffers; ++i) {
      const Buffer& buffer = core->buffers[other.first_buffer + i];
      held += buffer.state == Buffer::kQueued ? 1 : 0;
      freed += buffer.holds_event ? 1 : 0;
    }
  }
  if (Most(held, freed) > kMostPerPosition) {
    Report(Check::kTooManyBuffers, Severity::kError, op.site,
           "%d queue buffers of this position each hold an event ID, and the chip has %d", Most(held, freed),
           kMostPerPosition);
  }
}

}  // namespace

// The device checks nothing at InitBuffer, so buffers past the end do no harm until one is used.
void ReportOverflow(Severity severity) {
  if (!core->overflow_site) return;
  Report(Check::kBufferOverflow, severity, std::exchange(core->overflow_site, nullptr), "%s%s", core->overflow.c_str(),
         severity == Severity::kError ? "" : "; this run uses no buffer that reaches past the end");
}

void* CurrentPipe() { return core->pipe; }

int32_t NewPipe(void* pipe) {
  if (!core) return 0;  // a global TPipe is built before any launch, and each core starts with a pool for it
  FinishAll();
  core->pipe = pipe, core->used_top = 0;
  core->pools.push_back({0, 0, UnifiedBufferBytes(), true});
  return core->pools.size() - 1;
}

// With kNowhere, in every pool.
void CheckLeaks(int32_t pool) {
  for (Queue& queue : core->queues) {
    if (queue.pool == kNowhere || (pool != kNowhere && queue.pool != pool)) continue;
    for (int i = 0; i < queue.buffers; ++i) {
      Buffer& buffer = core->buffers[queue.first_buffer + i];
      if (buffer.state == Buffer::kHeld) {
        Report(Check::kLeak, Severity::kWarning, buffer.changed, "this tensor is never given to FreeTensor");
      } else if (buffer.state == Buffer::kQueued) {
        Report(Check::kLeak, Severity::kError, buffer.changed,
               "this tensor is never taken by DeQue, so its event stays set for the next kernel");
      }
      buffer.state = Buffer::kPlain;
    }
    queue.pool = kNowhere;
    queue.buffers = 0;
    queue.waiting.clear();
  }
}

void ResetPool(int32_t pool) {
  if (pool == kNowhere) return;
  CheckLeaks(pool);
  FinishAll();
  Core::Extent& extent = core->pools[pool];
  extent.next = extent.begin, extent.buffers = 0;
  if (extent.is_pipe) core->top = core->used_top = 0;
}

int32_t NewPool(Op op, int32_t parent, uint32_t bytes, int32_t shared_with) {
  Require(op);
  const uint64_t size = RoundUp(bytes, kBlock);
  if (shared_with != kNowhere) {
    RequireWithin(op, "size", size, 0, core->pools[shared_with].end - core->pools[shared_with].begin);
  }
  const uint32_t begin = shared_with == kNowhere ? Carve(op, parent, size) : core->pools[shared_with].begin;
  core->pools.push_back({begin, begin, static_cast<uint32_t>(begin + size)});
  return core->pools.size() - 1;
}

Local NewBuffer(Op op, int32_t pool, TPosition position, uint32_t bytes) {
  RequireVectorPosition(op, position);
  const uint32_t begin = Carve(op, pool, RoundUp(bytes, kBlock));
  CountBuffers(op, pool, 1);
  return AddBuffer(op, position, begin, core->pools[pool].next);
}

Local PlaceBuffer(Op op, TPosition position, uint32_t at, uint64_t bytes) {
  const uint64_t end = at + RoundUp(bytes, kBlock);
  RequireVectorPosition(op, position);
  core->counters.unified_buffer = Most(core->counters.unified_buffer, end);
  if (end > UnifiedBufferBytes()) {
    Stop(Check::kBufferOverflow, op.site, "this tensor ends at byte %lu, and the %s's Unified Buffer has %u", end,
         ChipName(), UnifiedBufferBytes());
  }
  for (size_t i = 0; i < core->buffers.size(); ++i) {
    const Buffer& known = core->buffers[i];
    if (known.site == op.site && known.begin == at && known.end == end) return {at, static_cast<int32_t>(i)};
  }
  return AddBuffer(op, position, at, end);
}

Local RestOfUnifiedBuffer(Op op) {
  const uint32_t begin = Least(core->top, UnifiedBufferBytes());
  const uint64_t used = core->counters.unified_buffer;
  const Local rest = PlaceBuffer(op, TPosition::VECCALC, begin, UnifiedBufferBytes() - begin);
  core->counters.unified_buffer = used;
  return rest;
}

Local PartOfBuffer(Op op, Local buffer, uint64_t offset, uint64_t bytes) {
  if (static_cast<size_t>(buffer.buffer) >= core->buffers.size()) {
    Stop(Check::kNoMemory, op.site, "%s is called on a TBuf before InitBuffer", NameOf(op));
  }
  if (offset + bytes > BytesFrom(buffer)) {
    Report(Check::kLocalOverrun, Severity::kWarning, op.site,
           "%s asks for bytes %lu to %lu of the TBuf of %u from " MSOPGEN_AT, NameOf(op), offset, offset + bytes,
           BytesFrom(buffer), core->buffers[buffer.buffer].site);
  }
  return {static_cast<uint32_t>(buffer.at + offset), buffer.buffer};
}

void RequireReserve(Op op) {
  const uint32_t limit = RoundUp(UnifiedBufferBytes(), 1024) - kReserve;
  if (core->top <= limit) return;
  Report(Check::kReservedBuffer, core->used_top > limit ? Severity::kError : Severity::kWarning, op.site,
         "on the %s, %s overwrites the last 8 KiB of the Unified Buffer, from byte %u, and the kernel's buffers reach "
         "byte %u",
         ChipName(), NameOf(op), limit, core->top);
}

int32_t NewQueue(Op op, int32_t pool, TPosition from, TPosition to, int32_t depth, uint32_t buffers, uint32_t bytes) {
  const TPosition position = from == TPosition::GM ? to : from;
  RequireWithin(op, "number of buffers", buffers, 1, kMostBuffers);
  RequireVectorPosition(op, position);
  const uint64_t size = RoundUp(bytes, kBlock);
  const uint32_t begin = Carve(op, pool, size * buffers);
  CountBuffers(op, pool, buffers);
  const int32_t queue = core->queues.size(), first = core->buffers.size();
  for (uint32_t i = 0; i < buffers; ++i) {
    AddBuffer(op, position, begin + i * size, begin + (i + 1) * size);
    core->buffers.back().queue = queue;
    core->buffers.back().state = Buffer::kFree;
  }
  // A depth of 0 is for tensors that are used in place, and sets no limit.
  core->queues.push_back({pool, first, static_cast<int32_t>(buffers), depth ? depth : INT32_MAX, 0, from, to, {}});
  return queue;
}

Local AllocateFrom(Op op, int32_t number) {
  Queue& queue = QueueOf(op, number);
  if (queue.pool == kNowhere)
    Stop(Check::kNoMemory, op.site, "AllocTensor is called on a queue whose TPipe has been reset");
  for (int i = 0; i < queue.buffers; ++i) {
    const int32_t candidate = queue.first_buffer + queue.cursor;
    queue.cursor = (queue.cursor + 1) % queue.buffers;
    if (core->buffers[candidate].state == Buffer::kFree) return Receive(candidate, op);
  }
  Stop(Check::kQueueMisuse, op.site,
       "AllocTensor finds all %d of the queue's buffers in use; one was last seen at " MSOPGEN_AT " and never freed",
       queue.buffers, core->buffers[queue.first_buffer + queue.cursor].changed);
}

void Enqueue(Op op, int32_t number, Local tensor, TPosition from, TPosition to) {
  Queue& queue = QueueOf(op, number);
  Buffer& buffer = BufferOf(op, number, tensor);
  if (buffer.state == Buffer::kFree || buffer.state == Buffer::kQueued) {
    const bool freed = buffer.state == Buffer::kFree;
    Report(freed ? Check::kUseAfterFree : Check::kQueueMisuse, Severity::kError, op.site,
           "EnQue is given a tensor that was already %s at " MSOPGEN_AT, freed ? "freed" : "queued", buffer.changed);
  }
  if (queue.waiting.size() >= static_cast<size_t>(queue.depth)) {
    Stop(Check::kQueueMisuse, op.site,
         "EnQue finds the queue full: its depth is %d, and no DeQue has followed " MSOPGEN_AT, queue.depth,
         core->buffers[queue.waiting[0]].changed);
  }
  const Ends ends = EndsOf(from, to);
  HandOver(buffer, buffer.state == Buffer::kPlain ? Buffer::kPlain : Buffer::kQueued, op, ends.producer, ends.consumer);
  queue.waiting.push_back(tensor.buffer);
  CheckEventIds(op, queue);
}

Local Dequeue(Op op, int32_t number) {
  std::vector<int32_t>& waiting = QueueOf(op, number).waiting;
  if (waiting.empty()) Stop(Check::kQueueMisuse, op.site, "DeQue finds the queue empty: no EnQue came before it");
  const int32_t first = waiting[0];
  waiting.erase(waiting.begin());
  return Receive(first, op);
}

void Release(Op op, int32_t number, Local tensor) {
  const Queue& queue = QueueOf(op, number);
  Buffer& buffer = BufferOf(op, number, tensor);
  if (buffer.state == Buffer::kPlain) return;
  if (buffer.state != Buffer::kHeld) {
    Report(Check::kQueueMisuse, Severity::kError, op.site, "FreeTensor is given a tensor that was %s at " MSOPGEN_AT,
           buffer.state == Buffer::kFree ? "already freed" : "queued, and never taken by DeQue,", buffer.changed);
  }
  const Ends ends = EndsOf(queue.from, queue.to);
  HandOver(buffer, Buffer::kFree, op, ends.consumer, ends.producer);
  buffer.holds_event = ends.producer != kPipes;
  CheckEventIds(op, queue);
}

void ReleaseEvents(int32_t number) {
  if (number == kNowhere) return;
  const Queue& queue = core->queues[number];
  for (int i = 0; i < queue.buffers; ++i) {
    Buffer& buffer = core->buffers[queue.first_buffer + i];
    if (buffer.holds_event) Finish(buffer.next_pipe, buffer.handover);
    buffer.holds_event = false;
  }
}

int32_t QueuedTensors(int32_t number) { return number == kNowhere ? 0 : core->queues[number].waiting.size(); }

int32_t IdleBuffers(int32_t number) {
  int32_t idle = 0;
  for (int i = 0; number != kNowhere && i < core->queues[number].buffers; ++i) {
    idle += core->buffers[core->queues[number].first_buffer + i].state == Buffer::kFree ? 1 : 0;
  }
  return idle;
}

}  // namespace AscendC::emu
