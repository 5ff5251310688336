// Plans a formula for its kernel. Results whose shapes agree in this call share a pass, and a pass whose tiles hold
// whole rows uses their statistics at once. What a later pass needs waits in the workspace.
#ifndef MSOPGEN_FORMULA_PLANNER_H_
#define MSOPGEN_FORMULA_PLANNER_H_

#include <numeric>

#include "formula_passes.h"
#include "formula_slabs.h"
#include "split.h"

namespace msopgen {
namespace formula {

class Planner : public Passes {
 public:
  // A kernel that may call SyncAll must have a workspace, even in a call that does not.
  MSOPGEN_ONCE Planner(host::Node& node, gert::TilingContext* context, int64_t workspace, bool may_wait)
      : Passes(node, context, workspace), may_wait_(may_wait) {
    const host::Platform platform = host::PlatformOf(context);
    // Select takes 8 KiB of the Unified Buffer for itself.
    chip_ = {static_cast<int64_t>(platform.cores), static_cast<int64_t>(platform.buffer_bytes) - 8 * 1024 - 256, false,
             false, false};
#ifdef MSOPGEN_HAS_PLATFORM
    if (context->GetPlatformInfo() == nullptr) return;
    const auto version = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetSocVersion();
    chip_.moves_bytes = version != platform_ascendc::SocVersion::ASCEND310P;
    chip_.is_910b = chip_.moves_bytes && version != platform_ascendc::SocVersion::ASCEND310B;
    chip_.shares_terms = chip_.is_910b;
#endif
  }

  // In the order in which they can be computed.
  MSOPGEN_ONCE Job& Give(int64_t number, const Place& to, const std::vector<Reading>& operands, const Needs& needs) {
    jobs_.push_back(Job{number, to, operands, needs});
    return jobs_.back();
  }

  // A dynamic port's tensors, joined before the first pass: in that output, or else in the workspace.
  MSOPGEN_ONCE Place Members(MembersPlan* plan, const Place& port, const host::Port& input, int64_t axis,
                             const Place* output = nullptr) {
    std::vector<Dims> parts;
    for (const rules::Shape& shape : node_.ShapesOf(context_, input)) parts.push_back(shape.Dims());
    const Dims dims = Joined(parts, axis);
    const bool is_direct = output && memories_[output->memory].is_present;
    const Place joined =
        is_direct ? Output(*output, dims).Reshape(dims) : Temporary(dims, memories_[port.memory].dtype);
    if (!HasAxis(dims, &axis)) return joined;
    plan->rows = Count(Dims(dims.begin(), dims.begin() + axis));
    plan->row_size = Count(Dims(dims.begin() + axis, dims.end()));
    plan->count = static_cast<uint32_t>(parts.size());
    plan->axis = static_cast<uint32_t>(axis);
    plan->tensor = Locate(joined.memory, &plan->offset);
    cores_ = chip_.is_910b ? std::max<int64_t>(std::min(chip_.cores, Count(dims) / 1024), 1) : 1;
    has_members_ = true;
    return joined;
  }

  // The result that was given last reads these two in place of its operands.
  MSOPGEN_ONCE void GiveToCube(ProductPlan* plan, const Place& result, const Place& left, const Place& right) {
    jobs_.back().product = plan;
    jobs_.back().operands = {{0, 0, left}, {0, 0, right}};
    plan->tensor = Locate(result.memory, &plan->offset);
    for (FactorPlan* factor : {&plan->left, &plan->right}) {
      const Place& side = factor == &plan->left ? left : right;
      factor->tensor = Locate(side.memory, &factor->offset);
      factor->offset += side.layout.offset * memories_[side.memory].ElementBytes();
    }
  }

  // Each block is then a cube and two vector cores.
  void LaunchWithCubes() { has_cube_ = true; }

  // The kernel has room for the lookups of any passes.
  template <size_t kPasses, size_t kAccesses>
  void Finish(PlanHead* head, PassPlan (&passes)[kPasses], Access (&accesses)[kAccesses], Lookup* lookups = nullptr) {
    Finish(head, passes, kPasses, accesses, kAccesses, lookups);
  }

