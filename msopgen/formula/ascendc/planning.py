"""A schedule as the statements of a tiling function, which work its shapes and places out for one call."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from msopgen.formula.ascendc.allocate import Needs
from msopgen.formula.ascendc.schedule import Schedule
from msopgen.formula.ascendc.terms import (
    Crop,
    CubeType,
    Factor,
    Job,
    Like,
    Lookup,
    Output,
    Part,
    Place,
    Product,
    Ranking,
    Read,
    Single,
    Staged,
    Step,
)
from msopgen.formula.ascendc.widths import is_count
from msopgen.formula.names import word_for
from msopgen.formula.nodes import (
    Attribute,
    Branch,
    BroadcastTo,
    Cast,
    Constant,
    Contract,
    Convert,
    Gather,
    Input,
    Join,
    Load,
    Map,
    Measure,
    NewAxis,
    Pick,
    Position,
    Present,
    Reduce,
    Reshape,
    Scan,
    Scatter,
    Shaped,
    Span,
    Transpose,
    Value,
    assert_never,
    values_of,
)
from msopgen.formula.scalar_code import ScalarCode
from msopgen.model.dtypes import DType
from msopgen.spelling import ascendc, cpp

_SHAPE_OF = re.compile(r'node\.ShapeOf\(context, host::Input\("(\w+)", \d+\)\)')


class Planning:
    """`ports` has the `Place` of each port, `host_ports` its `host::Port`, and `fresh` makes a new name."""

    def __init__(
        self,
        schedule: Schedule,
        code: ScalarCode,
        ports: Mapping[int, str],
        host_ports: Mapping[int, str],
        fresh: Callable[[str], str],
    ) -> None:
        self.lines: list[str] = []
        self._schedule, self._code, self._ports, self._host_ports, self._fresh = (
            schedule,
            code,
            ports,
            host_ports,
            fresh,
        )
        self._op = code.program.op
        self._variables: dict[str, str] = {}  # by the code that they stand for
        self._sources: dict[Value | Output | Ranking | Staged, str] = {}
        self._dims: dict[Value, str] = {}
        for join in schedule.members:
            self._source(join)

    def give(self, job: Job, operands: Mapping[Read, tuple[int, int]], needs: Needs) -> None:
        """`operands` has the number and the slot of each."""
        results, readings = self._schedule.results, []
        for read in job.reads:
            code = f"{{{operands[read][0]}, /*slot=*/{operands[read][1]}, {self._place(read.place)}}}"
            readings.append(self._variable("Reading", f"{read.name}_read", code))
        counts = ", ".join(f"/*{name}=*/{count}" if count else "0" for name, count in needs._asdict().items())
        code = f"planner.Give({results.index(job)}, {self._place(job.to)}, {{{', '.join(readings)}}}, {{{counts}}})"
        if job.by is None and not isinstance(job.term, Single) and job.term.per_row:
            code += ".OfStatistics()"
        if isinstance(job.by, Reduce) and job.term.type is DType.FLOAT32 and job.by.function.name != "prod":
            code += ".ByInstruction()"
        if isinstance(job.by, Scan):
            code += f".Along({self._shaped(job.by.axis)})"
        if job.by and is_count(job.by):
            code += ".Counts()"
        if job.rounds:
            code += ".Rounds()"
        if job.follows and job.counter:
            code += f".SquaresAbout({results.index(job.follows)}, /*counted_in=*/{results.index(job.counter)})"
        elif job.follows:
            code += f".ExpSumOf({results.index(job.follows)})"
        if job.overwrites:
            code += f".InPlace({'/*after_all=*/true' if self._schedule.overwrites_apart else ''})"
        self.lines.append(f"{code};")
        if job.product:
            self._multiply(job.to, job.product)

    def _multiply(self, result: Place, product: Product) -> None:
        choices = [
            f"{{{', '.join(self._place(place) for place in (side.place, side.staged) if place)}}}"
            for side in product.sides
        ]
        self.lines.append(f"cubes.Multiply(/*object=*/{product.number}, {self._place(result)}, {', '.join(choices)});")

    def _variable(self, kind: str, name: str, code: str) -> str:
        if code not in self._variables:
            self._variables[code] = self._fresh(name)
            self.lines.append(f"const {kind} {self._variables[code]} = {code};")
        return self._variables[code]

    def _shaped(self, expression: Shaped) -> str:
        """A long one gets a name, and so does each input's shape in it."""

        def shape(found: re.Match[str]) -> str:
            tensor = self._op.input(found[1])
            is_plain = tensor and not tensor.optional and not tensor.dynamic
            return self._variable("auto", f"{found[1]}_shape", found[0]) if is_plain else found[0]

        code = self._code.shaped(expression)
        if not code.startswith("Known("):
            return code
        return self._variable("auto", "known", _SHAPE_OF.sub(shape, code))

    def _place(self, place: Place) -> str:
        return self._source(place.source) + "".join(map(self._step, place.index))

    def _source(self, source: Value | Output | Ranking | Staged) -> str:
        if isinstance(source, Input):
            return self._ports[source.port]
        if source not in self._sources:
            name, code = self._new_source(source)
            self._sources[source] = self._fresh(name)
            self.lines.append(f"const Place {self._sources[source]} = planner.{code};")
        return self._sources[source]

    def _new_source(self, source: Value | Output | Ranking | Staged) -> tuple[str, str]:
        if isinstance(source, Staged):
            dtype, turned = host_type(source.type, self._ports), "true" if source.is_turned else "false"
            code = f"Matrices({self.dims(source.side)}, {dtype}, /*transposed=*/{turned})"
            return f"{word_for(self._op, source.side)}_staged", code
        if isinstance(source, Output):
            return (
                f"{self._op.ports[source.port].name}_out",
                f"Output({self._ports[source.port]}, {self.dims(source.value)})",
            )
        if isinstance(source, Ranking):
            if isinstance(source.of, Join):
                return "part", f"Positions({self.dims(source.of)}, {{{self._shaped(source.of.axis)}}})"
            axes, is_all = self._shaped(source.of.axes), "true" if source.of.empty_is_all else "false"
            return "positions", f"Positions({self.dims(source.of.terms)}, {axes}, /*empty_is_all=*/{is_all})"
        name, dtype = word_for(self._op, source), ascendc.dtype(source.types[0])
        if isinstance(source, Position):
            return "positions", f"Positions({self._shaped(source.dims)}, {{{self._shaped(source.axis)}}})"
        if isinstance(source, Reduce):
            return name, f"Statistic({self._statistic(source)}, {dtype})"
        if isinstance(source, Join) and source in self._schedule.members:
            (part,), output = source.parts, self._schedule.members[source]
            assert isinstance(part, Input)
            plan = f"&plan.members[{list(self._schedule.members).index(source)}]"
            arguments = [plan, self._ports[part.port], self._host_ports[part.port], self._shaped(source.axis)]
            return name, f"Members({', '.join(arguments + ([] if output is None else [f'&{self._ports[output]}']))})"
        return name, f"Temporary({self.dims(source)}, {dtype})"

    def _statistic(self, value: Reduce) -> str:
        if product := self._schedule.products.get(value):
            self.dims(product)  # for its checks, which explain more
            left, right = (f"planner.Shape({self.dims(side)})" for side in product.args)
            terms = f"planner.Together({{{left}.AsLeftFactor().dims(), {right}.AsRightFactor().dims()}})"
        else:
            terms = self.dims(value.terms)
        flags = ["Places::kAllAxes"] if value.empty_is_all else []
        flags += ["Places::kNeedsTerms"] if value.needs_terms else []
        flags += ["Places::kWhole"] if product in self._schedule.whole else []
        label, keeps = cpp.string(self._code.program.text(product or value, 60)), self._shaped(value.keep_dims)
        keeps = f"/*keep_dims=*/{keeps}" if keeps in ("true", "false") else keeps
        return f"{label}, {terms}, {self._shaped(value.axes)}, {keeps}, {' | '.join(flags) or 0}"

    def _step(self, step: Step) -> str:
        shaped = self._shaped
        match step:
            case Span():
                bounds = (shaped(part) if part else "kOmitted" for part in (step.start, step.stop, step.step))
                return f".Span({shaped(step.axis)}, {', '.join(bounds)})"
            case Pick():
                return f".Pick({shaped(step.axis)}, {shaped(step.at)})"
            case NewAxis():
                return f".NewAxis({shaped(step.axis)})"
            case Transpose():
                return f".Transpose({shaped(step.permutation)})"
            case Reshape() | BroadcastTo():
                return f".{type(step).__name__}({shaped(step.dims)})"
            case Like():
                return f".{'Reshape' if step.reshapes else 'BroadcastTo'}({self.dims(step.value)})"
            case Part():
                return f".Part({self._parts(step.join)}, {shaped(step.join.axis)}, {step.number})"
            case Lookup(by):
                return f".{_method(by)}({self._place(step.ids)}, {shaped(by.axis)})"
            case Crop():
                return f".Cropped({self.dims(step.by.ids)})"
            case Factor():
                return ".AsLeftFactor()" if step.is_left else ".AsRightFactor()"
            case _:
                assert_never(step)

    def _parts(self, join: Join) -> str:
        code = f"{{{', '.join(map(self.dims, join.parts))}}}"
        return self._variable("std::vector<Dims>", f"{word_for(self._op, join)}_parts", code)

    def dims(self, value: Value) -> str:
        if value not in self._dims:
            code = self._new_dims(value) if value.varies else "Dims()"
            is_simple = not code.startswith("planner.")
            self._dims[value] = code if is_simple else self._variable("Dims", f"{word_for(self._op, value)}_dims", code)
        return self._dims[value]

    def _new_dims(self, value: Value) -> str:
        match value:
            case Input() | Position():
                return f"{self._source(value)}.dims()"
            case Reduce() if any(job.by is value for job in self._schedule.jobs):
                return f"{self._source(value)}.dims()"
            case Reduce():
                return f"planner.Statistic({self._statistic(value)}, ge::DT_FLOAT).dims()"
            case Map() | Cast() | Convert():
                reached = values_of([value], lambda each: each.args if isinstance(each, Map | Cast | Convert) else ())
                tensors = (each for each in reached if each.varies and not isinstance(each, Map | Cast | Convert))
                shapes = list(dict.fromkeys(map(self.dims, tensors)))
                return shapes[0] if len(shapes) == 1 else f"planner.Together({{{', '.join(shapes)}}})"
            case Load():
                return f"planner.Shape({self.dims(value.source)}){''.join(map(self._step, value.index))}.dims()"
            case Gather():
                ids, axis = f"planner.Shape({self.dims(value.ids)})", self._shaped(value.axis)
                return f"planner.Shape({self.dims(value.source)}).{_method(value)}({ids}, {axis}).dims()"
            case Join() if value in self._schedule.members:
                return f"{self._source(value)}.dims()"
            case Join():
                return f"planner.Joined({self._parts(value)}, {self._shaped(value.axis)})"
            case Scan() | Scatter():
                return self.dims(value.args[0])
            case Contract():
                return f"planner.Product({self.dims(value.left)}, {self.dims(value.right)})"
            case Constant() | Attribute() | Present() | Measure() | Branch():
                raise AssertionError("no tensor of a lowered formula")
            case _:
                assert_never(value)


def host_type(dtype: CubeType, ports: Mapping[int, str]) -> str:
    return f"planner.TypeOf({ports[dtype]})" if isinstance(dtype, int) else ascendc.dtype(dtype)


def _method(by: Gather | Scatter) -> str:
    return "Scattered" if isinstance(by, Scatter) else "TakeAlong" if by.along else "Take"
