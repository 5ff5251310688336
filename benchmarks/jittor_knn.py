"""The Knn example through the Jittor binding, against the same search as inline `jt.code` with OpenMP.

Run it with the Python of Jittor's environment. The last line printed is JSON: for each number of points, the median
seconds of a search in which every point is also a query.

    binding       the example's kernel
    inline        its algorithm, compiled by Jittor with -Ofast -march=native
    inline_plain  one loop over the points with an insertion sort, as such a search is usually written
"""

import json
import shutil
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import msopgen

EXAMPLES = Path(__file__).parents[1] / "examples"
K = 10
ROUNDS = {100: 201, 1000: 61, 10000: 11}

HEADER = """
#include <algorithm>
#include <cfloat>

static inline void Insert(float square, int point, int k, float* best, int* found) {
  int slot = k - 1;
  for (; slot > 0 && square < best[slot - 1]; --slot) {
    best[slot] = best[slot - 1];
    found[slot] = found[slot - 1];
  }
  best[slot] = square;
  found[slot] = point;
}
"""
SEARCH = """
const int n = in1_shape0, k = out0_shape1;
%s
#pragma omp parallel for
for (int query = 0; query < in0_shape0; ++query) {
  const float x = @in0(query, 0), y = @in0(query, 1), z = @in0(query, 2);
  float* best = out0_p + query * k;
  int* found = out1_p + query * k;
  std::fill(best, best + k, FLT_MAX);
  %s
  for (int i = 0; i < k; ++i) best[i] = std::sqrt(best[i]);
}
"""
COLUMNS = """
const int kChunk = 32, padded = (n + kChunk - 1) / kChunk * kChunk;
std::vector<float> xs(padded), ys(padded), zs(padded);
for (int i = 0; i < n; ++i) {
  xs[i] = @in1(i, 0);
  ys[i] = @in1(i, 1);
  zs[i] = @in1(i, 2);
}
"""
CHUNKS = """
for (int first = 0; first < n; first += kChunk) {
  const float worst = best[k - 1];
  float squares[kChunk];
  int farther = 0;
  for (int i = 0; i < kChunk; ++i) {
    const float dx = xs[first + i] - x, dy = ys[first + i] - y, dz = zs[first + i] - z;
    squares[i] = dx * dx + dy * dy + dz * dz;
    farther += squares[i] > worst;
  }
  if (farther == kChunk) continue;
  int candidates[kChunk], count = 0;
  for (int i = 0; i < std::min(kChunk, n - first); ++i) {
    candidates[count] = i;
    count += squares[i] < worst;
  }
  for (int candidate = 0; candidate < count; ++candidate) {
    const int i = candidates[candidate];
    if (squares[i] < best[k - 1]) Insert(squares[i], first + i, k, best, found);
  }
}
"""
PLAIN = """
for (int i = 0; i < n; ++i) {
  const float dx = @in1(i, 0) - x, dy = @in1(i, 1) - y, dz = @in1(i, 2) - z;
  const float square = dx * dx + dy * dy + dz * dz;
  if (square < best[k - 1]) Insert(square, i, k, best, found);
}
"""


def inline(jt, source, queries, points, k):
    shape = [len(queries), k]
    return jt.code([shape, shape], ["float32", "int32"], [queries, points], cpu_header=HEADER, cpu_src=source)


def seconds(search, points):
    # Idle OpenMP threads spin for a while: let those of the last search stop, then warm this one up.
    time.sleep(0.02)
    search(points, points, K)[0].sync()
    started = time.perf_counter()
    search(points, points, K)[0].sync()
    return time.perf_counter() - started


def measure(searches, points, rounds):
    found = [search(points, points, K)[0].numpy() for search in searches.values()]
    for distances in found[1:]:
        np.testing.assert_allclose(distances, found[0], atol=1e-5)
    times = [[seconds(search, points) for search in searches.values()] for _ in range(rounds)]
    return dict(zip(searches, map(statistics.median, zip(*times, strict=True)), strict=True))


def main():
    with tempfile.TemporaryDirectory() as folder:
        msopgen.generate(EXAMPLES / "operators.yaml", folder, compute_unit="aicpu", all_operators=True)
        shutil.copytree(EXAMPLES / "operators", folder, dirs_exist_ok=True)
        ops = msopgen.load(folder, "jittor")
        import jittor as jt  # only now that `load` has checked NumPy's version

        searches = {
            "binding": ops.knn,
            "inline": partial(inline, jt, SEARCH % (COLUMNS, CHUNKS)),
            "inline_plain": partial(inline, jt, SEARCH % ("", PLAIN)),
        }
        random = np.random.default_rng(0)
        clouds = {count: jt.array(random.random((count, 3), np.float32)) for count in ROUNDS}
        print(json.dumps({count: measure(searches, clouds[count], rounds) for count, rounds in ROUNDS.items()}))


if __name__ == "__main__":
    main()
