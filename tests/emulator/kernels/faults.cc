// Each kernel is right when p[0] is 0, and has a fault when it is 1. The comment `// <name>` marks the line to blame.
// Unless a test says otherwise, x and out have 64 floats.
#include "common.h"

#define FAULTY (p[0] == 1)

struct Tile {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  TBuf<> spare;
  GlobalTensor<float> from, to;

  Tile(GM_ADDR x, GM_ADDR y) : from(Gm<float>(x)), to(Gm<float>(y)) {
    pipe.InitBuffer(in, 1, 256);
    pipe.InitBuffer(out, 1, 256);
    pipe.InitBuffer(spare, 1024);
  }
  LocalTensor<float> Load() {
    const auto tensor = in.AllocTensor<float>();
    DataCopy(tensor, from, 64);
    in.EnQue(tensor);
    return in.DeQue<float>();
  }
  void Store(const LocalTensor<float>& values, uint32_t at = 0, uint32_t count = 64) {
    const auto tensor = out.AllocTensor<float>();
    Adds(tensor, values, 0.0f, count);
    out.EnQue(tensor);
    DataCopy(to[at], out.DeQue<float>(), count);  // store
    out.FreeTensor(tensor);
  }
};

// `a` holds x, and is stored afterwards.
#define ON_TILE(name, ...)                                        \
  KERNEL(name) {                                                  \
    Tile t(x, out);                                               \
    [[maybe_unused]] const auto a = t.Load(), spare = t.spare.Get<float>(); \
    __VA_ARGS__;                                                  \
    t.Store(a);                                                   \
    t.in.FreeTensor(a);                                           \
  }
#define BUFFER(bytes) TBuf<> buffer; t.pipe.InitBuffer(buffer, bytes); buffer.Get<float>().SetValue(0, 1)
constexpr uint32_t kRest = TOTAL_UB_SIZE - 1536;

