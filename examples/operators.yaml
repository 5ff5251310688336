# The definitions of the example operators. Their kernels and tests are in operators/.
- op: Add
  doc: z = x + y, with broadcasting.
  input_desc:
    - {name: x, type: [float16, float32, int32]}
    - {name: y, type: [float16, float32, int32]}
  output_desc:
    - {name: z, type: [float16, float32, int32], infer_shape: "broadcast(x, y)"}

- op: GroupNorm
  doc: Normalises each group of channels of each sample, then scales and shifts each channel.
  input_desc:
    - {name: x, type: [float16, bfloat16, float32], doc: "[batch, channels, ...]"}
    - {name: gamma, type: [float16, bfloat16, float32], doc: "[channels]"}
    - {name: beta, param_type: optional, type: [float16, bfloat16, float32], doc: "[channels]"}
  output_desc:
    - {name: y, type: [float16, bfloat16, float32], infer_shape: x}
  attr:
    - {name: groups, param_type: required, type: int, minimum: 1}
    - {name: eps, param_type: optional, type: float, default_value: 1.0e-5}

- op: MinMax
  doc: The least and the greatest element along an axis. A NaN makes both NaN.
  input_desc:
    - {name: x, type: [float16, float32, int32, int64]}
  output_desc:
    - {name: low, type: [float16, float32, int32, int64], infer_shape: "reduce(x, axis, keep_dims)"}
    - {name: high, type: [float16, float32, int32, int64], infer_shape: "reduce(x, axis, keep_dims)"}
  attr:
    - {name: axis, param_type: optional, type: int, default_value: -1}
    - {name: keep_dims, param_type: optional, type: bool, default_value: false}

- op: SplitBySign
  doc: The elements above zero, and all the others, each in their order.
  input_desc:
    - {name: x, type: [float32, int32]}
  output_desc:
    - {name: positive, type: [float32, int32], infer_shape: "[at_most(numel(x))]"}
    - {name: rest, type: [float32, int32], infer_shape: "[at_most(numel(x))]"}

- op: MaxPool
  doc: The greatest element of each square window, without padding.
  gradient: {op: MaxPoolGrad, inputs: [x, grad(y)], outputs: [x]}
  input_desc:
    - {name: x, type: [float16, float32, float64], doc: "[batch, channels, height, width]"}
  output_desc:
    - name: y
      type: [float16, float32, float64]
      infer_shape: "[x[0], x[1], (x[2] - size) // stride + 1, (x[3] - size) // stride + 1]"
  attr:
    - {name: size, param_type: optional, type: int, default_value: 2, minimum: 1}
    - {name: stride, param_type: optional, type: int, default_value: 2, minimum: 1}

- op: MaxPoolGrad
  doc: Hands the gradient of each window to the first of its greatest elements.
  input_desc:
    - {name: x, type: [float16, float32, float64]}
    - {name: dy, type: [float16, float32, float64]}
  output_desc:
    - {name: dx, type: [float16, float32, float64], infer_shape: x}
  attr:
    - {name: size, param_type: optional, type: int, default_value: 2, minimum: 1}
    - {name: stride, param_type: optional, type: int, default_value: 2, minimum: 1}

- op: Knn
  doc: For each query, the k nearest of a set of 3-D points, nearest first.
  parallel: true
  input_desc:
    - {name: queries, type: [float32, float64], doc: "[m, 3]"}
    - {name: points, type: [float32, float64], doc: "[n, 3]"}
  output_desc:
    - {name: distances, type: [float32, float64], infer_shape: "[queries[0], k]"}
    - {name: indices, type: int32, infer_shape: "[queries[0], k]"}
  attr:
    - {name: k, param_type: required, type: int, minimum: 1}

- op: Reshape
  doc: The elements of x in another shape. One size may be -1, and is then worked out.
  input_desc:
    - {name: x, type: [float16, float32, int32]}
    - {name: shape, type: [int32, int64], group: Tshape}
  output_desc:
    - {name: y, type: [float16, float32, int32], infer_shape: "reshape(x, values(shape))"}
  requires:
    - rank(shape) == 1

- op: TopK
  doc: The k greatest elements along the last axis, greatest first. NaN is greatest, and of equals the earlier wins.
  input_desc:
    - {name: x, type: [float16, float32, int32]}
    - {name: k, type: [int32, int64], group: Tk}
  output_desc:
    - {name: values, type: [float16, float32, int32], infer_shape: result}
    - {name: indices, type: int64, infer_shape: result}
  let:
    result: x[:-1] + [value(k)]
  requires:
    - rank(x) >= 1
    - 0 <= value(k) <= x[-1]
