// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_REGISTER_OP_IMPL_REGISTRY_H_
#define MSOPGEN_STANDIN_REGISTER_OP_IMPL_REGISTRY_H_

#include <initializer_list>

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"

namespace gert {

// Checks the functions' types, and registers nothing.
class OpImplRegisterV2 {
 public:
  using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
  using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
  using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
  using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
  using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);

  explicit OpImplRegisterV2(const char*) {}
  OpImplRegisterV2& InferShape(InferShapeKernelFunc) { return *this; }
  OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc) { return *this; }
  OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc) { return *this; }
  OpImplRegisterV2& Tiling(TilingKernelFunc, size_t = 2048) { return *this; }
  OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t>) { return *this; }
  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t>) { return *this; }
  template <typename CompileInfo>
  OpImplRegisterV2& TilingParse(TilingParseFunc) { return *this; }
};

}  // namespace gert

#define MSOPGEN_STANDIN_IMPL_OP(kind, type) \
  static gert::OpImplRegisterV2 g_##kind##_##type __attribute__((unused)) = gert::OpImplRegisterV2(#type)
#define IMPL_OP(type) MSOPGEN_STANDIN_IMPL_OP(impl, type)
#define IMPL_OP_INFERSHAPE(type) MSOPGEN_STANDIN_IMPL_OP(infer, type)
#define IMPL_OP_OPTILING(type) MSOPGEN_STANDIN_IMPL_OP(tiling, type)

#endif  // MSOPGEN_STANDIN_REGISTER_OP_IMPL_REGISTRY_H_
