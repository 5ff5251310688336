// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFO_H_
#define MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFO_H_

#include "platform/platform_infos_def.h"

namespace fe {

struct PlatformInfo {
  struct { std::string short_soc_version; } str_info;
  struct { uint32_t ai_core_cnt, vector_core_cnt; uint64_t l2_size; } soc_info;
  struct { uint64_t ub_size, l1_size; } ai_core_spec;
};

struct OptionalInfo {
  std::string soc_version;
};

class PlatformInfoManager {
 public:
  static PlatformInfoManager& Instance() {
    static PlatformInfoManager manager;
    return manager;
  }

  uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional) const {
    const PlatFormInfos& chip = standin::Platform();
    info = {{chip.series}, {chip.cube_cores, chip.vector_cores, chip.l2_bytes}, {chip.buffer_bytes, chip.l1_bytes}};
    optional.soc_version = chip.series;
    return 0;
  }
};

}  // namespace fe

// CANN's headers leak these, and operators count on it.
using std::map;
using std::string;
using std::vector;

#endif  // MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFO_H_
