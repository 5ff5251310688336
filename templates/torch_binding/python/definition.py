"""What the modules in `operators` say about an operator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Input:
    name: str  # in the schema
    dynamic: bool = False
    written: bool = False  # the kernel changes it
    by_value: bool = False  # a shape rule reads its elements
    # For Ascend C.
    optional: bool = False
    format: str = "ND"


@dataclass(frozen=True)
class Output:
    name: str
    # From an object that has the input shapes, the attributes and the parts of `let`. None if only C++ can tell.
    shape: Callable[[Any], Sequence] | None
    dynamic: bool = False
    overwrites: str | None = None  # the input that it is
    # For Ascend C.
    source: str | None = None  # the input in whose memory the kernel leaves it
    count: str | None = None  # the attribute that counts its tensors
    bounded: bool = False  # the kernel decides its shape
    format: str = "ND"


class Room(NamedTuple):
    """What to allocate for an output's tensor."""

    dtype: Any
    shape: list
    bounded: bool


@dataclass(frozen=True)
class Attr:
    name: str  # in the schema
    kind: str
    default: Any = None
    known_as: str | None = None  # in CANN and ONNX, if that differs
    counts: str | None = None  # the dynamic input that tells its value; it is then not in the schema

    @property
    def key(self):
        return self.known_as or self.name


@dataclass(frozen=True)
class Gradient:
    op_type: str
    inputs: Sequence[tuple[str, str]]  # "input", "output" or "grad" (of an output), and the name
    outputs: Sequence[str]  # the inputs whose gradients it gives


@dataclass(frozen=True)
class Node:
    """What the CANN ONNX plugin registers."""

    domain: str
    name: str
    opsets: range
    port_counts: bool = False  # whether a node must state how many tensors each port has


@dataclass(frozen=True)
class Operator:
    """PyTorch differentiates and exports only operators that change no input and return tensors or one list.

    Any other operator calls one of that sort, of `flat_schema`. That one returns a list of all the output tensors,
    followed by the new values of the written inputs that no output overwrites.
    """

    op_type: str
    name: str
    schema: str
    inputs: Sequence[Input]
    outputs: Sequence[Output]
    attrs: Sequence[Attr]
    onnx: Node
    gradient: Gradient | None = None
    flat_schema: str | None = None
    doc: str | None = None
    let: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    # For Ascend C: the ports that vary together, numbered from the inputs on to the outputs, and their combinations.
    dtypes: Mapping[tuple[int, ...], Sequence[tuple]] = field(default_factory=dict)

    @property
    def kernel_name(self):
        """Of the operator that runs the kernel."""
        return f"_{self.name}_flat" if self.flat_schema else self.name

    @property
    def returns_list(self):
        return bool(self.flat_schema) or any(output.dynamic for output in self.outputs)

    @property
    def stated_attrs(self):
        return [attr for attr in self.attrs if not attr.counts]

    @property
    def reported_inputs(self):
        overwritten = {output.overwrites for output in self.outputs}
        return [port for port in self.inputs if port.written and port.name not in overwritten]

    def bind(self, args, kwargs):
        """Every argument of the schema by name, in order, with the defaults filled in."""
        defaults = {port.name: None for port in self.inputs} | {attr.name: attr.default for attr in self.stated_attrs}
        given = dict(zip(defaults, args, strict=False)) | kwargs
        return {name: default if given.get(name) is None else given[name] for name, default in defaults.items()}

    def pack(self, tensors):
        """As the operator that runs the kernel returns them."""
        return list(tensors) if self.returns_list else as_result(tensors)

    def by_output(self, tensors, counts):
        """One item for each output: a tensor, or a list of them."""
        rest = iter(tensors)
        lists = [[next(rest) for _ in range(count)] for count in counts]
        return [items if output.dynamic else items[0] for output, items in zip(self.outputs, lists, strict=True)]


def as_result(items):
    return None if not items else items[0] if len(items) == 1 else tuple(items)


def tensors_of(value):
    """Of an argument or a result."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
