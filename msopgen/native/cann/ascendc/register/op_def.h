// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_REGISTER_OP_DEF_H_
#define MSOPGEN_STANDIN_REGISTER_OP_DEF_H_

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "graph/tensor.h"
#include "register/op_impl_registry.h"

// CANN's own switch. It spares a third of the time that a source takes to compile.
#ifdef NO_OPERATOR_IMPL
namespace ge {
class Operator;
using std::string;
using std::vector;
}  // namespace ge
#else
#include "graph/operator_reg.h"
#endif

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);
using PARAM_GENERALIZE_FUNC = ge::graphStatus (*)(const ge::Operator&, const ge::AscendString&, ge::AscendString&);

// The graph compiler calls these functions. Nothing here does.
struct OpCheckFuncHelper {
  OpCheckFuncHelper(const ge::AscendString&, const ge::AscendString&, OP_CHECK_FUNC) {}
  OpCheckFuncHelper(const ge::AscendString&, PARAM_GENERALIZE_FUNC) {}
};
#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"

}  // namespace optiling

// The public data members exist only in the stand-in, for whoever evaluates a definition. Calls that bear on neither
// inference nor tiling are checked and then dropped.
namespace ops {

enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };
enum class DependScope { ALL, TILING };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class AttrDataType {
  ATTR_DT_BOOL, ATTR_DT_FLOAT, ATTR_DT_INT, ATTR_DT_STR, ATTR_DT_LIST_BOOL, ATTR_DT_LIST_FLOAT, ATTR_DT_LIST_INT,
  ATTR_DT_LIST_LIST_INT, ATTR_DT_MAX,
};
enum class HcclServerType { AICPU, AICORE, CCU };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
  template <typename T>
  ScalarVar(ScalarType, T value) : number(static_cast<double>(value)) {}

  double number;
};

namespace standin {

// As in CANN, a name given twice means the same port or attribute.
template <typename T>
T& Named(std::deque<T>& items, const char* name) {
  for (T& item : items) {
    if (item.name == name) return item;
  }
  items.emplace_back(name);
  return items.back();
}

template <typename Owner, typename T>
Owner& Set(Owner* owner, T& member, const T& value) {
  member = value;
  return *owner;
}

}  // namespace standin

class OpParamDef {
 public:
  explicit OpParamDef(const char* port) : name(port) {}

  OpParamDef& ParamType(Option value) { return standin::Set(this, presence, value); }
  OpParamDef& DataType(std::vector<ge::DataType> value) { return standin::Set(this, dtypes, value); }
  OpParamDef& Format(std::vector<ge::Format> value) { return standin::Set(this, formats, value); }
  OpParamDef& UnknownShapeFormat(std::vector<ge::Format> value) { return standin::Set(this, unknown_formats, value); }
  OpParamDef& OutputShapeDependOnCompute() { return standin::Set(this, shaped_by_kernel, true); }
  OpParamDef& DataTypeList(std::vector<ge::DataType> value) { return standin::Set(this, free_dtypes, value); }
  OpParamDef& FormatList(std::vector<ge::Format> value) { return standin::Set(this, free_formats, value); }
  OpParamDef& DataTypeForBinQuery(std::vector<ge::DataType>) { return *this; }
  OpParamDef& FormatForBinQuery(std::vector<ge::Format>) { return *this; }
  OpParamDef& ValueDepend(Option need, DependScope scope = DependScope::ALL) {
    depend_scope = scope;
    return standin::Set(this, value_depend, need);
  }
  OpParamDef& Follow(const char* port, FollowType what = FollowType::ALL) {
    if (what == FollowType::ALL || what == FollowType::DTYPE) dtype_leader = port;
    if (what == FollowType::ALL || what == FollowType::FORMAT) format_leader = port;
    if (what == FollowType::ALL || what == FollowType::SHAPE) shape_leader = port;
    return *this;
  }
  OpParamDef& IgnoreContiguous() { return *this; }
  OpParamDef& AutoContiguous() { return *this; }
  OpParamDef& Scalar() { return *this; }
  OpParamDef& ScalarList() { return *this; }
  OpParamDef& To(ge::DataType dtype) { return dtypes.empty() ? DataType({dtype}) : *this; }
  OpParamDef& To(const char* port) { return dtypes.empty() ? Follow(port, FollowType::DTYPE) : *this; }
  OpParamDef& Version(uint32_t) { return *this; }
  OpParamDef& InitValue(uint64_t) { return InitValue(ScalarVar(ScalarType::UINT64, 0)); }
  OpParamDef& InitValue(const ScalarVar& value) { return InitValue(std::vector<ScalarVar>(1, value)); }
  OpParamDef& InitValue(const std::vector<ScalarVar>& values) { return standin::Set(this, initial, values); }
  OpParamDef& Comment(const char*) { return *this; }

