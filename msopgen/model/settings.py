"""What a project is generated for: `msopgen.yaml`, and each operator's place in it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from msopgen.model.naming import Naming
from msopgen.model.operator import Operator
from msopgen.waivers import Waiver

FORMAT = 1

# A vendor's name becomes a folder, an ONNX domain, a PyTorch namespace and a word in shell scripts.
VENDOR_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")


class Framework(Enum):
    TF = "tf"
    ONNX = "onnx"
    CAFFE = "caffe"
    PYTORCH = "pytorch"
    ACLNN = "aclnn"


class Binding(Enum):
    TORCH = "torch"
    ONNXRUNTIME = "onnxruntime"
    JITTOR = "jittor"


class Layout(Enum):
    CLASSIC = "classic"  # AI CPU and TBE
    ASCENDC = "ascendc"


class Core(Enum):
    AICPU = "aicpu"
    AI_CORE = "ai_core"
    VECTOR_CORE = "vector_core"


class Unit(NamedTuple):
    """A compute unit. `series` is the chip series, which AI CPU does not have."""

    core: Core
    series: str = ""


AICPU = Unit(Core.AICPU)


@dataclass(frozen=True)
class Settings:
    """`frameworks` and `units` apply to every operator whose own file names none."""

    vendor: str = "customize"
    naming: Naming = Naming.MANUAL
    layout: Layout = Layout.CLASSIC
    frameworks: tuple[Framework, ...] = (Framework.TF,)
    units: tuple[Unit, ...] = (AICPU,)
    bindings: tuple[Binding, ...] = ()
    templates: str | None = None  # a folder of overrides, relative to the project
    # Made by the vendor's tool: its build files are its own, and only what an appended operator needs is added.
    adopted: bool = False
    # An adopted Ascend C project that keeps its tiling headers in `op_host`.
    host_tiling: bool = False
    # Ascend C for a toolkit without the ASC package: the build files are copied from that toolkit.
    opbuild: bool = False
    allow: tuple[Waiver, ...] = field(default=(), compare=False)  # no generated file depends on it

    @property
    def generates_build(self) -> bool:
        """Whether the project's build files are msopgen's."""
        return not (self.adopted or self.opbuild)

    def stem(self, op: Operator) -> str:
        return self.naming.stem(op.name)


@dataclass(frozen=True)
class Entry:
    """An operator in a project: the content of one `ops/*.yaml`."""

    op: Operator
    frameworks: tuple[Framework, ...]
    units: tuple[Unit, ...]

    @property
    def on_aicpu(self) -> bool:
        return AICPU in self.units

    @property
    def core_units(self) -> tuple[Unit, ...]:
        return tuple(unit for unit in self.units if unit != AICPU)
