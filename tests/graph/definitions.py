"""Short ways to write IR definitions, and the operators that the prototype and plugin tests share."""

from tests.support.kernels import attr, port


def dynamic(name, types="float32", **keys):
    return port(name, types, param_type="dynamic", **keys)


def optional(name, types="float32", **keys):
    return port(name, types, param_type="optional", **keys)


def op(name, inputs=(), outputs=(), attrs=(), **keys):
    return {"op": name, "input_desc": list(inputs), "output_desc": list(outputs), "attr": list(attrs), **keys}


def unary(name, attrs=(), rule="x", **keys):
    return op(name, [port("x")], [port("y", infer_shape=rule)], attrs, **keys)


THREE = "float16 float32 int32"
DEFAULTS = {
    "i": ("int", -(2**63)),
    "f": ("float", 0.5),
    "b": ("bool", True),
    "s": ("string", 'a,"b"\\ ??/ 中'),
    "t": ("type", "int64"),
    "li": ("list_int", [0]),
    "lf": ("list_float", [1, float("inf")]),
    "ls": ("list_string", ["a", "b"]),
    "lt": ("list_type", ["float16"]),
    "lli": ("list_list_int", [[1, 2]]),
}
OPERATORS = [
    op("Add", [port("x", THREE), port("y", THREE)], [port("z", THREE, infer_shape="broadcast(x, y)")]),
    unary("Kinds", [attr(name, kind, default) for name, (kind, default) in DEFAULTS.items()]),
    unary(
        "Limits",
        [
            attr("k", "int", minimum=1),
            attr("eps", "float", 0.5, minimum=0),
            attr("mode", "string", "SAME", allowed=["SAME", "VALID"]),
            attr("axes", "list_int", [1], allowed=[0, 1], minimum=1),
        ],
    ),
    op(
        "Cast",
        [port("x", "float16 float32")],
        [port("y", "int32 float32 bool", group="to", infer_shape="x")],
        [attr("to", "type", "float32")],
    ),
    op("Widen", [port("x", "int8 int8 float16"), port("k", "int32")], [port("y", "int16 int32 float32")]),
    op(
        "Bias",
        [port("x", THREE), optional("bias", THREE), optional("class", THREE)],
        [port("y", THREE, infer_shape="broadcast(x, bias, class)"), optional("aux", THREE, infer_shape="[]")],
    ),
    op(
        "Concat",
        [dynamic("values", THREE, count="N"), port("axis", "int32")],
        [port("y", THREE, infer_shape="with_dim(values, 0, values[0] * N)")],
        [attr("N", "int", minimum=2)],
    ),
    op(
        "Split",
        [port("x")],
        [dynamic("parts", count="sizes", infer_shape="x[1:]"), port("rest", infer_shape="[]")],
        [attr("sizes", "list_int")],
    ),
    op(
        "IdentityN",
        [dynamic("x", THREE, count="T", group="T", mixed=True)],
        [dynamic("y", THREE, count="T", group="T", mixed=True)],
        [attr("T", "list_type")],
    ),
    op(
        "Stitch",
        [dynamic("indices", "int32", count="N"), dynamic("data", count="N")],
        [port("y", infer_shape="unknown()")],
        [attr("N", "int")],
    ),
    op("Pairs", [dynamic("a"), dynamic("b")], [port("y", infer_shape="a")]),
    op("Tail", [dynamic("a"), optional("mask")], [port("y", infer_shape="a")]),
    op("Copies", [dynamic("x", THREE, mixed=True)], [dynamic("y", THREE, mixed=True, infer_shape="x")]),
    op("Each", [dynamic("x")], [dynamic("x")]),
    op("Select", [port("x")], [port("y", infer_shape="[at_most(numel(x)), rank(x)]")]),
    op("Noise", [], [port("y")]),
    unary("Time", [attr("node", "int", 1), attr("op", "int", 2), attr("type", "int", 3)], "[node, op, type]"),
    unary("String", doc="Ends in a backslash \\\nand */ goes on"),
    unary("Shape", origin={"tf": "Addons>Shape", "caffe": "MyLayer", "onnx": {"domain": "org.x", "opsets": [2, 3]}}),
]
