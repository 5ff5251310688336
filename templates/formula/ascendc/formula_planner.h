// Plans a formula for its kernel. Results whose shapes agree in this call share a pass, and a pass whose tiles hold
// whole rows uses their statistics at once. What a later pass needs waits in the workspace.
#ifndef MSOPGEN_FORMULA_PLANNER_H_
#define MSOPGEN_FORMULA_PLANNER_H_

#include "formula_passes.h"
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
             false};
#ifdef MSOPGEN_HAS_PLATFORM
    if (context->GetPlatformInfo() == nullptr) return;
    const auto version = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetSocVersion();
    chip_.moves_bytes = version != platform_ascendc::SocVersion::ASCEND310P;
    chip_.is_910b = chip_.moves_bytes && version != platform_ascendc::SocVersion::ASCEND310B;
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

  // The launch has a cube for each two vector cores, which computes that result, if any. Gives the cores that ask it
  // to.
  MSOPGEN_ONCE int64_t UseCube(const Place* result, int64_t blocks, int64_t* offset) {
    has_cube_ = true;
    if (result == nullptr) return 1;
    from_cube_ = result->memory;
    Locate(result->memory, offset);
    return cores_ = std::min(blocks, chip_.cores);
  }

  // The kernel has room for the lookups of any passes.
  template <size_t kPasses, size_t kAccesses>
  void Finish(PlanHead* head, PassPlan (&passes)[kPasses], Access (&accesses)[kAccesses], Lookup* lookups = nullptr) {
    Finish(head, passes, kPasses, accesses, kAccesses, lookups);
  }

 private:
  MSOPGEN_ONCE void Finish(PlanHead* head, PassPlan* passes, size_t pass_count, Access* accesses, size_t access_count,
                           Lookup* lookups) {
    for (Job& job : jobs_) Settle(&job);
    if (error.empty()) Arrange();
    std::vector<Draft> drafts;
    int64_t bytes = has_members_ ? 64 * 1024 : kBlockBytes;
    for (size_t i = 0, met = 0; i < groups_.size() && error.empty(); ++i) {
      drafts.emplace_back();
      bytes = std::max(bytes, Plan(groups_[i], i, &drafts.back()));
      drafts.back().plan.waits = Follows(i, met) || (i == 0 && (has_members_ || from_cube_ != kNoMemory));
      if (drafts.back().plan.waits) met = i;
      if (drafts.back().plan.parts > 1) {
        drafts.push_back(Combining(&drafts.back()));
        drafts.back().plan.waits = true;
        met = i;
        bytes = std::max(bytes, Buffers(&drafts.back(), chip_).Fit());
      }
    }
    size_t accessed = 0, looked_up = 0;
    for (const Draft& draft : drafts) accessed += draft.streams.size();
    if (drafts.size() > pass_count || accessed > access_count)
      Fail("with these shapes, its passes have too many tensors");
    if (!node_.Require(error.empty(), error)) return;

    const bool depends =
        may_wait_ && std::any_of(drafts.begin(), drafts.end(), [](const Draft& each) { return each.plan.waits; });
    // The 310P merges a short run with its neighbours, which another pass may write.
    const bool is_serial = std::any_of(drafts.begin(), drafts.end(), [](const Draft& each) { return each.is_serial; });
    *head = {static_cast<uint32_t>(RoundUp(bytes, kBlockBytes)), static_cast<uint32_t>(drafts.size())};
    accessed = 0;
    for (Draft& draft : drafts) {
      if ((depends || is_serial) && !chip_.is_910b) draft.plan.cores = 1;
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
    for (size_t i = 0; i < drafts.size(); ++i) passes[i].waits &= cores_ > 1;
    context_->SetBlockDim(static_cast<uint32_t>(has_cube_ ? CeilDiv(cores_, 2) : cores_));
    const int64_t system = 16 << 20;  // what the kernel skips, even on a chip whose platform reports less
    node_.SetWorkspace(context_, may_wait_ ? static_cast<size_t>(system + workspace_bytes_) : 0);
    if (depends && cores_ > 1) StartTogether(context_, 0);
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
    if (job->counts && terms > kMostPositions) Fail("a count in shape " + Text(job->dims) + " takes more than 30 bits");
    for (Reading& operand : job->operands) operand.place = operand.place.BroadcastTo(job->dims);
  }

  // Each job joins the first pass that can take it. Inputs change last, and together, so that all read their old
  // values.
  MSOPGEN_ONCE void Arrange() {
    Group last;
    size_t last_earliest = 0;
    for (const Job& job : jobs_) {
      if (!memories_[job.to.memory].is_present || Count(job.to.dims()) == 0 || job.to.memory == from_cube_) continue;
      size_t earliest = 0;
      for (size_t i = 0; i < groups_.size(); ++i) {
        for (const Job* other : groups_[i]) {
          if (Reads(job, other->to.memory)) earliest = std::max(earliest, Reduces(*other) ? i : i + 1);
          if (other->to.memory == job.to.memory && job.to.id_memory != kNoMemory) earliest = i + 1;
        }
      }
      if (job.is_apart) earliest = groups_.size();
      if (job.overwrites) last.push_back(&job), last_earliest = std::max(last_earliest, earliest);
      if (!job.overwrites) Assign(Group{&job}, earliest);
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
                         : "its tensors have too many axes, or do not fit in the Unified Buffer");
  }

  const bool may_wait_;
  std::vector<Job> jobs_;
  int64_t cores_ = 1;
  int64_t from_cube_ = kNoMemory;
  bool has_members_ = false, has_cube_ = false;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PLANNER_H_
