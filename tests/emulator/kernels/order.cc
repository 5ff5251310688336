// Order and data. As in faults.cc, a kernel is right when p[0] is 0; x and out have 64 floats.
#include <utility>

#include "common.h"

struct Bench {
  TPipe pipe;
  TBuf<> first, second;
  LocalTensor<float> a, b;
  GlobalTensor<float> x, out, work;
  GlobalTensor<int32_t> zeros, words;
  const int me = GetBlockIdx();

  Bench(GM_ADDR x, GM_ADDR y, GM_ADDR out, GM_ADDR workspace)
      : x(Gm<float>(x)), out(Gm<float>(out)), work(Gm<float>(workspace)), zeros(Gm<int32_t>(y)), words(Gm<int32_t>(workspace)) {
    pipe.InitBuffer(first, 1024);
    pipe.InitBuffer(second, 1024);
    a = first.Get<float>(), b = second.Get<float>();
  }
  void Load(const LocalTensor<float>& to, const GlobalTensor<float>& from, int count = 64) { DataCopy(to, from, count), PipeBarrier<PIPE_ALL>(); }
  void Store(const GlobalTensor<float>& to, const LocalTensor<float>& from, int count = 64) { PipeBarrier<PIPE_ALL>(), DataCopy(to, from, count); }
  void Fill(const GlobalTensor<float>& to, float value, int count = 64) { Duplicate(b, value, count), Store(to, b, count), PipeBarrier<PIPE_ALL>(); }
};

template <HardEvent event>
static void Order(bool wanted = true) {
  if (wanted) SetFlag<event>(0), WaitFlag<event>(0);
}
template <typename T>
static void Flush(const GlobalTensor<T>& line, bool wanted = true) {
  if (wanted) DataCacheCleanAndInvalid<T, CacheLine::SINGLE_CACHE_LINE>(line);
}

// `a` holds x, and the output starts with contents.
#define CASE(name, ...)                  \
  KERNEL(name) {                         \
    Bench t(x, y, out, workspace);       \
    auto &a = t.a, &b = t.b;             \
    const bool right = p[0] == 0;        \
    const int me = t.me;                 \
    t.Load(a, t.x);                      \
    __VA_ARGS__;                         \
  }

// One core.
CASE(copies_in, DataCopy(b, t.x, 64); if (right) PipeBarrier<PIPE_MTE2>(); DataCopy(b, t.x[32], 32))  // copies_in
CASE(copies_out, DataCopy(t.out, a, 64); if (right) PipeBarrier<PIPE_MTE3>(); DataCopy(t.out, a[32], 32))  // copies_out
CASE(last_tile_moved_back, DataCopy(t.out, a, 40); DataCopy(t.out[32], a[right ? 32 : 24], 32))  // last_tile_moved_back
CASE(round_trip, DataCopy(t.work, a, 64); Order<HardEvent::MTE3_MTE2>(right); t.Load(b, t.work); DataCopy(t.out, b, 64))  // round_trip
CASE(racing_padding, t.Fill(t.work, 1); DataCopy(t.work[56], a, 8); t.Load(b, t.work); DataCopy(t.out, b, right ? 56 : 64))  // racing_padding
CASE(overwritten_source, t.Fill(t.work, 1); DataCopy(b, t.work, 64); Order<HardEvent::MTE2_MTE3>(right); DataCopy(t.work, a, 64); PipeBarrier<PIPE_ALL>(); DataCopy(t.out, b, 64))  // overwritten_source
CASE(atomic_after_clearing, InitOutput(t.out, 64, 0.0f); if (right) PipeBarrier<PIPE_MTE3>(); SetAtomicAdd<float>(); DataCopy(t.out, a, 64); DataCopy(t.out, a, 64); SetAtomicNone())  // atomic_after_clearing
CASE(atomic_type, right ? SetAtomicAdd<float>() : SetAtomicAdd<half>(); DataCopy(t.out, a, 64); SetAtomicNone())  // atomic_type
CASE(atomic_left_on, SetAtomicAdd<float>(); DataCopy(t.out, a, 64); if (right) SetAtomicNone())  // atomic_left_on
CASE(counter_left_on, SetMaskCount(); if (right) SetMaskNorm())
CASE(input_by_pointer, reinterpret_cast<float*>(right ? out : x)[63] = 7)
CASE(wrapped_rows, DataCopy(t.out, a, Nz2NdParamsFull(1, 2, 16, 1, 2, right ? 16 : 65552, 1)))  // wrapped_rows
CASE(other_line_flushed, t.work.SetValue(20, 3); Flush(t.work[right ? 16 : 0]); t.Load(b, t.work[16], 8); t.out.SetValue(0, b.GetValue(4)))  // other_line_flushed
CASE(short_overread, DataCopy(b, Gm<float>(y)[right ? 1016 : 1023], 8))  // short_overread

