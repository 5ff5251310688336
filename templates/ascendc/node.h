// Checked access to a node's attributes, shapes and dtypes, for the inference and tiling functions in op_host.
#ifndef MSOPGEN_NODE_H_
#define MSOPGEN_NODE_H_

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

#include "checks.h"
#include "ports.h"
#include "register/op_def_registry.h"
#include "shape_rules.h"

namespace msopgen {
namespace rules {
struct Contents;  // of rule_values.h, which a project has only if it uses it
}  // namespace rules

namespace host {

namespace detail {

inline std::vector<int64_t> Dims(const gert::Shape& shape) {
  std::vector<int64_t> dims;
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) dims.push_back(shape.GetDim(axis));
  return dims;
}

inline void SetDims(gert::Shape* shape, const std::vector<int64_t>& dims) {
  shape->SetDimNum(0);
  for (int64_t size : dims) shape->AppendDim(size);
}

}  // namespace detail

// A port's number of tensors, the elements of them all, and the shape in memory of the first.
struct Extent {
  std::string name;
  uint32_t tensors = 0;
  uint64_t size = 0;
  std::vector<int64_t> dims;
};

template <typename T>
bool Among(const T& value, const std::vector<T>& allowed) {
  return std::find(allowed.begin(), allowed.end(), value) != allowed.end();
}

template <typename T>
bool Among(const std::vector<T>& values, const std::vector<T>& allowed) {
  return std::all_of(values.begin(), values.end(), [&](const T& value) { return Among<T>(value, allowed); });
}

inline uint32_t IndexOf(const std::string& value, std::initializer_list<const char*> choices) {
  return static_cast<uint32_t>(std::find(choices.begin(), choices.end(), value) - choices.begin());
}

inline std::vector<size_t> Lengths(const std::vector<std::vector<int64_t>>& lists) {
  std::vector<size_t> lengths;
  for (const auto& list : lists) lengths.push_back(list.size());
  return lengths;
}

inline std::vector<int64_t> Joined(const std::vector<std::vector<int64_t>>& lists) {
  std::vector<int64_t> items;
  for (const auto& list : lists) items.insert(items.end(), list.begin(), list.end());
  return items;
}

// The first failure is printed and remembered, and later calls stay safe: end with `return node.Status();`.
class Node {
 public:
  explicit Node(const gert::ExtendedKernelContext* context) : context_(context) {}

  ge::graphStatus Status() const { return failed_ ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS; }

  bool Require(bool holds, const std::string& problem) {
    if (!holds && !failed_) {
      const char* type = context_->GetNodeType();
      std::fprintf(stderr, "[ERROR] %s: %s\n", type == nullptr ? "operator" : type, problem.c_str());
      failed_ = true;
    }
    return holds;
  }

  // Attributes, by their position in the definition.

  template <typename T>
  void ReadAttr(const char* name, size_t index, T& value) {
    if (const T* found = Attr<T>(name, index)) value = *found;
  }

  void ReadAttr(const char* name, size_t index, std::string& value) {
    if (const char* found = Attr<char>(name, index)) value = found;
  }

  template <typename T>
  void ReadAttr(const char* name, size_t index, std::vector<T>& value) {
    if (const auto* found = Attr<gert::ContinuousVector>(name, index)) value = Items<T>(*found);
  }

  template <typename T>
  void ReadAttr(const char* name, size_t index, std::vector<std::vector<T>>& value) {
    const auto* found = Attr<gert::ContinuousVectorVector>(name, index);
    for (size_t i = 0; found != nullptr && i < found->GetSize(); ++i) value.push_back(Items<T>(*found->Get(i)));
  }

  // Shape inference. An absent optional input is a scalar, and a dynamic one stands for its first tensor.

  rules::Shape ShapeOf(const gert::InferShapeContext* context, const Port& input) {
    if (!Present(input)) return Absent(input);
    const gert::Shape* shape = context->GetInputShape(input.first);
    return Found(shape, input) ? rules::Shape::Of(detail::Dims(*shape)) : rules::Shape::Unknown();
  }

  template <typename Context>
  std::vector<rules::Shape> ShapesOf(const Context* context, Port input) {
    std::vector<rules::Shape> shapes;
    for (size_t left = Present(input) ? input.count : 0; left > 0; --left, ++input.first) {
      shapes.push_back(ShapeOf(context, input));
    }
    return shapes;
  }

  // The values are there for a port with ValueDepend, once CANN knows them.
  template <typename Context, typename Contents = rules::Contents>
  Contents ContentsOf(const Context* context, const Port& input) {
    const rules::Shape shape = ShapeOf(context, input);
    const gert::Tensor* tensor = Present(input) ? TensorAt(context, input.first, 0) : nullptr;
    if (tensor == nullptr || tensor->GetPlacement() == gert::kOnDeviceHbm) return {ge::DT_UNDEFINED, nullptr, shape};
    return {tensor->GetDataType(), tensor->GetAddr(), shape};
  }

