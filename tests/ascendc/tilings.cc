// Each line of the input has M, N, K, the cores, the dtype and whether to be awkward. It prints the tiling's main fields.
#include <cstdio>

#include "tiling/tiling_api.h"

int main() {
  using namespace matmul_tiling;
  for (int m, n, k, cores, dtype, awkward; std::scanf("%d%d%d%d%d%d", &m, &n, &k, &cores, &dtype, &awkward) == 6;) {
    fe::standin::Platform().tiles_awkwardly = awkward;
    MultiCoreMatmulTiling planner;
    planner.SetDim(cores), planner.SetShape(m, n, k);
    planner.SetAType(TPosition::GM, CubeFormat::ND, DataType(dtype));
    planner.SetBType(TPosition::GM, CubeFormat::ND, DataType(dtype));
    AscendC::tiling::TCubeTiling t;
    if (planner.GetTiling(t) != 0) return 1;
    std::printf("%d %d %d %d %d %d %d %d %d\n", t.usedCoreNum, t.singleCoreM, t.singleCoreN, t.singleCoreK, t.baseM, t.baseN,
                t.baseK, t.depthA1, t.depthB1);
  }
}
