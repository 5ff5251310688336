"""Ascend C files that cannot be built together: two layouts, two tiling styles, a missing chip."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import Declaration
from msopgen.checking.files import CPP, Files
from msopgen.diagnostics import Report
from msopgen.host.repository.headers import is_foreign_header
from msopgen.project import vendor
from msopgen.project.build_files import LISTS, BuildFiles, Command
from msopgen.syntax.cpp_file import Call

_OPBUILD_FUNCTIONS = (
    "opbuild", "add_kernels_compile", "add_bin_compile_target", "add_ops_compile_options", "add_ops_info_target",
)  # fmt: skip
_HOST_REGISTRATION = "REGISTER_TILING_DATA_CLASS"
_FOR_950 = re.compile(r"(arch35|_apt)(/[^/]+|\.\w+)$")
_OLD_LAYOUT = "`msopgen gen --layout opbuild` makes a project for files of the older kind"


def check_layout(build: BuildFiles, report: Report, *, generated: bool) -> None:
    if not build.is_whole:
        return
    included = [(call, build.path(call.arguments[0], call)) for call in build.calls("include") if call.arguments]
    for call, path in included:
        lost = path and path.startswith("cmake/") and path.endswith(".cmake") and not build.tree.exists(path)
        if lost and call.path == LISTS and "OPTIONAL" not in call.arguments:
            message = f"this includes {path}, which does not exist"
            if generated or build.tree.exists("cmake") or not build.calls("opbuild"):
                remedy = f"restore it, or take all the build files from one layout; {_OLD_LAYOUT}"
                report.error(CheckCode.CANNOT_BUILD, message, call.place, remedy)
            else:  # people keep the toolkit's own files out of version control
                report.warning(
                    CheckCode.CANNOT_BUILD, message, call.place, "`msopgen compile` adds the toolkit's files"
                )
            return
    paths = {path for _, path in included}
    read = [call for call in build.commands if call.path.endswith(LISTS) or call.path in paths]
    if not all(path and (build.tree.exists(path) or "." not in path) for _, path in included):
        return  # a file from elsewhere may define anything
    defined = {call.arguments[0].lower() for call in read if call.name in ("function", "macro") and call.arguments}
    has_asc = any(call.name == "find_package" and call.arguments[:1] == ["ASC"] for call in read)
    adapting = {call.path for call in read if _asks_for_layout(call)}
    undefined = (call for call in read if call.name not in defined and call.path not in adapting)
    for call in sorted(undefined, key=lambda call: call.conditional):
        if call.name in _OPBUILD_FUNCTIONS:
            message = f"`{call.name}` belongs to the older layout, and nothing in this build defines it"
            remedy = f"take all the build files from one layout; {_OLD_LAYOUT}"
        elif call.name.startswith("npu_op_") and not has_asc:
            message = f"`{call.name}` comes from the ASC package, which this build does not load"
            remedy = "take all the build files from one layout, or add `find_package(ASC REQUIRED)` at the top"
        else:
            continue
        (report.warning if call.conditional else report.error)(CheckCode.CANNOT_BUILD, message, call.place, remedy)
        return


def _asks_for_layout(call: Command) -> bool:
    """As `if(NOT COMMAND npu_op_library)` does, in a file that serves both layouts."""
    tested = (name for word, name in pairwise(call.arguments) if word == "COMMAND")
    return call.name in ("if", "elseif") and any(
        name in _OPBUILD_FUNCTIONS or name.startswith("npu_op_") for name in tested
    )


def check_chips(op_defs: Sequence[Declaration], build: BuildFiles, report: Report) -> None:
    """The build reads a table of operators for each chip, and makes one only for a chip that some operator names."""
    built = vendor.built_series(build)
    if not (build.chips and built and op_defs and all(op_def.chips for op_def in op_defs)):
        return
    for series in (series for series in built if all(series not in op_def.chips for op_def in op_defs)):
        message = f"the build is for `{series}`, and no operator has an `AddConfig` for it"
        remedy = f'add `this->AICore().AddConfig("{series}")` in {op_defs[0].path}, or take the chip out here'
        report.error(CheckCode.CANNOT_BUILD, message, build.chips.place, remedy)
        return
    for op_def in (op_def for op_def in op_defs if set(built).isdisjoint(op_def.chips)):
        message = f"`{op_def.op_type}` gets no kernel: it has no `AddConfig` for {' or '.join(built)}"
        report.warning(CheckCode.CANNOT_BUILD, message, op_def.place, "add one, or add its chip to ASCEND_COMPUTE_UNIT")


def check_tiling(op_def: Declaration, kernel: Sequence[str], files: Files, report: Report, *, generated: bool) -> None:
    """`kernel` is the kernel's source, then its headers. Either style builds in either layout, but not both at once."""
    name = op_def.op_type
    on_host = next((call for call in files.calls("op_host", _HOST_REGISTRATION) if _is_for(call, name)), None)
    in_kernel = _first(files, kernel, vendor.KERNEL_TILING)
    spare = kernel[0].removesuffix(".cpp") + "_tiling.h"
    if on_host and in_kernel:
        if not generated and _has_own_tiling(in_kernel, on_host, kernel[0], files):
            return
        message = (
            f"the host declares the tiling data of `{name}` in the older style ({on_host.place}), "
            "and the kernel reads a plain struct"
        )
        remedy = "use one style on both sides: drop this line and its header, or fill the struct by `GetTilingData`"
        # A project may keep a struct of the same layout on purpose.
        certain = generated or (_is_self_contained(files, kernel) and not _declares(files, kernel, in_kernel.word()))
        (report.error if certain else report.warning)(CheckCode.CANNOT_BUILD, message, in_kernel.place, remedy)
    elif on_host and generated and spare in files.texts and spare not in kernel:
        message = f"`{name}` has tiling data in the older style ({on_host.place}), and this header in the newer"
        report.warning(CheckCode.CANNOT_BUILD, message, files.place(spare), f"delete this one; {_OLD_LAYOUT}")
    elif not on_host and (reading := _first(files, kernel, "GET_TILING_DATA")) and not _may_register(files, kernel):
        message = f"the kernel reads tiling data, and nothing declares its type for `{name}`"
        remedy = f"add `{vendor.KERNEL_TILING}(Type);` before this, or `{_HOST_REGISTRATION}({name}, Type)` in op_host"
        report.error(CheckCode.CANNOT_BUILD, message, reading.place, remedy)


