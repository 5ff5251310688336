// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_REGISTER_OP_IMPL_REGISTRY_H_
#define MSOPGEN_STANDIN_REGISTER_OP_IMPL_REGISTRY_H_

#include <initializer_list>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

// Not part of CANN: what the IMPL_OP macros have registered for one operator.
namespace standin {

struct Implementation {
  ge::graphStatus (*shape)(InferShapeContext*);
  ge::graphStatus (*range)(InferShapeRangeContext*);
  ge::graphStatus (*dtype)(InferDataTypeContext*);
  ge::graphStatus (*tiling)(TilingContext*);
  ge::graphStatus (*parse)(TilingParseContext*);
  std::shared_ptr<void> compile_info;
  std::vector<std::shared_ptr<const void>> private_attrs;
  std::set<int32_t> read_inputs;  // the ports whose contents the host needs
  std::set<int32_t> outputs_shaped_by_kernel;
};

inline Implementation& ImplementationOf(const std::string& op_type) {
  static std::map<std::string, Implementation> all;
  return all[op_type];
}

inline ge::graphStatus LikeFirstInput(InferDataTypeContext* context) {
  for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
    context->SetOutputDataType(i, context->GetInputDataType(0));
  }
  return ge::GRAPH_SUCCESS;
}

}  // namespace standin

class OpImplRegisterV2 {
  using Ports = std::initializer_list<int32_t>;

 public:
  using InferShapeKernelFunc = decltype(standin::Implementation::shape);
  using InferShapeRangeKernelFunc = decltype(standin::Implementation::range);
  using InferDataTypeKernelFunc = decltype(standin::Implementation::dtype);
  using TilingKernelFunc = decltype(standin::Implementation::tiling);
  using TilingParseFunc = decltype(standin::Implementation::parse);

  explicit OpImplRegisterV2(const char* op_type) : op_(&standin::ImplementationOf(op_type)) {}
  OpImplRegisterV2& InferShape(InferShapeKernelFunc function) { return Set(op_->shape, function); }
  OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc function) { return Set(op_->range, function); }
  OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function) { return Set(op_->dtype, function); }
  OpImplRegisterV2& InferOutDataTypeSameWithFirstInput() { return InferDataType(standin::LikeFirstInput); }
  OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t = 2048) { return Set(op_->tiling, function); }
  OpImplRegisterV2& InputsDataDependency(Ports ports) { return Add(op_->read_inputs, ports); }
  OpImplRegisterV2& HostInputs(Ports ports) { return Add(op_->read_inputs, ports); }
  OpImplRegisterV2& OutputShapeDependOnCompute(Ports ports) { return Add(op_->outputs_shaped_by_kernel, ports); }
  OpImplRegisterV2& TilingInputsDataDependency(Ports ports, std::initializer_list<TilingPlacement> = {}) {
    return Add(op_->read_inputs, ports);
  }

  // Such an attribute follows the OpDef's. No call can set it here, so it has its default.
  OpImplRegisterV2& PrivateAttr(const char*) { return Private(nullptr); }
  OpImplRegisterV2& PrivateAttr(const char*, const char* text) {
    const auto copy = std::make_shared<std::string>(text);
    return Private({copy, copy->c_str()});
  }
  template <typename T>
  OpImplRegisterV2& PrivateAttr(const char*, const std::vector<T>& items) {
    const auto list = std::make_shared<ContinuousVector>();
    list->Assign(items);
    return Private(list);
  }
  template <typename T>
  OpImplRegisterV2& PrivateAttr(const char*, T number) {
    using Held = typename std::conditional<std::is_integral<T>::value && sizeof(T) != 1, int64_t, T>::type;
    return Private(std::make_shared<Held>(number));
  }

  // It chooses among binaries that were built ahead. Here a kernel is built when it is needed.
  OpImplRegisterV2& GenSimplifiedKey(ge::graphStatus (*)(TilingContext*, char*)) { return *this; }

  template <typename CompileInfo>
  OpImplRegisterV2& TilingParse(TilingParseFunc function) {
    op_->compile_info = std::make_shared<CompileInfo>();
    return Set(op_->parse, function);
  }

 private:
  OpImplRegisterV2& Private(std::shared_ptr<const void> value) {
    op_->private_attrs.push_back(value);
    return *this;
  }

  template <typename Function>
  OpImplRegisterV2& Set(Function& member, Function function) {
    member = function;
    return *this;
  }

  OpImplRegisterV2& Add(std::set<int32_t>& member, Ports ports) {
    member.insert(ports);
    return *this;
  }

  standin::Implementation* op_;
};

}  // namespace gert

#define MSOPGEN_STANDIN_JOIN(left, right) left##right
#define MSOPGEN_STANDIN_UNIQUE(prefix, number) MSOPGEN_STANDIN_JOIN(prefix, number)
#define IMPL_OP(type)                                                                                 \
  static ::gert::OpImplRegisterV2 MSOPGEN_STANDIN_UNIQUE(g_impl_, __COUNTER__) __attribute__((unused)) = \
      ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_INFERSHAPE(type) IMPL_OP(type)
#define IMPL_OP_OPTILING(type) IMPL_OP(type)

#endif  // MSOPGEN_STANDIN_REGISTER_OP_IMPL_REGISTRY_H_
