"""A path as jobs: one for each output and reduction, and one for each value that must wait in the workspace.

Views, gathers and matrix products become steps of an index, and move through the functions of elements onto the
tensors in memory. Shapes are known only in a call, so it is the tiling function that puts jobs together in passes.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import partial

from msopgen.formula.ascendc.cube import Cubes
from msopgen.formula.ascendc.forms import (
    MOST_COPIES,
    has_positions,
    interleaves,
    is_dense,
    is_rearranged,
    only_part,
    only_reshapes,
    starts_like,
)
from msopgen.formula.ascendc.quantising import saturated
from msopgen.formula.ascendc.terms import (
    Call,
    Crop,
    Factor,
    Job,
    Like,
    Lookup,
    Output,
    Part,
    Place,
    Ranking,
    Read,
    Single,
    Staged,
    Step,
    Term,
    is_pair,
)
from msopgen.formula.ascendc.widths import dynamic_port
from msopgen.formula.dispatch import dtypes_for
from msopgen.formula.dtypes import Variant
from msopgen.formula.functions import FUNCTIONS, Function, Typing
from msopgen.formula.lower import Path
from msopgen.formula.names import word_for
from msopgen.formula.nodes import (
    Attribute,
    Branch,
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
    Position,
    Present,
    Reduce,
    Reshape,
    Scan,
    Scatter,
    Shaped,
    Value,
    assert_never,
    values_of,
)
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator
from msopgen.model.rules import Call as Tree
from msopgen.model.rules import Literal

_TO_RANK = Function("to_rank", Typing.FLOAT, 1, "ToRank", "")
_FROM_RANK = Function("from_rank", Typing.NUMBER, 1, "FromRank", "")
_KEEP, _DROP = (Shaped(Literal(keeps), Literal(keeps)) for keeps in (True, False))
_LAST_BUT_ONE = Shaped(*[Tree("list", (Literal(-2),))] * 2)

Index = tuple[Step, ...]


class Schedule:
    def __init__(self, op: Operator, variant: Variant, path: Path, cubes: Cubes | None) -> None:
        self.jobs: list[Job] = []
        self.members: dict[Join, int | None] = {}  # each dynamic port that is joined, with the output that takes it
        self.products: dict[Reduce, Contract] = {}  # the sums that stand for matrix products
        self._op, self._dtypes = op, partial(dtypes_for, op, variant)
        self._cubes = cubes
        reduced = (value.terms for value in values_of(value for _, value in path.results) if isinstance(value, Reduce))
        self.whole = {value for value in values_of(reduced) if isinstance(value, Contract)}  # and never statistics
        self._terms: dict[tuple[Value, Index], Term] = {}
        self._reads: dict[Place, Read] = {}
        self._stored: dict[Value, Value] = {}
        self._copied: dict[Value, Value] = {}
        self._copies: Counter[Value] = Counter()
        changed = {port for port, _ in path.results if op.input(op.ports[port].name)}
        for port, value in sorted(path.results, key=lambda result: result.value.order):
            if port not in changed:
                self._output(port, value)
        self._overwrite([(port, value) for port, value in path.results if port in changed])

    @property
    def may_wait(self) -> bool:
        """Whether one pass can depend on another."""
        has_workspace = any(not isinstance(job.to.source, Output) for job in self.jobs)
        mixes = len({job.overwrites for job in self.jobs}) > 1
        return has_workspace or mixes or bool(self.members and self.jobs)

    @property
    def results(self) -> list[Job]:
        """By their numbers in the kernel."""
        return [*self.jobs, *(job.counter for job in self.jobs if job.counter)]

    def _output(self, port: int, value: Value) -> None:
        tensor, inner = self._op.ports[port], only_part(value)
        joined = dynamic_port(self._op, inner)
        if isinstance(inner, Join) and joined is not None and inner not in self.members:
            together = any({joined, port} <= set(group.ports) for group in self._op.groups)
            if together and self._op.ports[joined].dtypes == tensor.dtypes:
                self.members[inner] = port
                return
        if rounded := saturated(value, self._dtypes(port)):
            self.jobs.append(Job(tensor.name, Place(Output(port, value)), self._term(rounded, ()), rounds=True))
        else:
            self._store(tensor.name, value, Place(Output(port, value)))

    def _overwrite(self, results: list[tuple[int, Value]]) -> None:
        """Inputs change in one pass, in which each element may read only its own old value."""
        names = {self._op.ports[port].name for port, _ in results}

        def reads_others(job: Job) -> bool:
            own = [job.to, *(read.place for read in job.reads)]
            ids = [step.ids for place in own for step in place.index if isinstance(step, Lookup)]
            sources = [place.source for place in (*ids, *(place for place in own if place.index))]
            return any(isinstance(each, Input) and self._op.inputs[each.port].name in names for each in sources)

        jobs = []
        for port, value in results:
            jobs.append(Job(self._op.ports[port].name, Place(Output(port, value)), self._term(value, ()), None, True))
            if reads_others(jobs[-1]):
                jobs[-1].term = self._read(value, (), copied=True)
        self.overwrites_apart = any(map(reads_others, self.jobs))  # and so in a pass of their own
        self.jobs += jobs

    def _store(self, name: str, value: Value, to: Place) -> None:
        value = only_part(value)
        if isinstance(value, Join) and dynamic_port(self._op, value) is None and not interleaves(value):
            for number, part in enumerate(value.parts):
                self._store(f"{name}_{number}", part, to.then(Part(value, number)))
        elif isinstance(value, Scan) and not to.index:
            self.jobs.append(Job(name, to.then(Like(value, reshapes=True)), self._term(value.terms, ()), value))
        elif isinstance(value, Load) and not to.index and only_reshapes(value) and not is_dense(self._op, value.source):
            self._store(name, value.source, to.then(Like(value.source, reshapes=True)))
        elif join := self._join_within(value):
            # Each part gets its own copy of the steps that follow, and is never joined in memory.
            for number in range(len(join.parts)):
                term = self._term(value, (Like(value), Part(join, number)))
                self.jobs.append(Job(f"{name}_{number}", to.then(Part(join, number)), term))
        else:
            self.jobs.append(Job(name, to, self._term(value, ())))

    def _join_within(self, value: Value) -> Join | None:
        steps = values_of([value], lambda each: each.args if isinstance(each, Map | Cast | Convert) else ())
        joins = [
            each for each in steps if isinstance(each, Join) and each not in self._stored and not interleaves(each)
        ]
        joins = [join for join in joins if dynamic_port(self._op, join) is None and len(join.parts) <= MOST_COPIES]
        return max(joins, key=lambda join: len(set(join.parts)), default=None)

    def _term(self, value: Value, index: Index) -> Term:
        if (value, index) not in self._terms:
            self._terms[value, index] = self._new_term(value, index) if value.varies else Single(value)
        return self._terms[value, index]

    def _new_term(self, value: Value, index: Index) -> Term:
        match value:
            case Map() | Cast() | Convert():
                self._copies[value] += 1
                if index and self._copies[value] > MOST_COPIES:
                    return self._read(value, index)
                if index and sum(arg.varies for arg in value.args) > 1 and not starts_like(index):
                    index = (Like(value), *index)
                args = tuple(self._term(arg, index) for arg in value.args)
                function = value.function if isinstance(value, Map) else None
                return Call(function, args, value.types[0], value, value.stored[0] if isinstance(value, Cast) else None)
            case Load():
                return self._viewed(value, index)
            case Gather():
                if any(isinstance(step, Lookup) for step in index):
                    return self._read(value, index)
                index = (Lookup(value, self._ids(value.ids)), *index)
                is_plain = value.source.varies and not any(map(has_positions, values_of([value.source])))
                return self._term(value.source, index) if is_plain else self._read(value.source, index, copied=True)
            case Join() if len(index) == 2 and isinstance(index[1], Part) and index[1].join is value:
                return self._term(value.parts[index[1].number], ())
            case Join() if interleaves(value):
                return self._interleaved(value, index)
            case Join() if only_part(value) is not value:
                return self._term(only_part(value), index)
            case Reduce() if value.function.typing is Typing.POSITION:
                return Call(_FROM_RANK, (self._read(value, index),), value.types[0], value)
            case Contract():
                return self._read(value, (Like(value, reshapes=True), *index))
            case Input() | Position() | Reduce() | Scan() | Scatter() | Join():
                return self._read(value, index)
            case Constant() | Attribute() | Present() | Measure() | Branch():
                raise AssertionError("no tensor of a lowered formula")
            case _:
                assert_never(value)

    def _viewed(self, value: Load, index: Index) -> Term:
        *earlier, last = value.index
        source = replace(value, index=tuple(earlier), name="") if earlier else value.source
        if isinstance(last, Reshape) and not is_dense(self._op, source):
            return self._read(source, (last, *index))
        return self._term(source, (last, *index))

    def _interleaved(self, join: Join, index: Index) -> Term:
        """Each element chooses its part, since a copy for each part would move single elements."""
        number = self._reading(Place(Ranking(join), index), DType.INT32, "part")
        term, *others = (self._term(part, (Like(join), *index)) for part in join.parts)
        for position, other in enumerate(others, 1):
            is_its = Call(FUNCTIONS["=="], (number, Single(Constant(position, types=(DType.INT32,)))), DType.BOOL)
            term = Call(FUNCTIONS["where"], (is_its, other, term), join.types[0])
        return term

    def _ids(self, ids: Value) -> Place:
        plain = ids
        while isinstance(plain, Load):
            plain = plain.source
        if isinstance(plain, Input) and isinstance(term := self._term(ids, ()), Read):
            return term.place
        return self._read(ids, (), copied=True).place

    def _read(self, value: Value, index: Index, copied: bool = False) -> Read:
        """`copied` asks for a tensor in the workspace that holds the value itself."""
        is_port = isinstance(value, Input) or (isinstance(value, Position) and not copied)
        if copied and isinstance(value, Position | Reduce | Contract):
            value = self._copied.setdefault(value, Load(value, (), types=value.types))
        source = value if is_port else self._kept(value)
        return self._reading(Place(source, index), source.types[0], source.name or word_for(self._op, value))

    def _reading(self, place: Place, dtype: DType, name: str) -> Read:
        is_whole = isinstance(place.source, Reduce) and self.products.get(place.source) in self.whole
        return self._reads.setdefault(place, Read(place, dtype, name, is_whole))

    def _kept(self, value: Value) -> Value:
        """Adds the jobs that put it in the workspace, and gives what is there."""
        if value in self._stored:
            return self._stored[value]
        name, kept = word_for(self._op, value), value
        if isinstance(value, Reduce):
            kept = (
                self._position(name, value) if value.function.typing is Typing.POSITION else self._reduce(name, value)
            )
        elif isinstance(value, Contract):
            kept = self._product(name, value)
        elif isinstance(value, Scatter):
            self._store(name, value.base, Place(value))
            to = Place(value, (Lookup(value, self._ids(value.ids)),))
            self.jobs.append(Job(f"{name}_terms", to, self._term(value.terms, (Crop(value),))))
        elif isinstance(value, Join) and dynamic_port(self._op, value) is not None:
            self.members.setdefault(value, None)
        else:
            self._copies[value] = 0
            self._store(name, value, Place(value))
        return self._stored.setdefault(value, kept)

    def _reduce(self, name: str, value: Reduce, term: Term | None = None) -> Reduce:
        job = Job(name, Place(value), term or self._term(value.terms, ()), value)
        taken = [other.follows for other in self.jobs]
        job.follows = next((other for other in self.jobs if other not in taken and is_pair(other, job)), None)
        if job.follows and job.follows.by and job.follows.by.function.name == "mean":
            job.counter = Job(f"{name}_count", job.to, job.term)
        self.jobs.append(job)
        return value

    def _position(self, name: str, value: Reduce) -> Reduce:
        """The least position at which the terms are extreme, or NaN."""
        terms, dtype = self._term(value.terms, ()), value.terms.types[0]
        function = FUNCTIONS[value.function.name.replace("arg", "a")]
        extreme = replace(value, function=function, keep_dims=_KEEP, types=(dtype,), name=f"{name}_value")
        best, word = self._read(extreme, ()), "largest" if function.name == "amax" else "least"
        remark = f"{value.function.name} is the first position of the {word} term"
        found = Call(FUNCTIONS["=="], (terms, best), DType.BOOL, name=f"is_{word}", remark=remark)
        if dtype is DType.FLOAT32:
            is_nan = Call(FUNCTIONS["isnan"], (terms,), DType.BOOL, name="is_nan", remark="A NaN beats it")
            found = Call(FUNCTIONS["or"], (found, is_nan), DType.BOOL, name="is_found", remark="Either counts")
        position = self._reading(Place(Ranking(value)), DType.INT32, "position")
        remark = "Only floats reduce by instruction, so each position becomes a float that keeps its order"
        rank = Call(_TO_RANK, (position,), DType.FLOAT32, name="rank", remark=remark)
        last, remark = Single(Constant(3e38, types=(DType.FLOAT32,))), "The other terms rank after every position"
        candidate = Call(FUNCTIONS["where"], (found, rank, last), DType.FLOAT32, name="candidate", remark=remark)
        first = replace(value, function=FUNCTIONS["amin"], types=(DType.FLOAT32,), name=f"{name}_rank")
        return self._reduce(first.name, first, candidate)

    def _product(self, name: str, value: Contract) -> Reduce:
        factors = [self._factor(side, Factor(is_left)) for side, is_left in ((value.left, True), (value.right, False))]
        total = Reduce(FUNCTIONS["sum"], value, _LAST_BUT_ONE, _DROP, types=value.types, name=name)
        self.products[total] = value
        product = None
        if self._cubes and value.types == (DType.FLOAT32,):
            product = self._cubes.product(factors, [self._term(side, ()) for side in value.args])
            for side, own, is_turned in zip(product.sides, value.args, product.cube.turned, strict=True):
                side.staged = Place(Staged(own, product.cube.type, is_turned)) if side.term else None
                if side.term and side.staged and all(job.to != side.staged for job in self.jobs):
                    self.jobs.append(Job(f"{word_for(self._op, own)}_staged", side.staged, side.term))
        self._reduce(name, total, Call(FUNCTIONS["*"], tuple(factors), value.types[0]))
        self.jobs[-1].product = product
        return total

    def _factor(self, side: Value, factor: Factor) -> Term:
        """Each element is used many times, so it is not computed anew."""
        steps = values_of([side], lambda v: () if v in self._stored or isinstance(v, Reduce | Contract) else v.args)
        if not any(isinstance(each, Map) for each in steps):
            return self._term(side, (factor,))
        if isinstance(side, Load) and isinstance(side.source, Map) and is_rearranged(side):
            return self._read(side.source, (*side.index, factor))
        return self._read(side, (factor,))
