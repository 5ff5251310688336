// A reader for the JSON in which CANN's parsers hand nested values to a plugin. The toolkit ships none.
#ifndef MSOPGEN_JSON_H_
#define MSOPGEN_JSON_H_

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <locale>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

namespace msopgen {

class Json {
 public:
  enum Kind { kNull, kWord, kString, kArray, kObject };  // a word is a number, true or false

  // False if the text is not one JSON value.
  bool Parse(const std::string& source) {
    const char* at = source.c_str();
    return ParseValue(at, 0) && *SkipSpace(at) == '\0';
  }

  Kind kind() const { return kind_; }
  const std::string& text() const { return text_; }
  size_t size() const { return items_.size(); }
  const Json& Item(size_t index) const { return *items_[index]; }

  // Null if there is no such member.
  const Json& Member(const std::string& key) const {
    static const Json kAbsent = Json();
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (keys_[i] == key) return *items_[i];
    }
    return kAbsent;
  }

  bool To(int64_t& value) const {
    char* end = nullptr;
    errno = 0;
    value = std::strtoll(text_.c_str(), &end, 10);
    return kind_ == kWord && errno == 0 && *end == '\0';
  }

  // CANN writes a float as a number or as a string, which may also be "inf" or "nan".
  bool To(float& value) const {
    const bool negative = !text_.empty() && text_[0] == '-';
    const std::string magnitude = text_.substr(negative ? 1 : 0);
    if (magnitude == "inf" || magnitude == "nan") {
      value = magnitude == "inf" ? std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
      value = negative ? -value : value;
      return true;
    }
    std::istringstream stream(text_);
    stream.imbue(std::locale::classic());  // the process's locale may expect a decimal comma
    return (stream >> value) && stream.eof();
  }

  bool To(std::string& value) const {
    value = text_;
    return kind_ == kString;
  }

  // CANN leaves an empty list out, so null is one.
  template <typename T>
  bool To(std::vector<T>& values) const {
    values.resize(size());
    for (size_t i = 0; i < size(); ++i) {
      if (!Item(i).To(values[i])) return false;
    }
    return kind_ == kArray || kind_ == kNull;
  }

 private:
  static const int kMaxDepth = 64;

  static const char* SkipSpace(const char* at) { return at + std::strspn(at, " \t\r\n"); }

  static bool Accept(const char*& at, char wanted) {
    at = SkipSpace(at);
    if (*at != wanted) return false;
    ++at;
    return true;
  }

  bool ParseValue(const char*& at, int depth) {
    if (depth > kMaxDepth) return false;
    if (Accept(at, '{')) return ParseItems(at, depth, kObject, '}');
    if (Accept(at, '[')) return ParseItems(at, depth, kArray, ']');
    if (*at == '"') {
      kind_ = kString;
      return ParseString(at, text_);
    }
    text_.assign(at, std::strcspn(at, " \t\r\n,:[]{}\""));
    at += text_.size();
    kind_ = text_ == "null" ? kNull : kWord;
    return !text_.empty();
  }

  bool ParseItems(const char*& at, int depth, Kind kind, char closer) {
    kind_ = kind;
    if (Accept(at, closer)) return true;
    do {
      if (kind == kObject) {
        keys_.emplace_back();
        if (!ParseString(at, keys_.back()) || !Accept(at, ':')) {
          keys_.pop_back();
          return false;
        }
      }
      items_.push_back(std::make_shared<Json>());
      if (!items_.back()->ParseValue(at, depth + 1)) return false;
    } while (Accept(at, ','));
    return Accept(at, closer);
  }

  static bool ParseString(const char*& at, std::string& text) {
    static const char kLetters[] = "\"\\/bfnrt";
    static const char kMeanings[] = "\"\\/\b\f\n\r\t";
    if (!Accept(at, '"')) return false;
    while (*at != '"') {
      if (*at == '\0') return false;
      if (*at != '\\') {
        text += *at++;
      } else if (at[1] != '\0' && std::strchr(kLetters, at[1]) != nullptr) {
        text += kMeanings[std::strchr(kLetters, at[1]) - kLetters];
        at += 2;
      } else if (!ParseCodePoint(at, text)) {
        return false;
      }
    }
    ++at;
    return true;
  }

  static bool ParseUnit(const char*& at, uint32_t& unit) {
    if (at[0] != '\\' || at[1] != 'u' || std::strspn(at + 2, "0123456789abcdefABCDEF") < 4) return false;
    unit = static_cast<uint32_t>(std::strtoul(std::string(at + 2, 4).c_str(), nullptr, 16));
    at += 6;
    return true;
  }

  // One escape of four hex digits, or a surrogate pair of them, as UTF-8.
  static bool ParseCodePoint(const char*& at, std::string& text) {
    uint32_t code = 0, low = 0;
    if (!ParseUnit(at, code)) return false;
    if (code >= 0xD800 && code < 0xDC00) {
      if (!ParseUnit(at, low)) return false;
      code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
    }
    static const uint32_t kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(kLeads[trailing] | code >> (6 * trailing));
    while (trailing-- > 0) text += static_cast<char>(0x80 | (code >> (6 * trailing) & 0x3F));
    return true;
  }

  Kind kind_ = kNull;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<std::shared_ptr<Json>> items_;
};

}  // namespace msopgen

#endif  // MSOPGEN_JSON_H_
