// Linked with a project's op_host sources. Each run does one job for host.py, so that a crash has one suspect.
#include <array>

#include "crash.h"
#include "describe.h"
#include "host_messages.h"
#include "message.h"
#include "tiling/matmul_tiling.h"

namespace msopgen::emulator {
namespace {

using host::Answer;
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

void SetPlatform(const host::Platform& given, fe::PlatFormInfos& platform) {
  platform.series = given.series;
  platform.vector_cores = given.vector_cores;
  platform.cube_cores = given.cube_cores;
  platform.separate_vector_cores = given.separate_vector_cores;
  platform.system_workspace = given.system_workspace;
  platform.buffer_bytes = given.buffer_bytes;
  platform.l0_c_bytes = given.l0_c_bytes;
  platform.l1_bytes = given.l1_bytes;
  platform.l2_bytes = given.l2_bytes;
}

void AddPorts(const std::vector<std::vector<host::HostTensor>>& side, std::vector<gert::Tensor>& tensors,
              std::vector<gert::AnchorInstanceInfo>& ports) {
  for (const std::vector<host::HostTensor>& port : side) {
    ports.emplace_back(tensors.size(), port.size());
    for (const host::HostTensor& given : port) {
      gert::Tensor& tensor = tensors.emplace_back();
      tensor.SetDataType(static_cast<ge::DataType>(given.dtype));
      tensor.SetOriginFormat(static_cast<ge::Format>(given.format));
      tensor.SetStorageFormat(tensor.GetOriginFormat());
      for (const int64_t size : given.dims) tensor.MutableOriginShape().AppendDim(size);
      for (const int64_t size : given.stored_dims) tensor.MutableStorageShape().AppendDim(size);
      if (given.format == ge::FORMAT_FRACTAL_NZ) tensor.SetOriginFormat(ge::FORMAT_ND);
      if (given.is_readable) tensor.contents = given.contents.data;
    }
  }
}

void SetAttr(const host::HostAttr& given, ops::OpAttrDef& attr) {
  if (attr.kind == "bool") attr.Bool(given.ints[0] != 0);
  if (attr.kind == "int") attr.Int(given.ints[0]);
  if (attr.kind == "float") attr.Float(given.floats[0]);
  if (attr.kind == "string") attr.String(given.text.c_str());
  if (attr.kind == "list_bool") attr.ListBool(std::vector<bool>(given.ints.begin(), given.ints.end()));
  if (attr.kind == "list_int") attr.ListInt(given.ints);
  if (attr.kind == "list_float") attr.ListFloat(std::vector<float>(given.floats.begin(), given.floats.end()));
  if (attr.kind == "list_list_int") attr.ListListInt(given.lists);
}

std::vector<int64_t> Dims(const gert::Shape& shape) {
  return {&shape[0], &shape[std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum)]};
}

// Each job says whether the project's function succeeded.

bool InferDataTypes(const Functions& functions, gert::ComputeNodeInfo& node, Answer& answer) {
  gert::InferDataTypeContext context(&node);
  if (functions.dtype(&context) != ge::GRAPH_SUCCESS) return false;
  for (const gert::Tensor& output : node.outputs) answer.dtypes.push_back(output.GetDataType());
  return true;
}

bool InferShapes(const Functions& functions, gert::ComputeNodeInfo& node, Answer& answer) {
  gert::InferShapeContext context(&node);
  if (functions.shape(&context) != ge::GRAPH_SUCCESS) return false;
  for (const gert::Tensor& output : node.outputs) answer.shapes.push_back(Dims(output.GetOriginShape()));
  return true;
}

bool InferBounds(const Functions& functions, gert::ComputeNodeInfo& node, Answer& answer) {
  gert::InferShapeRangeContext context(&node);
  if (functions.range(&context) != ge::GRAPH_SUCCESS) return false;
  for (const gert::Tensor& output : node.outputs) answer.shapes.push_back(Dims(output.GetStorageShape()));
  return true;
}

bool Tile(const Functions& functions, gert::ComputeNodeInfo& node, Answer& answer) {
  fe::PlatFormInfos* platform = &fe::standin::Platform();
  gert::TilingParseContext parsing(&node, platform, functions.compile_info.get());
  if (functions.parse != nullptr && functions.parse(&parsing) != ge::GRAPH_SUCCESS) return false;
  gert::TilingContext context(&node, platform, functions.compile_info.get());
  if (functions.tiling(&context) != ge::GRAPH_SUCCESS) return false;
  host::Tiled& tiled = answer.tiled;
  const gert::TilingData& raw = *context.GetRawTilingData();
  tiled.blocks = context.GetBlockDim();
  tiled.starts_together = context.GetScheduleMode() == 1;
  tiled.key = context.GetTilingKey();
  tiled.workspace = context.GetWorkspaceNum() == 0 ? 0 : *context.GetWorkspaceSizes(1);
  tiled.data.assign(static_cast<const char*>(raw.GetData()), std::min(raw.GetDataSize(), raw.GetCapacity()));
  for (const gert::Tensor& input : node.inputs) tiled.inputs_read.push_back(input.was_read);
  const AscendC::standin::Template* declared = TemplateOf(node.type);
  answer.declared = (declared == nullptr ? Json() : DescribeInstance(*declared, declared->Decode(tiled.key))).text;
  return true;
}

bool Do(const host::Job& job, Answer& answer) {
  gert::ComputeNodeInfo node;
  node.type = job.op_type;
  SetPlatform(job.platform, fe::standin::Platform());
  fe::standin::Platform().tiles_awkwardly = job.tiles_awkwardly;
  if (ops::standin::Definitions().count(node.type) == 0) return false;
  ops::OpDef& op = ops::standin::Definitions().at(node.type);
  const Functions functions = Merged(op, gert::standin::ImplementationOf(node.type));
  if (job.function == "OpDef") {
    answer.declared = Describe(op, functions, TemplateOf(node.type)).text;
    return true;
  }

  AddPorts(job.inputs, node.inputs, node.input_ports);
  AddPorts(job.outputs, node.outputs, node.output_ports);
  auto given = job.attrs.begin();
  for (ops::OpAttrDef& attr : op.attrs) {
    SetAttr(*given++, attr);
    node.attrs.values.push_back(attr.value);
  }
  for (const auto& value : functions.private_attrs) node.attrs.values.push_back(value);
  if (job.function == "InferDataType") return InferDataTypes(functions, node, answer);
  if (job.function == "InferShape") return InferShapes(functions, node, answer);
  return job.function == "InferShapeRange" ? InferBounds(functions, node, answer) : Tile(functions, node, answer);
}

}  // namespace
}  // namespace msopgen::emulator

int main(int, char** paths) {
  using namespace msopgen;
  crash::Watch();
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // what was printed before a crash matters most
  host::Answer answer;
  answer.succeeded = emulator::Do(Request(paths[1]).Receive<host::Job>(), answer);
  Reply(paths[2]).Send(answer);
}