ON_TILE(unified_buffer, BUFFER(kRest + p[0]))  // unified_buffer
ON_TILE(second_pipe, TPipe other; TBuf<> whole; other.InitBuffer(whole, TOTAL_UB_SIZE + p[0]); Duplicate(whole.Get<float>()[4096], 0.0f, 8))  // second_pipe
ON_TILE(unused_overflow, TBuf<> unused; t.pipe.InitBuffer(unused, kRest + p[0]))  // unused_overflow
ON_TILE(pool, TBufPool<TPosition::VECCALC> pool; t.pipe.InitBufPool(pool, 64); TBuf<> b; pool.InitBuffer(b, 64 + p[0]))  // pool
ON_TILE(buffer_count, for (int i = 0; i < 61 + p[0]; ++i) { BUFFER(32); })  // buffer_count
ON_TILE(event_ids, for (int i = 0; i < 7 + 2 * p[0]; ++i) { TQue<TPosition::VECIN, 1> q; t.pipe.InitBuffer(q, 1, 32); q.FreeTensor(q.AllocTensor<float>()); })  // event_ids
ON_TILE(select_reserve, BUFFER(kRest - 8192 + 32 * p[0]); Duplicate(buffer.Get<float>()[(kRest - 8192) / 4 + 8 * p[0] - 8], 1.0f, 8); Select(a, a.ReinterpretCast<uint8_t>(), a, a, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64))  // select_reserve
ON_TILE(library_scratch, BUFFER(kRest - 4096 + 4096 * p[0]); Tanh(spare, a, 64))  // library_scratch
ON_TILE(local_write, Duplicate(spare, 0.0f, 256 + p[0]))  // local_write
ON_TILE(local_read, Abs(spare, a, 64 + 64 * p[0]))  // local_read
ON_TILE(local_strides, Duplicate(spare, 0.0f, 64, 2, 1, 24 + p[0]))  // local_strides
ON_TILE(local_scalar, spare.SetValue(255 + p[0], 1))  // local_scalar
ON_TILE(local_before, spare.SetValue(-p[0], 1))  // local_before
ON_TILE(reduce_work, Duplicate(spare, 0.0f, 256); ReduceMax(spare, spare, spare[248 + 8 * p[0]], 256))  // reduce_work
ON_TILE(gather_offset, const auto at = spare[64].ReinterpretCast<uint32_t>(); Duplicate(at, FAULTY ? 4096u : 252u, 8); Gather(spare, a, at, 0, 8))  // gather_offset
ON_TILE(gather_in_elements, const auto at = spare[64].ReinterpretCast<uint32_t>(); Duplicate(at, FAULTY ? 3u : 12u, 8); Gather(spare, a, at, 0, 8))  // gather_in_elements
ON_TILE(global_read, DataCopy(spare, t.from[FAULTY ? 128 : 56], 8))  // global_read
ON_TILE(whole_tile_read, DataCopy(spare, t.from, FAULTY ? 128 : 64))  // whole_tile_read
ON_TILE(global_scalar, t.from.GetValue(63 + p[0]))  // global_scalar
ON_TILE(global_before, t.from.GetValue(-p[0]))  // global_before
ON_TILE(workspace, Gm<float>(GetUserWorkspace(workspace)).SetValue(63 + p[0], 1))  // workspace
ON_TILE(raw_overrun, reinterpret_cast<float*>(out)[63 + 20 * p[0]] = 1)
ON_TILE(input_written, (FAULTY ? t.from : Gm<float>(workspace)).SetValue(0, 1))  // input_written
ON_TILE(absent_input, Gm<float>(FAULTY ? y : x).GetValue(0))  // absent_input
ON_TILE(no_memory, Abs(FAULTY ? LocalTensor<float>() : spare, a, 8))  // no_memory
ON_TILE(misaligned, Abs(spare[8 - p[0]], a, 8))  // misaligned
ON_TILE(misaligned_copy, DataCopy(spare[8 - 4 * p[0]], t.from, 8))  // misaligned_copy
ON_TILE(partial_overlap, Abs(a[FAULTY ? 8 : 32], a, 32))  // partial_overlap
ON_TILE(repeat_overlap, Duplicate(spare, 0.0f, 256); Abs(spare[64 * p[0]], spare, 192))  // repeat_overlap
ON_TILE(widening_in_place, const auto h = spare.ReinterpretCast<half>(); Duplicate(spare, 0.0f, 256); Cast(spare, h[FAULTY ? 0 : 256], RoundMode::CAST_NONE, 256))  // widening_in_place
ON_TILE(accumulating, Duplicate(spare, 0.0f, 256); Add(spare[64 * p[0]], spare[64], spare, 64, 3, {1, 1, 1, 0, 8, uint8_t(8 * p[0])}); Add(spare[64], spare, spare, 64, 1 + p[0], {}))  // accumulating
ON_TILE(scratch_overlap, Sin(spare, a, spare[64 - 8 * p[0]].ReinterpretCast<uint8_t>(), 64))  // scratch_overlap
ON_TILE(mask, Abs(spare, a, 64 + p[0], 1, {}))  // mask
ON_TILE(negative_count, Abs(spare, a, -p[0]))  // negative_count
ON_TILE(bursts, DataCopy(spare, t.from, DataCopyParams(4095 + p[0], 0, 0, 0)))  // bursts
ON_TILE(padding, DataCopyPad(spare, t.from, DataCopyExtParams(1, 4, 0, 0, 0), DataCopyPadExtParams<float>(true, 0, 8 + p[0], 0)))  // padding
ON_TILE(repeat_count, WholeReduceSum(spare, a, 64, 255 + p[0], 1, 1, 0))  // repeat_count
ON_TILE(copy_tail, DataCopy(spare, t.from, 16 - p[0]))  // copy_tail
ON_TILE(compare_tail, Compare(spare.ReinterpretCast<uint8_t>(), a, a, CMPMODE::EQ, 64 - 8 * p[0]))  // compare_tail
ON_TILE(dtype, FAULTY ? Div(spare.ReinterpretCast<int32_t>(), a.ReinterpretCast<int32_t>(), a.ReinterpretCast<int32_t>(), 8) : Div(spare, a, a, 8))  // dtype
ON_TILE(bfloat16, const auto b = spare.ReinterpretCast<bfloat16_t>(); Duplicate(b, bfloat16_t(1), 16); if (FAULTY) Add(b, b, b, 16))  // bfloat16
ON_TILE(cast_mode, Cast(spare.ReinterpretCast<int32_t>(), a, FAULTY ? RoundMode::CAST_NONE : RoundMode::CAST_RINT, 8))  // cast_mode
ON_TILE(cast_pair, const auto bytes = a.ReinterpretCast<int8_t>(); FAULTY ? Cast(spare, bytes, RoundMode::CAST_NONE, 8) : Cast(spare.ReinterpretCast<half>(), bytes, RoundMode::CAST_NONE, 8))  // cast_pair
ON_TILE(integer_compare, const auto i = a.ReinterpretCast<int32_t>(); Compare(spare.ReinterpretCast<uint8_t>(), i, i, FAULTY ? CMPMODE::LT : CMPMODE::EQ, 64))  // integer_compare
ON_TILE(scatter, const auto at = spare[64].ReinterpretCast<uint32_t>(); Duplicate(at, 0u, 8); if (FAULTY) Scatter(spare, a, at, 0, 1))  // scatter
ON_TILE(deq_scale, if (!FAULTY) SetDeqScale(half(1)); Cast(spare.ReinterpretCast<half>(), a.ReinterpretCast<int32_t>(), RoundMode::CAST_NONE, 8))  // deq_scale
ON_TILE(exhausted, if (FAULTY) t.in.AllocTensor<float>())  // exhausted
ON_TILE(empty_queue, if (FAULTY) t.out.DeQue<float>())  // empty_queue
ON_TILE(full_queue, TQue<TPosition::VECIN, 1> q; t.pipe.InitBuffer(q, 2, 32); for (int i = 0; i <= p[0]; ++i) q.EnQue(q.AllocTensor<float>()); q.FreeTensor(q.DeQue<float>()))  // full_queue
ON_TILE(double_free, const auto b = t.out.AllocTensor<float>(); for (int i = 0; i <= p[0]; ++i) t.out.FreeTensor(b))  // double_free
ON_TILE(wrong_queue, const auto b = t.out.AllocTensor<float>(); FAULTY ? t.in.FreeTensor(b) : t.out.FreeTensor(b))  // wrong_queue
ON_TILE(after_free, const auto b = t.out.AllocTensor<float>(); Abs(b, a, 8); t.out.FreeTensor(b); Abs(FAULTY ? b : spare, a, 8))  // after_free
ON_TILE(taken_again, if (FAULTY) Abs(a, t.in.DeQue<float>(), 64))  // taken_again
ON_TILE(never_freed, TQue<TPosition::VECIN, 1> q; t.pipe.InitBuffer(q, 1, 32); const auto b = q.AllocTensor<float>(); if (!FAULTY) q.FreeTensor(b))  // never_freed
ON_TILE(never_taken, TQue<TPosition::VECIN, 1> q; t.pipe.InitBuffer(q, 1, 32); q.EnQue(q.AllocTensor<float>()); if (!FAULTY) q.FreeTensor(q.DeQue<float>()))  // never_taken
ON_TILE(lone_wait, SetFlag<HardEvent::V_MTE3>(0); WaitFlag<HardEvent::V_MTE3>(0); if (FAULTY) WaitFlag<HardEvent::V_MTE3>(1))  // lone_wait
ON_TILE(lone_set, SetFlag<HardEvent::V_S>(0); if (!FAULTY) WaitFlag<HardEvent::V_S>(0))  // lone_set
ON_TILE(double_set, SetFlag<HardEvent::V_S>(0); SetFlag<HardEvent::V_S>(1 - p[0]); WaitFlag<HardEvent::V_S>(0); WaitFlag<HardEvent::V_S>(1 - p[0]))  // double_set
ON_TILE(endless_sets, for (;;) SetFlag<HardEvent::V_S>(0))
ON_TILE(assertion, ascendc_assert(!FAULTY, "p is %d", p[0]))  // assertion
ON_TILE(old_assertion, ASSERT(!FAULTY && "planted"))  // old_assertion
ON_TILE(trap, if (FAULTY) Trap())  // trap
ON_TILE(wild_pointer, *reinterpret_cast<volatile float*>(FAULTY ? nullptr : out) = 1)  // wild_pointer
ON_TILE(division, t.to.SetValue(0, p[1] / (1 - p[0])))  // division
static int Deeper(volatile char* above) { volatile char frame[4096] = {*above}; return Deeper(frame) + frame[1]; }  // stack
ON_TILE(stack, char top = 0; if (FAULTY) Deeper(&top))
ON_TILE(cube, if (FAULTY) Conv2D(a, a, a, 0))  // cube
ON_TILE(intrinsic, if (FAULTY) vreduce(a.GetPhyAddr(), 1, 2))  // intrinsic
ON_TILE(skeleton, if (FAULTY) MSOPGEN_NOT_IMPLEMENTED(a, 1))  // skeleton

