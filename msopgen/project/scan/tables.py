"""Which nodes CANN parses, and which operators have kernels. docs/scan.md says where the open list comes from."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Place, Report
from msopgen.model.settings import Framework
from msopgen.project.scan.codes import ScanCode

OPEN_VERSION = "9.1.0"
_PARSER = "ge"  # its parser reads these nodes itself, in every toolkit
_FOLDERS = {Framework.ONNX: "onnx", Framework.TF: "tensorflow"}
# An ONNX plugin registers each of its nodes by one string constant.
_ORIGIN = re.compile(rb"::([0-9]{1,4})::([!-~]{1,200})\0")
_DOMAIN = re.compile(rb"[\w.-]+\Z")


class Plugin(NamedTuple):
    source: str
    opsets: frozenset[int] = frozenset()  # empty for any
    op_type: str = ""  # empty if it is not known, or if the node becomes several
    is_parser: bool = False

    def takes(self, opset: int | None) -> bool:
        return not self.opsets or opset in self.opsets

    @staticmethod
    def ranges(plugins: Iterable[Plugin]) -> str:
        opsets = sorted({opset for plugin in plugins for opset in plugin.opsets})
        runs = ([opset for _, opset in run] for _, run in groupby(enumerate(opsets), lambda pair: pair[1] - pair[0]))
        return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


Plugins = dict[str, list[Plugin]]  # by a node's type, with its domain


class Kernels(NamedTuple):
    """OpTypes."""

    on_chip: frozenset[str]
    on_aicpu: frozenset[str]
    anywhere: frozenset[str]


def open_plugins(framework: Framework) -> Plugins:
    found: Plugins = {}
    for row in Path(__file__).with_name("plugins.tsv").read_text("ascii").splitlines()[1:]:
        kind, node, ranges, op_type, repository = ("" if cell == "-" else cell for cell in row.split("\t"))
        if kind == framework.value:
            ends = (part.split("-") for part in ranges.split(",") if part)
            opsets = frozenset(opset for pair in ends for opset in range(int(pair[0]), int(pair[-1]) + 1))
            source = "CANN's parser" if repository == _PARSER else f"plugin in {repository} {OPEN_VERSION}"
            found.setdefault(node, []).append(Plugin(source, opsets, op_type, repository == _PARSER))
    return found


class ToolkitTables:
    """Nothing of the toolkit is loaded or run."""

    def __init__(self, root: Path) -> None:
        self.root, self._opp = root, root / "opp"

    def plugins(self, framework: Framework, report: Report) -> Plugins:
        return _plugins(self._built_in("framework"), framework, "plugin in the toolkit", report)

    def installed_plugins(self, framework: Framework, report: Report) -> Plugins:
        """Those of custom packages."""
        named = map(Path, filter(None, os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(":")))
        packages = {f"`{folder.name}`": folder / "framework" for folder in (*self._opp.glob("vendors/*/"), *named)}
        found: Plugins = {}
        for name, folder in ({"`custom`": self._opp / "framework/custom"} | packages).items():
            for node, plugins in _plugins(folder, framework, f"plugin in the package {name}", report).items():
                found.setdefault(node, []).extend(plugins)
        return found

    def kernels(self, series: str, report: Report) -> Kernels | None:
        """None if the toolkit has no table for that series."""
        folder = self._built_in("op_impl")
        tables = sorted(folder.glob("*_core/tbe/config/*/*ops-info*.json"))
        if not (own := [table for table in tables if table.parent.name == series]):
            message = f"the toolkit lists no kernels for {series}, so only plugins are looked for"
            report.note(ScanCode.NO_TABLE, message, Place(str(self.root)), "install the operator package of that chip")
            return None
        on_aicpu = _keys(sorted([*folder.glob("aicpu/config/*.json"), *folder.glob("aicpu/*/config/*.json")]), report)
        on_chip = _keys(own, report)
        return Kernels(on_chip, on_aicpu, on_chip | on_aicpu | _keys(sorted(set(tables) - set(own)), report))

    def _built_in(self, part: str) -> Path:
        """Toolkits of 2022 have the two folders the other way round."""
        today = self._opp / "built-in" / part
        return today if os.path.isdir(today) else self._opp / part / "built-in"  # noqa: PTH112 - never raises


def _plugins(parent: Path, framework: Framework, source: str, report: Report) -> Plugins:
    folder = parent / _FOLDERS[framework]
    if framework is Framework.TF:
        return {name: [Plugin(source)] for name in _keys(folder.glob("npu_supported_ops.json"), report)}
    opsets: dict[str, set[int]] = {}
    for _, data in _contents(sorted(folder.rglob("*.so")), report):
        # Starting at the `::` lets the search skip through a large library.
        for origin in _ORIGIN.finditer(data):
            if domain := _DOMAIN.search(data[max(origin.start() - 100, 0) : origin.start()]):
                opsets.setdefault(f"{domain[0].decode()}::{origin[2].decode()}", set()).add(int(origin[1]))
    return {node: [Plugin(source, frozenset(own))] for node, own in opsets.items()}


def _keys(tables: Iterable[Path], report: Report) -> frozenset[str]:
    names: set[str] = set()
    for path, data in _contents(tables, report):
        try:
            names.update(json.loads(data).keys())
        except (ValueError, AttributeError, RecursionError):
            _pass_over(path, "it is no JSON object", report)
    return frozenset(names)


def _contents(paths: Iterable[Path], report: Report) -> Iterator[tuple[Path, bytes]]:
    for path in paths:
        try:
            yield path, path.read_bytes()
        except OSError as error:
            _pass_over(path, (error.strerror or "it cannot be read").lower(), report)


def _pass_over(path: Path, reason: str, report: Report) -> None:
    message = f"this table is passed over, so its operators may be missed: {reason}"
    report.warning(ScanCode.NO_TABLE, message, Place(str(path)), "check its permissions, or install the package again")
