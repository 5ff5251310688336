"""The parts that CANN joins by OpType, and where a project keeps each."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from msopgen.diagnostics import Place
from msopgen.model.chips import series_of
from msopgen.model.dtypes import DType
from msopgen.model.operator import Presence
from msopgen.readers.cann.declared import Declared


class Part(Enum):
    PROTOTYPE = "prototype"
    KERNEL = "AI CPU kernel"
    AICPU_INFO = "AI CPU `.ini`"
    TBE_INFO = "TBE `.ini`"
    PLUGIN = "plugin"
    OP_DEF = "`OpDef`"


class Slot(NamedTuple):
    """An operator may have a plugin for each framework and an `.ini` for each chip, so the folder counts too."""

    part: Part
    folder: str


KERNELS = Slot(Part.KERNEL, "cpukernel/impl")
AICPU_INFOS = Slot(Part.AICPU_INFO, "cpukernel/op_info_cfg/aicpu_kernel")
PROTOTYPES = Slot(Part.PROTOTYPE, "op_proto")
OP_DEFS = Slot(Part.OP_DEF, "op_host")
# The parts that show that a project implements an operator.
KERNEL_PARTS = (Part.KERNEL, Part.OP_DEF, Part.TBE_INFO)

_CPP = r"/(?!msopgen/).+\.(?:cc|cpp|cxx|h|hpp)"
_INI = r"/[^/]+\.ini"
_PATHS = {
    Part.PROTOTYPE: re.compile(f"({PROTOTYPES.folder}){_CPP}"),
    Part.KERNEL: re.compile(f"({KERNELS.folder}){_CPP}"),
    Part.AICPU_INFO: re.compile(f"({AICPU_INFOS.folder}){_INI}"),
    Part.TBE_INFO: re.compile(f"(tbe/op_info_cfg/[^/]+/[^/]+){_INI}"),
    Part.PLUGIN: re.compile(rf"(framework/\w+_plugin){_CPP}"),
    Part.OP_DEF: re.compile(f"(op_host){_CPP}"),
}


def slot_of(path: str) -> Slot | None:
    return next((Slot(part, match[1]) for part, pattern in _PATHS.items() if (match := pattern.fullmatch(path))), None)


@dataclass(frozen=True)
class Port:
    """None stands for what the file does not state, or states in a way that cannot be followed."""

    index: int
    name: str
    presence: Presence | None
    dtypes: frozenset[DType] | None
    place: Place
    dtypes_place: Place


class Attr(NamedTuple):
    kind: str  # as `.ATTR` spells it, or empty
    place: Place


@dataclass
class Signature:
    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    attrs: dict[str, Attr] = field(default_factory=dict)

    def side(self, name: str) -> list[Port]:
        return self.inputs if name == "input" else self.outputs


@dataclass
class Declaration:
    """One mention of an OpType that CANN acts on."""

    slot: Slot
    path: str
    op_type: str
    place: Place
    signature: Signature | None = None
    # For AI Core: the kernel's file and function, where they are stated and not derived from the OpType.
    kernel_file: str | None = None
    kernel_function: str | None = None
    declared: Declared | None = None  # a prototype or an `OpDef`, as it was read
    chips: frozenset[str] = frozenset()  # the series of an `OpDef`; none if they are not known

    @classmethod
    def of(cls, declared: Declared, slot: Slot, path: str) -> Declaration:
        inputs, outputs = (
            [
                Port(
                    index, port.name, port.presence, frozenset(port.dtypes or ()) or None, port.place, port.dtypes_place
                )
                for index, port in enumerate(ports)
            ]
            for ports in (declared.inputs, declared.outputs)
        )
        attrs = {attr.name: Attr(attr.kind, attr.place) for attr in declared.attrs}
        signature = None if declared.gap else Signature(inputs, outputs, attrs)
        file, function = (declared.settings.get(f"{key}.value") for key in ("opFile", "opInterface"))
        chips = frozenset(series_of(chip) or chip for chip in declared.chips if not declared.gap)
        return cls(slot, path, declared.op_type, declared.place, signature, file, function, declared, chips)
