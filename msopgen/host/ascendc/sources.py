"""Find the operators, their host sources and their kernels in a folder with `op_host` and `op_kernel`."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise, takewhile
from pathlib import Path

from msopgen.diagnostics import Place
from msopgen.host.ascendc.chips import architecture_macros
from msopgen.host.ascendc.codes import EmulatorCode
from msopgen.host.ascendc.options import BuildOptions, KernelOptions, same_name
from msopgen.host.errors import host_error
from msopgen.host.repository.build import SOURCES
from msopgen.host.repository.headers import Headers
from msopgen.host.repository.layout import PARTS, Repository
from msopgen.locations import KERNEL_INCLUDES, NATIVE, cache_dir
from msopgen.syntax import kernel_entries
from msopgen.syntax.cpp import Token
from msopgen.syntax.cpp_file import CppFile
from msopgen.syntax.text import Source, decode

_ARCHITECTURES = {"ascend910b": ("22", "32"), "ascend910_93": ("22", "32"), "ascend310p": ("20",), "ascend950": ("35",)}
_ADD_CONFIG = re.compile(rb'^[^/\n]*\bAddConfig\s*\(\s*"(\w+)"', re.MULTILINE)
_REGISTERS = re.compile(rb"OP_ADD|IMPL_OP")
# A hand-written aclnn interface calls the operator, and is no part of it.
API_INCLUDE = re.compile(rb'#\s*include\s*["<](?:opdev/|aclnn)')
_INCLUDE = re.compile(r'^\s*#\s*include\s*["<](\w[\w/]*(?:\.h)?)[">]', re.MULTILINE)
_OF_HOST = re.compile(r"(register|graph|exe_graph)/.+")
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]+|0|[1-9]\d*)[uUlL]*")


@dataclass(frozen=True)
class KernelSource:
    path: Path
    entry: str
    place: Place
    tiling_struct: str | None  # the plain struct that it registers
    keys: frozenset[int] | None  # None if it lists no tiling keys, or they cannot be read
    is_template: bool  # whose arguments the tiling key encodes
    files: Sequence[CppFile]  # itself, and the project's headers that it includes
    options: KernelOptions
    headers: Headers

    @cached_property
    def constants(self) -> list[str]:
        """The names in capitals that it declares."""
        pairs = (pair for file in self.files for pair in pairwise(file.tokens))
        return sorted(
            {name.text for name, after in pairs if after.text == "=" and name.text.isupper() and name.kind == "name"}
        )

    @cached_property
    def has_launcher(self) -> bool:
        return any("<<<" in "".join(token.text for token in file.tokens) for file in self.files)

    @cached_property
    def standard_headers(self) -> list[str]:
        """Those that it includes and that may declare the C library's functions."""
        names = (name for file in self.files for name in _INCLUDE.findall(file.source.text))
        return sorted({name for name in names if "." not in name or name in ("math.h", "stdlib.h")})

    @cached_property
    def host_headers(self) -> list[str]:
        """CANN's for the host, which a tiling header that both sides read may include."""
        return sorted({name for file in self.files for name, _ in file.includes if _OF_HOST.fullmatch(name)})

    @cached_property
    def is_overloaded(self) -> bool:
        """Whether a template and a plain function both have the entry's name."""
        own = (entry for entry in kernel_entries.entries(self.files[0]) if entry.name == self.entry)
        return len({entry.template is None for entry in own}) > 1

    def first_use(self, names: Collection[str]) -> tuple[str, Place] | None:
        """Of one of these functions or templates, unless the kernel has its own of that name."""
        pairs = (pair for file in self.files for pair in pairwise(file.tokens))
        wanted = set(names) - {name.text for before, name in pairs if before.text in ("void", "class", "struct")}
        for file in self.files:
            for token, after in pairwise(file.tokens):
                if token.text in wanted and after.text in ("(", "<"):
                    return token.text, file.source.place(token.offset)
        return None


def is_for_another_chip(path: Path, series: str) -> bool:
    """By the custom of naming a folder or a file after an architecture."""
    for part in takewhile(lambda part: part not in PARTS, reversed(path.parts)):
        if named := re.findall(r"(?<![a-z])arch(\d\d)", re.sub(r"regbase|_apt\b", "_arch35", part)):
            return set(named).isdisjoint(_ARCHITECTURES.get(series, ()))
    return False


