"""What prototypes and plugins say. The compiler sees none of these mistakes: macros and strings hide them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import Attr, Port, Signature
from msopgen.diagnostics import Report, did_you_mean
from msopgen.model.dtypes import DType
from msopgen.model.operator import Presence
from msopgen.spelling import ge
from msopgen.syntax.cpp import Token, is_string, string_value
from msopgen.syntax.cpp_file import Call, CppFile

_PORT = re.compile(r"(?:(OPTIONAL|DYNAMIC)_)?(INPUT|OUTPUT)")
_DTYPES = {ge.dtype(dtype): dtype for dtype in DType}
# The vendor's tool writes these, and no header defines them.
_MISSPELT = {"DT_FLOAT32": DType.FLOAT32, "DT_HALF": DType.FLOAT16, "DT_Bfp16": DType.BFLOAT16}
_FRAMEWORKS = {"framework/tf_plugin": "TENSORFLOW", "framework/onnx_plugin": "ONNX", "framework/caffe_plugin": "CAFFE"}
_ONNX_ORIGIN = re.compile(r"[^:]+::[0-9]+::.+")


def _named(*names: str) -> frozenset[DType]:
    return frozenset(map(DType, " ".join(names).split()))


_SIGNED, _UNSIGNED = "int8 int16 int32 int64", "uint8 uint16 uint32 uint64"
_FLOATS, _COMPLEX = "float16 bfloat16 float32 float64", "complex32 complex64 complex128"
_REAL, _QUANTIZED = f"{_SIGNED} {_UNSIGNED} {_FLOATS}", "qint8 qint16 qint32 quint8 quint16"
# `TensorType::X()`. These are CANN's sets, which differ from TensorFlow's of the same names.
_CLASSES = {
    "SignedDataType": _named(_SIGNED),
    "UnsignedDataType": _named(_UNSIGNED),
    "IntegerDataType": _named(_SIGNED, _UNSIGNED),
    "IndexNumberType": _named("int32 int64"),
    "FLOAT": _named("float16 bfloat16 float32"),
    "FloatingDataType": _named("float16 float32 float64"),
    "ComplexDataType": _named(_COMPLEX),
    "QuantifiedType": _named(_QUANTIZED),
    "RealNumberType": _named(_REAL),
    "UnaryDataType": _named(_FLOATS, _COMPLEX),
    "NumberType": _named(_REAL, _COMPLEX, "qint8 qint32 quint8"),
    "BasicType": _named(_REAL, _COMPLEX, _QUANTIZED),
    "OrdinaryType": _named(_REAL, _COMPLEX, "bool"),
    "ALL": _named(_REAL, _COMPLEX, _QUANTIZED, "bool string resource"),
}


def read_prototype(start: Call, file: CppFile, report: Report) -> Signature | None:
    """None if the chain cannot be followed to its end, or has a macro of the user's own in it."""
    chain = list(file.chain(start))
    if not chain or chain[-1].name != "OP_END_FACTORY_REG":
        return None
    if chain[-1].word() != start.word():
        message = f"`REG_OP({start.word()})` ends with `OP_END_FACTORY_REG({chain[-1].word()})`"
        report.error(CheckCode.OP_TYPE_MISMATCH, message, chain[-1].place, "write the same OpType in both")
    aliases = {call.word(): call for call in chain if call.name == "DATATYPE"}
    signature = Signature()
    for call in chain[:-1]:
        if match := _PORT.fullmatch(call.name):
            stated = aliases.get(call.word(1).strip('"'), call)
            dtypes = _dtypes(stated, [token for argument in stated.arguments[1:] for token in argument], report)
            side = signature.side(match[2].lower())
            side.append(
                Port(len(side), call.word(), Presence[match[1] or "REQUIRED"], dtypes, call.place, stated.place)
            )
        elif call.name in ("ATTR", "REQUIRED_ATTR"):
            signature.attrs[call.word()] = Attr(call.word(1), call.place)
        elif call.name not in ("DATATYPE", "GRAPH", "DYNAMIC_GRAPH"):
            return None
    return signature


def _dtypes(call: Call, tokens: Sequence[Token], report: Report) -> frozenset[DType] | None:
    dtypes: set[DType] = set()
    understood = True
    for name in (token.text for token in tokens if token.kind == "name"):
        if name in _DTYPES or name in _CLASSES:
            dtypes |= _CLASSES.get(name) or {_DTYPES[name]}
        elif name in _MISSPELT:
            dtypes.add(_MISSPELT[name])
            remedy = f"write `{ge.dtype(_MISSPELT[name])}`"
            report.warning(CheckCode.BAD_DECLARATION, f"CANN has no dtype `{name}`", call.place, remedy)
        elif name not in ("ge", "TensorType", "ListTensorType"):
            understood = False
            if name.startswith("DT_") and name != "DT_UNDEFINED":
                message = f"CANN has no dtype `{name}`"
                report.error(CheckCode.BAD_DECLARATION, message, call.place, did_you_mean(name, _DTYPES))
    return frozenset(dtypes) if understood and dtypes else None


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
