"""The build of the classic layout: from AI CPU and TBE operators to one installable package."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping

from msopgen.model.files import File
from msopgen.model.settings import Entry
from msopgen.targets.base import Context, Target

_AICPU, _TBE = "aicpu", "tbe"


def summary(entry: Entry, context: Context) -> str:
    return " ".join(kind for kind, used in ((_AICPU, entry.on_aicpu), (_TBE, entry.core_units)) if used)


def shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    kinds = {kind for text in set(summaries.values()) for kind in text.split()}
    return _adopted(kinds, context) if context.settings.adopted else project_files(context, aicpu=_AICPU in kinds)


def project_files(context: Context, *, aicpu: bool) -> Iterator[File]:
    yield context.file("build.sh", "package/build.sh.j2", executable=True, vendor=shlex.quote(context.settings.vendor))
    yield context.file("CMakeLists.txt", "package/root.cmake")
    yield context.file("cmake/kept.cmake", "common/kept.cmake")
    for name in ("flags.cmake", "search.cmake"):
        yield context.file(f"cmake/{name}", f"package/{name}")
    for name in ("install.sh", "op_info.py", "package.py"):
        yield context.file(f"scripts/{name}", f"package/{name}")
    if aicpu:
        yield context.file("cmake/aicpu.cmake", "package/aicpu.cmake")
        yield context.file("cpukernel/CMakeLists.txt", "package/cpukernel.cmake")


def _adopted(kinds: set[str], context: Context) -> Iterator[File]:
    """The vendor's root build enters each folder that exists. These are written only where the folder has none."""
    yield context.file("op_proto/CMakeLists.txt", "adopted/op_proto.cmake")
    if _AICPU in kinds:
        yield context.file("cpukernel/CMakeLists.txt", "adopted/cpukernel.cmake.j2")
    if _TBE in kinds:
        yield context.file("tbe/CMakeLists.txt", "adopted/tbe.cmake")


TARGET = Target(summary=summary, shared=shared)
