"""Find the headers that a repository's sources include, as its build would."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from msopgen.host.build.builder import Builder
from msopgen.host.repository.layout import Repository

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]+)[">]', re.MULTILINE)
# Forwarding headers lie this deep, so that a name may begin with `../`.
_DEEP = "_/_/_/_/_/_"
_CANN = re.compile(
    r"(acl|aclnn\w*|adv_api|ascendc|atvoss|base|basic_api|c_api|exe_graph|external|ge|ge_common|google|graph|hccl|impl"
    r"|kernel_tiling|lib|log|op_common|opdev|platform|proto|register|runtime|simt_api|tiling|toolchain|utils?)/.+"
    r"|(securec|status|log|kernel_util|bcast|op_log|cpu_\w+|\w+_ops|kernel_operator\w*|kernel_(log|utils|type))\.h"
)
_LIBRARY = re.compile(r"(?:unsupported/)?(Eigen|nlohmann|catlass|tla|pto|torch|ATen|torch_npu|gtest|boost|absl)/.+")


def is_foreign_header(name: str) -> bool:
    """Whether it is CANN's or a well-known library's, and so not a project's own."""
    return bool(_CANN.fullmatch(name) or _LIBRARY.fullmatch(name))


def missing_header_remedy(name: str) -> str:
    flag = "MSOPGEN_CXXFLAGS as `-I<folder>`"
    if library := _LIBRARY.fullmatch(name):
        return f"`{name}` belongs to {library[1]}: install it or check out its submodule, and add its folder to {flag}"
    if _CANN.fullmatch(name):
        return f"`{name}` is CANN's, and has no stand-in: add the toolkit's folder that has it to {flag}"
    return (
        f"`{name}` is the project's, and its build files lead to no such file: correct it, or add its folder to {flag}"
    )


class Headers:
    """What `sources` include, in every branch of an `#if`.

    `folders` are on the include path, before `toolkit`. A header that is in none of them may still be one that the
    build finds, since it copies kernels side by side and puts all operators' folders on one path.
    """

    def __init__(
        self,
        sources: Iterable[Path],
        repository: Repository,
        folders: Sequence[Path],
        toolkit: Sequence[Path],
        neighbours: Sequence[Path] = (),
    ) -> None:
        self._repository, self._folders, self._toolkit, self._neighbours = repository, folders, toolkit, neighbours
        self._is_file = cache(os.path.isfile)
        self._elsewhere: dict[str, Path] = {}
        self.missing: set[str] = set()
        self.files = list(sources)
        known = set(self.files)
        for path in self.files:
            for name in map(os.fsdecode, _INCLUDE.findall(_read(path))):
                if (header := self.find(name, path)) and header not in known:
                    known.add(header)
                    self.files.append(header)

    def find(self, name: str, including: Path) -> Path | None:
        """None for one that is not the project's."""
        if header := self._first(folder / name for folder in (including.parent, *self._folders)):
            return header
        if self._first(folder / name for folder in self._toolkit):
            return None
        if name not in self._elsewhere and "." in name and (header := self._first(self._guesses(name, including))):
            self._elsewhere[name] = header
        if name not in self._elsewhere:
            self.missing.add(name)
        return self._elsewhere.get(name)

    def flags(self, builder: Builder, others: Mapping[str, str] | None = None) -> list[str]:
        """A project's header comes before a stand-in of its name, but never before a standard header.

        `others` are more headers, each with its text.
        """
        flags = [f"{option}{folder}" for option in ("-iquote", "-idirafter") for folder in self._folders]
        texts = {name: f'#include "{header}"\n' for name, header in self._elsewhere.items()} | dict(others or {})
        placed = {os.path.normpath(f"{_DEEP}/{name}"): text for name, text in texts.items()}
        if inside := {path: text for path, text in placed.items() if not path.startswith(("..", "/"))}:
            flags.append(f"-idirafter{builder.tree({f'{_DEEP}/.keep': '', **inside}) / _DEEP}")
        return flags

    def _first(self, paths: Iterable[Path | None]) -> Path | None:
        return next((path.resolve() for path in paths if path and self._is_file(path)), None)

    def _guesses(self, name: str, including: Path) -> Iterator[Path | None]:
        yield from (folder / name for folder in self._neighbours)
        rest = re.sub(r"^(\.\.?/)+", "", name)
        first, _, inner = rest.partition("/")
        if inner:
            for operator in self._repository.operators(first):
                yield from (operator / "op_kernel" / inner, operator / inner)
        # A folder that has been copied elsewhere still counts on what is beside it at home, and the other way round.
        if kernels := next((folder for folder in including.parents if folder.name == "op_kernel"), None):
            yield from (kernels / name, kernels / rest)
        yield self._repository.shared(rest)
        if rest != name:
            yield from (folder / rest for folder in self._folders)
            yield self._repository.shared(inner) if inner else None


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""  # the compiler says why
