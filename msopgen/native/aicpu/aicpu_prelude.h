// The support headers of AI CPU kernels, for projects whose copies are unchanged. It is precompiled once for all of
// them, and what it declares `extern` is compiled once too, in aicpu_support.cc.
#include "msopgen/dispatch.h"
#ifdef MSOPGEN_ANY_VIEWS
#include "msopgen/any_views.h"
#endif

#ifndef MSOPGEN_EXTERN
#define MSOPGEN_EXTERN extern
#endif

namespace msopgen {

MSOPGEN_EXTERN template void Call::Bind(Parallelism, std::initializer_list<Port>, std::initializer_list<Port>);
MSOPGEN_EXTERN template size_t Call::Match(std::initializer_list<size_t>,
                                           std::initializer_list<std::initializer_list<aicpu::DataType>>) const;
MSOPGEN_EXTERN template void Call::MatchEach(size_t, const std::vector<aicpu::DataType>&) const;
MSOPGEN_EXTERN template void Call::InPlace(size_t, size_t) const;
MSOPGEN_EXTERN template Status Call::Finish(const Status&) const;
MSOPGEN_EXTERN template uint32_t Invoke(aicpu::CpuKernelContext&, Status (*)(aicpu::CpuKernelContext&));
MSOPGEN_EXTERN template void RequireSignature(const aicpu::CpuKernelContext&, const char*);
MSOPGEN_EXTERN template void TensorView::SetShape(const Shape&) const;
MSOPGEN_EXTERN template void TensorView::OutOfRange(const int64_t*, size_t) const;
MSOPGEN_EXTERN template void TensorView::Mismatch(const Position&) const;
MSOPGEN_EXTERN template void TensorView::NoAxis(int64_t) const;
MSOPGEN_EXTERN template std::shared_ptr<detail::Walk> detail::Walk::Of(Slots);

}  // namespace msopgen

namespace aicpu {

MSOPGEN_EXTERN template bool RegistCpuKernel(const std::string&, const KERNEL_CREATOR_FUN&);

}  // namespace aicpu
