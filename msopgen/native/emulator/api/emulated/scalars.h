// Scalar functions and type traits.
#ifndef MSOPGEN_EMULATED_SCALARS_H_
#define MSOPGEN_EMULATED_SCALARS_H_

#include <utility>

#include "core.h"

namespace AscendC {

template <typename T, typename U>
using IsSameType = std::is_same<T, U>;
template <bool condition, typename T, typename U>
using Conditional = std::conditional<condition, T, U>;
template <typename T, typename... Supported>
constexpr bool SupportType() {
  return (std::is_same_v<T, Supported> || ...);
}

namespace Std {
using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_lvalue_reference,
    std::add_lvalue_reference_t, std::add_pointer, std::add_pointer_t, std::add_rvalue_reference,
    std::add_rvalue_reference_t, std::add_volatile, std::add_volatile_t, std::index_sequence, std::index_sequence_for,
    std::integer_sequence, std::is_array, std::is_array_v, std::is_const, std::is_const_v, std::is_pointer,
    std::is_pointer_v, std::is_reference, std::is_reference_v, std::is_void, std::is_void_v, std::make_index_sequence,
    std::make_integer_sequence, std::remove_pointer, std::remove_pointer_t, std::remove_volatile,
    std::remove_volatile_t;
using std::bool_constant, std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::false_type,
    std::integral_constant, std::is_base_of, std::is_base_of_v, std::is_convertible, std::is_convertible_v,
    std::is_integral, std::is_integral_v, std::is_same, std::is_same_v, std::remove_const, std::remove_const_t,
    std::remove_cv, std::remove_cv_t, std::remove_reference, std::remove_reference_t, std::true_type;
template <typename T>
constexpr bool is_floating_point_v = std::is_floating_point_v<T> || emu::kTypeOf<T> == emu::Type::kHalf ||
                                     emu::kTypeOf<T> == emu::Type::kBfloat16;
template <typename T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};
template <typename T, typename U>
constexpr T min(const T a, const U b) {
  return a < b ? a : b;
}
template <typename T, typename U>
constexpr T max(const T a, const U b) {
  return a > b ? a : b;
}
template <typename T>
constexpr T abs(const T a) {
  return a < T(0) ? -a : a;
}
template <typename T>
T sqrt(const T a) {
  return static_cast<T>(__builtin_sqrt(a));
}
}  // namespace Std

constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }
// Not in the manual, but kernels find them in the toolkit's headers. As templates, they yield to a kernel's own.
template <int = 0>
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) {
  return (a + b - 1) / b;
}
template <int = 0>
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) {
  return DivCeil(a, b) * b;
}
template <int = 0>
constexpr uint32_t Ceil(uint32_t a, uint32_t b) {
  return DivCeil(a, b);
}
template <typename T>
uint64_t GetScalarBitcodeValue(T value) {
  return emu::Scalar(value).value;
}

template <int bit>
int64_t ScalarGetCountOfValue(uint64_t value) {
  return __builtin_popcountll(bit ? value : ~value);
}
template <int bit>
int64_t GetBitCount(uint64_t value) {
  return ScalarGetCountOfValue<bit>(value);
}
template <int bit>
int64_t ScalarGetSFFValue(uint64_t value) {
  return __builtin_ffsll(bit ? value : ~value) - 1;
}
template <int bit>
int64_t GetSFFValue(uint64_t value) {
  return ScalarGetSFFValue<bit>(value);
}
inline int64_t ScalarCountLeadingZero(uint64_t value) { return value ? __builtin_clzll(value) : 64; }
inline int64_t CountLeadingZero(uint64_t value) { return ScalarCountLeadingZero(value); }
inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
  return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <typename From, typename To, RoundMode mode>
To ScalarCast(From value) {
  To result;
  emu::ConvertScalar(emu::Scalar(value), emu::kTypeOf<To>, mode, &result);
  return result;
}
template <typename From, typename To, RoundMode mode>
To Cast(From value) {
  return ScalarCast<From, To, mode>(value);
}
template <typename T>
float ToFloat(const T& value) {
  return static_cast<float>(value);
}
inline bfloat16_t ToBfloat16(const float& value) { return value; }
inline bfloat16_t Cast(const float& value) { return value; }
inline float Cast(const bfloat16_t& value) { return value; }

// The device's compiler knows these without a header. The trailing pack makes a kernel's own, or the C library's, the
// better match.
namespace emu::builtins {
template <typename A, typename B, typename... None>
constexpr auto min(A a, B b, None...) {
  return a < b ? a : b;
}
template <typename A, typename B, typename... None>
constexpr auto max(A a, B b, None...) {
  return a > b ? a : b;
}
template <typename T, typename... None>
constexpr T abs(T a, None...) {
  return a < T(0) ? T(-a) : a;
}
template <typename T, typename... None>
T sqrt(T a, None...) {
  return static_cast<T>(__builtin_sqrt(a));
}
}  // namespace emu::builtins

}  // namespace AscendC

using namespace AscendC::emu::builtins;

#endif
