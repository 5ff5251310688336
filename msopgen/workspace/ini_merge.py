"""Three-way merge of an `.ini` file by key. It has no spare lines to keep an edit apart from its neighbours."""

from __future__ import annotations

from msopgen.workspace.text import split_lines

_Key = tuple[str, str]  # the section's line, and the name before `=`


def merge_ini(base: str, mine: str, new: str) -> str | None:
    """`mine` with the generated changes, or None if they touch a key that the user has changed too."""
    was, ours, theirs = (_settings(text) for text in (base, mine, new))
    edited, changed = _differences(was, ours), _differences(was, theirs)
    if any(_value(ours, key) != _value(theirs, key) for key in edited & changed):
        return None
    # Ports are numbered, so what the user set for `input1` is about another port once that has another name.
    renamed = {_group(key) for key in changed - edited if key[1].endswith(".name") and key in was}
    if not renamed.isdisjoint(map(_group, edited)):
        return None
    lines = _keyed_lines(mine)
    previous = None
    for key, line in theirs.items():
        if key in changed - edited:
            keys = [each for each, _ in lines]
            if key in keys:
                lines[keys.index(key)] = key, line
            elif previous and previous[0] == key[0]:
                lines.insert(keys.index(previous) + 1, (key, line))
            else:
                return None
        if key in ours or key in changed:
            previous = key
    return "".join(line for key, line in lines if key in theirs or key not in changed)


def _keyed_lines(text: str) -> list[tuple[_Key, str]]:
    section, lines = "", []
    for line in split_lines(text):
        section = line.strip() if line.lstrip().startswith("[") else section
        lines.append(((section, line.partition("=")[0].strip()), line))
    return lines


def _settings(text: str) -> dict[_Key, str]:
    return dict(_keyed_lines(text))


def _value(settings: dict[_Key, str], key: _Key) -> str | None:
    return settings[key].partition("=")[2].strip() if key in settings else None


def _differences(old: dict[_Key, str], new: dict[_Key, str]) -> set[_Key]:
    return {key for key in (*old, *new) if _value(old, key) != _value(new, key)}


def _group(key: _Key) -> _Key:
    return key[0], key[1].partition(".")[0]
