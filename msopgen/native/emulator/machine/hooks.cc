// What a kernel does in plain C++. g++ reports each access to memory as it would to ThreadSanitizer, and each
// comparison as it would to a fuzzer. Neither runtime is linked: their functions are these.
#include "state.h"

namespace AscendC::emu {

uintptr_t stack_top = 0;

namespace {

bool HasPattern(uint64_t value) { return static_cast<uint32_t>(value) == kUnset; }

__attribute__((noinline)) void SeePointer(Site site, void* address, uint64_t size, Loan::Use use) {
  if (!OnCore() || !(Computes() || machine->settings.records)) return;
  const Global global = Locate(address);
  const Arena* arena = core->arenas[static_cast<int>(Space::UB)];
  const uint64_t at = arena ? static_cast<uint8_t*>(address) - arena->data : kArena;
  const bool is_global = global.region != kNowhere;
  if (is_global ? regions[global.region]->role == Role::kTiling : at >= kArena) return;
  if (machine->settings.records) RecordPointer(site, global.region, global.at, size, use == Loan::kWrite);
  if (!Computes()) return;
  if (!IsPointer(site)) machine->pointers.push_back(site);
  for (uint32_t done = 0; done < size; done += Loan::kLargest) {
    ScalarPlace place = {site, static_cast<uint32_t>(Least(size - done, Loan::kLargest)), Type::kOther, is_global};
    if (is_global) {
      place.global = {global.at + done, global.region};
    } else {
      place.local = PointedAt(site, at + done);
    }
    FollowPointer(place, use);
  }
}

// Most accesses are the host's, or to the kernel's own variables.
inline __attribute__((always_inline)) void SeeAccess(Site site, void* address, uint64_t size, Loan::Use use) {
  const uintptr_t at = reinterpret_cast<uintptr_t>(address);
  if (!stack_top || (at < stack_top && at > reinterpret_cast<uintptr_t>(__builtin_frame_address(0)))) return;
  SeePointer(site, address, size, use);
}

__attribute__((noinline, no_sanitize_address)) void ReplaceOnStack(uint32_t other) {
  auto* word = static_cast<volatile uint32_t*>(__builtin_frame_address(0));
  for (; reinterpret_cast<uintptr_t>(word) < stack_top; ++word) {
    if (*word == kUnset) *word = other;
  }
}

// The comparison itself comes after this call, so its operand waits on the stack, or in a register that is saved there.
__attribute__((noinline, cold)) void SeeUnset(Site site) {
  if (!stack_top || !OnCore() || !Computes() || machine->reads_pattern) return;
  if (!machine->trial) return machine->doubts.Add({site, NewTaint(Origin::kUnset, site)});
  if (!machine->trial->doubts.Has(site)) return;
  __builtin_unwind_init();
  ReplaceOnStack(machine->trial->is_low ? 0 : 0x7E7E7E7E);
  asm volatile("" ::: "memory");
}

// Nothing depends on data until the kernel has read some.
template <typename T>
inline __attribute__((always_inline)) void SeeOperands(Site site, T a, T b) {
  if (!stack_top || Computes() || !machine->result.needs_data) return;
  uint64_t bits[2] = {};
  std::memcpy(bits, &a, sizeof a), std::memcpy(bits + 1, &b, sizeof b);
  RecordComparison(site, bits[0], bits[1]);
}

template <typename T>
inline __attribute__((always_inline)) void SeeComparison(Site site, T a, T b) {
  SeeOperands(site, a, b);
  if constexpr (std::is_floating_point_v<T>) {
    const float unset = __builtin_bit_cast(float, kUnset);
    if (a == unset || b == unset) SeeUnset(site);
  } else if (sizeof(T) >= sizeof kUnset && (HasPattern(a) || HasPattern(b))) {
    SeeUnset(site);
  }
}

}  // namespace

bool IsPointer(Site site) {
  for (size_t i = machine ? machine->pointers.size() : 0; i-- > 0;) {
    if (machine->pointers[i] == site) return true;
  }
  return false;
}

}  // namespace AscendC::emu

