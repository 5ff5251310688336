"""The build files of the `opbuild` layout. They belong to the user's toolkit, and are copied from it once."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msopgen.diagnostics import Code, MsopgenError, Report, failure
from msopgen.host.build.toolkit import Toolkit, find_toolkit
from msopgen.model.settings import Settings
from msopgen.project.build_files import PRESETS, BuildFiles
from msopgen.project.codes import ProjectCode
from msopgen.readers.project_files import settings_from_text
from msopgen.syntax.text import decode
from msopgen.targets.ascendc import series_in
from msopgen.targets.ascendc.build import PLUGINS
from msopgen.targets.base import Context
from msopgen.workspace.changes import Action, Change
from msopgen.workspace.plan import Plan
from msopgen.workspace.state import Facts, State
from msopgen.workspace.tree import Tree

# Some templates also hold a sample operator.
_FILES = ("build.sh", PRESETS, *(f"{folder}CMakeLists.txt" for folder in ("", "framework/", "op_host/", "op_kernel/")))
_FOLDERS = ("cmake", "scripts")


class ToolkitBuildCode(Code):
    OPBUILD_LAYOUT = "The project is in the layout of toolkits without the ASC package, and takes their build files."
    NO_BUILD_TEMPLATE = "The toolkit has no build files to copy, or they cannot be read."


def needs_opbuild(report: Report) -> bool:
    """For a new project with no `--layout`."""
    toolkit = _active_toolkit()
    if toolkit is None or toolkit.has_asc:
        return False
    message = f"the toolkit at {toolkit.root} has no ASC package, so the project gets the older `opbuild` layout"
    report.note(ToolkitBuildCode.OPBUILD_LAYOUT, message, help="for a newer toolkit, generate with `--layout asc`")
    return True


def add_if_possible(plan: Plan, context: Context, facts: Mapping[str, Facts]) -> None:
    """For `gen`, which needs no toolkit."""
    if plan.tree.exists("build.sh"):
        return
    if toolkit := _active_toolkit():
        try:
            plan.changes += missing_files(plan.tree, toolkit, context, _series(facts))
        except MsopgenError as error:
            for problem in error.diagnostics:
                plan.report.warning(problem.code, problem.message, help=problem.help)
    else:
        message = "no toolkit is active, so the project has only its sources, which `msopgen test` can run"
        plan.report.note(ToolkitBuildCode.OPBUILD_LAYOUT, message, help="`msopgen compile` adds the build files")


def missing_files(tree: Tree, toolkit: Toolkit, context: Context, series: Sequence[str]) -> list[Change]:
    """The template's build files that the project lacks, set up for its vendor and chips."""
    template = toolkit.project_template
    remedy = "use a full toolkit, not only its runtime; one with the ASC package builds `--layout asc`"
    if template is None:
        message = f"the toolkit at {toolkit.root} has no template of an Ascend C project to take build files from"
        raise failure(ToolkitBuildCode.NO_BUILD_TEMPLATE, message, help=remedy)
    changes = []
    for path in (path for path in _paths(template) if not tree.exists(path)):
        try:
            data = _set_up(path, (template / path).read_bytes(), toolkit, context, series)
        except (OSError, ValueError) as error:
            message = f"the toolkit's {template / path} cannot be read: {error}"
            raise failure(ToolkitBuildCode.NO_BUILD_TEMPLATE, message, help=remedy) from error
        executable = path.endswith(".sh") or bool((template / path).stat().st_mode & 0o100)
        changes.append(Change(path, Action.CREATED, "from the toolkit", None, data, executable))
    return changes


def switch(plan: Plan, settings: Settings, state: State) -> dict[str, str]:
    """If the layout has changed, the texts of the former one's build files. Those that may hold edits are saved."""
    former = settings_from_text(state.settings or "", "", Report())
    if former is None or former.opbuild == settings.opbuild or settings.adopted:
        return {}
    texts = {path: text for path in _FILES if (text := plan.tree.text(path))}
    for path in (path for path, text in texts.items() if text != state.shared.get(path)):
        plan.back_up(path, plan.tree.read(path) or b"")
    if settings.opbuild:
        message, remedy = "the project now takes a toolkit's build files", "`msopgen compile` adds them"
    else:
        message, remedy = "the toolkit's build files are no longer used", "delete `cmake` and `scripts`, if it has them"
    plan.report.note(ToolkitBuildCode.OPBUILD_LAYOUT, message, plan.tree.place(""), remedy)
    return texts


