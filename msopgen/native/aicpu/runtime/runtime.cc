// The C interface. No exception crosses it.
#include "execute.h"
#include "infer.h"
#include "proof.h"

namespace msopgen {
namespace host {
namespace {

// Each with its text.
std::vector<std::pair<const Signature*, std::string>>& Signatures() {
  static std::vector<std::pair<const Signature*, std::string>> signatures;
  return signatures;
}

// After a failure the call takes no further steps, so the first error is the one reported.
template <typename Step>
int32_t Guard(MsopgenCall* call, Step step) {
  if (call == nullptr) return MSOPGEN_BAD_ARGUMENT;
  if (call->status != MSOPGEN_OK) return call->status;
  try {
    step();
  } catch (const Failure& failure) {
    call->status = failure.status;
    call->cause = failure.cause;
    call->error = call->op_type + ": " + failure.message;
  } catch (const std::exception& error) {
    call->status = MSOPGEN_BAD_ARGUMENT;
    call->error = call->op_type + ": " + error.what();
  }
  return call->status;
}

void Append(std::vector<Argument>* arguments, int32_t port, int32_t dtype, int32_t rank, const int64_t* dims,
            void* data) {
  if (port < (arguments->empty() ? 0 : arguments->back().port)) {
    throw Failure{MSOPGEN_BAD_ARGUMENT, "tensors must be added in the order of their ports"};
  }
  if (dtype < MSOPGEN_UNKNOWN || dtype >= aicpu::DT_MAX) throw Failure{MSOPGEN_BAD_DTYPE, "a dtype is out of range"};
  const int64_t* end = dims + (rank > 0 ? rank : 0);
  arguments->push_back(Argument{port, dtype, rank >= 0, std::vector<int64_t>(dims, end), data});
}

template <typename Item, typename Element>
std::vector<Item> Split(const void* values, const int64_t* lengths, int64_t count) {
  std::vector<Item> items;
  const Element* next = static_cast<const Element*>(values);
  for (int64_t i = 0; i < count; next += lengths[i++]) items.emplace_back(next, next + lengths[i]);
  return items;
}

Value Decode(int32_t kind, int64_t count, const void* values, const int64_t* lengths) {
  if (kind < 0 || kind > MSOPGEN_LIST_LIST_INT || count < 0 || (kind < MSOPGEN_LIST && count != 1)) {
    throw Failure{MSOPGEN_BAD_ARGUMENT, "an attribute has a bad kind or count"};
  }
  Value value{kind, {}, {}, {}, {}};
  if (kind == MSOPGEN_LIST_LIST_INT) {
    value.lists = Split<std::vector<int64_t>, int64_t>(values, lengths, count);
  } else if (kind % MSOPGEN_LIST == MSOPGEN_STRING) {
    value.strings = Split<std::string, char>(values, lengths, count);
  } else if (kind % MSOPGEN_LIST == MSOPGEN_FLOAT) {
    value.floats.assign(static_cast<const float*>(values), static_cast<const float*>(values) + count);
  } else {
    value.ints.assign(static_cast<const int64_t*>(values), static_cast<const int64_t*>(values) + count);
  }
  return value;
}

}  // namespace

bool Register(const Signature* signature) {
  Signatures().emplace_back(signature, SignatureText(*signature));
  return true;
}

}  // namespace host
}  // namespace msopgen

using namespace msopgen::host;

MsopgenCall* msopgen_new(const char* op_type) {
  MsopgenCall* call = new (std::nothrow) MsopgenCall();
  Guard(call, [&] {
    call->op_type = op_type;
    for (const auto& known : Signatures()) {
      if (call->op_type != known.first->name) continue;
      call->signature = known.first;
      call->signature_text = known.second;
      call->placeholders = true;
      call->parallel = known.first->parallel;
    }
  });
  return call;
}

void msopgen_delete(MsopgenCall* call) { delete call; }

void msopgen_add_input(MsopgenCall* call, int32_t port, int32_t dtype, int32_t rank, const int64_t* dims, void* data) {
  Guard(call, [&] {
    if (dtype == MSOPGEN_UNKNOWN && data != nullptr) throw Failure{MSOPGEN_BAD_DTYPE, "an input has no dtype"};
    Append(&call->inputs, port, dtype, rank, dims, data);
    call->inferred = false;
  });
}

void msopgen_expect_output(MsopgenCall* call, int32_t port, int32_t dtype, int32_t rank, const int64_t* dims) {
  Guard(call, [&] { Append(&call->expected, port, dtype, rank, dims, nullptr); });
}

void msopgen_set_attr(MsopgenCall* call, const char* name, int32_t kind, int64_t count, const void* values,
                      const int64_t* lengths) {
  Guard(call, [&] { call->Set(name, Decode(kind, count, values, lengths)); });
}

void msopgen_configure(MsopgenCall* call, int32_t placeholders, int32_t parallel) {
  Guard(call, [&] {
    call->placeholders = placeholders != 0;
    call->parallel = parallel != 0;
  });
}

void msopgen_expect_signature(MsopgenCall* call, const char* signature) {
  Guard(call, [&] { RequireSignature(*call, "the binding", signature); });
}

void msopgen_act_as_device(MsopgenCall* call) {
  Guard(call, [&] { call->as_device = true; });
}

int32_t msopgen_infer(MsopgenCall* call) {
  return Guard(call, [&] { Infer(*call); });
}

int32_t msopgen_output_count(const MsopgenCall* call) {
  return call != nullptr && call->inferred ? static_cast<int32_t>(call->outputs.size()) : 0;
}

MsopgenOutput* msopgen_output(MsopgenCall* call, int32_t index) {
  return index >= 0 && index < msopgen_output_count(call) ? &call->outputs[static_cast<size_t>(index)].view : nullptr;
}

int32_t msopgen_run(MsopgenCall* call, int32_t threads) {
  return Guard(call, [&] { Execute(*call, threads); });
}

int32_t msopgen_run_on(MsopgenCall* call, void* const* memory) {
  const int32_t status = Guard(call, [&] {
    for (Argument& input : call->inputs) input.data = *memory++;
    for (Result& output : call->outputs) output.view.data = *memory++;
    Execute(*call, 0);
  });
  return status != MSOPGEN_OK || !call->log.empty();
}

int32_t msopgen_status(const MsopgenCall* call) { return call != nullptr ? call->status : +MSOPGEN_BAD_ARGUMENT; }
int32_t msopgen_cause(const MsopgenCall* call) { return call != nullptr ? call->cause : +MSOPGEN_OTHER; }
const char* msopgen_error(const MsopgenCall* call) { return call != nullptr ? call->error.c_str() : "out of memory"; }
const char* msopgen_log(const MsopgenCall* call) { return call != nullptr ? call->log.c_str() : ""; }
