"""C++ that g++ takes and the device's compiler refuses. It is found in g++'s own listing of the compiled functions.

That listing has the templates instantiated and the constants folded, as the device's compiler sees them.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Diagnostic, Place, Severity
from msopgen.host.ascendc.codes import EmulatorCode, KernelCode
from msopgen.host.ascendc.unset import unset_branches
from msopgen.syntax.text import decode

_FUNCTION = re.compile(r"^;; Function .*\(\*?([\w.$]+), funcdef_no", re.MULTILINE)
_SYMBOL = re.compile(r"\b_Z\w+|\b[a-zA-Z_]\w*(?= \()")
_STATEMENT = re.compile(r"^ +\[([^\n\]]+):(\d+):(\d+)(?: discrim \d+)?\] (.*)$", re.MULTILINE)
_PLACE = re.compile(r"\[[^\n\]]+:\d+:\d+(?: discrim \d+)?\] ")
_DECLARED = re.compile(r"(?:^  |[(,] ?)(?:const |volatile )*([\w ]+?) ([\w.]+)(?=[;,)])", re.MULTILINE)
_CAST = re.compile(r"\S+ = \(([\w ]+)\) (\S+);")
_OPERATION = re.compile(r"(?:\S+ = |if \()(?:-|(\S+) ([-+*/]|[<>=!]=?) )(\S+?)\)?;?")
_TYPES = {
    **dict.fromkeys(("_Float16", "__fp16", "half", "float16_t"), "half"),
    **dict.fromkeys(("float", "float32_t"), "float"),
    **dict.fromkeys(("double", "long double"), "double"),
    **dict.fromkeys(("unsigned char", "short unsigned int", "unsigned int", "long unsigned int", "bool"), "unsigned"),
    **dict.fromkeys(("uint8_t", "uint16_t", "uint32_t", "uint64_t", "size_t"), "unsigned"),
}
_MATHEMATICS = "exp|exp2|expm1|log|log2|log10|log1p|pow|sin|cos|tan|tanh|sinh|cosh|asin|acos|atan|atan2|erf|erfc"


class _Rule(NamedTuple):
    what: str
    remedy: str


_HALF = _Rule("scalar arithmetic on `half` or `bfloat16_t`", "convert to float first, or use a vector call")
_DOUBLE = _Rule("a variable of type `double`", "use float")
_UNSIGNED = _Rule("a cast between an unsigned integer and a float", "go by way of int32_t or int64_t")
_RECURSION = _Rule("recursion", "write it as a loop")
_CALLS = {
    r"OBJ_TYPE_REF": _Rule("a virtual call", "choose the class with a template parameter"),
    r"_Zn[wa]m|malloc|calloc|realloc": _Rule("`new` or `malloc`", "take memory from a TBuf, or use a fixed array"),
    r"__cxa_throw|__dynamic_cast": _Rule("`throw` or `dynamic_cast`", "report a failure with `assert` or Trap"),
    r"_ZNSt\w*?(?:6vector|3map|3set|5deque|4list|13unordered_[a-z]{3}|12basic_string)I\w*": _Rule(
        "a container of the standard library", "use a fixed array"
    ),
    rf"(?:{_MATHEMATICS})f?|_ZSt\d(?:{_MATHEMATICS})(?:f|I)\w*": _Rule(
        "a function of the C library's mathematics", "use the vector call of that name, on a LocalTensor"
    ),
    r"_ZN7AscendC3emu(?:pl|mi|ml|dv|7Float16I\w+FormatEE(?:pL|mI|mL|dV))\w*": _HALF,
}
_CALLED = [(re.compile(rf"(?:\S+ = )?(?:{names}) ?\("), rule) for names, rule in _CALLS.items()]


def refusals(listing: str, entry: str, owns: Callable[[str], bool], has_half: bool) -> list[Diagnostic]:
    """For the user's code that is reached from the functions that have `entry` in their name or call it.

    `has_half` says whether the chip's scalar unit computes in half.
    """
    _, *parts = _FUNCTION.split(listing)
    bodies = dict(zip(parts[::2], parts[1::2], strict=True))
    calls = {name: bodies.keys() & _SYMBOL.findall(body.partition("\n{")[2]) for name, body in bodies.items()}
    found: dict[tuple[Place, _Rule], None] = {}
    unset: dict[Place, str] = {}
    for name in _reached([name for name, body in bodies.items() if entry in name or f"{entry} (" in body], calls):
        first = _STATEMENT.search(bodies[name])
        if first and owns(first[1]):
            recursive = {callee for callee in calls[name] if name in _reached([callee], calls)}
            found |= dict.fromkeys(_in_function(bodies[name], recursive))
            unset |= unset_branches(bodies[name])
    return [
        Diagnostic(Severity.ERROR, EmulatorCode.DEVICE_COMPILER, f"the device's compiler refuses {what}", place, remedy)
        for place, (what, remedy) in found
        if owns(place.file) and not (has_half and what == _HALF.what)
    ] + [_unset(place, name) for place, name in unset.items() if owns(place.file)]


def _unset(place: Place, name: str) -> Diagnostic:
    message = f"this tests `{name}`, which has not been set when the kernel first comes here"
    return Diagnostic(Severity.ERROR, KernelCode["UNINITIALISED"], message, place, "give the variable a first value")


def _reached(roots: list[str], calls: dict[str, set[str]]) -> dict[str, None]:
    reached, pending = dict.fromkeys(roots), list(roots)
    while pending:
        new = sorted(calls[pending.pop()].difference(reached))
        reached |= dict.fromkeys(new)
        pending += new
    return reached


def _is_written(file: str, line: int, column: int, to_unsigned: bool) -> bool:
    """Only a cast that is written out is refused, and not the conversion in `1.0f / count`."""
    try:
        data = Path(file).read_bytes().splitlines()[line - 1]
    except (OSError, IndexError):
        return False
    named = r"(?:uint\d+_t|unsigned[ \w]*|size_t|bool|T)" if to_unsigned else r"(?:float(?:\d+_t)?|half|T)"
    chosen = rf"\s*(?:{named}|[A-Z]\w*)\s*"
    cast = rf"(?:static_cast\s*<{chosen}>\s*\(|(?<![\w>])\({chosen}\)|\b{named}\()\s*\(*[a-zA-Z_]"
    is_operator = re.match(rb"[-+*/<>]", data[column - 1 :])  # g++ counts columns in bytes
    return not is_operator and re.search(cast, decode(data)[0]) is not None


def _in_function(body: str, recursive: set[str]) -> Iterator[tuple[Place, _Rule]]:
    declared = {name: _TYPES.get(spelled) for spelled, name in _DECLARED.findall(body.partition("<bb ")[0])}

    def type_of(value: str | None) -> str | None:
        """A variable's versions are named as `count_12` and `count_3(D)`."""
        return declared.get(value or "") or declared.get(re.sub(r"_\d+(\(D\)?)?$", "", value or ""))

    for file, line, column, placed in _STATEMENT.findall(body):
        if ".DEFERRED_INIT" in placed:  # the pattern for a variable that is not set
            continue
        statement = _PLACE.sub("", placed)
        rule = next((rule for pattern, rule in _CALLED if pattern.match(statement)), None)
        if cast := _CAST.fullmatch(statement):
            to = _TYPES.get(cast[1]) or type_of(statement.partition(" ")[0])
            is_mixed = {to, type_of(cast[2])} in ({"unsigned", "float"}, {"unsigned", "half"})
            rule = _UNSIGNED if is_mixed and _is_written(file, int(line), int(column), to == "unsigned") else None
        elif operation := _OPERATION.fullmatch(statement):
            rule = _HALF if "half" in (type_of(operation[1]), type_of(operation[3])) else None
        elif recursive.intersection(_SYMBOL.findall(statement)):
            rule = _RECURSION
        target = statement.partition(" = ")[0]
        # A temporary is left alone: it comes from a literal such as 0.5.
        if not rule and not re.fullmatch(r"_\d+|\w*\.\w+", target) and type_of(target) == "double":
            rule = _DOUBLE
        if rule:
            yield Place(os.path.normpath(file), int(line)), rule