CASE(reset_pipe, TQue<TPosition::VECIN, 1> q; t.pipe.InitBuffer(q, 1, 256); DataCopy(t.out, a, 64); if (right) PipeBarrier<PIPE_ALL>(); t.pipe.Reset(); TBuf<> again; t.pipe.InitBuffer(again, 256); DataCopy(again.Get<float>(), t.x[32], 32))  // reset_pipe
CASE(reset_awaits_queues, TBufPool<TPosition::VECCALC> pool; t.pipe.InitBufPool(pool, 256); TQue<TPosition::VECOUT, 1> q; pool.InitBuffer(q, 1, 256); auto c = q.AllocTensor<float>(); Abs(c, a, 64); q.EnQue(c); DataCopy(t.out, q.DeQue<float>(), 64); q.FreeTensor(c); pool.Reset(); TBuf<> again; pool.InitBuffer(again, 256); right ? Abs(again.Get<float>(), a, 64) : DataCopy(again.Get<float>(), t.x[32], 32))  // reset_awaits_queues

// Raw pointers, and C++ variables that are never set.
static float* Raw(const GlobalTensor<float>& tensor) { return tensor.GetPhyAddr(0); }
static float* Raw(const LocalTensor<float>& tensor) { return reinterpret_cast<float*>(tensor.GetPhyAddr()); }
struct Three { float values[3]; };
CASE(pointers_race, Raw(t.out)[right ? 16 * me : 0] = 9 + me)  // pointers_race
CASE(pointers_share_a_line, Raw(t.out)[right ? 16 * me : me] = 9)  // pointers_share_a_line
CASE(pointer_unflushed, if (me == 0) Raw(t.work)[0] = 5; Flush(t.work, right); SyncAll(); if (me) Raw(t.out)[0] = Raw(t.work)[0])
CASE(pointer_reads_early, if (me == 0) t.Fill(t.work, 5); if (right) SyncAll(); if (me) Raw(t.out)[0] = Raw(t.work)[0])
CASE(pointer_reads_past, Raw(t.out)[0] = Raw(t.x)[right ? 63 : 64])  // pointer_reads_past
CASE(pointer_writes_before, Raw(t.out)[right ? 0 : -1] = 1)  // pointer_writes_before
CASE(struct_past, reinterpret_cast<Three*>(out)[right ? 20 : 21] = reinterpret_cast<Three*>(x)[0]; reinterpret_cast<Three*>(out)[0] = reinterpret_cast<Three*>(x)[right ? 1 : 22])  // struct_past
CASE(local_pointer_past, Raw(b)[right ? 255 : 256] = 1)  // local_pointer_past
CASE(local_pointer_to_padding, float most = -1; for (int i = 0; i < (right ? 64 : 65); ++i) if (Raw(a)[i] > most) most = Raw(a)[i]; t.out(0) = most)  // local_pointer_to_padding
CASE(local_pointer_early, Abs(b, a, 64); Order<HardEvent::V_S>(right); t.out(0) = Raw(b)[1])  // local_pointer_early
struct Best { float value; Best() {} };
CASE(unset_maximum, float most; if (right) most = -1; for (int i = 0; i < 64; ++i) if (a.GetValue(i) > most) most = a.GetValue(i); t.out(0) = most)  // unset_maximum
CASE(unset_member, Best best; if (right) best.value = -1; for (int i = 0; i < 64; ++i) best.value = a(i) > best.value ? a(i) : best.value; t.out(0) = best.value)  // unset_member
CASE(unset_least_index, uint64_t least; if (right) least = 64; for (uint64_t i = 0; i < 64; ++i) if (a(i) > 7 && i < least) least = i; t.out(0) = int64_t(least))  // unset_least_index
CASE(unset_operand, float floor; if (right) floor = 0; Maxs(b, a, floor, 64); t.Store(t.out, b))  // the operand
CASE(unset_and_harmless, float most; for (int i = 0; i < 64; ++i) if (a(i) > most || i == 0) most = a(i); t.out(0) = most)
CASE(pattern_as_data, const auto n = b.ReinterpretCast<uint32_t>(); Duplicate(n, 0xFEFEFEFEu, 8); const uint32_t v = n.GetValue(0); t.out(0) = v > n.GetValue(1) - 1)

