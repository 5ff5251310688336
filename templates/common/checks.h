// What a definition demands of a node's dtypes and attributes. It is the same for every API, and needs none.
#ifndef MSOPGEN_CHECKS_H_
#define MSOPGEN_CHECKS_H_

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <type_traits>
#include <vector>

#include "dtype_names.h"

namespace msopgen {
namespace rules {

inline std::string Text(const std::string& text) { return "\"" + text + "\""; }
inline std::string Text(bool flag) { return flag ? "true" : "false"; }
inline std::string Text(int64_t number) { return std::to_string(number); }

inline std::string Text(double number) {
  char text[32];
  std::snprintf(text, sizeof text, "%g", number);
  return text;
}

template <typename DType, typename = typename std::enable_if<std::is_enum<DType>::value>::type>
std::string Text(DType dtype) {
  return DTypeName(dtype);
}

template <typename T>
std::string Text(const std::vector<T>& items) {
  std::string text;
  for (const T& item : items) text += (text.empty() ? "" : ", ") + Text(item);
  return "[" + text + "]";
}

// A node takes a fault through Fail(fault), or else through Require(false, fault).
template <typename Node>
auto Refuse(Node& node, const std::string& fault, int) -> decltype(node.Fail(fault)) { node.Fail(fault); }
template <typename Node>
void Refuse(Node& node, const std::string& fault, long) { node.Require(false, fault); }

template <typename Node, typename T>
void Allowed(Node& node, const char* attr, const T& value, const std::vector<typename std::decay<T>::type>& allowed) {
  if (std::find(allowed.begin(), allowed.end(), value) != allowed.end()) return;
  Refuse(node, std::string("attribute ") + attr + " must be one of " + Text(allowed) + ", not " + Text(value), 0);
}

template <typename Node, typename T>
void Allowed(Node& node, const char* attr, const std::vector<T>& items,
             const std::vector<typename std::decay<T>::type>& allowed) {
  for (const T& item : items) Allowed(node, attr, item, allowed);
}

template <typename Node, typename T>
void AtLeast(Node& node, const char* attr, T value, typename std::decay<T>::type minimum) {
  if (value >= minimum) return;
  Refuse(node, std::string("attribute ") + attr + " must be at least " + Text(minimum) + ", not " + Text(value), 0);
}

template <typename Node, typename T>
void AtLeast(Node& node, const char* attr, const std::vector<T>& items, int64_t minimum) {
  const int64_t count = static_cast<int64_t>(items.size());
  if (count >= minimum) return;
  const std::string demand = " must have at least " + Text(minimum) + " items, not " + Text(count);
  Refuse(node, std::string("attribute ") + attr + demand, 0);
}

// Chooses among the combinations of dtypes that some ports support. Each row has a column for each port.
template <typename DType>
class DTypeChoice {
 public:
  explicit DTypeChoice(const std::vector<std::vector<DType>>& rows) : rows_(rows) { known_.reserve(8); }

  // `source` is the tensor or attribute that has this dtype.
  void Require(size_t column, int64_t dtype, const char* source) { known_.push_back({column, dtype, source}); }

  // Decides only what the requirements, and earlier preferences, leave open.
  void Prefer(size_t column, int64_t dtype) { known_.push_back({column, dtype, nullptr}); }

  // The first of the rows that fit best, or null.
  const std::vector<DType>* Row() const {
    const std::vector<DType>* best = nullptr;
    for (const std::vector<DType>& row : rows_) {
      const auto rules_out = [&](const Known& known) { return known.source != nullptr && !known.Fits(row); };
      if (std::any_of(known_.begin(), known_.end(), rules_out)) continue;
      if (best == nullptr) best = &row;
      const auto tells_apart = [&](const Known& known) { return known.Fits(row) != known.Fits(*best); };
      const auto decider = std::find_if(known_.begin(), known_.end(), tells_apart);
      if (decider != known_.end() && decider->Fits(row)) best = &row;
    }
    return best;
  }

  // Why there is no row. Each port has a `name`.
  template <typename Port>
  std::string Fault(const std::vector<Port>& ports) const {
    std::string got, names, rows;
    for (const Known& known : known_) {
      if (known.source != nullptr) got += std::string(known.source) + " is " + DTypeName(known.dtype) + ", ";
    }
    for (const Port& port : ports) names += std::string(", ") + port.name;
    for (const std::vector<DType>& row : rows_) {
      const std::string dtypes = Text(row);
      rows += ", " + Tuple(dtypes.substr(1, dtypes.size() - 2));
    }
    return got + "but " + Tuple(names.substr(2)) + " must be one of " + rows.substr(2);
  }

 private:
  struct Known {
    bool Fits(const std::vector<DType>& row) const { return row[column] == dtype; }

    size_t column;
    int64_t dtype;
    const char* source;  // null for a preference
  };

  std::string Tuple(const std::string& items) const { return rows_[0].size() == 1 ? items : "(" + items + ")"; }

  const std::vector<std::vector<DType>>& rows_;
  std::vector<Known> known_;
};

}  // namespace rules
}  // namespace msopgen

#endif  // MSOPGEN_CHECKS_H_