template <HardEvent event>
static void Order(bool wanted) {
  if (!wanted) return;
  const TEventID id = GetTPipePtr()->FetchEventID(event);
  SetFlag<event>(id);
  WaitFlag<event>(id);
}
ON_TILE(copy_then_vector, DataCopy(spare, t.from, 64); Order<HardEvent::MTE2_V>(!FAULTY); Abs(a, spare, 64))  // copy_then_vector
ON_TILE(vector_then_copy, Abs(spare, a, 64); Order<HardEvent::V_MTE3>(!FAULTY); DataCopy(t.to, spare, 64))  // vector_then_copy
ON_TILE(overwritten_early, Abs(spare, a, 64); Order<HardEvent::V_MTE2>(!FAULTY); DataCopy(spare, t.from, 64))  // overwritten_early
ON_TILE(wrong_event, DataCopy(spare, t.from, 64); Order<HardEvent::V_MTE2>(FAULTY); if (!FAULTY) PipeBarrier<PIPE_ALL>(); Abs(a, spare, 64))  // wrong_event
ON_TILE(in_queue_to_output, Order<HardEvent::V_MTE3>(!FAULTY); DataCopy(t.to, a, 64))  // in_queue_to_output
// A scalar read waits for the copy by itself, and the vector call is issued after it.
ON_TILE(scalar_orders, DataCopy(spare, t.from, 64); if (!FAULTY) spare.GetValue(0); Abs(a, spare, 64))  // scalar_orders
ON_TILE(sum_orders, Abs(spare, a, 8); FAULTY ? ReduceMax(spare, a, a, 64) : ReduceSum(spare, a, a, 64); DataCopy(Gm<float>(workspace), spare, 8))  // sum_orders
ON_TILE(manual_sync, Order<HardEvent::MTE2_S>(!FAULTY); a.GetValue(0))  // manual_sync

