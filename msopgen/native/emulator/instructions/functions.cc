// The mathematics of each element-wise call. Results are exact to the dtype, where the chip may only approximate.
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

double Relu(double x) { return Larger(x, 0); }
double Sigmoid(double x) { return 1 / (1 + __builtin_exp(-x)); }
double Gelu(double x) { return x * Sigmoid(1.5957691216057308 * (x + 0.044715 * x * x * x)); }

double FasterGeluV2(double x) {
  const double clipped = Smaller(__builtin_fabs(0.7071 * x), 1.769) - 1.769;
  return x * (__builtin_copysign(-0.1444 * clipped * clipped + 0.5, x + 1e-12) + 0.5);
}

double Digamma(double x) {
  constexpr double kPi = 3.14159265358979323846;
  if (x == 0) return -1 / x;
  if (x < 0) return x == __builtin_floor(x) ? __builtin_nan("") : Digamma(1 - x) - kPi / __builtin_tan(kPi * x);
  double shifted = 0;
  for (; x < 10; ++x) shifted += 1 / x;
  const double y = 1 / (x * x);
  return __builtin_log(x) - 0.5 / x - y * (1.0 / 12 - y * (1.0 / 120 - y * (1.0 / 252 - y / 240))) - shifted;
}

int64_t IntegerPower(int64_t base, int64_t exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 ? base : 1) : 0;
  uint64_t result = 1;
  for (uint64_t factor = base; exponent; exponent /= 2, factor *= factor) result *= exponent % 2 ? factor : 1;
  return result;
}

}  // namespace

// Integers wrap around when they are stored, so unsigned arithmetic serves for both kinds.
Function FunctionOf(Call call) {
#define REAL(formula) \
  []([[maybe_unused]] double a, [[maybe_unused]] double b, [[maybe_unused]] double c) -> double { return formula; }
#define INTEGER(formula) \
  []([[maybe_unused]] int64_t a, [[maybe_unused]] int64_t b, [[maybe_unused]] int64_t c) -> int64_t { return formula; }
  switch (call) {
    case Call::kCopy:
    case Call::kDuplicate: return {nullptr, INTEGER(a)};
    case Call::kAdd:
    case Call::kAdds: return {REAL(a + b), INTEGER(uint64_t(a) + b)};
    case Call::kSub: return {REAL(a - b), INTEGER(uint64_t(a) - b)};
    case Call::kMul:
    case Call::kMuls:
    case Call::kMulCast: return {REAL(a * b), INTEGER(uint64_t(a) * b)};
    case Call::kDiv: return {REAL(a / b)};
    case Call::kMax:
    case Call::kMaxs:
    case Call::kClampMin: return {REAL(Larger(a, b)), INTEGER(Most(a, b))};
    case Call::kMin:
    case Call::kMins:
    case Call::kClampMax: return {REAL(Smaller(a, b)), INTEGER(Least(a, b))};
    case Call::kExp: return {REAL(__builtin_exp(a))};
    case Call::kLn:
    case Call::kLog: return {REAL(__builtin_log(a))};
    case Call::kSqrt: return {REAL(__builtin_sqrt(a))};
    case Call::kRsqrt: return {REAL(1 / __builtin_sqrt(a))};
    case Call::kReciprocal: return {REAL(1 / a)};
    case Call::kAbs: return {REAL(__builtin_fabs(a)), INTEGER(a < 0 ? -uint64_t(a) : a)};
    case Call::kRelu: return {REAL(Relu(a)), INTEGER(Most(a, 0))};
    case Call::kLeakyRelu: return {REAL(a < 0 ? a * b : a)};
    case Call::kAddRelu:
    case Call::kAddReluCast: return {REAL(Relu(a + b))};
    case Call::kSubRelu:
    case Call::kSubReluCast: return {REAL(Relu(a - b))};
    case Call::kAddDeqRelu: return {REAL(Relu((a + b) * c))};
    case Call::kAxpy:
    case Call::kMulAddDst: return {REAL(a * b + c), INTEGER(uint64_t(a) * b + c), true};
    case Call::kFusedMulAdd: return {REAL(a * c + b), nullptr, true};
    case Call::kFusedMulAddRelu: return {REAL(Relu(a * c + b)), nullptr, true};
    case Call::kAnd: return {nullptr, INTEGER(a & b)};
    case Call::kOr: return {nullptr, INTEGER(a | b)};
    case Call::kXor: return {nullptr, INTEGER(a ^ b)};
    case Call::kNot: return {nullptr, INTEGER(~a)};
    case Call::kShiftLeft: return {nullptr, INTEGER(uint64_t(a) << (b & 63))};
    case Call::kShiftRight: return {nullptr, INTEGER((a >> (b & 63)) + (c && b ? a >> ((b - 1) & 63) & 1 : 0))};
    case Call::kSin: return {REAL(__builtin_sin(a))};
    case Call::kCos: return {REAL(__builtin_cos(a))};
    case Call::kTan: return {REAL(__builtin_tan(a))};
    case Call::kAsin: return {REAL(__builtin_asin(a))};
    case Call::kAcos: return {REAL(__builtin_acos(a))};
    case Call::kAtan: return {REAL(__builtin_atan(a))};
    case Call::kSinh: return {REAL(__builtin_sinh(a))};
    case Call::kCosh: return {REAL(__builtin_cosh(a))};
    case Call::kTanh: return {REAL(__builtin_tanh(a))};
    case Call::kAsinh: return {REAL(__builtin_asinh(a))};
    case Call::kAcosh: return {REAL(__builtin_acosh(a))};
    case Call::kAtanh: return {REAL(__builtin_atanh(a))};
    case Call::kErf: return {REAL(__builtin_erf(a))};
    case Call::kErfc: return {REAL(__builtin_erfc(a))};
    case Call::kLgamma: return {REAL(__builtin_lgamma(a))};
    case Call::kDigamma: return {REAL(Digamma(a))};
    case Call::kLog2: return {REAL(__builtin_log2(a))};
    case Call::kLog10: return {REAL(__builtin_log10(a))};
    case Call::kFloor: return {REAL(__builtin_floor(a))};
    case Call::kCeil: return {REAL(__builtin_ceil(a))};
    case Call::kRound: return {REAL(__builtin_rint(a))};
    case Call::kTrunc: return {REAL(__builtin_trunc(a))};
    case Call::kFrac: return {REAL(a - __builtin_trunc(a))};
    case Call::kSign: return {REAL(a > 0 ? 1 : a < 0 ? -1 : 0)};
    case Call::kFmod: return {REAL(__builtin_fmod(a, b))};
    case Call::kPower: return {REAL(__builtin_pow(a, b)), INTEGER(IntegerPower(a, b))};
    case Call::kSigmoid: return {REAL(Sigmoid(a))};
    case Call::kSilu: return {REAL(a * Sigmoid(a))};
    case Call::kSwish: return {REAL(a * Sigmoid(a * b))};
    case Call::kGelu: return {REAL(Gelu(a))};
    case Call::kFasterGelu: return {REAL(a * Sigmoid(1.702 * a))};
    case Call::kFasterGeluV2: return {REAL(FasterGeluV2(a))};
    case Call::kGeGLU: return {REAL(a * Gelu(b))};
    case Call::kSwiGLU: return {REAL(a * b * Sigmoid(b * c))};
    case Call::kReGlu: return {REAL(a * Relu(b))};
    default: return {};
  }
#undef INTEGER
#undef REAL
}

}  // namespace AscendC::emu
