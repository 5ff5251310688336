/* The C interface through which every binding runs an AI CPU kernel on an ordinary machine.
 *
 *   msopgen_new, then msopgen_add_input and msopgen_set_attr, then msopgen_infer.
 *   Point the `data` of each msopgen_output at memory of its shape, then msopgen_run, then msopgen_delete.
 *
 * Data is dense and row-major, and is never copied. Dtypes are the values of CANN's aicpu::DataType.
 * A string tensor is a pair of int64_t for each element, its offset from the tensor's start and its length, and then
 * the characters. The runtime gives a string output its memory, which lives as long as the call.
 * One call belongs to one thread; any number of calls may run at once.
 */
#ifndef MSOPGEN_HOST_H_
#define MSOPGEN_HOST_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MSOPGEN_API __attribute__((visibility("default")))

typedef struct MsopgenCall MsopgenCall;

enum MsopgenStatus { MSOPGEN_OK, MSOPGEN_BAD_ARGUMENT, MSOPGEN_BAD_DTYPE, MSOPGEN_BAD_SHAPE, MSOPGEN_KERNEL_FAILED };

/* What lies behind a status, where a caller may want to tell. */
enum MsopgenCause {
  MSOPGEN_OTHER,
  MSOPGEN_REFUSED,         /* the kernel returned Invalid(), which is CANN's status 1 */
  MSOPGEN_NOT_IMPLEMENTED, /* the kernel returned NotImplemented() */
  MSOPGEN_UNKNOWN_SIZE,    /* an output has no known size, so the caller must state its shape */
  MSOPGEN_UNCOUNTED,       /* nothing tells how many tensors a dynamic output has */
  MSOPGEN_STALE            /* the kernel, or the caller, was made for another signature of the operator */
};

/* A list's kind is its element's plus MSOPGEN_LIST. */
enum MsopgenKind {
  MSOPGEN_INT, MSOPGEN_FLOAT, MSOPGEN_BOOL, MSOPGEN_STRING, MSOPGEN_TYPE,
  MSOPGEN_LIST_INT, MSOPGEN_LIST_FLOAT, MSOPGEN_LIST_BOOL, MSOPGEN_LIST_STRING, MSOPGEN_LIST_TYPE,
  MSOPGEN_LIST_LIST_INT,
  MSOPGEN_LIST = MSOPGEN_LIST_INT
};

/* As a dtype or a rank: not known, or not stated. */
enum { MSOPGEN_UNKNOWN = -1 };

typedef struct MsopgenOutput {
  int32_t port;        /* its position among the operator's outputs; a dynamic port has several tensors */
  int32_t dtype;
  int32_t rank;        /* MSOPGEN_UNKNOWN if the rule, or the inputs, do not tell */
  int32_t resizable;   /* if not 0, `dims` is room to allocate until msopgen_run gives the final shape */
  int32_t input;       /* the tensor that it overwrites, in the order added, or -1; `data` then points there already */
  const int64_t* dims; /* -1 where the inputs' unknown sizes leave one unknown */
  void* data;
} MsopgenOutput;

/* Null if out of memory. The other functions accept that, and msopgen_infer then fails. */
MSOPGEN_API MsopgenCall* msopgen_new(const char* op_type);
MSOPGEN_API void msopgen_delete(MsopgenCall* call);

/* In port order, once for each tensor of a dynamic port, and not at all for an absent optional one.
 * For inference alone, `data` may be null, a size -1, and the rank MSOPGEN_UNKNOWN.
 * A size below -2 names an unknown size, and an output that takes that very size has the name in its `dims`. */
MSOPGEN_API void msopgen_add_input(MsopgenCall* call, int32_t port, int32_t dtype, int32_t rank, const int64_t* dims,
                                   void* data);

/* `count` is 1 for a scalar. `values` are floats for the float kinds, bytes for the string kinds, and otherwise
 * int64_t. Strings, and lists of lists, lie end to end and have their `lengths`; for other kinds that may be null. */
MSOPGEN_API void msopgen_set_attr(MsopgenCall* call, const char* name, int32_t kind, int64_t count, const void* values,
                                  const int64_t* lengths);

/* States one output tensor, in port order, where the definition cannot: a shape with no rule, a dtype that the inputs
 * leave open, the number of tensors of a dynamic port, or all of it for a kernel that has no definition. */
MSOPGEN_API void msopgen_expect_output(MsopgenCall* call, int32_t port, int32_t dtype, int32_t rank,
                                       const int64_t* dims);

/* Overrides the definition with what an .ini says: opInfo.optionalInputPlaceholder and opInfo.flagSupportBlockDim. */
MSOPGEN_API void msopgen_configure(MsopgenCall* call, int32_t placeholders, int32_t parallel);

/* Fails the call unless the operator has this signature, as in "(x, bias?, rest*; alpha: float) -> (y)". */
MSOPGEN_API void msopgen_expect_signature(MsopgenCall* call, const char* signature);

/* For tests: also go wrong where a device would, though this machine need not. */
MSOPGEN_API void msopgen_act_as_device(MsopgenCall* call);

/* Checks the arguments and works out the outputs. Returns a MsopgenStatus. */
MSOPGEN_API int32_t msopgen_infer(MsopgenCall* call);
MSOPGEN_API int32_t msopgen_output_count(const MsopgenCall* call);
MSOPGEN_API MsopgenOutput* msopgen_output(MsopgenCall* call, int32_t index);

/* A parallel kernel runs as `threads` blocks. 0 takes MSOPGEN_THREADS from the environment, or else one per core. */
MSOPGEN_API int32_t msopgen_run(MsopgenCall* call, int32_t threads);

/* Runs a call again, on other memory of the same shapes: that of each input, and then of each output.
 * Returns 0 if it went well and nothing was logged. Otherwise msopgen_status and msopgen_log tell more. */
MSOPGEN_API int32_t msopgen_run_on(MsopgenCall* call, void* const* memory);
MSOPGEN_API int32_t msopgen_status(const MsopgenCall* call);

/* Why the last step failed, and what the kernel logged. The texts live as long as the call. */
MSOPGEN_API int32_t msopgen_cause(const MsopgenCall* call);
MSOPGEN_API const char* msopgen_error(const MsopgenCall* call);
MSOPGEN_API const char* msopgen_log(const MsopgenCall* call);

#ifdef __cplusplus
}
#endif

#endif /* MSOPGEN_HOST_H_ */
