"""The PyTorch binding: one C++ adapter, a Python package that registers operators, and a module for each operator."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msopgen.bindings.limits import Obstacle, common_obstacles, report_limits
from msopgen.bindings.torch import spelling as torch
from msopgen.diagnostics import Report
from msopgen.expr import bodies
from msopgen.model.files import File
from msopgen.model.operator import Attribute, AttrKind, Gradient, Operator, Tensor
from msopgen.model.rules import Name, Node, Symbol, walk
from msopgen.model.settings import Entry
from msopgen.spelling import aicpu, ge, onnx, python, python_rules
from msopgen.targets.base import Context, Target
from msopgen.targets.host_binding import client

FOLDER = "bindings/torch"
_MODULES = ("autocast", "autograd", "definition", "dtypes", "export", "native", "registration", "rules", "tracing")
_SHARED = (
    *("CMakeLists.txt.j2", "adapter.cc", "python/operators/__init__.py"),
    *(f"python/{module}.py" for module in _MODULES),
)
_WIDTH = 100


def _obstacles(op: Operator) -> list[Obstacle]:
    found = list(common_obstacles(op, torch.DTYPES))
    for output in op.outputs:
        if output.dynamic and not output.count and not any(tensor.dynamic for tensor in op.inputs):
            found.append((f"nothing counts the tensors of `{output.name}`", "name an attribute in its `count`"))
    return found


def _check(entry: Entry, context: Context, report: Report) -> None:
    report_limits(entry.op, "PyTorch", torch.DTYPES, _obstacles(entry.op), report)


def _states_counts(op: Operator) -> bool:
    """Whether a node's flat lists of tensors could be shared out among the ports in several ways."""
    uneven = any(side and side[-1].optional and any(port.dynamic for port in side) for side in (op.inputs, op.outputs))
    return uneven or (ge.needs_port_counts(op) and any(port.dynamic for port in op.ports))


def _call(function: str, *args: str, **keywords: object) -> str:
    """A keyword that is None or False is the default. The others are expressions already."""
    stated = [f"{name}={value}" for name, value in keywords.items() if value not in (None, False)]
    return f"{function}({', '.join([*args, *stated])})"


def _quoted(text: str | None) -> str | None:
    return None if text is None else python.string(text)


def _wrapped(text: str) -> str:
    """A long string as several, each ending after a comma."""
    lines = [""]
    for part in text.replace(", ", ", \0").split("\0"):
        if lines[-1] and len(lines[-1]) + len(part) > _WIDTH:
            lines.append("")
        lines[-1] += part
    quoted = [python.string(line) for line in lines]
    return quoted[0] if len(lines) == 1 else "(\n" + "".join(f"        {line}\n" for line in quoted) + "    )"


