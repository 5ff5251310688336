"""The C++ that inference is made of, which every target that infers shapes ships."""

from __future__ import annotations

from collections.abc import Iterator

from msopgen.model.files import File
from msopgen.targets.base import Context

_OTHERS = ("rule_functions.h", "rule_operators.h", "rule_values.h", "checks.h", "dtype_names.h")


def including(file: File, header: str) -> File:
    """An override of a header may be older than another one, which it must now bring in."""
    line = f'#include "{header}"\n'
    return file if line in file.text else File(file.path, file.text + line)


def rule_headers(folder: str, context: Context) -> Iterator[File]:
    """Sources include only `shape_rules.h`."""
    yield including(context.file(f"{folder}/shape_rules.h", "common/shape_rules.h"), "rule_functions.h")
    yield from (context.file(f"{folder}/{name}", f"common/{name}") for name in _OTHERS)
