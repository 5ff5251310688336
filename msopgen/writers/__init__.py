"""From the model to definition files, as text or bytes. Nothing here touches the disk."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from msopgen.model.operator import Operator
from msopgen.writers.json_text import definitions_json
from msopgen.writers.yaml_text import definitions_yaml, entry_yaml, settings_yaml

__all__ = ["WRITERS", "definitions_yaml", "entry_yaml", "settings_yaml"]


def _xlsx(operators: Sequence[Operator]) -> bytes:
    from msopgen.writers.sheet import definitions_xlsx

    return definitions_xlsx(operators)


# By extension.
WRITERS: dict[str, Callable[[Sequence[Operator]], bytes]] = {
    ".json": lambda operators: definitions_json(operators).encode(),
    **dict.fromkeys((".yaml", ".yml"), lambda operators: definitions_yaml(operators).encode()),
    ".xlsx": _xlsx,
}
