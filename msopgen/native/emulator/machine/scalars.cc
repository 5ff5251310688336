// The scalar pipe's accesses to tensors, and what becomes of the taint of a value that leaves them.
#include "access.h"

namespace AscendC::emu {
namespace {

// Room for one element, which is a struct in rare cases.
class Element {
 public:
  explicit Element(uint32_t size)
      : bytes(size <= std::size(data_) ? Bytes{data_, taints_} : large_.Resize(size)) {}

 private:
  uint8_t data_[8];
  Taint taints_[8];
  Staging large_;

 public:
  const Bytes bytes;
};

View ViewOf(Op op, Local tensor, uint32_t index, uint32_t size, bool writes, uint32_t alignment) {
  const uint32_t at = tensor.at + index * size;  // wraps as the device's addresses do
  return View(op, {Operand::kTensor, Type::kOther, 8, {at, tensor.buffer}}, {"tensor", writes}, alignment,
              SpaceOf(tensor));
}

uint32_t AlignmentOf(uint32_t size) { return Least(size & -size, 8); }

void NoteScalarRead(Site site, Bytes element, uint32_t size) {
  Taint taint = 0;
  for (uint32_t i = 0; i < size; ++i) taint = Most(taint, element.taints[i]);
  if (!taint) return;
  if (OriginOf(taint).kind < Origin::kRace) {
    core->scalar_taint = Whole(taint);
    return;
  }
  // A small integer may be a hand-made flag, which orders whatever follows it.
  uint64_t bits = 0;
  std::memcpy(&bits, element.data, Least(size, 8));
  const bool is_flag = OriginOf(taint).kind == Origin::kRace && bits <= UINT16_MAX && size >= 4;
  Report(CheckOf(taint), is_flag ? Severity::kWarning : Severity::kError, site, "GetValue reads %s",
         Describe(taint).c_str());
  if (is_flag && bits) Learn(core->glimpsed);
}

}  // namespace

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

void ReadScalar(Site site, Local tensor, uint32_t index, uint32_t size, Type type, void* value) {
  const Op op = {Call::kGetValue, site};
  const Issue issue(op, Step::kScalar, kScalarPipe, type);
  View view = ViewOf(op, tensor, index, size, false, AlignmentOf(size));
  const Bytes element = view.Read(0, size);
  machine->result.needs_data = true;
  CopyScalar(value, element.data, size);
  if (Computes() && (element.taints[0] | element.taints[size - 1])) NoteScalarRead(site, element, size);
}

void WriteScalar(Site site, Local tensor, uint32_t index, uint32_t size, Type type, const void* value) {
  const Op op = {Call::kSetValue, site};
  const Issue issue(op, Step::kScalar, kScalarPipe, type);
  const Bytes element = ViewOf(op, tensor, index, size, true, AlignmentOf(size)).Write(0, size);
  CopyScalar(element.data, value, size);
  FillWords(element.taints, size, ScalarTaint(type, value));
}

void ReadScalar(Site site, const Global& tensor, uint64_t index, uint32_t size, Type type, void* value, bool cached) {
  const Op op = {Call::kGetValue, site};
  Poll(op, tensor);
  const Element element(size);
  {
    const Issue issue(op, Step::kScalar, kScalarPipe, type);
    AddGlobalOperand({tensor.at + index * size, tensor.region}, false, 1, size, 0);
    ReadGlobal(tensor, index * size, size, element.bytes, cached ? Access::kCached : Access::kDirect);
  }
  if (tensor.region != kNowhere && regions[tensor.region]->role != Role::kTiling) machine->result.needs_data = true;
  CopyScalar(value, element.bytes.data, size);
  if (Computes()) NoteScalarRead(site, element.bytes, size);
}

void WriteScalar(Site site, const Global& tensor, uint64_t index, uint32_t size, Type type, const void* value,
                 bool cached) {
  const Issue issue({Call::kSetValue, site}, Step::kScalar, kScalarPipe, type);
  AddGlobalOperand({tensor.at + index * size, tensor.region}, true, 1, size, 0);
  if (!Computes()) return;
  const Element element(size);
  CopyScalar(element.bytes.data, value, size);
  FillWords(element.bytes.taints, size, ScalarTaint(type, value));
  WriteGlobal(tensor, index * size, size, element.bytes, cached ? Access::kCached : Access::kDirect);
}

// It may be read or written, so it is taken as whichever raises no alarm.
void* Reference(Site site, Local tensor, uint32_t index, uint32_t size, Type type) {
  const Op op = {Call::kGetValue, site};
  Learn(kPipes, WhenFinished(kPipes));
  const Issue issue(op, Step::kScalar, kScalarPipe, type);
  ViewOf(op, tensor, index, size, false, 1).Read(0, size);
  machine->result.needs_data = true;
  const Bytes element = Prepare(SpaceOf(tensor), 0).At(tensor.at + index * size);
  FillWords(element.taints, size, 0);
  return element.data;
}

void* Reference(Site site, const Global& tensor, uint64_t index, uint32_t size, Type type) {
  const Op op = {Call::kGetValue, site};
  Poll(op, tensor);
  const Issue issue(op, Step::kScalar, kScalarPipe, type);
  const Element element(size);
  PeekGlobal(op, tensor, index * size, size, element.bytes);
  uint8_t* const address = tensor.at + index * size;
  machine->result.needs_data = true;
  if (tensor.region == kNowhere) return address;
  const Region& region = *regions[tensor.region];
  const uint64_t at = address - region.base;
  if (at + size > region.bytes + kSlack - 2 || at + size < at) LeaveKernel();
  if (!region.IsReadOnly()) machine->idle_reads = 0;
  if (region.tainted) FillWords(region.taints + at, size, 0);
  return address;
}

}  // namespace AscendC::emu
