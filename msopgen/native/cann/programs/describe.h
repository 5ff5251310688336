// An OpDef and its tiling structs as JSON, for opdef.py.
#ifndef MSOPGEN_EMULATOR_DESCRIBE_H_
#define MSOPGEN_EMULATOR_DESCRIBE_H_

#include "host_prelude.h"
#include "json.h"
#include "tiling/template_argument.h"

namespace msopgen::emulator {

template <typename T>
Json ListValue(const gert::ContinuousVector& list) {
  const T* items = static_cast<const T*>(list.GetData());
  return Array(std::vector<T>(items, items + list.GetSize()));
}

inline Json DefaultOf(const ops::OpAttrDef& attr) {
  const void* value = attr.value.get();
  const auto* list = static_cast<const gert::ContinuousVector*>(value);
  if (value == nullptr) return Json();
  if (attr.kind == "bool") return *static_cast<const bool*>(value);
  if (attr.kind == "int") return *static_cast<const int64_t*>(value);
  if (attr.kind == "float") return *static_cast<const float*>(value);
  if (attr.kind == "string") return static_cast<const char*>(value);
  if (attr.kind == "list_bool") return ListValue<bool>(*list);
  if (attr.kind == "list_int") return ListValue<int64_t>(*list);
  if (attr.kind == "list_float") return ListValue<float>(*list);
  return Array(static_cast<const gert::ContinuousVectorVector*>(value)->lists, ListValue<int64_t>);
}

inline Json DescribeAttr(const ops::OpAttrDef& attr) {
  return Object({{"name", attr.name}, {"kind", attr.kind}, {"required", attr.required}, {"default", DefaultOf(attr)}});
}

inline Json DescribePort(const ops::OpParamDef& port) {
  return Object({
      {"name", port.name},
      {"presence", port.presence},
      {"dtypes", Array(port.dtypes)},
      {"formats", Array(port.formats)},
      {"free_dtypes", Array(port.free_dtypes)},
      {"free_formats", Array(port.free_formats)},
      {"dtype_leader", port.dtype_leader},
      {"format_leader", port.format_leader},
      {"shape_leader", port.shape_leader},
      {"initial", Array(port.initial, [](const ops::ScalarVar& value) { return value.number; })},
      {"read_by_tiling", port.value_depend != ops::IGNORE},
      {"read_by_inference", port.value_depend != ops::IGNORE && port.depend_scope == ops::DependScope::ALL},
      {"shaped_by_kernel", port.shaped_by_kernel},
  });
}

inline Json DescribeConfig(const std::string& chip, ops::OpAICoreConfig& config) {
  return Object({
      {"chip", chip},
      {"inputs", Array(config.inputs, DescribePort)},
      {"outputs", Array(config.outputs, DescribePort)},
      {"file", config.info["opFile.value"]},
      {"entry", config.info["opInterface.value"]},
  });
}

inline Json DescribeStruct(const optiling::TilingDef& tiling) {
  const auto describe_field = [](const optiling::standin::Field& field) {
    const Json nested = field.nested == nullptr ? Json() : DescribeStruct(*field.nested);
    return Object({{"name", field.name}, {"type", field.type}, {"count", field.count}, {"struct", nested}});
  };
  return Object({{"name", tiling.GetTilingClassName()}, {"fields", Array(tiling.Fields(), describe_field)}});
}

using AscendC::standin::Parameter;
using AscendC::standin::Parameters;
using AscendC::standin::Template;

// Null unless the kernel is a template. The build ignores the name that the declaration gives.
inline const Template* TemplateOf(const std::string& op_type) {
  const auto& templates = AscendC::standin::Templates();
  if (templates.empty()) return nullptr;
  return &(templates.count(op_type) != 0 ? templates.find(op_type) : templates.begin())->second;
}

inline Json DescribeInstance(const Template& kernel, const std::vector<uint64_t>& arguments) {
  const Parameters* selection = kernel.SelectionOf(arguments);
  std::string tiling_struct;
  for (const Parameter& chosen : selection == nullptr ? Parameters() : *selection) {
    if (chosen.kind == Parameter::kTilingStruct) tiling_struct = chosen.name;
  }
  const auto choices = [&](const Parameter& declared) {
    const Parameter* stated = &declared;
    for (size_t i = 0; selection != nullptr && i < selection->size(); ++i) {
      if ((*selection)[i].name == declared.name) stated = &(*selection)[i];
    }
    return Array(stated->values);
  };
  return Object({
      {"choices", Array(kernel.declared, choices)},  // for each argument, all that this combination allows
      {"selected", selection != nullptr},
      {"arguments", Array(arguments)},
      {"are_types", Array(kernel.declared, [](const Parameter& each) { return each.kind == Parameter::kType; })},
      {"struct", tiling_struct},
  });
}

// The first instance of each combination.
inline Json SampleInstances(const Template& kernel) {
  return Array(kernel.selections, [&](const Parameters& selection) {
    std::vector<uint64_t> arguments;
    for (const Parameter& declared : kernel.declared) {
      arguments.push_back(declared.values[0]);
      for (const Parameter& chosen : selection) {
        if (chosen.name == declared.name) arguments.back() = chosen.values[0];
      }
    }
    return DescribeInstance(kernel, arguments);
  });
}

inline Json Describe(ops::OpDef& op, const gert::standin::Implementation& functions, const Template* kernel) {
  ops::OpAICoreDef& core = op.AICore();
  const auto describe_class = [](const auto& entry) {
    return Object({{"for", entry.first}, {"struct", DescribeStruct(*entry.second)}});
  };
  return Object({
      {"inputs", Array(op.inputs, DescribePort)},
      {"outputs", Array(op.outputs, DescribePort)},
      {"attrs", Array(op.attrs, DescribeAttr)},
      {"configs", Array(core.chips, [&](const std::string& chip) { return DescribeConfig(chip, core.configs[chip]); })},
      {"tiling_classes", Array(optiling::standin::TilingClasses(), describe_class)},
      {"instances", kernel == nullptr ? Json() : SampleInstances(*kernel)},
      {"launches_empty", core.launches_empty},
      {"functions", Object({
                        {"InferShape", functions.shape != nullptr},
                        {"InferShapeRange", functions.range != nullptr},
                        {"InferDataType", functions.dtype != nullptr},
                        {"tiling", functions.tiling != nullptr},
                    })},
  });
}

}  // namespace msopgen::emulator

#endif
