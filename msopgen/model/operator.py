"""An operator's signature. Readers establish the invariants stated here, and everything later relies on them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple

from msopgen.diagnostics import Place
from msopgen.model.dtypes import DType
from msopgen.model.rules import UNKNOWN, Name, Node, Part, Rule, Symbol, same_as, walk
from msopgen.model.task import NO_TASK, Task


class Presence(Enum):
    REQUIRED = "required"
    OPTIONAL = "optional"
    DYNAMIC = "dynamic"


class AttrKind(Enum):
    """Every kind a definition can state. Each target refuses those it cannot deliver."""

    INT = "int"
    FLOAT = "float"
    BOOL = "bool"
    STRING = "string"
    TYPE = "type"
    TENSOR = "tensor"
    LIST_INT = "list_int"
    LIST_FLOAT = "list_float"
    LIST_BOOL = "list_bool"
    LIST_STRING = "list_string"
    LIST_TYPE = "list_type"
    LIST_TENSOR = "list_tensor"
    LIST_LIST_INT = "list_list_int"

    @property
    def is_list(self) -> bool:
        return self.value.startswith("list_")

    @property
    def element(self) -> AttrKind:
        """The kind of a list's items, or a scalar's own."""
        return AttrKind(self.value.removeprefix("list_"))


Scalar = bool | int | float | str | DType
Value = Scalar | tuple[Scalar, ...] | tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Attribute:
    """An optional attribute has a default (tensor kinds aside); a required one may keep one as an example value."""

    name: str
    kind: AttrKind
    required: bool = True
    default: Value | None = None
    allowed: tuple[Scalar, ...] = ()  # of the value, or of each item of a list; empty allows all
    minimum: int | float | None = None  # of a number, or of the length of a list
    doc: str = ""
    place: Place | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Tensor:
    """A port. `dtypes` and `formats` are equally long, and position k of both is one supported combination.

    A tensor with one position is fixed. Longer ones with the same `group` have the same length and vary together;
    groups vary independently. A group named like a `type` or `list_type` attribute takes its dtype from it.
    """

    name: str
    dtypes: tuple[DType, ...]
    formats: tuple[str, ...]
    presence: Presence = Presence.REQUIRED
    group: str = ""
    count: str | None = None  # dynamic ports: the `int` attribute, or list attribute by its length, that counts them
    mixed: bool = False  # dynamic ports: each tensor has a dtype of its own
    mutable: bool = False  # inputs: the kernel writes to it
    rule: Rule | None = None  # outputs
    doc: str = ""
    place: Place | None = field(default=None, compare=False)
    guessed: bool = False  # outputs with no rule: their source has a shape function, which could not be translated

    @property
    def dtype_set(self) -> tuple[DType, ...]:
        return tuple(dict.fromkeys(self.dtypes))

    @property
    def optional(self) -> bool:
        return self.presence is Presence.OPTIONAL

    @property
    def dynamic(self) -> bool:
        return self.presence is Presence.DYNAMIC


class Group(NamedTuple):
    """Ports that vary together. `ports` index `Operator.ports`; `rows` has one dtype per port, without repeats."""

    ports: tuple[int, ...]
    rows: tuple[tuple[DType, ...], ...]
    selector: Attribute | None


class OnnxOrigin(NamedTuple):
    """None leaves the choice to `spelling.onnx`."""

    domain: str | None = None
    name: str | None = None
    opsets: tuple[int, int] | None = None  # first and last


@dataclass(frozen=True)
class Origin:
    """The operator's names in the frameworks. None means its OpType."""

    tf: str | None = None
    caffe: str | None = None
    onnx: OnnxOrigin = field(default_factory=OnnxOrigin)
    torch: str | None = None  # the tests' reference, as `FILE.py:NAME` from the definition's folder


class GradientInput(NamedTuple):
    """A forward input, a forward output, or (`is_gradient`) the gradient that arrives for a forward output."""

    name: str
    is_gradient: bool = False


class Gradient(NamedTuple):
    """Call `op` on `inputs`; its outputs are the gradients of the forward inputs `outputs`. Attributes go by name."""

    op: str
    inputs: tuple[GradientInput, ...]
    outputs: tuple[str, ...]
    derived: bool = False  # `gradient: auto`


