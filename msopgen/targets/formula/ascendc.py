"""A formula's Ascend C code: a header that plans it in the tiling function, and one that runs it in the kernel."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial

from msopgen.formula import formula_of
from msopgen.formula.dispatch import deciding_ports, dtypes_for
from msopgen.formula.dtypes import Variant
from msopgen.formula.lower import Path, Program, paths_of
from msopgen.formula.nodes import Constant, Reduce, Value
from msopgen.formula.scalar_code import TAKEN, ScalarCode, along_paths, folded, indented
from msopgen.formula.schedule import Pass, passes_of
from msopgen.model.dtypes import DType
from msopgen.model.files import File
from msopgen.model.operator import Operator
from msopgen.model.settings import Entry
from msopgen.spelling import ascendc, cpp
from msopgen.targets.ascendc.inference import Access
from msopgen.targets.ascendc.ports import ports_of
from msopgen.targets.base import Context, Target
from msopgen.targets.formula.ascendc_checks import check
from msopgen.targets.formula.vector_code import TYPES, VectorCode

_NARROWED = {DType.FLOAT64: DType.FLOAT32, DType.INT64: DType.INT32}
_SCALAR_TYPES = {**TYPES, DType.BOOL: "bool"}
# As in msopgen_formula_plan.h.
_HEAD_WORDS, _PASS_WORDS, _PORT_WORDS = 8, 17, 2
_OF_LANES = {"And", "Compare", "Copy", "Fill", "FromMask", "Not", "Or", "ToInt", "Where"}  # which every pass includes
_KERNEL_HEADERS = ("core", "division", "lanes", "math", "pass", "plan", "reduction")


class _Code:
    """One variant's lines, for the kernel and for the tiling function."""

    def __init__(self, op: Operator, variant: Variant, ports: list[str], types: list[str]) -> None:
        self._op, self._types = op, types
        taken = {*TAKEN, *types, "tensors", *(f"{name}_address" for name in ports)}
        self.program = program = Program(
            op, [variant], paths_of(formula_of(op), [variant], _NARROWED), partial(ascendc.identifiers, taken=taken)
        )
        self._fields = ports
        reductions: list[Value] = [step for step in program.values if isinstance(step, Reduce)]
        operands: list[Value] = [*program.inputs, *reductions]
        wanted = [program.names[step] for step in operands] + list(program.written.values())
        taken |= {*wanted, *program.names.values(), *ports}
        handles = iter(ascendc.identifiers((f"{name.rstrip('_')}_gm" for name in wanted), taken))
        self._handles: dict[Value, str] = {step: next(handles) for step in operands}
        self._outputs = {port: next(handles) for port in program.written}
        self.passes: list[VectorCode] = []
        self.scalar = ScalarCode(program, "planner", Access(op, ports_of(op)))
        self.kernel, self.host = list(self._kernel()), list(self._host())

    @property
    def plan_words(self) -> int:
        def words(item: Pass) -> int:
            own = _PASS_WORDS + _PORT_WORDS * (len(item.operands) + len(item.stores))
            return own + _PASS_WORDS + _PORT_WORDS if item.reduction else own

        return (
            _HEAD_WORDS
            + len(self.program.scalars)
            + max(sum(map(words, passes_of(self._op, path))) for path in self.program.paths)
        )

    def _kernel(self) -> Iterator[str]:
        program = self.program
        handles = [(self._handles[step], step.port) for step in program.inputs]
        for handle, port in [*handles, *((handle, port) for port, handle in self._outputs.items())]:
            yield f"const auto {handle} = core.Tensor<{self._types[port]}>({self._fields[port]}_address);"
        for step in program.scalars:
            name, kind, text = program.names[step], _SCALAR_TYPES[step.types[0]], program.text(step, 60)
            yield f"const {kind} {name} = core.Scalar<{kind}>();" + ("" if text == name else f"  // {text}")
        yield from along_paths(program.paths, self._condition, self._passes(self._kernel_pass))

    def _passes(self, lines: Callable[[Pass], Iterator[str]]) -> Callable[[Path], list[str]]:
        return lambda path: [line for item in passes_of(self._op, path) for line in ("", *lines(item))]

    def _condition(self, step: Value) -> str:
        return self.program.names.get(step) or ("true" if isinstance(step, Constant) and step.value else "false")

    def _kernel_pass(self, item: Pass) -> Iterator[str]:
        code = VectorCode(self.program, item, self._handles, self._outputs)
        self.passes.append(code)
        ports = ["core", *(self._handles[step] for step in item.operands), *(self._outputs[p] for p, _ in item.stores)]
        kind = "Map"
        if step := item.reduction:
            element = TYPES[step.types[0]]
            kind = f"Reduction<formula::k{step.function.body}, {element}>"
            yield f"// {self.program.names[step]} = {self.program.text(step)}"
            yield f"const auto {self._handles[step]} = core.NextResult<{element}>();"
        yield from (f"for (formula::{kind} pass({', '.join(ports)}); pass.Next();) {{", *indented(code.lines()), "}")

    def _host(self) -> Iterator[str]:
        program = self.program
        yield from self.scalar.scalars()
        yield from (f"planner.Send({program.names[step]});" for step in program.scalars)
        for step in program.inputs:
            port = step.port
            arguments = f"tensors.{self._fields[port]}{program.changes(port)}"
            yield f"const auto {program.names[step]} = planner.Input({arguments});"
        yield from filter(None, along_paths(program.paths, self._condition, self._passes(self._host_pass)))
        work, scratch = max(code.work for code in self.passes), max(code.scratch for code in self.passes)
        yield f"planner.Hold(/*work_tensors=*/{work}, /*scratch_tensors=*/{scratch});"

    def _host_pass(self, item: Pass) -> Iterator[str]:
        operands = "{" + ", ".join(self.program.names[step] for step in item.operands) + "}"
        if step := item.reduction:
            may_be_empty = "/*may_be_empty=*/" + ("false" if step.function.name in ("amax", "amin") else "true")
            arguments = ", ".join([*self.scalar.over(step), may_be_empty, operands])
            yield f"const auto {self.program.names[step]} = planner.Reduce({arguments});"
        else:
            yield f"planner.Map({operands}, {{{', '.join(f'&tensors.{self._fields[p]}' for p, _ in item.stores)}}});"


