// Calls of installed operators. The session runs them as `msopgen.load` does, on copies of their tensors.
#include "acl/acl_op_compiler.h"
#include "msopgen_aclnn.h"
#include "tensors.h"

namespace msopgen::acl {
namespace {

constexpr aclnnStatus kNullPointer = 161001, kInvalidParameter = 161002;

struct Use : Executor {
  OperatorUse message;
  std::vector<std::shared_ptr<TensorHandle>> handles;  // of the message's tensors, in their order
  std::vector<void*> memories;
  const std::set<const void*> fresh = std::exchange(FreshOutputs(), {});
  uint64_t workspace = 0;

  aclError AddTensor(const void* address, const BufferHandle* buffer = nullptr) {
    const std::shared_ptr<TensorHandle> tensor = Live<TensorHandle>(address);
    if (!tensor) return kNullPointer;
    const char* name = CurrentCaller().name;
    if (!tensor->is_dense)
      return Misuse(Format("%s is given a tensor with gaps or permuted strides", name), "pass a contiguous copy");
    if (buffer && buffer->bytes < tensor->Bytes()) {
      return Fail(
          kInvalidParameter, Check::kCopyOverrun,
          Format("%s is given a buffer of %zu bytes for a tensor of %lu", name, buffer->bytes, tensor->Bytes()));
    }
    message.arguments.back().tensors.push_back(*tensor);
    handles.push_back(tensor);
    memories.push_back(buffer ? buffer->memory : tensor->memory);
    return ACL_SUCCESS;
  }

  // The message points to each tensor's bytes, which must be reachable.
  aclError Export() {
    size_t number = 0;
    for (Value& argument : message.arguments) {
      for (TensorValue& tensor : argument.tensors) {
        void* const memory = memories[number];
        const uint64_t bytes = handles[number++]->Bytes();
        if (bytes == 0) continue;
        if (aclError status = RequireBytes("tensor", memory, bytes)) return status;
        if (!IsOnDevice(memory)) {
          return Fail(kInvalidParameter, Check::kHostPointer,
                      Format("a tensor of %s lies in the host's memory", CurrentCaller().name));
        }
        tensor.is_written = !fresh.count(memory) && emulator::Inspect(memory, bytes).empty();
        tensor.data = {static_cast<char*>(memory), bytes};
      }
    }
    return ACL_SUCCESS;
  }

  aclError Prepare() {
    const Reachable memory;
    aclError status = Export();
    if (status) return status;
    AskOperator(message, [&](const OperatorAnswer& answer) {
      workspace = answer.workspace;
      if (answer.status) status = Remember(answer.status, answer.message);
    });
    return status;
  }

