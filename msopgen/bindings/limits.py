"""What a framework cannot run. Such an operator is left out of that binding, and still generated for CANN."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from msopgen.diagnostics import Code, Report
from msopgen.model.dtypes import DType
from msopgen.model.operator import Group, Operator
from msopgen.model.rules import calls


class BindingCode(Code):
    NOT_BOUND = "A framework cannot run the operator, so its binding leaves it out."
    DTYPE_NOT_BOUND = "A framework lacks some of the operator's dtypes, so its binding offers only the others."
    PARTLY_BOUND = "A framework runs the operator, but with a restriction."


Obstacle = tuple[str, str]  # a reason, and its remedy


def usable_rows(group: Group, dtypes: Collection[DType]) -> list[tuple[DType, ...]]:
    return [row for row in group.rows if all(dtype in dtypes for dtype in row)]


def common_obstacles(op: Operator, dtypes: Collection[DType], *, needs_rules: bool = True) -> Iterator[Obstacle]:
    for group in op.groups:
        if not usable_rows(group, dtypes):
            lacking = _listed({dtype: None for row in group.rows for dtype in row if dtype not in dtypes})
            yield f"it lacks {lacking}", "add a combination of dtypes that it has"
    for output in op.outputs if needs_rules else ():
        if op.rule_of(output).unknown and not calls(op.rule_of(output).tree, "if"):
            remedy = "give it an `infer_shape` rule; `[at_most(n)]` serves a size that depends on the data"
            yield f"the shape of `{output.name}` is unknown", remedy


def report_limits(
    op: Operator, framework: str, dtypes: Collection[DType], obstacles: list[Obstacle], report: Report
) -> None:
    for reason, remedy in obstacles:
        report.warning(BindingCode.NOT_BOUND, f"{framework} cannot run `{op.name}`: {reason}", op.place, remedy)
    lacking = {dtype: None for tensor in op.ports for dtype in tensor.dtypes if dtype not in dtypes}
    if lacking and not obstacles:
        message = f"{framework} lacks {_listed(lacking)}, so there `{op.name}` takes only its other dtypes"
        report.note(BindingCode.DTYPE_NOT_BOUND, message, op.place)


def _listed(dtypes: Collection[DType]) -> str:
    return ", ".join(dtype.value for dtype in dtypes)
