// What the API's templates ask of the emulator's core, which is compiled once and knows no C++ element type.
#ifndef MSOPGEN_EMULATED_CORE_H_
#define MSOPGEN_EMULATED_CORE_H_

#include "numbers.h"
#include "parameters.h"

// An API function is never inlined, so its return address is a place in the user's code. A default argument could give
// the place too, but kernels pass these functions as template arguments, which needs their exact signatures.
#define MSOPGEN_API __attribute__((noinline))
// For an estimate, the kernel's basic blocks are counted. An access to an element is not one of them.
#if __has_attribute(no_sanitize_coverage)
#define MSOPGEN_ACCESSOR MSOPGEN_API __attribute__((no_sanitize_coverage))
#else
#define MSOPGEN_ACCESSOR MSOPGEN_API
#endif
#define MSOPGEN_HERE __builtin_return_address(0)
#define MSOPGEN_OP(name) \
  ::AscendC::emu::Op { ::AscendC::emu::Call::k##name, MSOPGEN_HERE }

namespace AscendC::emu {

using Site = const void*;

enum class Call : uint16_t {
#define CALL(name, ...) k##name,
#include "calls.inc"
#undef CALL
};

struct Op {
  Call call;
  Site site;
};

constexpr int32_t kNowhere = -1;

struct Local {
  uint32_t at = 0;            // in its buffer's memory
  int32_t buffer = kNowhere;  // the buffer that it was cut from
};

struct Global {
  uint8_t* at = nullptr;
  int32_t region = kNowhere;  // the allocation that it points into
  uint8_t uncached = 0;       // the CacheRwMode in which it passes L2 by
};

// A local tensor, or a scalar.
struct Operand {
  enum Kind : uint8_t { kAbsent, kTensor, kScalar };
  Kind kind = kAbsent;
  Type type = Type::kOther;
  uint16_t bits = 8;
  Local local;
  uint32_t block_stride = 1, repeat_stride = 8;  // in blocks of 32 bytes
  uint64_t value = 0;                            // a scalar's bits
};

template <typename T>
inline Operand Scalar(const T& value) {
  Operand operand{Operand::kScalar, kTypeOf<T>, kBitsOf<T>};
  __builtin_memcpy(&operand.value, &value, sizeof(T) < 8 ? sizeof(T) : 8);
  return operand;
}

// The `mask` parameter of a repeat form: a number of leading elements, or an array of bits.
struct Mask {
  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, uint64_t>>>
  Mask(T count) : count(count) {}
  Mask(const uint64_t* bits) : bits(bits) {}
  uint64_t count = 0;
  const uint64_t* bits = nullptr;
};

// The elements that a vector call works on.
struct Lanes {
  enum Form : uint8_t {
    kCount,         // the first `mask.count`
    kCountInState,  // a count form that takes its count from the mask register
    kMask,
    kMaskInState,
  };
  Form form;
  Mask mask;
  int64_t repeats;
};

inline Lanes First(int64_t count, bool sets_mask = true) {
  return {sets_mask ? Lanes::kCount : Lanes::kCountInState, count, 0};
}
inline Lanes Repeats(Mask mask, int64_t repeats, bool sets_mask = true) {
  return {sets_mask ? Lanes::kMask : Lanes::kMaskInState, mask, repeats};
}

// The launch. A core has an index among all those of its kind, and among those of its block.
bool OnCore();  // and not in the host's code
uint32_t BlockIndex();
uint32_t BlockCount();
uint32_t CoreIndex();
uint32_t IndexInBlock();
uint32_t CoresInBlock();
uint64_t TilingKey();
uint32_t UnifiedBufferBytes();
uint64_t Ticks();
uint8_t* const* Arguments();
uint8_t* UserWorkspace(uint8_t* whole);
uint8_t* SystemWorkspace();
[[noreturn]] void NotEmulated(Site site, const char* name);
[[noreturn]] void StopUnwritten(Site site);

// Tensors. A shape is kept by its number, so that a tensor stays cheap to copy.
Global Locate(const void* address);
uint32_t KeepShape(const ShapeInfo& shape);
ShapeInfo KeptShape(uint32_t number);
void ReadScalar(Site site, Local tensor, uint32_t index, uint32_t size, Type type, void* value);
void WriteScalar(Site site, Local tensor, uint32_t index, uint32_t size, Type type, const void* value);
void ReadScalar(Site site, const Global& tensor, uint64_t index, uint32_t size, Type type, void* value,
                bool cached = true);
void WriteScalar(Site site, const Global& tensor, uint64_t index, uint32_t size, Type type, const void* value,
                 bool cached = true);
void* Reference(Site site, Local tensor, uint32_t index, uint32_t size, Type type);
void* Reference(Site site, const Global& tensor, uint64_t index, uint32_t size, Type type);
uint64_t Address(Local tensor);
TPosition PositionOf(Local tensor);
TTagType& TagOf(Local tensor);
uint32_t BytesFrom(Local tensor);
uint64_t ListAddress(Site site, const void* list, uint32_t index);
const uint64_t* ListEntry(const void* list, uint32_t index);  // the rank in its low half, then the sizes
uint32_t ListSize(const void* list);

// varying.py puts this after the declaration of a variable that may be used before it is set.
enum class Filling { kPattern, kHigh, kLow };
Filling FillingOf(const char* name);
template <typename T>
__attribute__((always_inline)) inline void Vary(T& variable, const char* name) {
  using Plain = std::remove_cv_t<T>;
  if constexpr ((std::is_arithmetic_v<T> || std::is_enum_v<T>) && sizeof(T) <= 8) {
    // The pattern is already high for an unsigned number, and a flag is most often compared with 1.
    static constexpr uint64_t kBits[] = {std::is_same_v<Plain, bool> ? 0 : 0xFEFEFEFEFEFEFEFE,
                                         std::is_signed_v<T> ? 0x7E7E7E7E7E7E7E7E : 1, 0};
    Plain value;
    __builtin_memcpy(&value, kBits + static_cast<int>(FillingOf(name)), sizeof value);
    variable = value;
  }
}

// Buffers and queues. Each TPipe has a pool of all local memory.
void* CurrentPipe();
int32_t NewPipe(void* pipe);
void ResetPool(Op op, int32_t pool);
void DestroyPipe(Op op, int32_t pool, bool drains);
int32_t NewPool(Op op, int32_t parent, TPosition position, uint32_t bytes, int32_t shared_with);
Local NewBuffer(Op op, int32_t pool, TPosition position, uint32_t bytes);
Local PlaceBuffer(Op op, TPosition position, uint32_t at, uint64_t bytes);
Local PlaceAtMost(Op op, TPosition position, uint32_t at, uint32_t bytes);  // for 0, to the end of its memory
Local RestOfUnifiedBuffer(Op op);
Local PartOfBuffer(Op op, Local buffer, uint64_t offset, uint64_t bytes);
int32_t NewQueue(Op op, int32_t pool, TPosition from, TPosition to, int32_t depth, uint32_t buffers, uint32_t bytes);
// For a pool of the kernel's own, which chooses each address. A queue's first buffer makes the queue.
Local PlaceInPool(Op op, int32_t pool, TPosition position, uint32_t at, uint32_t bytes);
int32_t ExtendQueue(Op op, int32_t queue, int32_t pool, TPosition from, TPosition to, int32_t depth, uint32_t at,
                    uint32_t bytes);
uint32_t PoolStart(int32_t pool, TPosition position);
Local AllocateFrom(Op op, int32_t queue);
void Enqueue(Op op, int32_t queue, Local tensor, TPosition from, TPosition to);
Local Dequeue(Op op, int32_t queue);
void Release(Op op, int32_t queue, Local tensor);
void ReleaseEvents(Op op, int32_t queue);
int32_t QueuedTensors(int32_t queue);
int32_t IdleBuffers(int32_t queue);

// Ordering.
void Signal(Op op, HardEvent event, int32_t id);
void Await(Op op, HardEvent event, int32_t id);
TEventID FreeEventId(Op op, HardEvent event, bool take);
void ReturnEventId(HardEvent event, TEventID id);
void Barrier(Op op, pipe_t pipe);
void FlushDataCache(Op op, const Global* line);  // null for all of it
void MeetAllCores(Op op, const Global* flags, int32_t cores, bool vectors_only);
void SignalCore(Op op, const Global& flags, int32_t block, int32_t event);
void AwaitCore(Op op, const Global& flags, int32_t block, int32_t event);
void MeetGroup(Op op, const Global& flags, bool arrives, uint32_t index, uint32_t arriving, uint32_t waiting,
               uint64_t round);
void AwaitTurn(Op op);
void PassTurn(Op op);
void SetCrossFlag(Op op, int32_t mode, pipe_t pipe, int64_t flag);
void AwaitCrossFlag(Op op, int64_t flag);

// Copies.
struct Bursts {
  enum Form : uint8_t {
    kCount,   // one burst of `length` bytes, rounded down to blocks
    kBlocks,  // the length and both gaps are in blocks
    kBytes,   // the length and the gap in global memory are in bytes
  };
  Form form;
  uint64_t count, length, source_gap, destination_gap;
};
struct Padding {
  bool given = false;
  uint32_t left = 0, right = 0;  // elements
  uint64_t value = 0;
};
struct Slices {
  const SliceInfo* dims;
  uint32_t shape;
};
void CopyIn(Op op, const Operand& dst, const Global& src, const Bursts& bursts, const Padding& padding = {});
void CopyOut(Op op, const Global& dst, const Operand& src, const Bursts& bursts);
void CopyWithin(Op op, const Operand& dst, const Operand& src, const Bursts& bursts);
void CopySlices(Op op, bool inward, const Operand& local, const Global& global, Slices local_slices,
                Slices global_slices, uint32_t rank);
void CopyIn(Op op, const Operand& dst, const Global& src, const Nd2NzParams& params);
void CopyOut(Op op, const Global& dst, const Operand& src, const Nz2NdParamsFull& params);
void CopyOnCube(Op op, const Operand& dst, const Operand& src, const Bursts& bursts);
void CopyOnCube(Op op, const Operand& dst, const Operand& src, const Nd2NzParams& params);
void CopyOnCube(Op op, const Operand& dst, const Operand& src, const Bursts& bursts, const Nd2NzParams& params);
void FillGlobal(Op op, const Global& dst, uint64_t count, const Operand& value);
void UsePadValue(Op op, const Operand& value);
void UseAtomic(Op op, Type type);
void StopAtomic();
void ResetModes();  // of atomic copies and of the mask

// Vector calls. `extra` is a library function's own parameter.
void UseMaskMode(MaskMode mode);
void UseMask(Op op, Mask mask);
void UseSaturation(SaturationMode mode, bool on);
bool CountsElements(uint64_t* count);  // whether the mask register holds a count, and which
bool Saturates(SaturationMode mode);
void UseDeqScale(Op op, const VdeqInfo& info);
void Elementwise(Op op, const Operand& dst, const Operand& a, const Operand& b, const Lanes& lanes, double extra = 0);
void Convert(Op op, const Operand& dst, const Operand& src, RoundMode mode, const Lanes& lanes);
void Dequantize(Op op, const Operand& dst, const Operand& src, bool upper_half, const Lanes& lanes);
void ConvertScalar(const Operand& value, Type to, RoundMode mode, void* result);
void CompareInto(Op op, const Operand& dst, const Operand& a, const Operand& b, CMPMODE mode, const Lanes& lanes);
void SelectInto(Op op, const Operand& dst, const Operand& bits, const Operand& a, const Operand& b, SELMODE mode,
                const Lanes& lanes);
void MoveCompareMask(Op op, const Operand& tensor);
inline thread_local uint64_t last_kept = 0;  // what Compress returned
uint64_t Compress(Op op, const Operand& dst, const Operand& src, const Operand& pattern, bool counted, uint32_t count,
                  uint32_t repeats);

enum class Group : uint8_t { kPair, kBlock, kRepeat };
void ReduceGroups(Op op, ReduceType type, Group group, const Operand& dst, const Operand& src, const Lanes& lanes,
                  ReduceOrder order);
void ReduceWhole(Op op, ReduceType type, const Operand& dst, const Operand& src, const Operand& work,
                 const Lanes& lanes, bool with_index);
void LastReduction(Op op, Type type, void* value, void* index);

void CountFrom(Op op, const Operand& dst, const Operand& first, const Operand& step, const Lanes& lanes);
void SpreadToBlocks(Op op, const Operand& dst, const Operand& src, uint32_t repeats);
void MoveByOffsets(Op op, const Operand& dst, const Operand& src, const Operand& offsets, uint32_t base,
                   const Lanes& lanes);
void GatherBlocks(Op op, const Operand& dst, const Operand& src, const Operand& offsets, uint32_t repeats);
void TransposeMatrices(Op op, const Operand& dst, const Operand& src, const TransposeParamsExt& params);
Operand AtAddress(Op op, uint64_t address, Type type, uint16_t bits, Hardware space = Hardware::UB);
template <typename T>
Operand AtPointer(Op op, const T* address) {
  return AtAddress(op, reinterpret_cast<uintptr_t>(address), kTypeOf<T>, kBitsOf<T>);
}
void TransposeBlocks(Op op, const Operand* dst, const Operand* src, const TransDataTo5HDParams& params);

void SortGroups(Op op, const Operand& dst, const Operand& scores, const Operand& indices, int64_t repeats, bool whole);
void MergeLists(Op op, const Operand& dst, const Operand* lists, const MrgSort4Info& info);
const uint16_t* MergedCounts();
void MoveProposalField(Op op, const Operand& dst, const Operand& src, int64_t repeats, int32_t field);
void SplitRecords(Op op, const Operand& values, const Operand& indices, const Operand& records, int64_t repeats);

// The library's calls on `count` rows, `stride` elements apart, of which the first `length` take part.
struct Rows {
  uint32_t count, stride, length;
};
struct SoftmaxOperands {
  Operand dst, sum, max, src, exp_max, old_sum, old_max;
  bool is_dense = false;  // a row has one sum and one maximum, and not a block of each
};
struct TopOperands {
  Operand values, indices, src, src_indices, finished;
};
struct Scratch {
  Operand operand;
  uint32_t bytes = 0;
};
// What decides how much scratch a call needs. `is_variant` chooses between the two forms that some calls have.
struct Demand {
  Type type;
  Rows rows;
  bool is_variant = false, reuses = false;
};
// Returns how many bytes of the tensor the call is sure to use.
uint64_t NeedScratch(Op op, const Scratch& scratch, const Demand& demand);
void Library(Op op, const Scratch& scratch, const Operand& dst, const Operand& a, const Operand& b, uint32_t count,
             bool reuses = false, double extra = 0);
void SelectTop(Op op, const TopOperands& operands, Rows rows, int32_t k, bool largest, bool packed);
void SoftmaxRows(Op op, const SoftmaxOperands& operands, Rows rows);
void SoftmaxGradient(Op op, const Operand& dst, const Operand& grad, const Operand& src, Rows rows, bool front);
void ReduceRows(Op op, const Operand& dst, const Operand& src, Rows rows, bool along_rows);
void AccumulateRows(Op op, const Operand& dst, const Operand& last_row, const Operand& src, Rows rows, bool along_rows);
void NormalizeRows(Op op, const Operand& dst, const Operand& mean, const Operand& spread, const Operand& src,
                   const Operand& gamma, const Operand& beta, double epsilon, Rows rows, bool reciprocal_spread);
void BroadcastRows(Op op, const Operand& dst, const Operand& src, const uint32_t* dst_shape, const uint32_t* src_shape,
                   int32_t rank);
void SelectByBytes(Op op, const Operand& dst, const Operand& a, const Operand& b, const Operand& mask, Rows rows,
                   uint32_t mask_stride);
void Quantize(Op op, const Operand& dst, const Operand& src, const Operand& scale, const Operand& offset,
              uint32_t period, uint32_t count);

// Debugging. A string argument is a scalar of no known type.
void Print(const char* format, const Operand* arguments, uint32_t count);
void FailAssertion(Site site, bool stops, const char* condition, const char* format, const Operand* arguments,
                   uint32_t count);
[[noreturn]] void FailOnHost(const char* condition);
void Dump(Op op, const Operand& tensor, const Global* global, uint32_t label, uint32_t count, const ShapeInfo& shape);

}  // namespace AscendC::emu

#endif
