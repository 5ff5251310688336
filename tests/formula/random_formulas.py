"""Seeded formulas over the whole language, with what Python and NumPy make of their text. Nothing here is msopgen's.

A line is kept if NumPy takes it in every call, and rounding hardly matters to it. A step that jumps, such as `<` or
`floor`, gets only values that every dtype computes exactly.
"""

import math
import random
import re
import warnings
from typing import NamedTuple

import numpy as np

from tests.formula.support import define
from tests.support.kernels import attr

INPUTS = {"a": "float32", "b": "float16", "c": "float32", "i": "int32", "j": "int8", "m": "bool", "ids": "int32"}
ATTRS = [attr("k", "float", 1.25), attr("n", "int", 2), attr("axis", "int", -1), attr("flag", "bool", True)]
CALLS = [
    ((4, 3, 6), {"k": 1.25, "n": 2, "axis": -1, "flag": True}),
    ((2, 5, 1302), {"k": -0.5, "n": 3, "axis": 0, "flag": False}),
    ((66, 7, 18), {"k": 2.0, "n": 1, "axis": 1, "flag": True}),
]
# T is a tensor of numbers, E one that is exact, I one of integers and B one of bools. N and X may also be a number, of
# which X is exact. A is an axis, R the rest of a reduction's arguments, and = the first operand again.
EXACT = """
    ({T} + {N}); ({N} - {T}); ({T} * {N}); (-{T}); abs({T}); maximum({T}, {N}); minimum({N}, {T}); ({T} ** 2); relu({T})
    clip({T}, -1, {N}); clamp({T}, min=-0.5); pow({T}, 3); where({B}, {T}, {N}); ({T} * {B}); ({T} / 4); fmax({T}, {T})
    sign({E}); floor({E}); ceil({E}); rint({E}); trunc({E}); ({E} // 3); ({E} % (n + 1)); copysign({T}, {E} + 0.0078125)
    ({E} < {X}); ({E} >= {X}); ({E} == {X}); ({X} != {E}); ({B} & {B}); ({B} | {B}); ({B} ^ {B}); (~{B}); isfinite({T})
    ({I} & {I}); ({I} | 5); ({I} ^ {I}); (~{I}); ({I} << n); ({I} >> ({I} & 3)); ({I} & 2 ** n - 1); ({T} * 2 ** -n)
    astype({E}, "int32"); astype({E}, j); astype({I}, "float32")
    astype({E} * 1.0009765625, "float16"); astype({E}, "bool")
    sum({T}{R}); amax({T}{R}); amin({T}{R}); sum({B}{R}); prod(sign({E}){R}); any({B}{R}); all({B}{R})
    sum({T}, range(1, rank({=}))); np.sum({T}, axis={A}, keepdims=True); amax({T}, dim={A}, keepdim=flag)
    argmax({E}, {A}); argmin({E}, {A}, true); argmax({E}); cumsum({T}, {A}); cumprod(sign({E}), {A}); cumsum({B}, {A})
    {T}[..., :size({=}, -1) // 2]; {T}[:, 1::2]; {T}[::-1]
    {T}[:, None]; {T}[0]; {T}[..., -1]; {T}[n - 1, ..., None, ::-n]
    {T}[-3:9, ..., n:]; {T}[None]; {B}[..., ::2]; flip({T}, {A}); expand_dims({T}, {A}); swapaxes({T}, {A}, -1)
    transpose({T}); transpose({T}, [1, 2, 0]); reshape({T}, [-1]); reshape({T}, shape({=})[:-1] + [2, -1])
    reshape({T}, [size({=}, -1), -1]); broadcast_to({T}, shape(a)); broadcast_to({T}, [2] + shape({=}))
    concatenate([{T}, {T}], {A}); concatenate([-{T}[..., 1:], {=}[..., :1]], -1); stack([{T}, 2 * {=}], {A})
    concatenate([{T}, zeros_like({=})], axis={A}); split({T}, 2, -1)[1]; split({T}, [1, n + 1], {A})[2]
    index({T}, {A}); ({T} + arange(size({=}, -1))); arange(n, 2 * size({T}, 0) + 5, 2); tril({T}, n - 2)
    take({T}, ids, {A}); {T}[:, ids]; take({T}, {I} % size({=}, 0), 0); take({T}, n - 2, {A}); take({T}, ids)
    take_along_axis({T}, {I} % size({=}, -1) - 1, -1); take_along_axis({T}, argmax({E}, axis, true), axis)
    scatter_add({T}, {I} % size({=}, axis), {N}, axis); scatter_add({T}, index({=}[:1], -1) // 2, {=}, -1)
    ({T} @ swapaxes({=}, -1, -2)); ({T} @ c); ({T}[..., :3] @ transpose({T})[..., :3, :2])
    ({T} * 2 if flag else -{=}); (sum({T}, -1) if flag else {=}[..., ::2]); ({T} * (k if not flag and n > 2 else 2))
"""
ROUNDED = """
    ({T} / (2 + abs({N}))); ({T} + 10 ** -2); ({T} * 0.7); ({T} / size({=}, -1)); (abs({T}) + 1) ** {N}; exp({T} / 4)
    expm1(-abs({T})); log(abs({T}) + 0.5); log1p(abs({T})); log2(abs({T}) + 1); sqrt(abs({T}) + 1); rsqrt({T} ** 2 + 1)
    torch.sin({T}); np.cos({T}); tan(tanh({T})); sinh({T} / 4); cosh({T} / 4); tanh({T}); arcsin(sin({T}) / 2); erf({T})
    arccos(cos({T}) / 2); arctan({T}); arcsinh({T})
    arccosh(abs({T}) + 2); arctanh(sin({T}) / 2); sigmoid({T}); gelu({T})
    silu({T}); softplus({T}); elu({T}); leaky_relu({T}, k); hypot({T}, {N}); arctan2({T}, abs({N}) + 1); exp2(-abs({T}))
    arctan2({E} + 0.0078125, {E}); mean({T}{R}); var({T}{R}); std({T} + index({=}, -1), -1, ddof=1); logsumexp({T}{R})
    softmax({T}, {A}); log_softmax({T}, {A}); ({T} - mean({=}, {A}, true))
"""
CHOICES = {
    "A": ["-1", "-1", "0", "1", "-2", "axis"],
    "R": ["", ", -1, true", ", -1, true", ", 0", ", axis, flag", ", [0, 2], true", ", [1, -1]", ", 1, false"],
}
NUMBERS = ["2", "0.75", "(-3)", "k", "n"]


