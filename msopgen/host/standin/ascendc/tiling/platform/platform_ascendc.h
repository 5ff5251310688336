// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_TILING_PLATFORM_PLATFORM_ASCENDC_H_
#define MSOPGEN_STANDIN_TILING_PLATFORM_PLATFORM_ASCENDC_H_

#include <cstdint>

#include "exe_graph/runtime/tiling_context.h"

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND910_93, ASCEND950, RESERVED_VERSION };

// A chip of the 910B series, with one cube core for two vector cores.
class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* info) : info_(info) {}

  uint32_t GetCoreNum() const { return info_->vector_cores; }
  uint32_t GetCoreNumAiv() const { return info_->vector_cores; }
  uint32_t GetCoreNumAic() const { return info_->vector_cores / 2; }
  uint32_t GetCoreNumVector() const { return 0; }
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube, uint32_t vector) const {
    return cube == 0 || vector <= cube ? slices : (slices * cube + vector - 1) / vector;
  }
  // Every kind of memory has the size of the Unified Buffer.
  void GetCoreMemSize(const CoreMemType&, uint64_t& bytes) const { bytes = info_->buffer_bytes; }
  uint32_t GetLibApiWorkSpaceSize() const { return 16 * 1024 * 1024; }
  SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }

 private:
  fe::PlatFormInfos* info_;
};

}  // namespace platform_ascendc

#endif  // MSOPGEN_STANDIN_TILING_PLATFORM_PLATFORM_ASCENDC_H_
