"""Projects that msopgen did not make, down to a folder of bare sources: their settings, from what their files say."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from msopgen.diagnostics import MsopgenError, Report
from msopgen.model.chips import SERIES_SUFFIX, parse_units, series_of
from msopgen.model.naming import Naming
from msopgen.model.settings import AICPU, VENDOR_NAME, Core, Framework, Layout, Settings, Unit
from msopgen.project.build_files import BuildFiles
from msopgen.syntax import ini
from msopgen.syntax.cpp_file import CppFile, string_of
from msopgen.syntax.text import Source
from msopgen.workspace.tree import Tree

PLUGINS = {each: f"framework/{each.value}_plugin" for each in (Framework.TF, Framework.ONNX, Framework.CAFFE)}
# How the two styles of tiling data are declared: by the host, and by the kernel.
HOST_TILING, KERNEL_TILING = "BEGIN_TILING_DATA_DEF", "REGISTER_TILING_DEFAULT"

_CPP = (".h", ".hpp", ".cc", ".cpp", ".cxx")
_AICPU_INFO = "cpukernel/op_info_cfg/aicpu_kernel"


def layout_of(tree: Tree) -> Layout | None:
    """None if the folder holds no operator sources."""
    # In a repository, such an operator's op_host has only its inference.
    if "op_kernel_aicpu" in (tree.root.resolve().name, *tree.names("")) and not any(_files(tree, "op_kernel", ".cpp")):
        return Layout.CLASSIC
    if any(_files(tree, "op_host", _CPP)) or (tree.names("op_host") and tree.names("op_kernel")):
        return Layout.ASCENDC
    has_kernels = tree.names("tbe/op_info_cfg") or tree.names(_AICPU_INFO) or any(_files(tree, "cpukernel/impl", _CPP))
    if has_kernels or (tree.names("op_proto") and (tree.names("cpukernel") or tree.names("tbe"))):
        return Layout.CLASSIC
    return None


def settings(tree: Tree) -> Settings | None:
    layout, build = layout_of(tree), BuildFiles(tree)
    if layout is None:
        return None
    ascendc = layout is Layout.ASCENDC
    frameworks = tuple(each for each, folder in PLUGINS.items() if any(_files(tree, folder, (".cc", ".cpp"))))
    return Settings(
        vendor=stated_vendor(build) or Settings.vendor,
        naming=Naming.TOOLKIT,
        layout=layout,
        frameworks=frameworks or (Framework.ACLNN if ascendc else Framework.PYTORCH,),
        units=_ascendc_units(tree, build) if ascendc else _classic_units(tree),
        adopted=True,
        host_tiling=ascendc and _has_host_tiling(tree, build),
    )


def stated_vendor(build: BuildFiles) -> str | None:
    return build.vendor if build.vendor and VENDOR_NAME.fullmatch(build.vendor) else None


def built_series(build: BuildFiles) -> list[str]:
    """The chips that the build files name. A placeholder such as `ascendxxx` is none."""
    words = build.chips.text.split(";") if build.chips else []
    return list(dict.fromkeys(filter(None, (series_of(word.strip()) for word in words))))


def kernel_library(tree: Tree) -> str | None:
    """The library that the build makes of the AI CPU kernels, or else the one that every `.ini` names."""
    if built := BuildFiles(tree).kernel_library:
        return built
    sections = (section for path in _files(tree, _AICPU_INFO, ".ini") for section in _sections(tree, path).values())
    named = {section["opInfo.kernelSo"] for section in sections if "opInfo.kernelSo" in section}
    return named.pop() if len(named) == 1 else None


def operators(tree: Tree, skipped_stems: Collection[str]) -> dict[str, str]:
    """Each OpType that the sources declare, with the first file that does."""
    found: dict[str, str] = {}
    for folder in ("op_proto", "op_host", _AICPU_INFO, "tbe/op_info_cfg"):
        for path in _files(tree, folder, (*_CPP, ".ini")):
            stem, _, suffix = path.rpartition("/")[2].rpartition(".")
            if stem not in skipped_stems:
                for name in _sections(tree, path) if suffix == "ini" else _declared(tree, path):
                    found.setdefault(name, path)
    return found


def _declared(tree: Tree, path: str) -> list[str]:
    macros = ("REG_OP", "OP_ADD")
    return [call.word() for file in _mentioning(tree, [path], *macros) for call in file.calls(*macros)]


def _has_host_tiling(tree: Tree, build: BuildFiles) -> bool:
    """Sources of both styles, or of neither, leave it to the kind of build."""
    on_host, in_kernel = (
        any(any(file.calls(macro)) for file in _mentioning(tree, _files(tree, folder, _CPP), macro))
        for folder, macro in (("op_host", HOST_TILING), ("op_kernel", KERNEL_TILING))
    )
    return on_host if on_host != in_kernel else bool(build.calls("opbuild"))


def _ascendc_units(tree: Tree, build: BuildFiles) -> tuple[Unit, ...]:
    """Those that are built for, and first among them those that an operator is configured for."""
    files = _mentioning(tree, _files(tree, "op_host", _CPP), "AddConfig")
    configured = [series_of(string_of(call, [file]) or "") for file in files for call in file.calls("AddConfig")]
    built = sorted(built_series(build), key=lambda series: series not in configured)
    return _units(Core.AI_CORE, built or filter(None, configured))


def _classic_units(tree: Tree) -> tuple[Unit, ...]:
    """A project with both kinds of kernel gives new operators an AI CPU one unless told otherwise."""
    if tree.names("cpukernel/impl") or tree.names(_AICPU_INFO) or tree.names("op_kernel_aicpu"):
        return (AICPU,)
    cores = (Core.AI_CORE, Core.VECTOR_CORE)
    return tuple(unit for core in cores for unit in _units(core, tree.names(f"tbe/op_info_cfg/{core.value}")))


def _units(core: Core, series: Iterable[str]) -> tuple[Unit, ...]:
    return parse_units(",".join(f"{core.value}-{name}{SERIES_SUFFIX}" for name in series), Report())


def _sections(tree: Tree, path: str) -> dict[str, dict[str, str]]:
    return ini.sections(tree.text(path))


def _mentioning(tree: Tree, paths: Iterable[str], *words: str) -> Iterator[CppFile]:
    for text in map(tree.text, paths):
        if any(word in text for word in words):
            with suppress(MsopgenError):  # `check` reports a file that cannot be read
                yield CppFile(Source("", text))


def _files(tree: Tree, folder: str, endings: str | tuple[str, ...]) -> Iterator[str]:
    return (path for path in tree.walk(folder) if path.endswith(endings))