// These are blamed on the line that stores them.
ON_TILE(unfilled, Duplicate(spare, 1.0f, 64 - p[0]); Add(a, a, spare, 64))
ON_TILE(summed_padding, Duplicate(spare, 1.0f, 60); Exp(spare, spare, 64); ReduceSum(a, spare, spare[64], 60 + p[0]))
ON_TILE(through_a_scalar, spare.SetValue(0, 1); a.SetValue(5, 2 * spare.GetValue(p[0]) + 1))
// Once padding has been read, an integer that merely resembles it is still data.
ON_TILE(integer_scalar, const int32_t unset = spare.ReinterpretCast<int32_t>().GetValue(0); a.ReinterpretCast<int16_t>().SetValue(0, -5); a.ReinterpretCast<int32_t>().SetValue(1, FAULTY ? unset : -40000))
ON_TILE(unpadded, DataCopyPad(spare, t.from, DataCopyExtParams(1, 20, 0, 0, 0), DataCopyPadExtParams<float>(!FAULTY, 0, 3, 0)); PipeBarrier<PIPE_ALL>(); Abs(a, spare, 8))
ON_TILE(unwritten_workspace, if (!FAULTY) InitOutput(Gm<float>(workspace), 8); PipeBarrier<PIPE_ALL>(); DataCopy(spare, Gm<float>(workspace), 8); PipeBarrier<PIPE_ALL>(); Abs(a, spare, 8))
// Five results share a byte with three for padding, through And too.
ON_TILE(compared_padding, const auto bits = spare[128].ReinterpretCast<uint16_t>(); Abs(spare, a, 5); Compare(bits.ReinterpretCast<uint8_t>(), spare, a, CMPMODE::EQ, 64); And(bits, bits, bits, 4); Select(a, bits, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 5 + p[0]))
ON_TILE(raw_local, if (!FAULTY) for (int i = 0; i < 8; ++i) reinterpret_cast<float*>(spare.GetPhyAddr())[i] = i; Abs(a, spare, 8))
KERNEL(uncleared_atomic) {
  Tile t(x, out);
  if (!FAULTY) InitGlobalMemory(t.to, 64, 0.0f);
  SetAtomicAdd<float>();
  const auto a = t.Load();
  t.Store(a);
  SetAtomicNone();
  t.in.FreeTensor(a);
}

