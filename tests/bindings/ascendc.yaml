# Ascend C signatures that are awkward for PyTorch. Kernels without a formula are in kernels.py.
- op: Affine
  input_desc:
    - {name: x, type: [float32, bfloat16]}
    - {name: bias, param_type: optional, type: [float32, bfloat16]}
  output_desc: [{name: y, type: [float32, bfloat16]}]
  attr: [{name: scale, param_type: optional, type: float, default_value: 2}]
  compute: y = x * x * scale + bias if present(bias) else x * x * scale
  gradient: auto

- op: Kinds
  input_desc: [{name: x, type: float32}]
  output_desc: [{name: y, type: float32}]
  attr:
    - {name: k, param_type: required, type: int, minimum: 1}
    - {name: flag, param_type: optional, type: bool, default_value: false}
    - {name: mode, param_type: optional, type: string, default_value: up}
    - {name: ints, param_type: optional, type: list_int, default_value: [1, 2]}
    - {name: floats, param_type: optional, type: list_float, default_value: [0.5]}
    - {name: flags, param_type: optional, type: list_bool, default_value: [false, false]}
  let:
    total: k + (10 if flag else 0) + (100 if mode == "é" else 0) + 1000 * sum(ints) + (10000 if flags[1] else 0)
  compute: y = x + total + floats[-1]

- op: Join
  input_desc: [{name: xs, param_type: dynamic, count: n, type: float32}]
  output_desc: [{name: y, type: float32}]
  attr: [{name: n, param_type: required, type: int}]
  compute: y = concatenate(xs, 0)

- op: Doubles
  input_desc: [{name: xs, param_type: dynamic, type: float32}]
  output_desc: [{name: ys, param_type: dynamic, type: float32, infer_shape: xs}]

- op: Accumulate
  input_desc: [{name: total, type: float32}, {name: x, type: float32}]
  output_desc: [{name: total, type: float32}]
  requires: [total == x]
  compute: total = total + x

- op: Ramp
  input_desc: [{name: sizes, type: int64}]
  output_desc: [{name: y, type: float32, infer_shape: "[2] + values(sizes)"}]

- op: Head
  input_desc: [{name: x, type: float32}]
  output_desc:
    - {name: copy, type: float32, infer_shape: x}
    - {name: first, type: float32, infer_shape: "[at_most(numel(x))]"}
