"""The `__global__` functions of an Ascend C source, and the device functions that are not inline."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from msopgen.syntax.cpp import Token, closing
from msopgen.syntax.cpp_file import Call, CppFile, split

MARK = "__global__"
_CORES = {"__vector__": (0, 1), "__cube__": (1, 0)}
_INLINE = r"inline|constexpr|template|\b[A-Z_]{4,}\b"
_APART = f"{MARK}|simt|simd"  # an entry, or code of another unit
_LONGEST_HEAD = 200
_NESTING = {"<": 1, ">": -1, ">>": -2}


class Entry(NamedTuple):
    head: Call  # its name, its place, and its parameters as arguments
    template: list[list[Token]] | None  # the parameters of a template
    cores: tuple[int, int] | None  # the cube and vector cores of a block, if a mark states them
    is_defined: bool

    @property
    def name(self) -> str:
        return self.head.name


def entries(file: CppFile) -> Iterator[Entry]:
    """Declarations too. Those that a macro defines are not found."""
    for index, token in enumerate(file.tokens):
        if token.text == MARK and (entry := _entry(file, index)):
            yield entry


def _entry(file: CppFile, mark: int) -> Entry | None:
    index = mark
    while index and file.text_at(index - 1) not in (";", "{", "}"):
        index -= 1
    template, cores = None, None
    while (text := file.text_at(index)) not in ("", ";", "{"):
        call = file.call_at(index) if file.tokens[index].kind == "name" else None
        if template == [] and index > mark and file.text_at(index + 1) == "<":
            call = _specialised(file, index)
        if text == "template" and file.text_at(index + 1) == "<":
            template, index = _angled(file, index + 1)
        elif call and index > mark and not text.startswith("__") and file.text_at(call.end) != "void":
            head = call._replace(arguments=_rejoined(call.arguments))
            return Entry(head, template, cores, file.text_at(call.end) != ";")
        else:
            cores = _ratio(call) if call and text == "__mix__" else _CORES.get(text, cores)
            index = call.end if call else index + 1
    return None


def _specialised(file: CppFile, name: int) -> Call | None:
    """An explicit specialisation has arguments between its name and its parameters."""
    call, token = file.call_at(_angled(file, name + 1)[1] - 1), file.tokens[name]
    return call and call._replace(name=token.text, start=name, place=file.source.place(token.offset))


def _ratio(call: Call) -> tuple[int, int] | None:
    cubes, vectors = call.word(0), call.word(1)
    return (int(cubes), int(vectors)) if cubes.isdecimal() and vectors.isdecimal() else None


def _angled(file: CppFile, start: int) -> tuple[list[list[Token]], int]:
    """The items between a `<` and its `>`, and the index after that."""
    index, depth = start + 1, 1
    while depth > 0 and index < len(file.tokens):
        depth += _NESTING.get(file.text_at(index), 0)
        index = (closing(file.tokens, index, len(file.tokens)) or index if file.text_at(index) == "(" else index) + 1
    tokens = file.tokens[start + 1 : index - 1]
    if (last := file.tokens[index - 1]).text == ">>":
        tokens.append(last._replace(text=">"))
    return _rejoined(split(tokens)), index


def _rejoined(items: list[list[Token]]) -> list[list[Token]]:
    """A comma between a type's angle brackets separates no parameters."""
    joined: list[list[Token]] = []
    for item in items:
        if joined and item and sum(_NESTING.get(token.text, 0) for token in joined[-1]) > 0:
            joined[-1] += [item[0]._replace(kind="mark", text=","), *item]
        else:
            joined.append(item)
    return joined


def outlined(file: CppFile) -> Iterator[Call]:
    """The device functions that are surely not inline: marked so, or plain functions outside any class."""
    head: list[str] = []
    scopes: list[bool] = []  # for each open brace, whether it is a namespace's
    declared_inline = set()
    for index, token in enumerate(file.tokens):
        is_function = "__aicore__" in head and token.kind == "name"
        if is_function and not token.text.startswith("__") and (call := file.call_at(index)):
            words = " ".join(head)
            head.remove("__aicore__")  # what follows is no second function
            # A word in capitals may be a macro for `inline`.
            may_be_inline = not all(scopes) or head[-1:] == ["::"] or re.search(_INLINE, words)
            if may_be_inline and "noinline" not in words:
                declared_inline.add(call.name)
            elif file.text_at(call.end) == "{" and call.name not in declared_inline and not re.search(_APART, words):
                yield call
        if token.text == "{":
            scopes.append("namespace" in head or (head[:1] == ["extern"] and "(" not in head))
        elif token.text == "}":
            del scopes[-1:]
        head = [] if token.text in (";", "{", "}") else [*head[-_LONGEST_HEAD:], token.text]
