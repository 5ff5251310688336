"""Three-way merge of YAML documents by key, and the carrying of comments from one layout to another."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import yaml

KeyPath = tuple[str, ...]  # keys, and the names of list items

_ABSENT: Any = object()
_NAME = "name"


class Clash(NamedTuple):
    path: KeyPath
    mine: object
    new: object

    def __str__(self) -> str:
        mine, new = ("nothing" if v is _ABSENT else json.dumps(v, ensure_ascii=False) for v in (self.mine, self.new))
        return f"for `{'.'.join(self.path)}` you have {mine}, and the new definition has {new}"


def merge_documents(base: Any, mine: Any, new: Any, clashes: list[Clash], *, prefer_new: bool) -> Any:
    """Mappings merge by key, and lists of mappings by `name`. Any other value that both sides changed is a clash."""

    def merge(path: KeyPath, base: Any, mine: Any, new: Any) -> Any:
        # In a tuple, NaN equals itself.
        if new in (base, mine):
            return mine
        if mine in (base,):
            return new
        if all(value is _ABSENT or _is_named_list(value) for value in (base, mine, new)):
            items = ({} if v is _ABSENT else {item[_NAME]: item for item in v} for v in (base, mine, new))
            return list(merge_keys(path, *items).values())
        if isinstance(mine, dict) and isinstance(new, dict):
            return merge_keys(path, base if isinstance(base, dict) else {}, mine, new)
        clashes.append(Clash(path, mine, new))
        return new if prefer_new else mine

    def merge_keys(path: KeyPath, *sides: dict[str, Any]) -> dict[str, Any]:
        keys = _order(*map(list, sides))
        values = {key: merge((*path, key), *(side.get(key, _ABSENT) for side in sides)) for key in keys}
        return {key: value for key, value in values.items() if value is not _ABSENT}

    return merge((), base, mine, new)


def _is_named_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) and _NAME in item for item in value)


def _order(base: list[str], mine: list[str], new: list[str]) -> list[str]:
    """The user's order unless the new side has reordered, with the other side's additions before their successors."""
    reordered = [key for key in new if key in base] != [key for key in base if key in new]
    order, other = (list(new), mine) if reordered else (list(mine), new)
    position = len(order)
    for key in reversed(other):
        if key not in order:
            order.insert(position, key)
        position = order.index(key)
    return order


class _Comment(NamedTuple):
    line: int
    text: str
    trailing: bool


def carry_comments(source: str, target: str, ignored: str) -> str:
    """`target` with each comment of `source` at the same key, or at the nearest enclosing one that is left.

    The comments in `ignored` are the generator's own, and `target` has those that still apply.
    """
    generated = {line.strip() for line in ignored.split("\n")}
    lines = target.split("\n")[:-1]
    places = dict(_key_lines(target))
    anchors = {line: path for path, line in reversed(list(_key_lines(source)))}
    taken = {comment.line for comment in _comments(target)}
    above: list[list[str]] = [[] for _ in range(len(lines) + 1)]
    for comment in _comments(source):
        if not comment.trailing and comment.text in generated:
            continue
        if comment.trailing:
            anchor = max((line for line in anchors if line <= comment.line), default=0)
        else:
            anchor = min((line for line in anchors if line > comment.line), default=-1)
        path = anchors.get(anchor, ())
        line = _line_of(path, places, len(lines))
        if comment.trailing and path in places and line not in taken:
            lines[line] += f"  {comment.text}"
            taken.add(line)
        else:
            above[line].append(comment.text)
    result = []
    for comments, text in zip(above, [*lines, ""], strict=True):
        indent = text[: len(text) - len(text.lstrip(" "))]
        result += [*(indent + comment for comment in comments), text]
    return "\n".join(result)


def _line_of(path: KeyPath, places: dict[KeyPath, int], end: int) -> int:
    return next((places[path[:size]] for size in range(len(path), 0, -1) if path[:size] in places), end)


def _readable(text: str) -> str:
    """Bytes of another encoding, and the breaks that only YAML counts, as characters of the same length."""
    return re.sub("[\ud800-\udfff\x85\u2028\u2029\t]", lambda match: " " if match[0] == "\t" else "_", text)


def _key_lines(text: str) -> Iterator[tuple[KeyPath, int]]:
    """Outer keys come first."""

    def walk(node: yaml.Node | None, path: KeyPath) -> Iterator[tuple[KeyPath, int]]:
        children: Sequence[tuple[str, yaml.Node, yaml.Node]] = ()
        if isinstance(node, yaml.MappingNode):
            children = [(str(key.value), key, value) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            items = [item for item in node.value if isinstance(item, yaml.MappingNode)]
            children = [(str(v.value), item, item) for item in items for k, v in item.value if k.value == _NAME]
            if not path and items:  # a definition written as a list of one
                yield from walk(items[0], path)
        for name, start, child in children:
            yield (*path, name), start.start_mark.line
            yield from walk(child, (*path, name))

    return walk(yaml.compose(_readable(text), yaml.SafeLoader), ())


def _comments(text: str) -> Iterator[_Comment]:
    """A `#` starts a comment unless it is inside a scalar. Those are blanked first."""
    masked = list(text)
    for token in yaml.scan(_readable(text), yaml.SafeLoader):
        if isinstance(token, yaml.ScalarToken):
            start, end = token.start_mark.index, token.end_mark.index
            if token.style in ("|", ">"):
                start = text.index("\n", start)
            masked[start:end] = text[start:end].replace("#", "_")
    for number, (line, mask) in enumerate(zip(text.split("\n"), "".join(masked).split("\n"), strict=True)):
        if (column := mask.find("#")) >= 0:
            yield _Comment(number, line[column:].rstrip(), bool(line[:column].strip()))
