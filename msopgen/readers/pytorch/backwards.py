"""Finding the user's code that takes part in the backward pass, which a formula can only point to."""

from __future__ import annotations

import inspect
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from msopgen.readers.pytorch.subject import Subject, is_users

APPLY = vars(torch.autograd.Function)["apply"].__func__.__code__


def _said(what: str, file: str, line: int) -> str:
    return re.sub(r"[^\w .:-]", "_", f"{what} at {Path(file).name}:{line}", flags=re.ASCII)


def defined(what: str, function: Any) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return _said(what, code.co_filename, code.co_firstlineno) if code else what


def running(what: str) -> str:
    """With the user's line that is running."""
    lines = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(sys._getframe()))
    return next((_said(what, file, line) for file, line in lines if is_users(file)), what)


def is_users_call() -> bool:
    """Whether the user's code made the call that a `__torch_function__` has, and not PyTorch's."""
    codes = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return is_users(next(code for code in codes if code.co_name != "__torch_function__").co_filename)


def hooks_of(tensor: Any) -> list[Any]:
    return list((getattr(tensor, "_backward_hooks", None) or {}).values())


def standing_hooks(subject: Subject) -> Iterator[str]:
    """Those that a module and its weights have before it is called."""
    hooks = [hook for slot in subject.slots for hook in hooks_of(slot.example)]
    for module in subject.target.modules() if isinstance(subject.target, torch.nn.Module) else ():
        hooks += [*module._backward_hooks.values(), *module._backward_pre_hooks.values()]
    return (defined("the hook", hook) for hook in hooks)
