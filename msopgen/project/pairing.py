"""Changes that would pair things anew by their position. Each is valid as it stands, and computes something else."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from msopgen.diagnostics import Place
from msopgen.model.operator import Operator
from msopgen.project.codes import ProjectCode
from msopgen.workspace.changes import OnConflict
from msopgen.workspace.plan import Plan
from msopgen.workspace.state import Bases

# CANN's calls that take the position of a port or an attribute, as a number or a named constant.
_POSITION = r"\s*\(\s*(\d+|\w*[A-Z]\w*)\b"
_LOOK_UPS = {
    "input": re.compile(rf"\b(?:Input|(?:Get|Mutable)(?:Optional|Required|Dynamic|Ir)?Input\w*){_POSITION}"),
    "output": re.compile(rf"\b(?:Output|(?:Get|Set|Mutable)(?:Required|Dynamic|Ir)?Output\w*){_POSITION}"),
    "attribute": re.compile(rf"\bGet(?:Int|Float|Bool|Str|List\w+|AttrPointer\s*<[^()]*>){_POSITION}"),
}


def check_gradient_order(op: Operator, was: Operator, backward: Operator, backward_was: Operator, plan: Plan) -> None:
    """`gradient` lists what each port of `backward` gets. If those ports have moved, the lists must move with them."""
    if not (op.gradient and was.gradient) or op.gradient.derived:
        return
    passed, passed_before = (
        [f"grad({item.name})" if item.is_gradient else item.name for item in gradient.inputs]
        for gradient in (op.gradient, was.gradient)
    )
    sides = (
        ("input", "inputs", passed, passed_before),
        ("output", "outputs", list(op.gradient.outputs), list(was.gradient.outputs)),
    )
    for side, key, items, items_before in sides:
        names, paired = _names(backward, side), dict(zip(_names(backward_was, side), items_before, strict=False))
        for name, item, item_before in zip(names, items, items_before, strict=False):
            if item == item_before and paired.get(name, item) != item:
                message = (
                    f"{side} `{name}` of `{backward.name}` has moved, so the `gradient` of `{op.name}` "
                    f"now pairs it with `{item}` in place of `{paired[name]}`"
                )
                listed = ", ".join(paired.get(name, "…") for name in names)
                _stop(plan, message, op.place, f"write `{key}: [{listed}]` there; if the new pairs are meant,")
                break


def check_look_ups(op: Operator, was: Operator, bases: Bases, plan: Plan) -> None:
    """Generated lines follow a port to its new position. The user's own lines do not."""
    for side, pattern in _LOOK_UPS.items():
        before, after = _names(was, side), _names(op, side)
        # A name that is replaced where it stood has only been renamed.
        changed = {
            index: name
            for index, name in enumerate(before)
            if after[index : index + 1] not in ([], [name]) and (name in after or after[index] in before)
        }
        for path, base in bases.items() if changed else ():
            for number, line in _own_lines(plan.tree.text(path), base):
                for word in pattern.findall(line):
                    index = int(word) if word.isdecimal() else None if word in base else min(changed)
                    if index is not None and index in changed:
                        message = (
                            f"this line of yours takes an {side} by its position, "
                            f"and {side} {index} changes from `{changed[index]}` to `{after[index]}`"
                        )
                        _stop(
                            plan, message, plan.tree.place(path, number), "restore the order; or correct the line, and"
                        )


def unstated_pairing(merged: Operator, mine: Operator, new: Operator) -> str | None:
    """A pair that only the merge of two definitions has, as when one reorders dtypes and the other adds a port."""
    stated = [_pairs(op) for op in (mine, new)]
    for lists, pairs in _pairs(merged).items():
        known = [side[lists] for side in stated if lists in side]
        if known and (extra := sorted(pairs.difference(*known))):
            (first, second), (one, other) = lists, extra[0]
            return f"they would pair {one} for {first} with {other} for {second}, which neither states"
    return None


def _pairs(op: Operator) -> dict[tuple[str, str], set[tuple[str, str]]]:
    """For every two lists that vary together, the items at equal positions."""
    found: dict[tuple[str, str], set[tuple[str, str]]] = {}
    for group in op.groups:
        lists: dict[str, Sequence[str]] = {}
        for index in group.ports:
            tensor = op.ports[index]
            label = f"{'input' if index < len(op.inputs) else 'output'} `{tensor.name}`"
            lists |= {label: [dtype.value for dtype in tensor.dtypes], f"the format of {label}": tensor.formats}
        varying = sorted(label for label, items in lists.items() if len(set(items)) > 1)
        found |= {(a, b): set(zip(lists[a], lists[b], strict=True)) for a, b in combinations(varying, 2)}
    return found


def _names(op: Operator, side: str) -> list[str]:
    if side == "attribute":
        return [attr.name for attr in op.attrs]
    return [tensor.name for tensor in (op.inputs if side == "input" else op.outputs)]


def _own_lines(text: str, base: str) -> Iterator[tuple[int, str]]:
    generated = "".join(base.split())
    for number, line in enumerate(text.split("\n"), 1):
        code = line.partition("//")[0]
        if "".join(code.split()) not in generated:
            yield number, code


def _stop(plan: Plan, message: str, place: Place | None, remedy: str) -> None:
    if plan.on_conflict is OnConflict.KEEP:
        plan.report.warning(ProjectCode.POSITIONS_CHANGED, message, place)
    else:
        plan.report.error(
            ProjectCode.POSITIONS_CHANGED, message, place, f"{remedy} run again with `--on-conflict keep`"
        )
