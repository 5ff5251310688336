"""Ascend C: an operator's host and kernel sources, and the project's build files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from msopgen.model.files import File
from msopgen.model.naming import Naming
from msopgen.model.rules import Symbol
from msopgen.model.settings import Entry
from msopgen.spelling import ascendc, cpp
from msopgen.targets.ascendc import build, definition, inference
from msopgen.targets.ascendc.checks import check
from msopgen.targets.ascendc.ports import Port
from msopgen.targets.ascendc.tiling import Tiling
from msopgen.targets.base import Context, Target
from msopgen.targets.rule_headers import rule_headers

_REPORTS_SHAPES = "+shapes"


def files(entry: Entry, context: Context) -> Iterator[File]:
    op, settings = entry.op, context.settings
    stem = settings.stem(op)
    function = ascendc.entry_name(stem)
    describes = not op.compute or context.is_tuned
    tiling = Tiling(op, in_host=settings.host_tiling or settings.opbuild, describes=describes)
    formula = None
    if op.compute:
        from msopgen.targets.formula.ascendc_hooks import hooks

        formula = hooks(entry, stem)
    file = partial(context.file, op=op, stem=stem, tiling=tiling, function=function, formula=formula)
    derived = Naming.TOOLKIT.stem(op.name)
    yield file(
        f"op_host/{stem}.cpp",
        "ascendc/host.cpp.j2",
        ports=definition.ports(op, tiling.ports),
        attributes=definition.attributes(op),
        requirements=inference.requirements(op, tiling.ports),
        reads_attributes=any(name.symbol is Symbol.ATTRIBUTE for rule in op.requires for name in rule.names),
        shapes=inference.shapes(op, tiling.ports),
        ranges=inference.ranges(op, tiling.ports),
        dtypes=inference.dtypes(op, tiling.ports),
        series=[unit.series for unit in entry.core_units],
        renamed=(stem, function) != (derived, derived),
    )
    addresses = [port.variable for port in tiling.ports]
    if tiling.bounded:
        addresses.append("shape_out")
    parameters = [f"GM_ADDR {name}" for name in (*addresses, "workspace", "tiling")]
    yield file(
        f"op_kernel/{stem}.cpp",
        "formula/ascendc/kernel.cpp.j2" if formula else "ascendc/kernel.cpp.j2",
        entry_parameters=_filled(parameters, f'extern "C" __global__ __aicore__ void {function}'),
        init_parameters=_filled(parameters[:-2], "  __aicore__ inline void Init"),
        init_arguments=_filled(addresses, "  kernel.Init"),
        element_bytes=_element_bytes,
        call=ascendc.call,
    )
    if tiling.in_host:
        yield file(f"op_host/{stem}_tiling.h", "ascendc/host_tiling.h.j2")
    else:
        yield file(f"op_kernel/{stem}_tiling.h", "ascendc/tiling.h.j2")


def _filled(items: list[str], before: str) -> str:
    """The content of the parentheses that follow `before`, wrapped under the first item."""
    return cpp.braced(items, len(before))[1:-1]


def _element_bytes(ports: list[Port]) -> str:
    terms = [f"sizeof({port.macro})" for port in ports] or ["0"]
    return _filled(terms, "    static constexpr uint32_t kElementBytes =").replace(",", " +")


def summary(entry: Entry, context: Context) -> str:
    """The series, the plugin folders that the build must cover, and whether the kernel reports shapes."""
    words = sorted(unit.series for unit in entry.core_units)
    words += (f"{framework.value}/" for framework in build.PLUGINS if framework in entry.frameworks)
    if any(entry.op.rule_of(tensor).bounded for tensor in entry.op.outputs):
        words.append(_REPORTS_SHAPES)
    return " ".join(words)


def series_in(summaries: Iterable[str]) -> list[str]:
    return sorted({word for text in summaries for word in text.split() if word.isidentifier()})


def shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    words = {word for text in summaries.values() for word in text.split()}
    yield from rule_headers("op_host/msopgen", context)
    yield from (context.file(f"op_host/msopgen/{name}", f"ascendc/{name}") for name in ("node.h", "ports.h", "split.h"))
    # Not in a folder of their own: older builds copy only the files directly in op_kernel.
    yield context.file("op_kernel/msopgen_tiles.h", "ascendc/msopgen_tiles.h")
    if _REPORTS_SHAPES in words:
        yield context.file("op_kernel/msopgen_shapes.h", "ascendc/msopgen_shapes.h")
    yield from build.plugin_files([each for each in build.PLUGINS if f"{each.value}/" in words], context)
    if context.settings.generates_build:
        yield from build.project_files(series_in(summaries.values()), context)


TARGET = Target(check=check, files=files, summary=summary, shared=shared)
