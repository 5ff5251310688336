// Plans a formula for the kernel: which cores take what, and how long a tile can be with the buffers that it needs.
#ifndef MSOPGEN_FORMULA_PLANNER_H_
#define MSOPGEN_FORMULA_PLANNER_H_

#include "formula_math.h"
#include "formula_plan.h"
#include "formula_schedule.h"
#include "node.h"
#include "split.h"

namespace msopgen {
namespace formula {

template <typename Result, typename Value>
Result To(Value value) { return static_cast<Result>(value); }

// A port of the node.
struct Tensor {
  explicit operator bool() const { return extent.tensors > 0; }

  // Whether its dtype is one of these. An absent tensor fits any.
  bool Is(std::initializer_list<ge::DataType> dtypes) const {
    return !*this || std::find(dtypes.begin(), dtypes.end(), dtype) != dtypes.end();
  }

  int64_t ElementBytes() const {
    return !*this ? 0 : Is({ge::DT_FLOAT, ge::DT_INT32}) ? 4 : Is({ge::DT_INT8, ge::DT_UINT8, ge::DT_BOOL}) ? 1 : 2;
  }

  host::Extent extent;
  ge::DataType dtype;
};

class Planner {
 public:
  // A kernel that may call SyncAll must have a workspace, even in a call that reduces nothing.
  Planner(host::Node& node, gert::TilingContext* context, bool has_workspace)
      : node_(node), context_(context), has_workspace_(has_workspace) {}

  Tensor Read(const host::Port& port) {
    Tensor tensor = {node_.ExtentOf(context_, port), ge::DT_UNDEFINED};
    if (!tensor) return tensor;
    const auto* desc = port.is_input ? context_->GetInputDesc(port.first) : context_->GetOutputDesc(port.first);
    if (desc != nullptr) tensor.dtype = desc->GetDataType();
    return tensor;
  }

  template <typename T>
  T Fit(const char* name, int64_t value) { return schedule_.Fit<T>(name, value); }

  void Fail(const std::string& problem) { schedule_.Fail(problem); }

  // The kernel takes these in the same order.
  void Send(int32_t value) { scalars_.push_back(value); }
  void Send(bool value) { scalars_.push_back(value ? 1 : 0); }
  void Send(float value) { Send(detail::BitsAs<int32_t>(value)); }

  int64_t Input(const Tensor& tensor, bool changes = false) {
    element_bytes_.push_back(Note(tensor));
    return schedule_.Input(tensor.extent.name.c_str(), tensor.extent.dims, changes);
  }

  int64_t Reduce(const char* name, const Dims& axes, bool keep_dims, bool may_be_empty, const Dims& from) {
    element_bytes_.push_back(4);
    outputs_.emplace_back();
    return schedule_.Reduce(name, from, axes, keep_dims, may_be_empty);
  }

  void Map(const Dims& from, std::initializer_list<const Tensor*> outputs) {
    std::vector<Operand> present;
    outputs_.emplace_back();
    for (const Tensor* output : outputs) {
      outputs_.back().push_back(Note(*output));
      if (output->Is({ge::DT_FLOAT16})) scratch_tensors_ = std::max<int64_t>(scratch_tensors_, 1);
      if (*output) present.push_back(Operand{output->extent.name.c_str(), output->extent.dims, false});
    }
    schedule_.Map(from, present);
  }

  // The most tensors that the formula's steps have live at once, and the most that one of its functions overwrites.
  void Hold(int64_t work_tensors, int64_t scratch_tensors) {
    work_tensors_ = work_tensors;
    scratch_tensors_ = std::max(scratch_tensors_, scratch_tensors);
  }

  void Finish(int64_t* plan, size_t length) {
    for (const Pass& pass : schedule_.passes) {
      if (pass.axes.size() > kMaxAxes) schedule_.Fail("the tensors have too many axes");
    }
    if (!node_.Require(schedule_.error.empty(), schedule_.error)) return;
    const host::Platform platform = host::PlatformOf(context_);
    ShareOut(static_cast<int64_t>(platform.cores));
    // How many tables a pass needs depends on its tiles, so the capacity only ever shrinks until everything fits.
    const int64_t room = static_cast<int64_t>(platform.buffer_bytes) - kReserved;
    for (int64_t capacity = kLongestTile;;) {
      Lay(capacity);
      const int64_t tensors = words_[kWorkTensors] + words_[kScratchTensors] + words_[kKeptTensors];
      const int64_t element_bytes = 2 * words_[kInBytes] + 2 * words_[kOutBytes] + 4 * tensors;
      const int64_t fitting = room / element_bytes / kTileUnit * kTileUnit;
      if (fitting >= capacity) break;
      if (!node_.Require(fitting > 0, "the formula's tensors do not fit in the Unified Buffer")) return;
      capacity = fitting;
    }
    if (!node_.Require(words_.size() <= length, "the plan outgrew the tiling data: run `msopgen update`")) return;
    std::fill(std::copy(words_.begin(), words_.end(), plan), plan + length, 0);
    context_->SetBlockDim(static_cast<uint32_t>(words_[kCores]));
    node_.SetWorkspace(context_, has_workspace_ ? static_cast<size_t>(kSystemWorkspace + workspace_) : 0);
    if (schedule_.Reduces() && batches_ == 0) StartTogether(context_, 0);
  }

