"""Tell a compiler error that is the project's from one that only shows what the stand-in headers lack."""

from __future__ import annotations

import re
from collections.abc import Collection
from difflib import SequenceMatcher
from pathlib import PurePosixPath

_NO_HEADER = re.compile(r"(.+): No such file or directory|'(.+)' file not found")
_NAMESPACES = "(?:AscendC|Eigen|Ops|aicpu|domi|fe|ge|gert|matmul|matmul_tiling|ops|optiling|platform_ascendc)"
_OWNER = (
    rf"'(?:const )?(?:class |struct |using .* = class )?{_NAMESPACES}(?:::(?P<owner>\w+))?[^']*'(?: \{{aka [^}}]*\}})?"
)
_IN_CANN = [
    re.compile(pattern)
    for pattern in (
        rf"{_OWNER} has no member named '(?P<name>\w+)'",
        rf"'(?P<name>\w+)' is not a member of {_OWNER}",
        rf"'(?P<name>\w+)' in (?:namespace )?{_OWNER} does not name a",
        rf"named '(?P<name>\w+)' in (?:namespace )?{_OWNER}",
        rf"(?:no matching function for call to |^)'{_NAMESPACES}::(?:(?P<owner>\w+)[^'(]*?::)?(?P<name>\w+)[(<']",
    )
]
_UNDECLARED = re.compile(
    r"(?:'(\w+)' (?:was not declared|has not been declared|does not name a type|is not a namespace)"
    r"|no arguments to '(\w+)' that depend|(?:undeclared identifier|unknown type name|no template named) '(\w+)')"
)
_SUGGESTION = re.compile(r"did you mean '(?:[^']*[ :])?(\w+)[^']*'")
_TYPO = 0.9  # how alike a name and the compiler's suggestion are when one letter is wrong


def missing_header(message: str) -> str | None:
    return (found[1] or found[2]) if (found := _NO_HEADER.fullmatch(message)) else None


def lacking_name(message: str, own_classes: Collection[str], *, unqualified: bool) -> str | None:
    """The name that may be CANN's. With `unqualified`, sources use CANN's names without a namespace."""
    name = None
    if found := next(filter(None, (pattern.search(message) for pattern in _IN_CANN)), None):
        name = None if found["owner"] in own_classes else found["name"]
    elif found := _UNDECLARED.search(message):
        word = found[1] or found[2] or found[3]
        is_macro = word.isupper() and "_" in word
        if is_macro or re.fullmatch(_NAMESPACES, word) or (unqualified and word.lstrip("_")[:1].isupper()):
            name = word
    suggested = _SUGGESTION.search(message)
    return None if name and suggested and _is_typo(name, suggested[1]) else name


def is_mistyped_header(name: str, own_paths: Collection[str]) -> bool:
    wanted = PurePosixPath(name).name
    return any(own != wanted and _is_typo(wanted, own) for own in (PurePosixPath(path).name for path in own_paths))


def _is_typo(word: str, meant: str) -> bool:
    """Names that differ in a number, as `SoftmaxFlashV2` and `SoftmaxFlashV3` do, are both meant."""
    return re.sub(r"\d", "", word) != re.sub(r"\d", "", meant) and SequenceMatcher(None, word, meant).ratio() >= _TYPO