#define MSOPGEN_ACCESS(name, size, use, ...)                                      \
  void __tsan_##name(void* address, ##__VA_ARGS__) {                              \
    AscendC::emu::SeeAccess(MSOPGEN_HERE, address, size, AscendC::emu::Loan::use); \
  }
#define MSOPGEN_ACCESSES(size) MSOPGEN_ACCESS(read##size, size, kRead) MSOPGEN_ACCESS(write##size, size, kWrite)

#define MSOPGEN_COMPARISON(suffix, T)                                                                       \
  void __sanitizer_cov_trace_cmp##suffix(T a, T b) { AscendC::emu::SeeComparison<T>(MSOPGEN_HERE, a, b); } \
  void __sanitizer_cov_trace_const_cmp##suffix(T, T b) { AscendC::emu::SeeComparison<T>(MSOPGEN_HERE, 0, b); }

// Host code in a kernel's file gets its atomic operations from here too.
#define MSOPGEN_UPDATE(bits, name, builtin)                                                         \
  uint##bits##_t __tsan_atomic##bits##_##name(volatile void* at, uint##bits##_t value, int) {       \
    return __atomic_##builtin(static_cast<volatile uint##bits##_t*>(at), value, __ATOMIC_SEQ_CST); \
  }
#define MSOPGEN_EXCHANGE(bits, strength)                                                                              \
  bool __tsan_atomic##bits##_compare_exchange_##strength(volatile void* at, void* old, uint##bits##_t value, int,     \
                                                         int) {                                                       \
    return __atomic_compare_exchange_n(static_cast<volatile uint##bits##_t*>(at), static_cast<uint##bits##_t*>(old), \
                                       value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);                             \
  }
#define MSOPGEN_ATOMICS(bits)                                                                      \
  uint##bits##_t __tsan_atomic##bits##_load(const volatile void* at, int) {                        \
    return __atomic_load_n(static_cast<const volatile uint##bits##_t*>(at), __ATOMIC_SEQ_CST);     \
  }                                                                                                \
  void __tsan_atomic##bits##_store(volatile void* at, uint##bits##_t value, int) {                 \
    __atomic_store_n(static_cast<volatile uint##bits##_t*>(at), value, __ATOMIC_SEQ_CST);          \
  }                                                                                                \
  MSOPGEN_UPDATE(bits, exchange, exchange_n) MSOPGEN_UPDATE(bits, fetch_add, fetch_add)            \
  MSOPGEN_UPDATE(bits, fetch_sub, fetch_sub) MSOPGEN_UPDATE(bits, fetch_and, fetch_and)            \
  MSOPGEN_UPDATE(bits, fetch_or, fetch_or) MSOPGEN_UPDATE(bits, fetch_xor, fetch_xor)              \
  MSOPGEN_UPDATE(bits, fetch_nand, fetch_nand) MSOPGEN_EXCHANGE(bits, strong) MSOPGEN_EXCHANGE(bits, weak)

extern "C" {
MSOPGEN_ACCESSES(1) MSOPGEN_ACCESSES(2) MSOPGEN_ACCESSES(4) MSOPGEN_ACCESSES(8) MSOPGEN_ACCESSES(16)
MSOPGEN_ACCESS(read_range, size, kRead, size_t size) MSOPGEN_ACCESS(write_range, size, kWrite, size_t size)
MSOPGEN_COMPARISON(1, uint8_t) MSOPGEN_COMPARISON(2, uint16_t) MSOPGEN_COMPARISON(4, uint32_t)
MSOPGEN_COMPARISON(8, uint64_t) MSOPGEN_COMPARISON(f, float) MSOPGEN_COMPARISON(d, double)
MSOPGEN_ATOMICS(8) MSOPGEN_ATOMICS(16) MSOPGEN_ATOMICS(32) MSOPGEN_ATOMICS(64)
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}
void __tsan_init() {}
void __tsan_vptr_update(void*, void*) {}
void __sanitizer_cov_trace_switch(uint64_t value, void*) {
  AscendC::emu::SeeOperands<uint64_t>(MSOPGEN_HERE, value, 0);
}
}
