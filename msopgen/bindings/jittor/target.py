"""A Python package that calls the kernels from Jittor, with a file per operator for the user's CUDA code."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msopgen.bindings.jittor import spelling as jittor
from msopgen.bindings.limits import Obstacle, report_limits, usable_rows
from msopgen.diagnostics import Report
from msopgen.model.files import File
from msopgen.model.operator import Attribute, Gradient, GradientInput, Operator
from msopgen.model.settings import Entry
from msopgen.spelling import aicpu, host, python
from msopgen.targets.base import Context, Target
from msopgen.targets.host_binding import client

# A package called `jittor` would hide the real one.
FOLDER = "bindings/jittor/jittor_ops"
_PACKAGE = (
    *("__init__.py", "_autograd.py", "_cuda.py", "_library.py", "_numpy_version.py", "_operator.py", "_operators.py"),
    *("_signature.py", "_values.py", "run_kernel.h"),
)
_WIDTH = 120
_LONG_DTYPES = 50  # characters, beyond which a list of dtypes gets a name


def _obstacles(op: Operator) -> list[Obstacle]:
    """Unlike the other frameworks, Jittor lets a caller state a shape or a count that the definition leaves open."""
    found = []
    for group in op.groups:
        can_be_omitted = all(index < len(op.inputs) and op.ports[index].optional for index in group.ports)
        if not can_be_omitted and not usable_rows(group, jittor.DTYPES):
            lacking = {dtype.value: None for row in group.rows for dtype in row if dtype not in jittor.DTYPES}
            found.append((f"it lacks {', '.join(lacking)}", "add a combination of dtypes that it has"))
    return found


def _check(entry: Entry, context: Context, report: Report) -> None:
    report_limits(entry.op, "Jittor", jittor.DTYPES, _obstacles(entry.op), report)


def _files(entry: Entry, context: Context) -> Iterator[File]:
    op = entry.op
    if _obstacles(op):
        return
    stem = context.settings.stem(op)
    function = host.function_name(stem)
    inputs, attrs = host.parameters(op)
    columns = [_dtypes(op, index) for index in range(len(op.inputs))]
    long = dict.fromkeys(column for column in columns if len(column) > _LONG_DTYPES)
    constants = {column: f"DTYPES_{number}" for number, column in enumerate(long, 1)}
    tables = {
        "inputs": [_port(op, index, constants.get(column, column)) for index, column in enumerate(columns)],
        "outputs": [_port(op, index) for index in range(len(op.inputs), len(op.ports))],
        "attrs": [_attr(attr) for attr in op.attrs],
        "by_value": [str(op.inputs.index(tensor)) for tensor in op.value_inputs],
    }
    given = ", ".join(f"{python.string(attr.name)}: {name}" for name, attr in attrs.items())
    bound = [f"[{', '.join(inputs)}]", f"{{{given}}}", *host.EXTRAS]
    yield context.file(
        f"{FOLDER}/{stem}_op.py",
        "jittor_binding/op.py.j2",
        python=python,
        op=op,
        stem=stem,
        function=function,
        signature=python.string(aicpu.signature(op)),
        imports=[name for name, used in (("Attr", op.attrs), ("Gradient", op.gradient), ("Port", op.ports)) if used],
        constants={name: _bracketed(column[1:-1].split(", "), 0, len(name) + 3) for column, name in constants.items()},
        tables=tables,
        gradient=op.gradient and _gradient(op, op.gradient),
        parameters=_bracketed(_parameters(op), 4, len("def bind:")),
        bound=_bracketed(bound, 8, len("return ")),
    )
    yield context.file(f"{FOLDER}/{stem}_cuda.py", "jittor_binding/cuda.py.j2", op=op, function=function)


def _bracketed(items: Sequence[str], indent: int, beside: int) -> str:
    """On one line if that fits next to `beside` other characters, and otherwise on a line each."""
    line = f"({', '.join(items)})"
    if indent + beside + len(line) <= _WIDTH:
        return line
    return "(\n" + "".join(f"{' ' * indent}    {item},\n" for item in items) + " " * indent + ")"


def _dtypes(op: Operator, index: int) -> str:
    group = op.group_of(index)
    return python.literal(tuple(row[group.ports.index(index)] for row in usable_rows(group, jittor.DTYPES)))


def _port(op: Operator, index: int, dtypes: str | None = None) -> str:
    """Only an input has `dtypes`."""
    tensor, group = op.ports[index], op.group_of(index)
    fields = [python.string(tensor.name)]
    if dtypes:
        fields.append(dtypes)
        fields += [] if tensor.mixed else [f"group={op.groups.index(group)}"]
        fields += ["written=True"] if op.writes(tensor) else []
    fields += ["dynamic=True"] if tensor.dynamic else []
    links = {"count": tensor.count, "selector": group.selector and group.selector.name}
    fields += [f"{field}={python.string(name)}" for field, name in links.items() if name]
    return "Port" + _bracketed(fields, 8, len("Port,"))


def _attr(attr: Attribute) -> str:
    default = [] if attr.required else [python.literal(attr.default)]
    return "Attr" + _bracketed([python.string(attr.name), python.string(attr.kind.value), *default], 8, len("Attr,"))


def _gradient(op: Operator, gradient: Gradient) -> str:
    inputs, outputs = [tensor.name for tensor in op.inputs], [tensor.name for tensor in op.outputs]

    def source(item: GradientInput) -> Any:
        if item.name in inputs and not item.is_gradient:
            return ("input", inputs.index(item.name))
        return ("grad" if item.is_gradient else "output", outputs.index(item.name))

    reads = python.literal(tuple(map(source, gradient.inputs)))
    gives = python.literal(tuple(map(inputs.index, gradient.outputs)))
    fields = [python.string(gradient.op), f"reads={reads}", f"gives={gives}"]
    return "Gradient" + _bracketed(fields, 4, len("gradient = Gradient"))


def _parameters(op: Operator) -> list[str]:
    """None leaves a value to the runtime, which also reports a required one that Python lets a caller omit."""
    inputs, attrs = host.parameters(op)
    defaults = {name: "None" if tensor.optional else "" for name, tensor in inputs.items()}
    for name, attr in attrs.items():
        # The dtype of a tensor outranks the default of the attribute that selects it.
        selects = any(group.selector is attr for group in op.groups)
        defaults[name] = "None" if selects else "" if attr.required else python.literal(attr.default)
    parameters: list[str] = []
    for name, default in defaults.items():
        follows_default = bool(parameters) and "=" in parameters[-1]
        parameters.append(f"{name}={default or None}" if default or follows_default else name)
    return [*parameters, "*", *(f"{name}=None" for name in host.EXTRAS)]


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    yield client(f"{FOLDER}/_client.py")
    for name in _PACKAGE:
        yield context.file(f"{FOLDER}/{name}", f"jittor_binding/package/{name}")
    yield context.file(
        f"{FOLDER}/_dtypes.py", "jittor_binding/dtypes.py.j2", held=jittor.DTYPES, codes=aicpu.CODES, kinds=host.KINDS
    )


TARGET = Target(check=_check, files=_files, shared=_shared)
