// The life of a Matmul object, and what it demands of its caller.
#include <deque>

#include "object.h"

namespace AscendC::emu::cube {
namespace {

constexpr uint32_t kMostObjects = 4;

thread_local std::deque<Object> objects;
thread_local const Object* unended = nullptr;
thread_local Site unended_site = nullptr;

Object& Of(Op op, Handle& handle) {
  RequireCube(op);
  if (static_cast<size_t>(handle.number) >= objects.size())
    handle.number = objects.size(), objects.push_back({*handle.kind});
  return objects[handle.number];
}

// Where both factors are shared, the two vector cores make one request together, and the first one's counts.
bool IsJoint(const Object& object) {
  return IsClient() && object.kind.a.shared && object.kind.b.shared && machine->settings.vectors > 1;
}

void DeliverStaged(Op op, Object& object, const Anywhere& to, const Global& from, uint64_t bytes) {
  Learn(kInPipe, WhenFinished(kPipes));
  CopyIn(op, to.local, from, {Bursts::kBytes, 1, bytes, 0, 0});
  Set(op, kInPipe, object.copied = {});
}

const Tile& Take(Op op, Object& object) {
  if (object.is_async ? object.taken >= object.tiles.size()
                      : object.started == 0 || object.started > object.tiles.size()) {
    MSOPGEN_MISUSE("call it once for each Iterate that returns true, as in `while (mm.Iterate())`",
                   "GetTensorC finds no tile: %s",
                   object.tiles.empty() ? "no Iterate has come since A or B was set"
                                        : Format("all %zu are done", object.tiles.size()).c_str());
  }
  return object.tiles[object.is_async ? object.taken++ : object.started - 1];
}

uint64_t TileSize(const Object& object) { return uint64_t{1} * object.tiling.baseM * object.tiling.baseN; }

}  // namespace

Object& Ready(Op op, Handle& handle) {
  Object& object = Of(op, handle);
  if (IsClient() && !object.is_registered) {
    MSOPGEN_MISUSE("call REGIST_MATMUL_OBJ first; keep a MatmulImpl under ASCEND_IS_AIC",
                   "%s is called on a Matmul object that this vector core has not registered", NameOf(op));
  }
  if (!object.is_initialised) {
    MSOPGEN_MISUSE("pass the tiling to REGIST_MATMUL_OBJ, or to Init",
                   "%s is called on a Matmul object that has no tiling", NameOf(op));
  }
  return object;
}

Anywhere Workspace(Op op, Object& object) {
  if (!object.sources[kWorkspace].is_set) {
    MSOPGEN_MISUSE("call SetWorkspace first, with room for this core's whole result",
                   "%s needs a workspace for the results", NameOf(op));
  }
  return {object.sources[kWorkspace].tensor};
}

void BeginProduct(Op op, Object& object) {
  for (Side side : {kA, kB}) {
    if (!object.sources[side].is_set)
      MSOPGEN_MISUSE("call SetTensorA and SetTensorB first", "%s has no %s", NameOf(op), side == kA ? "A" : "B");
    object.loaded[side].offset = UINT64_MAX;
  }
  CheckKind(op, object.kind, object.sources[kBias].is_set);
  CheckTiling(op, object);
  if (unended && unended != &object) {
    Report(Check::kMatmulMisuse, Severity::kWarning, op.site,
           "%s starts on one Matmul object with no End for the one used at " MSOPGEN_AT, NameOf(op), unended_site)
        .finding.remedy = "call End before another object computes";
  }
  unended = object.kind.constants.cfg.enableEnd ? &object : nullptr, unended_site = op.site;
  if (!IsClient()) return;
  // The request goes out by MTE3, behind the core's earlier copies, and the cube serves requests in their order.
  Follow(op, kOutPipe, kFeedPipe);
  Learn(kFeedPipe, WhenFinished(kFixPipe));
}

void EndProduct(Op op, Object& object, bool sync, bool awaited) {
  if (!IsClient()) return;
  Set(op, kFixPipe, object.done = {});
  if (sync) Wait(op, kScalarPipe, object.done);
  if (sync && object.copied.signal) Wait(op, kScalarPipe, object.copied), object.copied = {};
  object.awaitable += !sync && awaited;
}

void BecomeClient(Op op, const void* workspace) {
  RequireCube(op);
  const Global place = Locate(workspace);
  const Region* region = place.region == kNowhere ? nullptr : regions[place.region];
  const int64_t bytes = region ? region->base + region->bytes - place.at : 0,
                needed = machine->settings.device.system_workspace;
  if (bytes < needed) {
    Report(Check::kWorkspaceOverrun, Severity::kError, op.site,
           "Matmul needs the system's workspace of %ld bytes, and this launch has %ld", needed, Most<int64_t>(bytes, 0))
        .finding.remedy =
        "ask for a workspace of GetLibApiWorkSpaceSize() plus the kernel's own bytes, and pass GetSysWorkSpacePtr()";
  }
  if (core->top) {
    Report(Check::kMatmulMisuse, Severity::kWarning, op.site, "InitBuffer comes before REGIST_MATMUL_OBJ")
        .finding.remedy = "register the objects first, as the manual asks";
  }
  core->matmul_objects = 0;
}

void Register(Op op, Handle& handle) {
  Of(op, handle).is_registered = true;
  if (IsClient()) RequireWithin(op, "number of objects", ++core->matmul_objects, 1, kMostObjects);
  if (handle.kind->constants.singleCoreM > 0) Initialise(op, handle, nullptr);
}

void Initialise(Op op, Handle& handle, const tiling::TCubeTiling* given) {
  Object& object = Of(op, handle);
  tiling::TCubeTiling& t = object.tiling = {};
  if (given) std::memcpy(&t, static_cast<const void*>(given), sizeof t);
  const MatmulApiStaticTiling& constants = object.kind.constants;
#define MSOPGEN_TAKE_CONSTANT(type, name) t.name = constants.name == -1 ? t.name : constants.name;
  MSOPGEN_CUBE_FIELDS(MSOPGEN_TAKE_CONSTANT)
#undef MSOPGEN_TAKE_CONSTANT
  if (!given && constants.M == -1) t.M = t.singleCoreM, t.N = t.singleCoreN, t.Ka = t.Kb = t.singleCoreK;
  object.is_initialised = given || constants.singleCoreM > 0, object.c_stride = 0;
  object.Restart();
}

void UseWholeShape(Op op, Handle& handle, int64_t m, int64_t n, int64_t ka, int64_t kb, int64_t kc) {
  Object& object = Ready(op, handle);
  RequireWithin(op, "least size", Least(Least(m, n), Least(Least(ka, kb), kc)), 0, INT32_MAX);
  object.tiling.M = m, object.tiling.N = n, object.tiling.Ka = ka, object.tiling.Kb = kb, object.c_stride = kc;
}

void UseOwnShape(Op op, Handle& handle, int64_t m, int64_t n, int64_t k) {
  Object& object = Ready(op, handle);
  tiling::TCubeTiling& t = object.tiling;
  t.singleCoreM = m == -1 ? t.singleCoreM : m, t.singleCoreN = n == -1 ? t.singleCoreN : n,
  t.singleCoreK = k == -1 ? t.singleCoreK : k;
  object.Restart();
}

void UseTensor(Op op, Handle& handle, Side side, const Anywhere& tensor, bool transposed) {
  Object& object = side == kWorkspace ? Of(op, handle) : Ready(op, handle);
  Source& source = object.sources[side];
  source.is_set = true, source.transposed = transposed, source.tensor = tensor, source.scalar = {};
  if (side <= kBias) object.Restart();
  if (side <= kB) CheckTransposition(op, object, side);
  if (side == kBias && (!object.tiling.isBias || !object.kind.constants.cfg.enableSetBias)) {
    Report(Check::kMatmulMisuse, Severity::kError, op.site,
           "SetBias is called, but the tiling has no bias, so a device leaves it out")
        .finding.remedy = "call EnableBias(true) before GetTiling";
  }
  const TPosition position = (side == kA ? object.kind.a : side == kB ? object.kind.b : object.kind.bias).position;
  if (side <= kBias && tensor.IsLocal() == (position == TPosition::GM)) {
    Report(Check::kWrongMemory, Severity::kError, op.site, "%s is given a %s, against the position in its MatmulType",
           NameOf(op), tensor.IsLocal() ? "LocalTensor" : "GlobalTensor")
        .finding.remedy = "name the tensor's position in MatmulType: GM, VECOUT or TSCM";
  }
  if (!tensor.IsLocal() || SpaceOf(tensor.local.local) != Space::UB) return;
  const Issue issue(op, Step::kCopy, kOutPipe, tensor.local.type);
  source.tensor.bytes = Least(tensor.bytes, BytesFrom(tensor.local.local));
  source.copied = Gather(op, tensor, Space::UB, "source", 0, 1, source.tensor.bytes, 0, source.copy);
}

void UseScalar(Op op, Handle& handle, Side side, const Operand& value) {
  Object& object = Ready(op, handle);
  Source& source = object.sources[side];
  source.is_set = true, source.transposed = false, source.tensor = {}, source.scalar = value;
  if (side <= kB) object.Restart();
}

void DropBias(Op op, Handle& handle) { Of(op, handle).sources[kBias].is_set = false; }

bool NextTile(Op op, Handle& handle, bool sync, bool adds, const Operand& own_sums) {
  Object& object = Ready(op, handle);
  if (object.started == 0) {
    BeginProduct(op, object);
    object.tiles = TilesOf(object, object.kind.constants.cfg.isPartialOutput);
    object.is_async = !sync && IsClient(),
    object.is_staged = object.is_async && object.kind.c.position != TPosition::GM;
    if (adds && object.tiles.size() > 1) {
      MSOPGEN_MISUSE("make the single shape no larger than baseM x baseN",
                     "enPartialSum keeps the sums of one tile, and this shape has %zu", object.tiles.size());
    }
    for (size_t i = 0; object.is_staged && i < object.tiles.size(); ++i) {
      ComputeTile(op, object, PlainProduct(object, {}), object.tiles[i], adds);
      StoreTile(op, object, object.tiles[i], {Workspace(op, object), false}, nullptr, i * TileSize(object));
    }
    if (object.is_staged) EndProduct(op, object, false, false);
  }
  if (object.started >= object.tiles.size()) return object.started = object.tiles.size() + 1, false;
  if (!object.is_async) ComputeTile(op, object, PlainProduct(object, {}), object.tiles[object.started], adds, own_sums);
  return ++object.started, true;
}

Global TakeTile(Op op, Handle& handle) {
  Object& object = Ready(op, handle);
  if (!object.is_staged)
    MSOPGEN_MISUSE("give C the position VECIN, and call Iterate<false> first",
                   "GetTensorC finds no tiles in a workspace");
  Take(op, object);
  Wait(op, kScalarPipe, object.done);
  Global tile = Workspace(op, object).global;
  tile.at += (object.taken - 1) * TileSize(object) * BitsOf(object.kind.c.type) / 8;
  return tile;
}

void DeliverTile(Op op, Handle& handle, const Delivery& delivery, const Anywhere* also) {
  Object& object = Ready(op, handle);
  if (object.kind.constants.cfg.scheduleType == ScheduleType::OUTER_PRODUCT && delivery.sequential) {
    NotEmulated(op.site, "GetTensorC with sequential writes and ScheduleType::OUTER_PRODUCT");
  }
  if (object.is_staged && delivery.to.IsLocal()) {
    const Global from = TakeTile(op, handle);
    const Tile& tile = object.tiles[object.taken - 1];
    const uint64_t columns =
        object.kind.c.format == CubeFormat::NZ ? RoundUp(tile.columns, kSide) : RowOfC(object, tile.columns);
    DeliverStaged(op, object, delivery.to, from, tile.rows * columns * delivery.to.local.bits / 8);
    return EndProduct(op, object, delivery.sync, false);
  }
  const Tile& tile = Take(op, object);
  const Product product = PlainProduct(object, delivery.to);
  if (object.is_async) ComputeTile(op, object, product, tile, false);
  StoreTile(op, object, tile, delivery, delivery.sequential ? nullptr : &product.c);
  if (also) StoreTile(op, object, tile, {*also, delivery.sync}, nullptr);
  EndProduct(op, object, delivery.sync, false);
}

void DeliverAll(Op op, Handle& handle, const Delivery& delivery, bool is_fake) {
  Object& object = Ready(op, handle);
  if (IsJoint(object)) MeetPair(op, kOutPipe);
  if (!is_fake && !(IsJoint(object) && core->within_block)) {
    BeginProduct(op, object);
    const Product product = PlainProduct(object, delivery.to);
    uint64_t packed = 0;
    for (const Tile& tile : TilesOf(object, false)) {
      ComputeTile(op, object, product, tile, false);
      StoreTile(op, object, tile, delivery, delivery.sequential ? nullptr : &product.c,
                delivery.sequential ? packed : 0);
      packed += tile.rows * RowOfC(object, tile.columns);
    }
  }
  object.Restart();
  if (IsJoint(object)) MeetPair(op, kFixPipe);
  EndProduct(op, object, delivery.sync, delivery.awaited);
}

Global TakeBatches(Op op, Handle& handle, uint32_t a, uint32_t b, const Anywhere* to) {
  Object& object = Ready(op, handle);
  if (object.taken >= object.rounds) {
    MSOPGEN_MISUSE("call it once for each round of IterateNBatch<false>", "GetBatchTensorC finds no result");
  }
  Wait(op, kScalarPipe, object.done);
  const uint64_t bytes = Most(a, b) * RowOfC(object, object.tiling.singleCoreN) * object.tiling.singleCoreM *
                         BitsOf(object.kind.c.type) / 8;
  Global results = Workspace(op, object).global;
  results.at += object.taken++ * bytes;
  if (to) DeliverStaged(op, object, *to, results, bytes);
  return results;
}

void AwaitResult(Op op, Handle& handle) {
  Object& object = Ready(op, handle);
  if (!IsClient()) return;
  if (op.call == Call::kWaitGetTensorC) return object.copied.signal ? Wait(op, kVectorPipe, object.copied) : void();
  if (object.awaitable == 0) {
    Report(Check::kHang, Severity::kError, op.site, "%s never returns: no asynchronous call has asked to be waited for",
           NameOf(op))
        .finding.remedy = "pass true for waitIterateAll or waitIterateBatch, and wait once for each call";
    LeaveKernel();
  }
  --object.awaitable;
  Wait(op, kScalarPipe, object.done);
}

void Finish(Op op, Handle& handle) {
  if (unended == &Of(op, handle)) unended = nullptr;
}

}  // namespace AscendC::emu::cube
