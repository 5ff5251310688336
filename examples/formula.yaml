op: SwishCustom
input_desc: [{name: x, type: [float16, float32]}]
output_desc: [{name: y, type: [float16, float32]}]
attr: [{name: beta, type: float, param_type: optional, default_value: 1.0}]
compute: y = x * sigmoid(beta * x)
