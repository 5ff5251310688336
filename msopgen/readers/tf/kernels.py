"""The dtypes that `REGISTER_KERNEL_BUILDER` lines give a type attribute."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Report
from msopgen.model.dtypes import DType
from msopgen.readers.cpp.preprocessor import preprocess
from msopgen.readers.source import read_source
from msopgen.readers.tf.signature import Seen
from msopgen.syntax.text import Source

_BUILDER = "REGISTER_KERNEL_BUILDER"
_MOST_FILES = 200
_SUFFIXES = (".cc", ".cpp", ".cxx", ".cu")
_CPP_NAMES = {
    "float": "float32", "double": "float64", "half": "float16", "int": "int32", "long long": "int64", "long": "int64",
    "short": "int16", "unsigned char": "uint8", "tstring": "string", "ResourceHandle": "resource",
    "Variant": "variant", "complex < float >": "complex64", "complex < double >": "complex128",
}  # fmt: skip
_BUT_INT32 = "uint64 int64 uint32 uint16 int16 uint8 int8"
_FLOATS = "half bfloat16 float double"
_COMPLEX = "complex64 complex128"
_POD = f"{_BUT_INT32} int32 {_FLOATS} {_COMPLEX} bool"
# What each `TF_CALL_…` of TensorFlow's register_types.h calls its argument with.
_CALLS = {
    **{name: name for name in f"{_POD} tstring string qint8 quint8 qint16 quint16 qint32".split()},
    "resource": "ResourceHandle",
    "variant": "Variant",
    "INTEGRAL_TYPES_NO_INT32": _BUT_INT32,
    "INTEGRAL_TYPES": f"{_BUT_INT32} int32",
    "FLOAT_TYPES": _FLOATS,
    "REAL_NUMBER_TYPES": f"{_BUT_INT32} int32 {_FLOATS}",
    "REAL_NUMBER_TYPES_NO_BFLOAT16": f"{_BUT_INT32} int32 half float double",
    "REAL_NUMBER_TYPES_NO_INT32": f"{_BUT_INT32} {_FLOATS}",
    "COMPLEX_TYPES": _COMPLEX,
    "NUMBER_TYPES": f"{_BUT_INT32} int32 {_FLOATS} {_COMPLEX}",
    "NUMBER_TYPES_NO_INT32": f"{_BUT_INT32} {_FLOATS} {_COMPLEX}",
    "POD_TYPES": _POD,
    "POD_STRING_TYPES": f"{_POD} tstring",
    "ALL_TYPES": f"{_POD} tstring",  # and two kinds of handle, which no kernel of a user's means to compute on
    "GPU_NUMBER_TYPES": _FLOATS,
    "GPU_NUMBER_TYPES_NO_HALF": "float double",
    "GPU_ALL_TYPES": f"{_FLOATS} {_COMPLEX} bool",
    "QUANTIZED_TYPES": "qint8 quint8 qint32",
}
_MACROS = {f"TF_CALL_{name}(m)": " ".join(f"m({kind})" for kind in kinds.split()) for name, kinds in _CALLS.items()}
_CONSTRAINT = re.compile(r'TypeConstraint (?:< ([^"]*) > \( "(\w+)"|\( "(\w+)" , ([^)]*))')


class KernelTypes:
    """Kernels are looked for in the file, in the others of its folder, and in a `kernels` folder in or beside that."""

    def __init__(self, source: Source, defines: Mapping[str, str]) -> None:
        self._source, self._defines = source, defines
        self._codes: dict[str, str] = {}

    def has(self, op_name: str) -> bool:
        return any(re.search(rf'\bName\(\s*"{re.escape(op_name)}"', source.text) for source in self._sources)

    def seen(self, op_name: str, attr: str) -> Seen | None:
        """None if no kernel is found. A kernel for any dtype, or one that cannot be followed, leaves the list open."""
        dtypes, is_whole = list[DType](), True
        for source in (source for source in self._sources if f'"{op_name}"' in source.text):
            code = self._code(source)
            named = rf'{_BUILDER} \( (?:[\w: ]* )?Name \( "{re.escape(op_name)}" \)((?:(?!{_BUILDER})[^;])*)'
            builders = re.findall(named, code)
            is_whole &= not _hides_builders(source, code)
            for builder in builders:
                found = [word for match in _CONSTRAINT.findall(builder) for word in _constrained(match, attr, code)]
                is_whole &= bool(found) and None not in found
                dtypes += filter(None, found)
        return Seen(list(dict.fromkeys(dtypes)), "its kernels", is_whole) if dtypes else None

    @cached_property
    def _sources(self) -> list[Source]:
        path = Path(self._source.name).absolute()
        folders = dict.fromkeys((path.parent, path.parent / "kernels", path.parent.parent / "kernels"))
        sources = [self._source]
        for folder in folders:
            with suppress(OSError):
                others = [other for other in sorted(folder.iterdir()) if other.suffix in _SUFFIXES and other != path]
                for other in others if len(others) <= _MOST_FILES else ():
                    with suppress(MsopgenError):
                        sources += [read_source(other, Report())] if other.is_file() else []
        return [source for source in sources if _BUILDER in source.text]

    def _code(self, source: Source) -> str:
        """Its tokens with a space between them. A GPU's kernels tell what the operator means as well as a CPU's."""
        if source.name not in self._codes:
            self._codes[source.name] = ""
            with suppress(MsopgenError):
                tokens, _ = preprocess(source, {"GOOGLE_CUDA": "1", **_MACROS, **self._defines})
                self._codes[source.name] = " ".join(token.text for token in tokens).replace(">>", "> >")
        return self._codes[source.name]


def _hides_builders(source: Source, code: str) -> bool:
    """Whether a macro that registers kernels is handed to one that is not known here."""
    registering = re.findall(rf"#\s*define\s+(\w+)\((?:.*\\\n)*.*{_BUILDER}", source.text)
    return not code or any(re.search(rf"[(,] {name} [,)]", code) for name in registering)


def _constrained(match: tuple[str, ...], attr: str, code: str) -> Iterator[DType | None]:
    kind, templated, plain, listed = match
    if templated == attr:
        yield _dtype(kind, code)
    elif plain == attr:
        yield from (_dtype(word.lower(), code) for word in re.findall(r"DT_(\w+)", listed) or ["?"])


def _dtype(kind: str, code: str) -> DType | None:
    name = re.sub(r"\w* ?(::|: :) ", "", kind).strip()
    for pattern in (rf"using {re.escape(name)} = ([^;]+) ;", rf"typedef ([^;]+) {re.escape(name)} ;"):
        if alias := re.search(pattern, code):
            return _dtype(alias[1], "")
    name = _CPP_NAMES.get(name, name.removesuffix("_t"))
    return next((dtype for dtype in DType if dtype.value == name), None)
