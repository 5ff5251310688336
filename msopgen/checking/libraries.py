"""Which C++ sources a project's builds compile together, and against which headers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from posixpath import dirname
from typing import TYPE_CHECKING, NamedTuple

from msopgen.checking.files import SOURCES, Files
from msopgen.diagnostics import MsopgenError
from msopgen.host.aicpu.options import IN_REPOSITORY
from msopgen.host.aicpu.sources import KernelFolder
from msopgen.host.build.builder import Builder
from msopgen.host.build.compiler import find_compiler
from msopgen.host.build.toolkit import Toolkit
from msopgen.locations import RUNTIME, STANDIN
from msopgen.project.reading import Project

if TYPE_CHECKING:
    from msopgen.host.ascendc.backend import Emulator

_HOST = "bindings/host"
_OLD_ABI = "-D_GLIBCXX_USE_CXX11_ABI=0"
_STANDARD = re.compile(r"(?:CXX_STANDARD\s+|-std=(?:c|gnu)\+\+|cxx_std_)(1[147]|2[03])\b")


class Headers(NamedTuple):
    folders: tuple[Path, ...]  # empty if they were not found
    description: str  # of where they are from, or else of how to get them
    stand_in: bool = False


class Library(NamedTuple):
    folder: str
    sources: list[str]
    headers: Headers
    flags: tuple[str, ...]  # the language standard first
    borrows_from: tuple[str, ...] = ()  # other folders whose headers it includes

    @property
    def arguments(self) -> list[str]:
        return [*self.flags, *(f"-isystem{folder}" for folder in self.headers.folders)]

    @property
    def is_ascendc(self) -> bool:
        return self.folder in ("op_host", "op_kernel")


def libraries(files: Files, toolkit: Toolkit | None) -> Iterator[Library]:
    yield from _package(files, toolkit)
    yield from _bindings(files)


def emulator_of(project: Project, chip: str | None = None) -> Emulator:
    from msopgen.host.ascendc.backend import Emulator
    from msopgen.host.backend import Conditions

    chips = [] if project.settings.adopted else [unit.series for unit in project.settings.units]
    return Emulator(project.root, Conditions(chip=chip), chips=chips, left_out=project.left_behind, any_chip=True)


def _library(files: Files, folder: str, headers: Headers, *flags: str, standard: int = 11) -> Library:
    sources = [path for path in files.below(folder, SOURCES) if dirname(path) == folder or files.build.compiles(path)]
    own = (f"-iquote{files.tree.full(each)}" for each in files.build.include_folders(f"{folder}/"))
    return Library(folder, sources, headers, (f"-std=c++{_standard(files, folder) or standard}", *flags, *own))


def _package(files: Files, toolkit: Toolkit | None) -> Iterator[Library]:
    def cann(label: str, find: Callable[[Toolkit], tuple[Path, ...]], *stand_ins: Path) -> Headers:
        if toolkit and (folders := find(toolkit)):
            return Headers(folders, f"the headers of the CANN toolkit in {toolkit.root}")
        reason = f"the toolkit in {toolkit.root} has none for {label}" if toolkit else "no CANN toolkit was found"
        return Headers(stand_ins, f"msopgen's stand-in headers, since {reason}", stand_in=True)

    impl = files.tree.full("cpukernel/impl")
    # The vendor's build puts each folder of third_party on the path.
    flags = [f"-iquote{impl}", *(f"-isystem{folder}" for folder in sorted(impl.glob("third_party/*/")))]
    kernel = cann("AI CPU kernels", lambda found: found.kernel_includes, RUNTIME / "include")
    kernels = _library(files, "cpukernel/impl", kernel, *flags)
    yield kernels._replace(sources=files.below(kernels.folder, SOURCES))

    if paths := files.below(IN_REPOSITORY, SOURCES):
        folder = KernelFolder(files.tree.full(IN_REPOSITORY))
        options = folder.options.flags(folder.all_sources, Builder(find_compiler()))
        paths = [path for path in paths if files.tree.full(path) in folder.all_sources]
        stand_ins = Headers((RUNTIME / "include",), "msopgen's stand-ins for CANN's AI CPU helpers", stand_in=True)
        yield Library(IN_REPOSITORY, paths, stand_ins, tuple(options))

    graph = cann("prototypes and plugins", lambda found: found.graph_includes, STANDIN / "graph")
    yield _library(files, "op_proto", graph, _OLD_ABI)
    for name in ("tf", "onnx", "caffe"):
        yield _library(files, f"framework/{name}_plugin", graph, _OLD_ABI, "-Dgoogle=ascend_private")

    ascendc = cann("Ascend C", _op_def_includes, STANDIN / "ascendc", STANDIN / "graph")
    # The toolkit's CMake package sets the standard here, and users' sources count on C++17.
    host = _library(files, "op_host", ascendc, _OLD_ABI, standard=17)._replace(borrows_from=("op_kernel",))
    if host.sources and ascendc.stand_in:
        from msopgen.host.ascendc.backend import Emulator
        from msopgen.host.ascendc.programs import HOST_PRELUDE

        emulator = Emulator(files.tree.root)
        chosen = emulator.host_sources()
        own = {path for path in chosen.own if not chosen.is_dispensable(path)}
        # A hand-written aclnn interface needs a toolkit, and is no part of the operator.
        sources = [path for path in host.sources if files.tree.full(path).resolve() in own]
        # Sources written against a toolkit count on all that its headers happen to include.
        prelude = () if files.below("op_host/msopgen", ".h") else ("-include", str(HOST_PRELUDE))
        host = host._replace(sources=sources, flags=(*host.flags, *emulator.host_flags, *prelude))
    yield host


def _bindings(files: Files) -> Iterator[Library]:
    runtime = files.tree.full(f"{_HOST}/runtime")
    flags = (f"-I{runtime}", f"-I{runtime}/include")
    own = Headers((runtime,), "")
    yield _library(files, _HOST, own, *flags)
    yield _library(files, f"{_HOST}/runtime", own, *flags)
    for name, find in (("torch", _torch), ("onnxruntime", _onnxruntime)):
        if files.below(f"bindings/{name}", SOURCES):
            yield _library(files, f"bindings/{name}", find(), *flags, standard=17)._replace(borrows_from=(_HOST,))
    # Jittor pastes these into sources that it makes while it runs, after its own headers.
    if pasted := files.below("bindings/jittor", ".h"):
        library = _library(files, "bindings/jittor", _jittor(), "-xc++", "-include", "var.h", standard=14)
        yield library._replace(sources=pasted)


def _op_def_includes(toolkit: Toolkit) -> tuple[Path, ...]:
    folders = tuple(each for folder in toolkit.graph_includes for each in (folder, folder / "asc") if each.is_dir())
    return folders if any((folder / "register/op_def_registry.h").is_file() for folder in folders) else ()


def _standard(files: Files, folder: str) -> int | None:
    """The newest that the folder's own build files, or those above it, ask for."""
    parts = folder.split("/")
    paths = ["/".join([*parts[:length], "CMakeLists.txt"]) for length in range(parts[0] == "bindings", len(parts) + 1)]
    paths += [] if parts[0] == "bindings" else files.below("cmake", ".cmake")
    text = re.sub("#.*", "", "".join(files.texts.get(path, "") for path in paths))
    return max(map(int, _STANDARD.findall(text)), default=None)


def _in_package(name: str, folder: str, header: str) -> Headers:
    """The package is found without importing it, which can take minutes."""
    spec = find_spec(name)
    found = Path(spec.origin).parent / folder if spec and spec.origin else None
    if found and (found / header).is_file():
        return Headers((found,), f"the headers in {found}")
    return Headers((), f"install `{name}` beside msopgen")


def _torch() -> Headers:
    return _in_package("torch", "include", "torch/library.h")


def _jittor() -> Headers:
    return _in_package("jittor", "src", "var.h")


def _onnxruntime() -> Headers:
    from msopgen.bindings.onnxruntime.loader import find_headers

    try:
        found = find_headers()
    except MsopgenError:
        return Headers((), "set ONNXRUNTIME_INCLUDE_DIR to the folder of onnxruntime_c_api.h")
    return Headers((found,), f"the headers in {found}")
