// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_CONTINUOUS_VECTOR_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_CONTINUOUS_VECTOR_H_

#include <cstddef>
#include <cstring>
#include <vector>

namespace gert {

class ContinuousVector {
 public:
  // Only in the stand-in.
  template <typename T>
  void Assign(const std::vector<T>& items) {
    size_ = items.size();
    bytes_.resize(size_ * sizeof(T));
    for (size_t i = 0; i < size_; ++i) static_cast<T*>(MutableData())[i] = items[i];
  }

  size_t GetSize() const { return size_; }
  size_t GetCapacity() const { return size_; }
  const void* GetData() const { return bytes_.data(); }
  void* MutableData() { return bytes_.data(); }

 private:
  size_t size_ = 0;
  std::vector<unsigned char> bytes_;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
 public:
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
  T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

class ContinuousVectorVector {
 public:
  size_t GetSize() const { return lists.size(); }
  const ContinuousVector* Get(size_t index) const { return &lists.at(index); }

  std::vector<ContinuousVector> lists;  // only in the stand-in
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_CONTINUOUS_VECTOR_H_
