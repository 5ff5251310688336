"""Takes one variant of a formula through the stages, and writes its kernel and its tiling function."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from msopgen.formula import formula_of
from msopgen.formula.ascendc.allocate import allocate, needs_of
from msopgen.formula.ascendc.cube import GENERAL, Cubes
from msopgen.formula.ascendc.planning import Planning, host_type
from msopgen.formula.ascendc.schedule import Schedule
from msopgen.formula.ascendc.select import TYPES, Selection
from msopgen.formula.ascendc.statements import Statement, Tensor
from msopgen.formula.ascendc.terms import Call, CubeType, Job, Lookup, Output, Place, Read, Staged
from msopgen.formula.ascendc.widths import Widths, dynamic_port
from msopgen.formula.dtypes import Variant
from msopgen.formula.lower import Path, Program, paths_of
from msopgen.formula.nodes import Constant, Graph, Input, Join, Reduce, Value
from msopgen.formula.scalar_code import TAKEN, ScalarCode, along_paths, indented
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator
from msopgen.spelling import ascendc, cpp_rules

STORED_TYPES = {**TYPES, DType.BOOL: "bool"}
CORE = "const formula::Core core(pipe, plan.head, tensors);"
_FIELDS = ("head", "passes", "accesses", "lookups", "members", "products", "cubes")
_OWN = ("tile", "tensors", "given", "Given", "Place", "Places", "Reading", "Cubes", *(f"cube{n}" for n in range(4)))
_TAKEN = (*TAKEN, *_FIELDS, *_OWN, *(f"{start}{slot}" for start in ("w", "row") for slot in range(64)))


class Port(NamedTuple):
    """How generated code names a port that the formula uses."""

    field: str
    type: str  # a template parameter of the kernel
    host: str  # a `host::Port`


class Room(NamedTuple):
    """The most that the plan must hold."""

    passes: int
    accesses: int
    lookups: int
    members: int
    products: int


class VariantCode:
    """`fields` gathers the plan's field for each name and type of a single value, over all variants."""

    def __init__(
        self,
        op: Operator,
        variant: Variant,
        ports: Mapping[int, Port],
        access: cpp_rules.Access,
        fields: dict[tuple[str, str], str],
    ) -> None:
        self._op, self._ports, self._fields = op, ports, fields
        self._taken = {*_TAKEN, *(name for port in ports.values() for name in (port.type, f"{port.field}_address"))}
        graph, lowered = Graph(), paths_of(formula_of(op), [variant])
        widths = [Widths(op, variant, path) for path in lowered]
        self.loss = next(filter(None, (each.loss() for each in widths)), None)
        paths = [each.narrowed(graph) for each in widths]
        self.program = Program(op, [variant], paths, partial(ascendc.identifiers, taken=self._taken))
        self.scalar = ScalarCode(self.program, "planner", access)
        # A dynamic port is joined by cores that count themselves as they would in a launch without cubes.
        self._cubes = None if any(port.dynamic for port in op.inputs) else Cubes(op, variant)
        self.schedules = [Schedule(op, variant, path, self._cubes) for path in paths]
        self.cubes = self._cubes.used if self._cubes else []
        self.headers: set[str] = {"product"} if self.cubes else set()
        self._sent: dict[Value, str] = {}
        self._host: dict[int, list[str]] = {}
        self.kernel = list(along_paths(paths, self._single, self._kernel))
        planned = along_paths(paths, self.scalar.value, lambda path: self._host[id(path)])
        sent = [f"plan.{field} = {self.scalar.value(value)};" for value, field in self._sent.items()]
        self.host = [*self.scalar.scalars(), *sent, *planned]

    def rooms(self, shared: bool) -> Iterator[Room]:
        """At worst each job is a pass. With `shared`, the cores also share the terms of every reduction."""
        for schedule in self.schedules:
            reductions = sum(isinstance(job.by, Reduce) for job in schedule.jobs) if shared else 0
            places = [place for job in schedule.jobs for place in (job.to, *(read.place for read in job.reads))]
            lookups = sum(isinstance(step, Lookup) for place in places for step in place.index)
            places += [job.to for job in schedule.jobs if job.counter] * (3 if shared else 1)
            # A reduction that the cores share has a second pass, with two accesses. Indices may take one more.
            passes, accesses = len(schedule.jobs) + reductions, len(places) + 2 * reductions + lookups
            products = sum(job.product is not None for job in schedule.jobs)
            # Where a product's sides are staged, it has no second pass.
            staging = sum(any(side.staged for side in job.product.sides) for job in schedule.jobs if job.product)
            yield Room(max(passes - staging, len(schedule.jobs)), accesses, lookups, len(schedule.members), products)

    def with_cubes(self) -> tuple[list[str], list[str]]:
        """The kernel and the tiling function, where any variant multiplies. Each must then register an object."""
        ports = {number: f"tensors.{port.field}" for number, port in self._ports.items()}
        kernel, objects, pairs = [], [], []
        for number, (dtype, turned) in enumerate(self.cubes or [GENERAL]):
            flags = ", ".join("true" if is_turned else "false" for is_turned in turned)
            kernel.append(f"[[maybe_unused]] formula::Cube<{self._kernel_type(dtype)}, {flags}> cube{number};")
            objects.append(f"{{{host_type(dtype, ports)}, {flags}}}")
            pairs.append(f"cube{number}.matmul, &plan.cubes[{number}]")
        kernel += [f"MSOPGEN_REGISTER_CUBES(&pipe, {', '.join(pairs)});", CORE]
        cubes = f"Cubes cubes(planner, context, plan.products, plan.cubes, {{{', '.join(objects)}}});"
        return [*kernel, *self.kernel], [cubes, *self.host, "cubes.Finish();"]

    def _kernel_type(self, dtype: CubeType) -> str:
        return self._ports[dtype].type if isinstance(dtype, int) else ascendc.KERNEL_TYPES[dtype]

    def _single(self, value: Value) -> str:
        if isinstance(value, Constant):
            return "true" if value.value else "false"
        key = (self.program.names[value], STORED_TYPES[value.types[0]])
        if key not in self._fields:
            (self._fields[key],) = ascendc.identifiers([key[0]], [*_FIELDS, *self._fields.values()])
        self._sent[value] = self._fields[key]
        return f"plan.{self._fields[key]}"

    def _kernel(self, path: Path) -> Iterator[str]:
        schedule = next(s for p, s in zip(self.program.paths, self.schedules, strict=True) if p is path)
        statements = Selection(schedule.jobs, self._single).statements
        tensors = allocate(statements)
        operands = {
            tensor.read: (number, tensor.slot)
            for number, tensor in enumerate(t for t in tensors if t.read)
            if tensor.read
        }
        self._host[id(path)] = ["", *self._planned(schedule, statements, operands)]
        self.headers.update(header for statement in statements for header in statement.headers)

        fresh = _Names(self._taken)
        names: dict[object, str] = {job: fresh(f"{job.name}_out") for job in schedule.results}
        names |= {read: fresh(f"{read.name}_in") for read in operands}
        for tensor in tensors:
            letter = {DType.FLOAT32: "t", DType.INT32: "i", DType.BOOL: "m"}.get(tensor.type, "w")
            unnamed = f"{'row_' if tensor.per_row else ''}{letter}{tensor.slot}"
            names[tensor] = (
                fresh(tensor.name) if tensor.name else fresh.shared(unnamed, (tensor.type, tensor.stored_by))
            )
        yield ""
        for read, (number, _) in operands.items():
            yield f"const formula::Operand<{self._stored(read.place, read.type)}> {names[read]}{{{number}}};"
        for number, job in enumerate(schedule.results):
            yield f"const formula::Result<{self._stored(job.to, job.term.type)}> {names[job]}{{{number}}};"
        for number, join in enumerate(schedule.members):
            port = self._ports[dynamic_port(self._op, join) or 0]
            yield f"formula::JoinMembers<{port.type}>(core, {port.field}_address, plan.members[{number}]);"
            self.headers.add("members")
        if schedule.jobs:
            yield from self._passes(
                schedule, [*_declarations(tensors, names), *self._body(schedule.jobs, statements, names)]
            )

    def _planned(
        self, schedule: Schedule, statements: list[Statement], operands: Mapping[Read, tuple[int, int]]
    ) -> list[str]:
        singles = (name for value, name in self.program.names.items() if not value.varies)
        fresh = _Names({*self._taken, *singles, *(part.name for part in self._op.lets)})
        ports = {number: f"tensors.{port.field}" for number, port in self._ports.items()}
        planning = Planning(
            schedule, self.scalar, ports, {number: port.host for number, port in self._ports.items()}, fresh
        )
        for job in schedule.jobs:
            planning.give(job, operands, needs_of(job, statements))
        return planning.lines

    def _stored(self, place: Place, dtype: DType) -> str:
        source = place.source
        if isinstance(source, Staged):
            return self._kernel_type(source.type)
        port = dynamic_port(self._op, source) if isinstance(source, Join) else None
        port = source.port if isinstance(source, Input | Output) else port
        return STORED_TYPES[dtype] if port is None else self._ports[port].type

    def _passes(self, schedule: Schedule, body: list[str]) -> Iterator[str]:
        looks_up = any(room.lookups for room in self.rooms(shared=False))
        self.headers.update(["tile", "lookups"] if looks_up else ["tile"])
        yield "for (uint32_t pass = 0; pass < plan.head.passes; ++pass) {"
        if schedule.may_wait:
            self.headers.add("waits")
            yield "  if (plan.passes[pass].waits) formula::AwaitAllCores();"
        for number, product in enumerate(job.product for job in schedule.jobs if job.product):
            own = f"plan.products[{number}]"
            yield f"  if ({own}.pass == pass) cube{product.number}.Multiply({own}, core);"
        arguments = "core, plan.passes[pass], plan.accesses" + (", plan.lookups" if looks_up else "")
        yield from indented([f"for (formula::Tile tile({arguments}); tile.Next();) {{", *indented(body), "}"])
        yield "}"

    def _body(self, jobs: Sequence[Job], statements: list[Statement], names: Mapping[object, str]) -> Iterator[str]:
        def guard(statement: Statement) -> str:
            # With one job that is no reduction, there is only one kind of pass.
            served = ", ".join(names[job] for job in jobs if job in statement.jobs)
            tests = [f"tile.Serves({served})"] if len(jobs) > 1 or isinstance(jobs[0].by, Reduce) else []
            return " && ".join([*tests, *sorted(statement.conditions)]) if statement.is_guarded else ""

        titles = self._titles(statements, names)
        for test, group in groupby(statements, guard):
            lines = []
            for statement in group:
                args = [
                    names[arg.home if isinstance(arg, Tensor) else arg] if not isinstance(arg, str) else arg
                    for arg in statement.args
                ]
                lines += titles.get(id(statement), [])
                lines.append(statement.line.format(statement.result and names[statement.result.home], *args))
            if test and len(lines) == 1:
                yield f"if ({test}) {lines[0]}"
            else:
                yield from [f"if ({test}) {{", *indented(lines), "}"] if test else lines

    def _titles(self, statements: list[Statement], names: Mapping[object, str]) -> dict[int, list[str]]:
        """A line of the formula goes above the first statement since the line before it."""
        titles, first = {}, None
        for statement in statements:
            first = first or (statement if statement.result and not statement.result.read else None)
            origin = statement.finishes.origin if isinstance(statement.finishes, Call) else None
            remark = statement.finishes.remark if isinstance(statement.finishes, Call) else ""
            if first and remark:
                titles[id(first)] = [f"// {remark}"]
            elif first and origin and origin.name:
                titles[id(first)] = [f"// {origin.name} = {self.program.text(origin)}"]
            if remark or (origin and origin.name) or not statement.result:
                first = None
        return titles


