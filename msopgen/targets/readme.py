"""The project's README. It names no operator, so that two branches can each append one without a conflict here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msopgen.model.files import File
from msopgen.model.naming import Naming
from msopgen.model.settings import Entry, Layout
from msopgen.targets.base import Context, Target


def _summary(entry: Entry, context: Context) -> str:
    return " ".join(kind for kind, used in (("aicpu", entry.on_aicpu), ("ai_core", entry.core_units)) if used)


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    kinds = {kind for summary in summaries.values() for kind in summary.split()}
    ascendc = context.settings.layout is Layout.ASCENDC
    yield context.file(
        "README.md",
        "readme/README.md.j2",
        aicpu="aicpu" in kinds,
        tbe="ai_core" in kinds and not ascendc,
        ascendc=ascendc,
        kernel_suffix="_kernels" if context.settings.naming is Naming.TOOLKIT else "_kernel",
    )
    yield context.file(".gitignore", "readme/gitignore")
    yield context.file(".gitattributes", "readme/gitattributes")


TARGET = Target(summary=_summary, shared=_shared)
