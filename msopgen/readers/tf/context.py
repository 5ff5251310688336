"""TensorFlow's `InferenceContext`, as it behaves when every input's shape and values are known."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

from msopgen.readers.cpp.index import Index
from msopgen.readers.cpp.memory import OPAQUE, Braces, Slot, Unsure
from msopgen.readers.cpp.standard import is_vector
from msopgen.readers.shapes.facts import Facts
from msopgen.readers.shapes.loops import Loops
from msopgen.readers.shapes.symbolic import FAILED, OK, Status
from msopgen.readers.shapes.terms import UNKNOWN, Term, is_op, is_open, make, replaced, sort_of, walk

_SIGNS = {"Add": "+", "Subtract": "-", "Multiply": "*", "Min": "min", "Max": "max"}

Result = tuple[Any, Any]  # what must hold, and the value if it does


class Port(NamedTuple):
    name: str
    counter: Term | None  # of a list of tensors
    has_numbers: bool  # whether a rule can read its values


class Signature(NamedTuple):
    inputs: Sequence[Port]
    outputs: Sequence[Port]
    attrs: Mapping[str, Any]  # OPAQUE for those that no rule can read
    facts: Facts
    open_sizes: frozenset[Term]  # the attributes that may well be the -1 of an unknown size


@dataclass(frozen=True)
class Tensor:
    shape: Any
    has_numbers: bool


class InferenceContext(Loops):
    """TensorFlow numbers tensors and not ports, so each list of tensors is given a length: `counts`."""

    def __init__(self, index: Index, signature: Signature, counts: Mapping[Term, int]) -> None:
        super().__init__(index, signature.facts)
        self.signature, self.counts = signature, counts
        self.inputs = [
            (
                port,
                Term("member", (number,), "list", port.name) if port.counter else Term("input", (), "list", port.name),
            )
            for port in signature.inputs
            for number in range(self.count_of(port))
        ]
        self.outputs = [self.memory.new(OPAQUE) for port in signature.outputs for _ in range(self.count_of(port))]

    def count_of(self, port: Port) -> int:
        return self.counts[port.counter] if port.counter else 1

    def counted(self, value: Any) -> Any:
        return replaced(value, self.counts.get) if self.counts else value

    def position(self, value: Any, count: int) -> int | None:
        found = self.facts.settled(self.counted(value))
        return found if isinstance(found, int) and 0 <= found < count else None

    def input(self, number: Any) -> Any:
        return OPAQUE if (at := self.position(number, len(self.inputs))) is None else self.inputs[at][1]

    def tensor(self, number: Any) -> Any:
        at = self.position(number, len(self.inputs))
        return OPAQUE if at is None else Tensor(self.inputs[at][1], self.inputs[at][0].has_numbers)

    def contents(self, tensor: Any, function: str = "values") -> Any:
        return make(function, tensor.shape) if isinstance(tensor, Tensor) and tensor.has_numbers else OPAQUE

    def set_output(self, number: Any, shape: Any) -> None:
        if (at := self.position(number, len(self.outputs))) is None:
            raise Unsure
        self.store(Slot(self.outputs[at]), OPAQUE if isinstance(shape, Braces) else shape)

    def size(self, value: Any) -> Any:
        """A number that is taken for a size."""
        if isinstance(value := self.number(value), int):
            return max(value, -1)
        may_be_open = value in self.signature.open_sizes or (isinstance(value, Term) and is_open(value))
        return -1 if may_be_open and not self.decide(make(">=", value, 0)) else value

    def shape(self, sizes: Any) -> Any:
        if is_vector(sizes) and len(sizes) == 1 and is_vector(sizes[0]):
            sizes = sizes[0]
        if is_vector(sizes):
            return tuple(map(self.size, sizes))
        return sizes if sort_of(sizes) == "list" else OPAQUE

    def is_known(self, value: Any) -> Any:
        """Sizes that come from an input's values may be -1, and code that asks has a use for that."""
        if is_open(value) or not any(is_op(part, "values") for part in walk(value)):
            return not is_open(value)
        return self.decide(make(">=", value, 0)) if sort_of(value) == "int" else self.open_shape(value) != UNKNOWN

    def numel(self, shape: Any) -> Any:
        if not self.is_known(shape):
            return -1
        return reduce(partial(make, "*"), shape, 1) if is_vector(shape) else make("numel", shape)

    def query(self, name: str, values: list[Any]) -> Any:
        """Any method. Those that give their result through a last argument return a status."""
        match name, values:
            case "input", [number]:
                return self.input(number)
            case "input", [str(port), Slot() as out]:
                self.store(out, found := tuple(shape for own, shape in self.inputs if own.name == port))
                return OK if found else FAILED
            case "input_tensor", [number]:
                return self.tensor(number)
            case "output", [number]:
                return OPAQUE if (at := self.position(number, len(self.outputs))) is None else self.outputs[at].value
            case "num_inputs" | "num_outputs", []:
                ports = self.signature.inputs if name == "num_inputs" else self.signature.outputs
                return reduce(lambda total, port: make("+", total, port.counter or 1), ports, 0)
            case "set_output", [str(port), shapes] if is_vector(shapes):
                owners = [own.name for own in self.signature.outputs for _ in range(self.count_of(own))]
                if owners.count(port) != len(shapes) or not shapes:
                    raise Unsure
                for number, shape in enumerate(shapes, owners.index(port)):
                    self.set_output(number, shape)
                return OK
            case "set_output", [number, shape]:
                return self.set_output(number, shape)
            case "GetAttr", [str(attr), Slot() as out]:
                if attr in self.signature.attrs:
                    self.store(out, self.signature.attrs[attr])
                return Status(attr in self.signature.attrs)
            case "MergePrefix", [shape, prefix, Slot() as out, Slot() as prefix_out]:
                self.store(out, shape)
                self.store(prefix_out, prefix)
                if UNKNOWN in (shape, prefix):
                    return OK
                return Status(self.merge(self.part(shape, 0, self.length(prefix)), prefix)[0])
            case _, [*given, Slot() as out] if result := self.checked(name, given):
                self.store(out, result[1])
                return Status(result[0])
        return self.plain(name, values)

    def plain(self, name: str, values: list[Any]) -> Any:
        match name, values:
            case "Scalar" | "Vector" | "Matrix", _:
                return tuple(map(self.size, values))
            case "MakeShape", [sizes]:
                return self.shape(sizes)
            case "MakeDim" | "Value", [size]:
                return self.size(size)
            case "Dim" | "DimKnownRank", [shape, axis]:
                return self.item(shape, axis)
            case "Rank", [shape]:
                return self.length(shape)
            case "NumElements", [shape]:
                return self.numel(shape)
            case "RankKnown" | "ValueKnown" | "FullyDefined", [value]:
                if not (self.is_list(value) or sort_of(value)):
                    return OPAQUE
                known = self.size(value) if name == "ValueKnown" else value
                return value != UNKNOWN if name == "RankKnown" else self.is_known(known)
            case "UnknownDim" | "UnknownShape", []:
                return -1 if name == "UnknownDim" else UNKNOWN
            case "UnknownShapeOfRank", [rank]:
                return UNKNOWN if rank == -1 else self.repeated(rank, -1)
            case "graph_def_version", []:
                return 1000
            # Only TensorFlow's own graph knows what a resource holds.
            case "input_handle_shapes_and_types" | "output_handle_shapes_and_types", _:
                return None
            case "DebugString" | "ret_types" | "set_output_handle_shapes_and_types", _:
                return OPAQUE
            case _, [*_, Slot() as out] if name.startswith(("MakeShapeFrom", "GetAttr", "GetScalarFrom")):
                self.store(out, OPAQUE)
                return Status(OPAQUE)
        raise Unsure

    def checked(self, name: str, values: list[Any]) -> Result | None:
        match name, values:
            case "WithRank" | "WithRankAtLeast" | "WithRankAtMost", [shape, rank]:
                if shape == UNKNOWN:
                    return True, self.repeated(rank, -1) if name == "WithRank" else shape
                sign = {"WithRank": "==", "WithRankAtLeast": ">=", "WithRankAtMost": "<="}[name]
                return make(sign, self.length(shape), self.number(rank)), shape
            case "WithValue" | "Merge", [first, second]:
                return self.merge(first, second)
            case "Subshape", [shape, begin]:
                return True, make("slice", shape, self.number(begin), None)
            case "Subshape", [shape, begin, end] | [shape, begin, end, 1]:
                return True, make("slice", shape, self.number(begin), self.number(end))
            case "Subshape", _:
                return True, OPAQUE
            case "Concatenate", [first, second]:
                return True, UNKNOWN if UNKNOWN in (first, second) else self.joined(first, second)
            case "ReplaceDim", [shape, axis, size]:
                return True, self.with_item(shape, axis, self.size(size))
            case "Add" | "Subtract" | "Multiply" | "Min" | "Max", [first, second]:
                return self.arithmetic(_SIGNS[name], self.size(first), self.size(second))
            case "Divide", [first, second, evenly]:
                first, second = self.size(first), self.size(second)
                if -1 in (first, second):
                    return True, -1
                exact = make("or", make("not", self.truth(evenly)), make("==", make("%", first, second), 0))
                return make("and", make(">", second, 0), exact), make("//", first, second)
            case "MakeShapeFromShapeTensor", [number]:
                return make("==", self.length(self.input(number)), 1), self.contents(self.tensor(number))
            case "MakeShapeFromShapeTensorTreatScalarAsUnknownShape", [number]:
                rank = self.length(self.input(number))
                return make("<=", rank, 1), self.open_shape(self.contents(self.tensor(number)))
            case "MakeDimForScalarInput", [number]:
                size = self.contents(self.tensor(number), "value")
                return make("and", make("==", self.length(self.input(number)), 0), make(">=", size, 0)), size
            case "MakeDimForScalarInputWithNegativeIndexing", [number, rank]:
                axis = self.contents(self.tensor(number), "value")
                within = make("and", make(">=", axis, make("-", 0, rank)), make("<", axis, rank))
                return (True, OPAQUE) if rank == -1 else (within, make("%", axis, rank))
            case "MakeShapeFromPartialTensorShape", [sizes]:
                return True, self.open_shape(sizes)
            case "MakeShapeFromTensorShape", [sizes]:
                return True, self.shape(sizes)
            case "GetScalarFromTensor", [tensor]:
                return True, self.contents(tensor, "value")
        return None

    def open_shape(self, sizes: Any) -> Any:
        """A list in which a negative number stands for an unknown size or rank."""
        if sort_of(sizes) != "list":
            return OPAQUE
        size = Term("variable", name="d")
        return sizes if self.decide(make("all", make("for", make(">=", size, 0), size, sizes, True))) else UNKNOWN

    def arithmetic(self, sign: str, first: Any, second: Any) -> Result:
        if -1 in (first, second):
            return True, -1
        return make(">=", first, second) if sign == "-" else True, make(sign, first, second)

    def merge(self, first: Any, second: Any) -> Result:
        if sort_of(first) == "int":
            first, second = self.size(first), self.size(second)
        for one, other in ((first, second), (second, first)):
            if one in (-1, UNKNOWN):
                return True, other
        if is_vector(second) and self.is_list(first) and (is_vector(first) or is_open(second)):
            pairs = [self.merge(self.item(first, axis), size) for axis, size in enumerate(second)]
            conditions = [make("==", self.length(first), len(second)), *(holds for holds, _ in pairs)]
            return reduce(partial(make, "and"), conditions), tuple(size for _, size in pairs) if is_vector(
                first
            ) else first
        if is_vector(first) and is_open(first):
            return self.merge(second, first)
        if OPAQUE in (first, second) or is_open(first) or is_open(second):
            return OPAQUE, second if first is OPAQUE or (is_open(first) and second is not OPAQUE) else first
        if second == ():
            return make("==", self.length(first), 0), first
        # Only the first tensor of a list has a name in a rule.
        is_nameless = any(is_op(part, "member") and part.args != (0,) for part in walk(first))
        return make("==", first, second), second if is_nameless or isinstance(second, int) else first
