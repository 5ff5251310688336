"""Whether a merged file still parses. Both sides can add one key at different lines, and the merge keeps both."""

from __future__ import annotations

import ast
import json
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import PurePath

from msopgen.syntax import ini


def fault(path: str, text: str) -> str | None:
    """What is wrong with the text for a file of this name, if its kind is known."""
    parse = _PARSERS.get(PurePath(path).suffix)
    try:
        if parse:
            parse(text)
    except (
        ValueError,
        SyntaxError,
        RecursionError,
    ) as error:
        return " ".join(str(error).split())
    return None


def _require_distinct(keys: Iterable[object]) -> None:
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"the key `{key}` appears twice")


def _ini(text: str) -> None:
    lines = [line for line in ini.lines(text) if line.kind not in ("comment", "blank")]
    for line in lines:
        if line.kind == "other" or not line.section:
            raise ValueError(f"line {line.number} is no setting of a section")
    for section in dict.fromkeys(line.section for line in lines):
        _require_distinct(line.key for line in lines if line.section == section)


def _json(text: str) -> None:
    json.loads(text, object_pairs_hook=lambda pairs: _require_distinct(key for key, _ in pairs))


def _python(text: str) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        ast.parse(text, "the merged text")


_PARSERS: dict[str, Callable[[str], None]] = {".ini": _ini, ".json": _json, ".py": _python}
