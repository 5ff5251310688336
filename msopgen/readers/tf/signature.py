"""From the parsed specs of one registration to a definition's tree."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from msopgen.diagnostics import Diagnostic, Place, Report, Severity, did_you_mean
from msopgen.model.dtypes import COMPLEX, FLOATS, SIGNED, UNSIGNED, DType
from msopgen.readers import type_names
from msopgen.readers.codes import ReadCode
from msopgen.readers.cpp.index import Index
from msopgen.readers.tf.specs import CLASSES, DTYPE_WORDS, Arg, Attr, dtype_named
from msopgen.readers.tree import Invalid, Node, quoted
from msopgen.readers.typos import typo_help
from msopgen.syntax.cpp import Token

ANY_TYPE = (*FLOATS, *SIGNED, *UNSIGNED, DType.BOOL, *COMPLEX)

_Port = dict[str, object]


class Seen(NamedTuple):
    dtypes: list[DType]
    source: str  # as in "its kernels"
    is_whole: bool = True


@dataclass
class Registration:
    index: Index  # of the file
    inputs: list[Arg] = field(default_factory=list)
    outputs: list[Arg] = field(default_factory=list)
    attrs: list[Attr] = field(default_factory=list)
    shape_function: list[Token] = field(default_factory=list)
    doc: str = ""
    # For a type attribute that lists no dtypes: those that it is seen to have, and where.
    seen: Callable[[str], Seen | None] = lambda _: None
    rules: list[str | None] = field(default_factory=list)  # of the outputs, where there is no shape function


def definition(name: Node, origin: str | None, found: Registration, report: Report) -> Node | None:
    _check_names(found, report)
    attrs, args = {attr.name: attr for attr in found.attrs}, found.inputs + found.outputs
    docs = _split_doc(found.doc, {arg.name for arg in args} | attrs.keys())
    ports = []
    for index, arg in enumerate(args):
        try:
            ports.append(_port(arg, index < len(found.inputs), attrs, found, report) | {"doc": docs.get(arg.name)})
        except Invalid as problem:
            problem.add_to(report, f"{'input' if index < len(found.inputs) else 'output'} `{arg.name}`")
    if report.failed:
        return None
    inputs, outputs = ports[: len(found.inputs)], ports[len(found.inputs) :]
    for port, rule in zip(outputs, found.rules, strict=False):
        port["infer_shape"] = rule
    expressions = _add_rules(found, inputs, outputs) if found.shape_function else {}
    # An input's dtype already says what its type attribute would.
    implied = {arg.type for arg in found.inputs if arg.type in attrs and not attrs[arg.type].is_list}
    counts = {port["count"] for port in ports}
    kept = (attr for attr in found.attrs if attr.name not in implied)
    return name.holding(
        {
            "op": name,
            "doc": docs.get(""),
            "origin": {"tf": origin},
            "input_desc": [arg.spec.holding(port) for arg, port in zip(found.inputs, inputs, strict=True)],
            "output_desc": [arg.spec.holding(port) for arg, port in zip(found.outputs, outputs, strict=True)],
            "attr": [_attribute(attr, attr.name in counts, docs.get(attr.name)) for attr in kept],
            **expressions,
        }
    )


def _add_rules(found: Registration, inputs: list[_Port], outputs: list[_Port]) -> dict[str, object]:
    """Returns the operator's own keys that go with them."""
    from msopgen.readers.tf.shape_functions import translate

    shapes = translate(found.shape_function, found.index, inputs, outputs, found.attrs)
    for port, rule in zip(outputs, shapes.rules, strict=False):
        port["infer_shape"] = rule
    return {"let": shapes.let, "requires": shapes.requires}


def _check_names(found: Registration, report: Report) -> None:
    seen = set()
    members: list[Arg | Attr] = [*found.inputs, *found.outputs, *found.attrs]
    for member in members:
        if member.name in seen:
            help = "in REGISTER_OP, inputs, outputs and attributes all need names of their own"
            report.error(ReadCode.DUPLICATE_NAME, f"{quoted(member.name)} is declared twice", member.spec.place, help)
        seen.add(member.name)


def _split_doc(doc: str, names: set[str]) -> dict[str, str]:
    """A line that starts with `name:` starts that member's text. The operator's own is under the empty name."""
    parts: dict[str, list[str]] = {"": []}
    current = ""
    for line in doc.splitlines():
        if (match := re.match(r"(\w+)\s*:=?(.*)", line)) and match[1] in names:
            current, line = match[1], match[2]
        parts.setdefault(current, []).append(line.strip() if current else line)
    return {name: "\n".join(lines) for name, lines in parts.items()}


