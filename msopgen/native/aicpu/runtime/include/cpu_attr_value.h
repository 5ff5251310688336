#ifndef MSOPGEN_HOST_CPU_ATTR_VALUE_H_
#define MSOPGEN_HOST_CPU_ATTR_VALUE_H_

#include <string>
#include <vector>

#include "cpu_tensor.h"

// The accessors of one kind of value, and of a list of that kind.
#define MSOPGEN_ATTR_KIND(Kind, Type, field)                                            \
  Type Get##Kind() const { return one_.field.empty() ? Type() : Type(one_.field[0]); }  \
  void Set##Kind(const Type& value) { Scalar().field.push_back(value); }                \
  std::vector<Type> GetList##Kind() const { return list_.field; }                       \
  void SetList##Kind(const std::vector<Type>& values) { List().field = values; }        \
  void AddList##Kind(const Type& value) { List().field.push_back(value); }              \
  int32_t List##Kind##Size() const { return static_cast<int32_t>(list_.field.size()); }

namespace aicpu {

// As on the device, a getter of the wrong kind gives zero or nothing, without complaint.
class AttrValue {
 public:
  AttrValue() = delete;
  AttrValue(const AttrValue&) = delete;
  AttrValue& operator=(const AttrValue&) = delete;

  MSOPGEN_ATTR_KIND(Int, int64_t, ints)
  MSOPGEN_ATTR_KIND(Float, float, floats)
  MSOPGEN_ATTR_KIND(Bool, bool, bools)
  MSOPGEN_ATTR_KIND(String, std::string, strings)
  MSOPGEN_ATTR_KIND(DataType, DataType, types)

  std::vector<std::vector<int64_t>> GetListListInt() const { return list_.int_lists; }
  void SetListListInt(const std::vector<std::vector<int64_t>>& values) { List().int_lists = values; }

  std::shared_ptr<TensorShape> GetTensorShape() const { return First(one_.shapes, NewShape()); }
  std::vector<TensorShape> GetListTensorShape() const { return list_.shapes; }
  int32_t ListTensorShapeSize() const { return static_cast<int32_t>(list_.shapes.size()); }
  bool SetTensorShape(const TensorShape* shape) { return Append(shape, Scalar().shapes); }
  uint32_t SetListTensorShape(const std::vector<TensorShape*>& shapes) { return Assign(shapes, List().shapes); }
  std::shared_ptr<TensorShape> AddListTensorShape() { return Last(List().shapes, NewShape()); }

  std::shared_ptr<Tensor> GetTensor() const { return First(one_.tensors, NewTensor()); }
  std::vector<Tensor> GetListTensor() const { return list_.tensors; }
  int32_t ListTensorSize() const { return static_cast<int32_t>(list_.tensors.size()); }
  bool SetTensor(const Tensor* tensor) { return Append(tensor, Scalar().tensors); }
  uint32_t SetListTensor(const std::vector<Tensor*>& tensors) { return Assign(tensors, List().tensors); }
  std::shared_ptr<Tensor> AddListTensor() { return Last(List().tensors, NewTensor()); }

 private:
  friend struct HostAccess;

  struct Values {
    std::vector<int64_t> ints;
    std::vector<float> floats;
    std::vector<bool> bools;
    std::vector<std::string> strings;
    std::vector<DataType> types;
    std::vector<std::vector<int64_t>> int_lists;
    std::vector<TensorShape> shapes;
    std::vector<Tensor> tensors;
  };

  explicit AttrValue(HostAccess*) {}

  // An attribute holds one scalar or else lists, never both.
  Values& Scalar() {
    list_ = Values();
    return one_ = Values();
  }

  Values& List() {
    one_ = Values();
    return list_;
  }

  static TensorShape NewShape() { return TensorShape(TensorShape::State()); }
  static Tensor NewTensor() { return Tensor(Tensor::State{NewShape(), DT_FLOAT, nullptr, 0, nullptr}); }
  static TensorShape Copy(const TensorShape& shape) { return TensorShape(*shape.state_); }

  static Tensor Copy(const Tensor& tensor) {
    Tensor copy(*tensor.state_);
    copy.state_->shape = Copy(tensor.state_->shape);
    return copy;
  }

  template <typename Item>
  static std::shared_ptr<Item> First(const std::vector<Item>& items, const Item& blank) {
    return std::make_shared<Item>(items.empty() ? blank : items[0]);
  }

  template <typename Item>
  static std::shared_ptr<Item> Last(std::vector<Item>& items, const Item& added) {
    items.push_back(added);
    return std::make_shared<Item>(added);
  }

  template <typename Item>
  static bool Append(const Item* item, std::vector<Item>& items) {
    if (item != nullptr) items.push_back(Copy(*item));
    return item != nullptr;
  }

  template <typename Item>
  static uint32_t Assign(const std::vector<Item*>& from, std::vector<Item>& items) {
    items.clear();
    for (const Item* item : from) Append(item, items);
    return static_cast<uint32_t>(items.size());
  }

  Values one_;
  Values list_;
};

}  // namespace aicpu

#undef MSOPGEN_ATTR_KIND

#endif  // MSOPGEN_HOST_CPU_ATTR_VALUE_H_
