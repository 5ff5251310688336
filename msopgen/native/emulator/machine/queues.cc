// The life of a queue's buffers. Each step of it is an event between the pipe that fills them and the one that takes
// them.
#include "state.h"

namespace AscendC::emu {
namespace {

constexpr int kMostPerPosition = 8;

// A queue's buffers lie at its far end, unless they are on their way out.
TPosition PositionBetween(TPosition from, TPosition to) {
  const bool is_inward = !RowOf(from) || to == TPosition::TSCM || (RowOf(from)->space == Space::L1 && RowOf(to));
  return is_inward ? to : from;
}

struct Ends {
  Pipe producer, consumer;
};
Ends EndsOf(TPosition from, TPosition to) {
  const PositionRow* row = RowOf(PositionBetween(from, to));
  if (!row) return {kPipes, kPipes};
  if (to == TPosition::TSCM && RowOf(from) && RowOf(from)->space == Space::UB) return {kOutPipe, kFeedPipe};
  if (row->space != Space::UB) return {from == TPosition::GM ? kInPipe : row->producer, row->consumer};
  if (from == TPosition::GM) return {kInPipe, kVectorPipe};
  if (to == TPosition::GM) return {kVectorPipe, kOutPipe};
  if (from == TPosition::VECIN && to == TPosition::VECOUT) return {kInPipe, kOutPipe};
  return {kPipes, kPipes};
}

void HandOver(Buffer& buffer, Buffer::State state, Op op, Pipe from, Pipe to) {
  buffer.state = state, buffer.changed = op.site, buffer.next_pipe = to;
  Set(op, from, buffer.handover = {});
}

void AwaitHandOver(Buffer& buffer, Op op) {
  if (buffer.handover.signal) Wait(op, buffer.next_pipe, buffer.handover);
  buffer.handover = {}, buffer.holds_event = false;
}

Local TakeOver(int32_t number, Op op) {
  Buffer& buffer = core->buffers[number];
  AwaitHandOver(buffer, op);
  if (buffer.state != Buffer::kPlain) buffer.state = Buffer::kHeld;
  buffer.changed = op.site;
  return {buffer.begin, number};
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

int32_t NewQueue(Op op, int32_t pool, TPosition from, TPosition to, int32_t depth, uint32_t buffers, uint32_t bytes) {
  const TPosition position = PositionBetween(from, to);
  RequireWithin(op, "number of buffers", buffers, 1, kMostBuffers);
  const uint64_t size = RoundUp(bytes, kBlock);
  const uint32_t begin = Carve(op, pool, SpaceOf(op, position), size * buffers, buffers);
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

int32_t ExtendQueue(Op op, int32_t number, int32_t pool, TPosition from, TPosition to, int32_t depth, uint32_t at,
                    uint32_t bytes) {
  const int32_t added = PlaceInPool(op, pool, PositionBetween(from, to), at, bytes).buffer;
  if (number == kNowhere) {
    number = core->queues.size();
    core->queues.push_back({pool, added, 0, depth ? depth : INT32_MAX, 0, from, to, {}});
  }
  Queue& queue = core->queues[number];
  if (queue.first_buffer + queue.buffers++ != added) NotEmulated(op.site, "InitBufHandle on two queues by turns");
  core->buffers[added].queue = number, core->buffers[added].state = Buffer::kFree;
  return number;
}

Local AllocateFrom(Op op, int32_t number) {
  Queue& queue = QueueOf(op, number);
  if (queue.pool == kNowhere)
    Stop(Check::kNoMemory, op.site, "AllocTensor is called on a queue whose TPipe has been reset");
  for (int i = 0; i < queue.buffers; ++i) {
    const int32_t candidate = queue.first_buffer + queue.cursor;
    queue.cursor = (queue.cursor + 1) % queue.buffers;
    const Buffer& buffer = core->buffers[candidate];
    if (buffer.state != Buffer::kFree) continue;
    // The manual promises no contents, except to a queue that is used in place.
    const bool is_stale = buffer.changed && queue.depth != INT32_MAX && RowOf(buffer.space).owner == core->kind;
    const Local tensor = TakeOver(candidate, op);
    if (is_stale && Computes()) {
      FillWords(Prepare(buffer.space, 0).taints + buffer.begin, buffer.end - buffer.begin,
                NewTaint(Origin::kStale, op.site));
    }
    return tensor;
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
  Queue& queue = QueueOf(op, number);
  std::vector<int32_t>& waiting = queue.waiting;
  const int32_t last = queue.last_taken;
  if (waiting.empty() && queue.depth == 1 && last != kNowhere && core->buffers[last].state == Buffer::kHeld) {
    Report(Check::kQueueMisuse, Severity::kWarning, op.site,
           "DeQue finds the queue empty, so it gives the last tensor again and waits for nothing");
    return {core->buffers[last].begin, last};
  }
  if (waiting.empty()) Stop(Check::kQueueMisuse, op.site, "DeQue finds the queue empty: no EnQue came before it");
  const int32_t first = queue.last_taken = waiting[0];
  waiting.erase(waiting.begin());
  return TakeOver(first, op);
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

void ReleaseEvents(Op op, int32_t number) {
  if (number == kNowhere) return;
  const Queue& queue = core->queues[number];
  for (int i = 0; i < queue.buffers; ++i) {
    Buffer& buffer = core->buffers[queue.first_buffer + i];
    if (buffer.holds_event) AwaitHandOver(buffer, op);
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
