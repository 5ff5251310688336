"""Choose the node types of a model that need an operator."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from functools import partial

from msopgen.diagnostics import Place, Report, did_you_mean, failure
from msopgen.readers.codes import ReadCode
from msopgen.readers.models.reading import NodeType, Wanted
from msopgen.readers.names import op_type_for
from msopgen.readers.tree import Draft, Node, node_at, quoted

_NAMES_SHOWN = 20


def chosen_drafts(
    types: Collection[NodeType],
    wanted: Wanted,
    place: Place,
    build: Callable[[NodeType, Node, Report], Node | None],
) -> list[Draft]:
    """The types that the framework does not define, and the `wanted` ones whatever they are."""
    names = {kind: op_type_for(kind.name) for kind in types}
    custom = {kind for kind in types if not kind.is_function and not kind.is_standard}
    spelt: dict[str, set[NodeType]] = {}
    for kind in types:
        for spelling in (kind.name, names[kind], kind.key, op_type_for(kind.key)):
            spelt.setdefault(spelling.lower(), set()).add(kind)
    chosen = set(custom)
    for written in wanted.names:
        asked = spelt.get(written.strip().lower(), set())
        if not asked and not wanted.elsewhere:
            help = did_you_mean(written, [kind.name for kind in types])
            raise failure(ReadCode.NO_DEFINITIONS, f"the model has no node of type {quoted(written)}", place, help)
        chosen |= asked & custom or asked
    if not chosen and not (wanted.names and wanted.elsewhere):
        listed = ", ".join(quoted(kind.name) for kind in list(types)[:_NAMES_SHOWN]) or "it has no nodes"
        message = "every node of the model is a standard operator, or a function that the model defines"
        help = f"`msopgen scan` tells which of them CANN has; pick one with `-op`: {listed}"
        raise failure(ReadCode.NO_DEFINITIONS, message, place, help)
    counts, drafts = Counter(names[kind] for kind in chosen), []
    for kind in (kind for kind in types if kind in chosen):
        # One type in two domains is two operators.
        alias = kind.key if counts[names[kind]] > 1 else kind.name
        name = op_type_for(alias)
        make = partial(build, kind, node_at(place, name))
        drafts.append(Draft(name, place, make, alias if alias != name else None, kind not in custom, node=kind.key))
    return drafts
