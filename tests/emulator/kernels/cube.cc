// The cube's instructions, for test_cube.py. One build serves both kinds of core.
#include "common.h"

extern thread_local bool is_cube;

template <typename T>
LocalTensor<T> Whole(TPosition position, uint32_t bytes, uint32_t at = 0) {
  return LocalTensor<uint8_t>(position, at, bytes).ReinterpretCast<T>();
}
// No instruction copies bytes into or out of these memories as they are, so the tests use pointers.
template <typename T>
LocalTensor<T> Filled(TPosition position, GM_ADDR from, uint32_t bytes, uint32_t at = 0) {
  const LocalTensor<T> tensor = Whole<T>(position, bytes, at);
  __builtin_memcpy(reinterpret_cast<void*>(tensor.GetPhyAddr()), from, bytes);
  return tensor;
}
template <typename T>
void Show(GM_ADDR out, const LocalTensor<T>& tensor) {
  __builtin_memcpy(out, reinterpret_cast<void*>(tensor.GetPhyAddr()), tensor.GetLength());
}

#define BY_BITS(bits, ...)                         \
  if (bits == 4) { using T = int4b_t; __VA_ARGS__; } \
  if (bits == 8) { using T = int8_t; __VA_ARGS__; }  \
  if (bits == 16) { using T = half; __VA_ARGS__; }   \
  if (bits == 32) { using T = float; __VA_ARGS__; }

// p: the form, the bits, whether into the L0B Buffer, the bytes of the source and of the destination, then the form's own.
KERNEL(load) {
  const int64_t* q = p + 5;
  BY_BITS(p[1], {
    const LocalTensor<T> from = Filled<T>(TPosition::A1, x, p[3]);
    const bool is_to_l1 = p[0] == 2 || p[0] == 5;
    const LocalTensor<T> to = Filled<T>(is_to_l1 ? TPosition::B1 : p[2] ? TPosition::B2 : TPosition::A2, out, p[4], is_to_l1 << 18);
    if (p[0] == 0) LoadData(to, from, LoadData2DParams(q[0], q[1], q[2], 0, q[3], q[4], 0));
    if (p[0] == 1 || p[0] == 2) LoadData(to, Gm<T>(x), LoadData2DParams(q[0], q[1], q[2], 0, q[3], false, 0));
    if (p[0] == 3) LoadDataWithTranspose(to, from, LoadData2dTransposeParams(q[0], q[1], q[2], q[3], q[4]));
    if (p[0] == 5) DataCopy(to, Gm<T>(x), Nd2NzParams(q[0], q[1], q[2], q[3], q[4], q[5], q[6], q[7]));
    if constexpr (sizeof(T) > 1) {
      const uint8_t pads[4] = {uint8_t(q[0]), uint8_t(q[1]), uint8_t(q[2]), uint8_t(q[3])};
      if (p[0] == 4) {
        LoadData(to, from, LoadData3DParamsV2<T>(pads, q[4], q[5], q[6], q[7], q[8], q[9], q[10], q[11], q[12], q[13], q[14],
                                                 q[15], q[16], q[17], false, T{3}));
      }
      if (p[0] == 6) InitConstValue(to, InitConstValueParams<T>(q[0], q[1], q[2], T{3}));
      if (p[0] == 7) {
        SetFmatrix(1, q[4], pads, FmatrixMode::FMATRIX_LEFT);
        SetLoadDataRepeat({uint16_t(q[5]), 2, uint8_t(q[6])});
        SetLoadDataBoundary(q[7]);
        LoadData(to, from, LoadData3DParamsV2Pro(q[8], false, false, false, false, false, 16 << 16 | 16, 0x010101010101));
      }
    }
    Show(out, to);
  })
}

template <HardEvent event>
void Order() {
  SetFlag<event>(0);
  WaitFlag<event>(0);
}