#define STORING(name, ...)            \
  KERNEL(name) {                      \
    Tile t(x, out);                   \
    const auto a = t.Load();          \
    const int64_t core = GetBlockIdx(); \
    __VA_ARGS__;                      \
    t.in.FreeTensor(a);               \
  }
STORING(short_store, t.Store(a, 0, 64 - 8 * p[0]))
STORING(global_write, t.Store(a); t.Store(a, FAULTY ? 48 : 32, 32))
STORING(spare_block, t.Store(a); t.Store(a, FAULTY ? 40 : 32, 32))
STORING(raw_output, for (int i = 0; i < 64 - p[0]; ++i) reinterpret_cast<int32_t*>(out)[i] = -1)

// On two cores.
STORING(same_bytes, t.Store(a[8 * core], 32 * core, 32 + (FAULTY && core == 0 ? 8 : 0)))
STORING(cache_line, for (int i = 0; i < 64; ++i) if ((i >= (FAULTY ? 24 : 32)) == core) t.to.SetValue(i, i))  // cache_line
STORING(missing_barrier, t.to = Gm<float>(workspace); t.Store(a, 32 * core, 32); if (!FAULTY) SyncAll(); t.to = Gm<float>(out);
        if (core == 1) { PipeBarrier<PIPE_ALL>(); DataCopy(a, Gm<float>(workspace), 64); PipeBarrier<PIPE_ALL>(); t.Store(a); })
STORING(skipped_barrier, if (core == 0 || !FAULTY) SyncAll(); t.Store(a, 32 * core, 32))  // skipped_barrier
STORING(barrier_flags, const auto flags = Gm<int32_t>(workspace); if (!FAULTY) InitOutput(flags, 16, 0); SyncAll(flags, {}); t.Store(a, 32 * core, 32))  // barrier_flags
STORING(handshake, const auto flags = Gm<int32_t>(workspace); InitOutput(flags, 64, 0); if (core == 0) IBWait(flags, {}, 1, p[0]); t.Store(a[8 * core], 0, 8); if (core == 1) { t.Store(a); IBSet(flags, {}, 1, 0); })  // handshake
STORING(polling, const auto flag = Gm<int32_t>(workspace); if (core == 0) { flag.SetValue(16, 0); while (flag.GetValue(0) != 1) {} t.Store(a); } else if (!FAULTY) flag.SetValue(0, 1))  // polling

