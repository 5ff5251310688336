// The Matmul object, for test_matmul.py. p has a TCubeTiling's fields, and then each kernel's own numbers.
#include "common.h"
#include "emulated/matmul_names.h"

extern thread_local bool is_cube;
using tiling::TCubeTiling;
constexpr int kFields = 50;
static_assert(sizeof(TCubeTiling) == kFields * sizeof(int32_t));

static TCubeTiling TilingIn(const int64_t* p) {
  int32_t fields[kFields];
  for (int i = 0; i < kFields; ++i) fields[i] = p[i];
  return emu::BitCast<TCubeTiling>(fields);
}

template <typename T, CubeFormat format = CubeFormat::ND, bool transposed = false, LayoutMode layout = LayoutMode::NONE>
using InGm = MatmulType<TPosition::GM, format, T, transposed, layout>;
template <typename T, CubeFormat format = CubeFormat::ND>
using InUb = MatmulType<TPosition::VECIN, format, T>;

#define OPEN(mm)                      \
  TCubeTiling t = TilingIn(p);        \
  const int64_t* q = p + kFields;     \
  if (is_cube) mm.Init(&t); else REGIST_MATMUL_OBJ(nullptr, GetSysWorkSpacePtr(), mm, &t)

// y has a bias and quantisers of 4 KiB each, and then B. q: the way, both transpositions, the quantiser's form.
template <class A, class B, class C, class Bias, const auto& config = CFG_NORM>
void Product(GM_ADDR x, GM_ADDR y, GM_ADDR out, GM_ADDR workspace, const int64_t* p) {
  using Result = typename C::T;
  Matmul<A, B, C, Bias, config> mm;
  OPEN(mm);
  mm.SetTensorA(Gm<typename A::T>(x), q[1]), mm.SetTensorB(Gm<typename B::T>(y + 8192), q[2]);
  if (t.isBias) mm.SetBias(Gm<typename Bias::T>(y));
  if (q[3] == 1) mm.SetQuantScalar(*reinterpret_cast<uint64_t*>(y + 4096));
  if (q[3] == 2) mm.SetQuantVector(Gm<uint64_t>(y + 4096));
  const GlobalTensor<Result> c = Gm<Result>(out);
  const int size = t.baseM * t.baseN;
  if (q[0] == 0) mm.IterateAll(c);
  while (q[0] == 1 && mm.Iterate()) mm.GetTensorC(c);
  for (int i = 0; q[0] == 2 && mm.Iterate(); ++i) mm.GetTensorC(c[i * size], 0, true);
  if (q[0] == 3) mm.template IterateAll<false>(c, q[4], false, true), mm.WaitIterateAll();
  if (q[0] == 4) mm.Iterate(), mm.SetTensorA(Gm<typename A::T>(x), q[1]), mm.Iterate(true), mm.GetTensorC(c);
  if (q[0] >= 5) {
    const LocalTensor<Result> tile(TPosition::VECIN, 0, size);
    mm.SetWorkspace(Gm<Result>(workspace));
    for (int i = 0; q[0] == 5 ? mm.Iterate() : mm.template Iterate<false>(); ++i) {
      DataCopy(tile, c[i * size], size);
      if (q[0] == 5) mm.GetTensorC(tile, 0, true);
      if (q[0] == 6) mm.template GetTensorC<false>(tile, 0, true);
      if (q[0] == 7) PipeBarrier<PIPE_ALL>(), mm.AsyncGetTensorC(tile), mm.WaitGetTensorC();
      PipeBarrier<PIPE_ALL>(), DataCopy(c[i * size], tile, size), PipeBarrier<PIPE_ALL>();
    }
  }
  mm.End();
}
#define PRODUCT(name, ...) KERNEL(name) { Product<__VA_ARGS__>(x, y, out, workspace, p); }
constexpr CubeFormat ND = CubeFormat::ND, NZ = CubeFormat::NZ;
PRODUCT(half, InGm<half, ND, true>, InGm<half, ND, true>, InGm<float>, InGm<half>)
PRODUCT(bfloat16, InGm<bfloat16_t>, InGm<bfloat16_t>, InGm<bfloat16_t>, InGm<float>, CFG_MDL)
PRODUCT(float, InGm<float, ND, true>, InGm<float>, InGm<half>, InGm<float>)
PRODUCT(int8, InGm<int8_t>, InGm<int8_t, ND, true>, InGm<int32_t>, InGm<int32_t>)
PRODUCT(int4, InGm<int4b_t>, InGm<int4b_t>, InGm<int32_t>, InGm<int32_t>)
PRODUCT(dequantised, InGm<int8_t>, InGm<int8_t>, InGm<half>, InGm<int32_t>)
PRODUCT(quantised, InGm<half>, InGm<half>, InGm<int8_t>, InGm<float>)
PRODUCT(nz, InGm<half, NZ, true>, InGm<half, NZ, true>, InGm<float, NZ>, InGm<float>)
PRODUCT(local, InGm<half>, InGm<half>, InUb<float, CubeFormat::ND_ALIGN>, InGm<float>)

