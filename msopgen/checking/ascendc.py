"""The kernel entry that an Ascend C build looks for."""

from __future__ import annotations

import re
from collections.abc import Collection

from msopgen.checking.ascendc_build import check_tiling
from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import Declaration
from msopgen.checking.files import SOURCES, Files
from msopgen.checking.tbe import check_order
from msopgen.diagnostics import Report
from msopgen.model.naming import Naming
from msopgen.syntax import kernel_entries
from msopgen.syntax.cpp_file import Call

_EXTRA = re.compile("workspace|tiling", re.IGNORECASE)


def check_kernel(op_def: Declaration, files: Files, report: Report, *, generated: bool) -> None:
    derived = Naming.TOOLKIT.stem(op_def.op_type)
    path, function = f"op_kernel/{op_def.kernel_file or derived}.cpp", op_def.kernel_function or derived
    if path not in files.texts and (for_950 := path.replace(".cpp", "_apt.cpp")) in files.texts:
        path = for_950
    if re.search("KERNEL_(FILE|SRC)", files.build_text) or path not in files.texts:
        # The build files may name the kernel's file or its folder.
        others = files.below("op_kernel", SOURCES)
        moved = [other for other in others if _is_named_by_build(other, path, files) and function in files.texts[other]]
        candidates = [path, *moved] if path in files.texts else moved
    else:
        candidates = [path]
    if not candidates and not generated and (other := _probable_kernel(files, op_def.kernel_file or derived, derived)):
        message = f"the build looks for the kernel of `{op_def.op_type}` in {path}, and not every toolkit looks further"
        report.warning(CheckCode.MISSING_DELIVERABLE, message, files.place(other), "rename this file")
        candidates = [other]
    if not candidates:
        message = f"`{op_def.op_type}` has no kernel: the build looks for {path}"
        remedy = "`msopgen update --restore` brings a deleted one back" if generated else "write it, or rename yours"
        report.error(CheckCode.MISSING_DELIVERABLE, message, files.place(path), remedy)
        return
    reached = files.reached_from(*candidates)
    if files.unreadable.isdisjoint(reached):
        check_tiling(op_def, reached, files, report, generated=generated)
    entries = [entry.head for each in reached for entry in kernel_entries.entries(files.cpp(each))]
    if entry := next((entry for entry in entries if entry.name == function), None):
        _check_parameters(entry, op_def, report, generated=generated)
    elif files.unreadable.isdisjoint(reached) and not any(
        files.cpp(each).hides(kernel_entries.MARK) for each in reached
    ):
        message = f"the build calls `{function}` for `{op_def.op_type}`, and this file has no such entry"
        place = entries[0].place if entries else files.place(candidates[0])
        # Toolkits differ in where they put the underscores.
        tolerated = not generated and any(_bare(entry.name) == _bare(function) for entry in entries)
        add = report.warning if tolerated else report.error
        add(CheckCode.ENTRY_MISMATCH, message, place, f"name the `__global__` function `{function}`")


def _probable_kernel(files: Files, *stems: str) -> str | None:
    """Some builds also try the OpType's own name, and other places for the underscores."""
    wanted = {_bare(f"op_kernel/{stem}.cpp") for stem in stems}
    return next((path for path in files.below("op_kernel", SOURCES) if _bare(path) in wanted), None)


def _bare(name: str) -> str:
    return name.replace("_", "")


def check_hosts(op_types: Collection[str], files: Files, report: Report, ignored: Collection[str]) -> None:
    """Spare kernels are common. One with a tiling header of its name is an operator that has lost its host source."""
    known = {naming.stem(op_type) for op_type in op_types for naming in Naming}
    for path in (path for path in files.below("op_kernel", ".cpp") if path not in ignored and path.count("/") == 1):
        stem = path.removeprefix("op_kernel/").removesuffix(".cpp")
        has_tiling = any(f"{folder}/{stem}_tiling.h" in files.texts for folder in ("op_host", "op_kernel"))
        if has_tiling and stem not in known and f"op_host/{stem}.cpp" not in files.texts:
            message = f"this kernel has no `OpDef`: op_host/{stem}.cpp does not exist"
            report.error(CheckCode.MISSING_DELIVERABLE, message, files.place(path), "add it, or delete the kernel")


def _is_named_by_build(path: str, usual: str, files: Files) -> bool:
    name = path.rpartition("/")[2]
    stated = rf"KERNEL_(FILE|SRC)\s+\S*\b{re.escape(name.removesuffix('.cpp'))}\b"
    return usual.endswith(f"/{name}") or bool(re.search(stated, files.build_text))


def _check_parameters(entry: Call, op_def: Declaration, report: Report, *, generated: bool) -> None:
    if op_def.signature is None:
        return
    names = [entry.word(index) for index in range(len(entry.arguments))]
    ports = [port.name for port in op_def.signature.inputs + op_def.signature.outputs]
    returns_shapes = 1 if op_def.declared and op_def.declared.returns_shapes else 0
    # Old kernels leave out the last two, and others give them names that say nothing.
    extras = sum(bool(_EXTRA.search(name)) and name not in ports for name in names[-2:])
    if not len(ports) + extras <= len(names) <= len(ports) + 2 + returns_shapes:
        message = f"`{entry.name}` takes ({', '.join(names)}), but CANN passes ({', '.join(ports)}, workspace, tiling)"
        remedy = f"give it one `GM_ADDR` for each input and output in {op_def.path}, in that order"
        report.error(CheckCode.ENTRY_MISMATCH, message, entry.place, remedy)
    else:
        check_order(entry.name, names, ports, entry.place, report, generated=generated)