class Hooks:
    """What the operator's own host and kernel files need to know of its formula, and the headers' contents."""

    def __init__(self, op: Operator, stem: str) -> None:
        self.function, self.planner = f"{op.name}Formula", f"Plan{op.name}Formula"
        self.kernel_header, self.host_header = f"{stem}_formula.h", f"{stem}_plan.h"
        self._op, self._variants = op, formula_of(op).variants
        self.ports = ports_of(op)
        self.used = list(self._variants[0].ports)
        self.fields = ascendc.identifiers((port.variable for port in self.ports), ["Tensor"])
        wanted = ("".join(map(str.capitalize, field.split("_"))) + "Type" for field in self.fields)
        self.types = ascendc.identifiers(wanted)
        self._codes = [_Code(op, variant, self.fields, self.types) for variant in self._variants]
        # With room to spare, so that most changes to the formula leave the tiling data alone.
        self.plan_length = -(-max(code.plan_words for code in self._codes) // 32) * 32
        called = {name for code in self._codes for item in code.passes for name in item.functions}
        self.functions = called - _OF_LANES
        self.divides = not called.isdisjoint(("Pow", "Mod", "FloorDiv", "Quotient"))
        self.read = {self.fields[port]: self.ports[port].host_port for port in self.used}
        self.reduces = any(isinstance(step, Reduce) for step in formula_of(op).values)
        self.uses_rules = any(code.scalar.uses_rules for code in self._codes)

    @property
    def call(self) -> str:
        return folded(
            [f"{self.function}({', '.join(port.variable for port in self.ports)}, workspace, tiling_data.plan);"]
        )

    @property
    def signature(self) -> str:
        types = [f"typename {self.types[port]} = {self.ports[port].macro}" for port in self.used]
        addresses = [
            f"GM_ADDR {name}_address" if port in self.used else "GM_ADDR" for port, name in enumerate(self.fields)
        ]
        start = f"__aicore__ inline void {self.function}"
        parameters = cpp.braced([*addresses, "GM_ADDR workspace", "const int64_t* plan"], len(start))
        return f"template <{cpp.braced(types, len('template '))[1:-1]}>\n{start}({parameters[1:-1]}) {{"

    @property
    def kernel(self) -> str:
        def test(variant: Variant, port: int) -> str:
            return f"formula::kComputedIn<{self.types[port]}, {_SCALAR_TYPES[variant.ports[port]]}>"

        return self._dispatched("if constexpr", test, [code.kernel for code in self._codes])

    @property
    def host(self) -> str:
        def test(variant: Variant, port: int) -> str:
            dtypes = ", ".join(map(ascendc.dtype, dtypes_for(self._op, variant, port)))
            return f"tensors.{self.fields[port]}.Is({{{dtypes}}})"

        return self._dispatched("if", test, [code.host for code in self._codes])

    def _dispatched(self, keyword: str, test: Callable[[Variant, int], str], bodies: list[list[str]]) -> str:
        if all(body == bodies[0] for body in bodies):
            return folded(bodies[0])
        ports = deciding_ports(self._op, self._variants)
        lines: list[str] = []
        for variant, body in zip(self._variants, bodies, strict=True):
            head = f"{keyword} ({' && '.join(test(variant, port) for port in ports)}) {{"
            lines += [
                "} else {" if variant is self._variants[-1] else f"}} else {head}" if lines else head,
                *indented(body),
            ]
        return folded([*lines, "}"])


hooks = lru_cache(maxsize=4)(Hooks)


def _files(entry: Entry, context: Context) -> Iterator[File]:
    stem = context.settings.stem(entry.op)
    formula = hooks(entry.op, stem)
    file = partial(context.file, op=entry.op, stem=stem, formula=formula)
    yield file(f"op_host/{formula.host_header}", "formula/ascendc/plan.h.j2")
    yield file(f"op_kernel/{formula.kernel_header}", "formula/ascendc/formula.h.j2")


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    for name in (
        "formula_layout.h",
        "formula_math.h",
        "formula_schedule.h",
        "formula_rules.h",
        "ascendc/formula_planner.h",
    ):
        yield context.file(f"op_host/msopgen/{name.rpartition('/')[2]}", f"formula/{name}")
    yield context.file("op_host/msopgen/formula_plan.h", "formula/ascendc/msopgen_formula_plan.h")
    for name in _KERNEL_HEADERS:
        yield context.file(f"op_kernel/msopgen_formula_{name}.h", f"formula/ascendc/msopgen_formula_{name}.h")


TARGET = Target(check=check, files=_files, shared=_shared)
