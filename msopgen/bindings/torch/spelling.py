"""PyTorch: dtypes, names and operator schemas."""

from __future__ import annotations

import math
import re

from msopgen.model.dtypes import FLOATS, SIGNED, UNSIGNED, DType
from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor, Value
from msopgen.model.rules import same_as
from msopgen.spelling import host, python

_SAME_NAME = (
    *(*FLOATS, *SIGNED, *UNSIGNED, DType.BOOL),
    *(DType.COMPLEX32, DType.COMPLEX64, DType.COMPLEX128, DType.FLOAT8_E5M2, DType.FLOAT8_E4M3FN),
)
DTYPES = {dtype: f"torch.{dtype.value}" for dtype in _SAME_NAME} | {DType.FLOAT8_E8M0: "torch.float8_e8m0fnu"}
# Those in which a tensor's elements lie in plain order.
BASE_FORMATS = ("ND", "NCHW", "NHWC", "NCDHW", "NDHWC", "NCL")

_TYPES = {
    AttrKind.INT: "int",
    AttrKind.FLOAT: "float",
    AttrKind.BOOL: "bool",
    AttrKind.STRING: "str",
    AttrKind.TYPE: "ScalarType",
}
# Words of the schema language that Python does not reserve.
_SCHEMA_WORDS = ("NoneType", "Ellipsis")
# Attributes of `torch.ops.<vendor>`, and of the object that `load` returns.
_MEMBERS = ("name", "namespace", "export_onnx", "onnx_options")
_PLAIN_TEXT = re.compile(r"[A-Za-z0-9_ .,:;+*/=<>()-]*")


def namespace(vendor: str) -> str:
    return python.identifiers([vendor], _SCHEMA_WORDS)[0]


def function_name(stem: str) -> str:
    return python.identifiers([stem], _MEMBERS)[0]


def names(op: Operator) -> tuple[dict[str, str], dict[str, str]]:
    """What each input, and each attribute, is called in the schema."""
    inputs, stated = host.parameters(op)
    implied = [attr.name for attr in op.attrs if op.is_implied(attr)]
    chosen = python.identifiers([*inputs, *stated, *implied], _SCHEMA_WORDS)
    attr_names = [*(attr.name for attr in stated.values()), *implied]
    return (
        dict(zip((tensor.name for tensor in op.inputs), chosen, strict=False)),
        dict(zip(attr_names, chosen[len(inputs) :], strict=True)),
    )


def overwritten(op: Operator, output: Tensor) -> Tensor | None:
    """The input that an output is, whatever the arguments."""
    source = op.input(output.name)
    return source if source and not source.optional and op.rule_of(output) == same_as(source.name) else None


def default(op: Operator, attr: Attribute) -> Value | None:
    """None where the caller must give the value, an input's dtype decides it, or PyTorch cannot name it."""
    values = attr.default if isinstance(attr.default, tuple) else (attr.default,)
    unnamed = any(isinstance(value, DType) and value not in DTYPES for value in values)
    selects = any(op.selector(tensor) is attr for tensor in op.inputs)
    return None if attr.required or unnamed or selects or op.is_implied(attr) else attr.default


def schema(op: Operator) -> str:
    """Without the name. A written input has an alias set, which the output that overwrites it shares."""
    written = [tensor.name for tensor in op.inputs if op.writes(tensor)]
    aliases = {name: f"({_letters(number)}!)" for number, name in enumerate(written)}
    results = [
        f"Tensor{aliases[output.name] if overwritten(op, output) else ''}{'[]' if output.dynamic else ''}"
        for output in op.outputs
    ]
    return f"({_parameters(op, aliases)}) -> {results[0] if len(results) == 1 else '(' + ', '.join(results) + ')'}"


def flat_schema(op: Operator) -> str | None:
    """Of the operator that stands behind one which PyTorch could not differentiate or export as it is."""
    nested = len(op.outputs) > 1 and any(output.dynamic for output in op.outputs)
    return f"({_parameters(op, {})}) -> Tensor[]" if nested or any(map(op.writes, op.inputs)) else None


def _letters(number: int) -> str:
    return chr(ord("a") + number) if number < 26 else f"a{number}"


def _parameters(op: Operator, aliases: dict[str, str]) -> str:
    input_names, attr_names = names(op)
    parameters = []
    for position, tensor in enumerate(op.inputs):
        suffix = "[]" if tensor.dynamic else "?" if tensor.optional else ""
        omitted = "=None" if all(later.optional for later in op.inputs[position:]) else ""
        parameters.append(f"Tensor{aliases.get(tensor.name, '')}{suffix} {input_names[tensor.name]}{omitted}")
    after_default = bool(op.inputs) and op.inputs[-1].optional
    for attr in op.attrs:
        if op.is_implied(attr):
            continue
        kind, name = _type(attr.kind), attr_names[attr.name]
        if attr.required and not after_default:
            parameters.append(f"{kind} {name}")
            continue
        # None also stands in for a default that a schema cannot spell. The runtime reports a missing attribute.
        after_default, value = True, _literal(default(op, attr))
        parameters.append(f"{kind}? {name}=None" if value is None else f"{kind} {name}={value}")
    return ", ".join(parameters)


def _type(kind: AttrKind) -> str:
    return f"{_type(kind.element)}[]" if kind.is_list else _TYPES[kind]


def _literal(value: Value | None) -> str | None:
    if isinstance(value, tuple):
        items = [_literal(item) if isinstance(item, int | float) else None for item in value]
        return None if not items or None in items else f"[{', '.join(map(str, items))}]"
    if isinstance(value, str):
        return f"'{value}'" if _PLAIN_TEXT.fullmatch(value) else None
    if isinstance(value, int | float) and math.isfinite(value) and abs(value) < 2**63:
        return repr(value)
    return None