@dataclass(frozen=True)
class Operator:
    """Names are ASCII identifiers, unique within each list. An output named like an input overwrites it."""

    name: str
    inputs: tuple[Tensor, ...] = ()
    outputs: tuple[Tensor, ...] = ()
    attrs: tuple[Attribute, ...] = ()
    origin: Origin = Origin()
    parallel: bool = False
    gradient: Gradient | None = None
    language: str | None = None  # "py" or "cpp": the definition's choice for AI Core
    doc: str = ""
    place: Place | None = field(default=None, compare=False)
    lets: tuple[Part, ...] = ()
    requires: tuple[Rule, ...] = ()
    compute: str = ""  # the formula
    formula_reads: tuple[Node, ...] = field(default=(), compare=False)  # its parts in the language of shape rules
    task: Task = NO_TASK  # the key `test`

    @property
    def ports(self) -> tuple[Tensor, ...]:
        return self.inputs + self.outputs

    def input(self, name: str) -> Tensor | None:
        return next((tensor for tensor in self.inputs if tensor.name == name), None)

    def output(self, name: str) -> Tensor | None:
        return next((tensor for tensor in self.outputs if tensor.name == name), None)

    def attr(self, name: str | None) -> Attribute | None:
        return next((attr for attr in self.attrs if attr.name == name), None)

    def writes(self, tensor: Tensor) -> bool:
        """Whether the kernel overwrites this input."""
        return tensor.mutable or self.output(tensor.name) is not None

    def is_implied(self, attr: Attribute) -> bool:
        """Whether a dynamic input tells the attribute's whole value, so that a caller need not state it."""
        return attr.kind in (AttrKind.INT, AttrKind.LIST_TYPE) and any(
            tensor.count == attr.name for tensor in self.inputs
        )

    def selector(self, tensor: Tensor) -> Attribute | None:
        """The attribute that states this port's dtype."""
        attr = self.attr(tensor.group)
        return attr if attr and attr.kind.element is AttrKind.TYPE else None

    def rule_of(self, output: Tensor) -> Rule:
        """The output's own rule; else the shape of the input it overwrites, or of the first that is always there.

        Where the source had a shape function, neither is likely to be right, and the shape is unknown.
        """
        if output.rule or output.guessed:
            return output.rule or UNKNOWN
        candidates = (self.input(output.name), *self.inputs)
        return next((same_as(tensor.name) for tensor in candidates if tensor and not tensor.optional), UNKNOWN)

    def paired_inputs(self, output: Tensor) -> list[Name]:
        """The dynamic inputs in a dynamic output's rule. One that is as long as the output goes tensor by tensor."""
        dynamic = {Name(tensor.name, Symbol.INPUT) for tensor in self.inputs if tensor.dynamic and output.dynamic}
        return [name for name in self.rule_of(output).names if name in dynamic]

    @cached_property
    def value_inputs(self) -> tuple[Tensor, ...]:
        """The inputs whose values a shape rule, a requirement or the formula's axes read."""
        rules = (*map(self.rule_of, self.outputs), *self.requires)
        return self._read_by_value([*(rule.tree for rule in rules), *self.formula_reads])

    @cached_property
    def shape_value_inputs(self) -> tuple[Tensor, ...]:
        """Those that the outputs' shapes depend on."""
        return self._read_by_value(self.rule_of(output).tree for output in self.outputs)

    def _read_by_value(self, trees: Iterable[Node]) -> tuple[Tensor, ...]:
        names = {node for tree in trees for node in walk(tree) if isinstance(node, Name)}
        return tuple(tensor for tensor in self.inputs if Name(tensor.name, Symbol.VALUES) in names)

    def dtype_source(self, group: Group) -> Tensor | None:
        """The mixed input that a mixed output follows when no attribute states its dtypes."""
        port = self.ports[group.ports[0]]
        if not port.mixed or group.ports[0] < len(self.inputs):
            return None
        return next((tensor for tensor in self.inputs if tensor.mixed and tensor.group == port.group), None)

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        """Every port once, in order. A fixed or a mixed port is a group of its own."""
        members: dict[str | int, list[int]] = {}
        for index, tensor in enumerate(self.ports):
            alone = len(tensor.dtypes) == 1 or tensor.mixed
            members.setdefault(index if alone else tensor.group, []).append(index)
        ports = self.ports
        return tuple(
            Group(
                tuple(indices),
                tuple(dict.fromkeys(zip(*(ports[index].dtypes for index in indices), strict=True))),
                self.selector(ports[indices[0]]),
            )
            for indices in members.values()
        )

    def group_of(self, port_index: int) -> Group:
        return next(group for group in self.groups if port_index in group.ports)

    @property
    def column_count(self) -> int:
        """An upper bound on what `columns` yields, to check before expanding it."""
        return prod(len(self.ports[group.ports[0]].dtypes) for group in self.groups)

    def columns(self) -> Iterator[tuple[tuple[DType, str], ...]]:
        """The full product of the groups: a dtype and a format for each port."""
        ports = self.ports
        slot = {index: number for number, group in enumerate(self.groups) for index in group.ports}
        for choice in product(*(range(len(ports[group.ports[0]].dtypes)) for group in self.groups)):
            yield tuple((t.dtypes[choice[slot[i]]], t.formats[choice[slot[i]]]) for i, t in enumerate(ports))
