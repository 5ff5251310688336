// printf, assertions and DumpTensor.
#ifndef MSOPGEN_EMULATED_DEBUGGING_H_
#define MSOPGEN_EMULATED_DEBUGGING_H_

#include "tensors.h"

namespace AscendC {

namespace emu {
template <typename... Arguments>
MSOPGEN_API void Failed(bool stops, const char* condition, const char* format = "", Arguments... arguments) {
  if (!OnCore()) FailOnHost(condition);
  const Operand list[] = {Scalar(arguments)..., {}};
  FailAssertion(MSOPGEN_HERE, stops, condition, format, list, sizeof...(arguments));
}
inline MSOPGEN_API void Unwritten() { StopUnwritten(MSOPGEN_HERE); }
}  // namespace emu

template <typename... Arguments>
int printf(const char* format, Arguments... arguments) {
  // In a source that also has host code, this hides the C library's.
  if (!emu::OnCore()) return __builtin_printf(format, arguments...);
  const emu::Operand list[] = {emu::Scalar(arguments)..., {}};
  return emu::Print(format, list, sizeof...(arguments)), 0;
}
template <typename... Arguments>
void PRINTF(const char* format, Arguments... arguments) {
  AscendC::printf<Arguments...>(format, arguments...);
}

inline MSOPGEN_API void Trap() { emu::FailAssertion(MSOPGEN_HERE, true, "", "", nullptr, 0); }

template <typename T>
MSOPGEN_API void DumpTensor(const LocalTensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape = {}) {
  emu::Dump(MSOPGEN_OP(DumpTensor), tensor.Use(), nullptr, label, count, shape);
}
template <typename T>
MSOPGEN_API void DumpTensor(const GlobalTensor<T>& tensor, uint32_t label, uint32_t count,
                            const ShapeInfo& shape = {}) {
  emu::Dump(MSOPGEN_OP(DumpTensor), LocalTensor<T>().Use(), &tensor.global_, label, count, shape);
}
// The same by address.
template <typename T>
MSOPGEN_API void asc_dump_gm(const T* address, uint32_t label, uint32_t count) {
  const emu::Global start = emu::Locate(address);
  emu::Dump(MSOPGEN_OP(DumpTensor), LocalTensor<T>().Use(), &start, label, count, {});
}
#define MSOPGEN_DUMP_FROM(name, space)                                                                          \
  template <typename T>                                                                                         \
  MSOPGEN_API void name(const T* address, uint32_t label, uint32_t count) {                                     \
    const emu::Op op = MSOPGEN_OP(DumpTensor);                                                                  \
    const uint64_t at = reinterpret_cast<uintptr_t>(address);                                                   \
    emu::Dump(op, emu::AtAddress(op, at, emu::kTypeOf<T>, emu::kBitsOf<T>, space), nullptr, label, count, {}); \
  }
MSOPGEN_DUMP_FROM(asc_dump_ubuf, Hardware::UB)
MSOPGEN_DUMP_FROM(asc_dump_l1buf, Hardware::L1)
MSOPGEN_DUMP_FROM(asc_dump_cbuf, Hardware::L0C)
#undef MSOPGEN_DUMP_FROM
template <typename T>
MSOPGEN_API void asc_dump(const T* address, uint32_t label, uint32_t count) {
  const emu::Op op = MSOPGEN_OP(DumpTensor);
  const emu::Global start = emu::Locate(address);
  if (start.region != emu::kNowhere) return emu::Dump(op, LocalTensor<T>().Use(), &start, label, count, {});
  emu::Dump(op, emu::AtPointer(op, address), nullptr, label, count, {});
}
template <typename T>
MSOPGEN_API void DumpAccChkPoint(const LocalTensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count) {
  emu::Dump(MSOPGEN_OP(DumpTensor), tensor[offset].Use(), nullptr, label, count, {});
}
template <typename T>
MSOPGEN_API void DumpAccChkPoint(const GlobalTensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count) {
  const emu::Global start = tensor[offset].global_;
  emu::Dump(MSOPGEN_OP(DumpTensor), LocalTensor<T>().Use(), &start, label, count, {});
}

}  // namespace AscendC

using AscendC::asc_dump, AscendC::asc_dump_cbuf, AscendC::asc_dump_gm, AscendC::asc_dump_l1buf, AscendC::asc_dump_ubuf;

using AscendC::printf;
using AscendC::PRINTF;

// Where a generated skeleton leaves the arithmetic to its user.
#define MSOPGEN_NOT_IMPLEMENTED(...) ::AscendC::emu::Unwritten()

// Trap, with a reason to report.
#define MSOPGEN_TRAP_BECAUSE(reason) ::AscendC::emu::Failed(true, "", reason)

#undef assert
#define assert(condition, ...) ((condition) ? void() : ::AscendC::emu::Failed(true, #condition, ##__VA_ARGS__))
#define ascendc_assert(condition, ...) assert(condition, ##__VA_ARGS__)

// The device's build drops these unread, so a failure does not stop the kernel, and a condition that does not compile
// can be left out with -DMSOPGEN_DROP_ASSERT.
#ifdef MSOPGEN_DROP_ASSERT
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#else
// On one line: the back end knows such a compile error by the macro's name in the line that g++ quotes.
#define ASSERT(...) do { if (!(__VA_ARGS__)) ::AscendC::emu::Failed(false, #__VA_ARGS__); } while (false);
#define ASCENDC_ASSERT(condition, ...) ASSERT(condition)
#endif
#define ASCENDC_DEBUG_ASSERT(condition, ...) ASSERT(condition)
#define ASSERT_MSG(condition, ...) ASSERT(condition)
#define KERNEL_LOG(level, ...)

#endif
