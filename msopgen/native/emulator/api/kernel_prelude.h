// What the toolkit's build puts around every kernel. glue.py adds what differs from one build to the next.
#ifndef MSOPGEN_EMULATOR_KERNEL_PRELUDE_H_
#define MSOPGEN_EMULATOR_KERNEL_PRELUDE_H_

#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"

#include <utility>

namespace msopgen::glue {

// Where the tiling function saved less than the kernel reads, launches.py has padded the data.
template <typename T>
void ReadTiling(T& to, const volatile void* from) {
  __builtin_memcpy(static_cast<void*>(&to), const_cast<const void*>(from), sizeof(T));
}

template <typename... Parameters, size_t... kIndex>
void Call(void (*entry)(Parameters...), uint8_t* const* arguments, std::index_sequence<kIndex...>) {
  entry((Parameters)arguments[kIndex]...);
}

template <typename... Parameters>
void Call(void (*entry)(Parameters...), uint8_t* const* arguments) {
  Call(entry, arguments, std::index_sequence_for<Parameters...>());
}

template <typename... Parameters>
constexpr size_t ParameterCount(void (*)(Parameters...)) { return sizeof...(Parameters); }

template <uint64_t... kKeys>
constexpr bool IsAmong(uint64_t key) { return ((key == kKeys) || ...); }

}  // namespace msopgen::glue

#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) msopgen::glue::IsAmong<__VA_ARGS__>(TILING_KEY_VAR)

// As in the toolkit, these are found by reading the source.
#define REGISTER_TILING_DEFAULT(...)
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_NONE_TILING

#define __tiling_data_ptr__ const
#define GET_TILING_DATA_WITH_STRUCT(type, name, address) \
  type name;                                             \
  ::msopgen::glue::ReadTiling(name, address);
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(MSOPGEN_TILING_STRUCT, name, address)
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, address) const type* name = (const type*)(address);
#define GET_TILING_DATA_MEMBER(type, member, name, address) \
  decltype(type::member) name;                              \
  ::msopgen::glue::ReadTiling(name, &((const type*)(address))->member);
#define COPY_TILING_WITH_STRUCT(type, source, name)  \
  GET_TILING_DATA_WITH_STRUCT(type, name##_copy, &(source)) \
  const type* name = &name##_copy;
#define COPY_TILING_WITH_ARRAY(type, count, source, name) \
  type name##_copy[count];                                \
  ::msopgen::glue::ReadTiling(name##_copy, source);       \
  const type(*name)[count] = &name##_copy;

#endif
