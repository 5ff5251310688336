"""Variables that are, or may be, used before they are set, from g++'s listing of a function.

A launch sees most comparisons of unset variables. It cannot know a `bool` or another narrow one from data, and g++
may have worked out the comparison beforehand.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from msopgen.diagnostics import Place

_BLOCK = re.compile(r"^  <bb (\d+)> ?(?:\[[^\n]*\])? ?:$", re.MULTILINE)
_PLACE = re.compile(r"\[[^\n\]]*\d:\d+(?: discrim \d+)?\] ")
_UNSET = re.compile(r'(\S+) = \.DEFERRED_INIT \(.*&"(\w+)"')
_DECLARED = re.compile(
    r'^ +\[([^\n\]]+):(\d+):\d+(?: discrim \d+)?\] (\S+) = \.DEFERRED_INIT \((\d+),.*&"(\w+)"', re.MULTILINE
)
_COPY = re.compile(r"(\S+) = (?:\([\w ]+\) |~)?([\w.]+);")
_PHI = re.compile(r"# (\S+) = PHI <(.*)>")
_BRANCH = re.compile(r"^ +\[([^\n\]]+):(\d+):\d+(?: discrim \d+)?\] if \((\S+) \S+ (\S+)\)$", re.MULTILINE)


class _Source(NamedTuple):
    value: str
    block: str  # that it comes from


class Variable(NamedTuple):
    file: str
    line: int  # of its declaration
    name: str


def maybe_unset(listing: str) -> Iterator[Variable]:
    """The scalars that some path reads before it sets them, though no data may take that path."""
    for body in listing.split(";; Function "):
        if not (declared := _DECLARED.findall(body)):
            continue
        text = _PLACE.sub("", body.partition("<bb ")[2])
        sources = {
            value: [_Source(old, "") for old in re.findall(r"([\w.]+)\(\d+\)", listed)]
            for value, listed in _PHI.findall(text)
        }
        statements = re.sub(r"^ *#.*|^.*\.DEFERRED_INIT.*", "", text, flags=re.MULTILINE)
        used = set(re.findall(r"[\w.]+", statements))
        used.update(*(_origins(value, sources, {""}) for value in used & sources.keys()))
        for file, line, value, size, name in declared:
            # One in memory is mostly there for a call to set. If it is wide, the launch sees it compared.
            is_in_memory = value.startswith("_") and value[1:].isdigit()
            if int(size) < 4 if is_in_memory else value != name and value in used:
                yield Variable(os.path.normpath(file), int(line), name)


def unset_branches(body: str) -> Iterator[tuple[Place, str]]:
    """Each with the variable's name. It is unset whenever the branch is first reached, whatever the data."""
    if ".DEFERRED_INIT" not in body:
        return
    _, *parts = _BLOCK.split(body)
    placed = dict(zip(parts[::2], parts[1::2], strict=True))
    blocks = {number: _PLACE.sub("", text) for number, text in placed.items()}
    # A variable in memory has one name for all its values, and a call may set it.
    in_memory = set(re.findall(r"&(?:\[[^\n\]]*\] )?(\w+)", body))
    named = {value for value in re.findall(r"(\S*_\d+) = ", body) if value not in in_memory}
    unset = {value: name for text in blocks.values() for value, name in _UNSET.findall(text) if value in named}
    sources: dict[str, list[_Source]] = {}
    for number, text in blocks.items():
        sources |= {value: [_Source(old, number)] for value, old in _COPY.findall(text) if value in named}
        for value, listed in _PHI.findall(text):
            sources[value] = [_Source(*each) for each in re.findall(r"(\S+)\((\d+)\)", listed)]
    for number, text in placed.items():
        for file, line, *operands in _BRANCH.findall(text):
            for operand in operands:
                if unset.keys().isdisjoint(_origins(operand, sources, set(blocks))):
                    continue
                first = _origins(operand, sources, _before(number, blocks), number)
                if first and first <= unset.keys():
                    yield Place(os.path.normpath(file), int(line)), unset[min(first)]


def _before(last: str, blocks: dict[str, str]) -> set[str]:
    """The blocks that can run before `last` first does."""
    following = dict(zip(blocks, list(blocks)[1:], strict=False))
    reached: set[str] = set()
    pending = [next(iter(blocks))]
    while pending:
        if (number := pending.pop()) in reached or number == last:
            continue
        reached.add(number)
        text = blocks[number]
        pending += re.findall(r"goto <bb (\d+)>", text)
        if "switch (" in text:
            pending += [other for other, its in blocks.items() if re.search(r"^\S*<L\d+>:", its, re.MULTILINE)]
        elif "goto <bb" not in text and "return" not in text and number in following:
            pending.append(following[number])
    return reached


def _origins(value: str, sources: dict[str, list[_Source]], through: set[str], own: str = "") -> set[str]:
    """The values that it can be a copy of, by way of these blocks, or of a plain copy in its `own`."""
    seen, pending = {value}, [value]
    while pending:
        listed = sources.get(pending.pop(), [])
        new = {old for old, block in listed if block in through or (block == own and not listed[1:])} - seen
        seen |= new
        pending += new
    return seen - sources.keys()
