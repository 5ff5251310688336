// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFOS_DEF_H_
#define MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFOS_DEF_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// A program that `msopgen run` runs has this.
extern "C" __attribute__((weak, visibility("default"))) const char* msopgen_platform(uint64_t* numbers);

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
 public:
  uint32_t GetCoreNum() const { return vector_cores; }
  uint32_t GetCoreNumByType(const std::string& type) const { return type == "AiCore" ? cube_cores : vector_cores; }

  void GetLocalMemSize(const LocalMemType& type, uint64_t& bytes) const {
    const uint64_t sizes[] = {64 << 10, 64 << 10, l0_c_bytes, l1_bytes, l2_bytes, buffer_bytes, uint64_t(32) << 30};
    bytes = type < LocalMemType::RESERVED ? sizes[static_cast<int>(type)] : 0;
  }

  bool GetPlatformRes(const std::string&, const std::string& key, std::string& value) const {
    const std::map<std::string, uint64_t> numbers = {
        {"ai_core_cnt", cube_cores}, {"cube_core_cnt", cube_cores}, {"vector_core_cnt", vector_cores},
        {"ub_size", buffer_bytes},   {"l1_size", l1_bytes},         {"l2_size", l2_bytes},
    };
    if (key == "Short_SoC_version" || key == "SoC_version") {
      value = series;
    } else if (numbers.count(key) != 0) {
      value = std::to_string(numbers.at(key));
    } else {
      return false;
    }
    return true;
  }

  bool GetPlatformResWithLock(const std::string& label, const std::string& key, std::string& value) const {
    return GetPlatformRes(label, key, value);
  }

  // The members exist only in the stand-in.
  std::string series = "Ascend910B";
  uint32_t vector_cores = 40;
  uint32_t cube_cores = 20;
  uint32_t separate_vector_cores = 0;
  uint32_t system_workspace = 16 << 20;
  uint64_t buffer_bytes = 192 << 10;
  uint64_t l0_c_bytes = 128 << 10;
  uint64_t l1_bytes = 512 << 10;
  uint64_t l2_bytes = 192 << 20;
  bool tiles_awkwardly = false;  // see matmul_plan.h
};

namespace standin {

// The chip, for code that asks without a context.
inline PlatFormInfos& Platform() {
  static PlatFormInfos platform = [] {
    PlatFormInfos chip;
    uint64_t n[8];
    if (msopgen_platform == nullptr) return chip;
    chip.series = msopgen_platform(n);
    chip.vector_cores = n[0], chip.cube_cores = n[1], chip.separate_vector_cores = n[2], chip.system_workspace = n[3];
    chip.buffer_bytes = n[4], chip.l0_c_bytes = n[5], chip.l1_bytes = n[6], chip.l2_bytes = n[7];
    return chip;
  }();
  return platform;
}

}  // namespace standin
}  // namespace fe

#endif  // MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFOS_DEF_H_