 private:
  enum : int64_t {
    kTileUnit = 256,
    kLongestTile = 63 * kTileUnit,  // an instruction repeats at most 255 times
    kLeastShare = 1024,             // elements that are worth a core
    kReserved = 9 * 1024,           // Select takes 8 KiB of the Unified Buffer for itself
    kSystemWorkspace = 16 << 20,    // what the kernel skips, even on a chip whose platform reports less
    kReductionTensors = 3,
    kBlock = 32,
  };

  // Cores that wait for one another could deadlock with another stream's. Older toolkits cannot prevent that.
  template <typename Context>
  static auto StartTogether(Context* context, int) -> decltype(void(context->SetScheduleMode(1))) {
    context->SetScheduleMode(1);
  }
  static void StartTogether(void*, long) {}

  bool CoresCanWait() const {
#ifdef MSOPGEN_HAS_PLATFORM
    if (context_->GetPlatformInfo() == nullptr) return false;
    const platform_ascendc::PlatformAscendC chip(context_->GetPlatformInfo());
    return chip.GetSocVersion() == platform_ascendc::SocVersion::ASCEND910B;
#else
    return false;
#endif
  }

  int64_t Note(const Tensor& tensor) {
    // Narrow integers and bools are cast in several steps.
    if (tensor.Is({ge::DT_INT8, ge::DT_UINT8, ge::DT_INT16, ge::DT_BOOL})) scratch_tensors_ = 3;
    return tensor.ElementBytes();
  }

  // Whole batches need no waiting, so they are preferred unless they leave half of the cores idle.
  void ShareOut(int64_t cores) {
    int64_t largest = 1;
    for (const Pass& pass : schedule_.passes) largest = std::max(largest, pass.results * pass.terms);
    cores_ = std::min(cores, CeilDiv(largest, kLeastShare));
    if (!schedule_.Reduces() && !schedule_.Overwrites()) return;
    const int64_t batches = schedule_.Batches();
    int64_t usable = std::min(cores_, batches);
    const bool can_wait = CoresCanWait();
    for (size_t i = 0; i < outputs_.size() && !can_wait; ++i) {
      // The 310P writes no less than a block.
      const int64_t each = schedule_.passes[i].results / batches;
      if (outputs_[i].empty() || each == 0) continue;
      usable = std::min(usable, std::max<int64_t>(batches / CeilDiv(kBlock, each), 1));
    }
    if (can_wait && 2 * usable <= cores_ && !schedule_.Overwrites()) return;
    batches_ = batches;
    cores_ = usable;
  }

  void Lay(int64_t capacity) {
    words_.assign(kHeadWords, 0);
    words_[kCores] = batches_ > 0 ? cores_ : 1;
    words_[kBatches] = batches_;
    words_[kCapacity] = capacity;
    words_[kOutBytes] = schedule_.Reduces() ? 4 : 1;
    words_[kWorkTensors] = work_tensors_;
    words_[kScratchTensors] = scratch_tensors_;
    words_.insert(words_.end(), scalars_.begin(), scalars_.end());
    workspace_ = 0;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const Pass& pass = schedule_.passes[i];
      Dims bytes;
      for (int64_t operand : pass.operands) bytes.push_back(element_bytes_[operand]);
      const int64_t parts = LayPass(pass, bytes, outputs_[i], batches_ == 0, pass.terms);
      if (!outputs_[i].empty()) continue;
      if (parts == 1) {
        words_.insert(words_.end(), kPassWords + kPortWords, 0);
      } else {
        const Pass parted = {{}, {Axis{parts, {pass.results, 0}}, Axis{pass.results, {1, 1}}}, pass.results, parts};
        LayPass(parted, {4}, {}, false, pass.terms);
      }
    }
  }

