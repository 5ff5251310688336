"""What prototypes and plugins say. The compiler sees none of these mistakes: macros and strings hide them."""

from __future__ import annotations

import re

from msopgen.checking.codes import CheckCode
from msopgen.diagnostics import Report
from msopgen.readers.cann import dtypes
from msopgen.readers.cann.declared import Declared
from msopgen.syntax.cpp import is_string, string_value
from msopgen.syntax.cpp_file import Call, CppFile

_FRAMEWORKS = {"framework/tf_plugin": "TENSORFLOW", "framework/onnx_plugin": "ONNX", "framework/caffe_plugin": "CAFFE"}
_ONNX_ORIGIN = re.compile(r"[^:]+::[0-9]+::.+")


def check_prototype(prototype: Declared, report: Report) -> None:
    if prototype.end_name not in (None, prototype.op_type):
        message = f"`REG_OP({prototype.op_type})` ends with `OP_END_FACTORY_REG({prototype.end_name})`"
        report.error(CheckCode.OP_TYPE_MISMATCH, message, prototype.end_place, "write the same OpType in both")
    check_dtype_names(prototype, report)


def check_dtype_names(declared: Declared, report: Report) -> None:
    """A prototype's macros ignore the names, so those that the vendor's tool misspells do no harm there."""
    for name, place in (item for port in (*declared.inputs, *declared.outputs) for item in port.unknown_dtypes):
        add = report.warning if name in dtypes.MISSPELT and not declared.is_op_def else report.error
        add(CheckCode.BAD_DECLARATION, f"CANN has no dtype `{name}`", place, dtypes.remedy(name))


def check_plugin(start: Call, file: CppFile, folder: str, report: Report) -> None:
    wanted = _FRAMEWORKS.get(folder)
    for call in file.chain(start):
        if call.name == "FrameworkType" and wanted and call.word() in set(_FRAMEWORKS.values()) - {wanted}:
            message = f"the plugin is for {call.word()}, but only {wanted} models load the library of {folder}"
            report.error(CheckCode.BAD_DECLARATION, message, call.place, f"write `{wanted}`, or move the file")
        elif call.name == "OriginOpType" and call.arguments:
            _check_origins(call, wanted == "ONNX", report)


def _check_origins(call: Call, is_onnx: bool, report: Report) -> None:
    tokens = call.arguments[0]
    remedy = (
        "write it as `<domain>::<opset>::<type>`, such as `ai.onnx::11::Add`" if is_onnx else "write the node's type"
    )
    for index, token in enumerate(tokens):
        # Part of a string that is put together tells nothing.
        before, after = (tokens[at].text if 0 <= at < len(tokens) else "," for at in (index - 1, index + 1))
        if not is_string(token) or before not in "({," or after not in ")},":
            continue
        if not (origin := string_value(token)):
            report.warning(CheckCode.BAD_DECLARATION, "the origin is empty, so no node matches", call.place, remedy)
        elif is_onnx and not _ONNX_ORIGIN.fullmatch(origin):
            report.error(CheckCode.BAD_DECLARATION, f"no ONNX node matches the origin `{origin}`", call.place, remedy)
