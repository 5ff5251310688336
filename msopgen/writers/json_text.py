"""IR JSON, laid out as people write it: a key a line, and each list of values on one."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable

from msopgen.model.operator import Operator
from msopgen.writers.document import operator_document


def definitions_json(operators: Iterable[Operator]) -> str:
    return _layout([operator_document(op) for op in operators], "") + "\n"


def _layout(value: object, indent: str) -> str:
    inner = indent + "    "
    if isinstance(value, dict):
        members = ",\n".join(f'{inner}"{key}": {_layout(item, inner)}' for key, item in value.items())
        return f"{{\n{members}\n{indent}}}"
    if isinstance(value, list):
        if value and isinstance(value[0], dict):
            items = ",\n".join(inner + _layout(item, inner) for item in value)
            return f"[\n{items}\n{indent}]"
        return f"[{', '.join(_layout(item, inner) for item in value)}]"
    # JSON has no number for infinity or NaN.
    return json.dumps(
        str(value) if isinstance(value, float) and not math.isfinite(value) else value, ensure_ascii=False
    )