 private:
  MSOPGEN_ONCE void Finish(PlanHead* head, PassPlan* passes, size_t pass_count, Access* accesses, size_t access_count,
                           Lookup* lookups) {
    for (Job& job : jobs_) Settle(&job);
    DropUnused();
    std::vector<Draft> drafts;
    const auto fits = [&] {
      size_t streams = 0;
      for (const Draft& draft : drafts) streams += draft.streams.size();
      return drafts.size() <= pass_count && streams <= access_count;
    };
    const Dims starts = starts_;
    const int64_t reserved = workspace_bytes_;
    int64_t bytes = DraftPasses(&drafts);
    if (!fits() && chip_.shares_terms) {  // the plan is shorter where each reduction stays with one core
      chip_.shares_terms = false, starts_ = starts, workspace_bytes_ = reserved;
      bytes = DraftPasses(&drafts);
    }
    if (!fits()) {
      Fail("with these shapes, its plan outgrows the chip's stack: "
           "split the formula into several operators, or use `-c aicpu`");
    }
    if (!node_.Require(error.empty(), error)) return;

    const bool depends =
        may_wait_ && std::any_of(drafts.begin(), drafts.end(), [](const Draft& each) { return each.plan.waits; });
    // The 310P merges a short run with its neighbours, which another pass may write.
    const bool is_serial = std::any_of(drafts.begin(), drafts.end(), [](const Draft& each) { return each.is_serial; });
    *head = {static_cast<uint32_t>(RoundUp(bytes, kBlockBytes)), static_cast<uint32_t>(drafts.size())};
    size_t accessed = 0, looked_up = 0;
    if ((depends || is_serial) && !chip_.is_910b) {
      // An input that changes is one tensor under two names, and joined members have no rows of their own.
      const bool overwrites = std::any_of(jobs_.begin(), jobs_.end(), [](const Job& job) { return job.overwrites; });
      CutIntoSlabs(&drafts, memories_, overwrites || has_members_ ? 1 : chip_.cores);
    }
    for (Draft& draft : drafts) {
      cores_ = std::max<int64_t>(cores_, draft.plan.cores);
      draft.plan.first_access = static_cast<uint16_t>(accessed);
      draft.plan.loads = static_cast<uint16_t>(draft.loads);
      draft.plan.stores = static_cast<uint16_t>(draft.streams.size() - draft.loads);
      passes[&draft - drafts.data()] = draft.plan;
      for (Stream& stream : draft.streams) {
        if (stream.access.lookup != 0) {
          lookups[looked_up] = stream.lookup;
          stream.access.lookup = static_cast<uint8_t>(++looked_up);
        }
        accesses[accessed++] = stream.access;
      }
    }
    for (size_t i = 0; i < drafts.size(); ++i) passes[i].waits &= cores_ > 1 && chip_.is_910b;
    context_->SetBlockDim(static_cast<uint32_t>(has_cube_ ? CeilDiv(cores_, 2) : cores_));
    const int64_t system = 16 << 20;  // what the kernel skips, even on a chip whose platform reports less
    node_.SetWorkspace(context_, may_wait_ ? static_cast<size_t>(system + workspace_bytes_) : 0);
    if (depends && cores_ > 1 && chip_.is_910b) StartTogether(context_, 0);
  }

  // Gives the bytes of the Unified Buffer that the passes take.
  MSOPGEN_ONCE int64_t DraftPasses(std::vector<Draft>* drafts) {
    groups_.clear();
    drafts->clear();
    if (error.empty()) Arrange();
    int64_t bytes = has_members_ ? 64 * 1024 : kBlockBytes;
    for (size_t i = 0, met = 0; i < groups_.size() && error.empty(); ++i) {
      drafts->emplace_back();
      bytes = std::max(bytes, Plan(groups_[i], i, &drafts->back()));
      drafts->back().plan.waits = Follows(i, met) || (i == 0 && has_members_);
      for (const Job* job : groups_[i]) {
        if (job->product == nullptr) continue;
        job->product->pass = static_cast<uint32_t>(drafts->size() - 1);
        cores_ = std::max<int64_t>(cores_, job->product->cores);
      }
      if (drafts->back().plan.waits) met = i;
      if (drafts->back().plan.leaves_parts) {
        drafts->push_back(Combining(&drafts->back()));
        drafts->back().plan.waits = true;
        met = i;
        bytes = std::max(bytes, Buffers(&drafts->back(), chip_).Fit());
      }
    }
    return bytes;
  }

  // Whether a pass must wait for one of those from `first` on.
  MSOPGEN_ONCE bool Follows(size_t pass, size_t first) const {
    for (size_t i = first; i < pass; ++i) {
      for (const Job* earlier : groups_[i]) {
        for (const Job* job : groups_[pass]) {
          if (job->overwrites || job->to.memory == earlier->to.memory || Reads(*job, earlier->to.memory)) return true;
        }
      }
    }
    return false;
  }