  std::string name;
  Option presence = REQUIRED;
  std::vector<ge::DataType> dtypes;
  std::vector<ge::Format> formats;
  std::vector<ge::Format> unknown_formats;
  std::vector<ge::DataType> free_dtypes;  // these go with every column
  std::vector<ge::Format> free_formats;
  std::string dtype_leader, format_leader, shape_leader;  // the inputs that it follows
  std::vector<ScalarVar> initial;                         // one value, or one for each column
  Option value_depend = IGNORE;
  DependScope depend_scope = DependScope::ALL;
  bool shaped_by_kernel = false;
};

class OpAttrDef {
 public:
  explicit OpAttrDef(const char* attr) : name(attr) {}

  OpAttrDef& AttrType(Option type) { return standin::Set(this, required, type == REQUIRED); }
  OpAttrDef& Version(uint32_t) { return *this; }
  OpAttrDef& Comment(const char*) { return *this; }

  OpAttrDef& Bool() { return Hold("bool", nullptr); }
  OpAttrDef& Float() { return Hold("float", nullptr); }
  OpAttrDef& Int() { return Hold("int", nullptr); }
  OpAttrDef& String() { return Hold("string", nullptr); }
  OpAttrDef& ListBool() { return Hold("list_bool", nullptr); }
  OpAttrDef& ListFloat() { return Hold("list_float", nullptr); }
  OpAttrDef& ListInt() { return Hold("list_int", nullptr); }
  OpAttrDef& ListListInt() { return Hold("list_list_int", nullptr); }

  OpAttrDef& Bool(bool flag) { return HoldScalar("bool", flag); }
  OpAttrDef& Float(float number) { return HoldScalar("float", number); }
  OpAttrDef& Int(int64_t number) { return HoldScalar("int", number); }
  OpAttrDef& ListBool(std::vector<bool> items) { return HoldList("list_bool", items); }
  OpAttrDef& ListFloat(std::vector<float> items) { return HoldList("list_float", items); }
  OpAttrDef& ListInt(std::vector<int64_t> items) { return HoldList("list_int", items); }

  OpAttrDef& String(const char* text) {
    const auto copy = std::make_shared<std::string>(text == nullptr ? "" : text);
    return Hold("string", std::shared_ptr<const void>(copy, copy->c_str()));
  }

  OpAttrDef& ListListInt(std::vector<std::vector<int64_t>> lists) {
    const auto copy = std::make_shared<gert::ContinuousVectorVector>();
    copy->lists.resize(lists.size());
    for (size_t i = 0; i < lists.size(); ++i) copy->lists[i].Assign(lists[i]);
    return Hold("list_list_int", copy);
  }

  std::string name;
  std::string kind;
  bool required = true;
  std::shared_ptr<const void> value;  // the default, as RuntimeAttrs holds it

 private:
  OpAttrDef& Hold(const char* held_kind, std::shared_ptr<const void> held) {
    kind = held_kind;
    return standin::Set(this, value, held);
  }

  // As in CANN, each takes eight bytes, so a bool can be read as an integer.
  template <typename T>
  OpAttrDef& HoldScalar(const char* held_kind, T scalar) {
    const auto word = std::make_shared<uint64_t>(0);
    std::memcpy(word.get(), &scalar, sizeof(T));
    return Hold(held_kind, word);
  }

  template <typename T>
  OpAttrDef& HoldList(const char* held_kind, const std::vector<T>& items) {
    const auto copy = std::make_shared<gert::TypedContinuousVector<T>>();
    copy->Assign(items);
    return Hold(held_kind, copy);
  }
};

class OpAICoreConfig {
 public:
  OpAICoreConfig() = default;
  OpAICoreConfig(const char*) {}

  OpParamDef& Input(const char* name) { return standin::Named(inputs, name); }
  OpParamDef& Output(const char* name) { return standin::Named(outputs, name); }
  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* text) {
    return standin::Set(this, info[key], std::string(text));
  }
  OpAICoreConfig& AsyncFlag(bool) { return *this; }
  OpAICoreConfig& RangeLimitValue(const char*) { return *this; }
  OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
  OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
  OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
  OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
  OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
  OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }

  std::deque<OpParamDef> inputs;
  std::deque<OpParamDef> outputs;
  std::map<std::string, std::string> info;
};