def _has_own_tiling(in_kernel: Call, on_host: Call, source: str, files: Files) -> bool:
    """Each architecture may have its own tiling, in its own style."""
    fills = re.compile(rf"\bGetTilingData\s*<[\w:\s]*\b{re.escape(in_kernel.word())}\s*>")
    for_950 = any(_FOR_950.search(path) for path in (source, in_kernel.place.file))
    return (for_950 and not _FOR_950.search(on_host.place.file)) or any(
        fills.search(files.texts[path]) for path in files.below("op_host", CPP)
    )


def _may_register(files: Files, kernel: Sequence[str]) -> bool:
    """Whether the tiling data may be registered where it was not looked for."""
    hosts = files.below("op_host", CPP)
    return (
        any("REGISTER_TILING" in code for path in kernel for code in _words(files, path))
        or (files.build.present and not files.build.is_whole)
        or any(files.cpp(path).hides(_HOST_REGISTRATION) for path in hosts)
        or not _is_self_contained(files, [*kernel, *hosts])
    )


def _words(files: Files, path: str) -> set[str]:
    file = files.cpp(path)
    return {token.text for tokens in (file.tokens, *file.macros.values()) for token in tokens}


def _is_for(registration: Call, op_type: str) -> bool:
    """`Add_3` registers the data of tiling key 3."""
    return registration.word().rstrip("0123456789").removesuffix("_") == op_type or registration.word() == op_type


def _first(files: Files, paths: Iterable[str], macro: str) -> Call | None:
    return next((call for path in paths if macro in files.texts[path] for call in files.cpp(path).calls(macro)), None)


def _declares(files: Files, paths: Iterable[str], name: str) -> bool:
    return any(
        token.text == name and file.text_at(index - 1) != "("
        for file in map(files.cpp, paths)
        for index, token in enumerate(file.tokens)
    )


def _is_self_contained(files: Files, paths: Iterable[str]) -> bool:
    """Whether all that these files include is the project's or CANN's."""
    return all(
        header in files.texts or is_foreign_header(name)
        for path in paths
        for (name, _), (header, _) in zip(files.cpp(path).includes, files.includes(path), strict=True)
    )
