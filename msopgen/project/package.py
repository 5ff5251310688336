"""Build a project's installable package, by running its own build.sh with the right toolkit."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from msopgen.diagnostics import Code, Diagnostic, MsopgenError, Place, Report, failure
from msopgen.host.build.toolkit import Toolkit, ToolkitCode, find_toolkit
from msopgen.project.bare_sources import BareSourcesCode, add_build_files
from msopgen.project.build_files import PRESETS, BuildFiles
from msopgen.project.codes import ProjectCode
from msopgen.project.own_support import require_support
from msopgen.project.reading import open_project
from msopgen.project.untranslated import untranslated_shapes
from msopgen.workspace.state import State
from msopgen.workspace.tree import Tree

_LINES_SHOWN = 60


class PackageCode(Code):
    BUILD_FAILED = "The project's build.sh failed, or made no package."
    OTHER_TOOLKIT = "The project's presets name another toolkit than the one that it is compiled with."
    STALE_PACKAGE = "A definition has changed since its files were generated, so the package would lack the change."


def prepare(project: Path, toolkit: Path | None = None) -> list[Diagnostic]:
    """Add the build files that the folder lacks. Returns what to tell before the build."""
    tree, report = Tree(project), Report()
    if not tree.root.is_dir():
        raise failure(BareSourcesCode.NO_BUILD_SCRIPT, "there is no such folder", tree.place(""), "correct `-i`")
    if ";" in str(tree.root):
        message = "CMake splits a path at `;`, and would write outside the project"
        raise failure(PackageCode.BUILD_FAILED, message, tree.place(""), "rename that folder")
    _require_definitions(project)
    add_build_files(tree, lambda: _require_toolkit(toolkit), report)
    found = _require_toolkit(toolkit)
    named = BuildFiles(tree).value("ASCEND_CANN_PACKAGE_PATH")
    if named and named.place.file.endswith(PRESETS) and Path(named.text).resolve() != found.root.resolve():
        message, remedy = f"this names the toolkit at {named.text}", f"set ASCEND_CANN_PACKAGE_PATH to {found.root}"
        report.warning(PackageCode.OTHER_TOOLKIT, message, named.place, remedy)
    return report.diagnostics


def build_package(project: Path, toolkit: Path | None = None, *, quiet: bool = False) -> list[Path]:
    """Returns the `.run` files. `quiet` shows the build's output only if it fails."""
    script = project / "build.sh"
    environment = _environment(toolkit)
    before = _packages(project)
    try:
        run = subprocess.run(
            ["bash", "./build.sh"],
            cwd=project,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if quiet else None,
            stderr=subprocess.STDOUT if quiet else None,
            check=False,
        )
    except OSError as error:
        raise failure(PackageCode.BUILD_FAILED, f"cannot run bash: {error.strerror}", Place(str(script))) from error
    if run.returncode:
        raise _failed(script, f"the build failed with exit status {run.returncode}", run.stdout)
    # Some of the vendor's scripts exit 0 whatever happened, with the last package still in place.
    built = [path for path, stamp in _packages(project).items() if before.get(path) != stamp]
    if not built:
        raise _failed(script, "the build wrote no package into build_out", run.stdout)
    return built


def cautions(folder: Path, toolkit: Path | None = None) -> list[Diagnostic]:
    """Why a package that builds may still not do what its author expects."""
    report, found = Report(), find_toolkit(toolkit)
    # Any folder with a build.sh can be built, and one that is no sound project is for `check` to explain.
    with suppress(MsopgenError):
        project = open_project(folder)
        names = project.op_types()
        for name in sorted({*names, *project.vendor_operators} & (found.built_in_operators() if found else set())):
            remedy = "unless you mean to replace it, give yours another OpType, and its framework's name as `origin`"
            report.warning(ProjectCode.BUILT_IN_NAME, f"the toolkit also has an operator `{name}`", help=remedy)
    return report.diagnostics


def _require_definitions(folder: Path) -> None:
    """The package must be what ops/ describes."""
    try:
        project = open_project(folder)
    except MsopgenError:  # as in `cautions`
        return
    require_support(state := State(project.tree))
    report, generated = Report(), set(state.operators)
    for op in (entry.op for entry in project.entries()):
        if (generated and op.name not in generated) or not project.is_current(op.name):
            message = f"the definition of `{op.name}` is newer than its files, so the package would lack the change"
            report.error(PackageCode.STALE_PACKAGE, message, op.place, "run `msopgen update`, and compile again")
        report.extend(untranslated_shapes(op))
    report.raise_if_failed()


def _require_toolkit(chosen: Path | None) -> Toolkit:
    toolkit = find_toolkit(chosen)
    if toolkit is None:
        message = "no CANN toolkit was found, and the package needs its headers, libraries and cross compiler"
        remedy = "source its set_env.sh, or pass `-c FOLDER`; to run the kernels here, `msopgen test` needs no toolkit"
        raise failure(ToolkitCode.NO_TOOLKIT, message, help=remedy)
    return toolkit


def _environment(chosen: Path | None) -> dict[str, str]:
    toolkit, shell = _require_toolkit(chosen), dict(os.environ)
    if chosen is None:
        return shell | {name: value for name, value in toolkit.variables().items() if not shell.get(name)}
    # What the shell says of another toolkit must not mix with the chosen one.
    shell.pop("ASCEND_TENSOR_COMPILER_INCLUDE", None)
    return shell | toolkit.variables()


def _packages(project: Path) -> dict[Path, int]:
    return {path: path.stat().st_ctime_ns for path in sorted(project.glob("build_out/*.run")) if path.is_file()}


def _failed(script: Path, message: str, output: bytes | None) -> MsopgenError:
    if output is None:
        return failure(PackageCode.BUILD_FAILED, message, Place(str(script)), "the cause is in the output above")
    lines = output.decode(errors="replace").splitlines()[-_LINES_SHOWN:]
    shown = "\n    ".join([f"{message}, ending:", *lines])
    return failure(PackageCode.BUILD_FAILED, shown, Place(str(script)), "leave out `-q` to see all of its output")
