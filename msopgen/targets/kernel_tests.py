"""An AI CPU operator's pytest file. Its cases come from the definition when it runs, so the file never changes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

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
    elif any(entry.op.task):
        from msopgen.targets.task_shapes import takes_any_shape, task_shapes

        shapes = list(map(_shown, task_shapes(entry.op)))
        keyword = shapes and ("more_shapes" if takes_any_shape(entry.op) else "shapes")
        yield context.file(path, "kernel_tests/test_task.py.j2", op=entry.op, stem=stem, shapes=shapes, keyword=keyword)
    else:
        yield context.file(
            path, "kernel_tests/test.py.j2", op=entry.op, stem=stem, **_in_tensorflow(entry.op.origin.tf)
        )


def _shown(shapes: dict[str, tuple[int, ...]]) -> str:
    first, *others = dict.fromkeys(shapes.values())
    return repr(shapes if others else first).replace("'", '"')


def _in_tensorflow(name: str | None) -> dict[str, Any]:
    if not (name and re.fullmatch(r"[\w>]+", name, re.ASCII)):
        return {"tf_name": None, "is_built_in": False}
    from msopgen.spelling import tensorflow

    return {"tf_name": name, "is_built_in": tensorflow.is_standard(name)}


TARGET = Target(files=_files)
