"""Operators that between them have every kind of port, attribute and rule."""

from contextlib import contextmanager
from unittest import mock

from msopgen.model.operator import AttrKind
from msopgen.spelling import ascendc
from tests.support.kernels import attr


@contextmanager
def as_released():
    """Generate what the aclnn API cannot take, as `update` must for the projects that already have it."""
    kinds = (*ascendc.ATTR_KINDS, AttrKind.LIST_LIST_INT)
    with mock.patch("msopgen.targets.ascendc.checks.check_aclnn"), mock.patch.object(ascendc, "ATTR_KINDS", kinds):
        yield


def port(name, types=("float32",), **more):
    return {"name": name, "type": list(types), **more}


X, Y = port("x"), port("y")


def operator(name="Foo", inputs=(X,), outputs=(Y,), attrs=()):
    return {"op": name, "input_desc": list(inputs), "output_desc": list(outputs), "attr": list(attrs)}


NUMBERS = ("float32", "int8", "int64")
TEXT = 'a "b" \\ ??/ é\n'

ADD = operator(
    "AddCustom",
    [port("x", NUMBERS), port("bias", NUMBERS, param_type="optional"), port("y", NUMBERS)],
    [
        port("z", NUMBERS, infer_shape="broadcast(x, bias, y)"),
        port("positive", ["bool"], infer_shape="broadcast(x, bias, y)"),
    ],
    [attr("scale", "int", 1)],
)

KINDS = operator(
    "Kinds",
    attrs=[
        attr("k", "int", minimum=1),
        attr("zero", "int", 0),
        attr("lowest", "int", -(2**63)),
        attr("eps", "float", 1e-6),
        attr("whole", "float", 0),
        attr("flag", "bool", False),
        attr("text", "string", TEXT),
        attr("empty", "string", ""),
        attr("mode", "string", "max", allowed=["sum", "max"]),
        attr("axes", "list_int", [0], allowed=[0, 1, -1], minimum=1),
        attr("none", "list_int", []),
        attr("weights", "list_float", [0.5, 2]),
        attr("mask", "list_bool", [True, False]),
        attr("pads", "list_list_int", [[1, 2], [], [3]]),
        attr("size", "int", 7),
    ],
)

REDUCE = operator(
    "ArgTop",
    [port("x", ["float16", "float32", "float32"])],
    [
        port("values", ["float16", "float32", "float32"], infer_shape="x[:-1] + [k]"),
        port("indices", ["int32", "int32", "int64"], infer_shape="reduce(x, axes, keep)"),
    ],
    [attr("k", "int", 2), attr("axes", "list_int", [-1]), attr("keep", "bool", False)],
)

LISTS = operator(
    "Foreach",
    [port("xs", NUMBERS, param_type="dynamic"), port("alpha")],
    [port("ys", NUMBERS, param_type="dynamic", infer_shape="xs"), port("total", infer_shape="alpha")],
)

STACKS = operator(
    "Stacks",
    [port("xs", param_type="dynamic")],
    [port("ys", param_type="dynamic", infer_shape="xs[:1] + concat(xs, 0)")],
)

WHERE = operator("Where", outputs=[port("found", ["int64"], infer_shape="[at_most(numel(x)), rank(x)]")])

KEEP = operator("Keep", outputs=[port("mask", infer_shape="x"), port("kept", infer_shape="[at_most(numel(x)), 1]")])

# Keywords, names that generated code uses itself, and an output that overwrites an input.
NAMES = operator(
    "Switch",
    [port(name) for name in ("class", "lambda", "workspace", "tiling", "node", "data", "half", "tvm", "in")],
    [port("data"), port("out", infer_shape="with_dim(class, 0, default)")],
    [attr("default", "int", 1), attr("data", "int", 2), attr("offset", "list_int", [3]), attr("len", "int", 0)],
)

IN_PLACE = operator("Increment", outputs=[])

EVERY = [ADD, KINDS, REDUCE, LISTS, STACKS, WHERE, KEEP, NAMES, IN_PLACE, operator("NoPorts", [], [])]
