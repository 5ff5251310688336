// Every access to the Unified Buffer: its bounds, its owner, and its order among the pipes.
#include "access.h"

namespace AscendC::emu {
namespace {

constexpr Pipe kPipeOfUse[] = {kVectorPipe, kInPipe, kVectorPipe, kOutPipe};
constexpr const char* kPipeNames[] = {"S", "V", "MTE2", "MTE3"};

bool HasMemory(Local tensor) { return core && static_cast<size_t>(tensor.buffer) < core->buffers.size(); }

// A write through a raw pointer is not seen, but it shows: the bytes are no longer poison.
void NoticeRawWrites(uint32_t begin, uint32_t end) {
  Arena& arena = *core->arena;
  for (uint32_t at = begin & ~3u; at < end; at += 4) {
    uint32_t word;
    std::memcpy(&word, arena.data + at, sizeof word);
    const Origin::Kind kind = machine->origins[arena.taints[at] >> 8].kind;
    if (word != kPoison * 0x10001u && kind <= Origin::kBuffer) FillWords(arena.taints + at, 4, 0);
  }
}

// Whether a scalar access can skip View: it is within a live buffer, and no pipe is still at work.
bool IsPlainAccess(Local tensor, uint64_t at, uint32_t size) {
  if (!HasMemory(tensor)) return false;
  const Buffer& buffer = core->buffers[tensor.buffer];
  if (buffer.state == Buffer::kFree || buffer.exposed || at < buffer.begin || at + size > buffer.end || at % size)
    return false;
  if (buffer.end > core->used_top) return false;
  const uint32_t* last = core->arena->history[at / kBlock].last;
  const uint32_t* finished = core->clocks[kScalarPipe].finished;
  bool idle = size <= kBlock;
  for (int use = 0; use < BlockHistory::kUses; ++use) idle &= last[use] <= finished[kPipeOfUse[use]];
  return idle;
}

Bytes ReachScalar(Op op, Local tensor, uint32_t index, uint32_t size, Staging& staging) {
  const uint32_t at = tensor.at + index * size;  // wraps as the device's addresses do
  if (IsPlainAccess(tensor, at, size)) return {core->arena->data + at, core->arena->taints + at};
  View view(op, {Operand::kTensor, Type::kOther, 8, {at, tensor.buffer}}, "tensor", Least(size & -size, 8),
            kScalarPipe);
  if (op.call == Call::kSetValue) return view.Write(0, size);
  const Bytes copy = staging.Resize(size);
  MoveBytes(copy, view.Read(0, size), size);
  return copy;
}

}  // namespace

Bytes Staging::Resize(uint64_t count) {
  words_.resize(count + count / 2 + 1);
  return {reinterpret_cast<uint8_t*>(words_.data() + count), words_.data()};
}

void Poison(uint8_t* data, uint64_t bytes) { FillWords(reinterpret_cast<uint16_t*>(data), (bytes + 1) / 2, kPoison); }

void Prepare(uint32_t end) {
  const uint32_t begin = core->prepared;
  if (end <= begin) return;
  core->prepared = end = RoundUp(end, kBlock);
  Poison(core->arena->data + begin, end - begin);
  FillWords(core->arena->taints + begin, end - begin, Whole(1 << 8));
  std::memset(core->arena->history + begin / kBlock, 0, (end - begin) / kBlock * sizeof(BlockHistory));
}

View::View(Op op, const Operand& operand, const char* role, uint32_t alignment, Pipe pipe)
    : operand(operand), op_(op), role_(role), pipe_(pipe) {
  if (operand.kind != Operand::kTensor) return;
  if (!HasMemory(operand.local))
    Stop(Check::kNoMemory, op.site, "%s's %s is a LocalTensor that has no memory", NameOf(op), role);
  const Buffer& buffer = core->buffers[operand.local.buffer];
  if (buffer.state == Buffer::kFree) {
    Report(Check::kUseAfterFree, Severity::kError, op.site, "%s's %s was freed at " MSOPGEN_AT, NameOf(op), role,
           buffer.changed);
  }
  core->used_top = Most(core->used_top, buffer.end);
  if (buffer.end > UnifiedBufferBytes()) ReportOverflow(Severity::kError);
  if (operand.local.at % alignment) {
    Report(Check::kMisaligned, Severity::kError, op.site,
           "%s's %s starts at byte %d of its buffer, which is no multiple of %u", NameOf(op), role,
           static_cast<int32_t>(operand.local.at - buffer.begin), alignment);
  }
}

// How many of the bytes lie in the tensor's buffer.
uint64_t View::Inside(uint64_t offset, uint64_t bytes, bool writes) {
  const Buffer& buffer = core->buffers[operand.local.buffer];
  const uint64_t begin = operand.local.at + offset, end = begin + bytes;
  if (begin >= buffer.begin && end <= buffer.end) return bytes;
  // The vector unit reads whole repeats, so the last may well run over. That harms nothing unless the data is used.
  const bool is_tail = !writes && pipe_ == kVectorPipe && begin >= buffer.begin && end < buffer.end + kRepeat;
  const int64_t first = static_cast<int32_t>(operand.local.at - buffer.begin) + offset;
  Report(Check::kLocalOverrun, is_tail ? Severity::kWarning : Severity::kError, op_.site,
         "%s %s bytes %ld to %ld of its %s, whose buffer from " MSOPGEN_AT " has %u", NameOf(op_),
         writes ? "writes" : "reads", first, first + bytes, role_, buffer.site, buffer.end - buffer.begin);
  if (end > kArena) LeaveKernel();
  Prepare(end);
  return begin < buffer.begin || begin > buffer.end ? 0 : buffer.end - begin;
}

void View::Order(uint32_t begin, uint32_t end, bool writes) {
  if (begin == end) return;
  BlockHistory* const first = core->arena->history + begin / kBlock;
  BlockHistory* const last = core->arena->history + (end - 1) / kBlock;
  const Clock& clock = core->clocks[pipe_];
  const int own_use = pipe_ == kInPipe    ? BlockHistory::kInWrite
                      : pipe_ == kOutPipe ? BlockHistory::kOutRead
                      : writes            ? BlockHistory::kVectorWrite
                                          : BlockHistory::kVectorRead;
  for (int use = 0; use < (writes ? BlockHistory::kUses : BlockHistory::kVectorRead); ++use) {
    const Pipe other = kPipeOfUse[use];
    const uint32_t issued = core->clocks[other].finished[other];
    if (clock.finished[other] == issued) continue;
    uint32_t latest = 0;
    for (const BlockHistory* block = first; block <= last; ++block) latest = Most(latest, block->last[use]);
    if (latest <= clock.finished[other]) continue;
    if (pipe_ == kScalarPipe && machine->launch->auto_sync) {
      Finish(kScalarPipe, core->clocks[other]);  // the compiler adds this event by itself
      continue;
    }
    const auto& instructions = core->arena->instructions[other];
    const Op earlier = instructions[latest % std::size(instructions)];
    const bool known = issued - latest < std::size(instructions);
    // The manual promises nothing here, but public kernels that leave all order to the compiler are recorded as right.
    const bool is_left = machine->launch->auto_sync && !machine->launch->orders_pipes;
    Report(Check::kMissingSync, is_left ? Severity::kWarning : Severity::kError, op_.site,
           "%s %s its %s while %s at " MSOPGEN_AT " may still be %s it: no %s_%s event or queue orders them%s",
           NameOf(op_), writes ? "writes" : "reads", role_, known ? NameOf(earlier) : "a call",
           known ? earlier.site : nullptr, use < BlockHistory::kVectorRead ? "writing" : "reading", kPipeNames[other],
           kPipeNames[pipe_], is_left ? ", and the manual does not promise that the compiler will" : "");
  }
  if (pipe_ == kScalarPipe) return;
  for (BlockHistory* block = first; block <= last; ++block) block->last[own_use] = clock.finished[pipe_];
}

Bytes View::Read(uint64_t offset, uint64_t bytes) {
  if (bytes == 0) return overrun_.Resize(0);
  const uint64_t inside = Inside(offset, bytes, false), at = operand.local.at + offset;
  Order(at, at + inside, false);
  if (core->buffers[operand.local.buffer].exposed) NoticeRawWrites(at, at + inside);
  const Bytes real = {core->arena->data + at, core->arena->taints + at};
  if (inside == bytes) return real;
  const Bytes copy = overrun_.Resize(bytes);
  MoveBytes(copy, real, bytes);
  FillWords(copy.taints + inside, bytes - inside, NewTaint(Origin::kPastBuffer, op_.site));
  return copy;
}

Bytes View::Write(uint64_t offset, uint64_t bytes) {
  if (bytes == 0) return overrun_.Resize(0);
  const uint64_t inside = Inside(offset, bytes, true), at = operand.local.at + offset;
  Order(at, at + inside, true);
  return {core->arena->data + at, core->arena->taints + at};
}

// A scalar carries no taint. But arithmetic keeps a NaN's payload, so poison can be known again when it is stored.
Taint ScalarTaint(Type type, const void* value) {
  if (!core->scalar_taint || type == Type::kOther || BitsOf(type) < 16) return 0;
  uint64_t bits = 0;
  std::memcpy(&bits, value, BitsOf(type) / 8);
  bool poisoned = bits == kPoison * 0x10001u || bits == kPoison * 0x1000100010001u;
  // The poison of each floating type, as the others hold it.
  const uint64_t narrow = bits & 0x7FFF, wide = bits & 0x7FFFE000;
  if (type == Type::kHalf || type == Type::kBfloat16) poisoned = narrow == kPoison || narrow == 0x7FDB;
  if (type == Type::kFloat) poisoned = wide == 0x7FFB6000 || wide == 0x7FFF6000 || wide == 0x7FFB0000;
  return poisoned ? core->scalar_taint : 0;
}

void NoteScalarRead(Site site, const Taint* taints, uint32_t size, const void* value) {
  Taint taint = 0;
  for (uint32_t i = 0; i < size; ++i) taint = Most(taint, taints[i]);
  if (!taint) return;
  const Origin origin = machine->origins[taint >> 8];
  if (origin.kind != Origin::kRace) {
    core->scalar_taint = Whole(taint);
    return;
  }
  // A small integer may be a hand-made flag, which orders whatever follows it.
  uint64_t bits = 0;
  std::memcpy(&bits, value, Least(size, 8));
  const bool is_flag = bits <= UINT16_MAX && size >= 4;
  Report(Check::kReadRace, is_flag ? Severity::kWarning : Severity::kError, site,
         "GetValue reads a part of %s that another core wrote at " MSOPGEN_AT ", with no barrier between them",
         machine->regions[origin.region].name.c_str(), origin.site);
  if (is_flag && bits) ++machine->epoch;
}

void ReadScalar(Site site, Local tensor, uint32_t index, uint32_t size, void* value) {
  ++core->counters.scalar_reads;
  Staging staging;
  const Bytes element = ReachScalar({Call::kGetValue, site}, tensor, index, size, staging);
  CopyScalar(value, element.data, size);
  if (element.taints[0] | element.taints[size - 1]) NoteScalarRead(site, element.taints, size, value);
}

void WriteScalar(Site site, Local tensor, uint32_t index, uint32_t size, Type type, const void* value) {
  ++core->counters.scalar_writes;
  Staging staging;
  const Bytes element = ReachScalar({Call::kSetValue, site}, tensor, index, size, staging);
  CopyScalar(element.data, value, size);
  FillWords(element.taints, size, ScalarTaint(type, value));
}

void* Reference(Site site, Local tensor, uint32_t index, uint32_t size) {
  ++core->counters.scalar_reads;
  const uint32_t at = tensor.at + index * size;
  // It may be read or written, so it is taken as whichever raises no alarm.
  View view({Call::kGetValue, site}, {Operand::kTensor, Type::kOther, 8, {at, tensor.buffer}}, "tensor", 1,
            kScalarPipe);
  view.Read(0, size);
  FinishAll();
  FillWords(core->arena->taints + at, size, 0);
  return core->arena->data + at;
}

uint64_t Address(Local tensor) {
  if (HasMemory(tensor)) core->buffers[tensor.buffer].exposed = true;
  return reinterpret_cast<uintptr_t>(core->arena->data) + tensor.at;
}

Operand AtAddress(Op op, uint64_t address, Type type, uint16_t bits) {
  // The device's addresses have 32 bits, so a kernel may have cut this one short.
  const uint32_t at = address - reinterpret_cast<uintptr_t>(core->arena->data);
  for (size_t i = core->buffers.size(); i-- > 0;) {
    if (at >= core->buffers[i].begin && at < core->buffers[i].end) {
      return {Operand::kTensor, type, bits, {at, static_cast<int32_t>(i)}};
    }
  }
  Stop(Check::kLocalOverrun, op.site, "%s is given an address that is in no buffer: byte %d of the Unified Buffer",
       NameOf(op), at);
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
