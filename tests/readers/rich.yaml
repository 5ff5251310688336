# Every key of a definition, once.
op: Pool
doc: |-
  Pools each window.

  最大池化。
language: cpp
parallel: true
input_desc:
  - name: x
    doc: The images.
    type: [float16, float32]
    format: [NCHW, NHWC]
  - name: extra
    param_type: dynamic
    type: [int32, int64]
    group: Tidx
    count: n
  - name: state
    param_type: dynamic
    type: [int8, bool]
    mixed: true
    mutable: true
output_desc:
  - name: y
    type: [float16, float32]
    infer_shape: x[:-1] + [n * 2]
  - name: mask
    param_type: optional
    type: [int32, int64]
    group: dtype
    infer_shape: "[]"
attr:
  - {name: n, param_type: required, type: int, minimum: 1}
  - {name: dtype, param_type: optional, type: type, default_value: int64}
  - {name: padding, param_type: optional, type: string, default_value: SAME, allowed: [SAME, VALID]}
  - {name: pads, param_type: optional, type: list_list_int, default_value: [[0, 0], [1]]}
  - {name: eps, param_type: optional, type: float, default_value: 1.0e-5}
origin:
  tf: Addons>Pool
  caffe: Pooling
  onnx: {domain: com.example, name: MyPool, opsets: [1, 3]}
gradient:
  op: PoolGrad
  inputs: [x, y, grad(y)]
  outputs: [x]
