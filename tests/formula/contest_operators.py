"""Twenty operators that contests and courses set, each as a formula and as PyTorch's own function."""

from collections.abc import Callable
from typing import NamedTuple

import torch

from tests.formula.support import define
from tests.support.kernels import attr

F = torch.nn.functional
FLOATS = "float32 float16"
ALL_FLOATS = "float32 float16 bfloat16"
NUMBERS = "float32 float16 int32 int8"
REDUCTIONS = [{"reduction": name} for name in ("mean", "sum", "none")]


class Operator(NamedTuple):
    definition: dict
    reference: Callable
    options: list[dict]
    is_rowwise: bool  # the inputs after the first have the shape of one row


def stated(name, compute, inputs, dtypes, reference, attrs=(), options=({},), outputs="y", is_rowwise=False):
    return Operator(define(name, compute, inputs, outputs, dtypes, attrs), reference, list(options), is_rowwise)


def on_equal_shapes(function):
    return lambda *tensors, **options: function(*torch.broadcast_tensors(*tensors), **options)


def divide(x1, x2):
    if x1.is_floating_point():
        return torch.div(x1, x2)
    return torch.div(x1, x2.masked_fill(x2 == 0, 1), rounding_mode="trunc").masked_fill(x2 == 0, 0)


OPERATORS = [
    stated("Asinh", "y = arcsinh(x)", "x", FLOATS, torch.asinh),
    stated("Gelu", "y = 0.5 * x * (1 + erf(x / sqrt(2)))", "x", FLOATS, lambda x: F.gelu(x.double())),
    stated(
        "FastGelu",
        "y = x / (1 + exp(-1.702 * abs(x))) * exp(0.851 * (x - abs(x)))",
        "x",
        FLOATS,
        # The contest's form has no value at infinity.
        lambda x: (F.silu(1.702 * x) / 1.702).masked_fill(x == torch.inf, torch.nan),
    ),
    stated(
        "Trunc", "y = where(x < 0, ceil(x), floor(x))", "x", "float32 float16 bfloat16 int8 int32 uint8", torch.trunc
    ),
    stated("Div", "y = x1 / x2", "x1 x2", NUMBERS, divide),
    stated("Pows", "y = x1 ** x2", "x1 x2", ALL_FLOATS, torch.pow),
    stated("Hypot", "y = inf if isinf(a) or isinf(b) else sqrt(a ** 2 + b ** 2)", "a b", ALL_FLOATS, torch.hypot),
    stated("Copysign", "y = where(b < 0 or 1 / b < 0, -abs(a), abs(a))", "a b", ALL_FLOATS, torch.copysign),
    stated("Fmin", "y = where(a < b or isnan(b), a, b)", "a b", "float32 bool int16 uint8", torch.fmin),
    stated("Heaviside", "y = values if input == 0 else input > 0", "input values", FLOATS, torch.heaviside),
    stated("LessEqual", "y = x1 <= x2", "x1 x2", NUMBERS, torch.le, outputs="y:bool"),
    stated("SelectV2", "y = where(condition, x1, x2)", "condition:bool x1 x2", NUMBERS, torch.where),
    stated("ClipByValue", "y = clip(x, low, high)", "x low high", "float32 float16 int32", torch.clamp),
    stated(
        "Addcmul",
        "y = input_data + value * x1 * x2",
        "input_data x1 x2 value",
        NUMBERS,
        lambda input_data, x1, x2, value: torch.addcmul(input_data, value * x1, x2),
    ),
    stated(
        "IsClose",
        "a = astype(x1, 'float32')\nb = astype(x2, 'float32')\n"
        "near = abs(a - b) <= atol + rtol * abs(b) and not isinf(b)\n"
        "y = x1 == x2 or near or (equal_nan and isnan(x1) and isnan(x2))",
        "x1 x2",
        "float32 float16 int32 uint8",
        torch.isclose,
        [attr("rtol", "float", 1e-5), attr("atol", "float", 1e-8), attr("equal_nan", "bool", False)],
        [{}, {"rtol": 0.25, "atol": 0.5, "equal_nan": True}],
        outputs="y:bool",
    ),
    stated(
        "SoftMax",
        "e = exp(x - amax(x, dim, true))\ny = e / sum(e, dim, true)",
        "x",
        FLOATS,
        torch.softmax,
        [attr("dim", "int", -1)],
        [{"dim": -1}, {"dim": 0}],
    ),
    stated(
        "LogSumExp",
        "y = log(sum(exp(x), dim, keepdim))",
        "x",
        FLOATS,
        torch.logsumexp,
        [attr("dim", "list_int"), attr("keepdim", "bool", False)],
        [{"dim": [-1], "keepdim": True}, {"dim": [0]}],
    ),
    stated(
        "LayerNorm",
        "d = x - mean(x, -1, true)\ny = d * rsqrt(mean(d ** 2, -1, true) + eps) * gamma + beta",
        "x gamma beta",
        FLOATS,
        # PyTorch wants at least one axis.
        lambda x, *row, eps: F.layer_norm(torch.atleast_1d(x), [row[0].numel()], *map(torch.ravel, row), eps).view_as(
            x
        ),
        [attr("eps", "float", 1e-5)],
        [{"eps": 1e-3}],
        is_rowwise=True,
    ),
    stated(
        "MseLoss",
        "loss = (predict - label) ** 2\n"
        "y = mean(loss) if reduction == 'mean' else sum(loss) if reduction == 'sum' else loss",
        "predict label",
        FLOATS,
        on_equal_shapes(F.mse_loss),
        [attr("reduction", "string", "mean")],
        REDUCTIONS,
    ),
    stated(
        "HuberLoss",
        "d = abs(input - target)\nloss = where(d < delta, 0.5 * d ** 2, delta * (d - 0.5 * delta))\n"
        "y = mean(loss) if reduction == 'mean' else sum(loss) if reduction == 'sum' else loss",
        "input target",
        ALL_FLOATS,
        on_equal_shapes(F.huber_loss),
        [attr("reduction", "string", "mean"), attr("delta", "float", 1.0)],
        [{**options, "delta": 0.75} for options in REDUCTIONS],
    ),
]
