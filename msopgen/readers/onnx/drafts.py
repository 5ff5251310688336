"""Choose the node types of a model that need an operator."""

from __future__ import annotations

from collections import Counter
from functools import partial
from pathlib import Path

from msopgen.diagnostics import Place, did_you_mean, failure
from msopgen.readers.codes import ReadCode
from msopgen.readers.names import op_type_for
from msopgen.readers.onnx.dtypes import completed
from msopgen.readers.onnx.graph import Use, read_uses
from msopgen.readers.onnx.signature import definition
from msopgen.readers.tree import Draft, node_at, quoted


def onnx_drafts(path: Path, wanted: str | None) -> list[Draft]:
    """The types that ONNX does not define, and the `wanted` one whatever it is."""
    place = Place(str(path))
    by_type: dict[tuple[str, str], list[Use]] = {}
    for use in completed(read_uses(path)):
        by_type.setdefault((use.domain, use.op_type), []).append(use)
    names = {key: op_type_for(key[1]) for key in by_type}
    custom = {key for key, uses in by_type.items() if not uses[0].is_function and not uses[0].schema}
    word = (wanted or "").strip().lower()
    asked = {key for key in by_type if word in (key[1].lower(), names[key].lower(), "::".join(key).lower())}
    chosen = [key for key in by_type if key in custom or (key in asked and not asked & custom)]
    if wanted and not asked and not custom:
        help = did_you_mean(wanted, [op_type for _, op_type in by_type])
        raise failure(ReadCode.NO_DEFINITIONS, f"the model has no node of type {quoted(wanted)}", place, help)
    if not chosen:
        listed = ", ".join(quoted(op_type) for _, op_type in list(by_type)[:20]) or "it has no nodes"
        message = "every node of the model is a standard operator, or a function that the model defines"
        raise failure(ReadCode.NO_DEFINITIONS, message, place, f"pick one with `-op`: {listed}")
    counts = Counter(names[key] for key in chosen)
    drafts = []
    for key in chosen:
        # One type in two domains is two operators.
        alias = "::".join(key) if counts[names[key]] > 1 or "::".join(key).lower() == word else key[1]
        name = op_type_for(alias) if counts[names[key]] > 1 else names[key]
        build = partial(definition, node_at(place, name), by_type[key])
        drafts.append(Draft(name, place, build, alias if alias != name else None, has_shape_function=key not in custom))
    return drafts
