# The operators that `msopgen check --templates` renders. A target skips those that it refuses, so what only some
# targets can express stays in an operator of its own.

- op: Add
  input_desc:
    - {name: x, type: [float16, float32, int32]}
    - {name: y, type: [float16, float32, int32]}
  output_desc:
    - {name: z, type: [float16, float32, int32], infer_shape: "broadcast(x, y)"}

# Keywords of C++ and Python, and names that generated code has for itself.
- op: Switch
  test: {reference: torch.where, sizes: {N: [1, 9]}}
  input_desc:
    - {name: class, type: float32}
    - {name: lambda, type: float32}
    - {name: workspace, type: float32}
    - {name: tiling, type: float32}
    - {name: node, type: float32}
    - {name: self, type: float32}
    - {name: args, type: float32, param_type: optional}
  output_desc:
    - {name: return, type: float32, infer_shape: "with_dim(class, 0, default)"}
    - {name: ctx, type: float32, infer_shape: "[op, node[0]]"}
  attr:
    - {name: default, param_type: optional, type: int, default_value: 1}
    - {name: op, param_type: optional, type: int, default_value: 2}
    - {name: node, param_type: optional, type: bool, default_value: true}
    - {name: T, param_type: optional, type: float, default_value: 0}
    - {name: kernel, param_type: optional, type: string, default_value: ""}

# Named like a header of the C library, with attributes that Ascend C refuses.
- op: Time
  origin: {torch: 'a "b" {{ c }}.py:time'}
  input_desc: [{name: std, type: int64}]
  output_desc: [{name: msopgen, type: int64}]
  attr:
    - {name: import, param_type: required, type: int}
    - {name: None, param_type: optional, type: bool, default_value: false}
    - {name: kernel_name, param_type: optional, type: string, default_value: a}

# Text that would end a comment, a string or a line, or that another template language would read.
- op: HostileText
  doc: &text "*/ \"\"\" ''' ??/ {{ x }} ${y} $(z) `w` %s #error [Other] ; 中文 é \\N \\u\n\n=======\nends in \\"
  origin: {tf: Addons>HostileText, caffe: MyLayer, onnx: {domain: org.example, name: Hostile, opsets: [2, 3]}}
  input_desc: [{name: x, type: float32, doc: *text}]
  output_desc: [{name: y, type: float32, infer_shape: x, doc: *text}]
  attr:
    - {name: text, param_type: optional, type: string, default_value: *text, doc: *text}
    - {name: line, param_type: optional, type: string, default_value: 'a=b;"c" \ %d ''e''', allowed: ['a=b;"c" \ %d ''e''', "*/"]}

# As much of the last three as Ascend C takes.
- op: OwnNames
  doc: *text
  input_desc:
    - {name: lambda, type: float32, doc: *text}
    - {name: tiling, type: float32}
    - {name: node, type: float32}
    - {name: context, type: float32, param_type: optional}
  output_desc: [{name: tile, type: float32, infer_shape: "[op, node[0]]", doc: *text}]
  attr:
    - {name: op, param_type: optional, type: int, default_value: 2, doc: *text}
    - {name: line, param_type: optional, type: string, default_value: "%d */", allowed: ["%d */", '"']}

- op: EveryKind
  input_desc: [{name: x, type: float32}]
  output_desc: [{name: y, type: float32, infer_shape: "reduce(x, axes, flag) + [k * 2]"}]
  attr:
    - {name: lowest, param_type: optional, type: int, default_value: -9223372036854775808}
    - {name: k, param_type: required, type: int, minimum: 1}
    - {name: eps, param_type: optional, type: float, default_value: 1.0e-6, minimum: 0}
    - {name: limit, param_type: optional, type: float, default_value: -.inf}
    - {name: flag, param_type: optional, type: bool, default_value: false}
    - {name: mode, param_type: optional, type: string, default_value: SAME, allowed: [SAME, VALID]}
    - {name: axes, param_type: optional, type: list_int, default_value: [0], allowed: [0, 1, -1], minimum: 1}
    - {name: empty, param_type: optional, type: list_int, default_value: []}
    - {name: weights, param_type: optional, type: list_float, default_value: [0.5, 2]}
    - {name: scales, param_type: required, type: list_float}

- op: ListOfLists
  input_desc: [{name: x, type: float32}]
  output_desc: [{name: y, type: float32}]
  attr: [{name: pads, param_type: optional, type: list_list_int, default_value: [[1, 2], [], [3]]}]

- op: ListOfBools
  input_desc: [{name: x, type: float32}]
  output_desc: [{name: y, type: float32}]
  attr: [{name: mask, param_type: optional, type: list_bool, default_value: [true, false]}]

- op: ListOfStrings
  input_desc: [{name: x, type: float32}]
  output_desc: [{name: y, type: float32}]
  attr: [{name: names, param_type: optional, type: list_string, default_value: [a, "b\"", ""]}]

- op: Cast
  input_desc: [{name: x, type: [float16, bfloat16, float64, int64, uint64, bool, complex64]}]
  output_desc: [{name: y, type: [int32, float32, bool, complex128], group: to, infer_shape: x}]
  attr:
    - {name: to, param_type: optional, type: type, default_value: float32}
    - {name: others, param_type: optional, type: list_type, default_value: [float16, bfloat16]}

- op: NoInputs
  input_desc: []
  output_desc: [{name: y, type: float32, infer_shape: "[n]"}]
  attr: [{name: n, param_type: required, type: int}]

- op: NoOutputs
  input_desc: [{name: x, type: [float32, int32], mutable: true}]
  output_desc: []