  // Gives the number of parts.
  int64_t LayPass(const Pass& pass, const Dims& operand_bytes, const Dims& output_bytes, bool may_part, int64_t terms) {
    const int64_t share = CeilDiv(std::max<int64_t>(pass.results * pass.terms, 1), cores_ * kTileUnit) * kTileUnit;
    Cut cut = pass.CutFor(batches_ > 0 ? words_[kCapacity] : std::min(words_[kCapacity], share));
    // Copies are fastest when tiles start on a block.
    if (cut.chunk >= 4 * kBlock && cut.chunk < pass.axes[cut.axis].size) cut.chunk -= cut.chunk % kBlock;
    int64_t groups = 1, steps = 1;
    for (size_t axis = 0; axis <= cut.axis; ++axis) {
      (pass.axes[axis].reduced() ? steps : groups) *= CeilDiv(pass.axes[axis].size, axis == cut.axis ? cut.chunk : 1);
    }
    const bool reduces = output_bytes.empty();
    const int64_t parts = may_part && groups > 0 ? std::max<int64_t>(std::min(steps, cores_ / groups), 1) : 1;
    if (batches_ == 0) Raise(kCores, std::min(cores_, groups * parts));

    int64_t kept = reduces ? static_cast<int64_t>(kReductionTensors) : 0;
    Dims head(kPassWords, 0);
    head[kRank] = static_cast<int64_t>(pass.axes.size());
    head[kCutAxis] = static_cast<int64_t>(cut.axis);
    head[kChunk] = cut.chunk;
    head[kParts] = parts;
    head[kDivisor] = detail::BitsAs<int32_t>(parts > 1 ? 1.0f : static_cast<float>(terms));
    head[kResultAxes] = AxesOf(pass, operand_bytes.size());
    head[kResultOffset] = workspace_;
    head[kResultTable] = HasBefore(pass, cut, head[kResultAxes]) ? kept++ : kNone;
    head[kOperands] = static_cast<int64_t>(operand_bytes.size());
    for (size_t axis = 0; axis < pass.axes.size(); ++axis) head[kSizes + axis] = pass.axes[axis].size;
    int64_t in_bytes = 0, out_bytes = 0;
    for (size_t i = 0; i < operand_bytes.size(); ++i) {
      const int64_t axes = AxesOf(pass, i);
      const bool gathers = HasBefore(pass, cut, axes) || HasBefore(pass, cut, ~axes);
      head.insert(head.end(), {operand_bytes[i] == 0 ? kNone : axes, gathers ? kept++ : kNone});
      in_bytes += operand_bytes[i];
    }
    for (int64_t bytes : output_bytes) {
      head.insert(head.end(), {bytes == 0 ? kNone : head[kResultAxes], kNone});
      out_bytes += bytes;
    }
    words_.insert(words_.end(), head.begin(), head.end());
    Raise(kInBytes, in_bytes);
    Raise(kOutBytes, out_bytes);
    Raise(kKeptTensors, kept);
    Raise(kScratchTensors, kept > 0 ? 2 : 0);
    if (reduces) workspace_ += CeilDiv(4 * parts * pass.results + (cores_ + 1) * kBlock, 512) * 512;
    return parts;
  }

  void Raise(Head word, int64_t value) { words_[word] = std::max(words_[word], value); }

  static int64_t AxesOf(const Pass& pass, size_t position) {
    int64_t axes = 0;
    for (size_t axis = 0; axis < pass.axes.size(); ++axis) {
      if (pass.axes[axis].strides[position] != 0) axes |= int64_t{1} << axis;
    }
    return axes;
  }

  // Whether, within a tile, one of these axes comes before one that is not among them.
  static bool HasBefore(const Pass& pass, const Cut& cut, int64_t axes) {
    bool seen = false;
    for (size_t axis = cut.chunk > 1 ? cut.axis : cut.axis + 1; axis < pass.axes.size(); ++axis) {
      const bool among = (static_cast<uint64_t>(axes) >> axis & 1) != 0;
      if (seen && !among) return true;
      seen = seen || among;
    }
    return false;
  }

  host::Node& node_;
  gert::TilingContext* context_;
  bool has_workspace_;
  Schedule schedule_;
  Dims scalars_;
  Dims element_bytes_;         // of each operand; 0 for an absent one
  std::vector<Dims> outputs_;  // the same for each pass's outputs, of which a reduction has none
  int64_t work_tensors_ = 0;
  int64_t scratch_tensors_ = 0;
  int64_t cores_ = 1;
  int64_t batches_ = 0;
  int64_t workspace_ = 0;
  Dims words_;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PLANNER_H_
