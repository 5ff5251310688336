// An operator's definition, as the runtime needs it. One generated source per operator registers it.
#ifndef MSOPGEN_HOST_SIGNATURE_H_
#define MSOPGEN_HOST_SIGNATURE_H_

#include <string>
#include <vector>

#include "cpu_types.h"
#include "msopgen_host.h"
#include "shape_rules.h"

namespace msopgen {
namespace host {

// An attribute. A scalar is a list of one; bools and dtypes are among the `ints`.
struct Value {
  int32_t kind;
  std::vector<int64_t> ints;
  std::vector<float> floats;
  std::vector<std::string> strings;
  std::vector<std::vector<int64_t>> lists;
};

// What a shape rule reads.
class Scope {
 public:
  Scope(const MsopgenCall& call, size_t index, size_t count, MsopgenStatus failure = MSOPGEN_BAD_SHAPE)
      : call_(call), index_(index), count_(count), failure_(failure) {}

  rules::Shape ShapeOf(int32_t port) const;
  std::vector<rules::Shape> ShapesOf(int32_t port) const;
  rules::Contents ContentsOf(int32_t port) const;
  bool Has(int32_t port) const;
  [[noreturn]] void Fail(const std::string& fault) const;

  template <typename T>
  T Attr(const char* name) const {
    return As(Find(name), static_cast<T*>(nullptr));
  }

 private:
  const Value& Find(const char* attr) const;

  static const std::vector<float>& Items(const Value& value, float*) { return value.floats; }
  static const std::vector<std::string>& Items(const Value& value, std::string*) { return value.strings; }
  static const std::vector<std::vector<int64_t>>& Items(const Value& value, std::vector<int64_t>*) {
    return value.lists;
  }
  static const std::vector<int64_t>& Items(const Value& value, void*) { return value.ints; }

  template <typename T>
  static T As(const Value& value, T* tag) { return static_cast<T>(Items(value, tag)[0]); }

  template <typename T>
  static std::vector<T> As(const Value& value, std::vector<T>*) {
    std::vector<T> items;
    for (const auto& item : Items(value, static_cast<T*>(nullptr))) items.push_back(static_cast<T>(item));
    return items;
  }

  const MsopgenCall& call_;
  size_t index_;  // which of the `count_` tensors of a dynamic output is being worked out
  size_t count_;
  MsopgenStatus failure_;
};

enum Presence { kRequired, kOptional, kDynamic };

struct InputSpec {
  const char* name;
  Presence presence;
  const char* count;  // the attribute that counts a dynamic port, or null
};

struct OutputSpec {
  const char* name;
  Presence presence;
  const char* count;
  int32_t overwrites;  // an input port, or -1
  bool stated;         // false if the rule is only the default, which a caller's shape may replace
  bool bounded;
  const char* rule;
  rules::Shape (*shape)(const Scope&);
};

// Ports that vary together, numbered inputs first. Each row has a dtype for each of them.
struct GroupSpec {
  std::vector<size_t> ports;
  std::vector<std::vector<aicpu::DataType>> rows;
  const char* selector;  // the attribute that states the dtype of the first port, or null
  bool mixed;            // one dynamic port, whose tensors each choose a row
  int32_t follows;       // for a mixed output: the input port that has its dtypes, or -1
};

struct AttrSpec {
  const char* name;
  bool required;
  Value value;                  // the kind, and the default
  void (*check)(const Scope&);  // of `allowed` and `minimum`, or null
};

struct Requirements {
  void (*check)(const Scope&);
};

struct Signature {
  const char* name;
  bool parallel;
  bool counts_ports;  // whether the prototype leaves the port counts in an attribute
  std::vector<InputSpec> inputs;
  std::vector<OutputSpec> outputs;
  std::vector<GroupSpec> groups;
  std::vector<AttrSpec> attrs;
  std::vector<Requirements> requirements;
};

// The signature must outlive every call.
bool Register(const Signature* signature);

}  // namespace host
}  // namespace msopgen

#endif  // MSOPGEN_HOST_SIGNATURE_H_
