// How an instruction reaches its operands: checked views of the Unified Buffer, elements as numbers, and lanes.
#ifndef MSOPGEN_EMULATOR_ACCESS_H_
#define MSOPGEN_EMULATOR_ACCESS_H_

#include "state.h"

namespace AscendC::emu {

struct Bytes {
  uint8_t* data;
  Taint* taints;
  Bytes operator+(uint64_t offset) const { return {data + offset, taints + offset}; }
};

inline void MoveBytes(Bytes to, Bytes from, uint64_t count) {
  std::memmove(to.data, from.data, count);
  std::memmove(to.taints, from.taints, count * sizeof(Taint));
}

inline void MoveElement(Bytes to, Bytes from, uint32_t size) {
  for (uint32_t i = 0; i < size; ++i) to.data[i] = from.data[i], to.taints[i] = from.taints[i];
}

// Zeroed bytes outside the Unified Buffer.
class Staging {
 public:
  Bytes Resize(uint64_t count);

 private:
  std::vector<uint16_t> words_;
};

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

// One operand of the instruction that was last issued to `pipe`. Offsets are in bytes from the tensor's start.
class View {
 public:
  View(Op op, const Operand& operand, const char* role, uint32_t alignment = kBlock, Pipe pipe = kVectorPipe);
  Bytes Read(uint64_t offset, uint64_t bytes);
  Bytes Write(uint64_t offset, uint64_t bytes);
  // By element. A scalar loads as copies of itself.
  Numbers Load(uint64_t first, uint64_t count);
  void Store(uint64_t first, const Number* numbers, uint64_t count);
  void Store(uint64_t first, const Numbers& numbers) { Store(first, numbers.data(), numbers.size()); }

  const Operand operand;

 private:
  uint64_t Inside(uint64_t offset, uint64_t bytes, bool writes);
  void Order(uint32_t begin, uint32_t end, bool writes);
  Op op_;
  const char* role_;
  Pipe pipe_;
  Staging overrun_;
};

// Elements.
inline bool IsInteger(Type type) { return type <= Type::kUint64 || type >= Type::kBool; }
uint32_t BitsOf(Type type);
void LoadReals(Type type, const uint8_t* data, uint64_t count, double* values);
void LoadIntegers(Type type, const uint8_t* data, uint64_t count, int64_t* values);
void StoreIntegers(Type type, uint8_t* data, uint64_t count, const int64_t* values, bool saturates);
// Integers saturate. With `caps`, so does a finite value that overflows a 16-bit float.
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

// Starts a vector instruction, after checking that the chip has it.
void IssueVector(Op op, Type type);
void IssueRows(Op op, const Operand& src, Rows rows, bool padded = true);
void CheckApart(Op op, const Operand& dst, uint64_t dst_bytes, const Operand& src, uint64_t src_bytes,
                Severity severity = Severity::kError);

// What an element-wise call computes from its two sources and a third value: the destination's, or a parameter.
struct Function {
  double (*real)(double, double, double) = nullptr;
  int64_t (*integer)(int64_t, int64_t, int64_t) = nullptr;
  bool reads_destination = false;
};
Function FunctionOf(Call call);

}  // namespace AscendC::emu

#endif
