// What the toolkit's compiler gives a source that has both kernels and host code.
#ifndef MSOPGEN_DIRECT_PRELUDE_H_
#define MSOPGEN_DIRECT_PRELUDE_H_

#include <iostream>  // programs get it from the toolkit's headers

#include "kernel_prelude.h"
#include "msopgen_launch.h"

// These outlast the preprocessor, for rewriting.py to read.
#undef __global__
#undef __vector__
#undef __cube__
#undef __mix__
#undef __kfc_workspace__
#undef KERNEL_TASK_TYPE_DEFAULT
// Only a build for the CPU debugger has these.
#undef __CCE_KT_TEST__
#undef ASCENDC_CPU_DEBUG

#define TILING_KEY_VAR ::AscendC::emu::TilingKey()

namespace msopgen::acl {

template <typename T>
constexpr KernelParameter Describe() {
  using AscendC::emu::kTypeOf;
  if constexpr (std::is_pointer_v<T>) {
    using Element = std::remove_pointer_t<T>;
    constexpr bool is_number = kTypeOf<Element> != AscendC::emu::Type::kOther;
    return {KernelParameter::kPointer, uint8_t(kTypeOf<Element>), sizeof(std::conditional_t<is_number, Element, char>)};
  } else if constexpr (std::is_enum_v<T>) {
    return Describe<std::underlying_type_t<T>>();
  } else {
    const bool is_number = kTypeOf<T> != AscendC::emu::Type::kOther;
    return {is_number ? KernelParameter::kNumber : KernelParameter::kStruct, uint8_t(kTypeOf<T>), sizeof(T)};
  }
}

template <typename T>
uint8_t* Pack(const T& value) {
  if constexpr (std::is_pointer_v<T>) return (uint8_t*)value;
  else return (uint8_t*)__builtin_addressof(value);
}

// Each core gets a copy of its own.
template <typename T>
T Unpack(uint8_t* argument) {
  if constexpr (std::is_pointer_v<T>) return (T)argument;
  else return *(T*)argument;
}

// `Source` is a struct inside the kernel, with what the text of its definition says.
template <typename Source, typename Function, Function* kFunction>
struct Instance;

template <typename Source, typename... Parameters, void (*kFunction)(Parameters...)>
struct Instance<Source, void(Parameters...), kFunction> {
  template <size_t... kIndex>
  static void Call(uint8_t* const* arguments, std::index_sequence<kIndex...>) {
    [](std::decay_t<Parameters>... values) {
      kFunction(values...);
    }(Unpack<std::decay_t<Parameters>>(arguments[kIndex])...);
  }
  static void Enter(uint8_t* const* arguments) { Call(arguments, std::index_sequence_for<Parameters...>()); }

  static Kernel Described() {
    static constexpr KernelParameter parameters[] = {Describe<std::decay_t<Parameters>>()..., {}};
    return {Source::Marks(), __PRETTY_FUNCTION__,   Source::Chip(), g_coreType == AscendC::AIC,
            parameters,      sizeof...(Parameters), Enter,          reinterpret_cast<const void*>(kFunction)};
  }

  static void Start(const std::decay_t<Parameters>&... values) {
    Announce(static_cast<Instance*>(nullptr));  // in announcements.h
    uint8_t* const arguments[] = {Pack(values)..., nullptr};
    Launch(Described(), arguments);
  }
};

}  // namespace msopgen::acl

#endif
