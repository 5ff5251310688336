"""Small projects, edits to them, and a check that must leave them as they are."""

import os
import re
import shutil

import pytest

import msopgen
from tests.support.projects import snapshot

needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")

TYPES = ["float16", "float32", "int32"]
ADD = {
    "op": "Add",
    "input_desc": [{"name": "x", "type": TYPES}, {"name": "y", "type": TYPES}],
    "output_desc": [{"name": "z", "type": TYPES, "infer_shape": "broadcast(x, y)"}],
    "attr": [{"name": "alpha", "param_type": "optional", "type": "float", "default_value": 1}],
}
SUB = {**ADD, "op": "Sub"}

KERNEL = "cpukernel/impl/add_kernel.cc"
INI = "cpukernel/op_info_cfg/aicpu_kernel/add.ini"
PROTO = "op_proto/add.h"
TF, ONNX = (f"framework/{name}_plugin/add_kernel_plugin.cc" for name in ("tf", "onnx"))
TBE = "tbe/impl/add.py"
TBE_INI, OTHER_TBE_INI = (f"tbe/op_info_cfg/ai_core/{series}/add.ini" for series in ("ascend310p", "ascend910b"))
HOST, CORE = "op_host/add.cpp", "op_kernel/add.cpp"


def sub(path, old, new):
    """Replace every `old`, which must be there."""

    def apply(root):
        text = (root / path).read_text()
        assert old in text, text
        (root / path).write_text(text.replace(old, new))

    return apply


def drop_lines(path, pattern):
    def apply(root):
        text, count = re.subn(f"(?m)^.*{pattern}.*\n", "", (root / path).read_text())
        assert count
        (root / path).write_text(text)

    return apply


def write(path, text):
    def apply(root):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    return apply


def append(path, text):
    return lambda root: write(path, (root / path).read_bytes() + (text if isinstance(text, bytes) else text.encode()))(
        root
    )


def delete(*paths):
    return lambda root: [(root / path).unlink() for path in paths]


def copy(source, target):
    return lambda root: write(target, (root / source).read_bytes())(root)


def move(source, target):
    return both(copy(source, target), delete(source))


def both(*edits):
    return lambda root: [edit(root) for edit in edits]


def checked(root, **options):
    """The errors and warnings. Each has a place and a remedy, and nothing in the folder is touched."""
    before = snapshot(root), [path.stat().st_mtime_ns for path in (root, *sorted(root.rglob("*")))]
    diagnostics = msopgen.check(root, **options)
    assert (snapshot(root), [path.stat().st_mtime_ns for path in (root, *sorted(root.rglob("*")))]) == before
    found = [item for item in diagnostics if item.severity is not msopgen.Severity.NOTE]
    assert all(item.place and item.help for item in found), found
    return found


def summary(root, diagnostics):
    return sorted(
        f"{item.severity.value} {item.code.slug} {os.path.relpath(item.place.file, root)}" for item in diagnostics
    )


def line_of(item):
    with open(item.place.file, encoding="utf-8") as file:  # noqa: PTH123
        return file.read().split("\n")[item.place.line - 1]
