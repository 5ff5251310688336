"""The node types of a TensorFlow model: their counts, and their definitions."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msopgen.diagnostics import Place, Report, failure
from msopgen.readers.codes import ReadCode
from msopgen.readers.models.choice import chosen_drafts
from msopgen.readers.models.reading import NodeType, Wanted
from msopgen.readers.tf.graph import Scope, scopes
from msopgen.readers.tf.messages import load
from msopgen.readers.tree import Draft, Node, quoted
from msopgen.spelling import tensorflow


def count_nodes(path: Path, report: Report) -> dict[NodeType, int]:
    return {kind: len(found) for kind, found in _by_type(load(path, report), path).items()}


def model_drafts(path: Path, wanted: Wanted, report: Report) -> list[Draft]:
    from msopgen.readers.tf.model_signature import model_definition

    metas = load(path, report)
    uses = _by_type(metas, path)
    declared = {op.name: op for meta in metas for op in meta.meta_info_def.stripped_op_list.op}

    def build(kind: NodeType, name: Node, own: Report) -> Node | None:
        return model_definition(name, kind.name, uses[kind], declared.get(kind.name), own)

    return chosen_drafts(uses, wanted, Place(str(path)), build)


def _by_type(metas: Sequence[Any], path: Path) -> dict[NodeType, list[tuple[Scope, Any]]]:
    """A node that calls a function by its name is no operator, and TensorFlow expands it."""
    found: dict[str, list[tuple[Scope, Any]]] = {}
    for scope in (scope for meta in metas for scope in scopes(meta)):
        for node in scope.nodes:
            if node.op not in scope.functions:
                found.setdefault(node.op, []).append((scope, node))
    if "" in found:
        message = f"the node {quoted(found[''][0][1].name)} has no `op`, so this is no TensorFlow model, or is damaged"
        raise failure(ReadCode.WRONG_FILE_KIND, message, Place(str(path)), "export or copy it again")
    return {NodeType(name, is_standard=tensorflow.is_standard(name)): uses for name, uses in found.items()}
