"""What Python and the host program tell each other. `cann/programs/host_messages.h` is generated from this."""

from __future__ import annotations

from dataclasses import dataclass

from msopgen.host.calls.wire import Blob


@dataclass(frozen=True)
class Platform:
    series: str
    vector_cores: int
    cube_cores: int
    separate_vector_cores: int
    system_workspace: int
    buffer_bytes: int
    l0_c_bytes: int
    l1_bytes: int
    l2_bytes: int


@dataclass(frozen=True)
class HostTensor:
    dtype: int
    format: int
    dims: list[int]
    stored_dims: list[int]
    is_readable: bool
    contents: Blob


@dataclass(frozen=True)
class HostAttr:
    """A value that is no list is a list of one."""

    text: str
    ints: list[int]
    floats: list[float]
    lists: list[list[int]]


@dataclass(frozen=True)
class Job:
    """`function` is OpDef, InferDataType, InferShape, InferShapeRange or tiling. Each port has a list of tensors."""

    function: str
    op_type: str
    platform: Platform
    inputs: list[list[HostTensor]]
    outputs: list[list[HostTensor]]
    attrs: list[HostAttr]
    tiles_awkwardly: bool = False


@dataclass(frozen=True)
class Tiled:
    """`inputs_read` says for each input tensor whether tiling looked at its contents."""

    blocks: int
    starts_together: bool
    key: int
    workspace: int
    data: bytes
    inputs_read: list[int]


@dataclass(frozen=True)
class Answer:
    """Only the job's own part is filled in. `declared` is JSON: the OpDef, or the instance of a kernel's template."""

    succeeded: bool
    declared: str
    dtypes: list[int]
    shapes: list[list[int]]
    tiled: Tiled
