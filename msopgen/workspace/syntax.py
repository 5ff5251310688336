"""Whether a merged file still parses. Both sides can add one key at different lines, and the merge keeps both."""

from __future__ import annotations

import ast
import configparser
import json
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import PurePath

import yaml


def fault(path: str, text: str) -> str | None:
    """What is wrong with the text for a file of this name, if its kind is known."""
    parse = _PARSERS.get(PurePath(path).suffix)
    try:
        if parse:
            parse(text)
    except (ValueError, SyntaxError, RecursionError, configparser.Error, yaml.YAMLError) as error:
        return " ".join(str(error).split())
    return None


def _require_distinct(keys: Iterable[object]) -> None:
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"the key `{key}` appears twice")


def _ini(text: str) -> None:
    parser = configparser.RawConfigParser(delimiters=["="])
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    parser.read_string(text, "the merged text")


def _json(text: str) -> None:
    json.loads(text, object_pairs_hook=lambda pairs: _require_distinct(key for key, _ in pairs))


class _Mappings(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: object) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)  # type: ignore[arg-type]
        _require_distinct(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        return node


def _yaml(text: str) -> None:
    list(yaml.compose_all(text, _Mappings))


def _python(text: str) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        ast.parse(text, "the merged text")


_PARSERS: dict[str, Callable[[str], None]] = {
    ".ini": _ini,
    ".json": _json,
    ".yaml": _yaml,
    ".yml": _yaml,
    ".py": _python,
}
