"""The 950's register-level and SIMT programming, which is not emulated."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from msopgen.diagnostics import Place
from msopgen.host.ascendc.codes import KernelCode
from msopgen.host.errors import host_error
from msopgen.syntax.cpp_file import CppFile

_NAMES = re.compile(r"MicroAPI|RegTensor|MaskReg|Simt|__VEC_SCOPE__|__sim[dt]_(vf|callee)__|VF_CALL|asc_vf_call")
_HEADERS = re.compile(r"(.*/)?(atvoss|simt_api|micro_api|reg_compute)/.*")


def refuse_registers(op_type: str, files: Iterable[CppFile], series: str) -> None:
    """One error, in the place of the compiler's hundreds."""
    if series == "ascend950" and (use := next(_uses(files), None)):
        message = f"{op_type}: `{use[0]}` is not emulated: of the 950, only the API that it shares with the 910B is"
        remedy = "run it on a device, with `msopgen test --device`, or choose another of its chips with `--chip`"
        raise host_error(KernelCode["NOT_EMULATED"], message, remedy, use[1]) from None


def _uses(files: Iterable[CppFile]) -> Iterator[tuple[str, Place]]:
    for file in files:
        yield from ((name, place) for name, place in file.includes if _HEADERS.fullmatch(name))
        yield from ((each.text, file.source.place(each.offset)) for each in file.tokens if _NAMES.fullmatch(each.text))
