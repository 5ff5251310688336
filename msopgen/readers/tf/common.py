"""What the shape functions of TensorFlow's `common_shape_fns.h` amount to, stated in the shape language."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from msopgen.expr.parser import parse
from msopgen.model.rules import Literal, Name, Node
from msopgen.readers.cpp.interpreter import Return
from msopgen.readers.cpp.memory import OPAQUE, Slot, Unsure
from msopgen.readers.shapes.symbolic import FAILED
from msopgen.readers.shapes.terms import UNKNOWN, Term, is_open, make
from msopgen.readers.tf.context import InferenceContext

_parsed = cache(parse)


class UnknownContent:
    """The shape and type of what a resource holds."""


class Rules:
    """In its texts, `x0`, `x1` and so on are the inputs, and other names are attributes or come from `let`."""

    def __init__(self, context: InferenceContext) -> None:
        self.context = context
        self.values = dict(context.signature.attrs)

    def __call__(self, text: str) -> Any:
        return self._term(_parsed(text))

    def _term(self, node: Node) -> Any:
        if isinstance(node, Literal):
            return node.value
        if isinstance(node, Name):
            if node.name[0] == "x" and node.name[1:].isdigit():
                return self.context.input(int(node.name[1:]))
            return self.values.get(node.name, OPAQUE)
        name, args = node.function, [self._term(arg) for arg in node.args]
        if name in ("value", "values"):
            number = next((at for at, (_, shape) in enumerate(self.context.inputs) if shape == args[0]), None)
            return self.context.contents(self.context.tensor(number), name)
        if name == "if":
            args[0] = self.context.facts.resolve(args[0])
        if name in ("list", "rank", "len"):
            return tuple(args) if name == "list" else self.context.length(args[0])
        if name == "+" and self.context.is_list(args[0]):
            name = "join"
        return make(name, *(args[:3] if name == "slice" else args))

    def let(self, **texts: str) -> None:
        for name, text in texts.items():
            self.values[name] = value = self(text)
            self.context.names.setdefault(value, name)

    def require(self, *texts: str) -> None:
        for text in texts:
            if not self.holds(text):
                raise Return(FAILED)

    def holds(self, text: str) -> bool:
        return self.context.decide(self(text))

    def give(self, *texts: str, first: int = 0) -> None:
        for number, text in enumerate(texts, first):
            self.context.set_output(number, self(text))

    def put(self, out: Any, value: Any) -> None:
        if not isinstance(out, Slot):
            raise Unsure
        self.context.store(out, value)

    def default(self, **values: Any) -> None:
        """For the attributes that an operator may lack."""
        self.values = values | self.values


def _simple(outputs: str, *requirements: str) -> Callable[..., None]:
    """Further arguments are `a0`, `a1` and so on."""

    def apply(rules: Rules, *arguments: Any) -> None:
        rules.values |= {f"a{number}": value for number, value in enumerate(arguments)}
        rules.require(*requirements)
        rules.give(*filter(None, map(str.strip, outputs.split(";"))))

    return apply


def _unknown(rules: Rules) -> None:
    rules.context.set_outputs(UNKNOWN)


def _broadcast(rules: Rules, output: Any = 0) -> None:
    rules.context.set_output(output, rules("broadcast(x0, x1)"))


def _broadcast_into(rules: Rules, first: Any, second: Any, strict: Any, out: Slot) -> None:
    is_known = not is_open(first) and not is_open(second) and rules.context.decide(strict)
    rules.put(out, make("broadcast", first, second) if is_known else UNKNOWN)


def _matmul(rules: Rules) -> None:
    rules.require("rank(x0) == 2", "rank(x1) == 2", "x0[0 if transpose_a else 1] == x1[1 if transpose_b else 0]")
    rules.give("[x0[1 if transpose_a else 0], x1[0 if transpose_b else 1]]")


def _batch_matmul(rules: Rules, broadcasts: bool) -> None:
    rules.require("rank(x0) >= 2", "rank(x1) >= 2", "x0[-2 if adj_x else -1] == x1[-1 if adj_y else -2]")
    if not broadcasts:
        rules.require("x0[:-2] == x1[:-2]")
    batch = "broadcast(x0[:-2], x1[:-2])" if broadcasts else "x0[:-2]"
    rules.give(f"{batch} + [x0[-1 if adj_x else -2], x1[-2 if adj_y else -1]]")


def _bias_add(rules: Rules, is_gradient: bool) -> None:
    rules.default(data_format="NHWC")
    rules.require('rank(x0) >= (3 if data_format == "NCHW" else 2)')
    rules.let(channels='x0[1 if data_format == "NCHW" else -1]')
    if not is_gradient:
        rules.require("x1 == [channels]")
    rules.give("[channels]" if is_gradient else "x0")


def _concat(rules: Rules, count: Any = None, axis_first: bool = False) -> None:
    context, ports = rules.context, rules.context.signature.inputs
    tensors, axis = ports[1::-1] if axis_first else ports[:2]
    if not tensors.counter or axis.counter or (len(ports) > 2 if count is None else count != tensors.counter):
        raise Unsure
    number = 0 if axis_first else context.count_of(tensors)
    rules.require(f"rank(x{number}) == 0")
    context.set_output(0, make("concat", Term("input", (), "list", tensors.name), rules(f"value(x{number})")))


def _slice(rules: Rules) -> None:
    rules.require("x1 == [rank(x0)]", "x2 == x1")
    rules.values["i"] = axis = Term("variable", name="i")
    size = rules("x0[i] - values(x1)[i] if values(x2)[i] == -1 else values(x2)[i]")
    rules.context.set_output(0, make("for", size, axis, make("range", 0, rules("rank(x0)"), 1), True))


def _reduce(rules: Rules) -> None:
    rules.require("rank(x1) <= 1")
    # With no axes, TensorFlow reduces none and `reduce` all.
    rules.give("x0 if numel(x1) == 0 else reduce(x0, values(x1), keep_dims)")


def _sparse_reduce(rules: Rules) -> None:
    rules.values["axis"] = axis = Term("variable", name="axis")
    rules.values["axes"] = make("for", rules("axis % numel(x2)"), axis, rules("values(x3)"), True)
    rules.give("values(x2) if numel(x3) == 0 else reduce(values(x2), axes, keep_dims)")


def _explicit(rules: Rules) -> None:
    rules.context.set_output(0, rules.context.open_shape(rules("shape")))


def _batch_norm(rules: Rules, is_gradient: bool = False, reserves: int = 0) -> None:
    rules.require('rank(x0) == (5 if data_format == "NDHWC" or data_format == "NCDHW" else 4)')
    rules.let(channels='x0[1 if data_format == "NCHW" or data_format == "NCDHW" else -1]')
    rules.require(*(f"x{number} == [channels]" for number in ((2, 3, 4) if is_gradient else (1, 2))))
    rules.give("x0", "[channels]", "[channels]", *["[0]" if is_gradient else "[channels]"] * 2)
    for number in range(5, 5 + reserves):
        rules.context.set_output(number, UNKNOWN)


def _quantize(rules: Rules) -> None:
    rules.default(axis=-1)
    rules.require("axis >= -1", "rank(x1) == (0 if axis == -1 else 1)", "rank(x2) == rank(x1)")
    rules.give("x0", "x2", "x2")


def _window(rules: Rules, spatial: int, windows: list[str], channels: str, explicit: bool = False) -> None:
    """A convolution or a pooling. In `windows`, `AXIS` is the input's axis."""
    rules.default(data_format="NHWC")
    if rules.holds('data_format == "NCHW_VECT_C"'):
        return rules.context.set_output(0, UNKNOWN)
    first = "NCHW" if spatial == 2 else "NCDHW"
    rules.require(f"rank(x0) == {spatial + 2}", f"len(strides) == {spatial + 2}")
    if explicit:
        rules.require(f'padding != "EXPLICIT" or len(explicit_paddings) == {2 * spatial + 4}')
    else:
        rules.require('padding != "EXPLICIT"')
    names = ("depth", "height", "width")[-spatial:]
    for number, (name, window) in enumerate(zip(names, windows, strict=True)):
        axis = f"{name}_axis"
        rules.let(**{axis: f'{number + 2} if data_format == "{first}" else {number + 1}'})
        pads = f"explicit_paddings[2 * {axis}] + explicit_paddings[2 * {axis} + 1]"
        padded = f'x0[{axis}] + ({pads} if padding == "EXPLICIT" else 0)' if explicit else f"x0[{axis}]"
        valid = f"({padded} - ({window.replace('AXIS', axis)})) // strides[{axis}] + 1"
        rules.let(**{name: f'ceil(x0[{axis}] / strides[{axis}]) if padding == "SAME" else {valid}'})
    rules.let(channel_axis=f'1 if data_format == "{first}" else {spatial + 1}')
    rules.let(channels=channels)
    sizes = ", ".join(names)
    return rules.give(f'[x0[0], channels, {sizes}] if data_format == "{first}" else [x0[0], {sizes}, channels]')


