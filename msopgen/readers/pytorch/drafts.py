"""A function as a definition, with notes on what it leaves out, and its errors at the user's line."""

from __future__ import annotations

import inspect
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from msopgen.diagnostics import MsopgenError, Place, Report, failure
from msopgen.readers.codes import ReadCode
from msopgen.readers.names import camel_case, op_type_for
from msopgen.readers.pytorch.settings import most_general
from msopgen.readers.pytorch.subject import GUESSED_SIZE, Subject, is_users
from msopgen.readers.pytorch.symbols import Unstatable
from msopgen.readers.pytorch.trace import Setting, Trace
from msopgen.readers.tree import Draft, Node, node_at, printable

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
    is_guess = subject.lacks_examples
    try:
        with users_errors(subject.path, _EXAMPLES if is_guess else "correct it, or its examples", subject.place):
            columns = most_general(subject)
            setting, trace = columns[-1]
            if subject.has_guessed_sizes:
                _check_sizes(subject, trace)
    except MsopgenError as error:
        report.extend(replace(item, operator=op_type) for item in error.diagnostics)
        return None
    _explain(subject, setting, trace, is_guess, report)
    given = {slot.name: slot.example.dtype for slot in subject.slots if isinstance(slot.example, torch.Tensor)}
    if not any(all(own.examples[k].dtype == given[k] for k in trace.inputs if k in given) for own, _ in columns):
        message = f"the weights take the dtype of the inputs, since `{subject.name}` fails or differs with their own"
        report.note(ReadCode.MODEL_GAP, message, subject.place)

    def port(name: str, dtypes: list[torch.dtype]) -> dict[str, Any]:
        words = [str(dtype).removeprefix("torch.") for dtype in dtypes]
        presence = "optional" if name in setting.choices else "required"
        return {"name": name, "param_type": presence, "type": words if len(set(words)) > 1 else words[:1]}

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
                "default_value": None if slot.is_required and slot.homes else slot.example,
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


def _check_sizes(subject: Subject, trace: Trace) -> None:
    """Nothing may stay of a guess at a constructor's sizes. A number that follows them has no default."""
    other = Subject(subject.path, subject.name, 2 * GUESSED_SIZE)
    if most_general(other)[-1][1].text != trace.text:
        message = f"the formula of `{subject.name}` depends on the arguments of its constructor"
        raise failure(ReadCode.NEEDS_EXAMPLES, message, subject.place, "write `def get_init_inputs(): return [...]`")
    for slot, same in zip(subject.slots, other.slots, strict=False):
        slot.is_required |= not slot.is_tensor and slot.example != same.example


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
            remedy = (
                "to leave a size open, use `x.size(axis)` without `len`, `int`, `float` or `range`, "
                "and of `math` and NumPy only `sqrt`, `pow` and `log`, with `math` imported at the top of the file"
            )
            report.note(ReadCode.MODEL_GAP, message, place, remedy)
    if trace.branches:
        message = f"the formula holds only where {' and '.join(trace.branches)}, as in the example"
        remedy = "if the function has another branch, choose with `torch.where`, or make that a second operator"
        report.note(ReadCode.MODEL_GAP, message, place, remedy)
    for slot in subject.slots:
        stays = slot.name not in setting.choices
        if (slot.name in trace.fixed and not slot.homes) or (slot.is_flag and stays):
            message, remedy = f"`{slot.name}` is no attribute", "give it a default, or write `get_inputs()`"
            if slot.is_guessed:
                report.error(ReadCode.NEEDS_EXAMPLES, f"{message}, and has no value to keep", place, remedy)
            else:
                report.note(ReadCode.MODEL_GAP, f"{message}: the formula holds for {slot.example} only", place)
        elif slot.may_be_none and stays and slot.name in trace.inputs:
            message = f"`{slot.name}` is a required input, since no one formula also serves the function without it"
            report.note(ReadCode.MODEL_GAP, message, place)
    for name in (*subject.left_out, *(s.name for s in subject.slots if s.is_tensor and s.name not in setting.examples)):
        remedy = "to make it an optional input, return a tensor for it from `get_inputs()`"
        report.note(ReadCode.MODEL_GAP, f"`{name}` is no input: the formula holds for None only", place, remedy)
    for name in subject.frozen_statistics:
        message = f"`{name}` is in training mode, and the operator does not update its running statistics"
        report.warning(ReadCode.MODEL_GAP, message, place, "to normalise with them, call `.eval()` on the module")
