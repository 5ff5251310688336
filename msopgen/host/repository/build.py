"""The commands that a project's CMake files come to, for one chip. They are read and never run.

Variables, conditions, loops and `include` are followed. A function is not called: its body is read once, at the end.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from glob import glob
from pathlib import Path
from typing import NamedTuple

from msopgen.host.repository.conditions import truth
from msopgen.syntax import cmake
from msopgen.syntax.text import decode

LISTS = "CMakeLists.txt"
SOURCES = (".cpp", ".cc", ".cxx", ".asc")
_REFERENCE = re.compile(r"\$\{([\w.+-]+)\}|\$(ENV\{\w+\})")
_BLOCKS = ("if", "foreach", "while", "function", "macro")
# Bounds for files that include themselves, or double a list again and again.
_MOST_COMMANDS, _LONGEST_VALUE, _DEEPEST = 200_000, 100_000, 60


class Call(NamedTuple):
    name: str  # in lower case
    arguments: list[str]  # a variable without a value stays as it is written
    folder: Path  # which relative paths start from
    runs: bool  # False in a function's body, and in a branch that this build does not take
    file: Path
    written: cmake.Command

    @property
    def target(self) -> str:
        return self.arguments[0] if self.arguments and self.name != "include_directories" else ""

    def after(self, keyword: str, keywords: Iterable[str] = ()) -> list[str]:
        """The arguments from this keyword to the next one."""
        if keyword not in self.arguments:
            return []
        rest, ends = self.arguments[self.arguments.index(keyword) + 1 :], set(keywords)
        return rest[: next((index for index, word in enumerate(rest) if word in ends), len(rest))]

    def paths(self, words: Iterable[str]) -> list[Path]:
        """Those of the words that lead to something."""
        plain = (re.sub(r"^\$<BUILD_INTERFACE:(.*)>$", r"\1", word) for word in words)
        found = (self.folder / word for word in plain if word and "$" not in word)
        return [path.resolve() for path in found if os.path.exists(path)]  # noqa: PTH110 - it takes any text

    def sources(self) -> list[Path]:
        return self.paths(word for word in self.arguments if word.endswith(SOURCES))

    def macros(self) -> list[str]:
        """As flags, from one of the commands that define them."""
        words = self.arguments if self.name.startswith("add_") else self.arguments[1:]
        plain = (word.removeprefix("-D") for word in words if word not in ("PRIVATE", "PUBLIC", "INTERFACE"))
        return [f"-D{word}".replace('\\"', '"') for word in plain if re.fullmatch(r"\w+(=[^$]*)?", word)]


def text_of(path: Path) -> str:
    try:
        return decode(path.read_bytes())[0] if path.is_file() else ""
    except OSError:
        return ""


class Build:
    """`folders` are read in their order, the top of the project first. `given` is as on CMake's command line.

    Its key `ENV{NAME}` is a variable of the environment. `modules` follow the top, even if nothing includes them.
    """

    def __init__(self, folders: Sequence[Path], given: Mapping[str, str], modules: Sequence[Path] = ()) -> None:
        self._given = {"CMAKE_SOURCE_DIR": str(folders[0]), "PROJECT_SOURCE_DIR": str(folders[0]), **given}
        self.variables = dict(self._given)
        self.calls: list[Call] = []
        self._bodies: list[tuple[Path, Path, Sequence[cmake.Command]]] = []
        self._steps = self._depth = 0
        self._folder = self._file = folders[0]
        for folder in folders:
            self._folder = folder
            self.variables["CMAKE_CURRENT_SOURCE_DIR"] = str(folder)
            self._read(folder / LISTS)
            for path in modules if folder == folders[0] else ():
                if all(call.file != path for call in self.calls):
                    self._read(path)
        # What depends on a function's caller is left without a value.
        for name in ("CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR"):
            self.variables.pop(name, None)
        outside = self.variables
        for folder, file, body in self._bodies:
            self._folder, self._file, self.variables = folder, file, dict(outside)
            for command in body:
                self._do(command, runs=False, assigns=True)
        self.variables = outside

    def named(self, *names: str) -> list[Call]:
        return [call for call in self.calls if call.name in names]

    def include_folders(self, wanted: Callable[[Call], bool]) -> list[Path]:
        """The project's own, from every branch: one too many does no harm."""
        calls = filter(wanted, self.named("include_directories", "target_include_directories"))
        found = (path for call in calls for path in call.paths(call.arguments[bool(call.target) :]))
        return list(dict.fromkeys(path for path in found if path.is_dir() and not path.is_relative_to("/usr/include")))

    def _read(self, path: Path) -> None:
        outer = self._file
        self._file, self.variables["CMAKE_CURRENT_LIST_DIR"] = path, str(path.parent)
        self._run(list(cmake.commands(text_of(path))), runs=True)
        self._file, self.variables["CMAKE_CURRENT_LIST_DIR"] = outer, str(outer.parent)

    def _run(self, commands: Sequence[cmake.Command], *, runs: bool) -> None:
        if self._depth >= _DEEPEST:
            return
        self._depth += 1
        for parts in _statements(commands):
            (head, body), *_ = parts
            if head.name == "if":
                self._choose(parts, runs)
            elif head.name in ("function", "macro"):
                self._do(head, runs=False, assigns=False)
                self._bodies += [(self._folder, self._file, body)] if runs else []
            elif head.name == "foreach" and head.arguments:
                name = head.arguments[0]
                for item in self._items(head) or [f"${{{name}}}"]:
                    self.variables[name] = item
                    self._run(body, runs=runs)
            else:
                self._do(head, runs=runs, assigns=runs)
        self._depth -= 1

    def _choose(self, parts: Sequence[tuple[cmake.Command, Sequence[cmake.Command]]], is_open: bool) -> None:
        """Where the condition cannot be decided, both branches run."""
        for head, body in parts:
            self._do(head, runs=False, assigns=False)
            words = [self._expanded(word) for word in head.arguments]
            holds = head.name == "else" or truth(words, self.variables)
            self._run(body, runs=is_open and holds is not False)
            is_open = is_open and not holds

    def _items(self, head: cmake.Command) -> list[str]:
        words = self._arguments(head)[1:]
        if words[:2] == ["IN", "LISTS"]:
            return [item for name in words[2:] for item in self.variables.get(name, "").split(";") if item]
        return words[2:] if words[:2] == ["IN", "ITEMS"] else words

    def _do(self, command: cmake.Command, *, runs: bool, assigns: bool) -> None:
        self._steps += 1
        if self._steps > _MOST_COMMANDS:
            self._depth = 2 * _DEEPEST
            return
        call = Call(command.name, self._arguments(command), self._folder, runs, self._file, command)
        self.calls.append(call)
        if call.name == "include" and runs:
            for path in call.paths(call.arguments[:1]):
                self._read(path)
        elif assigns and (assigned := self._assignment(call)) and assigned[0] not in self._given:
            self.variables[assigned[0]] = ";".join(assigned[1])[:_LONGEST_VALUE]

    def _assignment(self, call: Call) -> tuple[str, Iterable[str]] | None:
        match [call.name, *call.arguments]:
            case ["set", name, *values] if "CACHE" in values:
                is_default = name in self.variables and not {"FORCE", "INTERNAL"} & set(values)
                return None if is_default else (name, values[: values.index("CACHE")])
            case ["set", name, *values]:
                return name, (value for value in values if value != "PARENT_SCOPE")
            case ["option", name, _, value] if name not in self.variables:
                return name, [value]
            case ["list", "APPEND", name, *values]:
                return name, filter(None, [self.variables.get(name), *values])
            case ["list", "REMOVE_ITEM", name, *values]:
                return name, (item for item in self.variables.get(name, "").split(";") if item not in values)
            case ["string", "TOLOWER", value, name]:
                return name, [value.lower()]
            case ["get_filename_component", name, value, part, *_] if "$" not in value:
                path = Path(os.path.normpath(call.folder / value))
                return name, [str({"DIRECTORY": path.parent, "PATH": path.parent, "NAME": path.name}.get(part, path))]
            case ["aux_source_directory", folder, name]:
                found = (path for suffix in SOURCES for path in _matching(call.folder, f"{folder}/*{suffix}", "GLOB"))
                return name, filter(None, [self.variables.get(name), *found])
            case ["file", "GLOB" | "GLOB_RECURSE" as how, name, *patterns] if "RELATIVE" not in patterns:
                return name, (path for pattern in patterns for path in _matching(call.folder, pattern, how))
        return None

    def _arguments(self, command: cmake.Command) -> list[str]:
        return [item for word in command.arguments for item in self._expanded(word).split(";") if item or not word]

    def _expanded(self, word: str) -> str:
        for _ in range(word.count("$")):  # one name may be made of another
            before, word = word, _REFERENCE.sub(lambda found: self.variables.get(found[1] or found[2], found[0]), word)
            if word == before or len(word) > _LONGEST_VALUE:
                break
        return word[:_LONGEST_VALUE]


def _matching(folder: Path, pattern: str, how: str) -> list[str]:
    """Only sources are looked for: the other patterns may take long, and nothing here needs them."""
    if "$" in pattern or "\0" in pattern or not pattern.endswith(SOURCES):
        return []
    above, name = os.path.split(pattern)
    pattern = f"{above or '.'}/**/{name}" if how == "GLOB_RECURSE" else pattern
    return sorted(str(folder / path) for path in glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207 - absolute too


def _statements(commands: Sequence[cmake.Command]) -> Iterator[list[tuple[cmake.Command, list[cmake.Command]]]]:
    """Each as its parts, a command with a body. Only an `if` has more than one."""
    parts: list[tuple[cmake.Command, list[cmake.Command]]] = []
    depth = 0
    for command in commands:
        ends = command.name.startswith("end") and command.name[3:] in _BLOCKS
        if depth == 0 or (depth == 1 and command.name in ("elseif", "else")):
            parts.append((command, []))
        elif not (ends and depth == 1):
            parts[-1][1].append(command)
        depth = max(depth + (command.name in _BLOCKS) - ends, 0)
        if depth == 0:
            yield parts
            parts = []
