// How an instruction reaches a local memory, and the bounds and owners that it must respect.
#include <cstdlib>

#include "access.h"

namespace AscendC::emu {
namespace {

std::vector<Arena*> spare_arenas;

bool HasMemory(Local tensor) { return core && static_cast<size_t>(tensor.buffer) < core->buffers.size(); }

// A write through a raw pointer is not seen, but it shows: the bytes are no longer poison.
void NoticeRawWrites(Arena& arena, uint32_t begin, uint32_t end) {
  for (uint32_t at = begin & ~3u; at < end; at += 4) {
    uint32_t word;
    std::memcpy(&word, arena.data + at, sizeof word);
    if (word != kPoison * 0x10001u && OriginOf(arena.taints[at]).kind <= Origin::kStale) {
      FillWords(arena.taints + at, 4, 0);
    }
  }
}

// The sources of a vector call take turns, so each one's latest access is among the last few.
void AddAccess(std::vector<Access>& accesses, const Access& access) {
  for (size_t i = accesses.size(); i-- > 0 && i + 3 >= accesses.size();) {
    Access& known = accesses[i];
    if (known.role != access.role || known.space != access.space) continue;
    if (access.begin >= known.begin && access.begin <= known.end) return void(known.end = Most(known.end, access.end));
  }
  accesses.push_back(access);
}

}  // namespace

uint32_t BytesOf(Space space) {
  const SpaceRow& row = RowOf(space);
  return row.varying_bytes ? machine->settings.device.*row.varying_bytes : row.bytes;
}

Arena& Prepare(Space space, uint32_t end) {
  Arena*& arena = core->arenas[static_cast<int>(space)];
  if (!arena) {
    if (spare_arenas.empty()) spare_arenas.push_back(static_cast<Arena*>(std::calloc(1, sizeof(Arena))));
    arena = spare_arenas.back();
    spare_arenas.pop_back();
    if (!arena) Stop(Check::kCrash, nullptr, "this machine has no memory left for %s", CoreName(core->number).c_str());
    arena->prepared = 0;
  }
  if (const uint32_t begin = arena->prepared; end > begin) {
    arena->prepared = end = RoundUp(end, kBlock);
    Poison(arena->data + begin, end - begin);
    FillWords(arena->taints + begin, end - begin, kUnknownTaint);
  }
  return *arena;
}

void ReturnArenas(LocalMemories& memories) {
  for (Arena* arena : memories.arenas) {
    if (arena) spare_arenas.push_back(arena);
  }
}

View::View(Op op, const Operand& operand, Use use, uint32_t alignment, Space space)
    : operand(operand), op_(op), role_(use.role), space_(space) {
  if (operand.kind != Operand::kTensor) return;
  if (!HasMemory(operand.local))
    Stop(Check::kNoMemory, op.site, "%s's %s is a LocalTensor that has no memory", NameOf(op), role_);
  const Buffer& buffer = core->buffers[operand.local.buffer];
  if (buffer.space != space) {
    Stop(Check::kWrongMemory, op.site, "%s's %s is in the %s, and must be in the %s", NameOf(op), role_,
         RowOf(buffer.space).name, RowOf(space).name);
  }
  if (RowOf(space).owner != core->kind && buffer.position != TPosition::TSCM) {
    Stop(Check::kWrongMemory, op.site, "%s's %s is in the %s, which this kind of core does not have", NameOf(op), role_,
         RowOf(space).name);
  }
  if (buffer.state == Buffer::kFree) {
    Report(Check::kUseAfterFree, Severity::kError, op.site, "%s's %s was freed at " MSOPGEN_AT, NameOf(op), role_,
           buffer.changed);
  }
  if (space == Space::UB) core->used_top = Most(core->used_top, buffer.end);
  if (buffer.end > BytesOf(space)) ReportOverflow(Severity::kError);
  if (operand.local.at % alignment) {
    Report(Check::kMisaligned, Severity::kError, op.site,
           "%s's %s starts at byte %d of its buffer, which is no multiple of %u", NameOf(op), role_,
           static_cast<int32_t>(operand.local.at - buffer.begin), alignment);
  }
  arena_ = core->arenas[static_cast<int>(space)];
  if (!use.is_operand) return;
  core->instruction.operands.push_back({operand.local.at, space, use.writes, operand.bits,
                                        static_cast<uint16_t>(operand.block_stride),
                                        static_cast<uint16_t>(operand.repeat_stride), 0, operand.local.buffer});
}

// How many of the bytes lie in the tensor's buffer.
uint64_t View::Inside(uint64_t offset, uint64_t bytes, bool writes) {
  const Buffer& buffer = core->buffers[operand.local.buffer];
  const uint64_t begin = operand.local.at + offset, end = begin + bytes;
  if (begin >= buffer.begin && end <= buffer.end) return bytes;
  // The vector unit reads whole repeats, and the cube whole fractals. What runs over harms nothing unless it is used.
  const Pipe pipe = core->instruction.pipe;
  const bool is_tail = !writes && begin >= buffer.begin &&
                       (pipe == kVectorPipe ? end < buffer.end + kRepeat : pipe == kFeedPipe && end <= BytesOf(space_));
  // Huawei's own examples give such a tensor its size before the padding to fractals, and leave room after it.
  const bool has_room = buffer.is_placed && space_ > Space::L1 && begin >= buffer.begin && end <= BytesOf(space_);
  const int64_t first = static_cast<int32_t>(operand.local.at - buffer.begin) + offset;
  Report(Check::kLocalOverrun, is_tail || has_room ? Severity::kWarning : Severity::kError, op_.site,
         "%s %s bytes %ld to %ld of its %s, whose buffer from " MSOPGEN_AT " has %u", NameOf(op_),
         writes ? "writes" : "reads", first, first + bytes, role_, buffer.site, buffer.end - buffer.begin);
  if (end > kArena) LeaveKernel();
  Prepare(space_, end);
  if (has_room) return bytes;
  return begin < buffer.begin || begin > buffer.end ? 0 : buffer.end - begin;
}

Bytes View::Read(uint64_t offset, uint64_t bytes) {
  if (bytes == 0) return overrun_.Resize(0);
  const uint64_t inside = Inside(offset, bytes, false), at = operand.local.at + offset;
  if (inside) AddAccess(core->instruction.reads, {role_, space_, Access::kDirect, kNowhere, at, at + inside});
  if (core->buffers[operand.local.buffer].exposed) NoticeRawWrites(*arena_, at, at + inside);
  if (inside == bytes) return arena_->At(at);
  const Bytes copy = overrun_.Resize(bytes);
  MoveBytes(copy, arena_->At(at), bytes);
  FillWords(copy.taints + inside, bytes - inside, NewTaint(Origin::kPastBuffer, op_.site));
  return copy;
}

Bytes View::Write(uint64_t offset, uint64_t bytes) {
  if (bytes == 0) return overrun_.Resize(0);
  const uint64_t inside = Inside(offset, bytes, true), at = operand.local.at + offset;
  Access access = {role_, space_, Access::kDirect, kNowhere, at, at + inside};
  if (inside && core->instruction.kind == Step::kCopy) {
    KeepReplaced(access, arena_->data + at);
    core->instruction.writes.push_back(access);
  } else if (inside) {
    AddAccess(core->instruction.writes, access);
  }
  return arena_->At(at);
}

Space SpaceOf(Local tensor) { return HasMemory(tensor) ? core->buffers[tensor.buffer].space : Space::UB; }

uint64_t Address(Local tensor) {
  if (HasMemory(tensor)) core->buffers[tensor.buffer].exposed = true;
  return reinterpret_cast<uintptr_t>(Prepare(SpaceOf(tensor), 0).data) + tensor.at;
}

Operand AtAddress(Op op, uint64_t address, Type type, uint16_t bits, Space space) {
  // The device's addresses have 32 bits, so a kernel may have cut this one short.
  const uint32_t at = address - reinterpret_cast<uintptr_t>(Prepare(space, 0).data);
  for (size_t i = core->buffers.size(); i-- > 0;) {
    const Buffer& buffer = core->buffers[i];
    if (buffer.space == space && at >= buffer.begin && at < buffer.end) {
      return {Operand::kTensor, type, bits, {at, static_cast<int32_t>(i)}};
    }
  }
  Stop(Check::kLocalOverrun, op.site, "%s is given an address that is in no buffer: byte %d of the %s", NameOf(op), at,
       RowOf(space).name);
}

// Buffers may overlap, as those of two pools do. One that is in use and whose address was taken comes first.
Local PointedAt(Site site, uint32_t at) {
  Local best = {at};
  for (int32_t i = core->buffers.size(), best_rank = -1; i-- > 0 && best_rank < 3;) {
    const Buffer& buffer = core->buffers[i];
    const int32_t rank = 2 * (buffer.state != Buffer::kFree) + buffer.exposed;
    if (buffer.space != Space::UB || at < buffer.begin || at >= buffer.end || rank <= best_rank) continue;
    best.buffer = i, best_rank = rank;
  }
  if (best.buffer != kNowhere) return best;
  Stop(Check::kLocalOverrun, site, "a pointer reaches byte %u of the Unified Buffer, which is in no buffer", at);
}

TPosition PositionOf(Local tensor) {
  return HasMemory(tensor) ? core->buffers[tensor.buffer].position : TPosition::MAX;
}

TTagType& TagOf(Local tensor) {
  static TTagType of_nothing = 0;
  return HasMemory(tensor) ? core->buffers[tensor.buffer].tag : of_nothing;
}

uint32_t BytesFrom(Local tensor) {
  return HasMemory(tensor) ? Most(core->buffers[tensor.buffer].end, tensor.at) - tensor.at : 0;
}

uint32_t KeepShape(const ShapeInfo& shape) {
  std::vector<ShapeInfo>& shapes = machine->shapes;
  for (size_t number = shapes.size(); number-- > 0;) {
    if (std::memcmp(&shapes[number], &shape, offsetof(ShapeInfo, dataFormat) + 1) == 0) return number;
  }
  shapes.push_back(shape);
  return shapes.size() - 1;
}

ShapeInfo KeptShape(uint32_t number) { return machine->shapes[number]; }

}  // namespace AscendC::emu