// x is the L0A Buffer, and y the L0B Buffer and then a bias. p: the dtype, m, n, k, the start, K's alignment, HF32.
template <typename T, typename Sum, typename Bias = Sum>
void Multiply(GM_ADDR x, GM_ADDR y, GM_ADDR out, const int64_t* p) {
  const LocalTensor<T> a = Filled<T>(TPosition::A2, x, 1 << 16), b = Filled<T>(TPosition::B2, y, 1 << 16);
  const LocalTensor<Sum> sums = Whole<Sum>(TPosition::CO1, 1 << 16), bias = Whole<Sum>(TPosition::C2, 1024);
  DataCopy(bias, Filled<Bias>(TPosition::C1, y + (1 << 16), 1024), DataCopyParams(1, 2 * sizeof(Bias), 0, 0));
  Order<HardEvent::MTE1_M>();
  SetHF32Mode(p[6]);
  MmadParams params(p[1], p[2], p[3], 0, p[4] == 3, p[4] != 3);
  params.kDirectionAlign = p[5];
  p[4] == 2 ? Mmad(sums, a, b, bias, params) : Mmad(sums, a, b, params);
  PipeBarrier<PIPE_M>();
  params.cmatrixInitVal = false;
  if (p[4] == 1) Mmad(sums, a, b, params);
  Order<HardEvent::M_FIX>();
  Fixpipe(Gm<Sum>(out), sums, FixpipeParamsV220(p[2], p[1], (p[1] + 15) / 16 * 16, p[2], false));
}
KERNEL(mmad) {
  if (p[0] == 0) Multiply<half, float, half>(x, y, out, p);
  if (p[0] == 1) Multiply<bfloat16_t, float>(x, y, out, p);
  if (p[0] == 2) Multiply<float, float>(x, y, out, p);
  if (p[0] == 3) Multiply<int8_t, int32_t>(x, y, out, p);
  if (p[0] == 4) Multiply<int4b_t, int32_t>(x, y, out, p);
}

// x is the L0C Buffer, and y has quantisers. p: quantPre, by rows, by DataCopy, n, m, both strides, ReLU, the matrices.
template <typename To, typename From>
void CopySums(GM_ADDR x, GM_ADDR y, GM_ADDR out, const int64_t* p) {
  const LocalTensor<From> sums = Filled<From>(TPosition::CO1, x, 1 << 16);
  const LocalTensor<uint64_t> quantisers = Filled<uint64_t>(TPosition::C1, y, 1024);
  const uint64_t first = *reinterpret_cast<uint64_t*>(y);
  const FixpipeParamsV220 params(p[3], p[4], p[5], p[6], p[7], QuantMode_t(p[0]), first, p[8], p[9], p[10], 0, p[11]);
  if (!p[2] && p[1]) return Fixpipe(Gm<To>(out), sums, quantisers, params);
  if (!p[2]) return Fixpipe<To, From, CFG_NZ>(Gm<To>(out), sums, quantisers, params);
  const LocalTensor<uint64_t> kept = Whole<uint64_t>(TPosition::C2PIPE2GM, 1024);
  DataCopy(kept, quantisers, DataCopyParams(1, 8, 0, 0));
  PipeBarrier<PIPE_FIX>();
  SetFixPipeConfig(kept), SetFixpipePreQuantFlag(first), SetFixpipeNz2ndFlag(p[8], p[9], p[10]);
  DataCopy(Gm<To>(out), sums, DataCopyCO12DstParams(p[3], p[4], p[6], p[5], QuantMode_t(p[0]), p[7], p[11], p[1]));
}
KERNEL(fixpipe) {
  if (p[0] == NoQuant) CopySums<float, float>(x, y, out, p);
  if (p[0] == F322F16) CopySums<half, float>(x, y, out, p);
  if (p[0] == F322BF16) CopySums<bfloat16_t, float>(x, y, out, p);
  if (p[0] == DEQF16 || p[0] == VDEQF16) CopySums<half, int32_t>(x, y, out, p);
  if (p[0] == QF322B8_PRE || p[0] == VQF322B8_PRE) CopySums<int8_t, float>(x, y, out, p);
  if (p[0] == REQ8 || p[0] == VREQ8) CopySums<int8_t, int32_t>(x, y, out, p);
}

