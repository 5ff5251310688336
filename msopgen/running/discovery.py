"""What `msopgen test` runs, once it is clear that this machine can."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msopgen.diagnostics import Diagnostic, MsopgenError, Severity, UsageError, did_you_mean, failure
from msopgen.host.backend import Conditions
from msopgen.host.build.compiler import ARCHITECTURES, find_compiler, find_emulator
from msopgen.host.errors import HostCode, require
from msopgen.project.reading import SETTINGS_FILE
from msopgen.running.kernels import Kernels

# A project that msopgen did not generate is known by one of these.
_SOURCE_FOLDERS = ("op_kernel", "cpukernel", "tbe/op_info_cfg")
_CASE_FOLDERS = ("tests", "test", "testcases")


def project_of(test_file: Path) -> Path:
    path = test_file.absolute()
    for folder in path.parents:
        if (folder / SETTINGS_FILE).is_file() or any((folder / name).is_dir() for name in _SOURCE_FOLDERS):
            return folder
    return path.parent


def is_case_file(path: Path) -> bool:
    """Whether it is one of msopst's. Other JSON files lie among tests too."""
    try:
        return path.suffix == ".json" and b'"case_name"' in (data := path.read_bytes()) and b'"op"' in data
    except OSError:
        return False


def open_for_tests(folder: Path, conditions: Conditions) -> Kernels:
    foreign = conditions.variant.arch
    if foreign and foreign not in ARCHITECTURES:
        raise _usage(f"there is no architecture `{foreign}`", did_you_mean(foreign, ARCHITECTURES))
    if conditions.device and (conditions.variant.sanitize or foreign or conditions.debug or conditions.cores):
        remedy = "`--sanitize`, `--arch`, `--debug` and `--cores` are for runs on this machine"
        raise _usage("`--device` runs the installed package as it is", remedy)
    if conditions.debug and foreign:
        raise _usage("`--debug` does not go with `--arch`", "debug the kernel as this machine runs it")
    kernels = Kernels(folder, conditions)
    if not kernels.op_types:
        remedy = "a TBE kernel runs only with `--device`; AI CPU and Ascend C kernels run here"
        raise failure(HostCode.NO_KERNEL, "the project has no kernel to run", kernels.project.tree.place(""), remedy)
    for module in ("numpy", "pytest"):
        require(module, "host")
    find_compiler(foreign)
    if foreign:
        find_emulator(foreign)
    return kernels


def chosen_operators(kernels: Kernels, names: Sequence[str]) -> list[str]:
    """Their OpTypes, which a user may type in any case."""
    known = {name.lower(): name for name in kernels.op_types.values()}
    for name in names:
        if name.lower() not in known:
            place, remedy = kernels.project.tree.place(""), did_you_mean(name, known.values())
            raise failure(HostCode.NO_KERNEL, f"the project has no kernel `{name}`", place, remedy)
    return [known[name.lower()] for name in names]


def find_tests(kernels: Kernels, op_types: Sequence[str]) -> list[Path]:
    """The files and folders to hand to pytest: those of these operators, or all."""
    project = kernels.project
    root = project.root.absolute()
    tests = root / "tests"
    case_files = [
        path for name in _CASE_FOLDERS for path in sorted((root / name).rglob("*.json")) if is_case_file(path)
    ]
    # The scripts beside such files are theirs, whatever they are called.
    scripts = {path.parent for path in case_files} - {tests}
    written = [path for path in sorted(tests.rglob("*.py")) if path.parent not in scripts]
    if op_types:
        found = []
        for name in op_types:
            usual = tests / f"test_{project.settings.naming.stem(name)}.py"
            others = [path for path in (*written, *case_files) if _names(path, name)]
            own = [usual] if usual.is_file() else [path for path in others if path.suffix == ".py"]
            if not (own := own + [path for path in others if path.suffix == ".json"]):
                raise _no_tests(kernels, usual, name)
            found += own
        return list(dict.fromkeys(found))
    if not written and not case_files:
        raise _no_tests(kernels, tests, next(iter(kernels.op_types.values())))
    if written and not scripts and project.left_behind.isdisjoint(written):
        return [tests, *(path for path in case_files if tests not in path.parents)]
    kept = [path for path in written if path.name.startswith("test_") and path not in project.left_behind]
    if not kept and not case_files:
        message = "the only tests here are those of removed operators"
        raise failure(HostCode.NO_TESTS, message, project.tree.place("tests"), "run `msopgen update --restore`")
    return kept + case_files


def _names(path: Path, op_type: str) -> bool:
    try:
        data = path.read_bytes()
    except OSError:
        return False
    is_test = path.suffix == ".json" or path.name.startswith("test_")
    return is_test and any(f"{quote}{op_type}{quote}".encode() in data for quote in "\"'")


def _no_tests(kernels: Kernels, path: Path, op_type: str) -> MsopgenError:
    project = kernels.project
    remedy = "`msopgen update --restore` brings back generated tests; your own can use `msopgen.load`"
    if op_type not in project.op_types():
        example = (
            "import pytest",
            "from msopgen.testing import cases",
            f'@pytest.mark.parametrize("case", cases(__file__, "{op_type}"), ids=str)',
            "def test(case):",
            "    case.check(lambda args: ...)  # the expected outputs, from the inputs and attributes in `args`",
        )
        remedy = "\n    ".join([f"write tests/test_{project.settings.naming.stem(op_type)}.py:", *example])
    elif kernels.is_ascendc:
        remedy = "`msopgen update --restore` writes them"
    place = project.tree.place(path.relative_to(project.root.absolute()).as_posix())
    return failure(HostCode.NO_TESTS, "there are no tests here", place, remedy)


def _usage(message: str, remedy: str) -> UsageError:
    return UsageError([Diagnostic(Severity.ERROR, HostCode.BAD_ARGUMENT, message, help=remedy)])
