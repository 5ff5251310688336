"""Write docs/reference.md from the code's own tables:  python docs/make_reference.py"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from msopgen.diagnostics import all_codes as codes
from msopgen.host.calls.arrays import has_numpy_dtype, numpy_dtype
from msopgen.model.chips import SERIES, TBE_ONLY
from msopgen.model.dtypes import FORMATS, DType
from msopgen.readers.type_names import ALIASES, CLASSES
from msopgen.spelling import aicpu, ge

PAGE = Path(__file__).with_name("reference.md")


def page() -> str:
    sections = [
        "# Dtypes, chips and diagnostics",
        "`python docs/make_reference.py` writes this page from the code, and a test fails when the two differ.",
        "## Dtypes",
        "Names ignore case. A dtype with no C++ type reaches a kernel [as bytes](kernels.md#dtypes).",
        _table(("Name", "Also written", "In CANN", "In an AI CPU kernel", "In NumPy"), map(_dtype, DType)),
        "## Type classes",
        _table(("Class", "Dtypes"), ((_code(name), _code(*(d.value for d in CLASSES[name]))) for name in CLASSES)),
        "## Formats",
        _code(*FORMATS),
        "## Chips",
        "`-c ai_core-<name>` takes a series or a chip, in any case. A final `*` stands for any model number.",
        _table(("Series", "Chips", "Targets"), map(_series, SERIES)),
        "## Diagnostics",
        "A code is stable, and appears in brackets after `error`, `warning` or `note`.",
        _table(("Code", "Meaning"), ((_code(code.slug), code.value) for code in codes())),
    ]
    return "\n\n".join(sections) + "\n"


def _dtype(dtype: DType) -> Sequence[str]:
    element = aicpu.element(dtype)
    in_kernel = "bytes" if element == aicpu.RAW else _code(element.removeprefix("msopgen::"))
    return (
        _code(dtype.value),
        _code(*(alias for alias, meaning in ALIASES.items() if meaning is dtype)),
        _code(ge.dtype(dtype)),
        in_kernel if dtype in aicpu.CODES else "refused",
        _code(numpy_dtype(dtype).name) if has_numpy_dtype(dtype) else "",
    )


def _series(name: str) -> Sequence[str]:
    return _code(name), ", ".join(SERIES[name]).replace("*", "\\*"), "TBE" if name in TBE_ONLY else "TBE, Ascend C"


def _code(*words: str) -> str:
    return ", ".join(f"`{word}`" for word in words)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {line} |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