def reduction(function):
    def reduce(x, axis=None, keepdims=False, dim=None, keepdim=False, **more):
        axis = axis if dim is None else dim
        return function(x, tuple(axis) if hasattr(axis, "__iter__") else axis, keepdims=keepdims or keepdim, **more)

    return reduce


def scatter_add(base, ids, src, axis):
    if ids.ndim != base.ndim:
        raise ValueError
    result, terms = base.astype(np.result_type(base, src, np.int32)), np.asarray(src)
    terms = np.broadcast_to(terms[tuple(map(slice, ids.shape[ids.ndim - terms.ndim :]))], ids.shape)
    places = list(np.indices(ids.shape))
    places[axis] = ids
    np.add.at(result, tuple(places), terms)
    return result


def logsumexp(x, axis, keepdims):
    return np.log(np.sum(np.exp(x * 1.0), axis, keepdims=keepdims))


def sigmoid(x):
    return 1 / (1 + np.exp(-1.0 * x))


def on_floats(function):
    """NumPy would take int8 to float16."""
    return lambda *args: function(*(arg * 1.0 for arg in args))


def erf(x):
    return np.vectorize(math.erf)(x).astype(np.result_type(x * 1.0))


_FLOATING = "exp expm1 exp2 log log1p log2 sqrt sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arccosh arctanh"
_REDUCTIONS = "sum mean prod amax amin any all var std argmax argmin"
_PLAIN = """abs sign floor ceil trunc maximum minimum fmax clip where isfinite cumsum cumprod flip expand_dims swapaxes
transpose reshape broadcast_to concatenate stack split zeros_like arange take take_along_axis"""
NAMES = {
    **{name: on_floats(getattr(np, name)) for name in f"{_FLOATING} hypot arctan2 copysign".split()},
    **{name: getattr(np, name) for name in _PLAIN.split()},
    **{name: reduction(getattr(np, name)) for name in _REDUCTIONS.split()},
    **{"true": True, "false": False, "size": np.size, "rank": np.ndim, "shape": lambda x: list(x.shape), "pow": pow},
    **{"erf": erf, "sigmoid": sigmoid, "scatter_add": scatter_add, "logsumexp": reduction(logsumexp), "rint": np.round},
    "index": lambda x, axis: np.indices(x.shape)[axis],
    "astype": lambda x, to: x.astype(getattr(to, "dtype", to)),
    "clamp": lambda x, min: np.maximum(x, min),
    "tril": lambda x, k: np.tril(x, k) if x.ndim > 1 else x[0, 0],
    "rsqrt": lambda x: 1 / np.sqrt(x * 1.0),
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x, slope: np.where(x > 0, x, x * slope),
    "elu": lambda x: np.where(x > 0, x, np.expm1(x * 1.0)),
    "gelu": lambda x: x * (1 + erf(x / math.sqrt(2))) / 2,
    "silu": lambda x: x * sigmoid(x),
    "softplus": lambda x: np.logaddexp(x * 1.0, 0),
    "softmax": lambda x, axis: np.exp(x - logsumexp(x, axis, True)),
    "log_softmax": lambda x, axis: x - logsumexp(x, axis, True),
}
NAMES["np"] = NAMES["torch"] = type("Module", (), NAMES)


class Call(NamedTuple):
    inputs: dict
    attrs: dict
    outputs: list


class Known(NamedTuple):
    kind: str  # as NumPy's
    is_exact: bool
    depth: int


def inputs_for(shape, rng):
    shapes = {"a": shape, "b": (shape[1], 1), "c": shape[2:], "i": shape, "j": shape[1:], "m": (shape[0], 1, shape[2])}
    arrays = {name: rng.integers(-12, 13, own) / (4 if name in "abc" else 1) for name, own in shapes.items()}
    arrays |= {"m": arrays["m"] > 0, "ids": rng.integers(-2, 2, (2, 3))}
    return {name: array.astype(INPUTS[name]) for name, array in arrays.items()}