class OpAICoreDef {
 public:
  using TilingFunc = gert::OpImplRegisterV2::TilingKernelFunc;

  OpAICoreDef& SetTiling(TilingFunc function) { return standin::Set(this, tiling_, function); }
  TilingFunc& GetTiling() { return tiling_; }
  OpAICoreDef& AddConfig(const char* soc) {
    OpAICoreConfig plain;
    return AddConfig(soc, plain);
  }
  OpAICoreDef& AddConfig(const char* soc, OpAICoreConfig& config) {
    if (configs.count(soc) == 0) chips.push_back(soc);
    return standin::Set(this, configs[soc], config);
  }
  OpAICoreDef& SetTilingParse(gert::OpImplRegisterV2::TilingParseFunc function) {
    return standin::Set(this, parse, function);
  }
  OpAICoreDef& SetCheckSupport(optiling::OP_CHECK_FUNC function) { return standin::Set(this, supports_, function); }
  optiling::OP_CHECK_FUNC& GetCheckSupport() { return supports_; }
  OpAICoreDef& SetOpSelectFormat(optiling::OP_CHECK_FUNC) { return *this; }
  OpAICoreDef& SetOpSupportInfo(optiling::OP_CHECK_FUNC) { return *this; }
  OpAICoreDef& SetOpSpecInfo(optiling::OP_CHECK_FUNC) { return *this; }
  // In the samples of 2023, these functions return int32_t.
  using OldCheck = int32_t (*)(const ge::Operator&, ge::AscendString&);
  OpAICoreDef& SetCheckSupport(OldCheck) { return *this; }
  OpAICoreDef& SetOpSelectFormat(OldCheck) { return *this; }
  OpAICoreDef& SetParamGeneralize(optiling::PARAM_GENERALIZE_FUNC) { return *this; }
  OpAICoreDef& LaunchWithZeroEleOutputTensors(bool launch) { return standin::Set(this, launches_empty, launch); }

  std::map<std::string, OpAICoreConfig> configs;
  std::vector<std::string> chips;  // in the order of the calls
  gert::OpImplRegisterV2::TilingParseFunc parse = nullptr;  // of the older toolkits
  bool launches_empty = false;

 private:
  TilingFunc tiling_ = nullptr;
  optiling::OP_CHECK_FUNC supports_ = nullptr;
};

class OpMC2Def {
 public:
  OpMC2Def& HcclGroup(const char*) { return *this; }
  OpMC2Def& HcclGroup(std::vector<const char*>) { return *this; }
  void HcclServerType(enum HcclServerType, const char* = nullptr) {}
};

class OpDef {
  using ShapeFunc = gert::OpImplRegisterV2::InferShapeKernelFunc;
  using RangeFunc = gert::OpImplRegisterV2::InferShapeRangeKernelFunc;
  using DataTypeFunc = gert::OpImplRegisterV2::InferDataTypeKernelFunc;

 public:
  explicit OpDef(const char*) {}

  OpParamDef& Input(const char* name) { return standin::Named(inputs, name); }
  OpParamDef& Output(const char* name) { return standin::Named(outputs, name); }
  OpAttrDef& Attr(const char* name) { return standin::Named(attrs, name); }
  OpDef& SetInferShape(ShapeFunc function) { return standin::Set(this, shape_, function); }
  OpDef& SetInferShapeRange(RangeFunc function) { return standin::Set(this, range_, function); }
  OpDef& SetInferDataType(DataTypeFunc function) { return standin::Set(this, dtype_, function); }
  ShapeFunc& GetInferShape() { return shape_; }
  RangeFunc& GetInferShapeRange() { return range_; }
  DataTypeFunc& GetInferDataType() { return dtype_; }
  OpAICoreDef& AICore() { return core_; }
  OpMC2Def& MC2() { return mc2_; }
  OpDef& Comment(CommentSection, const char*) { return *this; }
  OpDef& FormatMatchMode(FormatCheckOption) { return *this; }
  OpDef& EnableFallBack() { return *this; }

  std::deque<OpParamDef> inputs;
  std::deque<OpParamDef> outputs;
  std::deque<OpAttrDef> attrs;

 private:
  ShapeFunc shape_ = nullptr;
  RangeFunc range_ = nullptr;
  DataTypeFunc dtype_ = nullptr;
  OpAICoreDef core_;
  OpMC2Def mc2_;
};

}  // namespace ops

#endif  // MSOPGEN_STANDIN_REGISTER_OP_DEF_H_