// With automatic sync off.
CASE(vector_result, Adds(b, a, 1.0f, 64); if (right) PipeBarrier<PIPE_V>(); Mul(b[64], b, b, 64))  // vector_result
CASE(vector_rewrite, Adds(b, a, 1.0f, 64); if (right) PipeBarrier<PIPE_V>(); Duplicate(b, 0.0f, 8))  // vector_rewrite
CASE(neighbours_in_a_block, for (int i = 0; i < 4; ++i) WholeReduceSum(b[right ? i : 0], a, 64, 1, 1, 1, 8))  // neighbours_in_a_block
CASE(library_result, Adds(b, a, 1.0f, 64); if (right) PipeBarrier<PIPE_V>(); Tanh(b[64], b, 64); Abs(b, b[64], 64))  // library_result
CASE(scalar_then_vector, a.SetValue(0, 1); Order<HardEvent::S_V>(right); Abs(b, a, 64))  // scalar_then_vector
CASE(scalar_then_copy, a(0) = 1; Order<HardEvent::S_MTE3>(right); DataCopy(t.out, a, 64))  // scalar_then_copy
CASE(reference_after_vector, Abs(b, a, 64); Order<HardEvent::V_S>(right); t.out(0) = b(1))  // reference_after_vector
CASE(scalar_after_copy_out, DataCopy(t.work, a, 64); Order<HardEvent::MTE3_S>(right); t.out.SetValue(0, t.work.GetValue(1)))  // scalar_after_copy_out

// Scalars and stale data.
CASE(maximum_of_padding, float most = -1; for (int i = 0; i < (right ? 64 : 65); ++i) if (const float v = a.GetValue(i); v > most) most = v; t.out.SetValue(0, most))  // maximum_of_padding
CASE(minimum_by_reference, float least = 1; for (int i = 0; i < (right ? 64 : 65); ++i) if (a(i) < least) least = a(i); t.out(0) = least)  // minimum_by_reference
CASE(integer_padding, const auto n = a.ReinterpretCast<int8_t>(); t.out.SetValue(0, n.GetValue(right ? 255 : 256) < -50))  // integer_padding
CASE(padding_left_behind, for (int i = 0; i < 72; ++i) b.SetValue(i, a.GetValue(i) > 3); t.Store(t.out, b[right ? 0 : 8]))
CASE(harmless_and_harmful, b.SetValue(0, a.GetValue(70) > 0);  // harmless_and_harmful
     t.out.SetValue(0, a.GetValue(right ? 0 : 71) > 0))
CASE(in_place_with_padding, for (int i = 0; i < 64; ++i) { b.SetValue(i, a.GetValue(64 + i) > 0); reinterpret_cast<float*>(out)[i] += 1; })
CASE(endless_on_other_padding, int n = a.ReinterpretCast<int32_t>().GetValue(right ? 63 : 64); for (volatile int bits = 0; n; n >>= 1) bits = 1)  // endless_on_other_padding
CASE(trap_on_other_padding, if (a.GetValue(right ? 63 : 64) > 100) Trap())  // trap_on_other_padding
CASE(padding_as_divisor, volatile int unused = 7 / a.ReinterpretCast<int32_t>().GetValue(64); t.out.SetValue(0, 1))
CASE(stale_tail, TQue<TPosition::VECIN, 1> q; t.pipe.InitBuffer(q, 1, 256);  // stale_tail
     for (int count = 64; count; count -= 32) { auto c = q.AllocTensor<float>(); DataCopy(c, t.x, count); q.EnQue(c); c = q.DeQue<float>(); ReduceMax(b, c, b[64], right ? count : 64); q.FreeTensor(c); } t.out.SetValue(0, b.GetValue(0)))
CASE(stale_written_again, TQue<TPosition::VECOUT, 1> q; t.pipe.InitBuffer(q, 1, 32);  // stale_written_again
     for (int k = 0; k < 2; ++k) { auto c = q.AllocTensor<float>(); for (int i = 0; i < (right || !k ? 8 : 7); ++i) c(i) = 0; q.EnQue(c); DataCopy(t.out[8 * k], q.DeQue<float>(), 8); q.FreeTensor(c); })