def forms(text, without):
    return [form.strip() for form in re.split("[;\n]", text) if form.strip() and not re.search(without, form)]


class _Writer:
    def __init__(self, seed, without, floats):
        self.rng, self.lines, self.floats = random.Random(seed), [], floats
        self.forms = [(form, text is EXACT) for text in (EXACT, ROUNDED) for form in forms(text, without)]
        self.known = {name: Known(np.dtype(dtype).kind, True, 0) for name, dtype in INPUTS.items() if name != "ids"}
        self.inputs = [inputs_for(shape, np.random.default_rng(seed)) for shape, _ in CALLS]
        # Each call twice: with wide floats and the ports' own integers, and with float32 and wide integers.
        self.scopes = [
            {**NAMES, **attrs, **{n: x.astype(wider.get(x.dtype.kind, x.dtype)) for n, x in inputs.items()}}
            for inputs, (_, attrs) in zip(self.inputs, CALLS, strict=True)
            for wider in ({"f": np.float64}, {"f": np.float32, "i": np.int64})
        ]

    def assign(self, name):
        while True:
            text, is_exact, depth = self.expression()
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("error")
                    values = [np.asarray(eval(text, scope)) for scope in self.scopes]
            except (ValueError, IndexError, TypeError, OverflowError, Warning):
                continue
            is_steady = len({value.dtype.kind for value in values}) == 1
            if is_steady and all(is_sound(*pair, is_exact) for pair in zip(values[::2], values[1::2], strict=True)):
                break
        self.lines.append(f"{name} = {text}")
        for number, (scope, value) in enumerate(zip(self.scopes, values, strict=True)):
            scope[name] = value.astype(np.float32 if number % 2 else float) if value.dtype.kind == "f" else value
        self.known.pop(name, None)
        if all(value.ndim for value in values) and depth < 4:
            self.known[name] = Known(values[0].dtype.kind, is_exact, depth)

    def expression(self):
        (form, is_exact), used = self.rng.choice(self.forms), []

        def part(match):
            sort = match[1]
            if sort == "=":
                return used[0]
            if sort in CHOICES or (sort in "NX" and self.rng.random() < 0.4):
                return self.rng.choice(CHOICES.get(sort, NUMBERS))
            kinds = {"I": "i", "B": "b"}.get(sort, "fi")
            names = [n for n, own in self.known.items() if own.kind in kinds and (own.is_exact or sort in "TN")]
            known = [self.known[name] for name in names]
            weights = [(1 + 2 * own.depth) * (self.floats if own.kind == "f" else 1) for own in known]
            used.append(self.rng.choices(names, weights)[0])
            return used[-1]

        text = re.sub(r"\{(.)\}", part, form)
        operands = [self.known[name] for name in used]
        is_exact = is_exact and all(operand.is_exact for operand in operands)
        return text, is_exact, 1 + max((operand.depth for operand in operands), default=0)


def is_sound(wide, narrow, is_exact):
    if wide.shape != narrow.shape or not 0 < wide.size < 60_000 or wide.ndim > 5:
        return False
    wide, narrow = wide.astype(float), narrow.astype(float)
    if is_exact:
        return np.all((wide == narrow) & (abs(wide) < 4096) & (wide * 256 == np.rint(wide * 256)))
    return np.all((abs(wide) < 100) & (abs(wide - narrow) <= 3e-6 * (1 + abs(wide))))


def random_operator(seed, outputs=12, without="^$", floats=1):
    """Its definition, and calls of it. `without` is a pattern for the forms to leave out.

    A tensor of floats is `floats` times as likely to be chosen as another.
    """
    writer, names = _Writer(seed, without, floats), [f"y{number}" for number in range(outputs)]
    for name in names:
        for _ in range(writer.rng.randrange(3)):
            writer.assign(writer.rng.choice("pqr"))
        writer.assign(name)
    dtypes = {"f": "float32", "i": "int32", "b": "bool"}
    ports = " ".join(f"{name}:{dtypes[writer.scopes[0][name].dtype.kind]}" for name in names)
    inputs = " ".join(f"{name}:{dtype}" for name, dtype in INPUTS.items())
    definition = define(f"Random{seed}", "\n".join(writer.lines), inputs, ports, attrs=ATTRS, parallel=True)
    results = ([scope[name] for name in names] for scope in writer.scopes[::2])
    return definition, list(map(Call, writer.inputs, (attrs for _, attrs in CALLS), results))


def check(definition, calls, compute):
    """`compute(inputs, attrs)` gives the outputs."""
    for inputs, attrs, outputs in calls:
        for port, got, want in zip(definition["output_desc"], compute(inputs, attrs), outputs, strict=True):
            label = f"{port['name']} for {inputs['a'].shape} in\n{definition['compute']}"
            assert got.shape == want.shape, label
            np.testing.assert_allclose(got.astype(float), want.astype(float), 5e-5, 5e-5, err_msg=label)
