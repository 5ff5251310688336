// The Matmul object. Its state is kept in instructions/cube, which knows its types as a `Kind`.
#ifndef MSOPGEN_EMULATED_MATMUL_H_
#define MSOPGEN_EMULATED_MATMUL_H_

#include "cube.h"
#include "matmul_config.h"

namespace AscendC {

class TPipe;

namespace emu {

struct MatrixKind {
  TPosition position;
  CubeFormat format;
  Type type;
  bool may_transpose;
  LayoutMode layout;
  bool shared;
};
template <class M>
constexpr MatrixKind kMatrixKindOf = {M::pos, M::format, kTypeOf<typename M::T>, M::isTrans, M::layout, M::ibShare};

struct MatmulKind {
  MatrixKind a, b, c, bias;
  MatmulApiStaticTiling constants;
  Policy policy;
  bool has_callbacks;
};
constexpr MatmulApiStaticTiling ConstantsOf(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling ConstantsOf(const MatmulConfig& config) {
  MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  return tiling;
}

namespace cube {
struct Handle {
  const MatmulKind* kind;
  int32_t number = kNowhere;
};
enum Side : uint8_t { kA, kB, kBias, kQuantisers, kWorkspace, kSides };
// How a result is to be delivered.
struct Delivery {
  Anywhere to;
  bool sync;
  uint8_t atomic = 0;
  bool sequential = false, awaited = false;
};
// A cube core reads `first` and `second` as enPartialSum and enAtomic, and a vector core as the sizes of the batches.
struct Batches {
  uint32_t first, second, stride_a, stride_b;
  bool adds = false;
  uint32_t rounds = 1;
};

void BecomeClient(Op op, const void* workspace);
void Register(Op op, Handle& handle);
void Initialise(Op op, Handle& handle, const tiling::TCubeTiling* tiling);
void UseWholeShape(Op op, Handle& handle, int64_t m, int64_t n, int64_t ka, int64_t kb, int64_t kc);
void UseOwnShape(Op op, Handle& handle, int64_t m, int64_t n, int64_t k);
void UseTensor(Op op, Handle& handle, Side side, const Anywhere& tensor, bool transposed = false);
void UseScalar(Op op, Handle& handle, Side side, const Operand& value);
void UseBatches(Op op, Handle& handle, int32_t a, int32_t b);
void DropBias(Op op, Handle& handle);
bool NextTile(Op op, Handle& handle, bool sync, bool adds, const Operand& own_sums = {});
void DeliverTile(Op op, Handle& handle, const Delivery& delivery, const Anywhere* also = nullptr);
Global TakeTile(Op op, Handle& handle);
void DeliverAll(Op op, Handle& handle, const Delivery& delivery, bool is_fake = false);
void DeliverBatches(Op op, Handle& handle, Delivery delivery, Batches batches);
Global TakeBatches(Op op, Handle& handle, uint32_t a, uint32_t b, const Anywhere* to);
void AwaitResult(Op op, Handle& handle);
void Finish(Op op, Handle& handle);
}  // namespace cube

// The methods that do not depend on the object's types.
class MatmulBase {
 public:
  constexpr explicit MatmulBase(const MatmulKind* kind) : handle_{kind} {}

  MSOPGEN_API void Init(const tiling::TCubeTiling* tiling, TPipe* = nullptr) {
    cube::Initialise(MSOPGEN_OP(Matmul), handle_, tiling);
  }
  MSOPGEN_API void SetOrgShape(int m, int n, int k) {
    cube::UseWholeShape(MSOPGEN_OP(SetOrgShape), handle_, m, n, k, k, 0);
  }
  MSOPGEN_API void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
    cube::UseWholeShape(MSOPGEN_OP(SetOrgShape), handle_, m, n, ka, kb, kc);
  }
  MSOPGEN_API void SetSingleShape(int m, int n, int k) {
    cube::UseOwnShape(MSOPGEN_OP(SetSingleShape), handle_, m, n, k);
  }
  MSOPGEN_API void SetTail(int m = -1, int n = -1, int k = -1) {
    cube::UseOwnShape(MSOPGEN_OP(SetTail), handle_, m, n, k);
  }
  MSOPGEN_API void DisableBias() { cube::DropBias(MSOPGEN_OP(DisableBias), handle_); }
  MSOPGEN_API void ClearBias() { cube::DropBias(MSOPGEN_OP(DisableBias), handle_); }
  MSOPGEN_API void SetBatchNum(int32_t a, int32_t b) { cube::UseBatches(MSOPGEN_OP(SetBatchNum), handle_, a, b); }
  MSOPGEN_API void SetQuantScalar(uint64_t quantiser) {
    cube::UseScalar(MSOPGEN_OP(SetQuantScalar), handle_, cube::kQuantisers, Scalar(quantiser));
  }
  template <template <typename> class Tensor>
  MSOPGEN_API void SetQuantVector(const Tensor<uint64_t>& quantisers) {
    cube::UseTensor(MSOPGEN_OP(SetQuantVector), handle_, cube::kQuantisers, quantisers);
  }
  template <class T>
  MSOPGEN_API void SetWorkspace(const GlobalTensor<T>& tensor) {
    cube::UseTensor(MSOPGEN_OP(SetWorkspace), handle_, cube::kWorkspace, tensor);
  }
  template <class T>
  MSOPGEN_API void SetWorkspace(const T* address, int) {
    Anywhere tensor;
    tensor.global = Locate(address);
    cube::UseTensor(MSOPGEN_OP(SetWorkspace), handle_, cube::kWorkspace, tensor);
  }
  void SetHF32(bool on = false, int32_t mode = 0) { cube::UseHf32(on), cube::UseHf32Ties(mode == 1); }

  template <bool sync = true>
  MSOPGEN_API bool Iterate(bool enPartialSum = false) {
    return cube::NextTile(MSOPGEN_OP(Iterate), handle_, sync, enPartialSum);
  }
  template <bool sync = true, typename T>
  MSOPGEN_API bool Iterate(bool enPartialSum, const LocalTensor<T>& sums) {
    return cube::NextTile(MSOPGEN_OP(Iterate), handle_, true, enPartialSum, sums.Use());
  }
  template <bool sync = true, bool wait = false>
  MSOPGEN_API void IterateNBatch(uint32_t rounds, uint32_t a, uint32_t b, bool sequential, uint32_t strideA = 0,
                                 uint32_t strideB = 0, uint32_t = 0) {
    cube::DeliverBatches(MSOPGEN_OP(IterateNBatch), handle_, {{}, sync, 0, sequential, wait},
                         {a, b, strideA, strideB, false, rounds});
  }
  MSOPGEN_API void WaitIterateAll() { cube::AwaitResult(MSOPGEN_OP(WaitIterateAll), handle_); }
  MSOPGEN_API void WaitIterateBatch() { cube::AwaitResult(MSOPGEN_OP(WaitIterateBatch), handle_); }
  MSOPGEN_API void WaitGetTensorC() { cube::AwaitResult(MSOPGEN_OP(WaitGetTensorC), handle_); }
  MSOPGEN_API void End() { cube::Finish(MSOPGEN_OP(Matmul), handle_); }

  // The 910B needs no local workspace, and only callbacks read the next three.
  void SetLocalWorkspace(const LocalTensor<uint8_t>&) {}
  void SetUserDefInfo(uint64_t) {}
  template <class T>
  void SetSelfDefineData(const T&) {}
  void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
  uint8_t GetSubBlockIdx() const { return sub_block_ < 0 ? IndexInBlock() : sub_block_; }

#define MSOPGEN_REFUSED_METHOD(name) \
  template <typename... Arguments>   \
  MSOPGEN_API void name(const Arguments&...) { NotEmulated(MSOPGEN_HERE, "Matmul::" #name); }
  MSOPGEN_REFUSED_METHOD(SetSparseIndex)
  MSOPGEN_REFUSED_METHOD(SetAntiQuantScalar)
  MSOPGEN_REFUSED_METHOD(SetAntiQuantVector)
#undef MSOPGEN_REFUSED_METHOD

  cube::Handle handle_;  // for the emulator

 private:
  int16_t sub_block_ = -1;
};

// Each object may be followed by its tiling.
template <bool is_client, typename... Arguments>
MSOPGEN_API void RegisterMatmuls(const void* workspace, Arguments&&... arguments) {
  const Op op = MSOPGEN_OP(REGIST_MATMUL_OBJ);
  if constexpr (is_client) cube::BecomeClient(op, workspace);
  cube::Handle* last = nullptr;
  const auto add = [&](auto& argument) {
    if constexpr (std::is_base_of_v<MatmulBase, std::decay_t<decltype(argument)>>) {
      cube::Register(op, *(last = &argument.handle_));
    } else {
      cube::Initialise(op, *last, argument);
    }
  };
  (add(arguments), ...);
}

}  // namespace emu

template <class A, class B, class C, class Bias = C, const auto& config = emu::CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>,
          template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy>
class MatmulImpl : public emu::MatmulBase {
  using Chosen = Policy<config, MatmulImpl, A, B, C, Bias>;
  using Result = typename C::T;
  static const emu::MatmulKind* Kind() {
    static constexpr emu::MatmulKind kind = {
        emu::kMatrixKindOf<A>,    emu::kMatrixKindOf<B>,
        emu::kMatrixKindOf<C>,    emu::kMatrixKindOf<Bias>,
        emu::ConstantsOf(config), std::is_same_v<Chosen, typename Chosen::Self> ? Chosen::kPolicy : emu::Policy::kOwn,
        Callbacks::kIsUsed};
    return &kind;
  }
  static GlobalTensor<Result> At(emu::Global global) {
    GlobalTensor<Result> tensor;
    tensor.global_ = global;
    return tensor;
  }

 public:
  using AType = A;
  using BType = B;
  using CType = C;
  using BiasType = Bias;

  MatmulImpl() : MatmulBase(Kind()) {}

  template <template <typename> class Tensor>
  MSOPGEN_API void SetTensorA(const Tensor<typename A::T>& tensor, bool transposed = false) {
    emu::cube::UseTensor(MSOPGEN_OP(SetTensorA), handle_, emu::cube::kA, tensor, transposed);
  }
  template <template <typename> class Tensor>
  MSOPGEN_API void SetTensorB(const Tensor<typename B::T>& tensor, bool transposed = false) {
    emu::cube::UseTensor(MSOPGEN_OP(SetTensorB), handle_, emu::cube::kB, tensor, transposed);
  }
  template <template <typename> class Tensor>
  MSOPGEN_API void SetBias(const Tensor<typename Bias::T>& tensor) {
    emu::cube::UseTensor(MSOPGEN_OP(SetBias), handle_, emu::cube::kBias, tensor);
  }
  MSOPGEN_API void SetTensorA(typename A::T value) {
    emu::cube::UseScalar(MSOPGEN_OP(SetTensorA), handle_, emu::cube::kA, emu::Scalar(value));
  }
  MSOPGEN_API void SetTensorB(typename B::T value) {
    emu::cube::UseScalar(MSOPGEN_OP(SetTensorB), handle_, emu::cube::kB, emu::Scalar(value));
  }

  template <bool sync = true, template <typename> class Tensor>
  MSOPGEN_API void IterateAll(const Tensor<Result>& c, uint8_t atomic = 0, bool sequential = false, bool wait = false,
                              bool fake = false) {
    emu::cube::DeliverAll(MSOPGEN_OP(IterateAll), handle_, {c, sync, atomic, sequential, wait}, fake);
  }
  template <bool sync = true, template <typename> class Tensor>
  MSOPGEN_API void GetTensorC(const Tensor<Result>& c, uint8_t atomic = 0, bool sequential = false) {
    emu::cube::DeliverTile(MSOPGEN_OP(GetTensorC), handle_, {c, sync, atomic, sequential});
  }
  template <bool sync = true>
  MSOPGEN_API void GetTensorC(const GlobalTensor<Result>& c, const LocalTensor<Result>& local, uint8_t atomic = 0,
                              bool sequential = false) {
    const emu::Anywhere also = local;
    emu::cube::DeliverTile(MSOPGEN_OP(GetTensorC), handle_, {c, sync, atomic, sequential}, &also);
  }
  template <bool sync = true>
  MSOPGEN_API GlobalTensor<Result> GetTensorC(uint8_t = 0, bool = false) {
    return At(emu::cube::TakeTile(MSOPGEN_OP(GetTensorC), handle_));
  }
  MSOPGEN_API void AsyncGetTensorC(const LocalTensor<Result>& c) {
    emu::cube::DeliverTile(MSOPGEN_OP(GetTensorC), handle_, {c, false, 0, true});
  }

  template <bool sync = true, bool wait = false, template <typename> class Tensor>
  MSOPGEN_API void IterateBatch(const Tensor<Result>& c, uint32_t first, uint32_t second, bool sequential,
                                uint32_t strideA = 0, uint32_t strideB = 0, uint32_t = 0, bool adds = false,
                                uint8_t atomic = 0) {
    emu::cube::DeliverBatches(MSOPGEN_OP(IterateBatch), handle_, {c, sync, atomic, sequential, wait},
                              {first, second, strideA, strideB, adds});
  }
#define MSOPGEN_BATCH_RESULT(name)                                                                 \
  template <bool sync = true>                                                                      \
  MSOPGEN_API GlobalTensor<Result> name(uint32_t a, uint32_t b, bool = false) {                    \
    return At(emu::cube::TakeBatches(MSOPGEN_OP(GetBatchTensorC), handle_, a, b, nullptr));        \
  }                                                                                                \
  template <bool sync = true>                                                                      \
  MSOPGEN_API void name(const LocalTensor<Result>& c, uint32_t a, uint32_t b, bool = false) {      \
    const emu::Anywhere to = c;                                                                    \
    emu::cube::TakeBatches(MSOPGEN_OP(GetBatchTensorC), handle_, a, b, &to);                       \
  }
  MSOPGEN_BATCH_RESULT(GetBatchTensorC)
  MSOPGEN_BATCH_RESULT(GetBatchC)
#undef MSOPGEN_BATCH_RESULT
};

// On a vector core it stands for the client and its server together.
template <class A, class B, class C, class Bias = C, const auto& config = emu::CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>,
          template <const auto&, typename...> class Policy = Impl::Detail::MatmulPolicy>
using Matmul = MatmulImpl<A, B, C, Bias, config, Callbacks, Policy>;

// The first toolkits' kernels prepare the system's workspace themselves. Here it holds no messages.
inline void clearWorkspace(uint8_t*) {}

}  // namespace AscendC

namespace matmul {
using namespace AscendC;
}

// ASCENDC_CUBE_ONLY is defined after this header has been read. Unless it is, its name expands to itself.
#define MSOPGEN_TEXT_OF(...) #__VA_ARGS__
#define MSOPGEN_EXPANDED_TEXT_OF(...) MSOPGEN_TEXT_OF(__VA_ARGS__)
#define MSOPGEN_HAS_CLIENTS (MSOPGEN_EXPANDED_TEXT_OF(ASCENDC_CUBE_ONLY)[0] == 'A')
// The kind of core that does not drive the objects goes no further.
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                              \
  {                                                                                          \
    if (g_coreType == (MSOPGEN_HAS_CLIENTS ? ::AscendC::AIC : ::AscendC::AIV)) return;       \
    ::AscendC::emu::RegisterMatmuls<MSOPGEN_HAS_CLIENTS>(workspace, __VA_ARGS__);            \
  }
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ

#endif
