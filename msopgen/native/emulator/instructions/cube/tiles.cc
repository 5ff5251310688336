// One tile of a Matmul object: loading its factors, multiplying them and storing the result.
#include "object.h"

namespace AscendC::emu::cube {
namespace {

constexpr uint32_t kMostDepth = 4096;  // that is loaded at once

void ExplainOverruns(Op op) {
  for (Recorded& recorded : findings) {
    if (recorded.check != Check::kGlobalOverrun || recorded.sites[0] != op.site) continue;
    recorded.finding.remedy =
        "call SetTail for a last share that is smaller, return on cores past usedCoreNum, and check the offsets";
  }
}

Bytes Fetch(Op op, Source& source, const char* role, uint64_t offset, uint64_t count, uint64_t length, uint64_t stride,
            Staging& staging, const BaseBlocks& base_blocks = {}) {
  const Anywhere& tensor = source.tensor;
  if (!tensor.IsLocal() || SpaceOf(tensor.local.local) != Space::UB) {
    const Pipe pipe = IsClient() || tensor.IsLocal() ? kFeedPipe : kInPipe;
    Bytes all;
    {
      const Issue issue(op, Step::kCopy, pipe, tensor.local.type);
      issue->repeats = count, issue->elements = count * length * 8 / tensor.local.bits;
      issue->base_blocks = base_blocks;
      all = Gather(op, tensor, Space::L1, role, offset, count, length, stride, staging);
    }
    ExplainOverruns(op);
    Follow(op, pipe, kMatrixPipe);
    return all;
  }
  if (const uint64_t end = offset + (count - 1) * stride + length; end > tensor.bytes) {
    Stop(Check::kLocalOverrun, op.site, "%s reads up to byte %lu of its %s, a LocalTensor that has %u", NameOf(op), end,
         role, tensor.bytes);
  }
  if (!Computes()) return {};
  const Bytes all = staging.Resize(count * length);
  for (uint64_t i = 0; i < count; ++i) MoveBytes(all + i * length, source.copied + (offset + i * stride), length);
  return all;
}

bool LoadsInBulk(const Object& object) {
  return object.kind.constants.cfg.doMultiDataLoad || object.kind.constants.cfg.doSpecialMDL;
}

// Whether the L1 Buffer keeps a tile's factor over all of K, for the next tile.
bool KeepsWhole(const Object& object, Side side) {
  const tiling::TCubeTiling& t = object.tiling;
  return int64_t{side == kA ? t.depthA1 : t.depthB1} * t.baseK >= t.singleCoreK;
}

BaseBlocks LoadedBlocks(const Object& object, Side side, uint32_t rows, bool cuts_rows, uint32_t depth,
                        uint32_t bytes) {
  const tiling::TCubeTiling& t = object.tiling;
  const bool is_a = side == kA, in_bulk = LoadsInBulk(object);
  const int64_t along_k = in_bulk ? Most(is_a ? t.stepKa : t.stepKb, 1) : 1;
  const int64_t at_once = along_k * (in_bulk ? Most(is_a ? t.stepM : t.stepN, 1) : 1);
  const uint32_t count = Pieces(depth, t.baseK * along_k);
  const bool is_single = (is_a ? t.depthA1 : t.depthB1) < 2 * at_once && !KeepsWhole(object, side);
  return {count, cuts_rows ? rows * count : rows, is_a ? bytes : 0, is_a ? 0 : bytes, is_single, in_bulk};
}

// `lines` rows of A or columns of B, from `line` on.
void Load(Op op, Object& object, Side side, Placement placement, uint64_t line, uint32_t lines, uint64_t first,
          uint32_t depth) {
  Source& source = object.sources[side];
  const MatrixKind& kind = side == kA ? object.kind.a : object.kind.b;
  const bool k_is_inner = (side == kA) != source.transposed, is_nz = kind.format == CubeFormat::NZ;
  const uint64_t bits = BitsOf(kind.type), each = PerBlock(kind.type);
  const uint64_t row = k_is_inner ? line : first, column = k_is_inner ? first : line;
  const uint32_t rows = k_is_inner ? lines : depth, columns = k_is_inner ? depth : lines,
                 skipped = is_nz ? column % each : 0;
  const uint64_t offset =
      placement.offset + (is_nz ? (column / each * placement.stride + row) * each : row * placement.stride + column);
  Loaded& loaded = object.loaded[side];
  const bool is_there = loaded.offset == offset + skipped && loaded.first == first && loaded.depth == depth;
  if (is_there && (!machine->settings.records || KeepsWhole(object, side))) return;
  loaded.offset = offset + skipped, loaded.first = first, loaded.depth = depth;

  Panel& panel = loaded.panel;
  if (Computes()) side == kA ? panel.Reset(lines, depth) : panel.Reset(depth, lines);
  if (source.scalar.kind == Operand::kScalar) {
    for (float& value : panel.values) value = ValueOf(source.scalar);
    return;
  }
  static thread_local Staging staging;
  const uint64_t count = is_nz ? Pieces(skipped + columns, each) : rows,
                 length = is_nz ? rows * kBlock : Pieces(columns * bits, 8);
  Bytes all = Fetch(op, source, side == kA ? "A" : "B", offset * bits / 8, count, length,
                    is_nz ? placement.stride * kBlock : placement.stride * bits / 8, staging,
                    LoadedBlocks(object, side, count, k_is_inner != is_nz, depth, count * length));
  if (!Computes()) return;
  all = Plain(all, count * length);
  const auto put = [&](uint64_t at, uint32_t stored_row, uint32_t stored_column, uint32_t elements) {
    source.transposed ? panel.Put(kind.type, Skip(all, at), stored_column, stored_row, elements, true)
                      : panel.Put(kind.type, Skip(all, at), stored_row, stored_column, elements, false);
  };
  for (uint32_t i = 0; i < count; ++i) {
    if (!is_nz) put(i * length, i, 0, columns);
    const uint32_t begin = Most<uint32_t>(i * each, skipped), end = Least<uint32_t>((i + 1) * each, skipped + columns);
    for (uint32_t j = 0; is_nz && j < rows; ++j)
      put(i * length + j * kBlock + begin % each * bits / 8, j, begin - skipped, end - begin);
  }
  if (kind.type == Type::kFloat && Cube().hf32 && !IsClient()) panel.RoundToHf32();
}

Conversion ConversionOf(Op op, Object& object, const Tile& tile, Staging& staging) {
  Conversion conversion = {object.kind.c.type};
  Source& source = object.sources[kQuantisers];
  conversion.quantises = conversion.to != object.sums.type && (IsInteger(object.sums.type) || IsInteger(conversion.to));
  if (!conversion.quantises) return conversion;
  if (!source.is_set) {
    Stop(Check::kMatmulMisuse, op.site,
         "%s turns %s sums into %s, and neither SetQuantScalar nor SetQuantVector came before it", NameOf(op),
         NameOf(object.sums.type), NameOf(conversion.to));
  }
  conversion.quantiser = source.scalar.value;
  if (source.scalar.kind == Operand::kScalar) return conversion;
  Staging given;
  const Bytes quantisers = Fetch(op, source, "quantisers", tile.column * 8, 1, tile.columns * 8, 0, given);
  if (Computes())
    MoveBytes(conversion.quantisers = staging.Resize(RoundUp(tile.columns, kSide) * 8), quantisers, tile.columns * 8);
  return conversion;
}

}  // namespace

void Follow(Op op, Pipe earlier, Pipe later) {
  Event event;
  Set(op, earlier, event);
  Wait(op, later, event);
}

// Order 0 takes stepN tiles along N, then goes down M, and then on to the next stepN. Order 1 mirrors that.
std::vector<Tile> TilesOf(const Object& object, bool by_parts_of_k) {
  const tiling::TCubeTiling& t = object.tiling;
  const IterateOrder stated = object.kind.constants.cfg.iterateOrder;
  const bool is_mirrored = stated == IterateOrder::UNDEF ? t.iterateOrder == 1 : stated == IterateOrder::ORDER_N;
  const uint32_t down = Pieces(t.singleCoreM, t.baseM), across = Pieces(t.singleCoreN, t.baseN);
  const uint32_t grouped = is_mirrored ? down : across, step = Most(is_mirrored ? t.stepM : t.stepN, 1);
  const uint32_t m = t.singleCoreM, n = t.singleCoreN, k = t.singleCoreK, depth = by_parts_of_k ? t.baseK : k;
  std::vector<Tile> tiles;
  for (uint32_t group = 0; group < grouped; group += step) {
    for (uint32_t other = 0; other < (is_mirrored ? across : down); ++other) {
      for (uint32_t member = group; member < Least(group + step, grouped); ++member) {
        const uint32_t i = is_mirrored ? member : other, j = is_mirrored ? other : member;
        if (object.kind.policy == (i > j ? Policy::kUpper : Policy::kLower) && i != j) continue;
        const uint32_t row = i * t.baseM, column = j * t.baseN;
        for (uint32_t first = 0; first < k; first += depth) {
          tiles.push_back(
              {row, column, Least(m - row, t.baseM), Least(n - column, t.baseN), first, Least(k - first, depth)});
        }
      }
    }
  }
  return tiles;
}

uint64_t RowOfC(const Object& object, uint64_t columns) {
  return object.kind.c.format == CubeFormat::ND_ALIGN ? RoundUp(columns, PerBlock(object.kind.c.type)) : columns;
}

// The L1 Buffer holds only this core's share of a factor, and a LocalTensor only its share of C.
Product PlainProduct(const Object& object, const Anywhere& to) {
  const tiling::TCubeTiling& t = object.tiling;
  const auto place = [&](Side side, const MatrixKind& kind, uint64_t lines, uint64_t own_lines,
                         uint64_t depth) -> Placement {
    const Source& source = object.sources[side];
    if (source.tensor.IsLocal() && SpaceOf(source.tensor.local.local) == Space::L1)
      lines = own_lines, depth = t.singleCoreK;
    const bool k_is_inner = (side == kA) != source.transposed;
    if (kind.format == CubeFormat::NZ) return {0, RoundUp(k_is_inner ? lines : depth, kSide)};
    return {0, k_is_inner ? depth : lines};
  };
  const uint64_t rows = to.IsLocal() ? t.singleCoreM : t.M, columns = object.c_stride ? object.c_stride
                                                                      : to.IsLocal()  ? t.singleCoreN
                                                                                      : t.N;
  return {place(kA, object.kind.a, t.M, t.singleCoreM, t.Ka), place(kB, object.kind.b, t.N, t.singleCoreN, t.Kb),
          {0, object.kind.c.format == CubeFormat::NZ ? rows : RowOfC(object, columns)}};
}

void ComputeTile(Op op, Object& object, const Product& product, const Tile& tile, bool adds, const Operand& own_sums) {
  const Type type = object.kind.a.type;
  const bool is_own = own_sums.kind == Operand::kTensor;
  Sums& sums = object.sums;
  if (adds && !is_own && (sums.rows != tile.rows || sums.columns != tile.columns)) {
    Stop(Check::kMatmulMisuse, op.site, "%s is to add to the last tile's sums, and no tile of %u x %u came before it",
         NameOf(op), tile.rows, tile.columns);
  }
  sums = {SumType(type), tile.rows, tile.columns, static_cast<uint32_t>(RoundUp(tile.rows, kSide))};
  if (Computes() && !is_own) sums.start = object.storage.Resize(sums.Size());
  Staging staging;
  Bytes bias = {};
  const bool has_bias = object.sources[kBias].is_set && !adds && tile.first == 0;
  if (const uint64_t size = BitsOf(object.kind.bias.type) / 8; has_bias) {
    bias = Fetch(op, object.sources[kBias], "bias", (product.bias + tile.column) * size, 1, tile.columns * size, 0,
                 staging);
  }
  for (uint32_t done = 0; done < tile.depth; done += kMostDepth) {
    const uint32_t depth = Least(tile.depth - done, kMostDepth);
    Load(op, object, kA, product.a, tile.row, tile.rows, tile.first + done, depth);
    Load(op, object, kB, product.b, tile.column, tile.columns, tile.first + done, depth);
    const Issue issue(op, Step::kMatrix, kMatrixPipe, type);
    View view(op, own_sums, kDestination, kSumFractal, Space::L0C);
    AnnounceProduct(issue, tile.rows, tile.columns, depth);
    const uint32_t line = depth * BitsOf(type) / 8, steps = Pieces(depth, object.tiling.baseK);
    issue->base_blocks = {steps, 0, tile.rows * line, tile.columns * line, false, LoadsInBulk(object)};
    for (uint64_t at = 0; is_own && at < sums.Size(); at += kSumFractal)
      Cube().FractalAt(own_sums.local.at + at).is_written = true;
    if (!Computes()) continue;
    if (is_own) sums.start = view.Write(0, sums.Size());
    if (done == 0 && !adds) Start(sums, object.kind.bias.type, bias, has_bias ? tile.columns : 0);
    AddProduct(sums, object.loaded[kA].panel, object.loaded[kB].panel);
  }
}

void StoreTile(Op op, Object& object, const Tile& tile, const Delivery& delivery, const Placement* placement,
               uint64_t offset) {
  const MatrixKind& kind = object.kind.c;
  const uint64_t size = BitsOf(kind.type) / 8;
  const bool is_nz = kind.format == CubeFormat::NZ,
             is_in_ub = delivery.to.IsLocal() && SpaceOf(delivery.to.local.local) != Space::L1;
  const uint32_t strip = !is_nz                                                        ? 0
                         : size == 1                                                   ? 32
                         : size == 4 && object.kind.constants.cfg.isEnableChannelSplit ? 8
                                                                                       : kSide;
  const uint32_t columns = is_nz ? RoundUp(tile.columns, strip) : RowOfC(object, tile.columns);
  const uint64_t stride = placement ? placement->stride : is_nz ? tile.rows : columns;
  if (placement)
    offset += placement->offset + (is_nz ? tile.column * stride + tile.row * strip : tile.row * stride + tile.column);
  RequireWithin(op, "enAtomic", delivery.atomic, 0, is_in_ub ? 0 : 3);
  if (is_in_ub && !IsClient()) {
    Stop(Check::kWrongMemory, op.site, "%s's destination is in the Unified Buffer, which a cube core does not have",
         NameOf(op));
  }

  Staging staging;
  const Conversion conversion = ConversionOf(op, object, tile, staging);
  Follow(op, kMatrixPipe, kFixPipe);
  // A client fetches the result itself, once it has waited for the cube and for its own earlier work.
  if (is_in_ub) Follow(op, kFixPipe, kInPipe), Learn(kInPipe, WhenFinished(kPipes));
  const Registers before = *core;
  if (delivery.atomic || IsClient()) {
    constexpr Call kModes[] = {Call::kSetAtomicAdd, Call::kSetAtomicAdd, Call::kSetAtomicMax, Call::kSetAtomicMin};
    core->atomic = delivery.atomic, core->atomic_call = kModes[delivery.atomic], core->atomic_type = kind.type;
  }
  {
    const Issue issue(op, Step::kCopy, is_in_ub ? kInPipe : kFixPipe, object.sums.type);
    Store(op, object.sums, conversion, delivery.to, is_in_ub ? Space::UB : Space::L1,
          {offset * size, stride * size * (is_nz ? strip : 1), strip, columns});
  }
  static_cast<Registers&>(*core) = before;
  ExplainOverruns(op);
  if (is_in_ub) Set(op, kInPipe, object.copied = {});
}

}  // namespace AscendC::emu::cube