- op: NoPorts
  input_desc: []
  output_desc: []

- op: OptionalPorts
  input_desc:
    - {name: first, type: [float32, int8], param_type: optional}
    - {name: x, type: [float32, int8]}
    - {name: mask, type: bool, param_type: optional}
  output_desc:
    - {name: y, type: [float32, int8], infer_shape: "broadcast(x, first, mask)"}
    - {name: aux, type: float32, param_type: optional, infer_shape: "[]"}

- op: DynamicPorts
  input_desc:
    - {name: xs, type: [float32, int32], param_type: dynamic, count: N}
    - {name: more, type: int64, param_type: dynamic}
    - {name: alpha, type: float32, param_type: optional}
  output_desc:
    - {name: ys, type: [float32, int32], param_type: dynamic, count: N, infer_shape: xs}
    - {name: parts, type: float32, param_type: dynamic, count: sizes, infer_shape: "xs[1:] + concat(xs, 0)"}
  attr:
    - {name: N, param_type: required, type: int, minimum: 1}
    - {name: sizes, param_type: required, type: list_int}

- op: MixedPorts
  input_desc: [{name: xs, type: [float16, float32, int32], param_type: dynamic, count: T, group: T, mixed: true}]
  output_desc: [{name: ys, type: [float16, float32, int32], param_type: dynamic, count: T, group: T, mixed: true}]
  attr: [{name: T, param_type: required, type: list_type}]

# In place, with independent groups of dtypes and with formats. The two naming schemes spell its name differently.
- op: Scatter2DInPlace
  input_desc:
    - {name: var, type: [float16, float32], format: [NCHW, NHWC], group: T}
    - {name: indices, type: [int32, int64], group: Tindices}
    - {name: updates, type: [float16, float32], format: NCHW, group: T}
  output_desc:
    - {name: var, type: [float16, float32], format: [NCHW, NHWC], group: T}

- op: OddDtypes
  input_desc:
    - {name: text, type: string}
    - {name: packed, type: [int4, uint1, qint8, float8_e4m3fn]}
  output_desc:
    - {name: y, type: [int4, uint1, qint8, float8_e4m3fn], infer_shape: packed}

- op: DataDependent
  requires: [rank(x) >= 1]
  input_desc: [{name: x, type: [float32, bool]}]
  output_desc:
    - {name: found, type: int64, infer_shape: "[at_most(numel(x)), rank(x)]"}
    - {name: anything, type: [float32, bool], infer_shape: "unknown()"}

- op: Scale
  parallel: true
  gradient: {op: ScaleGrad, inputs: [x, y, grad(y)], outputs: [x]}
  input_desc: [{name: x, type: [float32, float64]}]
  output_desc: [{name: y, type: [float32, float64], infer_shape: x}]
  attr: [{name: factor, param_type: optional, type: float, default_value: 2}]

- op: ScaleGrad
  input_desc:
    - {name: x, type: [float32, float64]}
    - {name: y, type: [float32, float64]}
    - {name: dy, type: [float32, float64]}
  output_desc: [{name: dx, type: [float32, float64], infer_shape: x}]
  attr: [{name: factor, param_type: optional, type: float, default_value: 2}]

- op: Mix
  compute: |
    node = x + weight * (y - x)
    z = where(node > 0, node, bias) if present(bias) else node
  input_desc:
    - {name: x, type: [float16, float32]}
    - {name: y, type: [float16, float32]}
    - {name: bias, type: [float16, float32], param_type: optional}
  output_desc: [{name: z, type: [float16, float32]}]
  attr: [{name: weight, param_type: optional, type: float, default_value: 0.5}]

- op: Normalise
  compute: |
    e = exp(x - amax(x, axis, true))
    y = e / sum(e, axis, true)
  input_desc: [{name: x, type: [float16, float32]}]
  output_desc: [{name: y, type: [float16, float32]}]
  attr: [{name: axis, param_type: optional, type: int, default_value: -1}]

- op: PickRows
  compute: y = sin(take(concatenate(xs, 0), ids % size(ids, 0), rank(ids) - 1)) % astype(sum(ids), y)
  input_desc: [{name: xs, type: float32, param_type: dynamic}, {name: ids, type: int64}]
  output_desc: [{name: y, type: float32}]

- op: Project
  compute: y = relu(x @ w) ** 1.5
  input_desc: [{name: x, type: float16}, {name: w, type: float16}]
  output_desc: [{name: y, type: float16}]

- op: Rotate
  compute: y = concatenate([x @ exp(angle), x], -1)
  input_desc: [{name: x, type: complex64}, {name: angle, type: complex64}]
  output_desc: [{name: y, type: complex64}]

# Shapes from the contents of an input, with named parts and requirements.
- op: TakeSome
  let:
    n: value(k)
    kept: "[size for i, size in enumerate(x) if i + 1 < rank(x)]"
  requires:
    - rank(x) >= 1 and 0 <= n <= x[-1]
    - mode in ["*/", "up"] or scale > 0
  input_desc:
    - {name: x, type: float32}
    - {name: k, type: int32}
    - {name: shape, type: int64, param_type: optional}
  output_desc:
    - {name: y, type: float32, infer_shape: "kept + [ceil(n / scale) if mode == 'up' else n]"}
    - {name: flat, type: float32, infer_shape: "reshape(x, values(shape)) if present(shape) else [numel(x)]"}
  attr:
    - {name: mode, param_type: optional, type: string, default_value: up}
    - {name: scale, param_type: optional, type: float, default_value: 1}
