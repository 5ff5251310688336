"""A formula's Ascend C files: a header that plans it, one that runs it, and the struct between the two."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

from msopgen.model.files import File
from msopgen.model.settings import Entry
from msopgen.targets.base import Context, Target
from msopgen.targets.formula.ascendc_checks import check
from msopgen.targets.formula.ascendc_hooks import INCLUDES, hooks

_RULES = "rules"
_HOST_HEADERS = (
    "formula_layout.h",
    "formula_math.h",
    *(f"ascendc/formula_{n}.h" for n in ("cuts", "buffers", "places", "slabs", "passes", "planner")),
)
_KERNEL_HEADERS = ("plan", "vector", "lanes", "core", "walk", "rows", "tile")


def _files(entry: Entry, context: Context) -> Iterator[File]:
    stem = context.settings.stem(entry.op)
    formula = hooks(entry, stem)
    file = partial(context.file, op=entry.op, stem=stem, formula=formula)
    yield file(f"op_host/{formula.host_header}", "formula/ascendc/plan.h.j2")
    yield file(f"op_kernel/{formula.kernel_header}", "formula/ascendc/formula.h.j2")
    yield file(f"op_kernel/{formula.plan_header}", "formula/ascendc/plan_data.h.j2")


def _summary(entry: Entry, context: Context) -> str:
    """The headers that it includes. It is never empty, as it was for kernels that need the earlier headers."""
    formula = hooks(entry, context.settings.stem(entry.op))
    return " ".join([*formula.includes, *([_RULES] if formula.uses_rules else [])])


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    words = {word for summary in summaries.values() for word in summary.split()}
    more = {_RULES: "formula_rules.h", "product": "ascendc/formula_cube.h"}
    for name in (*_HOST_HEADERS, *(name for word, name in more.items() if word in words)):
        yield context.file(f"op_host/msopgen/{name.rpartition('/')[2]}", f"formula/{name}")
    for name in sorted(
        {*_KERNEL_HEADERS, *words, *(name for word in words for name in INCLUDES.get(word, ()))} - {_RULES}
    ):
        yield context.file(f"op_kernel/msopgen_formula_{name}.h", f"formula/ascendc/msopgen_formula_{name}.h")


TARGET = Target(check=check, files=_files, summary=_summary, shared=_shared)
