// Runs the prototypes that it is linked with, on the commands of script.py.
#ifndef MSOPGEN_GRAPH_DRIVER_H_
#define MSOPGEN_GRAPH_DRIVER_H_

#include <algorithm>
#include <iostream>

#include "graph/operator_factory.h"
#include "graph_messages.h"
#include "message.h"

namespace msopgen {
namespace driver {

using ge::Operator;

// Where an item keeps values of each type.
std::vector<int64_t>& Values(Item& item, const int64_t*) { return item.ints; }
std::vector<int64_t>& Values(Item& item, const bool*) { return item.ints; }
std::vector<int64_t>& Values(Item& item, const ge::DataType*) { return item.ints; }
std::vector<double>& Values(Item& item, const float*) { return item.floats; }
std::vector<std::string>& Values(Item& item, const std::string*) { return item.texts; }
Operator::OpListListInt& Values(Item& item, const Operator::OpListInt*) { return item.lists; }

struct Kind {
  void (*set)(Operator&, Item&);
  bool (*get)(const ge::standin::Attr&, Item&);
};

template <typename T>
Kind One() {
  return {[](Operator& op, Item& item) {
            op.SetAttr(item.name, static_cast<T>(Values(item, static_cast<T*>(nullptr))[0]));
          },
          [](const ge::standin::Attr& attr, Item& item) {
            if (attr.As<T>() != nullptr) Values(item, attr.As<T>()).push_back(*attr.As<T>());
            return attr.As<T>() != nullptr;
          }};
}

template <typename T>
Kind ListOf() {
  return {[](Operator& op, Item& item) {
            std::vector<T> values;
            for (const auto& value : Values(item, static_cast<T*>(nullptr))) values.push_back(static_cast<T>(value));
            op.SetAttr(item.name, values);
          },
          [](const ge::standin::Attr& attr, Item& item) {
            const std::vector<T>* values = attr.As<std::vector<T>>();
            if (values != nullptr) Values(item, static_cast<T*>(nullptr)).assign(values->begin(), values->end());
            return values != nullptr;
          }};
}

const std::map<std::string, Kind> kKinds = {{"int", One<int64_t>()},
                                            {"list_int", ListOf<int64_t>()},
                                            {"float", One<float>()},
                                            {"list_float", ListOf<float>()},
                                            {"bool", One<bool>()},
                                            {"list_bool", ListOf<bool>()},
                                            {"string", One<std::string>()},
                                            {"list_string", ListOf<std::string>()},
                                            {"type", One<ge::DataType>()},
                                            {"list_type", ListOf<ge::DataType>()},
                                            {"list_list_int", ListOf<Operator::OpListInt>()}};

ge::TensorDesc DescOf(const Description& given) {
  ge::TensorDesc desc;
  desc.SetDataType(static_cast<ge::DataType>(given.dtype));
  desc.SetShape(ge::Shape(given.dims));
  desc.SetOriginShape(desc.GetShape());
  std::vector<std::pair<int64_t, int64_t>> ranges;
  for (const auto& range : given.ranges) ranges.emplace_back(range[0], range[1]);
  desc.SetShapeRange(ranges);
  return desc;
}

Item ItemOf(const ge::standin::Port& port) {
  Item item;
  item.word = port.dynamic ? "dynamic" : "", item.name = port.name;
  for (const ge::TensorDesc& desc : port.tensors) {
    Description described;
    described.dims = desc.GetShape().GetDims(), described.dtype = desc.GetDataType();
    std::vector<std::pair<int64_t, int64_t>> ranges;
    desc.GetShapeRange(ranges);
    for (const auto& range : ranges) described.ranges.push_back({range.first, range.second});
    item.tensors.push_back(described);
  }
  return item;
}

// In CANN's order: required attributes, the verifier, then inference. A prototype need have neither function.
bool Infer(Operator& op) {
  for (const std::string& name : op.StandinNode().required_attrs) {
    if (op.StandinNode().attrs.count(name) != 0) continue;
    std::cerr << "required attribute " << name << " is not set\n";
    return false;
  }
  const ge::standin::Prototype& prototype = ge::standin::Prototypes().at(op.GetOpType());
  return (!prototype.verify || prototype.verify(op) == ge::GRAPH_SUCCESS) &&
         (!prototype.infer || prototype.infer(op) == ge::GRAPH_SUCCESS);
}

// At run time there is no verifier, and only the inputs in `_op_infer_depends` have their values on the host.
// The engine counts absent inputs to find a name's position, but not to fetch the tensor there.
bool InferAgain(Operator& op) {
  ge::standin::Node& node = op.StandinNode();
  std::vector<std::string> declared, all, present;
  op.GetAttr("_op_infer_depends", declared);
  for (const ge::standin::Port& port : node.inputs) {
    for (size_t i = 0; i < port.tensors.size(); ++i) {
      all.push_back(port.dynamic ? port.name + std::to_string(i) : port.name);
      if (port.tensors[i].GetDataType() != ge::DT_UNDEFINED) present.push_back(all.back());
    }
  }
  std::map<std::string, ge::Tensor> fetched;
  for (size_t i = 0; i < present.size(); ++i) {
    const bool on_host = std::find(declared.begin(), declared.end(), present[i]) != declared.end();
    if (on_host && node.constants.count(present[i]) != 0) fetched[all[i]] = node.constants[present[i]];
  }
  node.constants = fetched;
  const ge::standin::Prototype& prototype = ge::standin::Prototypes().at(op.GetOpType());
  return !prototype.infer || prototype.infer(op) == ge::GRAPH_SUCCESS;
}

Printed Print(const Operator& op, bool ok) {
  Printed node;
  node.ok = ok, node.type = op.GetOpType();
  for (const ge::standin::Port& port : op.StandinNode().inputs) node.inputs.push_back(ItemOf(port));
  for (const ge::standin::Port& port : op.StandinNode().outputs) node.outputs.push_back(ItemOf(port));
  for (const auto& attr : op.StandinNode().attrs) {
    for (const auto& kind : kKinds) {
      Item item;
      item.word = kind.first, item.name = attr.first;
      if (kind.second.get(attr.second, item)) node.attrs.push_back(item);
    }
  }
  std::cout << "\x03" << std::flush;  // it ends what the prototype printed for this node
  return node;
}

bool SetPort(Operator& op, const Item& command) {
  const std::string &side = command.word, &name = command.name;
  ge::standin::Node& node = op.StandinNode();
  ge::standin::Port* port = ge::standin::Find(side == "input" ? node.inputs : node.outputs, name);
  std::vector<ge::TensorDesc> tensors;
  for (const Description& given : command.tensors) tensors.push_back(DescOf(given));
  if (port == nullptr || (!port->dynamic && tensors.size() != 1)) {
    std::cerr << "its REG_OP has no " << (port == nullptr ? "" : "dynamic ") << side << " " << name << "\n";
    return false;
  }
  port->tensors = tensors;
  return true;
}

// After a failure, a node takes no further steps. `parse` serves the command of that name.
int Serve(char** paths, bool (*parse)(Operator&, const Item&)) {
  Script script = Request(paths[1]).Receive<Script>();
  Reply reply(paths[2]);
  Operator op("node", "source");
  bool ok = true;
  for (Item& item : script.commands) {
    const std::string &command = item.word, &name = item.name;
    if (command == "create") {
      op = ge::OperatorFactory::CreateOperator("node", name.c_str());
      ok = !op.IsEmpty();
      if (!ok) std::cerr << "there is no REG_OP(" << name << ")\n";
    } else if (command == "print") {
      reply.Send(Print(op, ok));
    } else if (!ok) {
      continue;
    } else if (command == "parse") {
      ok = parse(op, item);
    } else if (command == "infer" || command == "rerun") {
      ok = command == "infer" ? Infer(op) : InferAgain(op);
    } else if (command == "input" || command == "output") {
      ok = SetPort(op, item);
    } else if (command == "constant") {
      const std::vector<uint8_t> bytes(item.texts[0].begin(), item.texts[0].end());
      op.StandinNode().constants[name] = ge::Tensor(op.GetInputDesc(name), bytes);
    } else {
      kKinds.at(command).set(op, item);
    }
  }
  return 0;
}

}  // namespace driver
}  // namespace msopgen

#endif  // MSOPGEN_GRAPH_DRIVER_H_
