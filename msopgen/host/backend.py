"""What `load` and the tests ask of a way to run kernels. Each way is a folder beside this file."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from msopgen.host.build.builder import Progress
from msopgen.host.build.compiler import Variant
from msopgen.model.operator import Operator
from msopgen.waivers import Waiver

if TYPE_CHECKING:
    from msopgen.host.calls.request import Expected, Request


@dataclass(frozen=True)
class Manner:
    """Whether the emulator `records` a launch for an estimate, and `computes` it. The rest is as in its `Settings`."""

    records: bool = False
    computes: bool = True
    seed: int = 0
    cache_lines: int = 1


@dataclass(frozen=True)
class Conditions:
    """How kernels are built and run."""

    variant: Variant = field(default_factory=Variant)
    timeout: float | None = None  # with one, each call runs in a process of its own
    repeat: bool = True  # in that process, call the kernel a second time and expect the same results
    chip: str | None = None  # for Ascend C; None is the project's first
    cores: int | None = None  # in place of the chip's own number
    device: bool = False  # on an NPU, through the installed package
    debug: bool = False  # under gdb, stopped in the kernel, with no timeout
    strict: bool = False  # under test: inference that would be wrong in a graph fails the call
    tiles_awkwardly: bool = False  # Matmul's library gives a tiling with uneven shares
    allow: tuple[Waiver, ...] = ()  # findings that the user accepts
    manner: Manner = field(default_factory=Manner)

    @property
    def built_as(self) -> Variant:
        return replace(self.variant, debug=self.debug, tallies=self.manner.records)


class Backend(Protocol):
    """A failure is a `MsopgenError`, and callers branch on its code."""

    @property
    def operators(self) -> Collection[str]:
        """The OpTypes that have a kernel. Finding them builds nothing."""

    def definition(self, op_type: str) -> Operator | None:
        """The signature that the sources themselves declare, if they do."""

    def prepare(self, op_types: Sequence[str], progress: Progress | None) -> None:
        """Build for several operators at once. An error that is one operator's waits until that one is called."""

    def function(self, op_type: str, op: Operator | None) -> Callable[..., Any]:
        """The operator on NumPy arrays. `op` is its definition, if the project has one."""


class LocalBackend(Backend, Protocol):
    """One that runs on this machine, and can tell a device what a call needs."""

    has_aclnn: bool  # if not, a device calls its operators through the single-operator API

    def outputs(self, op_type: str, op: Operator | None, request: Request) -> list[Expected]:
        """What to allocate for a call, from inference alone."""

    def reports_shapes(self, op: Operator) -> bool:
        """Whether the kernel gives some output its shape."""
