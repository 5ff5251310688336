"""An AI CPU operator's pytest file. Its cases come from the definition when it runs, so the file never changes."""

from __future__ import annotations

from collections.abc import Iterator

from msopgen.model.files import File
from msopgen.model.settings import Entry
from msopgen.spelling import python
from msopgen.targets.base import Context, Target


def _files(entry: Entry, context: Context) -> Iterator[File]:
    stem = context.settings.stem(entry.op)
    path = f"tests/test_{stem}.py"
    if source := entry.op.origin.torch:
        yield context.file(
            path, "kernel_tests/test_function.py.j2", op=entry.op, stem=stem, source=python.string(source)
        )
    else:
        yield context.file(path, "kernel_tests/test.py.j2", op=entry.op, stem=stem)


TARGET = Target(files=_files)