def _convolution(rules: Rules, spatial: int = 2, explicit: bool = False, depthwise: bool = False) -> None:
    rules.default(dilations=(1,) * (spatial + 2), filter_format="HWIO", padding_list=())
    if not rules.holds('filter_format == "HWIO"') or (not explicit and not rules.holds("len(padding_list) == 0")):
        return rules.context.set_output(0, UNKNOWN)
    rules.require(f"rank(x1) == {spatial + 2}", f"len(dilations) == {spatial + 2}")
    dilation = "dilations[AXIS]" if isinstance(rules.values["dilations"], Term) else "1"
    windows = [f"(x1[{number}] - 1) * {dilation} + 1" for number in range(spatial)]
    _window(rules, spatial, windows, "x1[2] * x1[3]" if depthwise else f"x1[{spatial + 1}]", explicit)
    if "channel_axis" in rules.values:
        rules.require("x0[channel_axis] == x1[2]" if depthwise else f"x0[channel_axis] % x1[{spatial}] == 0")
    return None


def _pool(rules: Rules, spatial: int = 2, explicit: bool = False, pools_channels: bool = False) -> None:
    rules.require(f"len(ksize) == {spatial + 2}")
    size, stride = "x0[channel_axis]", "strides[channel_axis]"
    pooled = f'ceil({size} / {stride}) if padding == "SAME" else ({size} - ksize[channel_axis]) // {stride} + 1'
    _window(rules, spatial, ["ksize[AXIS]"] * spatial, pooled if pools_channels else size, explicit)


