// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_RANGE_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_RANGE_H_

namespace gert {

template <typename T>
class Range {
 public:
  Range(T* min = nullptr, T* max = nullptr) : min_(min), max_(max) {}

  const T* GetMin() const { return min_; }
  const T* GetMax() const { return max_; }
  T* GetMin() { return min_; }
  T* GetMax() { return max_; }
  void SetMin(T* min) { min_ = min; }
  void SetMax(T* max) { max_ = max; }

 private:
  T* min_;
  T* max_;
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_RANGE_H_
