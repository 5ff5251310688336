"""What `msopgen test` runs, once it is clear that this machine can."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msopgen.diagnostics import Diagnostic, Severity, UsageError, did_you_mean, failure
from msopgen.host.aicpu.sources import KernelFolder
from msopgen.host.compiler import ARCHITECTURES, Variant, find_compiler, find_emulator
from msopgen.host.errors import HostCode, require
from msopgen.project.reading import SETTINGS_FILE, open_project


def project_of(test_file: Path) -> Path:
    path = test_file.absolute()
    return next((folder for folder in path.parents if (folder / SETTINGS_FILE).is_file()), path.parent)


def find_tests(folder: Path, op_types: Sequence[str], arch: str | None) -> tuple[Path, list[Path]]:
    """The project's folder, and the files or folder to hand to pytest."""
    foreign = Variant.for_tests(False, arch).arch
    if foreign and foreign not in ARCHITECTURES:
        message, remedy = f"there is no architecture `{arch}`", did_you_mean(foreign, ARCHITECTURES)
        raise UsageError([Diagnostic(Severity.ERROR, HostCode.BAD_ARGUMENT, message, help=remedy)])
    project = open_project(folder)
    root = project.root.absolute()
    tests = root / "tests"
    kernels = {name.lower(): name for name in KernelFolder(root, project.left_behind).operators}
    if not kernels:
        remedy = "AI Core kernels need a device; generate with `-c aicpu` to run one here"
        raise failure(HostCode.NO_KERNEL, "the project has no AI CPU kernel", project.tree.place(""), remedy)
    for name in op_types:
        if name.lower() not in kernels:
            message = f"the project has no AI CPU kernel `{name}`"
            raise failure(HostCode.NO_KERNEL, message, project.tree.place(""), did_you_mean(name, kernels.values()))
    paths = [tests / f"test_{project.settings.naming.stem(kernels[name.lower()])}.py" for name in op_types] or [tests]
    for path in paths:
        if not (path.is_file() or any(path.rglob("*.py"))):
            remedy = "`msopgen update --restore` brings back generated tests; your own can use `msopgen.load`"
            place = project.tree.place(path.relative_to(root).as_posix())
            raise failure(HostCode.NO_TESTS, "there are no tests here", place, remedy)
    if not op_types and not project.left_behind.isdisjoint(files := sorted(tests.rglob("test_*.py"))):
        paths = [path for path in files if path not in project.left_behind]
        if not paths:
            message = "the only tests here are those of removed operators"
            raise failure(HostCode.NO_TESTS, message, project.tree.place("tests"), "run `msopgen update --restore`")
    for module in ("numpy", "pytest"):
        require(module, "host")
    find_compiler(foreign)
    if foreign:
        find_emulator(foreign)
    return root, paths
