"""A formula's AI CPU code: a header with each pass as a function of one element."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

from msopgen.formula import formula_of
from msopgen.formula.dispatch import deciding_ports, dtypes_for
from msopgen.formula.lower import Path, Program, paths_of
from msopgen.formula.nodes import Reduce
from msopgen.formula.scalar_code import TAKEN, ScalarCode, along_paths, folded, indented, type_name
from msopgen.formula.schedule import Pass, passes_of
from msopgen.model.dtypes import COMPLEX, DType
from msopgen.model.files import File
from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor
from msopgen.model.rules import Symbol
from msopgen.model.settings import Entry
from msopgen.spelling import aicpu, cpp
from msopgen.targets.aicpu_args import Args
from msopgen.targets.base import Context, Target
from msopgen.targets.rule_headers import rule_headers

_FOLDER = "cpukernel/impl/msopgen"
_RULES, _COMPLEX = "rules", "complex"


class _Header:
    def __init__(self, op: Operator) -> None:
        self.op, formula, args = op, formula_of(op), Args(op)
        self.program = Program(
            op, formula.variants, paths_of(formula, formula.variants), partial(cpp.identifiers, taken=TAKEN)
        )
        ports, attrs = args.members()
        shown = [index for index in range(len(op.ports)) if index not in args.in_place]
        self._members = dict(zip(shown, ports, strict=True))
        self._members |= {source: self._members[output] for source, output in args.in_place.items()}
        self._attrs = {attr.name: member for attr, member in attrs}
        names = [member.name for member in (*ports, *self._attrs.values())]
        self._field_names = dict(zip(names, cpp.identifiers(names, ("Tensor", "Block", "Arguments")), strict=True))
        # The fields of `Arguments`, as the code comes to read them: a type and a value for each name.
        self.fields: dict[str, tuple[str, str]] = {}
        self.code = ScalarCode(self.program, "program", self)
        self.body = folded(self._body())
        self.dispatch = folded(self._dispatch())
        self.fields = dict(sorted(self.fields.items(), key=lambda field: field[1][0] != "Tensor"))
        self.is_complex = any(dtype in COMPLEX for variant in formula.variants for dtype in variant.ports.values())

    def input(self, tensor: Tensor, symbol: Symbol | None, paired: bool) -> str:
        field = self._tensor(self.op.inputs.index(tensor))
        shape = f"rules::Shape::Of({field}.view.shape())"
        if symbol is Symbol.VALUES:
            return f"rules::Contents{{{field}.view.dtype(), {field}.data, {shape}}}"
        if symbol is Symbol.TENSORS:
            return f"std::vector<rules::Shape>({field} ? 1 : 0, {shape})"
        return f"static_cast<bool>({field})" if symbol is Symbol.PRESENT else shape

    def attribute(self, attr: Attribute) -> str:
        member = self._attrs[attr.name]
        is_small = attr.kind in (AttrKind.INT, AttrKind.FLOAT, AttrKind.BOOL)
        return self._field(member.name, member.type if is_small else f"const {member.type}&", f"args.{member.name}")

    def _tensor(self, port: int) -> str:
        member = self._members[port]
        value = f"args.{member.name}"
        if "::Any" in member.type and DType.STRING in self.op.ports[port].dtypes:
            tensor = "msopgen::formula::Tensor"
            value = f"{value}.dtype() == DT_STRING ? {tensor}(msopgen::AsStrings({value})) : {tensor}({value})"
        return self._field(member.name, "Tensor", value)

    def _field(self, member: str, kind: str, value: str) -> str:
        self.fields[self._field_names[member]] = (kind, value)
        return f"args.{self._field_names[member]}"

    def _body(self) -> Iterator[str]:
        program, code = self.program, self.code
        yield "Program program(args.block);"
        ports = [("Input", program.names[step], step.port) for step in program.inputs]
        for side, name, port in [*ports, *(("Output", name, port) for port, name in program.written.items())]:
            arguments = f"{cpp.string(self.op.ports[port].name)}, {self._tensor(port)}"
            arguments += program.changes(port) if side == "Input" else ""
            yield f"const auto {name} = program.{side}<{code.type(program.types_of(port))}>({arguments});"
        yield from code.scalars()
        yield from along_paths(program.paths, code.value, self._path)
        yield from ("", "return program.Run();")

    def _path(self, path: Path) -> Iterator[str]:
        for item in passes_of(self.op, path):
            yield from ("", *self._pass(item))

    def _pass(self, item: Pass) -> Iterator[str]:
        program, code = self.program, self.code
        ports = {program.names[step]: code.type(step.types) for step in item.operands}
        ports |= {program.written[port]: f"{code.type(program.types_of(port))}&" for port, _ in item.stores}
        function = f"[=]({', '.join(f'{kind} {name}' for name, kind in ports.items())})"
        lines = [code.declaration(step) for step in item.steps if step in program.names]
        if item.reduction:
            yield from self._reduction(item.reduction, function, lines, ", ".join(ports))
            return
        lines += [f"{program.written[port]} = {code.value(step)};" for port, step in item.stores]
        yield from (f"program.Map({function} {{", *indented(lines), f"}}, {', '.join(ports)});")

    def _reduction(self, step: Reduce, function: str, lines: list[str], operands: str) -> Iterator[str]:
        code = self.code
        kind = f"{step.function.body}<{code.type(step.types)}>"
        yield f"const auto {self.program.names[step]} = program.Reduce<{kind}>({', '.join(code.over(step))},"
        term = f"return {code.value(step.args[0])};"
        body = [f"{function} {{", *indented([*lines, term]), "}"] if lines else [f"{function} {{ {term} }}"]
        yield from indented(indented([*body[:-1], f"{body[-1]}, {operands});"]))

    def _dispatch(self) -> Iterator[str]:
        variants = self.program.variants
        ports = deciding_ports(self.op, variants)
        for number, variant in enumerate(variants):
            types = ", ".join(type_name(column[number]) for column in self.code.parameters)
            dtypes = {port: map(aicpu.dtype, dtypes_for(self.op, variant, port)) for port in ports}
            tests = (f"{self._tensor(port)}.Is({{aicpu::{', aicpu::'.join(dtypes[port])}}})" for port in ports)
            call = f"return Compute<{types}>(args);"
            yield call if variant is variants[-1] else f"if ({' && '.join(tests)}) {call}"


def _files(entry: Entry, context: Context) -> Iterator[File]:
    stem = context.settings.stem(entry.op)
    path = f"cpukernel/impl/{stem}_formula.h"
    yield context.file(
        path, "formula/aicpu/formula.h.j2", op=entry.op, stem=stem, header=_Header(entry.op), folded=folded
    )


def _summary(entry: Entry, context: Context) -> str:
    header = _Header(entry.op)
    return " ".join(word for word, holds in ((_RULES, header.code.uses_rules), (_COMPLEX, header.is_complex)) if holds)


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    words = {word for summary in summaries.values() for word in summary.split()}
    names = [
        "formula_layout.h",
        "formula_math.h",
        "formula_schedule.h",
        "aicpu/formula_program.h",
        "aicpu/formula_tiles.h",
    ]
    names += ["aicpu/formula_reductions.h", *(["aicpu/formula_complex.h"] if _COMPLEX in words else [])]
    if _RULES in words:
        names.append("formula_rules.h")
        yield from rule_headers(f"{_FOLDER}/rules", context)
    yield from (context.file(f"{_FOLDER}/{name.rpartition('/')[2]}", f"formula/{name}") for name in names)


TARGET = Target(files=_files, summary=_summary, shared=_shared)
