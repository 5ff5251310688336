"""Render a matrix of awkward operators and project settings, and remember which template gave which file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Report
from msopgen.model.files import File
from msopgen.model.naming import Naming
from msopgen.model.operator import Operator
from msopgen.model.settings import AICPU, Binding, Core, Entry, Framework, Layout, Settings, Unit
from msopgen.readers import read_definitions
from msopgen.syntax.text import decode
from msopgen.targets import target, targets_for
from msopgen.targets.base import Context
from msopgen.targets.render import Renderer

_INCLUDE = re.compile(r"""\{%-? *(?:include|import|from) +["']([^"']+)""")
_PLUGINS = (Framework.TF, Framework.ONNX)
_ALL_PLUGINS = (*_PLUGINS, Framework.CAFFE)
_CHIPS = (Unit(Core.AI_CORE, "ascend910b"), Unit(Core.AI_CORE, "ascend310p"))
_TBE_UNITS = (*_CHIPS, Unit(Core.VECTOR_CORE, "ascend610"))
_FEW = ("Add", "EveryKind", "Normalise", "DynamicPorts")

# Each kind of project, with its settings and its operators. No names means all.
PROJECTS: dict[str, tuple[Settings, tuple[str, ...]]] = {
    "AI CPU": (Settings(frameworks=_ALL_PLUGINS, bindings=tuple(Binding)), ()),
    "TBE": (Settings(frameworks=(Framework.PYTORCH,), units=_TBE_UNITS), ()),
    "Ascend C": (Settings(frameworks=(Framework.ACLNN,), units=_CHIPS, layout=Layout.ASCENDC), ()),
    "Ascend C with plugins": (
        Settings("acme", Naming.TOOLKIT, Layout.ASCENDC, _PLUGINS, _CHIPS, (Binding.TORCH,)),
        ("Add",),
    ),
    "Ascend C in the opbuild layout": (
        Settings("acme", Naming.TOOLKIT, Layout.ASCENDC, _PLUGINS, _CHIPS, opbuild=True),
        ("Add",),
    ),
    "AI CPU and TBE, made by the vendor's tool": (
        Settings("acme", Naming.TOOLKIT, Layout.CLASSIC, _ALL_PLUGINS, (AICPU, *_CHIPS), adopted=True),
        ("Scatter2DInPlace",),
    ),
    "Ascend C, made by the vendor's tool": (
        Settings("acme", Naming.TOOLKIT, Layout.ASCENDC, (Framework.ACLNN,), _CHIPS, adopted=True, host_tiling=True),
        _FEW,
    ),
}


class Recorder(Renderer):
    def __init__(self, overrides: Path | None) -> None:
        super().__init__(overrides)
        self.variables: dict[str, set[str]] = {}  # by template
        self.sources: dict[str, str] = {}  # the template of each text

    def render(self, name: str, /, **variables: object) -> str:
        self.variables.setdefault(name, set()).update(variables)
        text = super().render(name, **variables)
        self.sources[text] = name
        return text

    def parts(self, name: str) -> set[str]:
        """A template, and those that it includes."""
        found = [name]
        for each in found:
            text = decode(self.source(each).read_bytes())[0] if each.endswith(".j2") else ""
            found += (other for other in _INCLUDE.findall(text) if other not in found and self.source(other).is_file())
        return set(found)


@dataclass
class Rendering:
    kind: str
    settings: Settings
    files: dict[str, File] = field(default_factory=dict)
    generated: dict[str, dict[str, str]] = field(default_factory=dict)  # each operator's own texts, by path
    targets: dict[str, dict[str, str]] = field(default_factory=dict)  # for each target, its operators' summaries

    def add(self, render: Callable[[], Iterable[File]], report: Report) -> dict[str, str]:
        try:
            files = {file.path: file for file in render()}
        except MsopgenError as error:
            report.extend(error.diagnostics)
            return {}
        self.files |= files
        return {path: file.text for path, file in files.items()}


@cache
def operators() -> tuple[Operator, ...]:
    reading = read_definitions(Path(__file__).with_suffix(".yaml"))
    Report(list(reading.diagnostics)).raise_if_failed()
    return reading.operators


def render_matrix(renderer: Renderer, report: Report) -> Iterator[Rendering]:
    """A project for which a template fails to render is reported, and left out."""
    for kind, (settings, names) in PROJECTS.items():
        rendering, own = Rendering(kind, settings), Report()
        context = Context(settings, renderer)
        for op in (op for op in operators() if op.name in names or not names):
            entry = Entry(op, settings.frameworks, settings.units)
            for name in _accepting(entry, context):
                rendering.targets.setdefault(name, {})[op.name] = target(name).summary(entry, context)
                texts = rendering.add(partial(target(name).files, entry, context), own)
                rendering.generated.setdefault(op.name, {}).update(texts)
        for name, summaries in rendering.targets.items():
            rendering.add(partial(target(name).shared, dict(sorted(summaries.items())), context), own)
        if settings.opbuild:  # its build.sh is the toolkit's, after these lines
            rendering.add(partial(_opbuild_start, context), own)
        report.extend(own.diagnostics)
        if not own.failed:
            yield rendering


def _opbuild_start(context: Context) -> list[File]:
    return [context.file("build.sh", "ascendc/opbuild_start.sh.j2")]


def _accepting(entry: Entry, context: Context) -> list[str]:
    """A plugin or a binding that refuses an operator does not keep it from the others."""
    names = targets_for(entry, context.settings)
    reports = {name: Report() for name in names}
    for name, report in reports.items():
        target(name).check(entry, context, report)
    refused = [name for name in names if reports[name].failed]
    if all(name.endswith(("_plugin", "_binding")) for name in refused):
        return [name for name in names if name not in refused]
    return []
