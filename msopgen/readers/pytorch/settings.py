"""The most general ranks, dtypes and optional arguments that traces of the function bear out."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from itertools import product

import torch

from msopgen.formula import MAX_CONDITIONS
from msopgen.readers.pytorch.subject import GUESSED_SIZE, Subject
from msopgen.readers.pytorch.symbols import Unstatable
from msopgen.readers.pytorch.trace import Example, Setting, Trace, traced

_ODD_SIZE = 1009
_MASK = re.compile(r"mask|^cond", re.I)
_INDICES = re.compile(r"ind(ex|ice)|idx|(^|_)ids?$|label|^positions?$", re.I)
_WEIGHT = re.compile(r"weight|gamma|table|^[wg]\d*$|^w_", re.I)
_BIAS = re.compile(r"bias|beta|^b\d*$|^b_", re.I)


def most_general(subject: Subject) -> list[tuple[Setting, Trace]]:
    """One for each dtype of its floats."""
    setting, trace = _guessed(subject) if subject.lacks_examples else _from_examples(subject)
    for slot in subject.slots:
        if (slot.is_flag or (slot.may_be_none and slot.name in trace.inputs)) and len(setting.choices) < MAX_CONDITIONS:
            with suppress(Exception):
                # A number that was not read may be read now.
                found = _settled(subject, replace(setting, choices=(*setting.choices, slot.name), fixed=frozenset()))
                if found[1].fixed_sizes == trace.fixed_sizes:
                    setting, trace = found
    setting, trace = _at_any_rank(subject, setting, trace) or (setting, trace)
    columns = _columns(subject, setting, trace)
    ports = [name for name in trace.inputs if setting.examples[name].dtype == setting.floats]
    if len(columns) == 1 and (port := next((name for name in ports if name not in setting.choices), "")):
        setting = replace(setting, limits_of=port)
        others = _columns(subject, setting, replace(trace, formula=traced(subject, setting).formula))
        columns = max(columns, others, key=len)
    return [*columns[:-1], *_with_own_weights(subject, *columns[-1]), columns[-1]]


def _with_own_weights(subject: Subject, setting: Setting, trace: Trace) -> list[tuple[Setting, Trace]]:
    """In the other columns, float32 weights follow the inputs."""
    weights = (slot for slot in subject.slots if slot.homes and slot.name in trace.inputs)
    own = {slot.name: setting.examples[slot.name]._replace(dtype=slot.example.dtype) for slot in weights}
    if (other := replace(setting, examples={**setting.examples, **own})) != setting:
        with suppress(Exception):
            if (found := traced(subject, other)).formula == trace.formula:
                return [(other, replace(trace, outputs=found.outputs))]
    return []


def _settled(subject: Subject, setting: Setting) -> tuple[Setting, Trace]:
    """A number that turns out to be fixed is traced again as a plain one."""
    while (trace := traced(subject, setting)).fixed != setting.fixed:
        setting = replace(setting, fixed=trace.fixed)
    return setting, trace


def _setting(subject: Subject, examples: dict[str, Example], broadcasts: bool = False) -> Setting:
    floats = next((item.dtype for item in examples.values() if item.dtype.is_floating_point), torch.float32)
    for slot in subject.slots:
        if slot.is_tensor and slot.example is not None:
            follows = slot.homes and slot.example.dtype == torch.float32
            examples.setdefault(
                slot.name, Example(tuple(slot.example.shape), floats if follows else slot.example.dtype)
            )
    return Setting(examples, floats, broadcasts=broadcasts)


def _from_examples(subject: Subject) -> tuple[Setting, Trace]:
    given = {
        s.name: Example(tuple(s.example.shape), s.example.dtype) for s in subject.slots if s.is_tensor and not s.homes
    }
    # PyTorch takes a size of 1 for a constant, but a batch of one is only an example.
    if given and next(iter(given.values())).shape[:1] == (1,):
        rank = len(next(iter(given.values())).shape)
        batched = {
            name: item._replace(shape=(_ODD_SIZE, *item.shape[1:]))
            if item.shape[:1] == (1,) and len(item.shape) == rank
            else item
            for name, item in given.items()
        }
        with suppress(Exception):
            found = _settled(subject, _setting(subject, batched))
            if not any(str(_ODD_SIZE) in text or "!= 1" in text for text in found[1].requires):
                return found
    return _settled(subject, _setting(subject, given))


def _guessed(subject: Subject) -> tuple[Setting, Trace]:
    """With each argument that may be None as a tensor, or with all but one, or else with none."""
    optional = [slot.name for slot in subject.slots if slot.example is None and slot.may_be_none]
    for absent in [[], *([name] for name in optional if len(optional) > 1)] if optional else ():
        with suppress(Exception):
            return _guessed_without(subject, absent)
    return _guessed_without(subject, optional)


def _guessed_without(subject: Subject, absent: list[str]) -> tuple[Setting, Trace]:
    """Inputs that are all alike, if that serves every rank. Otherwise the first ranks that the function takes."""
    names = [slot.name for slot in subject.slots if slot.example is None and slot.name not in absent]
    # A module's weights tell the last size.
    widths = [slot.example.shape[-1] for slot in subject.slots if slot.homes and slot.is_tensor and slot.example.ndim]

    def setting(rank: int, weights: int | None, lower: int) -> Setting:
        examples = {}
        for name in names:
            dtype = torch.bool if _MASK.search(name) else torch.int64 if _INDICES.search(name) else torch.float32
            own = rank - lower * (dtype == torch.int64)
            if weights and name != names[0]:
                own = weights if _WEIGHT.search(name) else 1 if _BIAS.search(name) and names[0] != "a" else own
            examples[name] = Example((next(iter(widths), GUESSED_SIZE),) * own, dtype)
        return _setting(subject, examples, broadcasts=True)

    errors, tried = [], list[Setting]()
    for number, choice in enumerate([(2, None, 0), *product((2, 3, 4, 1), (1, 2, None), (1, 0))]):
        if (own := setting(*choice)) in tried:
            continue
        try:
            found = _settled(subject, own)
            if number or ((general := _at_any_rank(subject, *found)) and len(general[0].any_rank) == len(names)):
                return found
        except Unstatable:
            raise
        except Exception as error:
            errors.append(error)
            tried.append(own)
    raise errors[0]


def _at_any_rank(subject: Subject, setting: Setting, fixed: Trace) -> tuple[Setting, Trace] | None:
    """If other numbers of leading axes give the same text."""
    arguments = [slot.name for slot in subject.slots if slot.name in setting.examples and not slot.homes]
    rank = max((len(setting.examples[name].shape) for name in arguments), default=0)
    highest = [name for name in arguments if len(setting.examples[name].shape) == rank]
    # Such as the labels of logits.
    shapes = {name: setting.examples[name].shape for name in arguments}
    leading = [name for name, shape in shapes.items() if shape and shape == shapes[highest[0]][: len(shape)]]
    leading = [name for name in leading if name in highest or not (_WEIGHT.search(name) or _BIAS.search(name))]

    def at(other: int) -> Trace | None:
        examples = dict(setting.examples)
        for name in setting.any_rank:
            shape = (_ODD_SIZE,) * (other - rank) + shapes[name][max(rank - other, 0) :]
            examples[name] = examples[name]._replace(shape=shape)
        try:
            return traced(subject, replace(setting, examples=examples))
        except Exception as error:
            # An attribute's example may name an axis that a lower rank lacks. The formula refuses that by itself.
            return trace if other < rank and fixed.chooses_axes and isinstance(error, IndexError) else None

    def agrees(other: int) -> bool:
        return bool(trace and (found := at(other)) and found.text == trace.text and found.fixed == fixed.fixed)

    trace: Trace | None = None
    groups = dict.fromkeys(map(tuple, (highest, dict.fromkeys(highest + leading), highest[:1]))) if rank else {}
    for growing, is_leading in product(groups, (False, True)):
        setting = replace(setting, any_rank=growing, leading=is_leading)
        if is_leading and "size(" not in fixed.formula:
            continue
        if (trace := at(rank)) and agrees(rank + 1):
            least = next((other + 1 for other in range(rank - 1, 0, -1) if not agrees(other)), 1)
            tied = {found[1] for text in trace.requires if (found := re.match(r"(\w+)(\[:-\d+\])? == ", text))}
            bounds = [
                f"not present({name}) or " * (name in setting.choices) + f"rank({name}) >= {own}"
                for name in growing
                if name in trace.inputs and name not in tied and (own := least - rank + len(shapes[name])) > 1
            ]
            return setting, replace(trace, requires=bounds + trace.requires)
    return None


def _columns(subject: Subject, setting: Setting, trace: Trace) -> list[tuple[Setting, Trace]]:
    """The example's dtypes, and float16 and float32 where they give the same formula."""
    columns = []
    for floats in dict.fromkeys((torch.float16, torch.float32, setting.floats)):
        examples = {
            k: v._replace(dtype=floats) if v.dtype == setting.floats else v for k, v in setting.examples.items()
        }
        if floats == setting.floats:
            columns.append((setting, trace))
        elif any(examples[name] != setting.examples[name] for name in trace.inputs):
            with suppress(Exception):
                other = replace(setting, examples=examples, floats=floats)
                if (found := traced(subject, other)).formula == trace.formula:
                    columns.append((other, replace(trace, outputs=found.outputs)))
    return columns
