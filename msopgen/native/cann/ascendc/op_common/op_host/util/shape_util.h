// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTIL_SHAPE_UTIL_H_
#define MSOPGEN_STANDIN_UTIL_SHAPE_UTIL_H_

#include "exe_graph/runtime/shape.h"
#include "op_common/op_host/util/opbase_export.h"

namespace Ops::Base {

template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
  const auto count = static_cast<int64_t>(rank), at = static_cast<int64_t>(axis);
  return at == 0 || (-count <= at && at < count);
}

inline void SetUnknownRank(gert::Shape& shape) { shape = {-2}; }
inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{-2}; }
inline bool IsUnknownShape(const gert::Shape& shape) {
  return std::count(&shape[0], &shape[shape.GetDimNum()], -1) > 0;
}

inline void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  if (rank >= 0) shape.SetScalar();
  for (int64_t axis = 0; axis < rank; ++axis) shape.AppendDim(-1);
}

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_UTIL_SHAPE_UTIL_H_
