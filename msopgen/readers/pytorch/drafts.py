"""The most general definition that traces of the function bear out."""

from __future__ import annotations

import inspect
import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import torch

from msopgen.diagnostics import MsopgenError, Place, Report, failure
from msopgen.readers.codes import ReadCode
from msopgen.readers.names import camel_case, op_type_for
from msopgen.readers.pytorch.subject import Subject
from msopgen.readers.pytorch.symbols import Unstatable
from msopgen.readers.pytorch.trace import Example, Setting, Trace, is_users, traced
from msopgen.readers.tree import Draft, Node, node_at, printable

_GUESSED_SIZE, _ODD_SIZE = 192, 1009
_MASK = re.compile(r"mask|^cond", re.I)
_INDICES = re.compile(r"ind(ex|ice)|idx|(^|_)ids?$|label|^positions?$", re.I)
_WEIGHT = re.compile(r"weight|gamma|table|^[wg]\d*$|^w_", re.I)
_BIAS = re.compile(r"bias|beta|^b\d*$|^b_", re.I)
_EXAMPLES = "write `def get_inputs(): return [torch.rand(8, 64), ...]` in the file, with one item for each parameter"


def function_drafts(path: Path, name: str) -> list[Draft]:
    with users_errors(path, "correct the file, which is run as Python"):
        subject = Subject(path, name)
    op_type = op_type_for(camel_case(name))
    return [Draft(op_type, subject.place, partial(_definition, subject, op_type))]


@contextmanager
def users_errors(path: Path, remedy: str, fallback: Place | None = None) -> Iterator[None]:
    """Whatever the user's code raises becomes an error at its line."""
    logging.disable(logging.ERROR)  # PyTorch logs the traceback of a call that fails
    try:
        yield
    except MsopgenError:
        raise
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]
        lines = [(frame.filename, frame.lineno) for frame in frames]
        lines += [(error.filename, error.lineno)] if isinstance(error, SyntaxError) and error.filename else []
        place = fallback or Place(str(path))
        if lines:
            file, line = lines[-1]
            place = Place(str(path) if Path(file) == path.resolve() else file, line)
        if isinstance(error, Unstatable):
            reason, remedy, *call = error.args
            subject = f"`{call[0]}`" if any(call) else "the function"
            raise failure(ReadCode.NO_FORMULA, f"{subject} cannot be stated: {reason}", place, remedy) from None
        text = printable(str(error).partition("\n")[0], 300)
        raise failure(ReadCode.PYTHON_FAILED, f"{type(error).__name__}: {text}", place, remedy) from None
    finally:
        logging.disable(logging.NOTSET)


def _definition(subject: Subject, op_type: str, report: Report) -> Node | None:
    is_guess = any(slot.example is None for slot in subject.slots)
    try:
        with users_errors(subject.path, _EXAMPLES if is_guess else "correct it, or its examples", subject.place):
            setting, trace = _guessed(subject) if is_guess else _from_examples(subject)
            setting, trace = _at_any_rank(subject, setting, trace) or (setting, trace)
            columns = _columns(subject, setting, trace)
    except MsopgenError as error:
        report.extend(replace(item, operator=op_type) for item in error.diagnostics)
        return None
    _explain(subject, setting, trace, is_guess, report)

    def port(name: str, dtypes: list[torch.dtype]) -> dict[str, Any]:
        words = [str(dtype).removeprefix("torch.") for dtype in dtypes]
        return {"name": name, "type": words if len(set(words)) > 1 else words[:1]}

    slots = [slot for slot in subject.slots if slot.name in trace.attrs]
    definition = {
        "op": op_type,
        "doc": inspect.cleandoc(subject.function.__doc__ or "").partition("\n\n")[0] or None,
        "input_desc": [port(name, [own.examples[name].dtype for own, _ in columns]) for name in trace.inputs],
        "output_desc": [port(name, [own.outputs[name] for _, own in columns]) for name in trace.outputs],
        "attr": [
            {
                "name": slot.name,
                "type": type(slot.example).__name__,
                "param_type": "required" if slot.is_required else "optional",
                "default_value": slot.example,
            }
            for slot in slots
        ],
        "let": trace.lets or None,
        "requires": trace.requires or None,
        "compute": trace.formula,
        "language": "cpp",
        "origin": {"torch": f"{subject.path.name}:{subject.name}"},
    }
    return node_at(subject.place, definition)