// The planted faults. Each kernel squares a matrix of 16 x 16, and is right unless p[0] is set.
#define FAULTY (p[0] != 0)
struct Square {
  const LocalTensor<half> l1 = Whole<half>(TPosition::A1, 1024), a = Whole<half>(TPosition::A2, 1024), b = Whole<half>(TPosition::B2, 512);
  const LocalTensor<float> c = Whole<float>(TPosition::CO1, 2048);
  const LoadData2DParams one{0, 1, 0, 0, 0, false, 0};
  MmadParams m{16, 16, 16, 0, false, true};
  FixpipeParamsV220 f{16, 16, 16, 16, false};
  void In(GM_ADDR x) const { DataCopy(l1, Gm<half>(x), 256); }
  void Feed() const { LoadData(a, l1, one), LoadData(b, l1, one); }
  void Load(GM_ADDR x) const { In(x), Order<HardEvent::MTE2_MTE1>(), Feed(), Order<HardEvent::MTE1_M>(); }
  void Multiply(GM_ADDR x) const { Load(x), Mmad(c, a, b, m), Order<HardEvent::M_FIX>(); }
  void Out(GM_ADDR out) const { Order<HardEvent::M_FIX>(), Fixpipe(Gm<float>(out), c, f); }
};
#define ON_CUBE(name, ...) KERNEL(name) { if (!is_cube) return; Square s; __VA_ARGS__; }

ON_CUBE(l0_overflow, LocalTensor<half> all(TPosition::B2, 0, FAULTY ? 32784 : 32768); s.Multiply(x); s.Out(out))  // l0_overflow
ON_CUBE(l0a_misaligned, s.Load(x); LoadData(s.a[FAULTY ? 128 : 256], s.l1, s.one); Mmad(s.c, s.a, s.b, s.m); s.Out(out))  // l0a_misaligned
ON_CUBE(l0c_misaligned, s.Multiply(x); Mmad(s.c[FAULTY ? 128 : 256], s.a, s.b, s.m); s.Out(out))  // l0c_misaligned
ON_CUBE(l0_overrun, s.Load(x); TPipe pipe; TBuf<TPosition::CO1> sums; pipe.InitBuffer(sums, 2048); s.m.m = FAULTY ? 33 : 32; Mmad(sums.Get<float>(), s.a, s.b, s.m); s.Out(out))  // l0_overrun
ON_CUBE(position, s.Load(x); Mmad(s.c, FAULTY ? s.b : s.a, s.b, s.m); s.Out(out))  // position
ON_CUBE(mmad_dtypes, s.Load(x); FAULTY ? Mmad(s.c.ReinterpretCast<half>(), s.a, s.b, s.m) : Mmad(s.c, s.a, s.b, s.m); s.Out(out))  // mmad_dtypes
ON_CUBE(no_cast, s.Multiply(x); s.f.quantPre = FAULTY ? NoQuant : F322F16; Fixpipe(Gm<half>(workspace), s.c, s.f); s.f.quantPre = NoQuant; s.Out(out))  // no_cast
ON_CUBE(repeats, s.Multiply(x); LoadData(s.a[256], s.l1, LoadData2DParams(0, FAULTY ? 257 : 1, 0, 0, 0, false, 0)); s.Out(out))  // repeats
ON_CUBE(unstarted, s.Load(x); s.m.cmatrixInitVal = !FAULTY; Mmad(s.c, s.a, s.b, s.m); s.Out(out))  // unstarted
ON_CUBE(unfilled, s.Load(x); Mmad(s.c, s.a[FAULTY ? 256 : 0], s.b, s.m); Order<HardEvent::M_FIX>(); Fixpipe(Gm<float>(out), s.c, s.f))  // unfilled
ON_CUBE(uncleared, s.Multiply(x); if (!FAULTY) s.Out(out); PipeBarrier<PIPE_FIX>(); SetAtomicAdd<float>(); Fixpipe(Gm<float>(out), s.c, s.f); SetAtomicNone())  // uncleared
ON_CUBE(mte2_mte1, s.In(x); if (!FAULTY) Order<HardEvent::MTE2_MTE1>(); LoadData(s.a[256], s.l1, s.one); PipeBarrier<PIPE_ALL>(); s.Multiply(x); s.Out(out))  // mte2_mte1
ON_CUBE(mte1_m, s.In(x); Order<HardEvent::MTE2_MTE1>(); s.Feed(); if (!FAULTY) Order<HardEvent::MTE1_M>(); Mmad(s.c, s.a, s.b, s.m); s.Out(out))  // mte1_m
ON_CUBE(m_mte1, s.Multiply(x); if (!FAULTY) Order<HardEvent::M_MTE1>(); LoadData(s.a, s.l1, s.one); s.Out(out))  // m_mte1
ON_CUBE(m_fix, s.Load(x); s.m.unitFlag = s.f.unitFlag = FAULTY ? 0 : 3; Mmad(s.c, s.a, s.b, s.m); Fixpipe(Gm<float>(out), s.c, s.f))  // m_fix
ON_CUBE(fix_m, s.m.unitFlag = s.f.unitFlag = FAULTY ? 0 : 3; s.Multiply(x); s.Out(out); Mmad(s.c, s.a, s.b, s.m))  // fix_m
ON_CUBE(flag_not_set, s.m.unitFlag = FAULTY ? 2 : 3; s.f.unitFlag = 3; s.Multiply(x); Fixpipe(Gm<float>(out), s.c, s.f))  // flag_not_set
ON_CUBE(flag_not_cleared, s.m.unitFlag = 3; s.f.unitFlag = FAULTY ? 2 : 3; s.Multiply(x); s.Out(out); Mmad(s.c, s.a, s.b, s.m))  // flag_not_cleared
ON_CUBE(small_sums, s.Multiply(x); if (!FAULTY) PipeBarrier<PIPE_M>(); s.m.cmatrixInitVal = false; Mmad(s.c, s.a, s.b, s.m); s.Out(out))  // small_sums
KERNEL(wrong_core) { Square s; if (is_cube) s.Multiply(x), s.Out(out); else if (FAULTY) Mmad(s.c, s.a, s.b, s.m); }  // wrong_core

