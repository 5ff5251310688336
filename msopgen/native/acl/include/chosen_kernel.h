// Between programs/chosen_kernel.cc and the text that calling.py puts after a user's source.
#ifndef MSOPGEN_CHOSEN_KERNEL_H_
#define MSOPGEN_CHOSEN_KERNEL_H_

#include <stddef.h>

#include <new>
#include <type_traits>

#include "msopgen_launch.h"

namespace msopgen::acl {

const void* ChosenFunction();
void DescribeMembers();

void AddMember(const char* path, KernelParameter member, size_t offset, size_t count);
// `construct` sets the members that have a default, and `clear_padding` the bytes that belong to no member.
void AddDefault(uint32_t parameter, const void* value, void (*construct)(void*), void (*clear_padding)(void*));

template <typename T>
void AddDefault(uint32_t parameter, const T* value) {
  AddDefault(parameter, value, [](void* at) { new (at) T; }, [](void* at) {
#if __GNUC__ >= 11
    if constexpr (std::is_trivially_copyable_v<T>) return __builtin_clear_padding(static_cast<T*>(at));
#endif
    __builtin_memset(at, 0, sizeof(T));
  });
}

template <size_t kIndex, typename First, typename... Rest>
auto ParameterAt(void (*)(First, Rest...)) {
  if constexpr (kIndex == 0) return std::decay_t<First>{};
  else return ParameterAt<kIndex - 1>(static_cast<void (*)(Rest...)>(nullptr));
}

}  // namespace msopgen::acl

#define MSOPGEN_MEMBER(value, path, member)                                                                        \
  ::msopgen::acl::AddMember(path, ::msopgen::acl::Describe<std::remove_all_extents_t<decltype(value.member)>>(), \
                            __builtin_offsetof(decltype(value), member),                                           \
                            sizeof value.member / sizeof(std::remove_all_extents_t<decltype(value.member)>))

#endif
