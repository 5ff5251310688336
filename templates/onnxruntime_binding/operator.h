// How ONNX Runtime sees an operator. One generated source per operator registers it.
#ifndef MSOPGEN_ORT_OPERATOR_H_
#define MSOPGEN_ORT_OPERATOR_H_

#include <vector>

#include "msopgen_host.h"

namespace msopgen {
namespace ort {

// TensorProto.DataType.
enum ElementType {
  kAny = 0, kFloat32 = 1, kUint8 = 2, kInt8 = 3, kUint16 = 4, kInt16 = 5, kInt32 = 6, kInt64 = 7, kBool = 9,
  kFloat16 = 10, kFloat64 = 11, kUint32 = 12, kUint64 = 13, kBfloat16 = 16, kFloat8E4M3Fn = 17, kFloat8E5M2 = 19
};

enum Presence { kRequired, kOptional, kDynamic };

struct Port {
  const char* name;
  Presence presence;
  const char* count;  // the attribute that counts a dynamic port, or null
  bool written;       // an input that the kernel changes; it gets a copy
};

// The inputs or the outputs. ONNX Runtime is told the dtypes of the first `typed` ports. It cannot describe the
// others, so it takes them as one list of any dtypes, which the kernel checks when the model loads.
struct Side {
  std::vector<Port> ports;
  unsigned typed;
};

struct Attr {
  const char* name;
  MsopgenKind kind;
};

struct Operator {
  const char* op_type;
  const char* domain;
  const char* name;
  int first_opset;
  int last_opset;  // which ONNX Runtime does not enforce
  Side inputs;
  Side outputs;
  std::vector<Attr> attrs;
  std::vector<std::vector<ElementType>> kernels;  // for each, the dtypes of the typed inputs and outputs
};

// The operator must outlive every session.
bool Register(const Operator* op);

}  // namespace ort
}  // namespace msopgen

#endif  // MSOPGEN_ORT_OPERATOR_H_