  void SetShape(gert::InferShapeContext* context, const Port& output, const rules::Shape& shape) {
    if (!Present(output) || !Valid(shape, output)) return;
    for (size_t i = output.first; i < output.first + output.count; ++i) {
      if (Found(context->GetOutputShape(i), output)) detail::SetDims(context->GetOutputShape(i), shape.Dims());
    }
  }

  // Only the sizes whose range is a single value count as known: a rule need not grow with its arguments.
  rules::Shape ShapeOf(const gert::InferShapeRangeContext* context, const Port& input) {
    if (!Present(input)) return Absent(input);
    const gert::Range<gert::Shape>* range = context->GetInputShapeRange(input.first);
    if (!Found(range, input) || !Found(range->GetMin(), input) || !Found(range->GetMax(), input)) {
      return rules::Shape::Unknown();
    }
    std::vector<int64_t> dims = detail::Dims(*range->GetMax());
    std::vector<std::pair<int64_t, int64_t>> ranges;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      ranges.emplace_back(range->GetMin()->GetDim(axis), dims[axis]);
      if (dims[axis] >= 0 && dims[axis] != ranges.back().first) dims[axis] = rules::kUnknownDim;
    }
    return rules::Shape::Of(dims, ranges);
  }

  void SetShape(gert::InferShapeRangeContext* context, const Port& output, const rules::Shape& shape) {
    if (!Present(output) || !Valid(shape, output)) return;
    std::vector<int64_t> least;
    for (const auto& range : shape.Ranges()) least.push_back(range.first);
    for (size_t i = output.first; i < output.first + output.count; ++i) {
      gert::Range<gert::Shape>* range = context->GetOutputShapeRange(i);
      if (!Found(range, output) || !Found(range->GetMin(), output) || !Found(range->GetMax(), output)) return;
      detail::SetDims(range->GetMin(), shape.ranked ? least : shape.Dims());
      detail::SetDims(range->GetMax(), shape.Bounds());
    }
  }

  // Dtype inference.

  void SetDataType(gert::InferDataTypeContext* context, const Port& output, ge::DataType dtype) {
    if (!Present(output)) return;
    for (size_t i = output.first; i < output.first + output.count; ++i) {
      Require(context->SetOutputDataType(i, dtype) == ge::GRAPH_SUCCESS, Label(output) + " is missing");
    }
  }

  void CopyDataType(gert::InferDataTypeContext* context, const Port& output, const Port& input) {
    if (Present(input)) SetDataType(context, output, context->GetInputDataType(input.first));
  }

  // Each row has a dtype for each port. The dtypes that the outputs already have decide what the inputs leave open.
  void ChooseDataTypes(gert::InferDataTypeContext* context, const std::vector<Port>& ports,
                       const std::vector<std::vector<ge::DataType>>& rows) {
    rules::DTypeChoice<ge::DataType> choice(rows);
    for (size_t i = 0; i < ports.size(); ++i) {
      if (!Present(ports[i])) continue;
      ports[i].is_input ? choice.Require(i, context->GetInputDataType(ports[i].first), ports[i].name.c_str())
                        : choice.Prefer(i, context->GetOutputDataType(ports[i].first));
    }
    const std::vector<ge::DataType>* row = choice.Row();
    if (row == nullptr) return void(Require(false, choice.Fault(ports)));
    for (size_t i = 0; i < ports.size(); ++i) {
      if (!ports[i].is_input) SetDataType(context, ports[i], (*row)[i]);
    }
  }

  // Tiling.

  rules::Shape ShapeOf(const gert::TilingContext* context, const Port& input) {
    if (!Present(input)) return Absent(input);
    const gert::StorageShape* shape = context->GetInputShape(input.first);
    return Found(shape, input) ? rules::Shape::Of(detail::Dims(shape->GetOriginShape())) : rules::Shape::Unknown();
  }

  Extent ExtentOf(const gert::TilingContext* context, const Port& port) {
    Extent extent;
    extent.name = Label(port);
    if (!Present(port)) return extent;
    for (size_t i = port.first; i < port.first + port.count; ++i) {
      const gert::StorageShape* shape = port.is_input ? context->GetInputShape(i) : context->GetOutputShape(i);
      if ((shape == nullptr && port.presence == Presence::kOptional) || !Found(shape, port)) break;
      const std::vector<int64_t> dims = detail::Dims(shape->GetStorageShape());
      const rules::Dim size = rules::Numel(rules::Shape::Of(dims));
      if (!Require(size.known, Label(port) + " has no definite size")) break;
      if (extent.tensors++ == 0) extent.dims = dims;
      extent.size += static_cast<uint64_t>(size.value);
    }
    return extent;
  }