// A comes from the Unified Buffer, and B from the L1 Buffer.
KERNEL(from_local) {
  TPipe pipe;
  Matmul<MatmulType<TPosition::VECOUT, ND, half>, MatmulType<TPosition::TSCM, NZ, half>, InGm<float>> mm;
  OPEN(mm);
  const LocalTensor<half> a(TPosition::VECOUT, 0, t.M * t.Ka + 16);
  DataCopyPad(a, Gm<half>(x), DataCopyExtParams(1, t.M * t.Ka * 2, 0, 0, 0), {});
  TSCM<TPosition::GM, 1> queue;
  pipe.InitBuffer(queue, 1, 1 << 16);
  const LocalTensor<half> b = queue.AllocTensor<half>();
  const Nd2NzParams layout(1, t.Kb, t.N, 0, t.N, (t.Kb + 15) / 16 * 16, 1, 0);
  if (const LocalTensor<half> rows(TPosition::VECOUT, 1 << 15, 1 << 14); q[0]) {
    const DataCopyExtParams each(t.Kb, t.N * 2, 0, 0, 0);
    DataCopyPad(rows, Gm<half>(y), each, {}), PipeBarrier<PIPE_ALL>();
    DataCopyPad(b, rows, each, layout);
  } else {
    DataCopy(b, Gm<half>(y), layout);
  }
  queue.EnQue(b), queue.DeQue<half>(), PipeBarrier<PIPE_ALL>();
  mm.SetTensorA(a), mm.SetTensorB(b), mm.IterateAll(Gm<float>(out)), mm.End();
  queue.FreeTensor(b);
}

// q: the batches of A and B, and the rounds.
template <LayoutMode in, LayoutMode result>
void Batches(GM_ADDR x, GM_ADDR y, GM_ADDR out, const int64_t* p) {
  Matmul<InGm<half, ND, false, in>, InGm<half, ND, true, in>, InGm<float, ND, false, result>, InGm<float>> mm;
  OPEN(mm);
  mm.SetTensorA(Gm<half>(x)), mm.SetTensorB(Gm<half>(y + 8192), true), mm.SetBias(Gm<float>(y));
  if (is_cube) return mm.SetBatchNum(q[0], q[1]), mm.IterateBatch(Gm<float>(out), false, 0, false);
  if (q[2] == 1) return mm.IterateBatch(Gm<float>(out), q[0], q[1], false);
  mm.SetWorkspace(Gm<float>(out)), mm.IterateNBatch(q[2], q[0], q[1], false);
}
KERNEL(NORMAL) { Batches<LayoutMode::NORMAL, LayoutMode::NORMAL>(x, y, out, p); }
KERNEL(BSNGD) { Batches<LayoutMode::BSNGD, LayoutMode::BNGS1S2>(x, y, out, p); }
KERNEL(SBNGD) { Batches<LayoutMode::SBNGD, LayoutMode::SBNGD>(x, y, out, p); }

// q: the whole matrices' M, N and K, which the tiling does not know.
KERNEL(changed_settings) {
  Matmul<InGm<half>, InGm<half>, InGm<float>> mm;
  OPEN(mm);
  mm.SetBias(Gm<float>(y)), mm.DisableBias(), mm.SetOrgShape(q[0], q[1], q[2]);
  mm.SetTensorA(Gm<half>(x)), mm.SetTensorB(Gm<half>(y + 8192)), mm.IterateAll(Gm<float>(out));
}

