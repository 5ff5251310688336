"""What every binding builds on: the host runtime, and a source per operator that registers its signature there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from msopgen.locations import CLIENT, RUNTIME
from msopgen.model.files import File
from msopgen.model.operator import Attribute, AttrKind, Group, Operator, Tensor
from msopgen.model.rules import Rule, Symbol
from msopgen.model.settings import Entry
from msopgen.spelling import aicpu, cpp, cpp_rules, ge, host
from msopgen.targets.base import Context, Target
from msopgen.targets.rule_headers import rule_headers

FOLDER = "bindings/host"
# Which member of `Value` holds a kind's items, after its `kind`.
_MEMBERS = {AttrKind.FLOAT: 1, AttrKind.STRING: 2, AttrKind.LIST_INT: 3}
_identifiers = partial(cpp.identifiers, taken=("scope", "rules", "std", "int64_t", "DataType"))


class _Output(NamedTuple):
    tensor: Tensor
    rule: Rule
    declarations: list[str]
    expression: str


class _Scope(NamedTuple):
    op: Operator

    def input(self, tensor: Tensor, symbol: Symbol | None, paired: bool) -> str:
        methods = {Symbol.TENSORS: "ShapesOf", Symbol.VALUES: "ContentsOf", Symbol.PRESENT: "Has"}
        return f"scope.{methods.get(symbol or Symbol.INPUT, 'ShapeOf')}({_input_index(self.op, tensor)})"

    def attribute(self, attr: Attribute) -> str:
        return f"scope.Attr<{aicpu.attr_type(attr.kind)}>({cpp.string(attr.name)})"


def signature(op: Operator, context: Context) -> File:
    scope = _Scope(op)
    outputs = []
    for tensor in op.outputs:
        rule = op.rule_of(tensor)
        variables = cpp_rules.Variables(op, scope, [rule.tree], (), _identifiers)
        outputs.append(_Output(tensor, rule, variables.declarations(), variables.spell(rule.tree)))
    checks = cpp_rules.requirements(op, scope, set(Symbol), _identifiers, "scope")
    # Indented for its place in the table.
    body = "".join(f"\n  {line}" for line in checks).replace("\n", "\n" + " " * 8)
    stem = context.settings.stem(op)
    return context.file(
        f"{FOLDER}/{stem}_signature.cc",
        "host_binding/signature.cc.j2",
        op=op,
        stem=stem,
        outputs=outputs,
        counts_ports=ge.needs_port_counts(op),
        tables={
            "inputs": [_port(tensor) for tensor in op.inputs],
            "outputs": [_output(op, output, number) for number, output in enumerate(outputs)],
            "groups": [_group(op, group) for group in op.groups],
            "attrs": [_attr(attr, scope) for attr in op.attrs],
            "requirements": [[f"[](const Scope& scope) {{{body}\n        }}"]] if checks else [],
        },
    )


def _input_index(op: Operator, tensor: Tensor | None) -> int:
    return -1 if tensor is None else op.inputs.index(tensor)


def _text(name: str | None) -> str:
    return "nullptr" if name is None else cpp.string(name)


def _flag(value: object) -> str:
    return aicpu.literal(bool(value))


def _port(tensor: Tensor) -> list[str]:
    return [_text(tensor.name), f"k{tensor.presence.value.title()}", _text(tensor.count)]


def _output(op: Operator, output: _Output, number: int) -> list[str]:
    tensor, rule = output.tensor, output.rule
    overwritten = _input_index(op, op.input(tensor.name))
    flags = (_flag(tensor.rule), _flag(rule.bounded))
    # A long rule that was derived is in terms that the user never wrote.
    text = "that of its formula" if op.compute and rule.derived and len(rule.text) > 40 else rule.text
    return [*_port(tensor), str(overwritten), *flags, _text(text), f"OutputShape{number}"]


def _group(op: Operator, group: Group) -> list[str]:
    first = op.ports[group.ports[0]]
    follows = _input_index(op, op.dtype_source(group))
    rows = "{" + ", ".join(map(aicpu.literal, group.rows)) + "}"
    selector = group.selector.name if group.selector else None
    return [aicpu.literal(group.ports), rows, _text(selector), _flag(first.mixed), str(follows)]


def _attr(attr: Attribute, scope: _Scope) -> list[str]:
    members = ["{}"] * 4
    if not attr.required and attr.default is not None:
        default = aicpu.literal(attr.default)
        members[_MEMBERS.get(attr.kind.element, 0)] = default if attr.kind.is_list else f"{{{default}}}"
    limits = " ".join(cpp_rules.limits(attr, scope.attribute(attr), aicpu.literal, "scope"))
    check = f"[](const Scope& scope) {{ {limits} }}" if limits else "nullptr"
    return [_text(attr.name), _flag(attr.required), f"{{{host.kind(attr.kind)}, {', '.join(members)}}}", check]


def client(path: str) -> File:
    """The C interface for Python, which a binding's package carries so as not to need msopgen."""
    return File(path, CLIENT.read_text(encoding="utf-8"))


def _files(entry: Entry, context: Context) -> Iterator[File]:
    yield signature(entry.op, context)


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    yield context.file(f"{FOLDER}/CMakeLists.txt", "host_binding/CMakeLists.txt")
    yield from rule_headers(f"{FOLDER}/runtime", context)
    for path in [*sorted(RUNTIME.rglob("*.h")), RUNTIME / "runtime.cc"]:
        yield File(f"{FOLDER}/runtime/{path.relative_to(RUNTIME).as_posix()}", path.read_text(encoding="utf-8"))


TARGET = Target(files=_files, shared=_shared)
