"""Projects made by the vendor's tool: telling what they are from their files, and what their build still needs."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from msopgen.diagnostics import MsopgenError, Report
from msopgen.model.chips import SERIES_SUFFIX, parse_units
from msopgen.model.files import File
from msopgen.model.naming import Naming
from msopgen.model.settings import AICPU, VENDOR_NAME, Core, Entry, Framework, Layout, Settings, Unit
from msopgen.project.codes import ProjectCode
from msopgen.syntax import ini
from msopgen.syntax.cpp_file import CppFile
from msopgen.syntax.text import Source, decode
from msopgen.workspace.tree import Tree

_PRESETS = "CMakePresets.json"
_PLUGINS = (Framework.TF, Framework.ONNX, Framework.CAFFE)
_GLOB = re.compile(r"\bGLOB|aux_source_directory", re.IGNORECASE)


def settings(tree: Tree) -> Settings | None:
    """The settings that go with the folder's layout, if it is one of the vendor's."""
    if tree.names("op_host") and tree.names("op_kernel") and (tree.exists("CMakeLists.txt") or tree.exists("build.sh")):
        layout, units = Layout.ASCENDC, _units(Core.AI_CORE, _preset(tree, "ASCEND_COMPUTE_UNIT").split(";"))
        name = _preset(tree, "vendor_name")
    elif tree.names("tbe/op_info_cfg") or (tree.names("op_proto") and (tree.names("cpukernel") or tree.names("tbe"))):
        layout, units = Layout.CLASSIC, _classic_units(tree)
        match = re.search(
            r"^\s*(?:export\s+)?(?:vendor_name|OPP_CUSTOM_VENDOR)=[\"']?(\w+)", _text(tree, "build.sh"), re.M
        )
        name = match[1] if match else ""
    else:
        return None
    frameworks = tuple(each for each in _PLUGINS if any(_files(tree, _plugin_folder(each), ".cc", ".cpp")))
    return Settings(
        vendor=name if VENDOR_NAME.fullmatch(name) else Settings.vendor,
        naming=Naming.TOOLKIT,
        layout=layout,
        frameworks=frameworks or (Framework.ACLNN if layout is Layout.ASCENDC else Framework.PYTORCH,),
        units=units,
        adopted=True,
        host_tiling=any(_files(tree, "op_host", "_tiling.h")) and not any(_files(tree, "op_kernel", "_tiling.h")),
    )


def operators(tree: Tree, skipped_stems: Collection[str]) -> dict[str, str]:
    """Each OpType that the sources declare, with the first file that does."""
    folders = ["op_proto", "op_host", "cpukernel/op_info_cfg/aicpu_kernel"]
    for core in tree.names("tbe/op_info_cfg"):
        folders += (f"tbe/op_info_cfg/{core}/{chip}" for chip in tree.names(f"tbe/op_info_cfg/{core}"))
    found: dict[str, str] = {}
    for path in (path for folder in folders for path in _files(tree, folder, ".h", ".cc", ".cpp", ".ini")):
        stem, _, suffix = path.rpartition("/")[2].rpartition(".")
        if stem not in skipped_stems:
            text = _text(tree, path)
            for name in ini.sections(text) if suffix == "ini" else _declared(text):
                found.setdefault(name, path)
    return found


def _declared(text: str) -> list[str]:
    with suppress(MsopgenError):  # `check` reports a file that cannot be read
        return [call.word() for call in CppFile(Source("", text)).calls("REG_OP", "OP_ADD")]
    return []


def report_steps_left(
    tree: Tree, layout: Layout, entries: Collection[Entry], withheld: Collection[File], report: Report
) -> None:
    """Name what the project's own build files lack for these operators. `withheld` are msopgen's versions of them."""
    steps = [step for entry in entries for step in _steps(tree, layout, entry)]
    steps += (step for file in withheld if file.path.endswith(".proto") for step in _proto_steps(tree, file))
    for path, message, remedy in dict.fromkeys(steps):
        report.warning(ProjectCode.STEP_LEFT, message, tree.place(path), remedy)


def _proto_steps(tree: Tree, ours: File) -> Iterator[tuple[str, str, str]]:
    theirs = _text(tree, ours.path)
    for block, name in re.findall(r"^(message (\w+) \{(?:\}|.*?^\}))", ours.text, re.MULTILINE | re.DOTALL):
        field = re.search(rf"^ *(optional {name} \w+ =) \d+;", ours.text, re.MULTILINE)
        if field and not re.search(rf"\bmessage\s+{name}\b", theirs):
            lines = block.replace("\n", "\n    ")
            remedy = f"add `{field[1]} <a free number>;` to LayerParameter, and this after it:\n    {lines}"
            yield ours.path, f"Caffe's parser does not know `{name}`", remedy


def _steps(tree: Tree, layout: Layout, entry: Entry) -> Iterator[tuple[str, str, str]]:
    plugins = [_plugin_folder(each) for each in entry.frameworks if each in _PLUGINS]
    folders = [*plugins, *(["framework"] if plugins else [])]
    if layout is Layout.CLASSIC:
        folders += ["op_proto", *(["cpukernel"] if entry.on_aicpu else []), *(["tbe"] if entry.core_units else [])]
    else:
        yield from _ascendc_steps(tree, entry)
    if not tree.exists("CMakeLists.txt"):
        yield "", "the project has no CMakeLists.txt", "copy the build files from a complete project"
    for folder in folders:
        parent, name = folder.rpartition("/")[::2]
        path = f"{parent}/CMakeLists.txt".lstrip("/")
        text = _cmake(tree, path)
        if text and not re.search(rf"\b{name}\b", text) and not (parent and _GLOB.search(text)):
            yield path, f"the build does not reach `{folder}`", f"add the line `add_subdirectory({name})`"


def _ascendc_steps(tree: Tree, entry: Entry) -> Iterator[tuple[str, str, str]]:
    listed = _preset(tree, "ASCEND_COMPUTE_UNIT")
    for unit in entry.units:
        if unit.series not in listed.lower().split(";"):
            yield _PRESETS, f"the build leaves out `{unit.series}`", f"add `;{unit.series}` to ASCEND_COMPUTE_UNIT"
    stem, name = Naming.TOOLKIT.stem(entry.op.name), entry.op.name
    host, kernel = (_cmake(tree, f"{folder}/CMakeLists.txt") for folder in ("op_host", "op_kernel"))
    if host and not _GLOB.search(host) and not re.search(rf"\b{stem}\.cpp", host):
        yield "op_host/CMakeLists.txt", "the build lists its sources one by one", f"add `{stem}.cpp` to them"
    if "OP_TYPE" in kernel and not re.search(rf"\b{name}\b", kernel):
        remedy = f"repeat `npu_op_kernel_sources` with `OP_TYPE {name}` and `KERNEL_FILE {stem}.cpp`"
        yield "op_kernel/CMakeLists.txt", "the build lists its kernels one by one", remedy


def _classic_units(tree: Tree) -> tuple[Unit, ...]:
    """A project with both kinds of kernel gives new operators an AI CPU one unless told otherwise."""
    if tree.names("cpukernel/impl"):
        return (AICPU,)
    cores = (Core.AI_CORE, Core.VECTOR_CORE)
    return tuple(unit for core in cores for unit in _units(core, tree.names(f"tbe/op_info_cfg/{core.value}")))


def _units(core: Core, series: list[str]) -> tuple[Unit, ...]:
    return parse_units(",".join(f"{core.value}-{name.strip()}{SERIES_SUFFIX}" for name in series), Report())


def _preset(tree: Tree, key: str) -> str:
    """A cache variable, as a plain string or as an object with a `value`."""
    match = re.search(rf'"{key}"\s*:\s*(?:\{{[^{{}}]*?"value"\s*:\s*)?"([^"]*)"', _text(tree, _PRESETS))
    return match[1] if match else ""


def _plugin_folder(framework: Framework) -> str:
    return f"framework/{framework.value}_plugin"


def _files(tree: Tree, folder: str, *endings: str) -> Iterator[str]:
    return (f"{folder}/{name}" for name in tree.names(folder) if name.endswith(endings))


def _cmake(tree: Tree, path: str) -> str:
    return re.sub(r"#.*", "", _text(tree, path))


def _text(tree: Tree, path: str) -> str:
    return decode(tree.read(path) or b"")[0] if (tree.root / path).is_file() else ""
