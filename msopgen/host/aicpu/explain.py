"""Give a kernel's compile or link error its place in the user's own files, and a remedy where one is known."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from msopgen.diagnostics import Diagnostic, MsopgenError, Place
from msopgen.host.build.builder import NAME_CLASH
from msopgen.host.repository.headers import missing_header_remedy

# By the words of the compiler and the linker, which give no codes.
_REMEDIES = {
    NAME_CLASH: "all kernels share one library: put helpers in `namespace { … }`, or in a header make them inline",
    "undefined reference|undefined symbol": "define it in a .cc file beside the kernel, or add its file to CMake",
    r"error: .*Float16<": (
        "arithmetic on float16 and bfloat16 gives a float, and `?:` or `std::max` needs one type on both sides: "
        "write `T(0)` and `T(a * b)`, or first read the element into an `Accumulator<T>`"
    ),
}


def explained(error: MsopgenError, impl: Path) -> MsopgenError:
    return type(error)(_explained(diagnostic, impl) for diagnostic in error.diagnostics)


def is_own(path: str, impl: Path) -> bool:
    """Whether it is one of the user's files, which excludes the generated ones."""
    generated = path.startswith(f"{impl}/msopgen/") or path.endswith(("_args.h", "_formula.h"))
    return path.startswith(f"{impl}/") and not generated


def _own_place(text: str, impl: Path) -> Place | None:
    """The first line that a compiler names in the user's files."""
    found = re.finditer(rf"(?<!included from )(?<!  from )({re.escape(str(impl))}/[^:\n]+):(\d+)", text)
    return next((Place(match[1], int(match[2])) for match in found if is_own(match[1], impl)), None)


def _explained(diagnostic: Diagnostic, impl: Path) -> Diagnostic:
    remedy = next((text for pattern, text in _REMEDIES.items() if re.search(pattern, diagnostic.message)), None)
    if header := re.search(r"fatal error: (.*): No such file", diagnostic.message):
        remedy = missing_header_remedy(header[1])
    if "'Eigen' has not been declared" in diagnostic.message or "'Eigen' was not declared" in diagnostic.message:
        remedy = missing_header_remedy("Eigen/Core")
    place = diagnostic.place
    # An error inside a template of the library belongs to the line that used it.
    if place and not is_own(place.file, impl):
        place = _own_place(diagnostic.message, impl) or place
    return replace(diagnostic, place=place, help=diagnostic.help or remedy)
