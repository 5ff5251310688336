"""ONNX: the names under which CANN finds an operator's plugin, and element types."""

from __future__ import annotations

from typing import NamedTuple

from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator

STANDARD_DOMAIN = "ai.onnx"
# CANN has no wildcard, so a node of the standard domain is registered for each of these.
STANDARD_OPSETS = range(7, 27)

# `TensorProto.DataType`, which is how a node states a `type` attribute.
ELEMENT_TYPES = {
    DType.FLOAT32: 1, DType.UINT8: 2, DType.INT8: 3, DType.UINT16: 4, DType.INT16: 5, DType.INT32: 6, DType.INT64: 7,
    DType.STRING: 8, DType.BOOL: 9, DType.FLOAT16: 10, DType.FLOAT64: 11, DType.UINT32: 12, DType.UINT64: 13,
    DType.COMPLEX64: 14, DType.COMPLEX128: 15, DType.BFLOAT16: 16, DType.FLOAT8_E4M3FN: 17, DType.FLOAT8_E5M2: 19,
    DType.INT4: 22, DType.FLOAT4_E2M1: 23, DType.FLOAT8_E8M0: 24,
}  # fmt: skip


class NodeType(NamedTuple):
    domain: str  # as a node writes it: empty for the standard one
    name: str
    opsets: range  # the versions of the domain that a model may import


def exported_as(op: Operator, vendor: str) -> NodeType:
    """What an exporter must write, and a runtime register. The default is the vendor's domain at version 1."""
    origin = op.origin.onnx
    name = origin.name or op.name
    if origin.domain is None:
        return NodeType(vendor, name, range(1, 2))
    if origin.domain in ("", STANDARD_DOMAIN):
        return NodeType("", name, _opsets(op, STANDARD_OPSETS))
    return NodeType(origin.domain, name, _opsets(op, range(1, 2)))


def origins(op: Operator, vendor: str) -> list[str]:
    """The plugin's origin types. With no domain stated they include the standard one, as most Ascend models use it."""
    types = [exported_as(op, vendor)]
    if op.origin.onnx.domain is None:
        types.insert(0, NodeType("", types[0].name, _opsets(op, STANDARD_OPSETS)))
    return [f"{domain or STANDARD_DOMAIN}::{opset}::{name}" for domain, name, opsets in types for opset in opsets]


def _opsets(op: Operator, default: range) -> range:
    stated = op.origin.onnx.opsets
    return range(stated[0], stated[1] + 1) if stated else default
