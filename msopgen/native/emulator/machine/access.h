// How an instruction reaches its operands: checked views of a local memory, elements as numbers, and lanes.
#ifndef MSOPGEN_EMULATOR_ACCESS_H_
#define MSOPGEN_EMULATOR_ACCESS_H_

#include "state.h"

namespace AscendC::emu {

// Arithmetic on these passes taint on.
struct Number {
  double value = 0;
  Taint taint = 0;
};
inline Number operator+(Number a, Number b) { return {a.value + b.value, Most(a.taint, b.taint)}; }
inline Number operator-(Number a, Number b) { return {a.value - b.value, Most(a.taint, b.taint)}; }
inline Number operator*(Number a, Number b) { return {a.value * b.value, Most(a.taint, b.taint)}; }
inline Number operator/(Number a, Number b) { return {a.value / b.value, Most(a.taint, b.taint)}; }
using Numbers = std::vector<Number>;

// A NaN on either side wins.
inline double Larger(double a, double b) { return a != a || a >= b ? a : b; }
inline double Smaller(double a, double b) { return a != a || a <= b ? a : b; }

// What an operand is to its instruction, in the words of a message.
struct Use {
  constexpr Use(const char* role, bool writes = false, bool is_operand = true)
      : role(role), writes(writes), is_operand(is_operand) {}
  const char* role;
  bool writes;
  bool is_operand;  // if not, the tensor is only checked, and no instruction need be running
};
constexpr Use Written(const char* role) { return {role, true}; }
constexpr Use kDestination = Written("destination");

// One operand of the running instruction. Offsets are in bytes from the tensor's start.
class View {
 public:
  View(Op op, const Operand& operand, Use use, uint32_t alignment = kBlock, Space space = Space::UB);
  Bytes Read(uint64_t offset, uint64_t bytes);
  Bytes Write(uint64_t offset, uint64_t bytes);
  // By element. A scalar loads as copies of itself.
  Numbers Load(uint64_t first, uint64_t count);
  void Store(uint64_t first, const Number* numbers, uint64_t count);
  void Store(uint64_t first, const Numbers& numbers) { Store(first, numbers.data(), numbers.size()); }

  const Operand operand;

 private:
  uint64_t Inside(uint64_t offset, uint64_t bytes, bool writes);
  Op op_;
  const char* role_;
  Space space_;
  Arena* arena_ = nullptr;
  Staging overrun_;
};

// Elements.
inline bool IsInteger(Type type) { return type <= Type::kUint64 || type >= Type::kBool; }
uint32_t BitsOf(Type type);
void LoadReals(Type type, const uint8_t* data, uint64_t count, double* values);
void LoadIntegers(Type type, const uint8_t* data, uint64_t count, int64_t* values);
void StoreIntegers(Type type, uint8_t* data, uint64_t count, const int64_t* values, bool saturates);
// Integers saturate. With `caps`, so does on the 310B a finite value that overflows a 16-bit float.
// The 310P saturates every float, and makes NaN zero.
void StoreReals(Type type, uint8_t* data, uint64_t count, const double* values, RoundMode mode = RoundMode::CAST_RINT,
                bool caps = false);
double RoundToInteger(double value, RoundMode mode);
double RoundToType(double value, Type type, bool caps);
double ValueOf(const Operand& scalar);
Taint TaintOf(const Operand& scalar);
// Raises each of `elements` to the taint of its bytes, and says whether any has one.
bool GatherTaints(const Taint* bytes, uint32_t bits, uint64_t count, Taint* elements);
void SpreadTaints(Taint* bytes, uint32_t bits, uint64_t count, const Taint* elements);

// Consecutive lanes of one repeat, which are consecutive in every operand. A count form is one long repeat.
struct Run {
  uint64_t repeat, lane;
  uint32_t count;
};
constexpr uint32_t kLongestRun = 512;

// The lanes of a vector call, after the mask registers have been applied.
class Walk {
 public:
  Walk(Op op, const Lanes& lanes, uint32_t widest_bits);
  void IgnoreMask();
  bool IsOn(uint64_t repeat, uint32_t lane) const;
  std::vector<Run> Runs(std::initializer_list<const Operand*> operands) const;
  uint64_t Offset(const Operand& operand, uint64_t repeat, uint64_t lane) const;
  uint64_t Offset(const Operand& operand, const Run& run) const { return Offset(operand, run.repeat, run.lane); }
  uint64_t Index(const Run& run) const { return run.repeat * per_repeat + run.lane; }
  void CheckOverlap(const Operand& dst, const Operand& src) const;

  uint32_t per_repeat;
  uint64_t repeats = 0;
  bool dense = false;    // a count form, whose operands have no strides
  bool counted = false;  // `total` says which lanes are on, and not the mask
  uint64_t total = 0;

 private:
  Op op_;
  uint32_t widest_bits_;
  uint64_t mask_[2] = {};
};

// These check that the chip has the call.
struct VectorIssue : Issue {
  VectorIssue(Op op, Type type);
};
struct RowsIssue : VectorIssue {
  RowsIssue(Op op, const Operand& src, Rows rows, bool padded = true);
};
struct CopyIssue : Issue {
  CopyIssue(Op op, Type type, Pipe pipe);
};

// Copies. The first gives a side its bursts: the operand that was added last, unless the side is in global memory.
void DescribeBursts(const Global* global, bool writes, uint32_t count, uint64_t length, uint64_t stride);
// It writes in the core's atomic mode.
void Deliver(const Global& to, uint64_t offset, Bytes from, uint64_t bytes, Type copied);
// `pattern` is an element, whose bytes are repeated.
void Repeat(Bytes to, uint64_t bytes, const uint8_t* pattern, uint32_t size, Taint taint);
// Of the local side of a copy from or to global memory.
inline Space CopiedSpace(const Operand& local) {
  return SpaceOf(local.local) == Space::L1 || core->kind == CoreKind::kCube ? Space::L1 : Space::UB;
}
bool IsCopyForOtherCore(Op op, const Operand& local);

void CheckApart(Op op, const Operand& dst, uint64_t dst_bytes, const Operand& src, uint64_t src_bytes,
                Severity severity = Severity::kError);

// What an element-wise call computes from its two sources and a third value: the destination's, or a parameter.
struct Function {
  double (*real)(double, double, double) = nullptr;
  int64_t (*integer)(int64_t, int64_t, int64_t) = nullptr;
  bool reads_destination = false;
};
Function FunctionOf(Call call);

template <typename T>
T ElementAt(const uint8_t* data, uint64_t index) {
  T value;
  std::memcpy(&value, data + index * sizeof(T), sizeof(T));
  return value;
}

}  // namespace AscendC::emu

#endif
