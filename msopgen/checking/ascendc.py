"""An Ascend C operator's `OpDef`, and the kernel entry that the build looks for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import Declaration, Port, Signature
from msopgen.checking.files import SOURCES, Files
from msopgen.checking.tbe import check_columns
from msopgen.diagnostics import Report
from msopgen.model.naming import Naming
from msopgen.syntax.cpp_file import Call, CppFile, split, string_of

_EXTRA = re.compile("workspace|tiling", re.IGNORECASE)
_LISTS = ("DataType", "Format", "UnknownShapeFormat")


def read(declaration: Declaration, visible: Sequence[CppFile], report: Report) -> None:
    """Fill in what the class that `OP_ADD` names says of the operator. `visible` is that file, then its headers."""
    classes = [(file, *found) for file in visible for found in _classes(file)]
    own = next((item for item in classes if item[1] == declaration.op_type), None)
    if own is None:
        return
    file, _, start, end = own
    scope = [file, *visible]
    signature, lists = Signature(), []
    for call in file.calls("Input", "Output", start=start, end=end):
        # A chip's own `OpAICoreConfig` may restate ports, with columns of its own.
        if file.text_at(call.start - 1) == ".":
            continue
        name, side = string_of(call, scope) or "", signature.side(call.name.lower())
        if all(port.name != name for port in side):
            side.append(Port(len(side), name, None, None, call.place, call.place))
        for item in (item for item in file.chain(call) if item.name in _LISTS):
            if item.word() == "}" and item.arguments[0][0].text == "{":
                lists.append((f"the {item.name} of `{name}`", len(split(item.arguments[0][1:-1])), item.place))
    check_columns(lists, report)
    ports = signature.inputs + signature.outputs
    # A port that a loop or a helper adds cannot be counted.
    declaration.signature = signature if ports and all(port.name for port in ports) else None
    declaration.returns_shapes = any(file.calls("OutputShapeDependOnCompute", start=start, end=end))
    for call in file.calls("ExtendCfgInfo", start=start, end=end):
        key, value = string_of(call, scope), string_of(call, scope, 1)
        if key == "opFile.value":
            declaration.kernel_file = value
        elif key == "opInterface.value":
            declaration.kernel_function = value


def _classes(file: CppFile) -> Iterator[tuple[str, int, int]]:
    """Each class derived from `OpDef`, with the range of tokens up to the next."""
    starts = [
        index
        for index, token in enumerate(file.tokens)
        if token.text in ("class", "struct") and "OpDef" in map(file.text_at, range(index + 3, index + 8))
    ]
    for start, end in zip(starts, [*starts[1:], len(file.tokens)], strict=False):
        yield file.text_at(start + 1), start, end


def check_kernel(op_def: Declaration, files: Files, report: Report, *, generated: bool) -> None:
    derived = Naming.TOOLKIT.stem(op_def.op_type)
    path, function = f"op_kernel/{op_def.kernel_file or derived}.cpp", op_def.kernel_function or derived
    if "KERNEL_FILE" in files.build_text or path not in files.texts:
        # The build files may name the kernel's file or its folder.
        others = files.below("op_kernel", SOURCES)
        moved = [other for other in others if _is_named_by_build(other, path, files) and function in files.texts[other]]
        candidates = [path, *moved] if path in files.texts else moved
    else:
        candidates = [path]
    if not candidates:
        message = f"`{op_def.op_type}` has no kernel: the build looks for {path}"
        remedy = "`msopgen update --restore` brings a deleted one back" if generated else "write it, or rename yours"
        report.error(CheckCode.MISSING_DELIVERABLE, message, files.place(path), remedy)
        return
    reached = files.reached_from(*candidates)
    entries = [entry for each in reached for entry in _entries(files.cpp(each))]
    if entry := next((entry for entry in entries if entry.name == function), None):
        _check_parameters(entry, op_def, report)
    elif files.unreadable.isdisjoint(reached) and not any(files.cpp(each).hides("__global__") for each in reached):
        message = f"the build calls `{function}` for `{op_def.op_type}`, and this file has no such entry"
        place = entries[0].place if entries else files.place(candidates[0])
        report.error(CheckCode.ENTRY_MISMATCH, message, place, f"name the `__global__` function `{function}`")


def check_hosts(op_types: Collection[str], files: Files, report: Report, ignored: Collection[str]) -> None:
    """Spare kernels are common. One with a tiling header of its name is an operator that has lost its host source."""
    known = {naming.stem(op_type) for op_type in op_types for naming in Naming}
    for path in (path for path in files.below("op_kernel", ".cpp") if path not in ignored):
        stem = path.removeprefix("op_kernel/").removesuffix(".cpp")
        has_tiling = any(f"{folder}/{stem}_tiling.h" in files.texts for folder in ("op_host", "op_kernel"))
        if has_tiling and stem not in known and f"op_host/{stem}.cpp" not in files.texts:
            message = f"this kernel has no `OpDef`: op_host/{stem}.cpp does not exist"
            report.error(CheckCode.MISSING_DELIVERABLE, message, files.place(path), "add it, or delete the kernel")


def _is_named_by_build(path: str, usual: str, files: Files) -> bool:
    name = path.rpartition("/")[2]
    return usual.endswith(f"/{name}") or bool(re.search(rf"KERNEL_FILE\s+\S*\b{re.escape(name)}", files.build_text))


def _entries(file: CppFile) -> Iterator[Call]:
    for index in (index for index, token in enumerate(file.tokens) if token.text == "__global__"):
        void = next((at for at in range(index, index + 8) if file.text_at(at) == "void"), index)
        if call := file.call_at(void + 1):
            yield call


def _check_parameters(entry: Call, op_def: Declaration, report: Report) -> None:
    if op_def.signature is None:
        return
    names = [entry.word(index) for index in range(len(entry.arguments))]
    ports = [port.name for port in op_def.signature.inputs + op_def.signature.outputs]
    # Old kernels leave out the last two, and others give them names that say nothing.
    extras = sum(bool(_EXTRA.search(name)) and name not in ports for name in names[-2:])
    if not len(ports) + extras <= len(names) <= len(ports) + 2 + op_def.returns_shapes:
        message = f"`{entry.name}` takes ({', '.join(names)}), but CANN passes ({', '.join(ports)}, workspace, tiling)"
        remedy = f"give it one `GM_ADDR` for each input and output in {op_def.path}, in that order"
        report.error(CheckCode.ENTRY_MISMATCH, message, entry.place, remedy)
