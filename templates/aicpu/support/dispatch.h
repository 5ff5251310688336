// What <operator>_args.h needs beyond what a kernel is written with.
#ifndef MSOPGEN_DISPATCH_H_
#define MSOPGEN_DISPATCH_H_

#include "kernel.h"

namespace msopgen {

// Tensors arrive by position, so a kernel that was built for other ports would mix them up. A caller that knows the
// operator's signature states it. The code is ESTALE, to which CANN gives no meaning of its own.
template <typename = void>
void RequireSignature(const aicpu::CpuKernelContext& ctx, const char* own) {
  const aicpu::AttrValue* stated = ctx.GetAttr("msopgen_signature");
  if (stated == nullptr || stated->GetString() == own) return;
  detail::Raise(detail::Failure(116, "the kernel was built for ", own, ", but is called as ", stated->GetString()));
}

// For a port whose format the .ini cannot ask for. A tensor in ND is taken to be as the kernel wants it.
inline void RequireFormat(Call& call, size_t port, aicpu::Format wanted) {
  for (int64_t k = 0; k < call.Count(port); ++k) {
    const detail::Slot& slot = call.One(port)[k];
    const aicpu::Format format = slot.tensor == nullptr ? wanted : slot.tensor->GetTensorShape()->GetFormat();
    if (format == wanted || format == aicpu::FORMAT_ND) continue;
    detail::Raise(Invalid(slot.name, " must be in the format ", wanted == aicpu::FORMAT_NHWC ? "NHWC" : "NCHW"));
  }
}

// The graph compiler drops a list of lists that holds a negative number. The prototype therefore leaves a flat copy,
// in which each list follows its length.
inline std::vector<Shape> IntLists(const aicpu::CpuKernelContext& ctx, const char* name) {
  const aicpu::AttrValue* copy = ctx.GetAttr(std::string("msopgen_flat_") + name);
  if (copy == nullptr) return Attr<std::vector<Shape>>(ctx, name);
  const Shape flat = copy->GetListInt();
  std::vector<Shape> lists;
  for (auto next = flat.begin(); next != flat.end(); next += 1 + *next) {
    if (*next < 0 || *next >= flat.end() - next) detail::Raise(Invalid("the flat copy of ", name, " is ", flat));
    lists.emplace_back(next + 1, next + 1 + *next);
  }
  return lists;
}

// With arguments that nothing else can reach, the compiler keeps them in registers and can vectorise the loops.
template <typename Kernel, typename T, typename Args>
__attribute__((noinline)) Status RunKernel(Args&& given) {
  const Args args(std::move(given));
  return Kernel::template Run<T>(args);
}

}  // namespace msopgen

#endif  // MSOPGEN_DISPATCH_H_