// Two batches a round, by way of the workspace. q: the rounds.
KERNEL(awaited_batches) {
  using Half = InGm<half, ND, false, LayoutMode::NORMAL>;
  Matmul<Half, Half, InGm<float, ND, false, LayoutMode::NORMAL>> mm;
  OPEN(mm);
  const int size = 2 * t.M * t.N;
  const LocalTensor<float> staged(TPosition::VECIN, 0, size);
  mm.SetTensorA(Gm<half>(x)), mm.SetTensorB(Gm<half>(y + 8192)), mm.SetWorkspace(Gm<float>(workspace));
  if (q[0] == 1) mm.IterateBatch<false, true>(Gm<float>(workspace), 2, 2, false), mm.WaitIterateBatch();
  if (q[0] > 1) mm.IterateNBatch<false>(q[0], 2, 2, false);
  for (int i = 0; i < q[0]; ++i) {
    const GlobalTensor<float> results = q[0] == 1 ? Gm<float>(workspace) : mm.GetBatchTensorC<false>(2, 2);
    PipeBarrier<PIPE_ALL>(), DataCopy(staged, results, size);
    PipeBarrier<PIPE_ALL>(), DataCopy(Gm<float>(out)[i * size], staged, size);
  }
}

KERNEL(constant) {
  using Half = InGm<half>;
  static constexpr auto kTiling = GetMatmulApiTiling<Half, Half, InGm<float>, InGm<float>>(
      GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{48, 48, 32, 16, 16, 16}));
  Matmul<Half, Half, InGm<float>, InGm<float>, kTiling, MatmulCallBackFunc<>, Impl::Detail::TrianUpperMatmulPolicy> mm;
  REGIST_MATMUL_OBJ(nullptr, GetSysWorkSpacePtr(), mm, static_cast<TCubeTiling*>(nullptr));
  mm.SetTensorA(Gm<half>(x)), mm.SetTensorB(Gm<half>(y)), mm.IterateAll(Gm<float>(out));
}

// The planted faults. Each kernel squares a matrix of 16 x 16, and is right unless q[0] is set.
#define FAULTY (p[kFields] != 0)
using Plain = Matmul<InGm<half>, InGm<half>, InGm<float>>;
#define SET(mm) mm.SetTensorA(Gm<half>(x)), mm.SetTensorB(Gm<half>(x))
#define ALL(mm) (SET(mm), mm.IterateAll(Gm<float>(out)))
#define WITH(name, ...) KERNEL(name) { Plain mm; OPEN(mm); __VA_ARGS__; }
#define BY_HAND(name, ...) KERNEL(name) { Plain mm; TCubeTiling t = TilingIn(p); __VA_ARGS__; }
#define REGISTER REGIST_MATMUL_OBJ(nullptr, GetSysWorkSpacePtr(), mm, &t)
static void CopyA(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t) {}