CASE(swapped_references, for (int i = 0; i < 8; ++i) b(i) = i; for (int i = 0; i < 4; ++i) std::swap(b(i), b(7 - i)); float& kept = b(8); Abs(a, a, 8); kept = 9; t.Store(t.out, b, 8); t.out.SetValue(16, b.GetValue(8)))

// The data cache.
CASE(copy_after_set_value, t.work.SetValue(0, 1); Flush(t.work, right); t.Load(b, t.work, 8); t.out.SetValue(0, b.GetValue(0)))  // copy_after_set_value
CASE(get_value_after_copy, t.Fill(t.work, 1); t.work.GetValue(0); t.Fill(t.work, 2); Flush(t.work, right); t.out.SetValue(0, t.work.GetValue(1)))  // get_value_after_copy
CASE(line_shared_with_a_copy, t.out.SetValue(0, 5); Flush(t.out, right); DataCopy(t.out[8], a, 8))  // line_shared_with_a_copy
CASE(tail_after_a_copy, DataCopy(t.out, a, 8); t.out.SetValue(8, 5))

// Two cores.
CASE(unflushed, t.work.SetValue(16 * me, 1); Flush(t.work[16 * me], right); SyncAll(); t.out.SetValue(16 * me, t.work.GetValue(16 - 16 * me)))  // unflushed
CASE(flushed_late, if (me == 0) t.work.SetValue(0, 1), Flush(t.work, right); SyncAll(); if (me == 0) Flush(t.work); else t.out.SetValue(0, t.work.GetValue(0)))  // flushed_late
CASE(halo_in_place, t.Load(b, t.out[32 * me], me ? 32 : 40); if (right) SyncAll(); Adds(a, b[me ? 0 : 8], 1.0f, 32); PipeBarrier<PIPE_ALL>(); DataCopy(t.out[32 * me], a, 32))  // halo_in_place
CASE(padding_in_place, t.Load(b, t.out[32 * me], me ? 32 : 40); Adds(a, b, 1.0f, 40); t.Store(t.out[32 * me], a, 32))
CASE(scalar_in_place, const float next = me ? 0 : t.out.GetValue(16); if (right) SyncAll(); t.out.SetValue(16 * me, next + 100))  // scalar_in_place
CASE(racing_count, if (me == 0) t.words.SetValue(0, 3), Flush(t.words); if (right) SyncAll(); if (me) t.out.SetValue(0, t.words.GetValue(0)))  // racing_count
CASE(references_race, t.out(right ? 16 * me : 0) = me + 5; PipeBarrier<PIPE_ALL>())  // references_race
CASE(clearing_against_atomics, if (me == 0) t.Fill(t.out, 0); if (right) SyncAll(); SetAtomicAdd<float>(); DataCopy(t.out, a, 64); SetAtomicNone())  // clearing_against_atomics
CASE(two_atomic_modes, me && !right ? SetAtomicMax<float>() : SetAtomicAdd<float>(); DataCopy(t.out, a, 64); SetAtomicNone())  // two_atomic_modes
CASE(all_clear_then_add, t.Fill(t.out, 0); if (right) SyncAll(); SetAtomicAdd<float>(); DataCopy(t.out, a, 64); SetAtomicNone())
CASE(flag_before_sync_all, CrossCoreSetFlag<0, PIPE_MTE3>(right ? 3 : 14); SyncAll(); CrossCoreWaitFlag(right ? 3 : 14))  // flag_before_sync_all
CASE(flag_on_all_pipes, right ? (CrossCoreSetFlag<0, PIPE_MTE3>(3)) : (CrossCoreSetFlag<0, PIPE_ALL>(3)); CrossCoreWaitFlag(3))  // flag_on_all_pipes
CASE(flag_left_set, CrossCoreSetFlag<0, PIPE_MTE3>(3); if (right || me) CrossCoreWaitFlag(3))  // flag_left_set
CASE(other_flag_awaited, CrossCoreSetFlag<0, PIPE_MTE3>(3); CrossCoreWaitFlag(right ? 3 : 2))  // other_flag_awaited
CASE(flag_of_sync_all, CrossCoreSetFlag<0, PIPE_MTE3>(right ? 10 : 14); CrossCoreWaitFlag(right ? 10 : 14); SyncAll())  // flag_of_sync_all
CASE(all_clear_the_same, t.Fill(t.work, 0); if (right) { t.Load(b, t.work); t.Store(t.out[32 * me], b, 32); } else if (me) DataCopy(t.work, a, 64))  // all_clear_the_same
// Three cores: the reader has waited for only the last of two atomic writers.
CASE(earlier_atomic, if (me == 0) t.Fill(t.work, 0); SyncAll(); if (me < 2) { SetAtomicAdd<float>(); DataCopy(t.work, a, 64); SetAtomicNone(); IBSet(t.zeros, {}, me, 0); return; }  // earlier_atomic
     for (int from = right ? 0 : 1; from < 2; ++from) IBWait(t.zeros, {}, from, 0); t.Load(b, t.work); DataCopy(t.out, b, 64))

