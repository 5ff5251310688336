// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_TILING_BASE_CLASS_H_
#define MSOPGEN_STANDIN_TILING_BASE_CLASS_H_

#include <memory>

#include "op_common/log/log.h"
#include "tiling/platform/platform_ascendc.h"

#ifndef ASCENDC_EXTERN_C
#define ASCENDC_EXTERN_C
#endif

namespace Ops::Base {

struct AiCoreParams {
  uint64_t ubSize = 0, numBlocks = 0, aicNum = 0, l1Size = 0, l0aSize = 0, l0bSize = 0, l0cSize = 0;
};

struct CompileInfoCommon {
  uint32_t aivNum, aicNum;
  uint64_t ubSize, l1Size, l0aSize, l0bSize, l0cSize, l2CacheSize;
  int64_t coreNum;
  int32_t socVersion;
  uint32_t rsvd;
};

class TilingBaseClass {
 public:
  explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
  virtual ~TilingBaseClass() = default;
  virtual void Reset(gert::TilingContext* context) { context_ = context; }

  // GRAPH_PARAM_INVALID passes the turn to the next class that is registered for the operator.
  ge::graphStatus DoTiling() {
    using Self = TilingBaseClass;
    for (auto step : {&Self::GetShapeAttrsInfo, &Self::GetPlatformInfo, &Self::Volunteer, &Self::DoOpTiling,
                      &Self::DoLibApiTiling, &Self::GetWorkspaceSize, &Self::PostTiling}) {
      if (const ge::graphStatus status = (this->*step)(); status != ge::GRAPH_SUCCESS) return status;
    }
    context_->SetTilingKey(GetTilingKey());
    DumpTilingInfo();
    return ge::GRAPH_SUCCESS;
  }

 protected:
  virtual ge::graphStatus GetShapeAttrsInfo() = 0;
  virtual ge::graphStatus GetPlatformInfo() = 0;
  virtual bool IsCapable() = 0;
  virtual ge::graphStatus DoOpTiling() = 0;
  virtual ge::graphStatus DoLibApiTiling() = 0;
  virtual ge::graphStatus GetWorkspaceSize() = 0;
  virtual ge::graphStatus PostTiling() = 0;
  virtual uint64_t GetTilingKey() const = 0;

  static uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube, uint32_t vector) {
    return platform_ascendc::PlatformAscendC(nullptr).CalcTschBlockDim(slices, cube, vector);
  }

  // These feed the debug log, which is off.
  virtual void DumpTilingInfo() {}
  int64_t DefaultTilingInfoDump() { return 0; }
  std::string GetShapeDebugStr(const gert::Shape& shape) const { return ToString(shape); }
  std::string GetTensorDebugStr(const gert::StorageShape* shape, const gert::CompileTimeTensorDesc*) const {
    return shape == nullptr ? "nil" : ToString(shape->GetStorageShape());
  }
  std::string GetTilingContextDebugStr() const { return context_->GetNodeName(); }
  std::string GetTilingDataDebugStr() const {
    return std::to_string(context_->GetRawTilingData()->GetDataSize()) + " bytes";
  }

  gert::TilingContext* context_;
  std::unique_ptr<platform_ascendc::PlatformAscendC> ascendcPlatform_;
  uint32_t blockDim_ = 0;
  uint64_t workspaceSize_ = 0;
  uint64_t tilingKey_ = 0;
  AiCoreParams aicoreParams_;

 private:
  ge::graphStatus Volunteer() { return IsCapable() ? ge::GRAPH_SUCCESS : ge::GRAPH_PARAM_INVALID; }
};

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_TILING_BASE_CLASS_H_
