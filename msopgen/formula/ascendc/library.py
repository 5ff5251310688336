"""What the kernel's headers say of their own functions: where each is, what it takes, and its scratch tensors."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from msopgen.locations import TEMPLATES
from msopgen.model.dtypes import DType

# Each may call the functions of those before it.
_HEADERS = ("vector", "lanes", "math", "waves", "division", "powers", "wide")
_DEFINITION = re.compile(
    r"^__aicore__ inline \w+ (\w+)\(([^{]*)\) \{(.*\}$|(?s:.*?)^\}$)|^MSOPGEN_(\w+)\((\w+)", re.MULTILINE
)
_FOR_310 = re.compile(r"#ifdef MSOPGEN_310[BP].*?#else", re.DOTALL)
_TENSORS = {DType.FLOAT32: "Floats", DType.INT32: "Ints", DType.BOOL: "Mask"}
_MACROS = {"UNARY": "Floats&", "BY_ELEMENT": "Wide<T>&"}


class Body(NamedTuple):
    name: str
    header: str
    parameters: str
    scratch: int  # on the 910B
    scratch_on_310: int


@cache
def _bodies() -> list[Body]:
    found: list[Body] = []
    for header in _HEADERS:
        text = (TEMPLATES / f"formula/ascendc/msopgen_formula_{header}.h").read_text("utf-8")
        for name, parameters, code, macro, by_macro in _DEFINITION.findall(text):
            scratch = _scratch(_FOR_310.sub("", code), {(body.name, body.scratch) for body in found})
            on_310 = _scratch(code, {(body.name, body.scratch_on_310) for body in found})
            parameters = parameters or _MACROS.get(macro, "LocalTensor<T>&")
            found.append(Body(name or by_macro, header, parameters, scratch, on_310))
    return found


def _scratch(code: str, earlier: set[tuple[str, int]]) -> int:
    """`earlier` has what each function needs that the code may call."""
    needs = [0]
    for statement in code.split(";"):
        kept = max(map(int, re.findall(r"After\((\d+)\)", statement)), default=0)
        called = set(re.findall(r"(?<![:\w])([A-Z]\w+)(?:<[\w:]+>)?\(", statement))
        needs += (int(number) + 1 for number in re.findall(r"Scratch(?:<\w+>)?\((\d+)\)", statement))
        needs += (kept + scratch for name, scratch in earlier if name in called)
    return max(needs)


def body_of(name: str, dtype: DType) -> Body | None:
    """Of the function for tensors of that type. Where several take it, the most that any needs."""
    kinds = (f"{_TENSORS[dtype]}&", "LocalTensor<T>&") if dtype in _TENSORS else ("Wide<",)
    # The first parameter is the result, which tells only where there is no other tensor.
    fitting = [
        body
        for body in _bodies()
        if body.name == name
        and any(kind in (re.findall(r"[\w<>]+&(?! lanes)", body.parameters) or [""])[-1] for kind in kinds)
    ]
    if not fitting:
        return None
    scratch, on_310 = max(body.scratch for body in fitting), max(body.scratch_on_310 for body in fitting)
    return fitting[-1]._replace(scratch=scratch, scratch_on_310=on_310)
