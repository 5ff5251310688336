"""What `msopgen test` runs, once it is clear that this machine can."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msopgen.diagnostics import Diagnostic, MsopgenError, Severity, UsageError, did_you_mean, failure
from msopgen.host.aicpu.options import IN_REPOSITORY
from msopgen.host.backend import Conditions
from msopgen.host.build.compiler import ARCHITECTURES, find_compiler, find_emulator
from msopgen.host.errors import HostCode, require
from msopgen.project.reading import SETTINGS_FILE
from msopgen.running.kernels import Kernels

# A project that msopgen did not generate is known by one of these.
_SOURCE_FOLDERS = ("op_kernel", IN_REPOSITORY, "cpukernel", "tbe/op_info_cfg")
_CASE_FOLDERS = ("tests", "test", "testcases")


def project_of(test_file: Path) -> Path:
    path = test_file.absolute()
    for folder in path.parents:
        if folder.name == IN_REPOSITORY:
            return folder
        if (folder / SETTINGS_FILE).is_file() or any((folder / name).is_dir() for name in _SOURCE_FOLDERS):
            return folder
    return path.parent


def is_case_file(path: Path) -> bool:
    """Other JSON files lie among tests too. One misspelt key must not hide a file of cases."""
    text = _ascii(path) if path.suffix.lower() == ".json" else b""
    is_named, has_function = b'"case_name"' in text, b"expect_func" in text
    return is_named + has_function + any(key in text for key in (b'"op"', b'"op_name"', b'"input_desc"')) > 1


def open_for_tests(folder: Path, conditions: Conditions) -> Kernels:
    foreign = conditions.variant.arch
    if foreign and foreign not in ARCHITECTURES:
        raise _usage(f"there is no architecture `{foreign}`", did_you_mean(foreign, ARCHITECTURES))
    is_rebuilt = conditions.variant.sanitize or conditions.variant.coverage or foreign or conditions.debug
    if conditions.device and (is_rebuilt or conditions.cores):
        remedy = "`--sanitize`, `--coverage`, `--arch`, `--debug` and `--cores` are for runs on this machine"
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


def tests_by_operator(kernels: Kernels, op_types: Sequence[str]) -> dict[str, list[Path]]:
    """For each, the test file of its name, and the test and case files that mention it."""
    project = kernels.project
    written, case_files = _test_files(project.root.absolute())
    paths = [*(path for path in written if _is_test(path) and path not in project.left_behind), *case_files]
    texts = {path: _ascii(path) for path in paths} if op_types else {}
    return {
        name: [
            path
            for path, text in texts.items()
            if path == _usual_file(kernels, name) or any(f"{quote}{name}{quote}".encode() in text for quote in "\"'")
        ]
        for name in op_types
    }


def find_tests(kernels: Kernels, op_types: Sequence[str]) -> list[Path]:
    """The files and folders to hand to pytest: those of these operators, or all."""
    if op_types:
        found = tests_by_operator(kernels, op_types)
        if lacking := next((name for name, paths in found.items() if not paths), None):
            raise _no_tests(kernels, _usual_file(kernels, lacking), lacking)
        return list(dict.fromkeys(path for paths in found.values() for path in paths))
    project = kernels.project
    tests = project.root.absolute() / "tests"
    written, case_files = _test_files(tests.parent)
    if not written and not case_files:
        raise _no_tests(kernels, tests, next(iter(kernels.op_types.values())))
    if written and all(path.parent == tests for path in case_files) and project.left_behind.isdisjoint(written):
        return [tests]
    kept = [path for path in written if _is_test(path) and path not in project.left_behind]
    if not kept and not case_files:
        message = "the only tests here are those of removed operators"
        raise failure(HostCode.NO_TESTS, message, project.tree.place("tests"), "run `msopgen update --restore`")
    return kept + case_files


def _test_files(root: Path) -> tuple[list[Path], list[Path]]:
    """The Python files in tests/, and the case files."""
    paths = (path for name in _CASE_FOLDERS for path in sorted((root / name).rglob("*.[jJ][sS][oO][nN]")))
    case_files = list(filter(is_case_file, paths))
    # The scripts beside such files are theirs, whatever they are called.
    scripts = {path.parent for path in case_files} - {root / "tests"}
    return [path for path in sorted((root / "tests").rglob("*.py")) if path.parent not in scripts], case_files


def _usual_file(kernels: Kernels, op_type: str) -> Path:
    return kernels.project.root.absolute() / "tests" / f"test_{kernels.project.settings.naming.stem(op_type)}.py"


def _is_test(path: Path) -> bool:
    return path.name.startswith("test_") or path.stem.endswith("_test")


def _ascii(path: Path) -> bytes:
    """For finding English words, also in UTF-16."""
    try:
        return path.read_bytes().replace(b"\0", b"")
    except OSError:
        return b""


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
