// Linked with a project's op_host sources. Each run does one job for host.py, so that a crash has one suspect.
#include <array>

#include "crash.h"
#include "describe.h"
#include "tiling/matmul_tiling.h"

namespace msopgen::emulator {
namespace {

using Functions = gert::standin::Implementation;

// What the OpDef sets counts before what IMPL_OP registers.
Functions Merged(ops::OpDef& op, Functions functions) {
  if (op.GetInferShape() != nullptr) functions.shape = op.GetInferShape();
  if (op.GetInferShapeRange() != nullptr) functions.range = op.GetInferShapeRange();
  if (op.GetInferDataType() != nullptr) functions.dtype = op.GetInferDataType();
  if (op.AICore().GetTiling() != nullptr) functions.tiling = op.AICore().GetTiling();
  if (op.AICore().parse != nullptr) {
    functions.parse = op.AICore().parse;
    functions.compile_info = std::make_shared<std::array<uint64_t, 1024>>();  // room for OP_ADD's plain struct
  }
  for (size_t port : functions.read_inputs) {
    if (port < op.inputs.size()) op.inputs[port].ValueDepend(ops::OPTIONAL);
  }
  for (size_t port : functions.outputs_shaped_by_kernel) {
    if (port < op.outputs.size()) op.outputs[port].OutputShapeDependOnCompute();
  }
  return functions;
}

void ReadPlatform(Request& request, fe::PlatFormInfos& platform) {
  platform.series = request.Text();
  platform.vector_cores = request.Int();
  platform.cube_cores = request.Int();
  platform.separate_vector_cores = request.Int();
  platform.system_workspace = request.Int();
  platform.buffer_bytes = request.Int();
  platform.l0_c_bytes = request.Int();
  platform.l1_bytes = request.Int();
  platform.l2_bytes = request.Int();
}

void ReadPorts(Request& request, std::vector<gert::Tensor>& tensors, std::vector<gert::AnchorInstanceInfo>& ports) {
  for (const int64_t count : request.Ints()) {
    ports.emplace_back(tensors.size(), count);
    for (int64_t i = 0; i < count; ++i) {
      gert::Tensor& tensor = tensors.emplace_back();
      tensor.SetDataType(static_cast<ge::DataType>(request.Int()));
      tensor.SetOriginFormat(static_cast<ge::Format>(request.Int()));
      tensor.SetStorageFormat(tensor.GetOriginFormat());
      for (const int64_t size : request.Ints()) tensor.MutableOriginShape().AppendDim(size);
      tensor.MutableStorageShape() = tensor.GetOriginShape();
      if (request.Int() != 0) tensor.contents = request.Bytes().data;
    }
  }
}

// Floats come in 32 bits and other numbers in 64. `lengths` cuts a list of lists.
void ReadAttr(Request& request, ops::OpAttrDef& attr) {
  const Blob bytes = request.Bytes();
  const std::vector<int64_t> lengths = request.Ints();
  const auto* ints = reinterpret_cast<const int64_t*>(bytes.data);
  const auto* floats = reinterpret_cast<const float*>(bytes.data);
  if (attr.kind == "bool") attr.Bool(*ints != 0);
  if (attr.kind == "int") attr.Int(*ints);
  if (attr.kind == "float") attr.Float(*floats);
  if (attr.kind == "string") attr.String(std::string(bytes.data, bytes.size).c_str());
  if (attr.kind == "list_bool") attr.ListBool(std::vector<bool>(ints, ints + bytes.size / 8));
  if (attr.kind == "list_int") attr.ListInt(std::vector<int64_t>(ints, ints + bytes.size / 8));
  if (attr.kind == "list_float") attr.ListFloat(std::vector<float>(floats, floats + bytes.size / 4));
  if (attr.kind != "list_list_int") return;
  std::vector<std::vector<int64_t>> lists;
  for (const int64_t length : lengths) {
    lists.emplace_back(ints, ints + length);
    ints += length;
  }
  attr.ListListInt(lists);
}

Json Dims(const gert::Shape& shape) {
  return Array(std::vector<int64_t>(&shape[0], &shape[std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum)]));
}

// Each job answers null if the project's function reports a failure.

Json InferDataTypes(const Functions& functions, gert::ComputeNodeInfo& node) {
  gert::InferDataTypeContext context(&node);
  if (functions.dtype(&context) != ge::GRAPH_SUCCESS) return Json();
  return Array(node.outputs, [](const gert::Tensor& output) { return output.GetDataType(); });
}

Json InferShapes(const Functions& functions, gert::ComputeNodeInfo& node) {
  gert::InferShapeContext context(&node);
  if (functions.shape(&context) != ge::GRAPH_SUCCESS) return Json();
  return Array(node.outputs, [](const gert::Tensor& output) { return Dims(output.GetOriginShape()); });
}

Json InferBounds(const Functions& functions, gert::ComputeNodeInfo& node) {
  gert::InferShapeRangeContext context(&node);
  if (functions.range(&context) != ge::GRAPH_SUCCESS) return Json();
  return Array(node.outputs, [](const gert::Tensor& output) { return Dims(output.GetStorageShape()); });
}

Json Tile(const Functions& functions, gert::ComputeNodeInfo& node) {
  fe::PlatFormInfos* platform = &fe::standin::Platform();
  gert::TilingParseContext parsing(&node, platform, functions.compile_info.get());
  if (functions.parse != nullptr && functions.parse(&parsing) != ge::GRAPH_SUCCESS) return Json();
  gert::TilingContext context(&node, platform, functions.compile_info.get());
  if (functions.tiling(&context) != ge::GRAPH_SUCCESS) return Json();
  const uint64_t key = context.GetTilingKey();
  const AscendC::standin::Template* declared = TemplateOf(node.type);
  const gert::TilingData& raw = *context.GetRawTilingData();
  const auto* bytes = static_cast<const uint8_t*>(raw.GetData());
  return Object({
      {"blocks", context.GetBlockDim()},
      {"key", key},
      {"workspace", context.GetWorkspaceNum() == 0 ? uint64_t(0) : *context.GetWorkspaceSizes(1)},
      {"data", Array(std::vector<int>(bytes, bytes + std::min(raw.GetDataSize(), raw.GetCapacity())))},
      {"inputs_read", Array(node.inputs, [](const gert::Tensor& input) { return input.was_read; })},
      {"instance", declared == nullptr ? Json() : DescribeInstance(*declared, declared->Decode(key))},
  });
}

Json Answer(Request& request) {
  const std::string job = request.Text();
  gert::ComputeNodeInfo node;
  node.type = request.Text();
  ReadPlatform(request, fe::standin::Platform());
  if (ops::standin::Definitions().count(node.type) == 0) return Json();
  ops::OpDef& op = ops::standin::Definitions().at(node.type);
  const Functions functions = Merged(op, gert::standin::ImplementationOf(node.type));
  if (job == "OpDef") return Describe(op, functions, TemplateOf(node.type));

  ReadPorts(request, node.inputs, node.input_ports);
  ReadPorts(request, node.outputs, node.output_ports);
  for (ops::OpAttrDef& attr : op.attrs) {
    ReadAttr(request, attr);
    node.attrs.values.push_back(attr.value);
  }
  for (const auto& value : functions.private_attrs) node.attrs.values.push_back(value);
  if (job == "InferDataType") return InferDataTypes(functions, node);
  if (job == "InferShape") return InferShapes(functions, node);
  return job == "InferShapeRange" ? InferBounds(functions, node) : Tile(functions, node);
}

}  // namespace
}  // namespace msopgen::emulator

int main(int, char** paths) {
  using namespace msopgen::emulator;
  msopgen::crash::Watch();
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // what was printed before a crash matters most
  Request request(paths[1]);
  try {
    Reply(paths[2], Object({{"answer", Answer(request)}}));
  } catch (const matmul_tiling::NotEmulated& refusal) {
    Reply(paths[2], Object({{"not_emulated", refusal.what()}}));
  }
}