def _max_pool_v2(rules: Rules, count: Any) -> None:
    inputs = len(rules.context.inputs)
    if count != inputs + 2:
        rules.require(f"x{inputs - 2} == [4]", f"x{inputs - 1} == [4]")
        rules.let(ksize=f"values(x{inputs - 2})", strides=f"values(x{inputs - 1})")
    _pool(rules, pools_channels=True)


def _quantized(inner: Callable[[Rules], None], *scalars: int) -> Callable[[Rules], None]:
    def apply(rules: Rules) -> None:
        inner(rules)
        rules.require(*(f"rank(x{number}) == 0" for number in scalars))
        rules.give("[]", "[]", first=1)

    return apply


def _scatter(rules: Rules, indices: Any, updates: Any, target: Any) -> None:
    if rules.context.outputs:
        rules.context.set_output(0, target)


def _variable(rules: Rules, out: Slot) -> None:
    rules.put(out, (UnknownContent(),))


# Each takes what TensorFlow's function takes after the context, and fails by raising `Return`.
FUNCTIONS: dict[str, Callable[..., None]] = {
    "NoOutputs": _simple(""),
    "UnknownShape": _unknown,
    "ScalarShape": _simple("[]"),
    "UnchangedShape": _simple("x0"),
    "UnchangedShapeWithRank": _simple("x0", "rank(x0) == a0"),
    "UnchangedShapeWithRankAtLeast": _simple("x0", "rank(x0) >= a0"),
    "UnchangedShapeWithRankAtMost": _simple("x0", "rank(x0) <= a0"),
    "MergeBothInputsShapeFn": _simple("x0", "x0 == x1"),
    "BroadcastBinaryOpShapeFn": _broadcast,
    "BroadcastBinaryOpOutputShapeFn": _broadcast,
    "BroadcastBinaryOpOutputShapeFnHelper": _broadcast_into,
    "MatMulShape": _matmul,
    "BatchMatMulShape": partial(_batch_matmul, broadcasts=False),
    "BatchMatMulV2Shape": partial(_batch_matmul, broadcasts=True),
    "BiasAddShape": partial(_bias_add, is_gradient=False),
    "BiasAddGradShape": partial(_bias_add, is_gradient=True),
    "ReductionShape": _reduce,
    "SparseReduceShapeFn": _sparse_reduce,
    "SegmentReductionWithNumSegmentsShapeFn": _simple(
        "[value(x2)] + x0[rank(x1):]", "rank(x2) == 0", "x0[:rank(x1)] == x1"
    ),
    "ConcatShape": partial(_concat, axis_first=True),
    "ConcatV2Shape": _concat,
    "QuantizedConcatV2Shape": _concat,
    "RandomShape": _simple("values(x0)", "rank(x0) == 1"),
    "SetOutputShapeForReshape": _simple("reshape(x0, values(x1))", "rank(x1) == 1"),
    "SliceShape": _slice,
    "GatherNdShape": _simple("x1[:-1] + x0[x1[-1]:]", "rank(x1) >= 1", "x1[-1] <= rank(x0)"),
    "ScatterNdShapeHelper": _scatter,
    "ExplicitShape": _explicit,
    "ValidateSparseTensor": _simple("", "rank(a0) == 2", "a1 == [a0[0]]", "a2 == [a0[1]]"),
    "ValidateVariableResourceHandle": _variable,
    "QuantizeV2Shape": _quantize,
    "FusedBatchNormShape": _batch_norm,
    "FusedBatchNormV3Shape": partial(_batch_norm, reserves=1),
    "FusedBatchNormGradShape": partial(_batch_norm, is_gradient=True),
    "Conv2DShape": _convolution,
    "Conv2DShapeWithExplicitPadding": partial(_convolution, explicit=True),
    "Conv3DShape": partial(_convolution, spatial=3),
    "DepthwiseConv2DNativeShape": partial(_convolution, depthwise=True),
    "DepthwiseConv2DNativeShapeWithExplicitPadding": partial(_convolution, depthwise=True, explicit=True),
    "QuantizedConv2DShape": _quantized(_convolution, 2, 3, 4, 5),
    "AvgPoolShape": _pool,
    "QuantizedAvgPoolShape": _quantized(_pool, 1, 2),
    "MaxPoolShape": partial(_pool, pools_channels=True),
    "MaxPoolShapeWithExplicitPadding": partial(_pool, pools_channels=True, explicit=True),
    "MaxPoolV2Shape": _max_pool_v2,
    "Pool3DShape": partial(_pool, spatial=3),
    "AvgPoolGradShape": _simple("values(x0)", "x0 == [4]"),
    "AvgPool3DGradShape": _simple("values(x0)", "x0 == [5]"),
    "MaxPoolGradShape": _simple("x0", "rank(x0) == 4"),
    "MaxPool3DGradShape": _simple("x0", "rank(x0) == 5"),
}
