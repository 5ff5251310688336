"""The C++ that inference is made of, which every target that infers shapes ships."""

from __future__ import annotations

from collections.abc import Iterator

from msopgen.model.files import File
from msopgen.targets.base import Context

_INCLUDED = ("checks.h",)


def rule_headers(folder: str, context: Context) -> Iterator[File]:
    """Sources include only `shape_rules.h`. An override of it may be older than the headers that it must bring in."""
    main = context.file(f"{folder}/shape_rules.h", "common/shape_rules.h")
    lacking = (line for name in _INCLUDED if (line := f'#include "{name}"\n') not in main.text)
    yield File(main.path, main.text + "".join(lacking))
    yield from (context.file(f"{folder}/{name}", f"common/{name}") for name in (*_INCLUDED, "dtype_names.h"))
