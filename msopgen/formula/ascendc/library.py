"""What the kernel's headers say of their own functions: where each is, what it takes, and its scratch tensors."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from msopgen.locations import TEMPLATES
from msopgen.model.dtypes import DType

# Each may call the functions of those before it.
_HEADERS = ("vector", "lanes", "math", "waves", "division", "wide")
_DEFINITION = re.compile(
    r"^__aicore__ inline \w+ (\w+)\(([^{]*)\) \{(.*\}$|(?s:.*?)^\}$)|^MSOPGEN_(\w+)\((\w+)", re.MULTILINE
)
_TENSORS = {DType.FLOAT32: "Floats", DType.INT32: "Ints", DType.BOOL: "Mask"}
_MACROS = {"UNARY": "Floats&", "BY_ELEMENT": "Wide<T>&"}


class Body(NamedTuple):
    name: str
    header: str
    parameters: str
    scratch: int


@cache
def _bodies() -> list[Body]:
    found: list[Body] = []
    for header in _HEADERS:
        text = (TEMPLATES / f"formula/ascendc/msopgen_formula_{header}.h").read_text("utf-8")
        for name, parameters, code, macro, by_macro in _DEFINITION.findall(text):
            scratch = max(_scratch(statement, found) for statement in code.split(";"))
            found.append(Body(name or by_macro, header, parameters or _MACROS.get(macro, "LocalTensor<T>&"), scratch))
    return found


def _scratch(statement: str, earlier: list[Body]) -> int:
    own = [int(number) + 1 for number in re.findall(r"Scratch(?:<\w+>)?\((\d+)\)", statement)]
    kept = max(map(int, re.findall(r"After\((\d+)\)", statement)), default=0)
    called = set(re.findall(r"(?<![:\w])([A-Z]\w+)(?:<[\w:]+>)?\(", statement))
    return max([0, *own, *(kept + body.scratch for body in earlier if body.name in called)])


def body_of(name: str, dtype: DType) -> Body | None:
    """Of the function for tensors of that type. Where several take it, the one that needs most."""
    kinds = (f"{_TENSORS[dtype]}&", "LocalTensor<T>&") if dtype in _TENSORS else ("Wide<",)
    # The first parameter is the result, which tells only where there is no other tensor.
    fitting = [
        body
        for body in _bodies()
        if body.name == name
        and any(kind in (re.findall(r"[\w<>]+&(?! lanes)", body.parameters) or [""])[-1] for kind in kinds)
    ]
    return max(fitting, key=lambda body: body.scratch, default=None)
