"""What a graph leaves open. Each message ends with its subject, so that it is printed once for all operators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msopgen.diagnostics import Diagnostic, Report, Severity
from msopgen.model.operator import Operator
from msopgen.readers.codes import ReadCode
from msopgen.readers.tree import Node, printable

Shape = tuple[int | str | None, ...]  # a size may have a name, or be unknown


def gap(severity: Severity, statement: str, subject: str, help: str, name: Node, report: Report) -> None:
    message = f"{statement}: {subject}"
    report.extend(
        [Diagnostic(severity, ReadCode.MODEL_GAP, message, name.place, help, report.operator, subject=subject)]
    )


def note_derived(name: Node, report: Report) -> None:
    statement = (
        "nodes do not tell an operator's port names, dynamic ports, other dtypes or defaults, so review what is derived"
    )
    gap(Severity.NOTE, statement, f"`{name.value}`", "correct the definition before you write the kernel", name, report)


def warn_of_assumed(dtypes: Mapping[str, str], name: Node, report: Report) -> None:
    """`dtypes` are by port."""
    if dtypes:
        listed = ", ".join(f"`{name.value}.{port}` ({dtype})" for port, dtype in dtypes.items())
        help = "correct each `type` in the definition"
        gap(Severity.WARNING, "the graph does not give these dtypes, so they are assumed", listed, help, name, report)


def note_missing_rules(op: Operator, report: Report) -> None:
    outputs = [output for output in op.outputs if output.rule is None and not op.input(output.name)]
    for output in outputs:
        severity, statement = Severity.NOTE, "an output with no shape rule takes the shape of the first input"
        help = "if that is wrong, set its `infer_shape` in the definition, or in the project's `ops` folder"
        if op.rule_of(output).unknown:
            severity, statement = Severity.WARNING, "an output with no shape rule has an unknown rank"
            help = "`test` and `compile` need its `infer_shape` in `ops/`"
        subject = f"`{op.name}.{output.name}`"
        message = f"{statement}: {subject}"
        report.extend([Diagnostic(severity, ReadCode.NO_SHAPE_RULE, message, op.place, help, op.name, subject=subject)])


def observed_rule(
    output: str, seen: Sequence[Shape | None], inputs: Mapping[str, Sequence[Shape | None]], name: Node, report: Report
) -> str | None:
    """The input whose shape the output has in every node, or `unknown()` where the graph shows none.

    `seen` and each of the `inputs` have a shape for each node.
    """
    shapes = {index: shape for index, shape in enumerate(seen) if shape is not None}
    for position, (port, own) in enumerate(inputs.items()):
        given = [own[index] for index in shapes]
        if position == 0 and shapes and all(map(_is_alike, given, shapes.values())):
            return None  # the usual assumption, which is marked as one
        if shapes and given == list(shapes.values()) and all(None not in shape for shape in shapes.values()):
            statement = "an output that has an input's shape in every node gets that as its rule"
            help = "correct its `infer_shape` if that is by chance"
            gap(Severity.NOTE, statement, f"`{name.value}.{output}` (as `{port}`)", help, name, report)
            return port
    subject = f"`{name.value}.{output}`"
    if shapes:
        dims = ("?" if dim is None else str(dim) for dim in next(iter(shapes.values())))
        subject += f" ([{printable(', '.join(dims), 60)}])"
    statement = "an output whose shape no input is known to have gets the rule `unknown()`"
    gap(Severity.WARNING, statement, subject, "write its `infer_shape`", name, report)
    return "unknown()"


def _is_alike(a: Shape | None, b: Shape) -> bool:
    """Equal, though the size of a batch may be open."""
    return a == b and None not in (b[1:] or b)
