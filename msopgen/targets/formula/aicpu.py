"""A formula's AI CPU code: a header that states each value which is kept, and the body of each loop."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache, partial

from msopgen.formula import formula_of
from msopgen.formula.dispatch import deciding_ports, dtypes_for
from msopgen.formula.lower import Path, Program, paths_of
from msopgen.formula.nodes import (
    Contract,
    Gather,
    Input,
    Join,
    Load,
    Position,
    Reduce,
    Result,
    Scan,
    Scatter,
    Value,
    parts_of,
    values_of,
)
from msopgen.formula.scalar_code import TAKEN, ScalarCode, along_paths, folded, indented, type_name
from msopgen.model.dtypes import COMPLEX, DType
from msopgen.model.files import File
from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor
from msopgen.model.rules import Symbol
from msopgen.model.settings import Entry
from msopgen.spelling import aicpu, cpp
from msopgen.targets.aicpu_args import Args
from msopgen.targets.base import Context, Target
from msopgen.targets.formula.aicpu_stages import loop_for, stages_of
from msopgen.targets.rule_headers import rule_headers

_FOLDER = "cpukernel/impl/msopgen"
_RULES = "rules"
# The headers that only some kinds of value need.
_HEADERS = {"reductions": (Reduce, Scan), "moves": (Position, Join, Gather, Scatter), "product": (Contract,)}
_TAKEN = TAKEN | {"Reduce", "Scan", "Join", "Gather", "Scatter", "Multiply", "Positions", "Parts", "Indices", "Empty"}


class _Header:
    def __init__(self, op: Operator) -> None:
        self.op, formula, args = op, formula_of(op), Args(op)
        paths = paths_of(formula, formula.variants)
        self._stages = {id(path): stages_of(op, path) for path in paths}
        kept = {value for stages in self._stages.values() for value in stages.kept}
        self.program = Program(op, formula.variants, paths, partial(cpp.identifiers, taken=_TAKEN), kept)
        ports, attrs = args.members()
        shown = [index for index in range(len(op.ports)) if index not in args.in_place]
        self._members = dict(zip(shown, ports, strict=True))
        self._members |= {source: self._members[output] for source, output in args.in_place.items()}
        self._attrs = {attr.name: member for attr, member in attrs}
        names = [member.name for member in (*ports, *self._attrs.values())]
        self._field_names = dict(
            zip(names, cpp.identifiers(names, ("Tensor", "Tensors", "Block", "Arguments")), strict=True)
        )
        # The fields of `Arguments`, as the code comes to read them: a type and a value for each name.
        self.fields: dict[str, tuple[str, str]] = {}
        self.code = ScalarCode(self.program, "program", self)
        self.body = folded(self._body())
        self.dispatch = folded(self._dispatch())
        self.fields = dict(sorted(self.fields.items(), key=lambda field: not field[1][0].startswith("Tensor")))
        values = self.program.values
        is_complex = any(dtype in COMPLEX for value in values for dtype in value.types)
        needed = [name for name, kinds in _HEADERS.items() if any(isinstance(value, kinds) for value in values)]
        needed += ["moves"] if any(kind == "Tensors" for kind, _ in self.fields.values()) else []
        self.includes = [*(["complex"] if is_complex else []), *dict.fromkeys(needed or ["program"])]

    def input(self, tensor: Tensor, symbol: Symbol | None, paired: bool) -> str:
        field = self._tensor(self.op.inputs.index(tensor))
        if tensor.dynamic:
            shapes = f"{field}.Shapes<rules::Shape>()"
            return {Symbol.TENSORS: shapes, Symbol.PRESENT: f"!{field}.each.empty()"}.get(
                symbol or Symbol.INPUT, f"rules::Of({shapes})[0]"
            )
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
        if self.op.ports[port].dynamic:
            return self._field(member.name, "Tensors", value)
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
        for step in program.inputs:
            name, kind, tensor = program.names[step], code.type(step.types), self._tensor(step.port)
            if self.op.ports[step.port].dynamic:
                yield f"const Parts<{kind}> {name}(program, {tensor});"
            else:
                yield f"const auto {name} = program.Input<{kind}>({tensor});"
        for port, name in program.written.items():
            old = [program.names[step] for step in program.inputs if self._is_same(step.port, port)]
            arguments = ", ".join([self._tensor(port), *old])
            yield f"const auto {name} = program.Output<{code.type(program.types_of(port))}>({arguments});"
        self._conditions = set(values_of(value for path in program.paths for value in path.conditions))
        yield from code.scalars(self._conditions if len(program.paths) > 1 else None)
        yield from along_paths(program.paths, code.value, self._path)
        yield from ("", "return program.Run();")

    def _is_same(self, port: int, other: int) -> bool:
        return self.op.ports[port].name == self.op.ports[other].name

    def _path(self, path: Path) -> Iterator[str]:
        stages, names = self._stages[id(path)], self.program.names
        yield ""
        # A size that only another path needs may have no value.
        for value in values_of(store.value for store in path.results) if len(self.program.paths) > 1 else ():
            if value in names and not value.varies and value not in self._conditions:
                yield self.code.declaration(value)
        for position, value in enumerate(stages.kept):
            if not isinstance(value, Input):
                first, *others = self._kept(value, set(stages.kept[:position]))
                yield from (f"const auto {names[value]} = {first}", *others)
        for group in stages.stores:
            yield from self._store(group, set(stages.kept))

    def _kept(self, value: Value, earlier: Collection[Value]) -> list[str]:
        code = self.code
        arrays = (
            [
                code.value(arg) if arg.varies else f"program.Single<{code.type(arg.types)}>({code.value(arg)})"
                for arg in value.args
            ]
            if isinstance(value, Load | Gather | Scatter | Join | Contract)
            else []
        )
        match value:
            case Position():
                return [f"Positions(program, {code.shaped(value.dims)}, {code.shaped(value.axis)});"]
            case Load():
                text = arrays[0]
                for view in value.index:
                    parts = (code.shaped(part) if part else "kOmitted" for part in parts_of(view))
                    text = f"program.{type(view).__name__}({text}, {', '.join(parts)})"
                return [f"{text};"]
            case Gather():
                indices = "Indices::kAlongTheAxis" if value.along else "Indices::kOfTheAxis"
                return [f"Gather(program, {', '.join(arrays)}, {code.shaped(value.axis)}, {indices});"]
            case Scatter():
                return [f"Scatter(program, {', '.join(arrays)}, {code.shaped(value.axis)});"]
            case Join():
                return [f"Join<{code.type(value.types)}>(program, {code.shaped(value.axis)}, {{{', '.join(arrays)}}});"]
            case Contract():
                return [f"Multiply(program, {', '.join(arrays)});"]
            case Reduce() | Scan():
                kind = f"{type(value).__name__}<{value.function.body}<{code.type(value.terms.types)}>>"
                if isinstance(value, Scan):
                    over = code.shaped(value.axis)
                else:
                    flags = [f"Empty::{'kAll' if value.empty_is_all else 'kNone'}"]
                    flags += ["/*is_shift=*/true"] * value.is_shift
                    over = f"{{{', '.join([*code.over(value), *flags])}}}"
                    if value.terms in earlier:
                        return [f"{kind}(program, {over}, {code.value(value.terms)});"]
                return [f"{kind}(program, {over},", *indented(indented(self._returning(value.terms, earlier)))]
            case _:
                first, *others = self._returning(value, earlier)
                return [f"program.Map<{code.type(value.types)}>({first}", *others]

    def _returning(self, root: Value, kept: Collection[Value]) -> list[str]:
        """The last arguments of a call: the function that gives one element, and its operands."""
        code, names, loop = self.code, self.program.names, loop_for([root], kept)
        lines = [code.declaration(step) for step in loop.steps if step in names and step is not root]
        result = f"return {code.expression(root) if root in loop.steps else code.value(root)};"
        head = f"[=]({', '.join(f'{code.type(step.types)} {names[step]}' for step in loop.operands)}) {{"
        tail = "".join(["}", *(f", {names[step]}" for step in loop.operands), ");"])
        return [head, *indented([*lines, result]), tail] if lines else [f"{head} {result} {tail}"]

    def _store(self, group: list[Result], kept: Collection[Value]) -> Iterator[str]:
        program, code, loop = self.program, self.code, loop_for((store.value for store in group), kept)
        ports = {program.names[step]: code.type(step.types) for step in loop.operands}
        arrays = [
            f"program.Copy({program.names[step]})" if self._is_overwritten(step, group) else program.names[step]
            for step in loop.operands
        ]
        ports |= {program.written[port]: f"{code.type(program.types_of(port))}&" for port, _ in group}
        yield f"program.Store([=]({', '.join(f'{kind} {name}' for name, kind in ports.items())}) {{"
        yield from indented(code.declaration(step) for step in loop.steps if step in program.names)
        yield from indented(f"{program.written[port]} = {code.value(step)};" for port, step in group)
        yield f"}}, {', '.join([*arrays, *(program.written[port] for port, _ in group)])});"

    def _is_overwritten(self, operand: Value, group: list[Result]) -> bool:
        """Through a view, a loop would read elements that it has already replaced."""
        source = operand
        while isinstance(source, Load):
            source = source.source
        return (
            source is not operand
            and isinstance(source, Input)
            and any(self._is_same(source.port, port) for port, _ in group)
        )

    def _dispatch(self) -> Iterator[str]:
        variants = self.program.variants
        ports = deciding_ports(self.op, variants)
        for number, variant in enumerate(variants):
            types = ", ".join(type_name(column[number]) for column in self.code.parameters)
            dtypes = {port: map(aicpu.dtype, dtypes_for(self.op, variant, port)) for port in ports}
            tests = (f"{self._tensor(port)}.Is({{aicpu::{', aicpu::'.join(dtypes[port])}}})" for port in ports)
            call = f"return Compute<{types}>(args);"
            yield call if variant is variants[-1] else f"if ({' && '.join(tests)}) {call}"


_header = lru_cache(maxsize=1)(_Header)


def _files(entry: Entry, context: Context) -> Iterator[File]:
    stem = context.settings.stem(entry.op)
    path = f"cpukernel/impl/{stem}_formula.h"
    yield context.file(
        path, "formula/aicpu/formula.h.j2", op=entry.op, stem=stem, header=_header(entry.op), folded=folded
    )


def _summary(entry: Entry, context: Context) -> str:
    header = _header(entry.op)
    return " ".join(["stages", *header.includes, *([_RULES] if header.code.uses_rules else [])])


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    words = {word for summary in summaries.values() for word in summary.split()}
    own = {"tiles", "phases", "program"} | words - {_RULES}
    names = ["formula_math.h", "formula_layout.h", *(f"aicpu/formula_{word}.h" for word in sorted(own))]
    if _RULES in words:
        names.append("formula_rules.h")
        yield from rule_headers(f"{_FOLDER}/rules", context)
    yield from (context.file(f"{_FOLDER}/{name.rpartition('/')[2]}", f"formula/{name}") for name in names)


TARGET = Target(files=_files, summary=_summary, shared=_shared)