class _Names:
    def __init__(self, taken: set[str]) -> None:
        self._taken = set(taken)
        self._shared: dict[tuple[str, object], str] = {}

    def __call__(self, wanted: str) -> str:
        (name,) = ascendc.identifiers([wanted.replace("__", "_")], self._taken)
        self._taken.add(name)
        return name

    def shared(self, name: str, kind: object) -> str:
        """For values without a name, which go by their slot."""
        if (name, kind) not in self._shared:
            is_free = name not in self._shared.values() and (name in _TAKEN or name not in self._taken)
            self._shared[name, kind] = name if is_free else self(name)
            self._taken.add(name)
        return self._shared[name, kind]


def _declarations(tensors: list[Tensor], names: Mapping[object, str]) -> Iterator[str]:
    before: dict[tuple[bool, int], str] = {}
    for name, tensor in {names[tensor]: tensor for tensor in tensors}.items():
        kind = TYPES[tensor.type]
        call = f"{'RowWork' if tensor.per_row else 'Work'}<{kind}>({tensor.slot})"
        if tensor.stored_by:
            call = f"WorkFor<{kind}>({names[tensor.stored_by]}, {tensor.slot})"
        others = dict.fromkeys(before[key] for slot in tensor.slots if (key := (tensor.per_row, slot)) in before)
        remark = f"  // takes turns with {' and '.join(others)}" if others else ""
        yield f"{'' if tensor.read else 'const '}auto {name} = tile.{call};{remark}"
        before |= {(tensor.per_row, slot): name for slot in tensor.slots}
    yield ""
