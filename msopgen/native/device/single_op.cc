// Calls an AI CPU or TBE operator through the single-operator API, which compiles it on the spot.
#include "acl/acl_op_compiler.h"
#include "session.h"

namespace msopgen::device {
namespace {

struct Operands {
  std::vector<aclTensorDesc*> descs;
  std::vector<aclDataBuffer*> buffers;
};

aclTensorDesc* Describe(Session& session, const Tensor& tensor) {
  const std::vector<int64_t> dims = tensor.bounded ? std::vector<int64_t>(tensor.dims.size(), -1) : tensor.dims;
  // An absent input keeps its place, with no dtype and no format.
  const aclDataType dtype = tensor.absent() ? ACL_DT_UNDEFINED : static_cast<aclDataType>(tensor.dtype);
  const aclFormat format = tensor.absent() ? ACL_FORMAT_UNDEFINED : static_cast<aclFormat>(tensor.format);
  aclTensorDesc* desc = aclCreateTensorDesc(dtype, static_cast<int>(dims.size()), dims.data(), format);
  session.Own("aclCreateTensorDesc", desc, aclDestroyTensorDesc);
  if (!tensor.name.empty()) aclSetTensorDescName(desc, tensor.name.c_str());
  if (!tensor.list_name.empty()) MSOPGEN_ACL(aclSetTensorDynamicInput, desc, tensor.list_name.c_str());
  if (tensor.constant && tensor.host.size > 0) MSOPGEN_ACL(aclSetTensorConst, desc, tensor.host.data, tensor.host.size);
  if (tensor.bounded) {
    std::vector<int64_t> ranges;
    for (int64_t size : tensor.dims) ranges.insert(ranges.end(), {0, size});
    MSOPGEN_ACL(aclSetTensorShapeRange, desc, dims.size(), reinterpret_cast<int64_t(*)[2]>(ranges.data()));
  }
  return desc;
}

Operands Describe(Session& session, const std::vector<Tensor>& tensors) {
  Operands operands;
  for (const Tensor& tensor : tensors) {
    operands.descs.push_back(Describe(session, tensor));
    aclDataBuffer* buffer = aclCreateDataBuffer(tensor.memory, tensor.host.size);
    operands.buffers.push_back(session.Own("aclCreateDataBuffer", buffer, aclDestroyDataBuffer));
  }
  return operands;
}

// Where each string or inner list starts.
template <typename T>
std::vector<const T*> Starts(const Attr& attr) {
  std::vector<const T*> starts;
  const T* next = reinterpret_cast<const T*>(attr.values.data);
  for (int64_t length : attr.lengths) starts.push_back(std::exchange(next, next + length));
  return starts;
}

aclError Set(aclopAttr* to, const Attr& attr) {
  const char* name = attr.name.c_str();
  const int count = static_cast<int>(attr.count);
  if (attr.kind == "int") return aclopSetAttrInt(to, name, attr.ints()[0]);
  if (attr.kind == "float") return aclopSetAttrFloat(to, name, attr.floats()[0]);
  if (attr.kind == "bool") return aclopSetAttrBool(to, name, attr.ints()[0] != 0);
  if (attr.kind == "type") return aclopSetAttrDataType(to, name, static_cast<aclDataType>(attr.ints()[0]));
  if (attr.kind == "string") return aclopSetAttrString(to, name, attr.values.data);
  if (attr.kind == "list_int") return aclopSetAttrListInt(to, name, count, attr.ints());
  if (attr.kind == "list_float") return aclopSetAttrListFloat(to, name, count, attr.floats());
  if (attr.kind == "list_bool") return aclopSetAttrListBool(to, name, count, Items<uint8_t>(attr.ints(), count).get());
  if (attr.kind == "list_type") {
    return aclopSetAttrListDataType(to, name, count, Items<aclDataType>(attr.ints(), count).get());
  }
  if (attr.kind == "list_string") {
    return aclopSetAttrListString(to, name, count, Items<const char*>(Starts<char>(attr).data(), count).get());
  }
  const auto lists = Items<const int64_t*>(Starts<int64_t>(attr).data(), count);
  return aclopSetAttrListListInt(to, name, count, Items<int>(attr.lengths.data(), count).get(), lists.get());
}

void Launch(Call& call) {
  Session& session = call.session;
  Operands in = Describe(session, call.inputs), out = Describe(session, call.outputs);
  aclopAttr* attrs = session.Own("aclopCreateAttr", aclopCreateAttr(), aclopDestroyAttr);
  for (const Attr& attr : call.attrs) Check("aclopSetAttr", Set(attrs, attr));
#ifdef MSOPGEN_BOUNDED
  // It writes the real shapes into the descriptions. The oldest toolkits lack it.
  const auto execute = aclopCompileAndExecuteV2;
#else
  const auto execute = aclopCompileAndExecute;
#endif
  Check("aclopCompileAndExecute",
        execute(call.op_type.c_str(), static_cast<int>(in.descs.size()), in.descs.data(), in.buffers.data(),
                static_cast<int>(out.descs.size()), out.descs.data(), out.buffers.data(), attrs, ACL_ENGINE_SYS,
                ACL_COMPILE_SYS, nullptr, session.stream));
  MSOPGEN_ACL(aclrtSynchronizeStream, session.stream);
  for (size_t index = 0; index < call.outputs.size(); ++index) {
    Tensor& output = call.outputs[index];
    for (size_t axis = 0; output.bounded && axis < output.dims.size(); ++axis) {
      MSOPGEN_ACL(aclGetTensorDescDimV2, out.descs[index], axis, &output.dims[axis]);
    }
  }
}

}  // namespace
}  // namespace msopgen::device

int main(int, char** argv) { return msopgen::device::Run(argv, msopgen::device::Launch); }
