# Signatures that are awkward for a framework. Their kernels are in kernels.py.
- op: Echo
  doc: 'Prints its attributes, "quoted" \ or not.'
  input_desc:
    - {name: in, type: float32}
  output_desc:
    - {name: text, type: uint8, infer_shape: "[at_most(400)]"}
  attr:
    - {name: lambda, param_type: optional, type: int, default_value: -3}
    - {name: scale, param_type: optional, type: float, default_value: -.inf}
    - {name: flag, param_type: optional, type: bool, default_value: true}
    - {name: NoneType, param_type: optional, type: string, default_value: "it's \"é\""}
    - {name: dtype, param_type: optional, type: type, default_value: int8}
    - {name: ints, param_type: optional, type: list_int, default_value: [1, -2]}
    - {name: floats, param_type: optional, type: list_float, default_value: [0.5]}
    - {name: names, param_type: optional, type: list_string, default_value: [a, b]}
    - {name: types, param_type: optional, type: list_type, default_value: [float16]}
    - {name: rows, param_type: optional, type: list_list_int, default_value: [[1], [2, 3]]}

- op: Gaps
  gradient: {op: GapsGrad, inputs: [grad(y)], outputs: [x]}
  input_desc:
    - {name: x, type: [float32, int32]}
    - {name: tens, param_type: optional, type: [float32, int32]}
    - {name: hundreds, param_type: optional, type: [float32, int32]}
  output_desc:
    - {name: y, type: [float32, int32], infer_shape: x}
    - {name: negated, param_type: optional, type: [float32, int32], infer_shape: x}

- op: Sum
  gradient: {op: Copies, inputs: [grad(y)], outputs: [xs]}
  input_desc:
    - {name: xs, param_type: dynamic, count: N, type: [float64, int32]}
  output_desc:
    - {name: y, type: [float64, int32], infer_shape: xs}
  attr:
    - {name: N, param_type: required, type: int}

- op: Copies
  gradient: {op: Sum, inputs: [grad(ys)], outputs: [x]}
  input_desc:
    - {name: x, type: [float64, int32]}
  output_desc:
    - {name: ys, param_type: dynamic, count: N, type: [float64, int32], infer_shape: x}
  attr:
    - {name: N, param_type: required, type: int}

- op: Lists
  input_desc:
    - {name: first, param_type: dynamic, type: float32}
    - {name: second, param_type: dynamic, type: int32}
  output_desc:
    - {name: doubled, param_type: dynamic, type: float32, infer_shape: first}
    - {name: count, type: int32, infer_shape: "[]"}

- op: Scale
  gradient: {op: ScaleGrad, inputs: [x, factor, grad(x)], outputs: [x, factor]}
  input_desc:
    - {name: x, type: float64}
    - {name: factor, type: float64}
  output_desc:
    - {name: x, type: float64}

- op: ScaleGrad
  input_desc:
    - {name: x, type: float64}
    - {name: factor, type: float64}
    - {name: dy, type: float64}
  output_desc:
    - {name: dx, type: float64, infer_shape: x}
    - {name: dfactor, type: float64, infer_shape: factor}

- op: Tick
  input_desc:
    - {name: counter, type: int32, mutable: true}
  output_desc:
    - {name: before, type: int32, infer_shape: counter}

- op: Convert
  origin: {onnx: {domain: org.example, name: CastTo, opsets: [3, 4]}}
  input_desc:
    - {name: x, type: [float32, qint8]}
  output_desc:
    - {name: y, type: [int32, float64], group: to, infer_shape: x}
  attr:
    - {name: to, param_type: optional, type: type, default_value: float64}

- op: Iota
  origin: {onnx: {domain: "", opsets: [11, 18]}}
  input_desc: []
  output_desc:
    - {name: y, type: int64, infer_shape: "[n]"}
  attr:
    - {name: n, param_type: required, type: int}

- op: Mixed
  input_desc:
    - {name: xs, param_type: dynamic, mixed: true, count: T, group: T, type: [float32, int32]}
  output_desc:
    - {name: ys, param_type: dynamic, mixed: true, count: T, group: T, type: [float32, int32], infer_shape: xs}
  attr:
    - {name: T, param_type: required, type: list_type}

- op: Shapes
  input_desc:
    - {name: x, type: float32}
    - {name: other, param_type: optional, type: float32}
  output_desc:
    - {name: a, type: float32, infer_shape: "reduce(broadcast(x, other), axes, keep)"}
    - {name: b, type: float32, infer_shape: "with_dim(x, -n, max(x[0] - n, 1) * rank(x))"}
    - {name: c, type: float32, infer_shape: "x[n:] + [min(numel(x), 7), (x[-1] - 9) // n + 9] + x[:-n]"}
  attr:
    - {name: axes, param_type: required, type: list_int}
    - {name: keep, param_type: required, type: bool}
    - {name: n, param_type: required, type: int}

- op: Bowl
  input_desc:
    - {name: x, type: float64}
    - {name: bias, param_type: optional, type: float64}
  output_desc:
    - {name: y, type: float64}
    - {name: top, type: int64}
  attr:
    - {name: k, param_type: optional, type: float, default_value: 2}
  compute: |
    y = softmax(x * x * k + bias if present(bias) else x * x * k, -1)
    top = argmax(x, -1)
  gradient: auto

- op: Words
  input_desc:
    - {name: x, type: string}
  output_desc:
    - {name: y, type: string, infer_shape: x}