  // These two mirror Load and Store in op_kernel/msopgen_tiles.h.
  void RequireLoadable(const Extent& input, const Extent& whole) {
    if (input.tensors == 0 || whole.size == 0 || input.size == whole.size || input.size == 1) return;
    const rules::Shape shape = rules::Shape::Of(whole.dims);
    const rules::Shape both = rules::Broadcast(rules::Shape::Of(input.dims), shape);
    Require(both.Dims() == shape.Dims(), Text(input) + " does not broadcast to " + Text(whole) + TileHint());
  }

  void RequireStorable(const Extent& output, const Extent& whole) {
    if (output.tensors == 0) return;
    Require(output.size == whole.size, Text(output) + " differs in size from " + Text(whole) + TileHint());
  }

  // Fills an array of the tiling data, and returns the number of items.
  template <typename Items, typename T>
  uint32_t Copy(const char* what, const Items& items, T* array, size_t capacity) {
    if (!Require(items.size() <= capacity, std::string(what) + " has " + std::to_string(items.size()) +
                                               " items, but the tiling data holds " + std::to_string(capacity))) {
      return 0;
    }
    for (size_t i = 0; i < capacity; ++i) array[i] = i < items.size() ? static_cast<T>(items[i]) : T();
    return static_cast<uint32_t>(items.size());
  }

  template <typename Items, typename T, size_t kCapacity>
  uint32_t Copy(const char* what, const Items& items, T (&array)[kCapacity]) {
    return Copy(what, items, array, kCapacity);
  }

  void SetWorkspace(gert::TilingContext* context, size_t bytes) {
    size_t* sizes = context->GetWorkspaceSizes(1);
    if (Require(sizes != nullptr, "there is no room for the workspace's size")) sizes[0] = bytes;
  }

  template <typename Tiling>
  void SaveTiling(gert::TilingContext* context, const Tiling& tiling) {
    Tiling* saved = context->GetTilingData<Tiling>();
    if (Require(saved != nullptr, "there is no room for the tiling data")) *saved = tiling;
  }

  // For tiling data that is declared with BEGIN_TILING_DATA_DEF.
  template <typename TilingDef>
  void SaveTilingDef(gert::TilingContext* context, TilingDef& tiling) {
    gert::TilingData* raw = context->GetRawTilingData();
    const bool fits = raw != nullptr && raw->GetCapacity() >= tiling.GetDataSize();
    if (!Require(fits, "there is no room for the tiling data")) return;
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
  }

 private:
  static std::string Label(const Port& port) { return (port.is_input ? "input `" : "output `") + port.name + "`"; }
  static std::string Text(const Extent& extent) { return extent.name + " " + rules::Shape::Of(extent.dims).Text(); }
  static const char* TileHint() { return ", so the kernel has no tiles of it; see CheckTiles in op_host"; }

  template <typename Context>
  static auto TensorAt(const Context* context, size_t index, int) -> decltype(context->GetInputTensor(index)) {
    return context->GetInputTensor(index);
  }

  // For ranges, both ends are the same tensor.
  template <typename Context>
  static const gert::Tensor* TensorAt(const Context* context, size_t index, long) {
    const auto* range = context->GetInputTensorRange(index);
    return range == nullptr ? nullptr : range->GetMax();
  }

  static rules::Shape Absent(const Port& input) {
    return input.presence == Presence::kOptional ? rules::Shape() : rules::Shape::Unknown();
  }

  template <typename T>
  static std::vector<T> Items(const gert::ContinuousVector& list) {
    const T* items = static_cast<const T*>(list.GetData());
    return std::vector<T>(items, items + list.GetSize());
  }

  template <typename T>
  const T* Attr(const char* name, size_t index) {
    const gert::RuntimeAttrs* attrs = context_->GetAttrs();
    const T* value = attrs == nullptr ? nullptr : attrs->GetAttrPointer<T>(index);
    Require(value != nullptr, std::string("attribute `") + name + "` is missing");
    return value;
  }

  bool Found(const void* part, const Port& port) {
    return part != nullptr || Require(false, Label(port) + " is missing");
  }

  bool Present(const Port& port) {
    return port.count > 0 || (port.presence == Presence::kRequired && Found(nullptr, port));
  }

  bool Valid(const rules::Shape& shape, const Port& output) {
    const char* error = shape.dims.size() > gert::Shape::kMaxDimNum ? "it has too many dimensions" : shape.Error();
    return error == nullptr || Require(false, "the shape of " + Label(output) + " cannot be inferred: " + error);
  }

  const gert::ExtendedKernelContext* context_;
  bool failed_ = false;
};

}  // namespace host
}  // namespace msopgen

#endif  // MSOPGEN_NODE_H_
