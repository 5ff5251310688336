"""The names that an operator's expressions can use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from msopgen.model.operator import Attribute, AttrKind, Tensor, Value
from msopgen.model.rules import Call, Name, Node, Part, Sort, Symbol

_ATTR_SORTS = {
    **{AttrKind.INT: Sort.INT, AttrKind.FLOAT: Sort.FLOAT, AttrKind.BOOL: Sort.BOOL, AttrKind.STRING: Sort.STRING},
    **{AttrKind.LIST_INT: Sort.INTS, AttrKind.LIST_FLOAT: Sort.FLOATS, AttrKind.LIST_BOOL: Sort.BOOLS},
    **{AttrKind.LIST_STRING: Sort.STRINGS, AttrKind.LIST_LIST_INT: Sort.LISTS},
}


@dataclass(frozen=True)
class Scope:
    names: Mapping[str, Name]
    inputs: Mapping[str, Tensor]
    unusable: Mapping[str, str]  # the kind of each attribute that no expression can read
    choices: Mapping[str, tuple[Value, ...]]  # of each attribute that has `allowed`
    conditional: bool = False  # whether a condition may keep this part from being evaluated
    present: frozenset[str] = frozenset()  # the optional inputs that such a condition has found

    def adding(self, names: Iterable[Name]) -> Scope:
        return replace(self, names={**self.names, **{name.name: name for name in names}})

    def assuming(self, condition: Node, holds: bool) -> Scope:
        return replace(self, conditional=True, present=self.present.union(_found_present(condition, holds)))


def scope_of(inputs: Iterable[Tensor], attrs: Sequence[Attribute], lets: Iterable[Part] = ()) -> Scope:
    """An input hides an attribute of its name."""
    ports, kinds = {port.name: port for port in inputs}, {attr.name: attr.kind for attr in attrs}
    names = [Name(name, Symbol.ATTRIBUTE, _ATTR_SORTS[kind]) for name, kind in kinds.items() if kind in _ATTR_SORTS]
    names += [Name(name, Symbol.OPTIONAL_INPUT if ports[name].optional else Symbol.INPUT, Sort.INTS) for name in ports]
    unusable = {name: kind.value for name, kind in kinds.items() if kind not in _ATTR_SORTS}
    choices = {attr.name: attr.allowed for attr in attrs if attr.allowed}
    return Scope({}, ports, unusable, choices).adding([*names, *(part.reference for part in lets)])


def _found_present(condition: Node, holds: bool) -> Iterator[str]:
    if isinstance(condition, Name) and condition.symbol is Symbol.PRESENT and holds:
        yield condition.name
    elif isinstance(condition, Call) and condition.function == "not":
        yield from _found_present(condition.args[0], not holds)
    elif isinstance(condition, Call) and condition.function == ("and" if holds else "or"):
        for arg in condition.args:
            yield from _found_present(arg, holds)
