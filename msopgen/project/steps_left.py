"""What a project's own build files lack for the operators that msopgen adds. Those files are never changed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from msopgen.diagnostics import Report
from msopgen.model.files import File
from msopgen.model.naming import Naming
from msopgen.model.settings import Entry, Layout
from msopgen.project import vendor
from msopgen.project.build_files import LISTS, BuildFiles
from msopgen.project.codes import ProjectCode
from msopgen.project.reading import Project

_COMPILED = re.compile(r"(op_host|op_proto|cpukernel/impl|framework/\w+)/[^/]+\.(cc|cpp)")


class Step(NamedTuple):
    path: str
    message: str
    remedy: str


def report_steps_left(
    project: Project, entries: Collection[Entry], paths: Collection[str], withheld: Collection[File], report: Report
) -> None:
    """`paths` are the files of the operators in `entries`. `withheld` are msopgen's versions of the build files."""
    build = BuildFiles(project.tree)
    steps = [step for entry in entries for step in _operator_steps(project, build, entry)]
    steps += (
        _source_step(build, path) for path in paths if _COMPILED.fullmatch(path) and build.compiles(path) is False
    )
    steps += (step for file in withheld if file.path.endswith(".proto") for step in _proto_steps(project, file))
    for path, message, remedy in dict.fromkeys(steps):
        report.warning(ProjectCode.STEP_LEFT, message, project.tree.place(path), remedy)


def _source_step(build: BuildFiles, source: str) -> Step:
    folder = posixpath.dirname(source)
    while folder and not build.tree.exists(f"{folder}/{LISTS}"):
        folder = posixpath.dirname(folder)
    remedy = f"add `{posixpath.relpath(source, folder or '.')}` to its sources"
    return Step(posixpath.join(folder, LISTS), f"the build does not compile {source}", remedy)


def _proto_steps(project: Project, ours: File) -> Iterator[Step]:
    theirs = project.tree.text(ours.path)
    for line in re.findall(r"repeated string (?:bottom|top) = \d+;", ours.text):
        if not re.search(rf"\bstring\s+{line.split()[2]}\b", theirs):
            yield Step(ours.path, "a layer with a dynamic port would get no tensors", f"add `{line}` to LayerParameter")
    for block, name in re.findall(r"^(message (\w+) \{(?:\}|.*?^\}))", ours.text, re.MULTILINE | re.DOTALL):
        field = re.search(rf"^ *(optional {name} \w+ =) \d+;", ours.text, re.MULTILINE)
        if field and not re.search(rf"\bmessage\s+{name}\b", theirs):
            lines = block.replace("\n", "\n    ")
            remedy = f"add `{field[1]} <a free number>;` to LayerParameter, and this after it:\n    {lines}"
            yield Step(ours.path, f"Caffe's parser does not know `{name}`", remedy)


def _operator_steps(project: Project, build: BuildFiles, entry: Entry) -> Iterator[Step]:
    folders = [vendor.PLUGINS[each] for each in entry.frameworks if each in vendor.PLUGINS]
    if folders:
        folders.append("framework")
    if project.settings.layout is Layout.ASCENDC:
        yield from _ascendc_steps(build, entry)
    else:
        folders += ["op_proto", *(["cpukernel"] if entry.on_aicpu else []), *(["tbe"] if entry.core_units else [])]
    if not project.tree.exists(LISTS):
        yield Step("", f"the project has no {LISTS}", "`msopgen compile` builds bare sources")
    for folder in folders:
        parent, name = posixpath.split(folder)
        commands = [command for command in build.commands if command.path == posixpath.join(parent, LISTS)]
        words = " ".join(word for command in commands for word in command.arguments)
        if commands and not re.search(rf"\b{name}\b", words) and not (parent and "GLOB" in words):
            yield Step(commands[0].path, f"the build does not reach `{folder}`", f"add `add_subdirectory({name})`")


def _ascendc_steps(build: BuildFiles, entry: Entry) -> Iterator[Step]:
    if build.chips:
        listed = {*vendor.built_series(build), *build.chips.text.lower().split(";")}
        for series in (unit.series for unit in entry.units if unit.series not in listed):
            path = posixpath.relpath(build.chips.place.file, build.tree.shown())
            yield Step(path, f"the build leaves out `{series}`", f"add `;{series}` to ASCEND_COMPUTE_UNIT")
    stem, name = Naming.TOOLKIT.stem(entry.op.name), entry.op.name
    calls = build.calls("npu_op_kernel_sources")
    if calls and all("OP_TYPE" in call.arguments and name not in call.arguments for call in calls):
        remedy = f"repeat `npu_op_kernel_sources` with `OP_TYPE {name}` and `KERNEL_FILE {stem}.cpp`"
        yield Step(calls[0].path, "the build lists its kernels one by one", remedy)
