"""Load a GraphDef, a MetaGraphDef or a SavedModel, binary or text, with protobuf alone.

Importing TensorFlow takes seconds, and it may be installed only where the model was made. So the few fields that are
read are declared here, with TensorFlow's names and numbers. A test compares them with TensorFlow's own.
"""

from __future__ import annotations

import mmap
import re
from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from msopgen.diagnostics import Place, Report, failure
from msopgen.readers import limits
from msopgen.readers.models import SAVED_MODEL_FILES
from msopgen.readers.models.wire import damaged, mapped, parse_into
from msopgen.readers.tf.specs import NUMBERED
from msopgen.readers.tree import printable
from msopgen.syntax.codes import SyntaxCode
from msopgen.syntax.text import Source, decode

# Each field is `name:number:type`, with `*` if it is repeated. A map is a list of its entries.
FIELDS = {
    "SavedModel": "saved_model_schema_version:1:int64 meta_graphs:2:MetaGraphDef*",
    "MetaGraphDef": "meta_info_def:1:MetaInfoDef graph_def:2:GraphDef saver_def:3:SaverDef",
    "MetaInfoDef": "stripped_op_list:2:OpList",
    "SaverDef": "save_tensor_name:2:string restore_op_name:3:string",
    "GraphDef": "node:1:NodeDef* library:2:FunctionDefLibrary",
    "FunctionDefLibrary": "function:1:FunctionDef*",
    "FunctionDef": "signature:1:OpDef node_def:3:NodeDef* ret:4:RetEntry*",
    "RetEntry": "key:1:string value:2:string",
    "NodeDef": "name:1:string op:2:string input:3:string* attr:5:AttrEntry*",
    "AttrEntry": "key:1:string value:2:AttrValue",
    "AttrValue": "list:1:ListValue s:2:bytes i:3:int64 f:4:float b:5:bool type:6:DataType shape:7:TensorShapeProto "
    "tensor:8:TensorProto placeholder:9:string func:10:NameAttrList",
    "ListValue": "s:2:bytes* i:3:int64* f:4:float* b:5:bool* type:6:DataType* shape:7:TensorShapeProto* "
    "tensor:8:TensorProto* func:9:NameAttrList*",
    "NameAttrList": "name:1:string",
    "TensorProto": "",
    "TensorShapeProto": "dim:2:Dim* unknown_rank:3:bool",
    "Dim": "size:1:int64",
    "OpList": "op:1:OpDef*",
    "OpDef": "name:1:string input_arg:2:ArgDef* output_arg:3:ArgDef* attr:4:AttrDef*",
    "ArgDef": "name:1:string type:3:DataType type_attr:4:string number_attr:5:string type_list_attr:6:string "
    "is_ref:16:bool",
    "AttrDef": "name:1:string type:2:string default_value:3:AttrValue has_minimum:5:bool minimum:6:int64 "
    "allowed_values:7:AttrValue",
}
_DTYPES = ("invalid", *NUMBERED, "float4_e2m1fn")
_REFERENCE = 100  # added to a dtype's number
_KIND = "a TensorFlow GraphDef or SavedModel"
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_WEIGHTS = re.compile(rb'(?m)^[ \t]*tensor_content: ".*"(?=[ \t\r]*$)')


def dtype_word(number: int) -> str | None:
    """As REGISTER_OP spells it."""
    number %= _REFERENCE
    return None if not number else _DTYPES[number] if number < len(_DTYPES) else f"number {number}"


@cache
def _pool() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="msopgen_tensorflow.proto", syntax="proto3")
    dtypes = file.enum_type.add(name="DataType")
    for number, word in enumerate(_DTYPES):
        dtypes.value.add(name=f"DT_{word.upper()}", number=number)
        dtypes.value.add(name=f"DT_{word.upper()}_REF", number=number + _REFERENCE)
    for name, fields in FIELDS.items():
        message = file.message_type.add(name=name)
        for key, tag, kind in (text.split(":") for text in fields.split()):
            label, kind = "LABEL_REPEATED" if "*" in kind else "LABEL_OPTIONAL", kind.rstrip("*")
            field = message.field.add(name=key, number=int(tag), label=label)
            if kind.islower():
                field.type = field.Type.Value(f"TYPE_{kind.upper()}")
            else:
                field.type, field.type_name = field.TYPE_MESSAGE if kind in FIELDS else field.TYPE_ENUM, f".{kind}"
            if name == "AttrValue":
                field.oneof_index = 0
        if name == "AttrValue":
            message.oneof_decl.add(name="value")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


def new(name: str) -> Any:
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(name))()


def load(path: Path, report: Report) -> list[Any]:
    """The MetaGraphDefs of a file, or of a SavedModel's folder. A GraphDef becomes one."""
    path = next((path / name for name in SAVED_MODEL_FILES if (path / name).exists()), path) if path.is_dir() else path
    model = new("SavedModel")
    with mapped(path, _KIND) as data:
        # The content decides, since `tf.io.write_graph` writes text whatever the file is called.
        if _BINARY.search(data[:1024]) and data[:2] not in (b"\xff\xfe", b"\xfe\xff"):
            is_meta = path.suffix.lower() == ".meta"
            parse_into(
                _root(model, is_saved=data[0] == 0x08 or path.stem == "saved_model", is_meta=is_meta), data, path
            )
        else:
            _parse_text(model, data, path, report)
    graphs = [meta.graph_def for meta in model.meta_graphs]
    if not any(graph.node or graph.library.function for graph in graphs):
        raise damaged(path, _KIND)
    return list(model.meta_graphs)


def _root(model: Any, *, is_saved: bool, is_meta: bool) -> Any:
    return model if is_saved else model.meta_graphs.add() if is_meta else model.meta_graphs.add().graph_def


def _parse_text(model: Any, data: mmap.mmap, path: Path, report: Report) -> None:
    from google.protobuf import text_format

    place = Place(str(path))
    if len(content := _WEIGHTS.sub(b"", data)) > limits.FILE_BYTES:
        message = f"without its weights the text is larger than {limits.FILE_BYTES // limits.MIB} MiB"
        raise limits.exceeded(message, place, "save the model in binary form")
    decoded, style = decode(content)
    style.warn_if_guessed(place, report)
    text = Source(str(path), decoded).text
    first = re.search(r"(?m)^\s*(?:(meta_graphs)|(graph_def)|node|library)\b", text)
    root = _root(model, is_saved=bool(first and first[1]), is_meta=bool(first and first[2]))
    try:
        text_format.Merge(text, root, allow_unknown_field=True)
    except RecursionError:
        raise limits.too_deep(place) from None
    except (text_format.ParseError, ValueError) as error:
        if not first:
            raise damaged(path, _KIND) from None
        line, column = (error.GetLine(), error.GetColumn()) if isinstance(error, text_format.ParseError) else (0, 0)
        reason = printable(re.sub(r"^\d+(:\d+)? : ('.*': )?", "", str(error)).rstrip("."), 100)
        message, help = f"this is not protobuf's text form: {reason}", "correct it, or export the model again"
        raise failure(SyntaxCode.BAD_SYNTAX, message, Place(str(path), line, column), help) from None