class SourceFolder:
    def __init__(self, root: Path, left_out: Collection[Path] = ()) -> None:
        self.root = root.resolve()
        self.repository = Repository(self.root)
        self._left_out = {(root / path).resolve() for path in left_out}
        self._scan = cache(self._parsed)
        self._files = cache(self._listed)
        self._kernels_for = cache(self._kernel_sources)
        self._folders_for = cache(self._kernel_folders)
        self.read = cache(Path.read_bytes)
        self.options = cache(partial(BuildOptions, self.repository))

    @cached_property
    def operators(self) -> dict[str, Place]:
        """Each OpType, with the place of its OP_ADD."""
        paths = self.host_sources(self.root)
        registering = (self._scan(path) for path in paths if b"OP_ADD" in self.read(path))
        found = {call.word(): call.place for file in registering for call in file.calls("OP_ADD")}
        if found or not paths:
            return found
        # A macro of the project's own hides the OP_ADD, so the kernels' names have to tell.
        place = Place(str(min(paths, key=lambda path: not path.stem.endswith("_def"))))
        names = (name for path in self.sources("op_kernel") for name in self._entries(path))
        return {"".join(word[:1].upper() + word[1:] for word in name.split("_")): place for name in names}

    def named_chips(self, op_type: str) -> list[str]:
        """Those of the AddConfig calls, as far as the text tells."""
        return [name.decode() for name in _ADD_CONFIG.findall(self.read(Path(self.operators[op_type].file)))]

    def host_sources(self, operator: Path) -> list[Path]:
        """Of this folder or of another operator's, for all chips."""
        paths = (path for path in self._files(operator / "op_host") if path.suffix in SOURCES)
        return [path for path in paths if _REGISTERS.search(self.read(path)) or not API_INCLUDE.search(self.read(path))]

    def owns(self, file: str) -> bool:
        path = Path(os.path.normpath(file))
        return path.is_relative_to(self.repository.top) and not any(map(path.is_relative_to, (NATIVE, cache_dir())))

    def kernel(self, op_type: str, stem: str, entry: str, series: str) -> KernelSource:
        """The kernel that the build would take, or else the only one that can be meant."""
        sources = self._kernels_for(series)
        stated = self.options(series).kernel_file(op_type)
        # The 950's build looks for `<stem>_apt.cpp` first.
        stems = [f"{stem}_apt", stem] if series == "ascend950" else [stem]
        named = [stated] if stated else [path for each in stems for path in sources if same_name(path.stem, each)]
        for paths in (named[:1], sources):
            entries = [(path, name, place) for path in paths for name, place in self._entries(path).items()]
            fitting = [found for found in entries if same_name(found[1], entry)]
            if not fitting and len(entries) == 1 and (paths is not sources or len(self.operators) == 1):
                fitting = entries
            if fitting:
                return self._kernel(op_type, series, *fitting[0])
        if named and not self._entries(named[0]):  # a macro or a header may define it
            return self._kernel(op_type, series, named[0], entry, Place(str(named[0])))
        remedy = f"define `__global__ __aicore__ void {entry}(…)` in op_kernel/{stem}.cpp"
        raise host_error(EmulatorCode.NO_KERNEL_ENTRY, f"{op_type} has no kernel", remedy, self.operators[op_type])

    def kernel_files(self, series: str) -> Iterator[CppFile]:
        """All that may be part of a kernel for this chip."""
        for path in (path for path in self.sources("op_kernel") if not is_for_another_chip(path, series)):
            yield from self._with_headers(path, self.kernel_headers([path], KernelOptions(), series), series)

    def kernel_headers(self, paths: Sequence[Path], options: KernelOptions, series: str) -> Headers:
        """Installing an operator of cann-ops puts the headers of all its subfolders side by side."""
        folders = list(dict.fromkeys([self.root / "op_kernel", *options.includes, *self._folders_for(series)]))
        build = self.options(series)
        neighbours = [*(folder / "op_kernel" for folder in build.dependencies), *build.host_includes]
        return Headers(paths, self.repository, folders, KERNEL_INCLUDES, neighbours)

    def _kernel(self, op_type: str, series: str, path: Path, entry: str, place: Place) -> KernelSource:
        options = self.options(series).kernel(op_type, path)
        headers = self.kernel_headers([path], options, series)
        files = self._with_headers(path, headers, series)
        registered = (call for file in files for call in file.calls("REGISTER_TILING_DEFAULT"))
        struct = next((", ".join(map(_spelled, call.arguments)) for call in registered), None)
        is_template = any("ASCENDC_TPL_ARGS_DECL" in file.source.text for file in files)
        return KernelSource(path, entry, place, struct, _tiling_keys(files), is_template, files, options, headers)

    def _kernel_sources(self, series: str) -> list[Path]:
        return sorted(self.sources("op_kernel"), key=lambda path: (is_for_another_chip(path, series), len(path.parts)))

    def _kernel_folders(self, series: str) -> list[Path]:
        inner = dict.fromkeys(path.parent for path in self._files(self.root / "op_kernel"))
        return sorted(inner, key=lambda folder: is_for_another_chip(folder, series))

    def _listed(self, folder: Path) -> list[Path]:
        """Hidden folders hold editors' copies, such as Jupyter's checkpoints."""
        paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and path not in self._left_out)
        return [path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts)]

    def sources(self, side: str) -> list[Path]:
        return [path for path in self._files(self.root / side) if path.suffix in SOURCES]

    def _parsed(self, path: Path, series: str | None = None) -> CppFile:
        """With a series, without the code for other chips."""
        return CppFile(Source(str(path), decode(self.read(path))[0]), architecture_macros(series) if series else None)

    def _entries(self, path: Path) -> dict[str, Place]:
        return {entry.name: entry.head.place for entry in kernel_entries.entries(self._scan(path))}

    def _with_headers(self, path: Path, headers: Headers, series: str) -> list[CppFile]:
        paths = [path]
        for including in paths:
            for name, _ in self._scan(including, series).includes:
                if (header := headers.find(name, including)) and header not in paths:
                    paths.append(header)
        return [self._scan(each, series) for each in paths]


def _spelled(tokens: list[Token]) -> str:
    return " ".join(token.text for token in tokens)


def _tiling_keys(files: list[CppFile]) -> frozenset[int] | None:
    if any(file.hides("TILING_KEY_IS") or re.search("TILING_KEY_(VAR|LIST)", file.source.text) for file in files):
        return None
    keys = set()
    for call in (call for file in files for call in file.calls("TILING_KEY_IS")):
        text = _spelled(call.arguments[0]) if call.arguments else ""
        meanings = [_spelled(file.macros[text]) for file in files if text in file.macros]
        if not (number := _INTEGER.fullmatch((meanings[0] if meanings else text).strip("() "))):
            return None
        keys.add(int(number[1], 0))
    return frozenset(keys) or None
