"""What a task asks of an operator's test: the library function that it must match, and the shapes that it gets."""

from __future__ import annotations

import re
from typing import NamedTuple

ANY_MORE = "..."  # first in a form: it may begin at any of its sizes
Form = tuple[str, ...]  # each a number, or the name of a size

# The only modules in which a reference is looked up, and for each what must be imported.
MODULES = {
    **{f"torch{inner}": "torch" for inner in ("", ".Tensor", ".fft", ".linalg", ".nn", ".nn.functional", ".special")},
    "torch.ops.aten": "torch",
    **{f"numpy{inner}": "numpy" for inner in ("", ".fft", ".linalg")},
    **{f"scipy.{inner}": f"scipy.{inner}" for inner in ("fft", "linalg", "special")},
    **{f"tf{inner}": "tensorflow" for inner in ("", ".bitwise", ".image", ".linalg", ".math", ".nn", ".raw_ops")},
}
_SHORT = {"np": "numpy", "tensorflow": "tf", "F": "torch.nn.functional"}
# Those modules also have functions that reach files or run code.
_NO_ARITHMETIC = (
    r"^(read|write|set_|test$|info$|source$|print)|load|save|file|txt|memmap|regex|dump|library|compile|"
    r"py_?func|numpy_function|checkpoint|restore|dataset|summary|reader|datasource"
)


class Task(NamedTuple):
    reference: str | None = None
    shapes: tuple[tuple[str, tuple[Form, ...]], ...] = ()  # inputs, each with its forms
    sizes: tuple[tuple[str, int, int], ...] = ()  # names, each with its least and greatest value


NO_TASK = Task()


def reference_named(text: str) -> str | None:
    """The usual spelling of a function directly in one of `MODULES`. None for any other text."""
    first, dot, rest = text.partition(".")
    module, _, name = f"{_SHORT.get(first, first)}{dot}{rest}".rpartition(".")
    is_plain = re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII) and not re.search(_NO_ARITHMETIC, name.lower())
    return f"{module}.{name}" if module in MODULES and is_plain else None


def forms_text(forms: tuple[Form, ...]) -> str:
    return ", ".join(f"({', '.join(form)})" for form in forms)
