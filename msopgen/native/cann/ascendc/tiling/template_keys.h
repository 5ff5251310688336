// Between a kernel's template arguments and its tiling key, for template_argument.h.
#ifndef MSOPGEN_STANDIN_TILING_TEMPLATE_KEYS_H_
#define MSOPGEN_STANDIN_TILING_TEMPLATE_KEYS_H_

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace AscendC {
namespace standin {

template <typename... Values>
std::vector<uint64_t> Numbers(Values... values) { return {static_cast<uint64_t>(values)...}; }

struct Parameter {
  // A key holds a kListed value as its position in the list, and any other as it is.
  enum Kind { kNumber, kType, kListed, kTilingStruct };

  template <typename... Values>
  Parameter(Kind its_kind, const char* its_name, int width, Values... given)
      : kind(its_kind), name(its_name), bits(width), values(Numbers(given...)) {
    if (kind == kListed) values = Expanded(values);
  }

  bool Allows(uint64_t value) const {
    const bool follows_port = kind != kListed && values[0] >= ASCENDC_TPL_INPUT(0);
    return follows_port || std::count(values.begin(), values.end(), value) > 0;
  }

  Kind kind;
  std::string name;
  uint64_t bits;
  std::vector<uint64_t> values;

 private:
  // A mode; unless that is the list, a number of ranges and their ends; then single values.
  static std::vector<uint64_t> Expanded(const std::vector<uint64_t>& given) {
    std::vector<uint64_t> all;
    size_t at = 1;
    for (uint64_t ranges = given[0] == ASCENDC_TPL_UI_LIST ? 0 : given.at(at++); ranges > 0; --ranges, at += 2) {
      for (uint64_t value = given.at(at); value <= given.at(at + 1); ++value) all.push_back(value);
    }
    all.insert(all.end(), given.begin() + at, given.end());
    return all;
  }
};

using Parameters = std::vector<Parameter>;

struct Template {
  bool Select(const std::vector<Parameters>& combinations) {
    selections = combinations;
    return true;
  }

  uint64_t Encode(const std::vector<uint64_t>& arguments) const {
    if (SelectionOf(arguments) == nullptr) {
      std::string shown;
      for (uint64_t argument : arguments) shown += (shown.empty() ? "" : ", ") + std::to_string(argument);
      std::fprintf(stderr, "no ASCENDC_TPL_ARGS_SEL allows the template arguments (%s)\n", shown.c_str());
      return UINT64_MAX;
    }
    uint64_t key = 0;
    for (size_t i = declared.size(); i-- > 0;) {
      const std::vector<uint64_t>& values = declared[i].values;
      const uint64_t position = std::find(values.begin(), values.end(), arguments[i]) - values.begin();
      key = key << declared[i].bits | (declared[i].kind == Parameter::kListed ? position : arguments[i]);
    }
    return key;
  }

  // Shorter than `declared` if no arguments give this key.
  std::vector<uint64_t> Decode(uint64_t key) const {
    std::vector<uint64_t> arguments;
    for (const Parameter& parameter : declared) {
      const uint64_t field = key & ((uint64_t(1) << parameter.bits) - 1);
      if (parameter.kind == Parameter::kListed && field >= parameter.values.size()) return {};
      arguments.push_back(parameter.kind == Parameter::kListed ? parameter.values[field] : field);
      key >>= parameter.bits;
    }
    return key == 0 ? arguments : std::vector<uint64_t>();
  }

  // The combination under which the kernel is built for these arguments, if there is one.
  const Parameters* SelectionOf(const std::vector<uint64_t>& arguments) const {
    if (arguments.size() != declared.size()) return nullptr;
    for (const Parameters& selection : selections) {
      bool fits = true;
      for (size_t i = 0; i < declared.size(); ++i) {
        fits = fits && declared[i].Allows(arguments[i]);
        for (const Parameter& chosen : selection) {
          if (chosen.name == declared[i].name) fits = fits && chosen.Allows(arguments[i]);
        }
      }
      if (fits) return &selection;
    }
    return nullptr;
  }

  Parameters declared;
  std::vector<Parameters> selections;
};

inline std::map<std::string, Template>& Templates() {
  static std::map<std::string, Template> templates;
  return templates;
}

inline Template& Declare(const char* op_type, const Parameters& declared) {
  Templates()[op_type].declared = declared;
  return Templates()[op_type];
}

}  // namespace standin
}  // namespace AscendC

#endif  // MSOPGEN_STANDIN_TILING_TEMPLATE_KEYS_H_
