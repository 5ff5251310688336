"""The layout of a definition sheet, which its reader and its writer share."""

from __future__ import annotations

from enum import Enum

SHEET_NAME = "Op"


class Column(Enum):
    """The vendor's columns in the vendor's order, then those added here. The value is the heading."""

    OP = "Op"
    CLASSIFY = "Classify"
    NAME = "Name"
    TYPE = "Type"
    TYPE_RANGE = "TypeRange"
    REQUIRED = "Required"
    DOC = "Doc"
    DEFAULT = "Attr_Default_value"
    FORMAT = "Format"
    INFER_SHAPE = "Infer_Shape"
    ALLOWED = "Allowed"
    MINIMUM = "Minimum"
    TYPE_GROUP = "Type_Group"
    COUNT = "Count"
    MIXED = "Mixed"
    MUTABLE = "Mutable"
    SHAPE = "Shape"
    REFERENCE = "Reference"


# Task sheets have prose in these, so they never decide what a row is.
TASK_COLUMNS = frozenset((Column.SHAPE, Column.REFERENCE))


# What `Classify` may say: the list that the row joins, and the `param_type` that it implies.
CLASSES = {
    "INPUT": ("input_desc", None),
    "OPTIONAL_INPUT": ("input_desc", "optional"),
    "DYNAMIC_INPUT": ("input_desc", "dynamic"),
    "OUTPUT": ("output_desc", None),
    "OPTIONAL_OUTPUT": ("output_desc", "optional"),
    "DYNAMIC_OUTPUT": ("output_desc", "dynamic"),
    "ATTR": ("attr", None),
    "OPTIONAL_ATTR": ("attr", "optional"),
    "REQUIRED_ATTR": ("attr", "required"),
}
# A row of this class sets one key of the operator itself: `Name` is its path, and `Attr_Default_value` its value.
OPTION = "OPTION"
OPTIONS = (
    "doc", "language", "parallel", "origin.tf", "origin.caffe", "origin.onnx.domain", "origin.onnx.name",
    "origin.onnx.opsets", "origin.torch", "gradient", "gradient.op", "gradient.inputs", "gradient.outputs",
    "requires", "compute",
)  # fmt: skip
LET = "let."  # before the name of a part
REPEATED = ("requires", "compute")  # options that may have several rows
GUESSED = "?"  # in `Infer_Shape`

# In `Type_Group`: the unnamed group, whose lists pair up by position as in IR JSON.
PAIRED = "*"
# A cell that holds only one of these is empty.
BLANKS = ("", "-", "--", "/", "\\", "—", "——", "–", "－", "／", "无", "N/A", "n/a")
