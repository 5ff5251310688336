"""An AI CPU operator's `.ini`, which must say nothing that CANN would apply to the wrong tensor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator, Presence, Tensor
from msopgen.spelling import aicpu, ge

# The loader of the `.ini` drops these names without a word, and would then reject the dtype.
NOT_IN_INI = {
    DType(name)
    for name in ("dual", "dual_sub_int8", "dual_sub_uint8", "int2", "int4", "uint2", "float6_e3m2", "float6_e2m3")
}
_FORMATS = ("NCHW", "NHWC")
_FROM_SHAPES, _FROM_VALUES, _FROM_RANGES = 1, 2, 3  # `subTypeOfInferShape`


def variables(op: Operator) -> dict[str, object]:
    bounded = any(op.rule_of(output).bounded for output in op.outputs)
    return {
        "bounded": bounded,
        "shape_type": _FROM_RANGES if bounded else _FROM_VALUES if op.shape_value_inputs else _FROM_SHAPES,
        "blocks": aicpu.runs_in_blocks(op),
        "placeholders": any(tensor.optional for tensor in op.inputs),
        "ports": [*_ports("input", op.inputs), *_ports("output", op.outputs)],
    }


def wanted_format(tensor: Tensor) -> str | None:
    """The port's format, if it has one that CANN could convert a tensor to."""
    first = tensor.formats[0]
    return first if first in _FORMATS and set(tensor.formats) == {first} else None


def loose_formats(op: Operator) -> list[int]:
    """The ports that want such a format, and cannot get it through the `.ini`."""
    placed = [
        *(_keeps_place(op.inputs, index, True) for index in range(len(op.inputs))),
        *(_keeps_place(op.outputs, index, False) for index in range(len(op.outputs))),
    ]
    return [index for index, tensor in enumerate(op.ports) if wanted_format(tensor) and not placed[index]]


def _keeps_place(tensors: Sequence[Tensor], index: int, is_input: bool) -> bool:
    """CANN looks a format up by position among the tensors that are there. An optional output always is."""
    moving = (Presence.DYNAMIC, Presence.OPTIONAL) if is_input else (Presence.DYNAMIC,)
    if tensors[index].dynamic or any(tensor.presence in moving for tensor in tensors[:index]):
        return False
    return tensors[index].presence not in moving or index == len(tensors) - 1


def _may_meet_other_dtypes(inputs: Sequence[Tensor], index: int) -> bool:
    """CANN pairs the tensors that are there with the names, so each absent input moves the later ones down a name."""
    for later in range(index + 1, len(inputs)):
        absent = sum(tensor.optional for tensor in inputs[:later])
        distance = sum(not tensor.dynamic for tensor in inputs[index:later])
        if absent >= max(distance, 1) and not set(inputs[later].dtypes) <= set(inputs[index].dtypes):
            return True
    return False


def _ports(side: str, tensors: Sequence[Tensor]) -> Iterator[dict[str, str | None]]:
    """A port that is left out is not checked by the graph compiler, and still is by the kernel."""
    is_input = side == "input"
    for index, tensor in enumerate(tensors):
        # The tensors of a dynamic port are numbered, so its name matches none of them.
        misleads = is_input and not tensor.dynamic and _may_meet_other_dtypes(tensors, index)
        if NOT_IN_INI.isdisjoint(tensor.dtypes) and not misleads:
            yield {
                "key": f"dynamic_{side}{index}" if tensor.dynamic else f"{side}{index}",
                "name": tensor.name,
                "type": ",".join(map(ge.dtype, tensor.dtype_set)),
                "format": wanted_format(tensor) if _keeps_place(tensors, index, is_input) else None,
            }