def _explain(subject: Subject, setting: Setting, trace: Trace, is_guess: bool, report: Report) -> None:
    place = subject.place
    if is_guess:
        message = f"`{subject.name}` has no examples, so its dtypes and ranks were guessed"
        report.note(ReadCode.MODEL_GAP, message, place, f"if they are wrong, {_EXAMPLES}")
    if trace.fixed_sizes:
        message = f"the formula holds only where {' and '.join(trace.fixed_sizes)}"
        if is_guess:
            report.error(ReadCode.NEEDS_EXAMPLES, f"{message}, which may be a guess", place, _EXAMPLES)
        else:
            remedy = "to leave a size open, use `x.size(axis)` without `len`, `int`, `float` or `range`"
            report.note(ReadCode.MODEL_GAP, message, place, remedy)
    for slot in subject.slots:
        if slot.name in trace.fixed and not slot.homes:
            message, remedy = f"`{slot.name}` is no attribute", "give it a default, or write `get_inputs()`"
            if slot.is_guessed:
                report.error(ReadCode.NEEDS_EXAMPLES, f"{message}, and has no value to keep", place, remedy)
            else:
                report.note(ReadCode.MODEL_GAP, f"{message}: the formula holds for {slot.example} only", place)
    for name in subject.frozen_statistics:
        message = f"`{name}` is in training mode, and the operator does not update its running statistics"
        report.warning(ReadCode.MODEL_GAP, message, place, "to normalise with them, call `.eval()` on the module")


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
    """Inputs that are all alike, if that serves every rank. Otherwise the first ranks that the function takes."""
    names = [slot.name for slot in subject.slots if slot.example is None]
    # A module's weights tell the last size.
    widths = [slot.example.shape[-1] for slot in subject.slots if slot.homes and slot.is_tensor and slot.example.ndim]

    def setting(rank: int, weights: int | None, lower: int) -> Setting:
        examples = {}
        for name in names:
            dtype = torch.bool if _MASK.search(name) else torch.int64 if _INDICES.search(name) else torch.float32
            own = rank - lower * (dtype == torch.int64)
            if weights and name != names[0]:
                own = weights if _WEIGHT.search(name) else 1 if _BIAS.search(name) and names[0] != "a" else own
            examples[name] = Example((next(iter(widths), _GUESSED_SIZE),) * own, dtype)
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
    arguments = [slot.name for slot in subject.slots if slot.is_tensor and not slot.homes]
    rank = max((len(setting.examples[name].shape) for name in arguments), default=0)
    highest = [name for name in arguments if len(setting.examples[name].shape) == rank]

    def at(other: int) -> Trace | None:
        examples = dict(setting.examples)
        for name in setting.any_rank:
            examples[name] = examples[name]._replace(shape=((_ODD_SIZE,) * other + examples[name].shape)[-other:])
        try:
            return traced(subject, replace(setting, examples=examples))
        except Exception as error:
            # An attribute's example may name an axis that a lower rank lacks. The formula refuses that by itself.
            return trace if other < rank and fixed.chooses_axes and isinstance(error, IndexError) else None

    def agrees(other: int) -> bool:
        return bool(trace and (found := at(other)) and found.text == trace.text and found.fixed == fixed.fixed)

    trace: Trace | None = None
    for growing in dict.fromkeys((tuple(highest), tuple(highest[:1]))) if rank else ():
        setting = replace(setting, any_rank=growing)
        if (trace := at(rank)) and agrees(rank + 1):
            least = next((other + 1 for other in range(rank - 1, 0, -1) if not agrees(other)), 1)
            own = [name for name in growing if f"{name} == {growing[0]}" not in trace.requires]
            bounds = [f"rank({name}) >= {least}" for name in own if least > 1]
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
                    columns.append((other, found))
    return columns
