"""The function's formula, ports and requirements for one choice of example shapes and dtypes."""

from __future__ import annotations

import math
import sys
import sysconfig
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._subclasses.fake_tensor import FakeTensorMode

from msopgen.expr.parser import parse_assignments
from msopgen.formula.script import Lines
from msopgen.model.rules import Name, Node, walk
from msopgen.readers.pytorch.subject import RESERVED, OnDevice, Subject, plain_name
from msopgen.readers.pytorch.symbols import SYMBOLIC, Symbols, Unstatable
from msopgen.readers.pytorch.tracer import Calls, Tracer

_LIBRARIES = (
    str(Path(__file__).parent),
    str(Path(torch.__file__).parents[1]),  # with the packages that it uses
    *map(sysconfig.get_path, ("stdlib", "purelib")),
    "<",
)


class Example(NamedTuple):
    shape: tuple[int, ...]
    dtype: torch.dtype


@dataclass(frozen=True)
class Setting:
    examples: Mapping[str, Example]
    floats: torch.dtype  # of the ports that vary together
    fixed: frozenset[str] = frozenset()  # the numbers that keep their example
    any_rank: tuple[str, ...] = ()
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

    @property
    def text(self) -> tuple[Any, ...]:
        return self.formula, self.lets, self.requires


def is_users(file: str) -> bool:
    return not file.startswith(_LIBRARIES)


def traced(subject: Subject, setting: Setting) -> Trace:
    """Raises `Unstatable`, with the call's name as a third argument, or whatever the function raises."""
    symbols = Symbols(from_end=bool(setting.any_rank))
    lines = Lines([slot.name for slot in subject.slots])
    tracer, values = Tracer(symbols, lines, setting.floats, setting.broadcasts), dict[str, Any]()
    names: dict[Node, str] = {}
    fake = FakeTensorMode(shape_env=symbols.env, allow_non_fake_inputs=True)
    fake.cache_enabled = False  # its entries simplify every stride, which is slow
    with fake, enable_python_dispatcher(), torch.inference_mode(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for slot in subject.slots:
            if example := setting.examples.get(slot.name):
                values[slot.name] = torch.empty(symbols.shape(slot.name, example.shape), dtype=example.dtype)
                tracer.add(values[slot.name], Name(slot.name))
            elif slot.name not in setting.fixed:
                values[slot.name] = symbols.number(slot.name, slot.example)
        try:
            with tracer, Calls(tracer), OnDevice("cpu"), _symbolic_math(subject), _naming(tracer, names):
                results = subject.call(values)
        except Unstatable as refusal:
            refusal.args = (*refusal.args[:2], tracer.call)
            raise
        changed = [name for name in setting.examples if tracer.node(values[name]) != Name(name)]
        outputs = _outputs(results, {name: values[name] for name in changed}, tracer, names, subject)
        for node, name in names.items():
            lines.keep(node, name)
        lines.reserve(outputs)
        formula = _text(lines, {name: tracer.node(tensor) for name, tensor in outputs.items()}, changed)
    read = {node.name for line in parse_assignments(formula) for tree in line for node in _names(tree)}
    inputs = [s.name for s in subject.slots if s.is_tensor and (not s.homes or s.name in read)]
    lets, fixed = symbols.lets(), symbols.fixed()
    # Sizes were followed for the example's axes only.
    fixed |= {symbols.numbers[axis] for axis in tracer.axes if symbols.reads_sizes and axis in symbols.numbers}
    symbols.shapes = {name: symbols.shapes[name] for name in inputs}
    requires = symbols.requirements(setting.any_rank, tracer.not_one)
    attrs = [name for name in symbols.numbers.values() if name in read and name not in lets]
    fixed |= set(symbols.numbers.values()).difference(attrs, lets)
    dtypes = {name: tensor.dtype for name, tensor in outputs.items()}
    return Trace(
        formula, inputs, dtypes, attrs, lets, requires, setting.fixed | fixed, symbols.fixed_sizes(), bool(tracer.axes)
    )


def _names(tree: Node) -> list[Name]:
    return [node for node in walk(tree) if isinstance(node, Name)]


def _text(lines: Lines, outputs: Mapping[str, Node], changed: Collection[str]) -> str:
    """Inputs change last, since the other lines read their old values."""
    if not changed or len(outputs) == 1:
        return lines.text(outputs)
    new = {name: lines.fresh(f"new_{name}") for name in changed}
    text = lines.text({new.get(name, name): node for name, node in outputs.items()})
    return "\n".join([text, *(f"{name} = {value}" for name, value in new.items())])


def _outputs(
    results: list[Any], changed: Mapping[str, Any], tracer: Tracer, names: dict[Node, str], subject: Subject
) -> dict[str, Any]:
    """The results that are no changed input, and then those inputs."""
    if not (results or changed) or not all(isinstance(item, torch.Tensor) for item in results):
        raise Unstatable("its results are not all tensors", "return a tensor, or a tuple of them", "")
    own = [item for item in results if not any(item is tensor for tensor in changed.values())]
    outputs, taken = {}, {*RESERVED, *(slot.name for slot in subject.slots)}
    for number, tensor in enumerate(own, 1):
        name = names.pop(tracer.node(tensor), None)
        name = name or (f"y{number}" if len(own) > 1 else "out" if "y" in taken else "y")
        while name in taken:
            name += "_out"
        taken.add(name)
        outputs[name] = tensor
    return outputs | dict(changed)


@contextmanager
def _naming(tracer: Tracer, names: dict[Node, str]) -> Iterator[None]:
    """Gives each value the first variable that the user's code puts it in."""

    def on_line(frame: FrameType, event: str, _: Any) -> Any:
        if event in ("line", "return"):
            for name, value in frame.f_locals.items():
                if tracer.knows(value) and name.strip("_"):
                    names.setdefault(tracer.last_node(value), plain_name(name))
        return on_line

    before = sys.gettrace()
    sys.settrace(lambda frame, *_: on_line if is_users(frame.f_code.co_filename) else None)
    try:
        yield
    finally:
        sys.settrace(before)


def _symbolic_math(subject: Subject) -> Any:
    """`math.sqrt(x.size(-1))` would fix that size."""

    def power(base: Any, exponent: Any) -> Any:
        is_symbolic = isinstance(base, SYMBOLIC) or isinstance(exponent, SYMBOLIC)
        return torch.sym_float(base) ** exponent if is_symbolic else math.pow(base, exponent)

    def root(value: Any) -> Any:
        return torch.sym_sqrt(value) if isinstance(value, SYMBOLIC) else math.sqrt(value)

    stand_in = SimpleNamespace(**vars(math) | {"sqrt": root, "pow": power})
    swaps = {id(math): stand_in, id(math.sqrt): root, id(math.pow): power}
    names = vars(subject.file)
    return patch.dict(names, {name: swaps[id(value)] for name, value in names.items() if id(value) in swaps})
