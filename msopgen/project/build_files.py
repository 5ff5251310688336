"""What a project's own build files say, for any chip and options: every branch of a condition counts."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from msopgen.diagnostics import Place
from msopgen.workspace.tree import Tree

PRESETS = "CMakePresets.json"
LISTS = "CMakeLists.txt"

_FOLDERS = ("", "op_host", "op_kernel", "op_proto", "cpukernel", "tbe", "framework")
_IN_SHELL = re.compile(r"\$\{?(\w+)\}?")
_ASSIGNMENT = re.compile(r"""(?:^[ \t]*(?:export[ \t]+)?|\s-D)(\w+)=(?:"([^"\n]*)"|'([^'\n]*)'|([^\s;#]*))""", re.M)
_SOURCES = (".cc", ".cpp", ".cxx")
# Where the build puts the sources that it generates.
_GENERATED = re.compile(r"\$\{\w*(AUTOGEN|BINARY_DIR)")


class Command(NamedTuple):
    name: str  # in lower case
    arguments: list[str]  # with their variables replaced; `/` stands for the project's folder
    path: str
    place: Place
    conditional: bool  # inside an `if`


class Value(NamedTuple):
    text: str
    place: Place


class BuildFiles:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    @property
    def present(self) -> bool:
        return self.tree.exists(LISTS) or self.tree.exists("build.sh")

    @property
    def is_whole(self) -> bool:
        """False for bare sources, and for one operator's folder in a larger build."""
        return any(call.path == LISTS for call in self.calls("project"))

    @cached_property
    def commands(self) -> list[Command]:
        from msopgen.host.repository.build import Build

        root = self.tree.root.resolve()
        folders = [*_FOLDERS, *(f"framework/{name}" for name in self.tree.names("framework"))]
        modules = [root / "cmake" / name for name in self.tree.names("cmake") if name.endswith(".cmake")]
        given = {key: value.text for name, value in self._given.items() for key in (name, f"ENV{{{name}}}")}
        calls = Build([root / folder for folder in folders], given, modules).calls
        found = []
        for call in (call for call in calls if call.file.is_relative_to(root)):
            path, written = call.file.relative_to(root).as_posix(), call.written
            words = [word.replace(f"{root}/", "/").replace(str(root), "/") for word in call.arguments]
            found.append(Command(call.name, words, path, self.tree.place(path, written.line), written.conditional))
        return found

    def calls(self, *names: str) -> list[Command]:
        return [command for command in self.commands if command.name in names]

    def value(self, *names: str) -> Value | None:
        """The first value that can be worked out for one of these variables."""
        for name in names:
            if name in self._given:
                return self._given[name]
            for call in (call for call in self.calls("set") if call.arguments[:1] == [name]):
                if text := _known(";".join(takewhile("CACHE".__ne__, call.arguments[1:]))):
                    return Value(text, call.place)
        return None

    @cached_property
    def vendor(self) -> str | None:
        if stated := self.value("vendor_name", "VENDOR_NAME", "OPP_CUSTOM_VENDOR"):
            return stated.text
        return next((_known(call.arguments[0]) for call in self.calls("npu_op_package") if call.arguments), None)

    @cached_property
    def chips(self) -> Value | None:
        """Those that an Ascend C build is for, as a CMake list."""
        return self.value("ASCEND_COMPUTE_UNIT")

    @cached_property
    def kernel_library(self) -> str | None:
        """The file name of the AI CPU kernels' library."""
        own = [call for call in self.commands if call.path == f"cpukernel/{LISTS}"]
        targets = [call.arguments[0] for call in own if call.name == "add_library" and "SHARED" in call.arguments[1:]]
        renamed = [call.arguments for call in own if "OUTPUT_NAME" in call.arguments[:-1]]
        names = [words[words.index("OUTPUT_NAME") + 1] for words in renamed] or targets
        found = set(map(_known, names)) or {stated.text if (stated := self.value("AICPU_KERNEL_TARGET")) else None}
        return f"lib{name}.so" if len(found) == 1 and (name := found.pop()) else None

    def compiles(self, path: str) -> bool | None:
        """Whether the build takes this source, which need not exist. None if the build files do not tell."""
        above = [command for command in self.commands if _is_above(command.path, path)]
        patterns = [pattern for command in above for pattern in self._source_patterns(command)]
        if any(pattern and _matches(path, pattern) for pattern in patterns):
            return True
        top = path.partition("/")[0]
        return False if None not in patterns and any(each and each.startswith(top) for each in patterns) else None

    def include_folders(self, path: str) -> list[str]:
        """The project's own folders on the include path of this source."""
        calls = self.calls("include_directories", "target_include_directories")
        found = (self.path(word, call) for call in calls if _is_above(call.path, path) for word in call.arguments)
        return [folder for folder in dict.fromkeys(found) if folder and self.tree.full(folder).is_dir()]

    def _source_patterns(self, command: Command) -> Iterator[str | None]:
        """`**` crosses folders. None stands for sources that cannot be worked out."""
        words = [word for word in command.arguments if not _GENERATED.match(word)]
        if command.name == "aux_source_directory" and words[1:]:
            folder = self.path(words[0], command)
            yield None if folder is None else posixpath.normpath(f"{folder}/*")
        elif command.name == "file" and words[:1] in (["GLOB"], ["GLOB_RECURSE"]):
            for pattern in (self.path(word, command) for word in words[2:] if "*" in word or "." in word):
                folder, name = posixpath.split(pattern or "")
                yield posixpath.join(folder, f"**{name}") if pattern and words[0] == "GLOB_RECURSE" else pattern
        elif command.name == "list_sources" and words[1:]:  # of msopgen's own build files
            yield f"{self.path(words[1], command)}/**"
        elif command.name != "install" and words[:1] != ["REMOVE_ITEM"]:
            yield from (self.path(word, command) for word in words if word.endswith(_SOURCES))

    def path(self, word: str, command: Command) -> str | None:
        """Where an argument leads, from the project's folder."""
        folder = posixpath.dirname(command.path)
        text = _known(word)
        return None if text is None else posixpath.normpath(posixpath.join(f"/{folder}", text)).lstrip("/") or "."

    @cached_property
    def _given(self) -> dict[str, Value]:
        """What CMake is started with: each variable's first value in the presets, or else in build.sh."""
        found: dict[str, Value] = {}
        for name, value in (*self._presets(), *self._assignments()):
            text = _IN_SHELL.sub(lambda use: found[use[1]].text if use[1] in found else use[0], value.text)
            if _known(text):
                found.setdefault(name, value._replace(text=text))
        return found

    def _presets(self) -> Iterator[tuple[str, Value]]:
        text, objects = self.tree.text(PRESETS), list[dict[str, object]]()

        def collect(found: dict[str, object]) -> dict[str, object]:
            objects.append(found)
            return found

        try:
            json.loads(text, object_hook=collect)
        except (ValueError, RecursionError):
            return
        for name, stated in (item for found in objects for item in found.items()):
            if isinstance(value := stated.get("value") if isinstance(stated, dict) else stated, str):
                yield name, Value(value, self._place(PRESETS, text, text.find(f'"{name}"')))

    def _assignments(self) -> Iterator[tuple[str, Value]]:
        text = re.sub(r"(?m)^[ \t]*#.*", "", self.tree.text("build.sh"))
        for match in _ASSIGNMENT.finditer(text):
            if value := match[2] or match[3] or match[4]:
                yield match[1], Value(value, self._place("build.sh", text, match.end()))

    def _place(self, path: str, text: str, offset: int) -> Place:
        return self.tree.place(path, text.count("\n", 0, offset) + 1)


def _known(text: str) -> str | None:
    """None for what only running the build can tell."""
    return None if "$" in text or "`" in text else text


def _is_above(build_file: str, source: str) -> bool:
    return build_file.endswith(LISTS) and source.startswith(build_file.removesuffix(LISTS))


def _matches(path: str, pattern: str) -> bool:
    return fnmatchcase(path, pattern) and ("**" in pattern or path.count("/") == pattern.count("/"))
