"""Three-way merge of YAML documents by key, and their rewriting in the user's own layout."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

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


def rewrite(mine: str, before: str, after: str, meaning: Callable[[KeyPath, str], str | None]) -> str | None:
    """`mine`, which means `before`, changed to mean `after`. None if its YAML is too irregular for that.

    `meaning` gives the usual spelling of a key in the mapping at a path, or None for a key that msopgen does not use.
    Such keys stay, and so do comments. Those of a part that is removed become comments at the end.
    """
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    remarks: list[str] = []

    def patch(path: KeyPath, node: Any, old: Any, new: Any) -> Any:
        if isinstance(node, dict) and isinstance(new, dict):
            keys = {meaning(path, str(key)) or key: key for key in node}
            for key in old.keys() - new.keys():
                note_remarks((*path, key), node.pop(keys.get(key), None))
            for position, (key, value) in enumerate(new.items()):
                if key in keys and value != old.get(key):
                    node[keys[key]] = patch((*path, key), node[keys[key]], old.get(key) or {}, value)
                elif value != old.get(key):
                    node.insert(min(position, len(node)), key, value)  # type: ignore[attr-defined]
            return node
        if not (node and new and all(map(_is_named_list, (node, old, new)))):
            note_remarks(path, node)
            return new
        ours, was = ({item[_NAME]: item for item in items} for items in (node, old))
        for index, item in enumerate(new):
            if (name := item[_NAME]) in ours and name in was:
                new[index] = patch((*path, name), ours.pop(name), was[name], item)
        note_remarks(path, list(ours.values()))
        return new

    def note_remarks(path: KeyPath, removed: Any) -> None:
        for item in removed if _is_named_list(removed) else ():
            unused = (key for key in item if not meaning((*path, item[_NAME]), str(key)))
            remarks.extend(f"# {item[_NAME]}.{key}: {json.dumps(item[key], default=str)}" for key in unused)

    yaml, result = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    yaml.indent(sequence=4, offset=2)
    outdated = {line for line in before.split("\n") if line.lstrip().startswith("#")} - set(after.split("\n"))
    mine = "\n".join(line for line in mine.split("\n") if line not in outdated)
    try:
        document = yaml.load(mine)
        patch((), document[0] if isinstance(document, list) else document, yaml.load(before), yaml.load(after))
        document.fa.set_block_style()  # the emitter fails on a comment above outermost brackets
        yaml.dump(document, result)
    except (YAMLError, ValueError, IndexError):  # the last two for text that only looks like a date or a number
        return None
    text = result.getvalue()
    for spaced in re.findall(r"(?<=\S) +#.*\S", mine):  # the emitter keeps a comment's column rather than its gap
        text = re.sub(rf"(?<=\S) +{re.escape(spaced.lstrip())}", spaced.replace("\\", r"\\"), text)
    lost = [comment for comment in re.findall(r"(?<!\S)#.*\S", mine) if comment not in text]
    return text + "".join(f"{line}\n" for line in (*lost, *remarks))
