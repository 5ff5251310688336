// Registrations among other code. It's "untidy" on purpose.
#include "tensorflow/core/framework/op.h"
#define JOIN(a, b) a##b
#define UNARY() Input("x: T").Output("y: T") \
    .Attr("T: {half, realnumbertype}")
#define RANDOM(name, dtype, ...) \
  REGISTER_OP(#name).Output("y: dtype").Attr("dtype: {float, int32} = " #dtype) __VA_ARGS__
namespace tensorflow {
constexpr char kMode[] = "mode: {'a', \"b\"}"
                         " = 'a'";
/* REGISTER_OP("InAComment") */
REGISTER_OP("Addons>Square").JOIN(UN, ARY)().Attr(kMode).Attr(GetPaddingAttrString())
#if defined(FAST) || (VERSION >= 2 && !SLOW)
    .Attr("fast: bool = true")
#else
    .Attr("shape: shape = { dim { size: 2 } }")
#endif
    .SetShapeFn([](InferenceContext* c) {
      // Don't count this ( or that ;
      if (c->num_inputs() == ')') return errors::Internal("(unbalanced; ");
      return Status();
    })
    .Doc(R"doc(
Squares. // kept "as is";
#if 0

x: The input,
  on two lines.
)doc");
RANDOM(Uniform, DT_INT32, .Attr("seeds: list(int) >= 1 = [1, -2]").SetIsStateful());
REGISTER_OP("_Pack").Input("xs: Ref(N * float)").Output("ys: L").Attr("N: int").Attr("L: list({bool, int8})")
}
