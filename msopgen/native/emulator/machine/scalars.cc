// The scalar pipe's accesses to tensors, and what becomes of the taint of a value that leaves them.
#include <utility>

#include "access.h"

namespace AscendC::emu {
namespace {

// Room for one element, which is a struct in rare cases.
class Element {
 public:
  explicit Element(uint32_t size) : bytes(size <= std::size(data_) ? Bytes{data_, taints_} : large_.Resize(size)) {}

 private:
  uint8_t data_[8];
  Taint taints_[8];
  Staging large_;

 public:
  const Bytes bytes;
};

View ViewOf(Op op, Local tensor, uint32_t size, bool writes) {
  return View(op, {Operand::kTensor, Type::kOther, 8, tensor}, {"tensor", writes}, Least(size & -size, 8),
              SpaceOf(tensor));
}

// A value for an element that has no data. The first seed gives floats from 1/4 to 1, and integers of 0 or 1.
// The others never repeat it: they give floats from 2 to 32 with both signs, and flip an integer's lowest byte.
uint64_t MadeUp(Type type, uint64_t offset) {
  constexpr uint64_t kSpread = 0x9E3779B97F4A7C15;
  const bool is_other = machine->settings.seed != 0;
  const uint64_t bits = (is_other ? ++machine->made_up : offset) * kSpread >> 32, sign = is_other ? bits >> 31 : 0;
  const uint64_t wide = is_other ? 0x40000000 + (bits & 0x1FFFFFF) : 0x3E800000 + (bits & 0xFFFFFF);
  if (type == Type::kFloat) return sign << 31 | wide;
  // g++ reports no comparison of halves, so these must make it go both ways: 0, the least, ±1, ±3 and ±65504.
  static constexpr uint16_t kHalves[] = {0, 1, 0x3C00, 0xBC00, 0x4200, 0xC200, 0x7BFF, 0xFBFF};
  if (type == Type::kHalf) return is_other ? kHalves[bits >> 29] : 0x3400 + (bits & 0x7FF);
  if (type == Type::kBfloat16) return sign << 15 | wide >> 16;
  return offset * kSpread >> 63 ^ (!is_other ? 0 : type == Type::kBool || type == Type::kOther ? 1 : 0xFF);
}

// Without arithmetic a loop may make billions of accesses, so one that is in bounds skips the checks. `to` is null for
// a write.
__attribute__((always_inline)) inline bool Skim(const ScalarPlace& place, void* to, const void* from) {
  if (Computes() || !machine->settings.records || place.size > 8 || core->loan_count) return false;
  uint8_t* at;
  uint64_t offset, held = 0;
  bool has_data;
  if (place.is_global) {
    if (place.global.region == kNowhere) return false;
    const Region& region = *regions[place.global.region];
    at = place.global.at, offset = at - region.base, has_data = !region.is_blank;
    if (offset >= region.bytes || region.role == Role::kTiling) return false;
    if (region.role == Role::kWorkspace && to) Poll({Call::kGetValue, place.site}, place.global);
    RecordGlobal(place.site, place.global.region, at, place.size, !to);
    if (!to) return machine->idle_reads = 0, true;
  } else {
    if (static_cast<size_t>(place.local.buffer) >= core->buffers.size()) return false;
    const Buffer& buffer = core->buffers[place.local.buffer];
    offset = place.local.at;
    if (buffer.space != Space::UB || core->kind != CoreKind::kVector || offset + place.size > buffer.end) return false;
    at = core->arenas[static_cast<int>(Space::UB)]->data + offset;
    RecordLocal(place.site, place.local.buffer, at, !to);
    if (!to) return CopyScalar(at, from, place.size), true;
    has_data = at[0] != PoisonAt(offset) || (place.size > 1 && at[1] != PoisonAt(offset + 1));
    // A vector call would often have replaced a float that scalar code left here.
    has_data &= !machine->settings.seed || place.type < Type::kHalf || place.type > Type::kFloat;
  }
  machine->result.needs_data = true;
  if (!has_data) held = MadeUp(place.type, offset);
  CopyScalar(to, has_data ? static_cast<void*>(at) : &held, place.size);
  return true;
}

void Fetch(const ScalarPlace& place, bool cached, Bytes to) {
  const Op op = {Call::kGetValue, place.site};
  if (place.is_global) Poll(op, place.global);
  const Issue issue(op, Step::kScalar, kScalarPipe, place.type);
  if (place.is_global) {
    AddGlobalOperand(place.global, false, 1, place.size, 0);
    ReadGlobal(place.global, 0, place.size, to, cached ? Access::kCached : Access::kDirect);
    if (place.global.region == kNowhere || regions[place.global.region]->role == Role::kTiling) return;
  } else {
    View view = ViewOf(op, place.local, place.size, false);
    MoveElement(to, view.Read(0, place.size), place.size);
  }
  machine->result.needs_data = true;
  for (uint32_t at = 0; at + sizeof kUnset <= place.size; at += sizeof kUnset) {
    machine->reads_pattern |= ElementAt<uint32_t>(to.data + at, 0) == kUnset;
  }
}

void Store(const ScalarPlace& place, bool cached, const void* value) {
  if (Skim(place, nullptr, value)) return;
  const Op op = {Call::kSetValue, place.site};
  const Issue issue(op, Step::kScalar, kScalarPipe, place.type);
  const Element element(place.is_global ? place.size : 0);
  const Bytes to = place.is_global ? element.bytes : ViewOf(op, place.local, place.size, true).Write(0, place.size);
  CopyScalar(to.data, value, place.size);
  FillWords(to.taints, place.size, ScalarTaint(place.type, value));
  if (!place.is_global) return;
  AddGlobalOperand(place.global, true, 1, place.size, 0);
  if (Computes()) WriteGlobal(place.global, 0, place.size, to, cached ? Access::kCached : Access::kDirect);
}

Taint TaintOf(Bytes element, uint32_t size) {
  Taint taint = 0;
  for (uint32_t i = 0; i < size; ++i) taint = Most(taint, element.taints[i]);
  return Computes() ? taint : 0;
}

// A small integer that another core wrote may be a hand-made flag, which orders whatever follows it.
bool MayBeFlag(const ScalarPlace& place, Bytes element, Taint taint) {
  uint64_t bits = 0;
  std::memcpy(&bits, element.data, Least(place.size, 8));
  return OriginOf(taint).kind == Origin::kRace && IsInteger(place.type) && place.size >= 4 && bits <= UINT16_MAX;
}

// A flag looks unset only the first time, so that a loop that waits for it ends as before.
bool IsFirstLook(const ScalarPlace& place) {
  constexpr size_t kMostFlags = 256;
  std::vector<ScalarPlace>& looks = core->flags_seen;
  for (const ScalarPlace& look : looks) {
    if (look.site == place.site && look.global.at == place.global.at && look.local.at == place.local.at) return false;
  }
  if (looks.size() < kMostFlags) looks.push_back(place);
  return true;
}

// In a trial, gives the tainted bits another value. Floats start moderate, so that a loop that reduces one still ends.
bool Substitute(const ScalarPlace& place, Bytes element, Taint taint) {
  const Trial* trial = machine->trial;
  if (!trial || !trial->doubts.Has(place.site)) return false;
  const bool is_flag = MayBeFlag(place, element, taint);
  if (is_flag && !IsFirstLook(place)) return false;
  int64_t other = trial->is_low && !is_flag ? (place.size == 1 ? -100 : -30000) : 0;
  if (const double real = (trial->is_low ? -1 : 1) * (trial->is_huge ? 3e38 : 6e4); !IsInteger(place.type)) {
    StoreReals(place.type, reinterpret_cast<uint8_t*>(&other), 1, &real);
  }
  // A pointer's type is not known. These bytes are large as a float of any width, and as an integer.
  if (place.type == Type::kOther && !is_flag) std::memset(&other, trial->is_low ? 0xDF : 0x5F, sizeof other);
  for (uint32_t i = 0; i < place.size; ++i) {
    const uint8_t unknown = element.taints[i], given = other >> i % 8 * 8;
    element.data[i] = (element.data[i] & ~unknown) | (given & unknown);
  }
  return true;
}

// The kernel has used this value. What `operator()` seems to read may also have been written again as it was.
void Doubt(const ScalarPlace& place, Bytes element, Taint taint, bool is_surely_read) {
  const Origin::Kind kind = OriginOf(taint).kind;
  machine->doubts.Add({place.site, taint, place.type == Type::kFloat || place.type == Type::kBfloat16});
  if (kind < Origin::kRace) {
    core->scalar_taint = Whole(taint);
  } else if (is_surely_read) {
    Report(CheckOf(taint), kind == Origin::kRace ? Severity::kWarning : Severity::kError, place.site, "%s %s %s",
           NameOf(Op{Call::kGetValue, place.site}),
           place.is_global || kind == Origin::kUnordered ? "reads" : "gets what a copy brought from",
           Describe(taint).c_str());
  }
  if (MayBeFlag(place, element, taint) && !AllEqual(element.data, place.size, 0)) Learn(core->glimpsed);
}

void Read(const ScalarPlace& place, bool cached, void* value) {
  if (Skim(place, value, nullptr)) return;
  const Element element(place.size);
  Fetch(place, cached, element.bytes);
  if (const Taint taint = TaintOf(element.bytes, place.size)) {
    Substitute(place, element.bytes, taint);
    Doubt(place, element.bytes, taint, true);
  }
  CopyScalar(value, element.bytes.data, place.size);
}

// Addresses wrap as the device's do.
ScalarPlace PlaceOf(Site site, Local tensor, uint32_t index, uint32_t size, Type type) {
  return {site, size, type, false, {tensor.at + index * size, tensor.buffer}, {}};
}

ScalarPlace PlaceOf(Site site, const Global& tensor, uint64_t index, uint32_t size, Type type) {
  uint8_t* const at = reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(tensor.at) + index * size);
  return {site, size, type, true, {}, {at, tensor.region}};
}

uint8_t* AddressOf(const ScalarPlace& place) {
  return place.is_global ? place.global.at : Prepare(SpaceOf(place.local), 0).data + Least(place.local.at, kArena);
}

bool HasMemoryAt(const ScalarPlace& place) {
  if (!place.is_global) return true;
  const Region& region = *regions[place.global.region];
  return place.global.at >= region.base && place.global.at + place.size <= region.base + region.bytes + kSlack - 2;
}

bool WasWritten(const Loan& loan) { return std::memcmp(loan.address, loan.shown, loan.place.size) != 0; }

void TakeBack(Loan loan) {
  const uint32_t size = loan.place.size;
  if (loan.use == Loan::kWrite || WasWritten(loan)) {
    uint8_t written[Loan::kLargest];
    std::memcpy(written, loan.address, size);
    std::memcpy(loan.address, loan.original, size);
    return Store(loan.place, true, written);
  }
  if (!loan.taint) return;
  // The kernel may have kept the reference, and write through it later.
  if (!loan.place.is_global) core->buffers[loan.place.local.buffer].exposed = true;
  Doubt(loan.place, {loan.shown, nullptr}, loan.taint, loan.use == Loan::kRead);
}

// Settles the loans that `is_due`, oldest first.
template <typename Due>
void TakeBackIf(Due is_due) {
  Loan loans[Loan::kMost];
  const uint32_t count = core->loan_count;
  for (uint32_t i = 0; i < count; ++i) loans[i] = core->loans[i];
  core->loan_count = 0;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count; ++i)
    is_due(loans[i], count - i) ? TakeBack(loans[i]) : void(loans[kept++] = loans[i]);
  for (; core->loan_count < kept; ++core->loan_count) core->loans[core->loan_count] = loans[core->loan_count];
}