WITH(no_tail, mm.SetSingleShape(64, 16, 16); if (!FAULTY) mm.SetTail(16); ALL(mm))  // no_tail
BY_HAND(unregistered, if (FAULTY) mm.Init(&t); else REGISTER ALL(mm))  // unregistered
BY_HAND(no_workspace, REGIST_MATMUL_OBJ(nullptr, FAULTY ? workspace : GetSysWorkSpacePtr(), mm, &t); ALL(mm))  // no_workspace
BY_HAND(empty_tiling, if (FAULTY) t = {}; REGISTER; ALL(mm))  // empty_tiling
BY_HAND(large_base, t.baseM = 128; t.baseN = FAULTY ? 272 : 256; REGISTER; ALL(mm))  // large_base
BY_HAND(bias, t.isBias = !FAULTY; REGISTER; mm.SetBias(Gm<float>(y)); ALL(mm))  // bias
WITH(transposed, mm.SetTensorB(Gm<half>(x), FAULTY); ALL(mm))  // transposed
KERNEL(transposed_on_host) { Matmul<InGm<float, ND, true>, InGm<float>, InGm<float>> mm; OPEN(mm); t.mxTypePara = tiling::kTranspositionsMark | !FAULTY; mm.Init(&t); mm.SetTensorA(Gm<float>(y), true); mm.SetTensorB(Gm<float>(y)); mm.IterateAll(Gm<float>(out)); }  // transposed_on_host
#define ONLY_ON_HOST(name, T, from) KERNEL(name) { Matmul<InGm<T>, InGm<T>, InGm<float>> mm; OPEN(mm); t.mxTypePara = tiling::kTranspositionsMark | FAULTY; mm.Init(&t); mm.SetTensorA(Gm<T>(from), FAULTY); mm.SetTensorB(Gm<T>(from)); mm.IterateAll(Gm<float>(out)); }
ONLY_ON_HOST(unstated_half, half, x)  // unstated_half
ONLY_ON_HOST(unstated_float, float, y)  // unstated_float
WITH(no_factor, mm.SetTensorA(Gm<half>(x)); if (!FAULTY) mm.SetTensorB(half(2)); mm.IterateAll(Gm<float>(out)))  // no_factor
WITH(no_tile, SET(mm); mm.Iterate(); if (FAULTY) mm.Iterate(); mm.GetTensorC(Gm<float>(out)))  // no_tile
KERNEL(dtypes) { Matmul<InGm<half>, InGm<half>, InGm<float>, InGm<int32_t>> mm; OPEN(mm); t.isBias = 1; mm.Init(&t); if (FAULTY) mm.SetBias(Gm<int32_t>(y)); ALL(mm); }  // dtypes
KERNEL(no_quantiser) { Matmul<InGm<half>, InGm<half>, InGm<int8_t>> mm; OPEN(mm); SET(mm); if (!FAULTY) mm.SetQuantScalar(0x3F800000); mm.IterateAll(Gm<int8_t>(workspace)); InitGlobalMemory(Gm<float>(out), 256, 0.f); }  // no_quantiser
WITH(unready, const LocalTensor<float> c(TPosition::VECIN, 0, 256); SET(mm); mm.IterateAll<false>(Gm<float>(workspace), 0, false, true); if (!FAULTY) mm.WaitIterateAll(); PipeBarrier<PIPE_ALL>(); DataCopy(c, Gm<float>(workspace), 256); PipeBarrier<PIPE_ALL>(); DataCopy(Gm<float>(out), c, 256))  // unready
WITH(not_awaitable, SET(mm); mm.IterateAll<false>(Gm<float>(out), 0, false, !FAULTY); mm.WaitIterateAll())  // not_awaitable
KERNEL(async_workspace) { Matmul<InGm<half>, InGm<half>, InUb<float>> mm; OPEN(mm); SET(mm); if (!FAULTY) mm.SetWorkspace(Gm<float>(out)); mm.Iterate<false>(); mm.GetTensorC<false>(); }  // async_workspace
WITH(uncleared, if (!FAULTY) InitGlobalMemory(Gm<float>(out), 256, 0.f); SET(mm); mm.IterateAll(Gm<float>(out), 1))  // uncleared
KERNEL(batches) { Matmul<InGm<half, ND, false, LayoutMode::NORMAL>, InGm<half>, InGm<float>> mm; OPEN(mm); SET(mm); mm.IterateBatch(Gm<float>(out), FAULTY ? 2 : 1, FAULTY ? 3 : 1, false); }  // batches
KERNEL(callback) { Plain plain; Matmul<InGm<half>, InGm<half>, InGm<float>, InGm<float>, CFG_NORM, MatmulCallBackFunc<nullptr, CopyA>> mm; TCubeTiling t = TilingIn(p); REGIST_MATMUL_OBJ(nullptr, GetSysWorkSpacePtr(), mm, &t, plain, &t); FAULTY ? ALL(mm) : ALL(plain); }  // callback
BY_HAND(no_end, Plain other; REGIST_MATMUL_OBJ(nullptr, GetSysWorkSpacePtr(), mm, &t, other, &t); ALL(mm); if (!FAULTY) mm.End(); ALL(other))  // no_end
BY_HAND(early_buffer, TPipe pipe; TBuf<> buffer; if (FAULTY) pipe.InitBuffer(buffer, 32); REGISTER; ALL(mm))  // early_buffer
WITH(flag_clash, CrossCoreSetFlag<0, PIPE_V>(FAULTY ? 1 : 2); CrossCoreWaitFlag(FAULTY ? 1 : 2); ALL(mm))  // flag_clash
