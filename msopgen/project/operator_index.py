"""The operators of a project, read only as far as a command needs them."""

from __future__ import annotations

from msopgen.diagnostics import Report
from msopgen.project.codes import ProjectCode
from msopgen.project.reading import Definition, Project
from msopgen.workspace.state import State


class OperatorIndex:
    """The stored state names the generated operators. Only files in `ops/` that it does not account for are read."""

    def __init__(self, project: Project, state: State, report: Report) -> None:
        self._project = project
        self._report = report
        self.facts = state.facts()
        paths = set(project.definition_paths())
        self._paths = {name: path for name in state.operators if (path := project.usual_path(name)) in paths}
        strays = sorted(paths - {path for name, path in self._paths.items() if name in self.facts})
        self._read: dict[str, Definition | None] = dict(project.definitions(Report(), strays))
        self._usual = dict(self._paths)
        self._paths.update((name, found.path) for name, found in self._read.items() if found)
        self.names = list(dict.fromkeys([*state.operators, *self._read]))
        self.unreadable = sorted(set(strays) - {found.path for found in self._read.values() if found})

    def path(self, op_type: str) -> str | None:
        return self._paths.get(op_type)

    def check_defined_once(self, op_type: str, report: Report) -> None:
        """A copy of a definition must not be changed or removed in place of the original."""
        usual, found = self._usual.get(op_type), self.path(op_type)
        if usual and found and usual != found:
            self._project.definitions(report, [usual, found])

    def get(self, op_type: str, report: Report | None = None) -> Definition | None:
        """None if the operator has no file, or one that cannot be read or now defines another; that is reported."""
        if op_type not in self._read and (path := self.path(op_type)):
            report = report or self._report
            found = self._project.definitions(report, [path])
            self._read[op_type] = found.pop(op_type, None)
            for other in found:
                message = f"this file now defines `{other}`, and the generated files are still those of `{op_type}`"
                report.error(ProjectCode.NOT_GENERATED, message, self._project.tree.place(path), "run `msopgen update`")
        return self._read.get(op_type)
