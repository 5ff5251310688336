// Evaluates one OpDef, runs its inference and tiling on the node that stdin describes, and prints JSON.
#include "register/op_def_registry.h"

namespace {

template <typename T>
T Read() {
  T value = T();
  std::cin >> value;
  return value;
}

template <typename T>
std::vector<T> ReadList() {
  std::vector<T> items;
  for (size_t count = Read<size_t>(); count > 0; --count) items.push_back(Read<T>());
  return items;
}

void ReadPort(std::vector<gert::Tensor>& tensors, std::vector<gert::AnchorInstanceInfo>& ports) {
  ports.emplace_back(tensors.size(), Read<size_t>());
  for (size_t i = 0; i < ports.back().GetInstanceNum(); ++i) {
    tensors.emplace_back();
    tensors.back().SetDataType(static_cast<ge::DataType>(Read<int>()));
    for (int64_t size : ReadList<int64_t>()) tensors.back().MutableOriginShape().AppendDim(size);
    tensors.back().MutableStorageShape() = tensors.back().GetOriginShape();
  }
}

void ReadAttr(ops::OpAttrDef& attr, const std::string& kind) {
  if (kind == "int") attr.Int(Read<int64_t>());
  if (kind == "bool") attr.Bool(Read<bool>());
  if (kind == "str") attr.String(Read<std::string>().c_str());
  if (kind == "list") attr.ListInt(ReadList<int64_t>());
}

template <typename Items, typename Show>
std::string Json(const Items& items, Show show) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ",") + show(item);
  return "[" + text + "]";
}

template <typename T>
std::string Numbers(const std::vector<T>& items) {
  return Json(items, [](T item) { return std::to_string(static_cast<int64_t>(item)); });
}

std::string Dims(const gert::Shape& shape) { return Numbers(std::vector<int64_t>(&shape[0], &shape[shape.GetDimNum()])); }

std::string Port(const ops::OpParamDef& port) {
  return "[\"" + port.name + "\"," + std::to_string(port.presence) + "," + Numbers(port.dtypes) + "," +
         Numbers(port.formats) + "," + Numbers(port.unknown_formats) + "," + std::to_string(port.shaped_by_kernel) + "]";
}

std::string Config(const std::pair<const std::string, ops::OpAICoreConfig>& config) {
  const auto value = [](const std::pair<const std::string, std::string>& item) { return "\"" + item.second + "\""; };
  return "[\"" + config.first + "\"," + Json(config.second.info, value) + "]";
}

void RunTiling(ops::OpDef& op, gert::ComputeNodeInfo& node, fe::PlatFormInfos& platform) {
  for (gert::Tensor& output : node.outputs) output.MutableStorageShape() = output.GetOriginShape();
  gert::TilingContext context(&node, platform.vector_cores == 0 ? nullptr : &platform);
  if (op.AICore().GetTiling()(&context) != ge::GRAPH_SUCCESS) return;
  const auto* bytes = static_cast<const unsigned char*>(context.GetRawTilingData()->GetData());
  std::cout << ",\"blocks\":" << context.GetBlockDim() << ",\"workspaces\":" << context.GetWorkspaceNum() << ",\"raw\":"
            << Numbers(std::vector<unsigned char>(bytes, bytes + context.GetRawTilingData()->GetDataSize()));
}

void RunInference(ops::OpDef& op, gert::ComputeNodeInfo node, fe::PlatFormInfos& platform) {
  gert::InferDataTypeContext dtypes(&node);
  gert::InferShapeContext shapes(&node);
  if (op.GetInferDataType()(&dtypes) != ge::GRAPH_SUCCESS || op.GetInferShape()(&shapes) != ge::GRAPH_SUCCESS) return;
  std::cout << ",\"outputs\":" << Json(node.outputs, [](const gert::Tensor& tensor) {
    return "[" + Dims(tensor.GetOriginShape()) + "," + std::to_string(tensor.GetDataType()) + "]";
  });
  RunTiling(op, node, platform);
  gert::InferShapeRangeContext ranges(&node);
  if (op.GetInferShapeRange() == nullptr || op.GetInferShapeRange()(&ranges) != ge::GRAPH_SUCCESS) return;
  std::cout << ",\"ranges\":" << Json(node.outputs, [](const gert::Tensor& tensor) {
    return "[" + Dims(tensor.GetOriginShape()) + "," + Dims(tensor.GetStorageShape()) + "]";
  });
}

}  // namespace

int main() {
  gert::ComputeNodeInfo node;
  node.type = Read<std::string>();
  ops::OpDef& op = ops::standin::Definitions().at(node.type);
  fe::PlatFormInfos platform;
  for (std::string word; std::cin >> word;) {
    if (word == "input") ReadPort(node.inputs, node.input_ports);
    if (word == "output") ReadPort(node.outputs, node.output_ports);
    if (word == "platform") std::cin >> platform.vector_cores >> platform.buffer_bytes;
    if (word != "attr") continue;
    ops::OpAttrDef& attr = op.Attr(Read<std::string>().c_str());
    ReadAttr(attr, Read<std::string>());
  }
  for (const ops::OpAttrDef& attr : op.attrs) node.attrs.values.push_back(attr.value);

  std::cout << "{\"input_defs\":" << Json(op.inputs, Port) << ",\"output_defs\":" << Json(op.outputs, Port)
            << ",\"configs\":" << Json(op.AICore().configs, Config);
  RunInference(op, node, platform);
  std::cout << "}\n";
}
