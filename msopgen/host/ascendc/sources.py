"""Find the operators, their host sources and their kernels in a folder with `op_host` and `op_kernel`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from msopgen.diagnostics import Place
from msopgen.host.ascendc.codes import EmulatorCode
from msopgen.host.ascendc.options import BuildOptions, read_options
from msopgen.host.errors import host_error
from msopgen.syntax.cpp import Token
from msopgen.syntax.cpp_file import CppFile
from msopgen.syntax.text import Source, decode

_SUFFIXES = (".cpp", ".cc", ".cxx")
# A hand-written aclnn interface calls the operator, and is no part of it.
_API_INCLUDE = re.compile(rb'#\s*include\s*["<](?:opdev/|aclnn)')
_INCLUDE = re.compile(r'^\s*#\s*include\s*["<](\w[\w/]*(?:\.h)?)[">]', re.MULTILINE)
_ORDERING = frozenset({"TQue", "TQueBind", "TQueSync", "SetFlag", "set_flag", "PIPE_ALL"})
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
    def orders_pipes(self) -> bool:
        """Whether it has any queue, event or full barrier."""
        return any(token.text in _ORDERING for file in self.files for token in file.tokens)

    @cached_property
    def standard_headers(self) -> list[str]:
        """Those that it includes and that may declare the C library's functions."""
        names = (name for file in self.files for name in _INCLUDE.findall(file.source.text))
        return sorted({name for name in names if "." not in name or name in ("math.h", "stdlib.h")})

    def first_use(self, names: Collection[str]) -> tuple[str, Place] | None:
        """Of one of these functions or templates, unless the kernel has its own of that name."""
        pairs = (pair for file in self.files for pair in pairwise(file.tokens))
        wanted = set(names) - {name.text for before, name in pairs if before.text in ("void", "class", "struct")}
        for file in self.files:
            for token, after in pairwise(file.tokens):
                if token.text in wanted and after.text in ("(", "<"):
                    return token.text, file.source.place(token.offset)
        return None


def has_sources(root: Path) -> bool:
    return (root / "op_host").is_dir() and (root / "op_kernel").is_dir()


def same_name(one: str, other: str) -> bool:
    """Toolkits differ in where they put the underscores."""
    return one.replace("_", "").lower() == other.replace("_", "").lower()


