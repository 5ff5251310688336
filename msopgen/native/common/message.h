// How Python talks to every program: `PROGRAM REQUEST REPLY` reads messages from one file and adds messages to another.
//
// A message is its fields in order, in words of 64 bits. A list is its length and its items. Text is its length and its
// bytes, padded to a word. So is a blob, after the offset of that length: a blob that has come before is only that
// offset.
#ifndef MSOPGEN_MESSAGE_H_
#define MSOPGEN_MESSAGE_H_

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "blob.h"

namespace msopgen {

[[noreturn]] inline void FailOn(const char* path) {
  std::perror(path);
  std::exit(1);
}

// The file is mapped, so what the program writes into a blob reaches Python.
class Request {
 public:
  explicit Request(const char* path) {
    const int file = open(path, O_RDWR);
    const size_t size = static_cast<size_t>(lseek(file, 0, SEEK_END));
    void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) FailOn(path);
    close(file);
    first_ = next_ = static_cast<int64_t*>(mapped);
    end_ = first_ + size / 8;
  }

  // Its blobs go too.
  void Close() { munmap(first_, static_cast<size_t>(end_ - first_) * 8); }

  bool HasMore() const { return next_ < end_; }

  template <typename Message>
  Message Receive() {
    Message message;
    (*this)(message);
    return message;
  }

  void operator()(double& number) { std::memcpy(&number, next_++, sizeof number); }

  void operator()(std::string& text) {
    const Blob blob = Bytes();
    text.assign(blob.data, blob.size);
  }

  void operator()(Blob& blob) {
    int64_t* const place = first_ + *next_++ / 8;
    blob = place == next_ ? Bytes() : Blob{reinterpret_cast<char*>(place + 1), static_cast<size_t>(*place)};
  }

  template <typename T>
  void operator()(std::vector<T>& items) {
    items.resize(static_cast<size_t>(*next_++));
    for (T& item : items) (*this)(item);
  }

  template <typename T>
  typename std::enable_if<std::is_class<T>::value>::type operator()(T& message) {
    T::Fields(message, *this);
  }

  template <typename T>
  typename std::enable_if<!std::is_class<T>::value>::type operator()(T& number) {
    number = static_cast<T>(*next_++);
  }

 private:
  Blob Bytes() {
    const Blob blob = {reinterpret_cast<char*>(next_ + 1), static_cast<size_t>(*next_)};
    next_ += 1 + (blob.size + 7) / 8;
    return blob;
  }

  int64_t *first_, *next_, *end_;
};

class Reply {
 public:
  explicit Reply(const char* path) : path_(path), file_(std::fopen(path, "ab")) {
    if (file_ == nullptr || std::fseek(file_, 0, SEEK_END) != 0) FailOn(path);
  }
  Reply(const Reply&) = delete;
  ~Reply() { std::fclose(file_); }

  template <typename Message>
  void Send(const Message& message) {
    (*this)(message);
    if (std::fflush(file_) != 0 || std::ferror(file_)) FailOn(path_);
  }

  void operator()(double number) { std::fwrite(&number, sizeof number, 1, file_); }
  void operator()(const std::string& text) { Bytes(text.data(), text.size()); }

  void operator()(const Blob& blob) {
    (*this)(std::ftell(file_) + 8);
    Bytes(blob.data, blob.size);
  }

  template <typename T>
  void operator()(const std::vector<T>& items) {
    (*this)(items.size());
    for (const T& item : items) (*this)(item);
  }

  template <typename T>
  typename std::enable_if<std::is_class<T>::value>::type operator()(const T& message) {
    T::Fields(message, *this);
  }

  template <typename T>
  typename std::enable_if<!std::is_class<T>::value>::type operator()(T number) {
    const int64_t word = static_cast<int64_t>(number);
    std::fwrite(&word, sizeof word, 1, file_);
  }

 private:
  void Bytes(const char* data, size_t size) {
    const char padding[8] = {};
    (*this)(size);
    if (size != 0) std::fwrite(data, 1, size, file_);
    std::fwrite(padding, 1, (8 - size % 8) % 8, file_);
  }

  const char* path_;
  std::FILE* file_;
};

}  // namespace msopgen

#endif  // MSOPGEN_MESSAGE_H_
