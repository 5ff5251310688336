"""Python: literals, docstrings, comments and names that are safe to bind."""

from __future__ import annotations

import keyword
import math
from collections.abc import Callable, Collection, Iterable

from msopgen.model.dtypes import DType
from msopgen.model.operator import Value

_ESCAPES = {'"': '\\"', "\\": "\\\\"}


def is_keyword(name: str) -> bool:
    """Whether the name cannot be bound. Soft keywords, such as `match` and `type`, can."""
    return keyword.iskeyword(name) or name == "__debug__"


def identifiers(names: Iterable[str], taken: Collection[str] = ()) -> list[str]:
    """A distinct, bindable name for each one given. Those that need no change keep theirs."""
    wanted = list(names)
    plain = {name for name in wanted if name not in taken and not is_keyword(name)}
    used: set[str] = set()
    result = []
    for name in wanted:
        if name not in plain or name in used:
            base = name
            name, number = base + "_", 1
            while name in used or name in plain or name in taken or is_keyword(name):
                number += 1
                name = f"{base}_{number}"
        used.add(name)
        result.append(name)
    return result


def string(text: str) -> str:
    """In double quotes, and in ASCII so that the file's encoding cannot change it."""
    return '"' + "".join(_ESCAPES.get(char) or _escaped(char) for char in text) + '"'


def number(value: float) -> str:
    """Needs no import, even for infinity and NaN."""
    return repr(value) if isinstance(value, int) or math.isfinite(value) else f'float("{value}")'


def literal(
    value: Value | None,
    dtype_name: Callable[[DType], str] = lambda dtype: string(dtype.value),
    *,
    lists: bool = False,
) -> str:
    """An attribute's value. Sequences are tuples, which are safe as defaults, unless `lists` is set."""
    if isinstance(value, tuple):
        items = ", ".join(literal(item, dtype_name, lists=lists) for item in value)
        return f"[{items}]" if lists else f"({items},)" if len(value) == 1 else f"({items})"
    if isinstance(value, DType):
        return dtype_name(value)
    if isinstance(value, str):
        return string(value)
    return "None" if value is None else number(value)


def docstring(text: str, indent: int = 0) -> str:
    """With its quotes. The first line is not indented, since a template has already placed it."""
    lines = [line.replace("\\", "\\\\").replace('"""', '\\"\\"\\"') for line in _printable_lines(text.strip())] or [""]
    if len(lines) == 1 and not lines[0].endswith('"'):
        return f'"""{lines[0]}"""'
    margin = " " * indent
    return "\n".join([f'"""{lines[0]}', *((margin + line).rstrip() for line in lines[1:]), f'{margin}"""'])


def comment(text: str, indent: int = 0) -> str:
    """A `#` comment, placed like a docstring. Keep it off a file's first two lines, where it could name an encoding."""
    return ("\n" + " " * indent).join(f"# {line}".rstrip() for line in _printable_lines(text))


def _escaped(char: str) -> str:
    return char.encode("unicode_escape").decode("ascii")


def _printable_lines(text: str) -> list[str]:
    return ["".join(char if char.isprintable() else " " for char in line).rstrip() for line in text.splitlines()]
