#ifndef ROW_SOFTMAX_TILING_H_
#define ROW_SOFTMAX_TILING_H_

#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(RowSoftmaxTilingData)
  TILING_DATA_FIELD_DEF(uint32_t, rows);
  TILING_DATA_FIELD_DEF(uint32_t, columns);
  TILING_DATA_FIELD_DEF(uint32_t, padded_columns);
  TILING_DATA_FIELD_DEF(uint32_t, scratch_bytes);
  TILING_DATA_FIELD_DEF(float, scale);
  TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(RowSoftmax, RowSoftmaxTilingData)

}  // namespace optiling

#endif  // ROW_SOFTMAX_TILING_H_