  // Cores that wait for one another could deadlock with another stream's. Older toolkits cannot prevent that.
  template <typename Context>
  static auto StartTogether(Context* context, int) -> decltype(void(context->SetScheduleMode(1))) {
    context->SetScheduleMode(1);
  }
  static void StartTogether(void*, long) {}

  MSOPGEN_ONCE void Settle(Job* job) {
    const Memory& memory = memories_[job->to.memory];
    job->dims = Reduces(*job) ? memory.terms : job->to.dims();
    job->reduced = Reduces(*job) ? memory.reduced : Flags("a scan", job->dims, Dims(job->scans, job->scan_axis), false);
    int64_t terms = 1;
    for (size_t axis = 0; axis < job->dims.size() && terms <= kMostPositions; ++axis) {
      terms *= job->reduced[axis] ? std::min(job->dims[axis], kMostPositions + 1) : 1;
    }
    if (job->counts && terms > kMostPositions) {
      Fail("a count in shape " + Text(job->dims) + " takes more than 30 bits: call it on smaller parts");
    }
    if (job->product) return;
    for (Reading& operand : job->operands) operand.place = operand.place.BroadcastTo(job->dims);
    // What is staged as its transpose is walked in the order in which it is stored.
    const size_t rank = job->dims.size();
    const Dims& strides = job->to.layout.strides;
    if (!memory.is_transposed || strides.back() == 1) return;
    Dims order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[rank - 1], order[rank - 2]);
    job->to = job->to.Transpose(order);
    job->dims = job->to.dims();
    for (Reading& operand : job->operands) operand.place = operand.place.Transpose(order);
  }

  // Those that lead to no output, such as the sides of a product that need no staging.
  MSOPGEN_ONCE void DropUnused() {
    for (auto job = jobs_.end(); job != jobs_.begin();) {
      const int64_t to = (--job)->to.memory;
      const auto reads = [to](const Job& later) { return Reads(later, to); };
      const bool is_used = memories_[to].port >= 0 ? memories_[to].is_present : std::any_of(job, jobs_.end(), reads);
      if (!is_used || Count(job->to.dims()) == 0) job = jobs_.erase(job);
    }
  }

  // Each job joins the first pass that can take it. Inputs change last, and together, so that all read their old
  // values.
  MSOPGEN_ONCE void Arrange() {
    Group last;
    size_t last_earliest = 0;
    for (const Job& job : jobs_) {
      size_t earliest = 0;
      for (size_t i = 0; i < groups_.size(); ++i) {
        for (const Job* other : groups_[i]) {
          const bool may_share = Reduces(*other) && !other->product && !job.product;
          if (Reads(job, other->to.memory)) earliest = std::max(earliest, may_share ? i : i + 1);
          if (other->to.memory == job.to.memory && job.to.id_memory != kNoMemory) earliest = i + 1;
        }
      }
      if (job.is_apart) earliest = groups_.size();
      if (job.overwrites) last.push_back(&job), last_earliest = std::max(last_earliest, earliest);
      if (job.product) {
        groups_.resize(std::max(groups_.size(), earliest + 1));
        groups_[earliest].push_back(&job);
        last_earliest = std::max(last_earliest, earliest + 1);
      } else if (!job.overwrites) {
        Assign(Group{&job}, earliest);
      }
    }
    if (!last.empty()) Assign(last, std::max(last_earliest + 1, groups_.size()) - 1);
  }

  MSOPGEN_ONCE void Assign(const Group& jobs, size_t earliest) {
    for (size_t i = earliest; i <= groups_.size(); ++i) {
      Group group = i < groups_.size() ? groups_[i] : Group();
      group.insert(group.end(), jobs.begin(), jobs.end());
      Draft draft;
      if (Plan(group, kTrial, &draft) == 0) continue;
      groups_.resize(std::max(groups_.size(), i + 1));
      groups_[i] = group;
      return;
    }
    Fail(jobs.size() > 1 ? "the inputs that change in place must have one shape"
                         : "its tensors have too many axes, or do not fit in the Unified Buffer: "
                           "join axes, split the formula into several operators, or use `-c aicpu`");
  }

  const bool may_wait_;
  std::vector<Job> jobs_;
  int64_t cores_ = 1;
  bool has_members_ = false, has_cube_ = false;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PLANNER_H_