class _Fields:
    """The arguments of `Operator` in the generated module."""

    def __init__(self, op: Operator) -> None:
        self._op = op
        self._inputs, self._attrs = torch.names(op)
        self._rules = [rule for rule in map(op.rule_of, op.outputs) if not rule.reads_values]
        names = dict.fromkeys(node for rule in self._rules for node in walk(rule.tree) if isinstance(node, Name))
        own = [name for name in names if name.symbol in (Symbol.PART, Symbol.LOCAL)]
        taken = ("a", "rules", "zip", *self._inputs.values(), *self._attrs.values())
        self._own = dict(zip(own, python.identifiers((name.name for name in own), taken), strict=True))

    def input(self, tensor: Tensor) -> str:
        name = python.string(self._inputs[tensor.name])
        by_value = tensor in self._op.shape_value_inputs
        return _call("Input", name, dynamic=tensor.dynamic, written=self._op.writes(tensor), by_value=by_value)

    def output(self, tensor: Tensor) -> str:
        rule, source = self._op.rule_of(tensor), torch.overwritten(self._op, tensor)
        return _call(
            "Output",
            python.string(tensor.name),
            shape="None" if rule.reads_values else self._function(rule.tree),
            dynamic=tensor.dynamic,
            overwrites=_quoted(self._inputs[source.name] if source else None),
        )

    def let(self) -> str | None:
        parts = [part for part in self._op.lets if part.reference in self._own]
        lines = (f"        {python.string(self._own[p.reference])}: {self._function(p.tree)},\n" for p in parts)
        return "{\n" + "".join(lines) + "    }" if parts else None

    def _function(self, tree: Node) -> str:
        return f"lambda a: {python_rules.expression(tree, self._variable)}"

    def _variable(self, name: Name) -> str:
        if name in self._own:
            return self._own[name] if name.symbol is Symbol.LOCAL else f"a.{self._own[name]}"
        variable = "a." + (self._attrs if name.symbol is Symbol.ATTRIBUTE else self._inputs)[name.name]
        return variable + {Symbol.TENSORS: ".every", Symbol.PRESENT: ".present"}.get(name.symbol or Symbol.INPUT, "")

    def attr(self, attr: Attribute) -> str:
        op, name = self._op, self._attrs[attr.name]
        default = torch.default(op, attr)
        counted = next(tensor for tensor in op.inputs if tensor.count == attr.name) if op.is_implied(attr) else None
        return _call(
            "Attr",
            python.string(name),
            python.string(attr.kind.value),
            default=None if default is None else python.literal(default, torch.DTYPES.__getitem__, lists=True),
            known_as=_quoted(None if name == attr.name else attr.name),
            counts=_quoted(self._inputs[counted.name] if counted else None),
        )

    def gradient(self, gradient: Gradient) -> str:
        inputs = [
            ("grad", name)
            if is_gradient
            else ("input", self._inputs[name])
            if name in self._inputs
            else ("output", name)
            for name, is_gradient in gradient.inputs
        ]
        return _call(
            "Gradient",
            python.string(gradient.op),
            inputs=f"[{', '.join(map(python.literal, inputs))}]",
            outputs=python.literal(tuple(self._inputs[name] for name in gradient.outputs), lists=True),
        )

    def node(self, vendor: str) -> str:
        domain, name, opsets = onnx.exported_as(self._op, vendor)
        return _call("Node", *map(python.string, (domain, name)), opsets=opsets, port_counts=_states_counts(self._op))


def _files(entry: Entry, context: Context) -> Iterator[File]:
    op, stem = entry.op, context.settings.stem(entry.op)
    if _obstacles(op):
        return
    spell, flat_schema = _Fields(op), torch.flat_schema(op)
    outputs = [spell.output(tensor) for tensor in op.outputs]
    fields = {
        "name": python.string(torch.function_name(stem)),
        "doc": _wrapped(op.doc.replace("\0", " ")) if op.doc else None,
        "schema": _wrapped(torch.schema(op)),
        "flat_schema": _wrapped(flat_schema) if flat_schema else None,
        "inputs": [spell.input(tensor) for tensor in op.inputs],
        "outputs": outputs,
        "attrs": [spell.attr(attr) for attr in op.attrs],
        "let": spell.let(),
        "gradient": spell.gradient(op.gradient) if op.gradient else None,
        "onnx": spell.node(context.settings.vendor),
    }
    classes = {"Attr": op.attrs, "Gradient": op.gradient, "Input": op.inputs, "Output": op.outputs}
    yield context.file(
        f"{FOLDER}/python/operators/{stem}_op.py",
        "torch_binding/operator.py.j2",
        op=op,
        stem=stem,
        signature=python.string(aicpu.signature(op)),
        fields={name: value for name, value in fields.items() if value is not None},
        imports=sorted(["Node", "Operator", *(name for name, used in classes.items() if used)]),
        uses_torch=any(attr.kind.element is AttrKind.TYPE and torch.default(op, attr) for attr in op.attrs),
        uses_rules=any(re.search(r"(?<![.\w])rules\.", output) for output in (*outputs, spell.let() or "")),
    )


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    namespace = torch.namespace(context.settings.vendor)
    yield context.file(f"{FOLDER}/python/__init__.py", "torch_binding/python/__init__.py.j2", namespace=namespace)
    codes = {name.split(".")[1]: (dtype.code, onnx.ELEMENT_TYPES.get(dtype)) for dtype, name in torch.DTYPES.items()}
    yield context.file(f"{FOLDER}/python/codes.py", "torch_binding/python/codes.py.j2", codes=codes)
    yield File(f"{FOLDER}/python/bodies.py", Path(bodies.__file__).read_text(encoding="utf-8"))
    yield client(f"{FOLDER}/python/client.py")
    for name in _SHARED:
        yield context.file(f"{FOLDER}/{name.removesuffix('.j2')}", f"torch_binding/{name}")


TARGET = Target(check=_check, files=_files, shared=_shared)
