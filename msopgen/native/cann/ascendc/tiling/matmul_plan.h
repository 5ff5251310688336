// How a product is shared among cores and cut into base blocks. It is not CANN's choice, but one that CANN's rules
// allow.
//
// The usual plan is kind: it uses every core, and divides evenly if it can. The awkward one leaves tails wherever it
// may, and walks the tiles in another order, to find the kernels that depend on a kind one.
#ifndef MSOPGEN_STANDIN_TILING_MATMUL_PLAN_H_
#define MSOPGEN_STANDIN_TILING_MATMUL_PLAN_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace matmul_tiling {
namespace standin {

inline int64_t Pieces(int64_t count, int64_t each) { return (count + each - 1) / each; }
inline int64_t Aligned(int64_t count, int64_t unit) { return Pieces(count, unit) * unit; }

// What the caller has said about M, N or K. A figure that is not positive is left open.
struct Axis {
  int64_t size = -1, single = -1, base = -1, most = -1, least = -1, unit = 1;
  int64_t fractal = 16;  // of which a base block has a whole number
  bool is_whole = false;  // it cannot be shared
};

// The shares of an axis that may be given to `cores` cores or fewer, from the largest.
inline std::vector<int64_t> Shares(const Axis& axis, int64_t cores, bool is_awkward) {
  if (axis.single > 0) return {axis.single};
  const int64_t size = Aligned(axis.size, axis.unit),
                least = std::max(axis.least, std::min(size, std::max(axis.base, axis.fractal)));
  std::vector<int64_t> shares;
  const auto add = [&](int64_t share) {
    share = std::min(Aligned(share, axis.unit), size);
    if (share >= least && (axis.most <= 0 || share <= axis.most)) shares.push_back(share);
  };
  for (int64_t count = 1; count <= (axis.is_whole ? 1 : cores); ++count) {
    const int64_t share = Pieces(axis.size, count);
    add(Aligned(share, std::max(axis.base, axis.fractal)));
    add(Aligned(share + (is_awkward ? 1 : 0), axis.fractal));
    if (axis.size % count == 0 && !is_awkward) add(share);
  }
  if (shares.empty()) shares.push_back(axis.most > 0 ? std::min(axis.most, size) : size);
  return shares;
}

inline std::array<int64_t, 2> Share(const Axis& m, const Axis& n, int64_t cores, bool is_awkward) {
  std::array<int64_t, 2> best = {};
  std::array<int64_t, 8> best_merit = {INT64_MIN};
  for (int64_t rows : Shares(m, cores, is_awkward)) {
    for (int64_t columns : Shares(n, cores, is_awkward)) {
      const int64_t down = Pieces(m.size, rows), across = Pieces(n.size, columns), used = down * across;
      const int64_t tails = (down > 1 && m.size % rows) + (across > 1 && n.size % columns);
      const int64_t ragged =
          (down > 1 && rows % std::max(m.base, m.fractal)) + 2 * (across > 1 && columns % std::max(n.base, n.fractal));
      const int64_t excess = std::max<int64_t>(used - cores, 0);
      const bool is_even = tails == 0 && ragged < 2 && 2 * used >= cores;
      // With one column of tiles, their order cannot matter.
      std::array<int64_t, 8> merit = {-excess, is_even,           is_even && !ragged, used,
                                      -ragged, columns == n.base, -rows - columns,    down};
      if (is_awkward) merit = {-excess, tails, used > 1 && used < cores, used % 2, used, across};
      if (merit > best_merit) best = {rows, columns}, best_merit = merit;
    }
  }
  return best;
}

// The side of a base block, of at most `most`. A kind one divides the share, and an awkward one cuts it in three or
// more.
inline int64_t BaseOf(const Axis& axis, int64_t share, int64_t most, bool is_awkward) {
  if (axis.base > 0) return axis.base;
  const int64_t unit = axis.fractal, largest = std::max(std::min(Aligned(share, unit), most / unit * unit), unit);
  for (int64_t side = largest; side >= unit; side -= unit) {
    if (is_awkward ? share % side && 2 * side < share : share % side == 0 && 4 * side >= largest) return side;
  }
  return is_awkward ? unit : largest;
}

}  // namespace standin
}  // namespace matmul_tiling

#endif  // MSOPGEN_STANDIN_TILING_MATMUL_PLAN_H_
