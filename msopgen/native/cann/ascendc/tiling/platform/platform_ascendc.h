// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_TILING_PLATFORM_PLATFORM_ASCENDC_H_
#define MSOPGEN_STANDIN_TILING_PLATFORM_PLATFORM_ASCENDC_H_

#include <cstdint>

#include "exe_graph/runtime/tiling_context.h"
#include "platform/platform_infos_def.h"
#include "platform/soc_spec.h"

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
  ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, AS31XM1, ASCEND031, ASCEND035, ASCEND310,
  ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A, BS9SX2A, HI3796CV300CS, HI3796CV300ES, MC61AM21A, MC62, SD3403,
  KIRINX90, KIRIN9030, MC32DM11A, ASCEND350, ASCEND910_95 = ASCEND950, RESERVED_VERSION = 99999,
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* info) : info_(info) {}

  uint32_t GetCoreNum() const { return info_->vector_cores; }
  uint32_t GetCoreNumAiv() const { return info_->vector_cores; }
  uint32_t GetCoreNumAic() const { return info_->cube_cores; }
  uint32_t GetCoreNumVector() const { return info_->separate_vector_cores; }
  uint32_t GetLibApiWorkSpaceSize() const { return info_->system_workspace; }
  uint32_t GetVecRegLen() const { return 256; }

  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube, uint32_t vector) const {
    return cube == 0 || vector <= cube ? slices : (slices * cube + vector - 1) / vector;
  }
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube, uint32_t vector) const {
    return CalcTschBlockDim(slices, cube, vector);
  }

  void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192u << static_cast<int>(size); }

  void GetCoreMemSize(const CoreMemType& type, uint64_t& bytes) const {
    info_->GetLocalMemSize(static_cast<fe::LocalMemType>(type), bytes);
    if (type == CoreMemType::UB) bytes -= reserved_;
  }

  // Bytes per cycle. Nothing here depends on it.
  void GetCoreMemBw(const CoreMemType& type, uint64_t& bytes) const { bytes = type == CoreMemType::L2 ? 110 : 32; }

  // As in CANN, a 910_93 answers as a 910B.
  SocVersion GetSocVersion() const {
    if (info_->series == "Ascend950") return SocVersion::ASCEND950;
    if (info_->series == "Ascend310B") return SocVersion::ASCEND310B;
    return info_->series == "Ascend310P" ? SocVersion::ASCEND310P : SocVersion::ASCEND910B;
  }

  NpuArch GetCurNpuArch() const {
    if (GetSocVersion() == SocVersion::ASCEND950) return NpuArch::DAV_3510;
    if (GetSocVersion() == SocVersion::ASCEND310B) return NpuArch::DAV_3002;
    return GetSocVersion() == SocVersion::ASCEND310P ? NpuArch::DAV_2002 : NpuArch::DAV_2201;
  }

 private:
  fe::PlatFormInfos* info_;
  uint32_t reserved_ = 0;
};

class PlatformAscendCManager {
 public:
  static PlatformAscendC* GetInstance(const char* = nullptr) {
    static PlatformAscendC platform(&fe::standin::Platform());
    return &platform;
  }
};

}  // namespace platform_ascendc

#endif  // MSOPGEN_STANDIN_TILING_PLATFORM_PLATFORM_ASCENDC_H_
