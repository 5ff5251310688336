// Cutting buffers from a core's memories, where CANN puts them.
#include <utility>

#include "state.h"

namespace AscendC::emu {

Stock WholeMemories() {
  Stock stock = {{}, true};
  for (int space = 0; space < kSpaces; ++space) stock.extents[space] = {0, 0, BytesOf(static_cast<Space>(space))};
  return stock;
}

Space SpaceOf(Op op, TPosition position) {
  const PositionRow* row = RowOf(position);
  if (!row) NotEmulated(op.site, "a buffer at this TPosition");
  if (row->space != Space::UB) RequireCube(op);
  return row->space;
}

uint32_t Carve(Op op, int32_t pool, Space space, uint64_t bytes, uint32_t buffers) {
  if (pool == kNowhere) Stop(Check::kNoMemory, op.site, "%s is called on a TBufPool before InitBufPool", NameOf(op));
  Stock& stock = core->pools[pool];
  Stock::Extent& extent = stock.extents[static_cast<int>(space)];
  const uint64_t begin = extent.next, end = begin + bytes;
  if (end > extent.end && (begin <= extent.end || end > kArena)) {
    core->overflow_site = op.site;
    core->overflow =
        Format("%s asks for %lu bytes with %lu in use: %lu more than the %u of %s", NameOf(op), bytes,
               begin - extent.begin, end - extent.end, extent.end - extent.begin,
               stock.is_pipe ? Format("the %s's %s", ChipName(), RowOf(space).name).c_str() : "its TBufPool");
    if (!stock.is_pipe || end > kArena) ReportOverflow(Severity::kError);
  }
  if (end > kArena) LeaveKernel();
  extent.next = end;
  if (space == Space::UB && stock.is_pipe) core->top = end;
  if (space == Space::UB && buffers) core->most_used = Most(core->most_used, end);
  if (buffers && (stock.buffers += buffers) > kMostBuffers && stock.is_pipe) {
    Report(Check::kTooManyBuffers, Severity::kError, op.site, "this makes %u buffers, and a kernel may have %u",
           stock.buffers, kMostBuffers);
  }
  return begin;
}

Local AddBuffer(Op op, TPosition position, uint32_t begin, uint32_t end) {
  const Space space = SpaceOf(op, position);
  // Both kinds of core may make all of a mixed kernel's buffers, but each has only its own memories.
  const bool is_own = RowOf(space).owner == core->kind || position == TPosition::TSCM;
  Taint* taints = Prepare(space, is_own ? end : 0).taints + begin;
  if (is_own && AllEqual(taints, end - begin, kUnknownTaint)) {
    FillWords(taints, end - begin, NewTaint(Origin::kBuffer, op.site));
  }
  core->buffers.push_back({begin, end, op.site, position, space});
  return {begin, static_cast<int32_t>(core->buffers.size() - 1)};
}

// The device checks nothing at InitBuffer, so buffers past the end do no harm until one is used.
void ReportOverflow(Severity severity) {
  if (!core->overflow_site) return;
  Report(Check::kBufferOverflow, severity, std::exchange(core->overflow_site, nullptr), "%s%s", core->overflow.c_str(),
         severity == Severity::kError ? "" : "; this run uses no buffer that reaches past the end");
}

void* CurrentPipe() { return core->pipe; }

int32_t NewPipe(void* pipe) {
  if (!core) return 0;  // a global TPipe is built before any launch, and each core starts with a pool for it
  TakeBackLoans();
  ResetModes();
  if (core->pipe_drains) Learn(kPipes, WhenFinished(kPipes));  // as the destructor of the last one has
  core->pipe = pipe, core->pipe_drains = true, core->used_top = 0;
  core->pools.push_back(WholeMemories());
  return core->pools.size() - 1;
}

// As in CANN, it waits only for the events of the buffers that were freed, each on the pipe that would fill it next.
void ResetPool(Op op, int32_t pool) {
  if (pool == kNowhere) return;
  for (size_t queue = 0; queue < core->queues.size(); ++queue) {
    if (core->queues[queue].pool == pool) ReleaseEvents(op, queue);
  }
  CheckLeaks(pool);
  Stock& stock = core->pools[pool];
  for (Stock::Extent& extent : stock.extents) extent.next = extent.begin;
  stock.buffers = 0;
  if (stock.is_pipe) core->top = core->used_top = 0;
}

void DestroyPipe(Op op, int32_t pool, bool drains) {
  ResetPool(op, pool);
  if (drains) Drain(op, kPipes);
  core->pipe_drains = drains;
}

int32_t NewPool(Op op, int32_t parent, TPosition position, uint32_t bytes, int32_t shared_with) {
  Require(op);
  const Space space = SpaceOf(op, position);
  const uint64_t size = RoundUp(bytes, kBlock);
  uint32_t begin;
  if (shared_with == kNowhere) {
    begin = Carve(op, parent, space, size, 0);
  } else {
    const Stock::Extent& shared = core->pools[shared_with].extents[static_cast<int>(space)];
    RequireWithin(op, "size", size, 0, shared.end - shared.begin);
    begin = shared.begin;
  }
  core->pools.emplace_back().extents[static_cast<int>(space)] = {begin, begin, static_cast<uint32_t>(begin + size)};
  return core->pools.size() - 1;
}

uint32_t PoolStart(int32_t pool, TPosition position) {
  return pool == kNowhere ? 0 : core->pools[pool].extents[static_cast<int>(RowOf(position)->space)].begin;
}

Local PlaceInPool(Op op, int32_t pool, TPosition position, uint32_t at, uint32_t bytes) {
  if (pool == kNowhere) Stop(Check::kNoMemory, op.site, "this pool is used before InitBufPool");
  const Stock::Extent& extent = core->pools[pool].extents[static_cast<int>(SpaceOf(op, position))];
  const uint64_t end = at + RoundUp(bytes, kBlock);
  if (at < extent.begin || end > extent.end) {
    Stop(Check::kBufferOverflow, op.site, "this buffer takes bytes %u to %lu, and its pool has those from %u to %u", at,
         end, extent.begin, extent.end);
  }
  if (SpaceOf(op, position) == Space::UB) core->most_used = Most(core->most_used, end);
  return AddBuffer(op, position, at, end);
}

Local NewBuffer(Op op, int32_t pool, TPosition position, uint32_t bytes) {
  const uint64_t size = RoundUp(bytes, kBlock);
  const uint32_t begin = Carve(op, pool, SpaceOf(op, position), size, 1);
  return AddBuffer(op, position, begin, begin + size);
}

Local PlaceBuffer(Op op, TPosition position, uint32_t at, uint64_t bytes) {
  const uint64_t end = at + RoundUp(bytes, kBlock);
  const Space space = SpaceOf(op, position);
  if (end > BytesOf(space)) {
    Stop(Check::kBufferOverflow, op.site, "this tensor ends at byte %lu, and the %s's %s has %u", end, ChipName(),
         RowOf(space).name, BytesOf(space));
  }
  if (space == Space::UB) core->most_used = Most(core->most_used, end);
  for (size_t i = 0; i < core->buffers.size(); ++i) {
    const Buffer& known = core->buffers[i];
    if (known.site == op.site && known.space == space && known.begin == at && known.end == end) {
      return {at, static_cast<int32_t>(i)};
    }
  }
  const Local placed = AddBuffer(op, position, at, end);
  core->buffers.back().is_placed = true;
  return placed;
}

Local PlaceAtMost(Op op, TPosition position, uint32_t at, uint32_t bytes) {
  const uint32_t size = BytesOf(SpaceOf(op, position)), rest = at < size ? size - at : kBlock, used = core->most_used;
  const Local placed = PlaceBuffer(op, position, at, bytes ? Least(bytes, rest) : rest);
  core->most_used = used;
  return placed;
}

Local RestOfUnifiedBuffer(Op op) {
  const uint32_t begin = Least(core->top, UnifiedBufferBytes()), used = core->most_used;
  const Local rest = PlaceBuffer(op, TPosition::VECCALC, begin, UnifiedBufferBytes() - begin);
  core->most_used = used;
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
  constexpr uint32_t kReserve = 8 * 1024;
  const uint32_t limit = RoundUp(UnifiedBufferBytes(), 1024) - kReserve;
  if (core->top <= limit || Is950()) return;
  bool loses_data = core->used_top > limit;
  if (loses_data && machine->series == Series::k910B) {
    constexpr uint32_t kWritten = 128;  // by today's toolkit, of all that the manual reserves
    const Taint* taints = Prepare(Space::UB, limit + kWritten).taints + limit;
    loses_data = false;
    for (uint32_t i = 0; i < kWritten; ++i) loses_data |= taints[i] == 0;
  }
  Report(Check::kReservedBuffer, loses_data ? Severity::kError : Severity::kWarning, op.site,
         "on the %s, %s overwrites the last 8 KiB of the Unified Buffer, from byte %u, and the kernel's buffers reach "
         "byte %u",
         ChipName(), NameOf(op), limit, core->top);
}

}  // namespace AscendC::emu
