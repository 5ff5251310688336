"""The key `test`: a reference from a library, and the shapes to try."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msopgen.diagnostics import Report, did_you_mean
from msopgen.model.operator import Operator
from msopgen.model.task import ANY_MORE, MODULES, Form, Task, library_call
from msopgen.readers import scalars, values
from msopgen.readers.codes import ReadCode
from msopgen.readers.fields import Fields, Keys
from msopgen.readers.tree import Invalid, Node, quoted
from msopgen.syntax.text import tidy

TASK_KEYS = Keys(("reference", "shapes", "sizes"), strict=True)
SIZE = r"[A-Za-z][A-Za-z0-9_]{0,31}"
_MOST_FORMS, _MOST_AXES, _MOST_SIZES = 16, 8, 64
_FORM = re.compile(rf"[(\[]((?:\.\.\.,)?(?:(?:{SIZE}|[0-9]{{1,9}}),?\b){{0,{_MOST_AXES}}}),?[)\]][,;]?")


def forms_in(text: str) -> tuple[Form, ...]:
    """From `(N), (N, N2)`, `[..., H, W]` or, for a list of tensors, `[(N, 3)...]`. Empty if there is anything else."""
    text = re.sub(r"\s+", "", tidy(text))[:2000]
    text = re.sub(r"^\[(\(.*\)),?\.\.\.\]$", r"\1", text)
    found = [] if _FORM.sub("", text) else _FORM.findall(text)
    forms = tuple(tuple(filter(None, form.split(","))) for form in found)
    return forms if len(forms) <= _MOST_FORMS and (ANY_MORE,) not in forms else ()


def read_task(node: Node, op: Operator, report: Report) -> Task:
    fields, names = Fields(node, TASK_KEYS, "`test`", report), [tensor.name for tensor in op.inputs]
    return Task(
        fields.get("reference", lambda value: _reference(value, names, [attr.name for attr in op.attrs])),
        fields.get("shapes", lambda value: tuple(_forms(*item, names) for item in _entries(value))) or (),
        fields.get("sizes", lambda value: tuple(_size(*item) for item in _entries(value, _MOST_SIZES))) or (),
    )


def _reference(node: Node, inputs: Sequence[str], attrs: Sequence[str]) -> str:
    if not (call := library_call(scalars.word(node))):
        remedy = f"name one that computes, in {', '.join(MODULES)}"
        raise scalars.expected("a function's dotted name, or a call as in `torch.sub(b, a)`", node, remedy)
    if misfit := call.misfit(inputs, attrs):
        message, remedy = f"{quoted(str(call))} does not fit: {misfit}", "give it every input, by its name"
        raise Invalid(ReadCode.UNKNOWN_REFERENCE, message, node.place, remedy)
    return str(call)


def _entries(node: Node, most: int | None = None) -> list[tuple[str, Node]]:
    if not isinstance(node.value, dict) or len(node.value) > (most or len(node.value)):
        help = 'write as in `shapes: {x: "(N), (M, N)"}` and `sizes: {N: [1, 1000]}`'
        raise scalars.expected(f"at most {most} names with values" if most else "names with values", node, help)
    return list(node.value.items())


def _forms(name: str, node: Node, inputs: Sequence[str]) -> tuple[str, tuple[Form, ...]]:
    if name not in inputs:
        message = f"{quoted(name)} is not an input"
        raise Invalid(ReadCode.UNKNOWN_REFERENCE, message, node.key_place, did_you_mean(name, inputs))
    if forms := forms_in(node.value) if isinstance(node.value, str) else ():
        return name, forms
    raise scalars.expected("shapes", node, 'write them in quotes, as in `"(N), (M, N)"` or `"(..., H, W)"`')


def _size(name: str, node: Node) -> tuple[str, int, int]:
    bounds = [scalars.integer(item) for item in values.items(node)]
    if not re.fullmatch(SIZE, name) or len(bounds) != 2 or not 0 <= bounds[0] <= bounds[1]:
        raise scalars.expected("a size's least and greatest value", node, "write them as in `N: [1, 1000]`")
    return name, bounds[0], bounds[1]
