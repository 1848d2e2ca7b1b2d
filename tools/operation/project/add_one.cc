// Adds one to each element, on the CPU or with the kernel in add_one.cu.
#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

void LaunchAddOne(const float* input, float* output, int count);

namespace tensorflow {

REGISTER_OP("AddOne")
    .Input("input: float")
    .Output("output: float")
    .SetShapeFn(shape_inference::UnchangedShape);

template <bool kOnGpu>
class AddOneOp : public OpKernel {
 public:
  using OpKernel::OpKernel;

  void Compute(OpKernelContext* context) override {
    const Tensor& input = context->input(0);
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, input.shape(), &output));
    if (kOnGpu) {
      LaunchAddOne(input.flat<float>().data(), output->flat<float>().data(), input.NumElements());
    } else {
      output->flat<float>() = input.flat<float>() + 1.0f;
    }
  }
};

REGISTER_KERNEL_BUILDER(Name("AddOne").Device(DEVICE_CPU), AddOneOp<false>);
REGISTER_KERNEL_BUILDER(Name("AddOne").Device(DEVICE_GPU), AddOneOp<true>);

}  // namespace tensorflow
