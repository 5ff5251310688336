// Drives the prototypes and plugins that it is linked with. Reads commands from stdin; prints the node as JSON.
// tests/support/cpp.py writes the commands. Text travels as `x` and hex digits.
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "graph/operator_factory.h"
#include "register/register.h"

namespace {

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
void Print(float value) { std::printf("{\"float\": \"%a\"}", value); }
void Print(ge::DataType value) { std::printf("{\"dtype\": %d}", value); }

void Print(const std::string& value) {
  std::printf("{\"text\": \"");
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

bool Parse(Operator& op, int64_t framework, const std::string& origin) {
  for (const domi::standin::Plugin& plugin : domi::standin::Plugins()) {
    for (const std::string& known : plugin.origins) {
      if (plugin.framework != framework || known != origin) continue;
      const Operator source = op;
      op = ge::OperatorFactory::CreateOperator("node", plugin.type.c_str());
      return plugin.parse(source, op) == domi::SUCCESS;
    }
  }
  std::cerr << "no plugin for " << origin << "\n";
  return false;
}

// In CANN's order: required attributes, the verifier, then inference.
bool Infer(Operator& op) {
  for (const std::string& name : op.StandinNode().required_attrs) {
    if (op.StandinNode().attrs.count(name) != 0) continue;
    std::cerr << "required attribute " << name << " is not set\n";
    return false;
  }
  const ge::standin::Prototype& prototype = ge::standin::Prototypes().at(op.GetOpType());
  return prototype.verify(op) == ge::GRAPH_SUCCESS && prototype.infer(op) == ge::GRAPH_SUCCESS;
}

}  // namespace

int main() {
  Operator op("node", "source");
  bool ok = true;
  for (std::string command; ok && std::cin >> command;) {
    const std::string name = Next<std::string>();
    if (command == "create") {
      op = ge::OperatorFactory::CreateOperator("node", name.c_str());
    } else if (command == "parse") {
      ok = Parse(op, Next<int64_t>(), name);
    } else if (command == "infer") {
      ok = Infer(op);
    } else if (command == "input" || command == "output") {
      ge::standin::Node& node = op.StandinNode();
      ge::standin::Port* port = ge::standin::Find(command == "input" ? node.inputs : node.outputs, name);
      if (port == nullptr) return std::cerr << "no " << command << " " << name << "\n", 2;
      port->tensors = Next<std::vector<ge::TensorDesc>>();
    } else {
      kKinds.at(command).set(op, name);
    }
  }
  PrintAll(ok, op.GetOpType(), op.StandinNode().inputs, op.StandinNode().outputs);
  for (const auto& attr : op.StandinNode().attrs) {
    std::cout << "\n";
    for (const auto& kind : kKinds) kind.second.print(attr.first, attr.second);
  }
}