// `operator()` gives a plain reference. It counts as a read at once, and as a write when the element is seen to have
// changed. An expression can hold a few references at a time, so those stay on loan until another kind of call.
void* Lend(const ScalarPlace& place, Loan::Use use = Loan::kEither) {
  uint8_t* const address = AddressOf(place);
  if (uint64_t value; Skim(place, &value, nullptr)) {
    // Writing to a tensor that has no data would give it memory.
    static uint64_t cells[Loan::kMost], lent = 0;
    void* const element = place.is_global && regions[place.global.region]->is_blank
                              ? static_cast<void*>(&cells[lent++ % Loan::kMost])
                              : address;
    return CopyScalar(element, &value, place.size), element;
  }
  TakeBackIf([&](const Loan& loan, uint32_t age) {
    const bool overlaps = loan.address < address + place.size && address < loan.address + loan.place.size;
    return overlaps || age == Loan::kMost || WasWritten(loan);
  });
  const uint32_t on_loan = std::exchange(core->loan_count, 0);
  const Element element(place.size);
  if (use != Loan::kWrite) {
    Fetch(place, true, element.bytes);
  } else if (const uint64_t nothing = 0; !HasMemoryAt(place)) {
    Store(place, true, &nothing);  // for its finding
  }
  core->loan_count = on_loan;
  if (place.is_global && place.global.region == kNowhere) return address;
  if (!HasMemoryAt(place)) LeaveKernel();
  if (place.size > Loan::kLargest) {
    if (!place.is_global) core->buffers[place.local.buffer].exposed = true;
    return address;
  }
  const Taint taint = use == Loan::kWrite ? 0 : TaintOf(element.bytes, place.size);
  Loan& loan = core->loans[core->loan_count++] = {place, address, taint, use};
  std::memcpy(loan.original, address, place.size);
  // Stale data may well be written again as it is, which must not look like a read.
  if (loan.taint && !Substitute(place, element.bytes, loan.taint) && OriginOf(loan.taint).kind == Origin::kStale) {
    for (uint32_t i = 0; i < place.size; ++i) {
      if (element.bytes.taints[i]) element.bytes.data[i] = PoisonAt(place.local.at + i);
    }
  }
  std::memcpy(loan.shown, loan.taint ? element.bytes.data : address, place.size);
  std::memcpy(address, loan.shown, place.size);
  return address;
}

}  // namespace