def _port(arg: Arg, is_input: bool, attrs: dict[str, Attr], found: Registration, report: Report) -> _Port:
    attr = attrs.get(arg.type)
    mixed = attr is not None and attr.is_list
    if arg.count:
        counters = [name for name, other in attrs.items() if other.base == "int" and not other.is_list]
        if arg.count not in counters:
            help = did_you_mean(arg.count, counters) if counters else 'write `N * T`, and add `.Attr("N: int")`'
            raise Invalid(ReadCode.UNKNOWN_REFERENCE, f"{quoted(arg.count)} is no int attribute", arg.spec.place, help)
        if mixed:
            message = f"`{arg.type}` is a list of types, which has a length of its own"
            raise Invalid(ReadCode.BAD_SPEC, message, arg.spec.place, f"remove `{arg.count} *`")
    dtypes = _dtypes_of(attr, arg, found, report) if attr else [_fixed_dtype(arg, attrs, report)]
    if dtypes == [DType.VARIANT]:
        message = "a `variant` is a TensorFlow object, which CANN cannot hand to a kernel"
        raise Invalid(ReadCode.NOT_IN_CANN, message, arg.spec.place, "pass what it holds as plain tensors")
    if attr and DType.VARIANT in dtypes:
        message = f"`variant` is left out of `{attr.name}`: CANN cannot hand one to a kernel"
        report.warning(ReadCode.NOT_IN_CANN, message, attr.spec.place, "the other dtypes are kept")
    return {
        "name": arg.name,
        "param_type": "dynamic" if arg.count or mixed else "required",
        "type": [dtype.value for dtype in dtypes if dtype is not DType.VARIANT],
        "group": attr and attr.name,
        "count": arg.type if mixed else arg.count,
        "mixed": mixed,
        "mutable": arg.ref and is_input,
    }


def _fixed_dtype(arg: Arg, attrs: dict[str, Attr], report: Report) -> DType:
    try:
        return dtype_named(arg.type, arg.spec, report)
    except Invalid as problem:
        if problem.code is ReadCode.NOT_IN_CANN:
            raise
    choices = [*(name for name, attr in attrs.items() if attr.base == "type"), *DTYPE_WORDS]
    if arg.type in CLASSES:
        help = f'write `{arg.name}: T`, and add `.Attr("T: {arg.type}")`'
    elif arg.type in type_names.WIDTHLESS:
        help = type_names.SAY_THE_WIDTH
    else:
        declare = f'add `.Attr("{arg.type}: {{float, int32}}")` with the dtypes that it stands for'
        help = typo_help(arg.type, choices) or declare
    message = f"{quoted(arg.type)} is neither a dtype nor an attribute"
    raise Invalid(ReadCode.UNKNOWN_REFERENCE, message, arg.spec.place, help)


def _dtypes_of(attr: Attr, arg: Arg, found: Registration, report: Report) -> list[DType]:
    if attr.base != "type":
        message = f"attribute `{attr.name}` is of type `{attr.base}`, so it names no dtype"
        raise Invalid(ReadCode.UNKNOWN_REFERENCE, message, arg.spec.place, "name a dtype or a `type` attribute")
    written = attr.default if isinstance(attr.default, list) else filter(None, [attr.default])
    defaults = [type_names.dtype(attr.spec.holding(item)) for item in written]
    allowed = [member for member in attr.allowed if isinstance(member, DType)]
    if not allowed:
        seen = found.seen(attr.name) or Seen([], "", is_whole=False)
        dtypes = list(dict.fromkeys([*(() if seen.is_whole else ANY_TYPE), *seen.dtypes, *defaults]))
        gets = [] if seen.is_whole else ["the float, integer, bool and complex ones"]
        gets += [f"those of {seen.source} ({', '.join(dtype.value for dtype in seen.dtypes)})"] if seen.dtypes else []
        # With a subject and no line, it is printed once for all of a file's operators that get the same.
        subject = f"`{report.operator}.{attr.name}`" if report.operator else f"`{attr.name}`"
        message = f"a type that allows any dtype gets {', and '.join(gets)}: {subject}"
        place, help = Place(attr.spec.place.file), "for others, list them in the source or definition"
        note = Diagnostic(Severity.NOTE, ReadCode.ANY_DTYPE, message, place, help, report.operator, subject=subject)
        report.extend([note])
        return dtypes
    if stray := next((dtype for dtype in defaults if dtype not in allowed), None):
        message = f"the default `{stray.value}` of `{attr.name}` is not among its dtypes"
        raise Invalid(ReadCode.BAD_DEFAULT, message, attr.spec.place, "change one of the two")
    return allowed


def _attribute(attr: Attr, counts_a_port: bool, doc: str | None) -> Node:
    allowed = [item.value if isinstance(item, DType) else item for item in attr.allowed if item is not DType.VARIANT]
    return attr.spec.holding(
        {
            "name": attr.name,
            "type": attr.kind,
            "param_type": "required" if attr.default is None else "optional",
            "default_value": attr.example if attr.default is None else attr.default,
            "allowed": allowed or None,
            "minimum": 1 if attr.minimum is None and counts_a_port else attr.minimum,
            "doc": doc,
        }
    )
