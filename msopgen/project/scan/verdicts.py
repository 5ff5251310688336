"""`scan`: which operators of a model CANN has."""

from __future__ import annotations

from dataclasses import dataclass
from difflib import get_close_matches
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Diagnostic, Place, Report, failure
from msopgen.host.build.toolkit import find_toolkit
from msopgen.model.built_in import built_in_op_types
from msopgen.model.settings import Framework
from msopgen.project.scan.codes import ScanCode
from msopgen.project.scan.tables import OPEN_VERSION, Plugin, ToolkitTables, open_plugins
from msopgen.readers import ReadCode, models
from msopgen.readers.models.reading import NodeType, reader_of
from msopgen.readers.source import unreadable
from msopgen.readers.tree import quoted

_ASCEND_DOMAINS = (None, "ai.onnx", "npu")  # where CANN registers nodes of its own
_SIMILAR, _LIKENESS = 3, 0.75
_MOST_SUGGESTED = 200  # node types; each is compared with over a thousand names
_EXPORTS = {
    **dict.fromkeys((".pt", ".pth", ".pt2", ".safetensors"), "export it with `torch.onnx.export`"),
    **dict.fromkeys((".h5", ".keras"), "write a SavedModel with Keras's `model.export`"),
}


class Verdict(Enum):
    LACKING = "lacking"
    UNKNOWN = "unknown"
    SUPPORTED = "supported"


class Finding(NamedTuple):
    node: NodeType
    nodes: int
    verdict: Verdict
    source: str
    similar: tuple[str, ...] = ()  # OpTypes of CANN's


@dataclass(frozen=True)
class Scan:
    framework: Framework
    tables: str  # what the verdicts rest on
    findings: tuple[Finding, ...]
    diagnostics: tuple[Diagnostic, ...]

    def having(self, verdict: Verdict) -> list[NodeType]:
        return [finding.node for finding in self.findings if finding.verdict is verdict]


def scan(path: Path, series: str | None = None, toolkit_root: Path | None = None) -> Scan:
    """Raises MsopgenError. Without a chip's `series`, no kernel is looked for."""
    report, framework = Report(), _framework(path)
    counts = reader_of(framework, path).count_nodes(path, report)
    toolkit = find_toolkit(toolkit_root)
    judge = _Judge(framework, ToolkitTables(toolkit.root) if toolkit else None, series, report)
    findings, functions = [], []
    for node, count in counts.items():
        verdict, source = judge.verdict(node)
        if verdict is Verdict.SUPPORTED:
            findings.append(Finding(node, count, verdict, source))
        elif node.is_function:
            functions.append(node.name)
        else:
            suggests = len(findings) < _MOST_SUGGESTED and node.key not in (judge.own or judge.listed)
            similar = _similar(node.name, judge.op_types) if suggests else ()
            findings.append(Finding(node, count, verdict, source, similar))
    if functions:
        listed = ", ".join(map(quoted, functions[:_SIMILAR])) + (", …" if functions[_SIMILAR:] else "")
        message = f"CANN's parser does not expand the model's functions ({listed}); their bodies' nodes are counted"
        help = "before you convert the model, apply `onnx.inliner.inline_local_functions`"
        report.warning(ScanCode.LOCAL_FUNCTIONS, message, Place(str(path)), help)
    findings.sort(key=lambda item: (list(Verdict).index(item.verdict), -item.nodes, item.node.key))
    return Scan(framework, judge.tables, tuple(findings), tuple(report.diagnostics))


def _framework(path: Path) -> Framework:
    try:
        path.stat()
    except OSError as error:
        raise unreadable(path, error) from None
    if framework := models.framework_of(path):
        return framework
    help = _EXPORTS.get(path.suffix.lower(), f"name a SavedModel's folder, or one of {', '.join(models.EXTENSIONS)}")
    message = "this folder has no saved_model.pb" if path.is_dir() else "this is not an ONNX or TensorFlow model"
    raise failure(ReadCode.UNKNOWN_EXTENSION, message, Place(str(path)), help)