void TakeBackLoans() {
  TakeBackIf([](const Loan&, uint32_t) { return true; });
}

void FollowPointer(const ScalarPlace& place, Loan::Use use) {
  const uint8_t* const address = AddressOf(place);
  for (uint32_t i = 0; i < core->loan_count; ++i) {
    const Loan& loan = core->loans[i];
    if (loan.use == Loan::kEither && address >= loan.address && address < loan.address + loan.place.size) return;
  }
  Lend(place, use);
}

// A scalar carries no taint. But arithmetic keeps a NaN's payload, so poison can be known again when it is stored.
Taint ScalarTaint(Type type, const void* value) {
  if (type == Type::kFloat && !machine->reads_pattern && std::memcmp(value, &kUnset, sizeof kUnset) == 0) {
    return NewTaint(Origin::kUnset, core->instruction.site);
  }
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
  Read(PlaceOf(site, tensor, index, size, type), true, value);
}

void WriteScalar(Site site, Local tensor, uint32_t index, uint32_t size, Type type, const void* value) {
  Store(PlaceOf(site, tensor, index, size, type), true, value);
}

void ReadScalar(Site site, const Global& tensor, uint64_t index, uint32_t size, Type type, void* value, bool cached) {
  Read(PlaceOf(site, tensor, index, size, type), cached, value);
}

void WriteScalar(Site site, const Global& tensor, uint64_t index, uint32_t size, Type type, const void* value,
                 bool cached) {
  Store(PlaceOf(site, tensor, index, size, type), cached, value);
}

void* Reference(Site site, Local tensor, uint32_t index, uint32_t size, Type type) {
  return Lend(PlaceOf(site, tensor, index, size, type));
}

void* Reference(Site site, const Global& tensor, uint64_t index, uint32_t size, Type type) {
  return Lend(PlaceOf(site, tensor, index, size, type));
}

void FlushDataCache(Op op, const Global* line) {
  const Issue issue(op, Step::kScalar, kScalarPipe);
  ++core->orderings;
  if (line) AddGlobalOperand(*line, true, 1, kCacheLine, 0);
}

}  // namespace AscendC::emu
