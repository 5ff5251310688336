// How Python talks to the host and kernel programs: `PROGRAM REQUEST REPLY` reads one file and writes JSON to another.
// A request is a sequence of 64-bit integers and blobs. A blob is its length and its bytes, padded to eight.
#ifndef MSOPGEN_EMULATOR_MESSAGE_H_
#define MSOPGEN_EMULATOR_MESSAGE_H_

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <vector>

#include "blob.h"

namespace msopgen::emulator {

[[noreturn]] inline void FailOn(const char* path) {
  std::perror(path);
  std::exit(1);
}

// The file is mapped, so what the program writes into a blob reaches Python.
class Request {
 public:
  explicit Request(const char* path) {
    const int file = open(path, O_RDWR);
    void* mapped = mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) FailOn(path);
    first_ = next_ = static_cast<int64_t*>(mapped);
  }

  int64_t Int() { return *next_++; }

  Blob Bytes() {
    const size_t size = Int();
    const Blob blob = {reinterpret_cast<char*>(next_), size};
    next_ += (size + 7) / 8;
    return blob;
  }

  std::string Text() {
    const Blob blob = Bytes();
    return std::string(blob.data, blob.size);
  }

  std::vector<int64_t> Ints() {
    const Blob blob = Bytes();
    return std::vector<int64_t>(next_ - blob.size / 8, next_);
  }

  template <typename Message>
  Message Get() {
    Message message;
    Read(message);
    return message;
  }

  template <typename T>
  void operator()(const char*, T& field) {
    Read(field);
  }

 private:
  void Read(std::string& text) { text = Text(); }
  void Read(double& number) { __builtin_memcpy(&number, next_++, sizeof number); }

  // An array that has come before is only named by its place.
  void Read(Blob& blob) {
    int64_t* const place = first_ + Int() / 8;
    blob = place == next_ ? Bytes() : Blob{reinterpret_cast<char*>(place + 1), static_cast<size_t>(*place)};
  }

  template <typename T>
  void Read(std::vector<T>& items) {
    items.resize(static_cast<size_t>(Int()));
    for (T& item : items) Read(item);
  }

  template <typename T>
  typename std::enable_if<std::is_class<T>::value>::type Read(T& message) {
    T::Fields(message, *this);
  }

  template <typename T>
  typename std::enable_if<!std::is_class<T>::value>::type Read(T& number) {
    number = static_cast<T>(Int());
  }

  int64_t* first_;
  int64_t* next_;
};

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

// A generated message, or one of its fields.
struct Encoder {
  static Json Of(const std::string& text) { return text; }

  template <typename T>
  static Json Of(const std::vector<T>& items) {
    return Array(items, [](const T& item) { return Of(item); });
  }

  template <typename T>
  static typename std::enable_if<std::is_class<T>::value, Json>::type Of(const T& message) {
    Encoder encoder{Object({})};
    T::Fields(message, encoder);
    return encoder.object;
  }

  template <typename T>
  static typename std::enable_if<!std::is_class<T>::value, Json>::type Of(T number) {
    return static_cast<typename std::conditional<std::is_enum<T>::value, int64_t, T>::type>(number);
  }

  template <typename T>
  void operator()(const char* key, const T& field) {
    Append(object, Json(key).text + ":" + Of(field).text);
  }

  Json object;
};

inline void Reply(const char* path, const Json& reply) {
  std::FILE* file = std::fopen(path, "w");
  if (file == nullptr || std::fputs(reply.text.c_str(), file) < 0 || std::fclose(file) != 0) FailOn(path);
}

}  // namespace msopgen::emulator

#endif
