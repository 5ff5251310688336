"""The C++ that inference is made of, which every target that infers shapes ships."""

from __future__ import annotations

from collections.abc import Iterator

from msopgen.model.files import File
from msopgen.targets.base import Context

_INCLUDE = '#include "rule_functions.h"\n'
_OTHERS = ("rule_functions.h", "rule_values.h", "checks.h", "dtype_names.h")


def rule_headers(folder: str, context: Context) -> Iterator[File]:
    """Sources include only `shape_rules.h`. An override of it may be older than the headers that it must bring in."""
    main = context.file(f"{folder}/shape_rules.h", "common/shape_rules.h")
    yield main if _INCLUDE in main.text else File(main.path, main.text + _INCLUDE)
    yield from (context.file(f"{folder}/{name}", f"common/{name}") for name in _OTHERS)
