"""Small definitions in each format, and what reading them gives."""

import json

from openpyxl import Workbook

from msopgen.diagnostics import Severity
from msopgen.readers import read_definitions

HEADER = ["Op", "Classify", "Name", "Type", "TypeRange", "Required", "Doc", "Attr_Default_value", "Format"]


def tensor(name, type="float", **keys):
    return {"name": name, "type": type, **keys}


def attribute(type, default=None, **keys):
    return {"name": "a", "type": type, "param_type": "optional", "default_value": default, **keys}


def operator(**keys):
    return {"op": "Foo", "input_desc": [tensor("x")], "output_desc": [tensor("y", infer_shape="[]")], **keys}


def read(folder, name, content, **options):
    """`content` is bytes, text, or values to save as JSON."""
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content, indent=1)).encode()
    (folder / name).write_bytes(content)
    return read_definitions(folder / name, **options)


def read_rows(folder, rows, header=HEADER, merges=(), title="Op"):
    book = Workbook()
    book.active.title = title
    for row in [header, *rows]:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(folder / "ops.xlsx")
    return read_definitions(folder / "ops.xlsx")


def errors(reading):
    return [item for item in reading.diagnostics if item.severity is Severity.ERROR]


def codes(reading, severity=Severity.ERROR):
    return [item.code.slug for item in reading.diagnostics if item.severity is severity]


def warnings(reading):
    return codes(reading, Severity.WARNING)


def only(reading):
    assert not errors(reading), "\n".join(map(str, errors(reading)))
    (op,) = reading.operators
    return op


def dtypes(port):
    return [dtype.value for dtype in port.dtypes]
