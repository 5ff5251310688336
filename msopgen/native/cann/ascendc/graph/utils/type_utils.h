// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_GRAPH_UTILS_TYPE_UTILS_H_
#define MSOPGEN_STANDIN_GRAPH_UTILS_TYPE_UTILS_H_

#include <string>

#include "graph/ascend_string.h"
#include "graph/types.h"

namespace ge {

class TypeUtils {
 public:
  static bool GetDataTypeLength(DataType dtype, uint32_t& length) {
    const int size = GetSizeByDataType(dtype);
    if (size > 0) length = static_cast<uint32_t>(size);
    return size > 0;
  }

  // The rarer dtypes get their number, where CANN gives the name.
  static std::string DataTypeToSerialString(DataType dtype) {
    static const char* const names[] = {"FLOAT", "FLOAT16", "INT8", "INT32", "UINT8", "5", "INT16", "UINT16", "UINT32",
                                        "INT64", "UINT64", "DOUBLE", "BOOL", "STRING"};
    return "DT_" + (dtype <= DT_STRING ? names[dtype] : dtype == DT_BF16 ? "BFLOAT16" : std::to_string(dtype));
  }
  static std::string FormatToSerialString(Format format) {
    return GetFormatName(static_cast<Format>(GetPrimaryFormat(format)));
  }
  static AscendString DataTypeToAscendString(DataType dtype) { return DataTypeToSerialString(dtype).c_str(); }
  static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
};

}  // namespace ge

#endif  // MSOPGEN_STANDIN_GRAPH_UTILS_TYPE_UTILS_H_