  void Run(Stream& stream, const Caller& caller) {
    message.runs = true;
    const Reachable memory;
    if (aclError status = Export()) return void(stream.fault = status);
    std::vector<Span> spans;
    for (size_t i = 0; i < handles.size(); ++i) {
      spans.push_back(
          {static_cast<uint8_t*>(memories[i]), static_cast<uint8_t*>(memories[i]) + handles[i]->Bytes(), false});
    }
    AskOperator(message, [&](const OperatorAnswer& answer) {
      if (answer.status) stream.fault = answer.status;
      for (const Written& written : answer.written) {
        emulator::CopyMemory(memories[written.tensor], written.data.data, written.data.size);
        handles[written.tensor]->shape = written.shape;
        spans[written.tensor].writes = true;
      }
    });
    Fly(stream, "the call of " + message.op_type, caller, spans);
  }
};

aclError Add(Use& use, const Argument& argument) {
  Value& value = use.message.arguments.emplace_back();
  value.given = argument.object || argument.kind >= Argument::kWhole;
  if (!value.given) return ACL_SUCCESS;
  switch (argument.kind) {
    case Argument::kTensor: return use.AddTensor(argument.object);
    case Argument::kText: return value.texts = {static_cast<const char*>(argument.object)}, ACL_SUCCESS;
    case Argument::kWhole: return value.wholes = {argument.whole}, ACL_SUCCESS;
    case Argument::kReal: return value.reals = {argument.real}, ACL_SUCCESS;
    case Argument::kOther: {
      const std::shared_ptr<NumbersHandle> numbers = Live<NumbersHandle>(argument.object);
      return numbers ? (value = *numbers, ACL_SUCCESS) : kNullPointer;
    }
    case Argument::kList: break;
  }
  const std::shared_ptr<ListHandle> list = Live<ListHandle>(argument.object);
  aclError status = list ? ACL_SUCCESS : kNullPointer;
  for (size_t i = 0; !status && i < list->tensors.size(); ++i) status = use.AddTensor(list->tensors[i]);
  return status;
}

aclError AddSide(Use& use, int count, const aclTensorDesc* const descs[], const aclDataBuffer* const buffers[]) {
  use.message.arguments.emplace_back().given = true;
  aclError status = ACL_SUCCESS;
  for (int i = 0; !status && i < count; ++i) {
    const std::shared_ptr<BufferHandle> buffer = Live<BufferHandle>(buffers[i]);
    status = buffer ? use.AddTensor(descs[i], buffer.get()) : ACL_ERROR_INVALID_PARAM;
  }
  return status;
}

aclError Enqueue(std::shared_ptr<Use> use, aclrtStream on) {
  return Submit(on, [use, caller = CurrentCaller()](Stream& stream) { use->Run(stream, caller); });
}

std::shared_ptr<Use> NewUse(const char* op_type, bool through_aclnn) {
  const auto use = std::make_shared<Use>();
  use->message.op_type = op_type, use->message.through_aclnn = through_aclnn;
  for (Site site : CurrentCaller().sites) use->message.frames.push_back(emulator::FrameOf(site));
  return use;
}

}  // namespace

aclnnStatus Plan(const char* name, const void* site, const char* op_type, const Argument* arguments, size_t count,
                 uint64_t* workspace_size, aclOpExecutor** executor) {
  const Entered entered(name, site);
  if (!workspace_size || !executor) return Misuse(Format("%s has nowhere to put its results", name)), kNullPointer;
  const std::shared_ptr<Use> use = NewUse(op_type, true);
  aclError status = RequireDevice();
  for (size_t i = 0; !status && i < count; ++i) status = Add(*use, arguments[i]);
  if (status || (status = use->Prepare())) return status;
  *workspace_size = use->workspace;
  return *executor = static_cast<aclOpExecutor*>(Keep(use, nullptr)), ACL_SUCCESS;
}

// As in CANN, an executor serves one call.
aclnnStatus Execute(const char* name, const void* site, void* workspace, uint64_t workspace_size,
                    aclOpExecutor* executor, aclrtStream stream) {
  LagBehindPlanner(name, site, executor);
  const Entered entered(name, site);
  const std::shared_ptr<Use> use = Live<Use>(executor);
  if (!use) return kNullPointer;
  Drop(executor);
  if (use->workspace > 0) {
    if (workspace_size < use->workspace || !IsOnDevice(workspace)) {
      return Fail(kInvalidParameter, Check::kWorkspaceOverrun,
                  Format("%s needs a workspace of %lu bytes on the device", name, use->workspace),
                  "allocate with aclrtMalloc what GetWorkspaceSize gives, and pass that size");
    }
    if (aclError status = RequireBytes("workspace", workspace, use->workspace)) return status;
  }
  return Enqueue(use, stream);
}

}  // namespace msopgen::acl

using namespace msopgen::acl;

aclError aclopCompileAndExecute(const char* op_type, int inputs, const aclTensorDesc* const input_descs[],
                                const aclDataBuffer* const input_data[], int outputs,
                                const aclTensorDesc* const output_descs[], aclDataBuffer* const output_data[],
                                const aclopAttr* attributes, aclopEngineType, aclopCompileType, const char*,
                                aclrtStream stream) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Use> use = NewUse(op_type, false);
  if (aclError status = RequireDevice()) return status;
  if (aclError status = AddSide(*use, inputs, input_descs, input_data)) return status;
  if (aclError status = AddSide(*use, outputs, output_descs, output_data)) return status;
  if (attributes) {
    const std::shared_ptr<AttributesHandle> given = Live<AttributesHandle>(attributes);
    if (!given) return ACL_ERROR_INVALID_PARAM;
    use->message.arguments.insert(use->message.arguments.end(), given->values.begin(), given->values.end());
  }
  const aclError status = use->Prepare();
  return status ? status : Enqueue(use, stream);
}

aclError aclopCompileAndExecuteV2(const char* op_type, int inputs, aclTensorDesc* input_descs[],
                                  aclDataBuffer* input_data[], int outputs, aclTensorDesc* output_descs[],
                                  aclDataBuffer* output_data[], aclopAttr* attributes, aclopEngineType engine,
                                  aclopCompileType type, const char* path, aclrtStream stream) {
  MSOPGEN_ENTER;
  return aclopCompileAndExecute(op_type, inputs, input_descs, input_data, outputs, output_descs, output_data,
                                attributes, engine, type, path, stream);
}

// The project's sources take the place of the models that atc would have compiled.
aclError aclopSetModelDir(const char*) { return ACL_SUCCESS; }

aclError aclopExecuteV2(const char* op_type, int inputs, aclTensorDesc* input_descs[], aclDataBuffer* input_data[],
                        int outputs, aclTensorDesc* output_descs[], aclDataBuffer* output_data[], aclopAttr* attributes,
                        aclrtStream stream) {
  MSOPGEN_ENTER;
  return aclopCompileAndExecuteV2(op_type, inputs, input_descs, input_data, outputs, output_descs, output_data,
                                  attributes, ACL_ENGINE_SYS, ACL_COMPILE_SYS, nullptr, stream);
}
