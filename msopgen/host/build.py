"""Compile and link through a cache keyed by content, which any number of processes can share."""

from __future__ import annotations

import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Place
from msopgen.host.compiler import in_parallel, run_compiler
from msopgen.host.errors import HostCode, NameClashError, host_error
from msopgen.locations import cache_dir

Progress = Callable[[int, int, str], None]  # files done, files to do, and the one that has just begun

NAME_CLASH = "multiple definition of|duplicate symbol"
_FIRST_ERROR = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?error: ", re.MULTILINE)
_INSTANTIATION = re.compile(r"^(?=.*: In instantiation of )", re.MULTILINE)
_LINES_SHOWN = 60
# Variables through which the compiler finds other headers and libraries.
_SEARCH_PATHS = ("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")


class Source(NamedTuple):
    path: Path
    flags: tuple[str, ...]


class Builder:
    """An object is found again by its command and by the content of every header that it read."""

    def __init__(self, compiler: Sequence[str], progress: Progress | None = None) -> None:
        self._compiler = list(compiler)
        self._progress = progress
        self._folder = cache_dir() / "host"
        programs = [Path(word).stat() for word in compiler if Path(word).is_file()]
        self._identity = [*compiler, *((s.st_size, s.st_mtime_ns) for s in programs), *map(os.getenv, _SEARCH_PATHS)]

    def text(self, name: str, text: str) -> Path:
        """A generated source, as a file whose path follows from its content."""
        return self.tree({name: text}) / name

    def tree(self, texts: Mapping[str, str]) -> Path:
        """Generated files by their relative paths, in a folder whose path follows from their content."""
        folder = self._folder / _digest(sorted(texts.items()))
        for name, text in texts.items():
            if not (folder / name).is_file():
                with self._scratch() as scratch:
                    (scratch / "file").write_text(text, encoding="utf-8")
                    _publish(scratch / "file", folder / name)
        return folder

    def compile(self, sources: Sequence[Source]) -> list[Path]:
        """The objects, in order. Those that are missing are compiled side by side."""
        objects = {source: self._cached(source) for source in sources}
        if missing := [source for source, path in objects.items() if path is None]:

            def build(index: int) -> Path:
                if self._progress:
                    self._progress(index, len(missing), missing[index].path.name)
                return self._compile(missing[index])

            objects.update(zip(missing, in_parallel(build, range(len(missing))), strict=True))
        return [path for source in sources if (path := objects[source])]

    def link(self, name: str, objects: Sequence[Path], flags: Sequence[str]) -> Path:
        """A library or program. Its path changes with its content, so a process can load a newer one."""
        path = self._folder / _digest(self._identity, name, list(map(str, objects)), list(flags)) / name
        if not path.is_file():
            with self._scratch() as scratch:
                self._run([*map(str, objects), *flags, "-o", str(scratch / name)], f"{name} does not link")
                _publish(scratch / name, path)
        return path

    def _manifest(self, source: Source) -> Path:
        return self._folder / _digest(self._identity, str(source.path), source.flags) / "inputs.json"

    def _cached(self, source: Source) -> Path | None:
        manifest = self._manifest(source)
        try:
            path = manifest.with_name(_content_digest(json.loads(manifest.read_bytes())) + ".o")
        except (OSError, ValueError, TypeError):
            return None
        return path if path.is_file() else None

    def _compile(self, source: Source) -> Path:
        manifest = self._manifest(source)
        with self._scratch() as scratch, _locked(manifest.with_name("lock")):
            if path := self._cached(source):
                return path
            output, listing = scratch / "out.o", scratch / "out.d"
            started = time.time_ns()
            arguments = [*source.flags, "-MMD", "-MT", "out", "-MF", str(listing), "-c", str(source.path)]
            self._run([*arguments, "-o", str(output)], f"{source.path.name} does not compile")
            inputs = _prerequisites(os.fsdecode(listing.read_bytes()))
            name = _content_digest(inputs)
            # A file saved during the compilation may not be the one that the compiler read.
            if any(started <= Path(path).stat().st_ctime_ns <= time.time_ns() for path in inputs):
                name = _digest(name, started)
            _publish(output, manifest.with_name(f"{name}.o"))
            listing.write_text(json.dumps(inputs), encoding="ascii")
            _publish(listing, manifest)
            return manifest.with_name(f"{name}.o")

    def _run(self, arguments: list[str], problem: str) -> None:
        failed, output = run_compiler([*self._compiler, *arguments])
        if failed:
            lines = _without_repeats(output).splitlines()
            if len(lines) > _LINES_SHOWN:
                lines[_LINES_SHOWN:] = [f"… and {len(lines) - _LINES_SHOWN} more lines"]
            first = _FIRST_ERROR.search(output)
            place = Place(first[1], int(first[2]), int(first[3])) if first else None
            exception = NameClashError if re.search(NAME_CLASH, output) else None
            raise host_error(HostCode.COMPILE_FAILED, "\n".join([f"{problem}:", *lines]), None, place, exception)

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """A private folder beside the cache's files, so that a rename publishes what is made there."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix="tmp-", dir=self._folder) as folder:
                yield Path(folder)
        except OSError as error:
            message = f"cannot build in {self._folder}: {error}"
            raise host_error(HostCode.CACHE_UNUSABLE, message, "set MSOPGEN_CACHE to a folder you can write") from None


def _without_repeats(output: str) -> str:
    """g++ reports a mistake in a kernel again for each dtype. Each place is shown once."""
    seen: set[tuple[str, ...]] = set()
    kept, repeats = [], 0
    for part in _INSTANTIATION.split(output):
        places = set(_FIRST_ERROR.findall(part))
        if places and places <= seen:
            repeats += 1
        else:
            kept.append(part)
        seen |= places
    shown = "".join(kept).rstrip()
    return f"{shown}\n… and errors at the same places in {repeats} more of the instantiations" if repeats else shown


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _content_digest(paths: list[str]) -> str:
    return _digest([(path, hashlib.sha256(Path(path).read_bytes()).hexdigest()) for path in paths])


def _publish(made: Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    made.replace(path)


def _prerequisites(rule: str) -> list[str]:
    """The files in a Makefile rule, as the compiler escapes them."""
    words = re.findall(r"(?:\\[ \t#]|[^ \t\n])+", rule.replace("\\\n", " ").partition(":")[2])
    return [str(Path(re.sub(r"\\([ \t#:])", r"\1", word).replace("$$", "$")).absolute()) for word in words]


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Saves a second process the same work. Safety comes from the renames, so the lock may be unavailable."""
    from filelock import FileLock

    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):
            stack.enter_context(FileLock(path))
        yield
