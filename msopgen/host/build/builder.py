"""Compile and link through the cache."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Place
from msopgen.host import run_log
from msopgen.host.build.cache import Cache
from msopgen.host.build.compiler import COVERAGE, in_parallel, run_compiler, search_paths
from msopgen.host.build.dependencies import Dependencies, Disk, Header, absolute, prerequisites, search_path
from msopgen.host.errors import HostCode, NameClashError, host_error

Progress = Callable[[int, int, str], None]  # files done, files to do, and the one that has just begun

NOTES = "object.gcno"  # for gcov, beside an object that counts its lines
LISTING = "object.ssa"  # g++'s own form of each function, with types and lines
NAME_CLASH = "multiple definition of|duplicate symbol"
_FIRST_ERROR = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?error: ", re.MULTILINE)
_INSTANTIATION = re.compile(r"^(?=.*: In instantiation of )", re.MULTILINE)
_LINES_SHOWN = 60


class Source(NamedTuple):
    path: Path
    flags: tuple[str, ...]
    # A header that is compiled once, with flags of its own, and read before the source. Where the compiler finds the
    # two sets of flags too different, it reads the header's text.
    prelude: Source | None = None
    is_listed: bool = False  # keep a `LISTING` beside the object, if the compiler is g++


class Builder:
    """An object is found again by its command and by the content of every header that it read."""

    def __init__(self, compiler: Sequence[str], progress: Progress | None = None) -> None:
        self._compiler = list(compiler)
        self._progress = progress
        self._cache = Cache()
        programs = [Path(word).stat() for word in compiler if Path(word).is_file()]
        self._identity = [*compiler, *((s.st_size, s.st_mtime_ns) for s in programs), *search_paths().values()]
        self._read: dict[Source, Dependencies] = {}

    def text(self, name: str, text: str) -> Path:
        """A generated source, as a file whose path follows from its content."""
        return self.tree({name: text}) / name

    def tree(self, texts: Mapping[str, str]) -> Path:
        """Generated files by their relative paths, in a folder whose path follows from their content."""
        folder = self._cache.entry(sorted(texts.items()))
        for name, text in texts.items():
            self._cache.write(folder / name, text.encode("utf-8", "surrogateescape"))
        return folder

    def compile(self, sources: Sequence[Source]) -> list[Path]:
        """The objects, in order. Those that are missing are compiled side by side."""
        disk = Disk()
        objects = {source: self._cached(source, disk, _is_header(source)) for source in sources}
        if missing := [source for source, path in objects.items() if path is None]:

            def build(index: int) -> Path:
                if self._progress:
                    self._progress(index, len(missing), missing[index].path.name)
                return self._compile(missing[index], disk)

            objects.update(zip(missing, in_parallel(build, range(len(missing))), strict=True))
            self._cache.prune()
        for source in filter(_counts, objects):
            run_log.note("counted", str(objects[source]))
        return [path for source in sources if (path := objects[source])]

    def listing(self, built: Path) -> str:
        """Of an object whose source `is_listed`. Empty if the compiler makes none."""
        return os.fsdecode(self._cache.read(built.with_name(LISTING)) or b"")

    def link(self, name: str, objects: Sequence[Path], flags: Sequence[str]) -> Path:
        """A library or program. Its path changes with its content, so a process can load a newer one."""
        counting = [COVERAGE] if any(each.with_name(NOTES).exists() for each in objects) else []
        return self.make(name, [*map(str, objects), *flags, *counting], f"{name} does not link")

    def make(self, name: str, arguments: Sequence[str], problem: str, *, is_listed: bool = False) -> Path:
        """The compiler's output, for arguments that name no file but those of the cache."""

        def run(output: Path) -> None:
            self._run([*arguments, *self._listing_flags(is_listed, output.parent), "-o", str(output)], problem)

        return self._made(name, arguments, run)

    def isolated(self, compiled: Path, keep: Sequence[str] = ()) -> Path:
        """An object that can be linked beside another build of its source, if it was built with `-fno-gnu-unique`.

        Only `keep` stays global, and only constructors with a priority run.
        """
        joined = self.make("joined.o", [str(compiled), "-r", "-nostdlib", "-Wl,--force-group-allocation"], "ld fails")
        hiding = [f"--keep-global-symbol={name}" for name in keep or ["-"]]
        return self._copied("isolated.o", joined, [*hiding, "--remove-section=.init_array"])

    def weakened(self, compiled: Path) -> Path:
        """An object that several parts of one program may each bring along."""
        # A weak reference would take nothing from an archive.
        return self._copied("weak.o", self.link("whole.o", [compiled], ["-r", "-nostdlib", "-lgcc"]), ["--weaken"])

    def _copied(self, name: str, compiled: Path, options: Sequence[str]) -> Path:
        def copy(output: Path) -> None:
            failed, said = run_compiler(["objcopy", *options, str(compiled), str(output)])
            if failed:
                raise host_error(HostCode.COMPILE_FAILED, f"objcopy fails: {said}")

        return self._made(name, [str(compiled), *options], copy)

    def preprocessed(self, source: Path, flags: Sequence[str]) -> str:
        """It is never cached, since only the preprocessor knows what it depends on."""
        with self._cache.scratch() as scratch:
            arguments = [*flags, "-E", "-xc++", str(source), "-o", str(scratch / "out")]
            self._run(arguments, f"{source.name} does not compile")
            return (scratch / "out").read_bytes().decode("utf-8", "surrogateescape")

    def precompiled(self, header: Source) -> Path:
        """The file to include in place of the header."""
        return self._precompiled(header, Disk())

    def _made(self, name: str, key: Sequence[str], write: Callable[[Path], None]) -> Path:
        path = self._cache.entry(self._identity, name, list(key)) / name
        if self._cache.read(path) is None or not (path.suffix == ".o" or os.access(path, os.X_OK)):
            with self._cache.scratch() as scratch:
                write(scratch / name)
                if (scratch / LISTING).exists():
                    self._cache.publish(scratch / LISTING, path.with_name(LISTING))
                self._cache.publish(scratch / name, path)
            self._cache.prune()
        return path

    def _manifest(self, source: Source) -> Path:
        return self._cache.entry(self._identity, str(source)) / "read.json"

    def _product(self, source: Source, read: Dependencies) -> Path:
        contents = [(path, header.checksum) for path, header in read.files.items()]
        name = "prelude.h.gch" if _is_header(source) else "object.o"
        return self._cache.entry(self._identity, str(source), contents, read.probed) / name

    def _cached(self, source: Source, disk: Disk, is_unread: bool = False) -> Path | None:
        """A precompiled header is large. If it `is_unread` for now, it is checked only when a compilation needs it."""
        try:
            folder, files, *others = json.loads(self._cache.read(self._manifest(source)) or b"")
            read = Dependencies({path: disk.header(path, Header(*known)) for path, known in files.items()}, *others)
        except (OSError, ValueError):
            return None
        path = self._product(source, read)
        is_whole = path.exists() if is_unread else self._cache.read(path) is not None
        if not is_whole or (_counts(source) and self._cache.read(path.with_name(NOTES)) is None):
            return None
        if folder not in (None, absolute("")) or any(disk.listing(at) != was for at, was in read.listings.items()):
            # A new file may hide one that was read. Only the preprocessor can tell.
            with self._cache.scratch() as scratch:
                listing = ["-M", "-MT", "out", "-MF", str(scratch / "out.d"), "-xc++", str(source.path)]
                prelude = ["-include", str(source.prelude.path)] if source.prelude else []
                if run_compiler([*self._compiler, *source.flags, *prelude, *listing])[0]:
                    return None
                read = self._record(source, prerequisites((scratch / "out.d").read_bytes()), disk)
            path = self._product(source, read)
            if self._cache.read(path) is None:
                return None
        self._read[source] = read
        return path

    def _record(self, source: Source, paths: set[str], disk: Disk) -> Dependencies:
        searched = search_path([*self._compiler, *source.flags])
        read = self._read[source] = disk.survey(paths, list(map(absolute, searched)))
        # A relative folder means something else from another one.
        folder = None if searched == read.searched else absolute("")
        self._cache.write(self._manifest(source), json.dumps([folder, *read]).encode())
        return read

    def _compile(self, source: Source, disk: Disk) -> Path:
        manifest = self._manifest(source)
        with self._cache.scratch() as scratch, self._cache.locked(manifest.parent):
            if path := self._cached(source, disk):
                return path
            started = time.time_ns()
            arguments = [*source.flags, "-MD", "-MT", "out", "-MF", str(scratch / "out.d")]
            paths: set[str] = set()
            if source.prelude:
                wrapper = self._precompiled(source.prelude, disk)
                arguments += ["-include", str(wrapper)]
                paths |= self._read[source.prelude].files.keys()
            arguments += ["-xc++-header" if _is_header(source) else "-c", str(source.path), "-o", str(scratch / "out")]
            listing = self._listing_flags(source.is_listed, scratch)
            self._run([*arguments, *listing], f"{source.path.name} does not compile")
            paths |= prerequisites((scratch / "out.d").read_bytes())
            if source.prelude:
                paths -= {str(wrapper), f"{wrapper}.gch"}
            read = self._record(source, paths, disk)
            path = self._product(source, read)
            # A file saved during the compilation may not be the one that the compiler read.
            if any(started <= os.stat(file).st_ctime_ns <= time.time_ns() for file in paths):  # noqa: PTH116 - speed
                path = self._cache.entry(str(path), started) / path.name
            if _counts(source):
                self._cache.publish(scratch / "out.gcno", path.with_name(NOTES))
            if (scratch / LISTING).exists():
                self._cache.publish(scratch / LISTING, path.with_name(LISTING))
            self._cache.publish(scratch / "out", path)
            return path

    def _listing_flags(self, is_listed: bool, folder: Path) -> list[str]:
        can_list = is_listed and "clang" not in Path(self._compiler[0]).resolve().name + self._compiler[-1]
        return [f"-fdump-tree-ssa-lineno-asmname={folder / LISTING}"] if can_list else []

    def _precompiled(self, header: Source, disk: Disk) -> Path:
        """The file to include: the compiler takes the `.gch` beside it, if it can."""
        wrapper = (self._cached(header, disk) or self._compile(header, disk)).with_suffix("")
        self._cache.write(wrapper, os.fsencode(f'#include "{header.path}"\n'))
        return wrapper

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


def progress_on_a_terminal(done: int, total: int, name: str) -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        sys.stderr.write(f"msopgen: [{done + 1}/{total}] compiling {name}\n")


def _is_header(source: Source) -> bool:
    return source.path.suffix in (".h", ".hpp")


def _counts(source: Source) -> bool:
    return COVERAGE in source.flags and not _is_header(source)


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
