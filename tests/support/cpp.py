"""Compile C++ against the stand-in headers, and run a project's prototypes and plugins.

graph = Graph(project, tmp_path)
graph.infer("Add", {"x": Desc((2, 1)), "y": Desc((3,))}).outputs["z"] == Desc((2, 3))
graph.parse_onnx_node(model.graph.node[0], opset=1).attrs == {"alpha": 2.0}
"""

import json
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

from msopgen.host.graph import script
from msopgen.host.graph.script import Desc as Desc
from msopgen.locations import COMMON, STANDIN
from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind

GRAPH_INCLUDE = STANDIN / "graph"
STRICT = ("-std=c++11", "-Wall", "-Wextra", "-Werror")

DTYPE_NUMBERS = {dtype: dtype.code for dtype in DType}
_FRAMEWORKS = {"caffe": 0, "tf": 3, "onnx": 5}


def compile_cpp(*arguments, includes=(GRAPH_INCLUDE,)):
    """Run g++ with every warning an error."""
    command = ["g++", *STRICT, *(f"-I{folder}" for folder in includes), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[:6000]


def build_program(sources, folder, *flags, includes=(GRAPH_INCLUDE,)):
    """One executable from sources joined into one unit, which spares parsing the headers for each."""
    unit = Path(folder, "joined.cc")
    unit.write_text("".join(f'#include "{source}"\n' for source in sources))
    compile_cpp(unit, "-o", unit.with_suffix(""), *flags, includes=includes)
    return unit.with_suffix("")


def graph_sources(project):
    return [*sorted(project.glob("op_proto/*.cc")), *sorted(project.glob("framework/*_plugin/*.cc"))]


class Empty(NamedTuple):
    """An empty list attribute, whose kind its items cannot show."""

    kind: AttrKind


class Graph:
    """The prototypes and plugins of a project in the classic layout, built into `folder`."""

    def __init__(self, project, folder, *flags):
        driver = Path(__file__).with_name("graph_driver.cc")
        self.program = build_program([*graph_sources(Path(project)), driver], folder, f"-I{COMMON}", *flags)

    def infer(self, op_type, inputs, attrs=None, outputs=None):
        """Verify and infer. `outputs` sizes dynamic outputs, or declares dtypes."""
        ports = script.ports("input", inputs) + script.ports("output", outputs or {})
        return self._run(["create", op_type], *_attrs(attrs or {}), *ports, ["infer", ""])

    def parse(self, framework, origin, attrs, inputs=None):
        """Map a source operator with these attributes. Given `inputs`, go on to inference."""
        inference = [] if inputs is None else [*script.ports("input", inputs), ["infer", ""]]
        return self._run(*_attrs(attrs), ["parse", origin, _FRAMEWORKS[framework]], *inference)

    def parse_onnx(self, origin, input_names, output_names, attrs=None, inputs=None):
        """`origin` is `domain::opset::name`. Each attribute's ONNX type follows from its Python type."""
        fields = {"name": "node", "input": list(input_names), "output": list(output_names)}
        if attrs:
            fields["attribute"] = json.dumps({"attribute": [_onnx_attr(*item) for item in attrs.items()]}, indent=2)
        return self.parse("onnx", origin, {key: value for key, value in fields.items() if value}, inputs)

    def parse_onnx_node(self, node, opset, inputs=None):
        """An `onnx.NodeProto`, in a model that imports its domain at `opset`."""
        from onnx.helper import get_attribute_value

        attrs = {attr.name: get_attribute_value(attr) for attr in node.attribute}
        origin = f"{node.domain or 'ai.onnx'}::{opset}::{node.op_type}"
        return self.parse_onnx(origin, node.input, node.output, attrs, inputs)

    def _run(self, *commands):
        (node,), ending = script.run(self.program, [*commands, ["print", ""]], 60)
        assert ending.status == 0, ending.printed
        # These only repeat other attributes.
        return node._replace(attrs={k: v for k, v in node.attrs.items() if not k.startswith("msopgen_flat_")})


def _attrs(attrs):
    return [[_kind(value), name, [] if isinstance(value, Empty) else value] for name, value in attrs.items()]


def _kind(value):
    if isinstance(value, Empty):
        return value.kind.value
    if isinstance(value, list):
        return "list_" + _kind(value[0])
    return {bool: "bool", int: "int", float: "float", str: "string", DType: "type"}[type(value)]


def _onnx_attr(name, value):
    """As CANN's parser writes an attribute: with no key for a zero or empty value."""
    first = value[0] if isinstance(value, list) and value else value
    number, key = (1, "f") if isinstance(first, float) else (3, "s") if isinstance(first, str | bytes) else (2, "i")
    if isinstance(value, list):
        number, key = number + 5, {"f": "floats", "i": "ints", "s": "strings"}[key]
        written = [item.decode() if isinstance(item, bytes) else item for item in value]
    elif key == "f":
        (rounded,) = struct.unpack("f", struct.pack("f", value))
        written = f"{rounded:g}" if len(f"{rounded:g}") <= 9 else rounded
    elif key == "s":
        escapes = {ord(char): "\\" + letter for char, letter in zip("\n\r\t\"'\\", "nrt\"'\\", strict=True)}
        data = value if isinstance(value, bytes) else value.encode()
        written = "".join(escapes.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in data)
    else:
        written = int(value)
    return {"name": name, "type": number, **({key: written} if value else {})}