// Cores 0 and 1 hand over the output in the way p[1]. If p[0], cores 2 and 3 race for the workspace meanwhile.
KERNEL(bystanders) {
  Bench t(x, y, out, workspace);
  LocalTensor<int32_t> none;
  int32_t* const flag = reinterpret_cast<int32_t*>(workspace) + 128;
  if (t.me == 0) WriteGmByPassDCache(flag, 0);
  SyncAll();
  if (t.me >= 2) {
    if (p[1] == 1) SyncAll(t.zeros, none, 2);
    if (t.me == 3 || p[0]) t.Fill(t.work, t.me);
    return;
  }
  if (t.me == 0) t.Fill(t.out, 1);
  if (p[1] == 0) t.me ? IBWait(t.zeros, none, 0, 0) : IBSet(t.zeros, none, 0, 0);
  if (p[1] == 1) SyncAll(t.zeros, none, 2);
  if (p[1] == 2) WaitPreBlock(t.zeros, none), NotifyNextBlock(t.zeros, none);
  if (p[1] == 3 && t.me == 0) WriteGmByPassDCache(flag, 1);
  while (p[1] == 3 && t.me == 1 && ReadGmByPassDCache(flag) != 1) {}
  if (t.me == 1) t.Fill(t.out, 2);
}

// A copy and a vector call race, unless p[0] is 0. Between them, other pipes meet in the way p[1].
CASE(bystanding_pipes, TQue<TPosition::VECOUT, 1> q; t.pipe.InitBuffer(q, 1, 32); DataCopy(b, t.x, 64); Order<HardEvent::MTE2_V>(right);
     if (p[1] == 0) Order<HardEvent::MTE2_MTE3>(); if (p[1] == 1) PipeBarrier<PIPE_MTE2>(), PipeBarrier<PIPE_V>();
     if (p[1] == 2) q.EnQue(q.AllocTensor<float>()), q.FreeTensor(q.DeQue<float>());
     if (p[1] == 3) SetFlag<HardEvent::MTE2_V>(1); Abs(a, b, 64); if (p[1] == 3) WaitFlag<HardEvent::MTE2_V>(1))

// Runs the program of test_order.py: words of core, what, and two operands. A slot is eight floats.
KERNEL(program) {
  Bench t(x, y, out, workspace);
  for (const int64_t* word = p; word[1]; word += 4) {
    if (word[0] != t.me) continue;
    const int64_t to = word[2], from = word[3];
    switch (word[1]) {
      case 1: DataCopy(t.a[8 * to], t.x[8 * from], 8); break;
      case 2: DataCopy(t.a[8 * to], t.work[8 * from], 8); break;
      case 3: DataCopy(t.work[8 * to], t.a[8 * from], 8); break;
      case 4: DataCopy(t.out[8 * to], t.a[8 * from], 8); break;
      case 5: Adds(t.a[8 * to], t.a[8 * from], 1000.0f, 8); break;
      case 6: for (int i = 0; i < 8; ++i) t.a.SetValue(8 * to + i, t.a.GetValue(8 * from + i) + 1000); break;
      case 7: set_flag(pipe_t(to), pipe_t(from), 0), wait_flag(pipe_t(to), pipe_t(from), 0); break;
      case 8: pipe_barrier(pipe_t(to)); break;
      case 9: IBSet(t.zeros, {}, to, from); break;
      case 10: IBWait(t.zeros, {}, to, from); break;
      case 11: SyncAll(); break;
    }
  }
}
