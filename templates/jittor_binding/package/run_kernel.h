// The body of the jt.code operator. The structures mirror those in _library.py.
//
// Jittor finds a compiled operator by its source alone, whatever it was linked with. So the library's functions come
// as addresses, and one compiled operator serves every kernel, project and attribute value.
#include <cfenv>
#include <cstdint>
#include <cstring>

namespace msopgen {

struct Output {
  int32_t port, dtype, rank, resizable, input;
  const int64_t* dims;
  void* data;
};

struct Input {
  int32_t port, dtype, rank;
  int32_t copy;  // the Var in which the kernel may change it, or -1
  const int64_t* dims;
};

struct Job {
  void (*add_input)(void* call, int32_t port, int32_t dtype, int32_t rank, const int64_t* dims, void* data);
  int32_t (*infer)(void* call);
  Output* (*output)(void* call, int32_t index);
  int32_t (*run)(void* call, int32_t threads);
  void* call;
  const Input* inputs;
  int32_t status;
};

// Loading any operator that Jittor compiled with -Ofast makes the processor flush denormals to zero.
inline int32_t RunWithDenormals(const Job& job) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetenv(FE_DFL_ENV);
  const int32_t status = job.run(job.call, 0);
  std::fesetenv(&saved);
  return status;
}

// Jittor passes only doubles to an operator, and one holds an address exactly.
inline void RunKernel(double address, const std::vector<jittor::Var*>& inputs,
                      const std::vector<jittor::Var*>& outputs) {
  Job& job = *reinterpret_cast<Job*>(static_cast<uintptr_t>(address));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input& input = job.inputs[i];
    void* data = inputs[i]->mem_ptr;
    // Vars share memory freely, so an input is never written to.
    if (input.copy >= 0) {
      jittor::Var* copy = outputs[input.copy];
      if (copy->size != 0) data = std::memcpy(copy->mem_ptr, data, copy->size);
      copy->set_shape(jittor::NanoVector::make(input.dims, input.rank));
    }
    job.add_input(job.call, input.port, input.dtype, input.rank, input.dims, data);
  }
  job.status = job.infer(job.call);
  for (int32_t i = 0; Output* output = job.output(job.call, i); ++i) output->data = outputs[i]->mem_ptr;
  if (job.status == 0) job.status = RunWithDenormals(job);
  if (job.status != 0) return;
  for (int32_t i = 0; const Output* output = job.output(job.call, i); ++i) {
    outputs[i]->set_shape(jittor::NanoVector::make(output->dims, output->rank));
  }
}

}  // namespace msopgen
