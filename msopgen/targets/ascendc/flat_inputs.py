"""`requires` as tiling can check it. The aclnn API passes an input that is read by value as a flat array.

So tiling knows such an input's number of elements, and not its shape. A graph's inference checks the shape itself.
"""

from __future__ import annotations

from dataclasses import replace

from msopgen.model.operator import Operator
from msopgen.model.rules import UNKNOWN, Call, Name, Node, Part, Sort, Symbol


def with_flat_inputs(op: Operator) -> Operator:
    flat = {tensor.name for tensor in op.value_inputs}
    parts: dict[str, Part] = {}

    def is_flat(node: Node) -> bool:
        if isinstance(node, Call) and node.function == "given":  # around an input that may be absent
            return is_flat(node.args[1])
        return isinstance(node, Name) and node.name in flat and node.symbol in (Symbol.INPUT, Symbol.OPTIONAL_INPUT)

    def rewritten(node: Node) -> Node:
        if isinstance(node, Name) and node.symbol is Symbol.PART:
            return replace(node, tree=parts[node.name].tree)
        if is_flat(node):
            return UNKNOWN.tree
        if not isinstance(node, Call):
            return node
        if node.function == "numel" and is_flat(node.args[0]):
            return node
        undecided = replace(node, args=tuple(map(rewritten, node.args)))
        if node.function not in ("==", "!=") or not any(map(is_flat, node.args)):
            return undecided
        counts = tuple(rewritten(Call("numel", (side,), Sort.INT)) for side in node.args)
        return Call("and" if node.function == "==" else "or", (replace(node, args=counts), undecided), Sort.BOOL)

    if not flat:
        return op
    for part in op.lets:
        parts[part.name] = replace(part, tree=rewritten(part.tree))
    requires = tuple(replace(rule, tree=rewritten(rule.tree)) for rule in op.requires)
    return replace(op, lets=tuple(parts.values()), requires=requires)