// No fault in these.
STORING(tails, DataCopy(t.spare.Get<float>(), t.from[63], 8); t.Store(a))
STORING(scalar_tail, for (int i = 0; i < 64; ++i) t.to.SetValue(i, 0))
STORING(redundant_cores, t.Store(a))
STORING(atomic_sum, if (core == 0) InitOutput(t.to, 64, 0.0f); SyncAll(); SetAtomicAdd<float>(); t.Store(a); SetAtomicNone())
STORING(in_turn, auto flags = Gm<int32_t>(workspace); LocalTensor<int32_t> none; WaitPreBlock(flags, none); Adds(a, a, float(core), 64); t.Store(a); NotifyNextBlock(flags, none))
STORING(padded_copy, DataCopyPad(t.spare.Get<float>(), t.from, DataCopyExtParams(1, 4, 0, 0, 0), DataCopyPadExtParams<float>()); t.Store(a))  // padded_copy
STORING(library_call, Sin(t.spare.Get<float>(), a, 64); t.Store(a))  // library_call

// With a cube core in each block.
extern thread_local bool is_cube;
KERNEL(wrong_memory) {
  TPipe pipe;
  TQue<TPosition::A1, 1> left;
  TBuf<> spare;
  pipe.InitBuffer(left, 1, 512 << 10);
  pipe.InitBuffer(spare, 256);
  const auto a = left.AllocTensor<float>(), b = spare.Get<float>();
  if (!is_cube) Duplicate(FAULTY ? a : b, 0.0f, 8);  // wrong_memory
  if (is_cube && p[0] == 2) Duplicate(b, 0.0f, 8);
  if (is_cube && p[0] == 3) { TBuf<TPosition::A2> more; pipe.InitBuffer(more, 65568); more.Get<float>().SetValue(0, 1); }
  left.FreeTensor(a);
}
KERNEL(mixed) {
  const int64_t slot = is_cube ? block_idx : block_num + GetBlockIdx();
  WriteGmByPassDCache(reinterpret_cast<int32_t*>(workspace) + slot, int32_t(1000 * is_cube + 100 * block_idx + 10 * GetSubBlockIdx() + GetTaskRatio()));
  p[0] ? SyncAll<true>() : SyncAll<false>();
  if (is_cube || GetBlockIdx()) return;
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 32);
  DataCopy(buffer.Get<int32_t>(), Gm<int32_t>(workspace), 8);
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(Gm<int32_t>(out), buffer.Get<int32_t>(), DataCopyExtParams(1, 4 * block_num * (1 + GetTaskRatio()), 0, 0, 0));
}

__BLOCK_LOCAL__ int visits;
KERNEL(own_state) {
  visits += block_idx + 1;
  SyncAll();
  Gm<float>(out).SetValue(16 * GetBlockIdx(), visits);
}

KERNEL(printing) {
  Tile t(x, out);
  const auto a = t.Load(), spare = t.spare.Get<float>();
  printf("%d of %u, %.2f %f %s %x%%\n", GetBlockIdx(), 7u, a.GetValue(1), half(0.5), "text", 255);
  Abs(spare, a, 3);
  DumpTensor(spare, 5, 4);
  t.in.FreeTensor(a);
}

KERNEL(lists) {
  ListTensorDesc list(x);
  TensorDesc<float> second;
  list.GetDesc(second, p[0]);  // lists
  const auto words = reinterpret_cast<const uint64_t*>(x);
  const float values[] = {float(list.GetSize()), float(second.GetDim()), float(second.GetShape(1)),
                          second.GetDataObj().GetValue(5), *reinterpret_cast<float*>(words[words[0] / 8])};
  for (int i = 0; i < 5; ++i) Gm<float>(out).SetValue(i, values[i]);
}
