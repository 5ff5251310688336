"""A first definition to edit: z = x + alpha * y."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from msopgen.diagnostics import Diagnostic, Place, Severity, UsageError
from msopgen.expr.typer import parse_rule, scope_of
from msopgen.model.dtypes import DEFAULT_FORMAT, DType
from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor
from msopgen.project.convert import Written, extension_of
from msopgen.readers import names
from msopgen.readers.tree import Invalid, node_at
from msopgen.workspace.single_file import write_file
from msopgen.writers import WRITERS

_FALLBACK_NAME = "ScaleAdd"
_REGISTER_OP_EXTENSIONS = (".txt", ".cc", ".cpp", ".h")
_REGISTER_OP = """\
REGISTER_OP("{name}")
    .Input("x: T")
    .Input("y: T")
    .Output("z: T")
    .Attr("T: {{half, float}}")
    .Attr("alpha: float = 1.0")
    .SetShapeFn(shape_inference::BroadcastBinaryOpShapeFn)
    .Doc(R"doc(
Computes z = x + alpha * y.

alpha: The factor of y.
)doc");
"""


def write_starter(path: Path, *, operator: str | None = None, force: bool = False, dry_run: bool = False) -> Written:
    """The OpType is `operator`, or comes from the file's name. Raises MsopgenError."""
    extension = extension_of(path, (*WRITERS, *_REGISTER_OP_EXTENSIONS))
    name = _name_from(path) if operator is None else _checked(operator)
    content = WRITERS[extension]([_starter(name)]) if extension in WRITERS else _REGISTER_OP.format(name=name).encode()
    return Written(write_file(path, content, replace=force, dry_run=dry_run), content, (name,))


def _checked(name: str) -> str:
    try:
        return names.op_type(node_at(Place("-op"), name))
    except Invalid as problem:
        raise UsageError([Diagnostic(Severity.ERROR, problem.code, problem.message, help=problem.help)]) from None


def _name_from(path: Path) -> str:
    try:
        return _checked(names.camel_case(path.stem))
    except UsageError:
        return _FALLBACK_NAME


def _starter(name: str) -> Operator:
    x = Tensor("x", (DType.FLOAT16, DType.FLOAT32), (DEFAULT_FORMAT,) * 2)
    inputs = (x, replace(x, name="y"))
    z = replace(x, name="z", rule=parse_rule("broadcast(x, y)", scope_of(inputs, ())))
    alpha = Attribute("alpha", AttrKind.FLOAT, required=False, default=1.0, doc="The factor of y.")
    return Operator(name, inputs, (z,), (alpha,), doc="Computes z = x + alpha * y.")
