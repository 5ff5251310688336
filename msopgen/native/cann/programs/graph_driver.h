// Runs the prototypes that it is linked with, on commands from stdin. script.py writes those and reads the answers.
// Text travels as `x` and hex digits.
#ifndef MSOPGEN_GRAPH_DRIVER_H_
#define MSOPGEN_GRAPH_DRIVER_H_

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "graph/operator_factory.h"

namespace msopgen {
namespace driver {

using ge::Operator;

void Read(int64_t& value) { std::cin >> value; }
void Read(bool& value) { std::cin >> value; }

void Read(std::string& value) {
  std::string hex;
  std::cin >> hex;
  for (size_t i = 1; i < hex.size(); i += 2) value += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
}

template <typename T>
T Next();

void Read(float& value) { value = std::strtof(Next<std::string>().c_str(), nullptr); }
void Read(ge::DataType& value) { value = static_cast<ge::DataType>(Next<int64_t>()); }

template <typename T>
void Read(std::vector<T>& values) {
  for (int64_t count = Next<int64_t>(); count > 0; --count) values.push_back(Next<T>());
}

void Read(ge::TensorDesc& desc) {
  desc.SetDataType(Next<ge::DataType>());
  desc.SetShape(ge::Shape(Next<Operator::OpListInt>()));
  desc.SetOriginShape(desc.GetShape());
  std::vector<std::pair<int64_t, int64_t>> ranges;
  for (const auto& range : Next<Operator::OpListListInt>()) ranges.emplace_back(range[0], range[1]);
  desc.SetShapeRange(ranges);
}

template <typename T>
T Next() {
  T value = T();
  Read(value);
  return value;
}

void Print(int64_t value) { std::cout << value; }
void Print(bool value) { std::cout << (value ? "true" : "false"); }
void Print(float value) { std::printf("{\"float\":\"%a\"}", value); }
void Print(ge::DataType value) { std::printf("{\"dtype\":%d}", value); }

void Print(const std::string& value) {
  std::printf("{\"text\":\"");
  for (unsigned char byte : value) std::printf("%02x", byte);
  std::printf("\"}");
}

void Print(const std::pair<int64_t, int64_t>& range) { std::cout << "[" << range.first << "," << range.second << "]"; }
void Print(const ge::TensorDesc& desc);
void Print(const ge::standin::Port& port);

template <typename T>
void Print(const std::vector<T>& values) {
  std::cout << "[";
  for (size_t i = 0; i < values.size(); ++i) {
    std::cout << (i == 0 ? "" : ",");
    Print(static_cast<const T&>(values[i]));
  }
  std::cout << "]";
}

template <typename First, typename... Rest>
void PrintAll(const First& first, const Rest&... rest) {
  std::cout << "[";
  Print(first);
  const int printed[] = {(std::cout << ",", Print(rest), 0)...};
  (void)printed;
  std::cout << "]";
}

void Print(const ge::TensorDesc& desc) {
  std::vector<std::pair<int64_t, int64_t>> ranges;
  desc.GetShapeRange(ranges);
  PrintAll(desc.GetShape().GetDims(), desc.GetDataType(), ranges);
}

void Print(const ge::standin::Port& port) { PrintAll(port.name, port.dynamic, port.tensors); }

struct Kind {
  void (*set)(Operator&, const std::string&);
  bool (*print)(const std::string&, const ge::standin::Attr&);
};

template <typename T>
Kind KindOf() {
  return {[](Operator& op, const std::string& name) { op.SetAttr(name, Next<T>()); },
          [](const std::string& name, const ge::standin::Attr& attr) {
            if (attr.As<T>() != nullptr) PrintAll(name, *attr.As<T>());
            return attr.As<T>() != nullptr;
          }};
}

const std::map<std::string, Kind> kKinds = {
    {"int", KindOf<int64_t>()},          {"list_int", KindOf<Operator::OpListInt>()},
    {"float", KindOf<float>()},          {"list_float", KindOf<Operator::OpListFloat>()},
    {"bool", KindOf<bool>()},            {"list_bool", KindOf<Operator::OpListBool>()},
    {"string", KindOf<std::string>()},   {"list_string", KindOf<Operator::OpListString>()},
    {"type", KindOf<ge::DataType>()},    {"list_type", KindOf<Operator::OpListType>()},
    {"list_list_int", KindOf<Operator::OpListListInt>()}};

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

void PrintNode(const Operator& op, bool ok) {
  std::cout << "\x02";
  PrintAll(ok, op.GetOpType(), op.StandinNode().inputs, op.StandinNode().outputs);
  for (const auto& attr : op.StandinNode().attrs) {
    std::cout << "\n";
    for (const auto& kind : kKinds) kind.second.print(attr.first, attr.second);
  }
  std::cout << "\x03" << std::flush;
}

bool SetPort(Operator& op, const std::string& side, const std::string& name) {
  ge::standin::Node& node = op.StandinNode();
  ge::standin::Port* port = ge::standin::Find(side == "input" ? node.inputs : node.outputs, name);
  const std::vector<ge::TensorDesc> tensors = Next<std::vector<ge::TensorDesc>>();
  if (port == nullptr || (!port->dynamic && tensors.size() != 1)) {
    std::cerr << "its REG_OP has no " << (port == nullptr ? "" : "dynamic ") << side << " " << name << "\n";
    return false;
  }
  port->tensors = tensors;
  return true;
}

// After a failure, a node takes no further steps. `parse` serves the command of that name.
int Serve(bool (*parse)(Operator&, const std::string&)) {
  Operator op("node", "source");
  bool ok = true;
  for (std::string command; std::cin >> command;) {
    const std::string name = Next<std::string>();
    if (command == "create") {
      op = ge::OperatorFactory::CreateOperator("node", name.c_str());
      ok = !op.IsEmpty();
      if (!ok) std::cerr << "there is no REG_OP(" << name << ")\n";
    } else if (command == "print") {
      PrintNode(op, ok);
    } else if (!ok) {
      std::getline(std::cin, command);
    } else if (command == "parse") {
      ok = parse(op, name);
    } else if (command == "infer" || command == "rerun") {
      ok = command == "infer" ? Infer(op) : InferAgain(op);
    } else if (command == "input" || command == "output") {
      ok = SetPort(op, command, name);
    } else if (command == "constant") {
      const std::string data = Next<std::string>();
      const std::vector<uint8_t> bytes(data.begin(), data.end());
      op.StandinNode().constants[name] = ge::Tensor(op.GetInputDesc(name), bytes);
    } else {
      kKinds.at(command).set(op, name);
    }
  }
  return 0;
}

}  // namespace driver
}  // namespace msopgen

#endif  // MSOPGEN_GRAPH_DRIVER_H_
