// What a Matmul object's types and tiling must agree on.
#include "object.h"

namespace AscendC::emu::cube {

void CheckKind(Op op, const MatmulKind& kind, bool has_bias) {
  const MatmulConfig& config = kind.constants.cfg;
  if (kind.has_callbacks) NotEmulated(op.site, "a Matmul with a MatmulCallBackFunc");
  if (kind.policy == Policy::kOwn) NotEmulated(op.site, "a Matmul with a policy of its own");
  if (config.enableRelu || config.intraBlockPartSum) {
    Stop(Check::kUnsupportedCall, op.site, "the %s has no %s", ChipName(),
         config.enableRelu ? "enableRelu" : "intraBlockPartSum");
  }
  for (const MatrixKind* matrix : {&kind.a, &kind.b, &kind.c}) {
    const CubeFormat format = matrix->format;
    const bool is_listed = format == CubeFormat::ND || format == CubeFormat::NZ ||
                           (matrix == &kind.c ? format == CubeFormat::ND_ALIGN
                                              : format == CubeFormat::VECTOR || format == CubeFormat::SCALAR);
    if (!is_listed) NotEmulated(op.site, "a Matmul with a CubeFormat other than ND, NZ, ND_ALIGN, VECTOR and SCALAR");
  }
  using namespace support;
  const Type type = kind.a.type;
  const uint32_t results = IsInteger(type) ? I32 | F16 | (type == Type::kInt8 ? I8 | U8 : 0)
                                           : FLOATS | BF16 | (type == Type::kFloat ? 0 : I8 | U8);
  const bool takes = Bit(type) & (FLOATS | BF16 | I8 | I4) && kind.b.type == type && Bit(kind.c.type) & results;
  if (takes && (!has_bias || Bit(kind.bias.type) & (IsInteger(type) ? I32 : FLOATS))) return;
  Report(Check::kUnsupportedType, Severity::kError, op.site, "on the %s, Matmul has no %s x %s%s%s into %s", ChipName(),
         NameOf(type), NameOf(kind.b.type), has_bias ? " with a bias of " : "", has_bias ? NameOf(kind.bias.type) : "",
         NameOf(kind.c.type))
      .finding.remedy = "give A and B one dtype; floats take a bias of half or float, and int8 and int4 one of int32";
  LeaveKernel();
}

void CheckTiling(Op op, const Object& object) {
  const tiling::TCubeTiling& t = object.tiling;
  if (t.baseM <= 0 || t.baseN <= 0 || t.baseK <= 0) {
    MSOPGEN_MISUSE("test GetTiling's result for -1, and give the kernel the TCubeTiling that it filled",
                   "%s has an empty tiling: baseM, baseN and baseK are %d, %d and %d", NameOf(op), t.baseM, t.baseN,
                   t.baseK);
  }
  RequireWithin(op, "singleCoreM", t.singleCoreM, 1, INT32_MAX),
      RequireWithin(op, "singleCoreN", t.singleCoreN, 1, INT32_MAX);
  RequireWithin(op, "singleCoreK", t.singleCoreK, 1, INT32_MAX);
  RequireWithin(op, "number of tiles", Pieces(t.singleCoreM, t.baseM) * Pieces(t.singleCoreN, t.baseN), 1, 1 << 24);
  const uint64_t bits = BitsOf(object.kind.a.type), a = bits * t.baseM * t.baseK / 8, b = bits * t.baseN * t.baseK / 8;
  const auto cached = [](const MatrixKind& kind, int32_t depth) {
    return kind.position == TPosition::TSCM ? 0 : Most(depth, 1);
  };
  const std::pair<Space, uint64_t> needs[] = {
      {Space::L0A, a},
      {Space::L0B, b},
      {Space::L0C, uint64_t{4} * t.baseM * t.baseN},
      {Space::L1, a * cached(object.kind.a, t.depthA1) + b * cached(object.kind.b, t.depthB1)}};
  for (const auto& [space, bytes] : needs) {
    if (bytes <= BytesOf(space)) continue;
    Report(Check::kBufferOverflow, Severity::kError, op.site,
           "base blocks of %d x %d x %d need %lu bytes of the %s, which has %u", t.baseM, t.baseN, t.baseK, bytes,
           RowOf(space).name, BytesOf(space))
        .finding.remedy = "make baseM, baseN, baseK or the depths smaller, or leave them to GetTiling";
  }
}

void CheckTransposition(Op op, const Object& object, Side side) {
  const MatrixKind& kind = side == kA ? object.kind.a : object.kind.b;
  const bool transposed = object.sources[side].transposed;
  const uint32_t hints = object.tiling.mxTypePara;
  const bool is_known = (hints & ~3u) == tiling::kTranspositionsMark,
             on_host = is_known ? hints >> side & 1 : transposed;
  if (transposed && side == kA && kind.type == Type::kInt4)
    Stop(Check::kUnsupportedType, op.site, "Matmul does not transpose an A of int4");
  const bool may_vary = BitsOf(kind.type) == 16 && kind.may_transpose;
  if (may_vary || (transposed == kind.may_transpose && transposed == on_host) ||
      (BitsOf(kind.type) == 16 && !transposed))
    return;
  // Kernels whose call agrees only with the host are recorded as right on a device, one of Huawei's among them.
  // ISTRANS decides how CANN pads a factor in L1, which is the same either way for 16 bits, or if nothing is padded.
  const tiling::TCubeTiling& t = object.tiling;
  const bool pads_alike = BitsOf(kind.type) == 16 || (t.Ka | (side == kA ? t.M : t.N)) % 32 == 0;
  const bool holds = transposed && is_known && on_host && pads_alike;
  const auto word = [](bool value) { return value ? "true" : "false"; };
  Report(Check::kMatmulMisuse, holds ? Severity::kWarning : Severity::kError, op.site,
         "%s is told %s for the transposition, its MatmulType %s%s%s", NameOf(op), word(transposed),
         word(kind.may_transpose), is_known ? ", and the host's tiling " : "", is_known ? word(on_host) : "")
      .finding.remedy =
      "make the call's flag, MatmulType's ISTRANS and the last argument of SetAType or SetBType agree";
}

}  // namespace AscendC::emu::cube