class _Judge:
    def __init__(self, framework: Framework, toolkit: ToolkitTables | None, series: str | None, report: Report) -> None:
        self.series, self.listed = series, open_plugins(framework)
        self.own = toolkit.plugins(framework, report) if toolkit else {}
        self.installed = toolkit.installed_plugins(framework, report) if toolkit else {}
        self.kernels = toolkit.kernels(series, report) if toolkit and series else None
        self.op_types = built_in_op_types() | (self.kernels.anywhere if self.kernels else frozenset())
        self.tables = f"the plugins in CANN's open repositories ({OPEN_VERSION}), which are incomplete"
        if toolkit and self.own:
            self.tables = f"the toolkit at {toolkit.root}"
        elif toolkit:
            message = f"the toolkit has no list of {framework.value} plugins, so the open repositories' is used"
            report.note(ScanCode.NO_TABLE, message, Place(str(toolkit.root)), "install its operator package")

    def verdict(self, node: NodeType) -> tuple[Verdict, str]:
        listed = self.listed.get(node.key, [])
        plugins = [*(each for each in listed if each.is_parser), *self.own.get(node.key, [])] if self.own else listed
        if found := next((each for each in self.installed.get(node.key, ()) if each.takes(node.opset)), None):
            return Verdict.SUPPORTED, found.source
        if found := next((each for each in plugins if each.takes(node.opset)), None):
            return self._with_kernel(found, [each.op_type for each in listed if each.takes(node.opset)] or [node.name])
        absent = Verdict.LACKING if self.own else Verdict.UNKNOWN
        if others := [*plugins, *self.installed.get(node.key, ())]:
            return absent, f"{others[0].source} only for opsets {Plugin.ranges(others)}, not {node.opset}"
        if self.own:
            return absent, "no plugin in the toolkit"
        if node.is_standard:
            return absent, "standard, and in no open plugin"
        # Most of CANN's plugins are closed, and it has nodes of its own beside the standard ones.
        if node.domain == "npu" or (node.domain in _ASCEND_DOMAINS and node.name in self.op_types):
            return absent, "probably CANN's own, and in no open plugin"
        return Verdict.LACKING, "custom, and in no open plugin"

    def _with_kernel(self, plugin: Plugin, op_types: list[str]) -> tuple[Verdict, str]:
        """Many nodes become other operators, or none, so a kernel that no chip has is not missed."""
        if not self.kernels or plugin.is_parser:
            return Verdict.SUPPORTED, plugin.source
        # `FooD` is `Foo` with its constant inputs as attributes.
        names = {name + suffix for name in op_types if name for suffix in ("", "D")}
        for unit, have in (("AI Core", self.kernels.on_chip), ("AI CPU", self.kernels.on_aicpu)):
            if names & have:
                return Verdict.SUPPORTED, f"{plugin.source}; {unit} kernel"
        if names & self.kernels.anywhere:
            return Verdict.UNKNOWN, f"{plugin.source}, but kernels only for other chips than {self.series}"
        return Verdict.SUPPORTED, plugin.source


def _similar(name: str, op_types: frozenset[str]) -> tuple[str, ...]:
    """Near spellings, and the names that stand whole in this one, as `RmsNorm` in `FusedRMSNormV2`."""
    word = name.replace("_", "").lower()[:100]
    by_word = {op_type.lower(): op_type for op_type in sorted(op_types)}
    if word in by_word:
        return (by_word[word],)
    within = sorted((each for each in by_word if each in word and 2 * len(each) >= max(len(word), 8)), key=len)
    found = dict.fromkeys([*reversed(within), *get_close_matches(word, by_word, _SIMILAR, _LIKENESS)])
    return tuple(by_word[each] for each in found)[:_SIMILAR]