// The cube leaves its product in the workspace, and each vector core copies half of it.
#define CUBE_THEN(...) if (is_cube) { Square s; s.Multiply(x); s.Out(workspace); __VA_ARGS__; return; }
#define PASS_ON                                                                \
  const LocalTensor<float> half_of_it(TPosition::VECCALC, 0, 128);             \
  DataCopy(half_of_it, Gm<float>(workspace)[GetSubBlockIdx() * 128], 128);     \
  Order<HardEvent::MTE2_MTE3>(), DataCopy(Gm<float>(out)[GetSubBlockIdx() * 128], half_of_it, 128);
KERNEL(no_flag) { CUBE_THEN(CrossCoreSetFlag<2, PIPE_FIX>(3)) if (!FAULTY) CrossCoreWaitFlag(3); PASS_ON }  // no_flag
KERNEL(wrong_pipe) { CUBE_THEN(FAULTY ? CrossCoreSetFlag<2, PIPE_M>(3) : CrossCoreSetFlag<2, PIPE_FIX>(3)) CrossCoreWaitFlag(3); PASS_ON }  // wrong_pipe
KERNEL(one_answer) {
  CUBE_THEN(CrossCoreSetFlag<2, PIPE_FIX>(3); CrossCoreWaitFlag(4); CrossCoreSetFlag<2, PIPE_FIX>(5))  // one_answer
  CrossCoreWaitFlag(3);
  PASS_ON
  if (!FAULTY || GetSubBlockIdx()) CrossCoreSetFlag<2, PIPE_MTE3>(4);
  CrossCoreWaitFlag(5);
}
KERNEL(many_sets) {
  CUBE_THEN(for (int i = 0; i < 15 + FAULTY; ++i) CrossCoreSetFlag<2, PIPE_FIX>(3))  // many_sets
  for (int i = 0; i < 15 + FAULTY; ++i) CrossCoreWaitFlag(3);
  PASS_ON
}

// p: the mode, and whether to leave the flag out. Each core writes its number, and copies that of a neighbour.
KERNEL(neighbours) {
  if (is_cube != (p[2] != 0)) return;
  const int64_t own = GetBlockIdx(), other = p[0] ? own ^ 1 : (own + 1) % (GetBlockNum() * GetTaskRatio());
  const LocalTensor<float> slot(is_cube ? TPosition::A1 : TPosition::VECCALC, 0, 16);
  DataCopy(slot, Gm<float>(x)[own * 8], 8);
  Order<HardEvent::MTE2_MTE3>();
  DataCopy(Gm<float>(workspace)[own * 8], slot, 8);
  p[0] ? CrossCoreSetFlag<1, PIPE_MTE3>(9) : CrossCoreSetFlag<0, PIPE_MTE3>(9);
  if (!p[1]) CrossCoreWaitFlag(9);
  DataCopy(slot[8], Gm<float>(workspace)[other * 8], 8);
  Order<HardEvent::MTE2_MTE3>();
  DataCopy(Gm<float>(out)[own * 8], slot[8], 8);
}
