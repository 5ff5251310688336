"""Three-way merge of an `.ini` file by key. It has no spare lines to keep an edit apart from its neighbours."""

from __future__ import annotations

from msopgen.syntax import ini

_Key = tuple[str, str]  # the section, and the name before `=`


def merge_ini(base: str, mine: str, new: str) -> str | None:
    """`mine` with the generated changes, or None if they touch a key that the user has changed too."""
    was, ours, theirs = ({_key(line): line.value for line in ini.lines(text)} for text in (base, mine, new))
    edited, changed = _differences(was, ours), _differences(was, theirs)
    if edited & changed & _differences(ours, theirs):
        return None
    # Ports are numbered, so what the user set for `input1` is about another port once that has another name.
    renamed = {_group(key) for key in changed - edited if key[1].endswith(".name") and key in was}
    if not renamed.isdisjoint(map(_group, edited)):
        return None
    lines = list(ini.lines(mine))
    previous = None
    for line in ini.lines(new):
        if (key := _key(line)) in changed - edited:
            keys = list(map(_key, lines))
            if key in keys:
                lines[keys.index(key)] = line
            elif previous and previous[0] == line.section:
                lines.insert(keys.index(previous) + 1, line)
            else:
                return None
        if key in ours or key in changed - edited:
            previous = key
    return "".join(line.text for line in lines if _key(line) in theirs or _key(line) not in changed)


def _key(line: ini.Line) -> _Key:
    return line.section, line.key


def _differences(old: dict[_Key, str], new: dict[_Key, str]) -> set[_Key]:
    return {key for key, _ in old.items() ^ new.items()}


def _group(key: _Key) -> _Key:
    return key[0], key[1].partition(".")[0]
