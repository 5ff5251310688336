// A TensorFlow operator with its kernel for the CPU: y = x + sin(alpha * x)^2 / alpha.
#include <cmath>

#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op_kernel.h"

using namespace tensorflow;

REGISTER_OP("Snake")
    .Attr("T: type")
    .Attr("alpha: float = 1.0")
    .Input("x: T")
    .Output("y: T")
    .SetShapeFn(shape_inference::UnchangedShape);

template <typename T>
class SnakeOp : public OpKernel {
 public:
  explicit SnakeOp(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("alpha", &alpha_));
  }

  void Compute(OpKernelContext* context) override {
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, context->input(0).shape(), &output));
    const auto x = context->input(0).flat<T>();
    auto y = output->flat<T>();
    for (int64_t i = 0; i < x.size(); ++i) y(i) = x(i) + std::pow(std::sin(alpha_ * x(i)), 2) / alpha_;
  }

 private:
  float alpha_;
};

REGISTER_KERNEL_BUILDER(Name("Snake").Device(DEVICE_CPU).TypeConstraint<float>("T"), SnakeOp<float>);
REGISTER_KERNEL_BUILDER(Name("Snake").Device(DEVICE_CPU).TypeConstraint<double>("T"), SnakeOp<double>);
