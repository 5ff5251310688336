"""The ranges of sizes in a contest sheet's prose, such as `N∈[1, 2^16]` and `1 ≤ M < 64`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import NamedTuple

from msopgen.readers.task import SIZE

_NAMES = rf"(?P<names>(?:\b{SIZE} *[,~] *){{0,16}}\b{SIZE})"
_BOUND = r"(?<![\w.^*+-])-?\d(?:[\w.^*+-]|,(?=\d{3}\b)| *[-+*^/×] *(?=\w)|[万亿千]){0,40}"
_SIGN = r"(?:[<>]=?|[≤≥≦≧⩽⩾])"
_INTERVAL = re.compile(
    rf"{_NAMES} *(?:∈|属于| in(?= *[\[(])) *(?:(?P<left>[\[(])(?P<ends>[^][()\n]*)(?P<right>[\])])(?! *∪)|[^;\n]*)",
    re.ASCII,
)
_CHAIN = re.compile(rf"(?P<a>{_BOUND}) *(?P<first>{_SIGN}) *{_NAMES} *(?P<second>{_SIGN}) *(?P<b>{_BOUND})", re.ASCII)
# Any other way to bound a size: `N ≤ 64`, `N: 1~64`, `N的取值范围为[1, 64]`.
_OTHER = re.compile(
    rf"(?:{_BOUND} *{_SIGN} *)?{_NAMES} *"
    rf"(?:{_SIGN}|:|=(?= *(?:[\[(]|\d+ *(?:~|-|\.\.)))|[的取值范围为是]+|from|between)[ :\[(]*-?\d[^;\n]*"
    rf"|{_BOUND} *{_SIGN} *(?P<last>{SIZE})[^;\n]*",
    re.ASCII,
)
_NUMBER = re.compile(
    r"(?:(?P<factor>\d{1,19})[*×])?(?P<base>\d{1,19}(?:\.\d{1,9})?(?:[eE]\+?\d\d?)?|[1-9]\d{0,2}(?:,\d{3}){1,5})"
    r"(?:(?:\^|\*\*)(?P<power>\d\d?))?(?P<step>(?<=\d)[-+]1)?",
    re.ASCII,
)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


class Range(NamedTuple):
    text: str
    names: list[str]
    bounds: tuple[int, int] | None  # None if they cannot be read


def with_carets(text: str) -> str:
    """`2¹⁶` as `2^16`, since `tidy` would make it 216."""
    return re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda raised: f"^{raised[0].translate(_RAISED)}", text)


def ranges_in(line: str, sizes: Collection[str]) -> Iterator[Range]:
    """`sizes` are the names that the shapes use. Other prose is only taken for a range where it bounds one of them."""
    for match in _INTERVAL.finditer(line):
        ends = _ends(match["ends"] or "")
        yield Range(match[0], _names(match["names"]), _closed(*ends, match["left"] == "(", match["right"] == ")"))
    for match in _CHAIN.finditer(line := _INTERVAL.sub(";", line)):
        ends, signs = (_number(match["a"]), _number(match["b"])), [match["first"], match["second"]]
        rises = {sign[0] in "<≤≦⩽" for sign in signs}
        if rises == {False}:
            ends, signs = (ends[1], ends[0]), signs[::-1]
        bounds = _closed(*ends, signs[0] in ("<", ">"), signs[1] in ("<", ">")) if len(rises) == 1 else None
        yield Range(match[0], _names(match["names"]), bounds)
    for match in _OTHER.finditer(_CHAIN.sub(";", line)):
        if names := [name for name in _names(match["names"] or match["last"]) if name in sizes]:
            yield Range(match[0], names, None)


def _names(text: str) -> list[str]:
    """`N~N3` is N, N2 and N3."""
    if run := re.fullmatch(r"([A-Za-z]+) *~ *\1([2-8])", text):
        return [run[1], *(f"{run[1]}{number}" for number in range(2, int(run[2]) + 1))]
    return re.split(" *[,~] *", text)


def _ends(text: str) -> tuple[int | None, int | None]:
    """A comma groups digits only where that is plain: `[1, 10,240]` and `[1,10,000]`, but not `[64,128,256]`."""
    splits = (re.split(comma, text.strip()) for comma in (r",|~|\.{2,3}", ", ", r",(?!0\d\d\b)"))
    least, most = next((parts for parts in splits if len(parts) == 2), ("", ""))
    return _number(least), _number(most)


def _number(text: str) -> int | None:
    if not (match := _NUMBER.fullmatch(re.sub(r" *([-+*^×]) *", r"\1", text.strip().removesuffix(".")))):
        return None
    value = Fraction(match["base"].replace(",", "")) ** int(match["power"] or 1)
    value = value * int(match["factor"] or 1) + int(match["step"] or 0)
    return int(value) if value.denominator == 1 and 0 <= value < 1 << 63 else None


def _closed(least: int | None, most: int | None, is_open_below: bool, is_open_above: bool) -> tuple[int, int] | None:
    if least is None or most is None or least + is_open_below > most - is_open_above:
        return None
    return least + is_open_below, most - is_open_above
