"""How host and kernel code reach each port, and which ports the kernel skeleton moves tile by tile."""

from __future__ import annotations

from dataclasses import dataclass

from msopgen.model.operator import Operator, Presence, Tensor
from msopgen.model.rules import Call, Name, Node
from msopgen.spelling import ascendc

# The kernel's own parameters and variables, and the host's.
_TAKEN = (
    "workspace", "tiling", "tiling_data", "shape_out", "kernel", "pipe", "buffer", "kElementBytes",
    "context", "node", "member", "attrs", "shapes", "Shapes", "Attributes", "ReadAttributes", "Inputs", "Outputs",
)  # fmt: skip


@dataclass(frozen=True)
class Port:
    tensor: Tensor
    is_input: bool
    index: int  # among the inputs, or among the outputs
    variable: str
    member: str  # the kernel's handle on the whole tensor
    macro: str
    shifts: bool  # its position among the node's tensors depends on how many it and earlier ports have
    bounded: bool  # the kernel decides its shape

    @property
    def name(self) -> str:
        return self.tensor.name

    @property
    def label(self) -> str:
        return f"{'input' if self.is_input else 'output'} `{self.name}`"

    @property
    def kernel_type(self) -> str:
        """For an absent tensor, whose macro the build leaves undefined."""
        return ascendc.KERNEL_TYPES.get(self.tensor.dtypes[0], "uint8_t")

    @property
    def host_port(self) -> str:
        """A `host::Port`."""
        side = "Input" if self.is_input else "Output"
        if not self.shifts:
            return f'host::{side}("{self.name}", {self.index})'
        return f'host::{self.tensor.presence.value.title()}{side}(context, "{self.name}", {self.index})'


def ports_of(op: Operator) -> list[Port]:
    names = [tensor.name for tensor in op.inputs]
    names += [f"{tensor.name}_ref" if op.input(tensor.name) else tensor.name for tensor in op.outputs]
    variables = ascendc.identifiers(names, (*_TAKEN, f"{op.name}Kernel", f"{op.name}TilingData"))
    handles = [
        f"{variable.rstrip('_')}_{'list' if tensor.dynamic else 'gm'}_"
        for variable, tensor in zip(variables, op.ports, strict=True)
    ]
    members = ascendc.identifiers(handles, [*variables, "shape_out_gm_"])
    spellings = zip(variables, members, ascendc.dtype_macros(op), strict=True)
    return [
        Port(
            tensor,
            is_input,
            index,
            *next(spellings),
            shifts=any(earlier.presence is not Presence.REQUIRED for earlier in side[: index + 1]),
            bounded=not is_input and op.rule_of(tensor).bounded,
        )
        for is_input, side in ((True, op.inputs), (False, op.outputs))
        for index, tensor in enumerate(side)
    ]


def leading_port(ports: list[Port]) -> Port | None:
    """The port whose elements are shared out among the cores: one that is written, so that no two cores collide."""
    candidates = [port for port in ports if not port.bounded and not port.tensor.optional]
    return min(
        candidates, key=lambda p: (p.is_input and not p.tensor.mutable, p.tensor.dynamic, p.is_input), default=None
    )


def tiled_ports(op: Operator, ports: list[Port], lead: Port | None) -> tuple[list[Port], list[Port]]:
    """The ports that are loaded and those that are stored. The kernel reaches the others in global memory."""
    if lead is None or lead.tensor.dynamic:
        return [], []
    candidates = [port for port in ports if not port.tensor.dynamic and not _is_packed(port.tensor)]
    inputs = [port for port in candidates if port.is_input]
    if lead.is_input:
        return inputs, [lead] if lead.tensor.mutable and lead in inputs else []
    rule = op.rule_of(lead.tensor)
    outputs = [port for port in candidates if not port.is_input and op.rule_of(port.tensor) == rule]
    # An input that is there only for its values, such as an axis, need not broadcast to the output.
    operands = {name.name for name in rule.names}
    inputs = [port for port in inputs if port.name in operands or port.tensor not in op.value_inputs]
    return inputs if _is_elementwise(op, rule.tree) else [], outputs


def _is_packed(tensor: Tensor) -> bool:
    return any(dtype.size is None and dtype in ascendc.KERNEL_TYPES for dtype in tensor.dtypes)


def _is_elementwise(op: Operator, node: Node | None) -> bool:
    """Whether a rule is an input's shape, or a broadcast of such."""
    if isinstance(node, Call):
        return node.function == "broadcast" and all(_is_elementwise(op, arg) for arg in node.args)
    return isinstance(node, Name) and op.input(node.name) is not None