def follow(
    plan: Plan, settings: Settings, stored: str | None, before: Mapping[str, Facts], after: Mapping[str, Facts]
) -> None:
    """Carry a change of vendor or chips into the presets. `stored` is the text of the former settings."""
    former = (stored and settings_from_text(stored, "", Report())) or settings
    old, new = _series(before), _series(after)
    if (former.vendor, old) == (settings.vendor, new) or not plan.tree.exists(PRESETS):
        return
    listed = BuildFiles(plan.tree).chips
    own = set(listed.text.split(";") if listed else ()).difference(old)
    values = {"ASCEND_COMPUTE_UNIT": ";".join(sorted({*own, *new}))}
    if former.vendor != settings.vendor:
        values["vendor_name"] = settings.vendor
    try:
        plan.rewrite(PRESETS, _with_values(plan.tree.text(PRESETS), values), Action.MERGED)
    except ValueError as error:
        remedy = f"set `vendor_name` to `{settings.vendor}` and `ASCEND_COMPUTE_UNIT` to `{';'.join(new)}`"
        plan.report.warning(ProjectCode.STEP_LEFT, f"this cannot be read: {error}", plan.tree.place(PRESETS), remedy)


def _with_values(text: str, values: Mapping[str, str]) -> str:
    presets = json.loads(text)
    variables = _variables(presets)
    for name, value in values.items():
        kind = variables[name] if isinstance(variables.get(name), dict) else {"type": "STRING"}
        variables[name] = kind | {"value": value}
    return json.dumps(presets, indent=4, ensure_ascii=False) + "\n"


def _variables(presets: Any) -> dict[str, Any]:
    match presets:
        case {"configurePresets": [{"cacheVariables": dict(variables)}, *_]}:
            return variables
    raise ValueError("its first preset has no `cacheVariables`")


def _paths(template: Path) -> Iterator[str]:
    yield from (path for path in _FILES if (template / path).is_file())
    for folder in _FOLDERS:
        # Some of the scripts are links into a folder that the toolkit's templates share.
        for parent, _, names in sorted(os.walk(template / folder, followlinks=True)):
            if "__pycache__" not in parent:
                yield from (os.path.relpath(Path(parent, name), template) for name in sorted(names))


def _set_up(path: str, data: bytes, toolkit: Toolkit, context: Context, series: Sequence[str]) -> bytes:
    if path not in (PRESETS, "build.sh", "cmake/config.cmake"):
        return data
    (text, style), settings, chips = decode(data), context.settings, ";".join(series)
    if path == PRESETS:
        values = {"ASCEND_COMPUTE_UNIT": chips, "vendor_name": settings.vendor}
        text = _with_values(text, values | {"ASCEND_CANN_PACKAGE_PATH": str(toolkit.root)})
    elif path == "build.sh":
        first, _, rest = text.partition("\n") if text.startswith("#!") else ("#!/bin/bash", "", text)
        text = f"{first}\n{context.file(path, 'ascendc/opbuild_start.sh.j2').text}\n{rest}"
    else:
        text = re.sub(r"(?<=set\(ASCEND_COMPUTE_UNIT )[\w;]+", chips, text)
        if folder := next((PLUGINS[each] for each in PLUGINS if each in settings.frameworks), None):
            text = re.sub(r"(?<=set\(ASCEND_FRAMEWORK_TYPE )\w+", folder, text)
    return style.encode(text)


def _series(facts: Mapping[str, Facts]) -> list[str]:
    return series_in(each.get("ascendc", "") for each in facts.values())


def _active_toolkit() -> Toolkit | None:
    with suppress(MsopgenError):  # a variable that points nowhere must not stop `gen`
        return find_toolkit()
    return None
