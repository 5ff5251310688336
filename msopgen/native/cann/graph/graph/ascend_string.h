// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_GRAPH_ASCEND_STRING_H_
#define MSOPGEN_STANDIN_GRAPH_ASCEND_STRING_H_

#include <memory>
#include <string>

namespace ge {

class AscendString {
 public:
  AscendString() = default;
  AscendString(const char* text) : text_(text == nullptr ? nullptr : std::make_shared<std::string>(text)) {}

  // Null until it is set, as in the older toolkits.
  const char* GetString() const { return text_ ? text_->c_str() : nullptr; }

  bool operator==(const AscendString& other) const { return Text() == other.Text(); }
  bool operator!=(const AscendString& other) const { return Text() != other.Text(); }
  bool operator<(const AscendString& other) const { return Text() < other.Text(); }

 private:
  std::string Text() const { return text_ ? *text_ : std::string(); }

  std::shared_ptr<std::string> text_;
};

}  // namespace ge

#endif  // MSOPGEN_STANDIN_GRAPH_ASCEND_STRING_H_
