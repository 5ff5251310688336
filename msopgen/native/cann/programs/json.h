// JSON, for what a project's own C++ declares.
#ifndef MSOPGEN_JSON_H_
#define MSOPGEN_JSON_H_

#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <string>

namespace msopgen::emulator {

struct Json {
  Json() : text("null") {}
  Json(bool flag) : text(flag ? "true" : "false") {}
  Json(int number) : text(std::to_string(number)) {}
  Json(uint32_t number) : text(std::to_string(number)) {}
  Json(int64_t number) : text(std::to_string(number)) {}
  Json(uint64_t number) : text(std::to_string(number)) {}
  Json(const char* chars) : Json(std::string(chars)) {}

  // As a string, since JSON has no infinity.
  Json(double number) {
    char digits[40];
    std::snprintf(digits, sizeof(digits), "\"%.17g\"", number);
    text = digits;
  }

  Json(const std::string& chars) : text("\"") {
    for (const unsigned char c : chars) {
      char escaped[8] = {static_cast<char>(c)};
      if (c < ' ' || c == '"' || c == '\\') std::snprintf(escaped, sizeof(escaped), "\\u%04x", c);
      text += escaped;
    }
    text += '"';
  }

  std::string text;
};

struct Member {
  const char* key;
  Json value;
};

// Adds to an array or an object.
inline void Append(Json& container, const std::string& item) {
  container.text.insert(container.text.size() - 1, (container.text.size() > 2 ? "," : "") + item);
}

inline Json Object(std::initializer_list<Member> members) {
  Json object;
  object.text = "{}";
  for (const Member& member : members) Append(object, Json(member.key).text + ":" + member.value.text);
  return object;
}

template <typename Items, typename Show>
Json Array(const Items& items, Show show) {
  Json array;
  array.text = "[]";
  for (const auto& item : items) Append(array, Json(show(item)).text);
  return array;
}

template <typename Items>
Json Array(const Items& items) {
  return Array(items, [](const auto& item) { return item; });
}

}  // namespace msopgen::emulator

#endif
