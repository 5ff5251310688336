"""The rules and requirements that a `SetShapeFn` argument amounts to, where that is certain."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from msopgen.expr.typer import scope_of
from msopgen.model.dtypes import SIGNED, UNSIGNED
from msopgen.model.operator import Attribute, AttrKind, Presence, Tensor
from msopgen.readers.cpp.grammar import Parser, Tree, Unparsed
from msopgen.readers.cpp.index import Index
from msopgen.readers.cpp.memory import OPAQUE, Unsure
from msopgen.readers.shapes import paths
from msopgen.readers.shapes.facts import Facts
from msopgen.readers.shapes.terms import Term, length, make, replaced
from msopgen.readers.shapes.writing import Translation, output_rule, written
from msopgen.readers.tf.context import Port, Signature
from msopgen.readers.tf.library import Library
from msopgen.readers.tf.specs import Attr
from msopgen.syntax.cpp import Token

_SORTS = {AttrKind.INT: "int", AttrKind.BOOL: "bool", AttrKind.STRING: "string", AttrKind.LIST_INT: "list"}
_WHOLE_NUMBERS = {dtype.value for dtype in SIGNED + UNSIGNED}
_TRIALS = 3  # each with other lengths for the lists of tensors; a rule must fit them all

Fields = Mapping[str, Any]  # of a port, as in a definition


def translate(
    function: Sequence[Token], index: Index, inputs: Sequence[Fields], outputs: Sequence[Fields], attrs: Sequence[Attr]
) -> Translation:
    kinds = {attr.name: kind for attr in attrs for kind in _SORTS if kind.value == attr.kind}
    signature = _signature(inputs, outputs, attrs, kinds)
    counts = list(dict.fromkeys(port.counter for port in (*signature.inputs, *signature.outputs) if port.counter))
    try:
        tree = Parser(function).expression()
        trials = [
            _Trial(
                tree,
                index,
                signature,
                {count: _length(signature, count, trial + at) for at, count in enumerate(counts)},
            )
            for trial in range(_TRIALS if counts else 1)
        ]
    except (Unparsed, Unsure, RecursionError):
        return Translation()
    first = trials[0]
    shapes = [found[0] if len(set(found)) == 1 else OPAQUE for found in zip(*(t.shapes for t in trials), strict=True)]
    conditions = [item for item in first.conditions if all(item in trial.conditions for trial in trials)]
    ports = [Tensor(port["name"], (), (), Presence(port["param_type"])) for port in inputs]
    scope = scope_of(ports, [Attribute(attr.name, kinds.get(attr.name, AttrKind.TYPE)) for attr in attrs])
    return written(shapes, conditions, first.names, scope)


def _signature(
    inputs: Sequence[Fields], outputs: Sequence[Fields], attrs: Sequence[Attr], kinds: Mapping[str, AttrKind]
) -> Signature:
    terms = {attr.name: Term("attribute", (), "list" if attr.is_list else "int", attr.name) for attr in attrs}
    terms |= {name: Term("attribute", (), _SORTS[kind], name) for name, kind in kinds.items()}
    measures = {name: length(term) if term.sort == "list" else term for name, term in terms.items()}
    counters = {port["count"] for port in (*inputs, *outputs)}
    facts = Facts(choices={terms[a.name]: tuple(map(str, a.allowed)) for a in attrs if a.kind == "string"})
    for attr in attrs:
        if (minimum := 1 if attr.minimum is None and attr.name in counters else attr.minimum) is not None:
            facts = facts.assuming(make(">=", measures[attr.name], minimum))
    open_sizes = (a.name for a in attrs if a.kind == "int" and (str(a.default).startswith("-") or (a.minimum or 0) < 0))
    sides = [
        [Port(port["name"], measures.get(port["count"]), set(port["type"]) <= _WHOLE_NUMBERS) for port in side]
        for side in (inputs, outputs)
    ]
    # Of other lists, only the length can be used.
    values = {attr.name: terms[attr.name] if attr.name in kinds or attr.is_list else OPAQUE for attr in attrs}
    return Signature(sides[0], sides[1], values, facts, frozenset(map(terms.__getitem__, open_sizes)))


def _length(signature: Signature, count: Term, number: int) -> int:
    least = int(max(signature.facts.least(count), 1))
    if least > 8:
        raise Unsure
    return least + number % 4


class _Trial:
    """All paths through the function, for one choice of the lists' lengths."""

    def __init__(self, tree: Tree, index: Index, signature: Signature, counts: Mapping[Term, int]) -> None:
        self.signature = signature
        machine = Library(index, signature, counts)
        found = machine.all_paths(tree)
        self.names = machine.names
        self.conditions = [self.named(item, None, 0) for item in paths.requirements(found)]
        starts = accumulate(map(machine.count_of, signature.outputs), initial=0)
        self.shapes = []
        for port, start in zip(signature.outputs, starts, strict=False):
            members = {
                self.named(paths.joined(found, partial(output_rule, start + number)), port, number)
                for number in range(machine.count_of(port))
            }
            self.shapes.append(members.pop() if len(members) == 1 else OPAQUE)

    def named(self, value: Any, output: Port | None, number: int) -> Any:
        """A list of tensors stands for its first, or in the rule of an equally long output for the matching one."""

        def name(term: Term) -> Term | None:
            if term.op != "member":
                return None
            count = next(port.counter for port in self.signature.inputs if port.name == term.name)
            paired = output and output.counter
            fits = count == paired and term.args == (number,) if paired else term.args == (0,)
            is_there = paired or self.signature.facts.least(count) > 0
            return Term("input", (), "list", term.name) if fits and is_there else term

        return replaced(value, name)
