// A Matmul object's batches.
#include "object.h"

namespace AscendC::emu::cube {
namespace {

// A tensor's axes, as the host's SetALayout and its kin name them.
struct Axes {
  uint64_t b, s, n, g, d;
};

// The matrix `index` of a tensor, each of which has `rows` and `columns` as it is stored.
Placement Place(const MatrixKind& kind, Axes axes, uint64_t index, uint64_t rows, uint64_t columns,
                uint64_t stated_stride) {
  const uint64_t heads = Most<uint64_t>(axes.n * axes.g, 1);
  if (kind.layout == LayoutMode::BSNGD)
    return {(index / heads * axes.s * heads + index % heads) * axes.d, heads * axes.d};
  if (kind.layout == LayoutMode::SBNGD) return {index * axes.d, axes.b * heads * axes.d};
  const bool is_nz = kind.format == CubeFormat::NZ;
  if (is_nz) rows = RoundUp(rows, kSide), columns = RoundUp(columns, PerBlock(kind.type));
  return {index * (stated_stride ? stated_stride : rows * columns), is_nz ? rows : columns};
}

Axes AxesOf(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
  return {uint32_t(b), uint32_t(s), uint32_t(n), uint32_t(g), uint32_t(d)};
}

}  // namespace

void UseBatches(Op op, Handle& handle, int32_t a, int32_t b) {
  Object& object = Ready(op, handle);
  object.batches[kA] = a, object.batches[kB] = b;
}

void DeliverBatches(Op op, Handle& handle, Delivery delivery, Batches batches) {
  Object& object = Ready(op, handle);
  const tiling::TCubeTiling& t = object.tiling;
  const MatmulKind& kind = object.kind;
  int64_t of_a = batches.first, of_b = batches.second;
  if (!IsClient() && op.call == Call::kIterateBatch) {
    const bool is_normal = kind.a.layout == LayoutMode::NORMAL;
    batches.adds = batches.first, delivery.atomic = batches.second;
    of_a = object.batches[kA] ? object.batches[kA] : is_normal ? t.ALayoutInfoB : t.BatchNum;
    of_b = object.batches[kB] ? object.batches[kB] : is_normal ? t.BLayoutInfoB : t.BatchNum;
  }
  const uint64_t count = Most(of_a, of_b);
  if (kind.a.layout == LayoutMode::NONE || Least(of_a, of_b) < 1 || count % of_a || count % of_b) {
    Report(Check::kMatmulMisuse, Severity::kError, op.site, "%s has batches of %ld and %ld%s", NameOf(op), of_a, of_b,
           kind.a.layout == LayoutMode::NONE ? ", and A's MatmulType has no LayoutMode"
                                             : ", of which one must divide the other")
        .finding.remedy =
        "give each MatmulType a LayoutMode; pass the batches' sizes on a vector core, and call SetBatchNum on a cube "
        "core";
    LeaveKernel();
  }
  if (op.call == Call::kIterateNBatch) delivery.to = Workspace(op, object);
  BeginProduct(op, object);

  // Where C has no G axis and a factor has, the products along it are summed.
  const uint64_t groups = Most(t.ALayoutInfoG, t.BLayoutInfoG);
  const uint64_t summed =
      kind.a.layout != LayoutMode::NORMAL && t.CLayoutInfoG == 1 && groups > 1 ? Least(groups, count) : 1;
  const uint64_t m = t.singleCoreM, n = t.singleCoreN, k = t.singleCoreK;
  const bool a_across = object.sources[kA].transposed, b_across = object.sources[kB].transposed;
  MatrixKind results = kind.c;
  if (delivery.to.IsLocal() || delivery.sequential) results.layout = LayoutMode::NORMAL;
  const std::vector<Tile> tiles = TilesOf(object, false);
  for (uint64_t result = 0; result < batches.rounds * count / summed; ++result) {
    for (const Tile& tile : tiles) {
      Product product;
      product.bias = kind.constants.cfg.isBiasBatch ? result * n : 0;
      product.c =
          Place(results, AxesOf(t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2),
                result, m, RowOfC(object, n), 0);
      for (uint64_t i = result * summed; i < (result + 1) * summed; ++i) {
        product.a =
            Place(kind.a, AxesOf(t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD),
                  i / (count / of_a), a_across ? k : m, a_across ? m : k, batches.stride_a);
        product.b =
            Place(kind.b, AxesOf(t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD),
                  i / (count / of_b), b_across ? n : k, b_across ? k : n, batches.stride_b);
        if (batches.adds && batches.rounds * count / summed * tiles.size() > 1)
          NotEmulated(op.site, "enPartialSum for several results");
        ComputeTile(op, object, product, tile, batches.adds || i % summed);
      }
      StoreTile(op, object, tile, delivery, &product.c);
    }
  }
  object.Restart();
  object.rounds = op.call == Call::kIterateNBatch ? batches.rounds : 0;
  EndProduct(op, object, delivery.sync, delivery.awaited);
}

}  // namespace AscendC::emu::cube
