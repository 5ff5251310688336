"""What every binding builds on: the host runtime, and a source per operator that registers its signature there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msopgen.locations import RUNTIME
from msopgen.model.files import File
from msopgen.model.operator import Attribute, AttrKind, Group, Operator, Tensor
from msopgen.model.rules import Name, Rule, Symbol
from msopgen.model.settings import Entry
from msopgen.spelling import aicpu, cpp, cpp_rules, ge, host
from msopgen.targets.base import Context, Target

FOLDER = "bindings/host"
_GETTERS = {Symbol.INT: "Int", Symbol.BOOL: "Bool", Symbol.LIST_INT: "Ints"}
# Which member of `Value` holds a kind's items, after its `kind`.
_MEMBERS = {AttrKind.FLOAT: 1, AttrKind.STRING: 2, AttrKind.LIST_INT: 3}


class _Output(NamedTuple):
    tensor: Tensor
    rule: Rule
    expression: str


def signature(op: Operator, context: Context) -> File:
    rules = [op.rule_of(tensor) for tensor in op.outputs]
    outputs = [
        _Output(tensor, rule, cpp_rules.expression(rule, {name: _variable(op, name) for name in rule.names}))
        for tensor, rule in zip(op.outputs, rules, strict=True)
    ]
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
            "attrs": [_attr(attr) for attr in op.attrs],
        },
    )


def _input_index(op: Operator, tensor: Tensor | None) -> int:
    return -1 if tensor is None else op.inputs.index(tensor)


def _variable(op: Operator, name: Name) -> str:
    if name.symbol in _GETTERS:
        return f"scope.{_GETTERS[name.symbol]}({cpp.string(name.name)})"
    return f"scope.{'Tensors' if name.symbol is Symbol.TENSORS else 'Input'}({_input_index(op, op.input(name.name))})"


def _text(name: str | None) -> str:
    return "nullptr" if name is None else cpp.string(name)


def _flag(value: object) -> str:
    return aicpu.literal(bool(value))


def _port(tensor: Tensor) -> list[str]:
    return [_text(tensor.name), f"k{tensor.presence.value.title()}", _text(tensor.count)]


def _output(op: Operator, output: _Output, number: int) -> list[str]:
    tensor, rule, _ = output
    overwritten = _input_index(op, op.input(tensor.name))
    flags = (_flag(tensor.rule), _flag(rule.bounded))
    return [*_port(tensor), str(overwritten), *flags, _text(rule.text), f"OutputShape{number}"]


def _group(op: Operator, group: Group) -> list[str]:
    first = op.ports[group.ports[0]]
    twins = (tensor for tensor in op.inputs if tensor.mixed and tensor.group == first.group and tensor is not first)
    follows = _input_index(op, next(twins, None) if first.mixed and group.ports[0] >= len(op.inputs) else None)
    rows = "{" + ", ".join(map(aicpu.literal, group.rows)) + "}"
    selector = group.selector.name if group.selector else None
    return [aicpu.literal(group.ports), rows, _text(selector), _flag(first.mixed), str(follows)]


def _attr(attr: Attribute) -> list[str]:
    members = ["{}"] * 4
    if not attr.required and attr.default is not None:
        default = aicpu.literal(attr.default)
        members[_MEMBERS.get(attr.kind.element, 0)] = default if attr.kind.is_list else f"{{{default}}}"
    return [_text(attr.name), _flag(attr.required), f"{{{host.kind(attr.kind)}, {', '.join(members)}}}"]


def _files(entry: Entry, context: Context) -> Iterator[File]:
    yield signature(entry.op, context)


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    yield context.file(f"{FOLDER}/CMakeLists.txt", "host_binding/CMakeLists.txt")
    yield context.file(f"{FOLDER}/runtime/shape_rules.h", "common/shape_rules.h")
    for path in [*sorted(RUNTIME.rglob("*.h")), RUNTIME / "runtime.cc"]:
        yield File(f"{FOLDER}/runtime/{path.relative_to(RUNTIME).as_posix()}", path.read_text(encoding="utf-8"))


TARGET = Target(files=_files, shared=_shared)