class SourceFolder:
    def __init__(self, root: Path, left_out: Collection[Path] = ()) -> None:
        self.root = root.resolve()
        self._left_out = {(root / path).resolve() for path in left_out}
        self._scanned: dict[Path, CppFile] = {}

    @cached_property
    def options(self) -> BuildOptions:
        return read_options(self.root)

    @cached_property
    def operators(self) -> dict[str, Place]:
        """Each OpType, with the place of its OP_ADD."""
        registering = (self._scan(path) for path, data in self._host_texts.items() if b"OP_ADD" in data)
        found = {call.word(): call.place for file in registering for call in file.calls("OP_ADD")}
        if found or not self._host_texts:
            return found
        # A macro of the project's own hides the OP_ADD, so the kernels' names have to tell.
        place = Place(str(next(iter(self._host_texts))))
        names = (name for path in self.sources("op_kernel") for name in self._entries(path))
        return {"".join(word[:1].upper() + word[1:] for word in name.split("_")): place for name in names}

    @property
    def all_host_sources(self) -> list[Path]:
        return list(self._host_texts)

    def host_sources(self, op_type: str) -> list[Path]:
        """Those that register something for this operator."""
        registration = re.compile(rb'[A-Z]\s*\(\s*"?%s"?\s*[,)]' % re.escape(op_type.encode()))
        own = Path(self.operators[op_type].file)
        return [path for path, data in self._host_texts.items() if path == own or registration.search(data)]

    def host_mentions(self, path: Path, pattern: bytes) -> bool:
        return bool(re.search(pattern, self._host_texts[path]))

    @cached_property
    def host_includes(self) -> list[Path]:
        return list(dict.fromkeys([self.root / "op_host", *self.options.host_includes, self.root / "op_kernel"]))

    @cached_property
    def kernel_includes(self) -> list[Path]:
        """Installing an operator of cann-ops puts the headers of all its subfolders side by side."""
        folders = (path.parent for path in self._files("op_kernel"))
        return list(dict.fromkeys([self.root / "op_kernel", *self.options.kernel_includes, *folders]))

    @cached_property
    def included_by_kernels(self) -> set[str]:
        paths = (path for folder in self.kernel_includes for path in folder.glob("*.[hc]*") if path.is_file())
        return {name for path in paths for name in _INCLUDE.findall(decode(path.read_bytes())[0])}

    def owns(self, file: str) -> bool:
        return any(Path(file).is_relative_to(folder) for folder in (*self.host_includes, *self.kernel_includes))

    def kernel(self, op_type: str, stem: str, entry: str) -> KernelSource:
        """The kernel that the build would take, or else the only one that can be meant."""
        sources = self.sources("op_kernel")
        named = sorted((path for path in sources if same_name(path.stem, stem)), key=lambda path: len(path.parts))
        for paths in (named[:1], sources):
            entries = [(path, name, place) for path in paths for name, place in self._entries(path).items()]
            fitting = [found for found in entries if same_name(found[1], entry)]
            if not fitting and len(entries) == 1 and (paths is not sources or len(self.operators) == 1):
                fitting = entries
            if fitting:
                return self._kernel(*fitting[0])
        if named and not self._entries(named[0]):  # a macro or a header may define it
            return self._kernel(named[0], entry, Place(str(named[0])))
        remedy = f"define `__global__ __aicore__ void {entry}(…)` in op_kernel/{stem}.cpp"
        raise host_error(EmulatorCode.NO_KERNEL_ENTRY, f"{op_type} has no kernel", remedy, self.operators[op_type])

    def _kernel(self, path: Path, entry: str, place: Place) -> KernelSource:
        files = self._with_headers(path)
        registered = (call for file in files for call in file.calls("REGISTER_TILING_DEFAULT"))
        struct = next((", ".join(map(_spelled, call.arguments)) for call in registered), None)
        is_template = any("ASCENDC_TPL_ARGS_DECL" in file.source.text for file in files)
        return KernelSource(path, entry, place, struct, _tiling_keys(files), is_template, files)

    @cached_property
    def _host_texts(self) -> dict[Path, bytes]:
        texts = {path: path.read_bytes() for path in [*self.sources("op_host"), *self.options.host_sources]}
        return {path: data for path, data in texts.items() if b"OP_ADD" in data or not _API_INCLUDE.search(data)}

    def _files(self, side: str) -> Iterator[Path]:
        """Hidden folders hold editors' copies, such as Jupyter's checkpoints."""
        for path in sorted((self.root / side).rglob("*")):
            hidden = any(part.startswith(".") for part in path.relative_to(self.root).parts)
            if not hidden and path.is_file() and path not in self._left_out:
                yield path

    def sources(self, side: str) -> list[Path]:
        return [path for path in self._files(side) if path.suffix in _SUFFIXES]

    def _scan(self, path: Path) -> CppFile:
        if path not in self._scanned:
            self._scanned[path] = CppFile(Source(str(path), decode(path.read_bytes())[0]))
        return self._scanned[path]

    def _entries(self, path: Path) -> dict[str, Place]:
        file = self._scan(path)
        entries, marked = {}, False
        for index, token in enumerate(file.tokens):
            marked = token.text == "__global__" or (marked and token.text not in ("{", ";"))
            if marked and token.kind == "name" and not token.text.startswith("__") and file.text_at(index + 1) == "(":
                entries[token.text], marked = file.source.place(token.offset), False
        return entries

    def _with_headers(self, path: Path) -> list[CppFile]:
        paths = [path]
        for including in paths:
            for name, _ in self._scan(including).includes:
                found = (folder / name for folder in (including.parent, *self.kernel_includes))
                header = next((header.resolve() for header in found if header.is_file()), None)
                if header and header not in paths:
                    paths.append(header)
        return list(map(self._scan, paths))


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
