"""The node types of an ONNX model: their counts, and their definitions."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from msopgen.diagnostics import Place, Report
from msopgen.readers.models.choice import chosen_drafts
from msopgen.readers.models.reading import NodeType, Wanted
from msopgen.readers.onnx.dtypes import completed
from msopgen.readers.onnx.graph import Use, load_structure, node_types, read_uses, schema_of
from msopgen.readers.onnx.signature import definition
from msopgen.readers.tree import Draft


def count_nodes(path: Path, report: Report) -> dict[NodeType, int]:
    counts = Counter(node_types(load_structure(path)))
    return {
        NodeType(name, domain, opset, not is_function and bool(schema_of(domain, name, opset)), is_function): count
        for (domain, name, opset, is_function), count in counts.items()
    }


def model_drafts(path: Path, wanted: Wanted, report: Report) -> list[Draft]:
    by_type: dict[tuple[str, str], list[Use]] = {}
    for use in completed(read_uses(path)):
        by_type.setdefault((use.domain, use.op_type), []).append(use)
    uses = {
        NodeType(name, domain, None, bool(found[0].schema), found[0].is_function): found
        for (domain, name), found in by_type.items()
    }
    return chosen_drafts(uses, wanted, Place(str(path)), lambda kind, name, own: definition(name, uses[kind], own))
