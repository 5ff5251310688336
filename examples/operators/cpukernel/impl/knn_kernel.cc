#include "knn_kernel.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "knn_args.h"

namespace aicpu {

using namespace msopgen;

const int kChunk = 32;

template <typename T, typename Args>
Status KnnCpuKernel::Run(const Args& args) {
  for (const auto& input : {args.queries, args.points}) {
    if (input.rank() != 2 || input.dim(1) != 3) return Invalid("points have shape [n, 3], not ", input.shape());
  }
  const int64_t n = args.points.dim(0), k = args.k;
  if (k > n || n > std::numeric_limits<int32_t>::max()) return Invalid("cannot find ", k, " of ", n, " points");

  // One array per coordinate, padded to whole chunks, lets the compiler use vector instructions.
  const int64_t padded = (n + kChunk - 1) / kChunk * kChunk;
  std::vector<T> xs(padded), ys(padded), zs(padded);
  for (int64_t i = 0; i < n; ++i) {
    xs[i] = args.points(i, 0);
    ys[i] = args.points(i, 1);
    zs[i] = args.points(i, 2);
  }

  for (int64_t query : args.block.Share(args.queries.dim(0))) {
    const T x = args.queries(query, 0), y = args.queries(query, 1), z = args.queries(query, 2);
    T* best = &args.distances(query, 0);  // squared until the end
    int32_t* found = &args.indices(query, 0);
    for (int64_t first = 0; first < n; first += kChunk) {
      const T worst = first < k ? std::numeric_limits<T>::infinity() : best[k - 1];
      T squares[kChunk];
      int farther = 0;
      for (int i = 0; i < kChunk; ++i) {
        const T dx = xs[first + i] - x, dy = ys[first + i] - y, dz = zs[first + i] - z;
        squares[i] = dx * dx + dy * dy + dz * dz;
        farther += squares[i] > worst;
      }
      if (farther == kChunk) continue;

      // Listing the candidates without a branch spares the processor a wrong guess at each.
      int candidates[kChunk], count = 0;
      for (int i = 0; i < std::min<int64_t>(kChunk, n - first); ++i) {
        candidates[count] = i;
        count += !(squares[i] > worst);
      }
      for (int candidate = 0; candidate < count; ++candidate) {
        const int64_t i = first + candidates[candidate];
        const T square = squares[i - first];
        if (i >= k && !(square < best[k - 1])) continue;
        int64_t slot = std::min(i, k - 1);
        for (; slot > 0 && square < best[slot - 1]; --slot) {
          best[slot] = best[slot - 1];
          found[slot] = found[slot - 1];
        }
        best[slot] = square;
        found[slot] = static_cast<int32_t>(i);
      }
    }
    for (int64_t i = 0; i < k; ++i) best[i] = std::sqrt(best[i]);
  }
  return Ok();
}

uint32_t KnnCpuKernel::Compute(CpuKernelContext& ctx) {
  return Invoke(ctx, DispatchKnn<KnnCpuKernel>);
}

const char* const kKnnOpType = "Knn";
REGISTER_CPU_KERNEL(kKnnOpType, KnnCpuKernel);

}  // namespace aicpu
