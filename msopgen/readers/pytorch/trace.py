"""The function's formula, ports and requirements for one choice of example shapes and dtypes."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensorMode

from msopgen.expr.parser import parse_assignments
from msopgen.formula.script import Lines
from msopgen.model.rules import Name, Node, walk
from msopgen.readers.pytorch import backwards
from msopgen.readers.pytorch.calls import Calls
from msopgen.readers.pytorch.choices import Choice, Merger
from msopgen.readers.pytorch.numbers import symbolic_math
from msopgen.readers.pytorch.subject import RESERVED, OnDevice, Subject, is_users, plain_name
from msopgen.readers.pytorch.symbols import Symbols, Unstatable
from msopgen.readers.pytorch.tracer import Tracer


class Example(NamedTuple):
    shape: tuple[int, ...]
    dtype: torch.dtype


@dataclass(frozen=True)
class Setting:
    examples: Mapping[str, Example]
    floats: torch.dtype  # of the ports that vary together
    fixed: frozenset[str] = frozenset()  # the numbers that keep their example
    any_rank: tuple[str, ...] = ()
    leading: bool = False  # a list that starts with such an input's first sizes means all its leading ones
    limits_of: str = ""  # a number that is a limit of the floats follows this port's dtype
    choices: tuple[str, ...] = ()  # the tensors that may be absent, and the flags that may change
    broadcasts: bool = False  # the examples are guesses, so their being alike means nothing


@dataclass(frozen=True)
class Trace:
    formula: str
    inputs: list[str]
    outputs: dict[str, torch.dtype]
    attrs: list[str]
    lets: dict[str, str]
    requires: list[str]
    fixed: frozenset[str]
    fixed_sizes: list[str]
    chooses_axes: bool
    branches: list[str]

    @property
    def text(self) -> tuple[Any, ...]:
        return self.formula, self.lets, self.requires


class _Run:
    """One call of the function. Raises `Unstatable`, with the call's name as a third argument, or what it raises."""

    def __init__(self, subject: Subject, setting: Setting, lines: Lines, names: dict[Node, str], off: Choice) -> None:
        self.symbols = symbols = Symbols(bool(setting.any_rank), setting.any_rank * setting.leading)
        self.tracer = tracer = Tracer(symbols, lines, setting.floats, setting.broadcasts, setting.limits_of)
        values: dict[str, Any] = {}
        fake = FakeTensorMode(shape_env=symbols.env, allow_non_fake_inputs=True)
        fake.cache_enabled = False  # its entries simplify every stride, which is slow
        with fake, enable_python_dispatcher(), torch.inference_mode(), torch.enable_grad(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for slot in subject.slots:
                if slot.is_flag:
                    values[slot.name] = slot.name not in off if slot.name in setting.choices else slot.example
                elif slot.name in off or (slot.is_tensor and slot.name not in setting.examples):
                    values[slot.name] = None
                elif example := setting.examples.get(slot.name):
                    values[slot.name] = torch.empty(symbols.shape(slot.name, example.shape), dtype=example.dtype)
                    tracer.add(values[slot.name], Name(slot.name))
                elif slot.name not in setting.fixed:
                    values[slot.name] = symbols.number(slot.name, slot.example)
            try:
                with tracer, Calls(tracer), OnDevice("cpu"), symbolic_math(subject), _watching(tracer, names):
                    results = subject.call(values)
            except Unstatable as refusal:
                refusal.args = (*refusal.args[:2], tracer.call)
                raise
            tracer.detaches = True  # an input that changes has no gradient
            self.changed = [name for name in symbols.shapes if tracer.node(values[name]) != Name(name)]
            if not (results or self.changed) or not all(isinstance(item, torch.Tensor) for item in results):
                raise Unstatable("its results are not all tensors", "return a tensor, or a tuple of them", "")
            written = [values[name] for name in self.changed]
            results = [item for item in results if not any(item is tensor for tensor in written)]
            self.nodes = [tracer.node(tensor) for tensor in written]
            tracer.detaches = bool(written)
            own = next(iter([*tracer.own_backwards, *backwards.standing_hooks(subject)]), "")
            self.nodes[:0] = (
                tracer.marked(tracer.node(item), own) if own and item.is_floating_point() else tracer.node(item)
                for item in results
            )
        self.dtypes = [tensor.dtype for tensor in (*results, *written)]

    def fixed(self) -> set[str]:
        symbols = self.symbols
        # Sizes were followed for the example's axes only.
        axes = {symbols.numbers[axis] for axis in self.tracer.axes if symbols.reads_sizes and axis in symbols.numbers}
        return symbols.fixed() | axes

    def requirements(self, inputs: list[str], setting: Setting) -> list[str]:
        self.symbols.shapes = {name: sizes for name, sizes in self.symbols.shapes.items() if name in inputs}
        return self.symbols.requirements(setting.any_rank, self.tracer.not_one)


def traced(subject: Subject, setting: Setting) -> Trace:
    """The function is run once for each way of making the setting's `choices`."""
    lines, names, among = Lines([slot.name for slot in subject.slots]), dict[Node, str](), setting.choices
    ways = (frozenset(off) for count in range(len(among) + 1) for off in combinations(among, count))
    runs = {off: _Run(subject, setting, lines, names, off) for off in ways}
    first, merger = runs[frozenset()], Merger(lines, setting.examples, names)
    lets = first.symbols.lets()
    if len({str((run.dtypes, run.changed, run.symbols.lets())) for run in runs.values()}) > 1:
        raise Unstatable("its outputs are not the same for every choice", "", "")
    nodes = [merger.value({off: run.nodes[k] for off, run in runs.items()}, among) for k in range(len(first.nodes))]
    outputs = [*_output_names(nodes[: len(nodes) - len(first.changed)], names, subject), *first.changed]
    for node, name in names.items():
        lines.keep(node, name)
    lines.reserve(outputs)
    formula = lines.text(dict(zip(outputs, nodes, strict=True)), first.changed)
    trees = (tree for line in parse_assignments(formula) for tree in line)
    read = {node.name for tree in trees for node in walk(tree) if isinstance(node, Name)}
    slots = [slot for slot in subject.slots if slot.name in setting.examples]
    inputs = [slot.name for slot in slots if slot.name in read or not (slot.homes or slot.may_be_none)]
    numbers = set(first.symbols.numbers.values())
    attrs = [slot.name for slot in subject.slots if slot.name in read - {*lets} and not slot.is_tensor]
    fixed = setting.fixed.union(*(run.fixed() for run in runs.values()), numbers.difference(attrs, lets))
    requires = merger.requirements({off: run.requirements(inputs, setting) for off, run in runs.items()}, among)
    fixed_sizes = list(dict.fromkeys(text for run in runs.values() for text in run.symbols.fixed_sizes()))
    dtypes, chooses_axes = dict(zip(outputs, first.dtypes, strict=True)), any(run.tracer.axes for run in runs.values())
    branches = list(dict.fromkeys(text for run in runs.values() for text in run.symbols.branches()))
    return Trace(formula, inputs, dtypes, attrs, lets, requires, fixed, fixed_sizes, chooses_axes, branches)


def _output_names(nodes: list[Node], names: dict[Node, str], subject: Subject) -> list[str]:
    found, taken = [], {*RESERVED, *(slot.name for slot in subject.slots)}
    for number, node in enumerate(nodes, 1):
        name = names.pop(node, None) or (f"y{number}" if len(nodes) > 1 else "out" if "y" in taken else "y")
        while name in taken:
            name += "_out"
        taken.add(name)
        found.append(name)
    return found


@contextmanager
def _watching(tracer: Tracer, names: dict[Node, str]) -> Iterator[None]:
    """Gives each value the first variable that the user's code puts it in, and finds each `autograd.Function`."""

    def on_line(frame: FrameType, event: str, _: Any) -> Any:
        if event in ("line", "return"):
            for name, value in frame.f_locals.items():
                if tracer.knows(value) and name.strip("_"):
                    names.setdefault(tracer.last_node(value), plain_name(name))
        return on_line

    def in_apply(frame: FrameType, event: str, _: Any) -> Any:
        tracer.in_forward -= event == "return"
        return in_apply

    def on_call(frame: FrameType, *_: Any) -> Any:
        if frame.f_code is backwards.APPLY and torch.is_grad_enabled():
            function = frame.f_locals["cls"]
            tracer.own_backwards.append(backwards.defined(f"{function.__name__}.backward", function.backward))
            tracer.in_forward += 1
            return in_apply
        return on_line if is_users(frame.f_code.co_filename) else None

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)
