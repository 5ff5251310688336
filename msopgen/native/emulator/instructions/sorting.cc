// Sorting and merging records, largest score first, and TopK. Equal scores keep their order.
#include <cstdlib>

#include "../machine/access.h"

namespace AscendC::emu {
namespace {

// The index is a record's last four bytes.
struct RecordLayout {
  uint32_t bytes, score_at, per_repeat;
};

RecordLayout LayoutOf(const Operand& records) {
  const uint32_t size = records.bits / 8;
  return machine->series == Series::k310P ? RecordLayout{8 * size, 4 * size, 16} : RecordLayout{8, 0, 32};
}

struct Ranked {
  double score;
  uint64_t position;
};

int Precedence(const void* left, const void* right) {
  const Ranked &a = *static_cast<const Ranked*>(left), &b = *static_cast<const Ranked*>(right);
  const bool a_nan = a.score != a.score, b_nan = b.score != b.score;
  if (a_nan != b_nan) return a_nan ? -1 : 1;
  if (!a_nan && a.score != b.score) return a.score > b.score ? -1 : 1;
  return a.position < b.position ? -1 : 1;
}

double ScoreOf(Type type, const RecordLayout& layout, Bytes record) {
  double score;
  LoadReals(type, record.data + layout.score_at, 1, &score);
  return score;
}

}  // namespace

void SortGroups(Op op, const Operand& dst, const Operand& scores, const Operand& indices, int64_t repeats, bool whole) {
  const VectorIssue issue(op, dst.type);
  RequireWithin(op, "repeat count", repeats, 0, MAX_REPEAT_TIMES);
  const RecordLayout layout = LayoutOf(dst);
  const uint64_t count = repeats * layout.per_repeat, size = dst.bits / 8,
                 stride = layout.score_at ? layout.bytes : size;
  if (count == 0) return;
  issue->elements += count;
  View to(op, dst, kDestination), from(op, scores, "source"), numbered(op, indices, "indices");
  if (!Computes()) return;
  Staging staging;
  const Bytes records = staging.Resize(count * layout.bytes), given = from.Read(0, count * stride);
  const Bytes numbers = indices.kind == Operand::kTensor ? numbered.Read(0, count * 4) : Bytes{};
  std::vector<Ranked> order(count);
  for (uint64_t i = 0; i < count; ++i) {
    const Bytes record = records + i * layout.bytes;
    MoveBytes(record, given + i * stride, stride);
    if (numbers.data) MoveBytes(record + (layout.bytes - 4), numbers + i * 4, 4);
    order[i] = {ScoreOf(dst.type, layout, record), i};
  }
  const uint64_t group = whole ? count : layout.per_repeat;
  for (uint64_t first = 0; first < count; first += group) std::qsort(&order[first], group, sizeof(Ranked), Precedence);
  const Bytes target = to.Write(0, count * layout.bytes);
  for (uint64_t i = 0; i < count; ++i)
    MoveBytes(target + i * layout.bytes, records + order[i].position * layout.bytes, layout.bytes);
}

void MergeLists(Op op, const Operand& dst, const Operand* lists, const MrgSort4Info& info) {
  const VectorIssue issue(op, dst.type);
  if (info.validBit != 3 && info.validBit != 7 && info.validBit != 15) {
    Stop(Check::kOutOfRange, op.site, "%s's validBit is %u, and must be 3, 7 or 15", NameOf(op), info.validBit);
  }
  const RecordLayout layout = LayoutOf(dst);
  const int count = __builtin_popcount(info.validBit);
  uint64_t total = 0;
  for (int list = 0; list < count; ++list) {
    RequireWithin(op, "list length", info.elementLengths[list], 0, 4095);
    total += info.elementLengths[list];
  }
  View to(op, dst, kDestination);
  issue->repeats = Fit(op.site, "repeatTimes", info.repeatTimes, 8);
  if (!Computes()) return void(issue->elements = total * issue->repeats);
  for (uint64_t repeat = 0; repeat < issue->repeats; ++repeat) {
    Staging staging[4];
    Bytes records[4];
    for (int list = 0; list < count; ++list) {
      const uint64_t bytes = info.elementLengths[list] * layout.bytes;
      CheckApart(op, dst, total * layout.bytes, lists[list], bytes);
      records[list] = staging[list].Resize(bytes);
      if (bytes)
        MoveBytes(records[list], View(op, lists[list], "list", 8).Read(repeat * total * layout.bytes, bytes), bytes);
    }
    uint16_t* taken = core->merged;
    FillWords(taken, 4, 0);
    for (uint64_t done = 0; done < total; ++done) {
      Ranked best = {0, 4};
      for (int list = 0; list < count; ++list) {
        if (taken[list] == info.elementLengths[list]) continue;
        const Ranked head = {ScoreOf(dst.type, layout, records[list] + taken[list] * layout.bytes),
                             static_cast<uint64_t>(list)};
        if (best.position == 4 || Precedence(&head, &best) < 0) best = head;
      }
      const uint64_t list = best.position;
      MoveBytes(to.Write((repeat * total + done) * layout.bytes, layout.bytes),
                records[list] + taken[list]++ * layout.bytes, layout.bytes);
      ++issue->elements;
      if (info.ifExhaustedSuspension && taken[list] == info.elementLengths[list]) break;
    }
  }
}

const uint16_t* MergedCounts() {
  machine->result.needs_data = true;
  if (!Computes()) RecordComparison(nullptr, machine->settings.seed, 0);  // the counts always steer the next merge
  return core->merged;
}

void MoveProposalField(Op op, const Operand& dst, const Operand& src, int64_t repeats, int32_t field) {
  const VectorIssue issue(op, dst.type);
  RequireWithin(op, "repeat count", repeats, 0, MAX_REPEAT_TIMES);
  RequireWithin(op, "modeNumber", field, 0, 5);
  View to(op, dst, kDestination), from(op, src, "source");
  const uint32_t size = dst.bits / 8;
  const bool extracts = op.call == Call::kProposalExtract;
  issue->elements += repeats * 16;
  if (!Computes()) return;
  for (int64_t i = 0; i < repeats * 16; ++i) {
    const uint64_t plain = i * size, in_proposal = (i * 8 + field) * size;
    const Bytes element = from.Read(extracts ? in_proposal : plain, size);
    MoveElement(to.Write(extracts ? plain : in_proposal, size), element, size);
  }
}

void SplitRecords(Op op, const Operand& values, const Operand& indices, const Operand& records, int64_t repeats) {
  const VectorIssue issue(op, values.type);
  RequireWithin(op, "repeat count", repeats, 0, MAX_REPEAT_TIMES);
  const RecordLayout layout = LayoutOf(records);
  const uint64_t count = repeats * layout.per_repeat, size = values.bits / 8;
  issue->elements += count;
  View to_values(op, values, Written("values")), to_indices(op, indices, Written("indices"));
  View from(op, records, "source");
  if (!Computes()) return;
  Staging staging;
  const Bytes sorted = staging.Resize(count * layout.bytes);
  MoveBytes(sorted, from.Read(0, count * layout.bytes), count * layout.bytes);
  const Bytes scores = to_values.Write(0, count * size), numbers = to_indices.Write(0, count * 4);
  for (uint64_t i = 0; i < count; ++i) {
    MoveElement(scores + i * size, sorted + (i * layout.bytes + layout.score_at), size);
    MoveElement(numbers + i * 4, sorted + ((i + 1) * layout.bytes - 4), 4);
  }
}

void SelectTop(Op op, const TopOperands& operands, Rows rows, int32_t k, bool largest, bool packed) {
  const RowsIssue issue(op, operands.src, rows);
  RequireWithin(op, "k", k, 1, rows.length);
  View values(op, operands.values, Written("values")), indices(op, operands.indices, Written("indices")),
      from(op, operands.src, "source");
  View given(op, operands.src_indices, "source indices"), finished(op, operands.finished, "finish flags");
  if (!Computes()) return;
  const uint64_t value_stride = packed ? k : RoundUp(k, kBlock * 8 / operands.values.bits),
                 index_stride = packed ? k : RoundUp(k, 8);
  for (uint64_t row = 0; row < rows.count; ++row) {
    const Numbers line = from.Load(row * rows.stride, rows.length);
    const Numbers names = operands.src_indices.kind == Operand::kTensor
                              ? given.Load(packed ? row * rows.stride : 0, rows.length)
                              : Numbers();
    const bool is_void = operands.finished.kind == Operand::kTensor && finished.Load(row, 1)[0].value != 0;
    std::vector<Ranked> order(rows.length);
    Taint taint = 0;
    for (uint64_t i = 0; i < rows.length; ++i)
      order[i] = {largest ? line[i].value : -line[i].value, i}, taint = Most(taint, line[i].taint);
    std::qsort(order.data(), order.size(), sizeof(Ranked), Precedence);
    for (int32_t i = 0; i < k; ++i) {
      const uint64_t position = order[i].position;
      const Number value = {line[position].value, taint};
      const Number index = {is_void ? rows.length : names.empty() ? position : names[position].value, taint};
      values.Store(row * value_stride + i, &value, 1);
      indices.Store(row * index_stride + i, &index, 1);
    }
  }
}

}  // namespace AscendC::emu
