"""What a task asks of an operator's test: the library function that it must match, and the shapes that it gets."""

from __future__ import annotations

import re
from collections.abc import Collection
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
    reference: str | None = None  # the text of a `LibraryCall`
    shapes: tuple[tuple[str, tuple[Form, ...]], ...] = ()  # inputs, each with its forms
    sizes: tuple[tuple[str, int, int], ...] = ()  # names, each with its least and greatest value


NO_TASK = Task()


class LibraryCall(NamedTuple):
    """A function, and the inputs and attributes that it gets. With none stated, it gets the inputs in order."""

    function: str
    positional: tuple[str, ...] = ()
    keywords: tuple[tuple[str, str], ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.positional, *(name for _, name in self.keywords))

    def __str__(self) -> str:
        arguments = ", ".join([*self.positional, *map("=".join, self.keywords)])
        return f"{self.function}({arguments})" if arguments else self.function

    def misfit(self, inputs: Collection[str], attrs: Collection[str]) -> str | None:
        """Why this is no call for an operator with these names."""
        if stray := [name for name in self.names if name not in inputs and name not in attrs]:
            return f"`{stray[0]}` is neither an input nor an attribute"
        unused = [name for name in inputs if self.names and name not in self.names]
        return f"it leaves out the input `{unused[0]}`" if unused else None


def library_call(text: str) -> LibraryCall | None:
    """From `torch.sub` or `torch.sub(b, other=a)`. None if anything else stands in or around the call."""
    match = re.fullmatch(r"([\w.]+) *(?:\(([\w\s,=]*)\))?", text, re.ASCII)
    if not (match and (function := reference_named(match[1]))):
        return None
    positional: list[str] = []
    keywords: dict[str, str] = {}
    listed = (match[2] or "").strip()
    for item in listed.removesuffix(",").split(",") if listed else ():
        argument = re.fullmatch(r"(?:([A-Za-z_]\w*)\s*=\s*)?([A-Za-z_]\w*)", item.strip())
        if not argument or argument[1] in keywords or (keywords and not argument[1]):
            return None
        if argument[1]:
            keywords[argument[1]] = argument[2]
        else:
            positional.append(argument[2])
    return LibraryCall(function, tuple(positional), tuple(keywords.items()))


def reference_named(text: str) -> str | None:
    """The usual spelling of a function directly in one of `MODULES`. None for any other text."""
    first, dot, rest = text.partition(".")
    module, _, name = f"{_SHORT.get(first, first)}{dot}{rest}".rpartition(".")
    is_plain = re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII) and not re.search(_NO_ARITHMETIC, name.lower())
    return f"{module}.{name}" if module in MODULES and is_plain else None


def forms_text(forms: tuple[Form, ...]) -> str:
    return ", ".join(f"({', '.join(form)})" for form in forms)
