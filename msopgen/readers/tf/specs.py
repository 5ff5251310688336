"""The grammar of the strings given to `Input`, `Output` and `Attr`.

It takes all that TensorFlow takes. A spec that TensorFlow refuses is read, with a warning, where its intent is plain.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from msopgen.diagnostics import Report, did_you_mean
from msopgen.model.dtypes import DType
from msopgen.readers import limits, scalars, type_names
from msopgen.readers.codes import ReadCode
from msopgen.readers.tree import Invalid, Node, quoted
from msopgen.syntax.cpp import unescape

# A name's position, from 1, is its value in TensorFlow's enumeration.
NUMBERED = (
    "float", "double", "int32", "uint8", "int16", "int8", "string", "complex64", "int64", "bool", "qint8", "quint8",
    "qint32", "bfloat16", "qint16", "quint16", "uint16", "complex128", "half", "resource", "variant", "uint32",
    "uint64", "float8_e5m2", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2fnuz", "int4",
    "uint4", "int2", "uint2",
)  # fmt: skip
DTYPE_WORDS = (*NUMBERED, "float16", "float32", "float64")
_ONLY_IN_TF = ("float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2fnuz", "uint4")
_NUMBERS = (
    "float double int32 uint8 int16 int8 complex64 int64 qint8 quint8 qint32 bfloat16 qint16 quint16 uint16 complex128 "
    "half uint32 uint64"
)
_REALS = "float double int32 uint8 int16 int8 int64 bfloat16 uint16 half uint32 uint64"
CLASSES = {
    **dict.fromkeys(("numbertype", "numerictype"), _NUMBERS),
    **dict.fromkeys(("realnumbertype", "realnumerictype"), _REALS),
    "quantizedtype": "qint8 quint8 qint32 qint16 quint16",
}
_BASES = ("string", "int", "float", "bool", "type", "shape", "tensor", "func")
_STRICT_DEFAULTS = {
    "int": r"[-+]?[0-9]+",
    "float": r"[-+]?([0-9.]+([eE][-+]?[0-9]+)?|(?i:inf|infinity|nan))",
    "bool": r"[Tt]rue|[Ff]alse|[01]",
    "type": r"DT_\w+",
}
_PART = re.compile(
    r"""(?P<string>"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|[‘’][^‘’]*[‘’]|[“”][^“”]*[“”])
    | (?P<word>[-+]?[\w.]+(?:(?<=[0-9.][eE])[-+]\w+)?) | (?P<mark>[<>]=|\S)""",
    re.VERBOSE | re.DOTALL,
)
_ARG_FORMS = "write `x: float`, `x: T`, `x: N * T` or `x: Ref(T)`"
_ATTR_FORMS = "write `name: type`, then `>= minimum` and `= default` if needed, as in `k: int >= 1 = 3`"


@dataclass(frozen=True)
class Arg:
    name: str
    type: str  # a dtype, or the name of an attribute
    count: str | None
    ref: bool
    spec: Node


@dataclass(frozen=True)
class Attr:
    name: str
    base: str
    is_list: bool
    allowed: tuple[str | DType, ...]
    minimum: int | None
    default: object
    spec: Node
    example: object = None  # a value from a model, for one with no default

    @property
    def kind(self) -> str:
        """As a definition spells it."""
        item = "list_int" if self.base == "shape" else self.base
        return f"list_{item}" if self.is_list else item


def dtype_named(word: str, spec: Node, report: Report) -> DType:
    if word in _ONLY_IN_TF:
        raise Invalid(ReadCode.NOT_IN_CANN, f"CANN has no dtype `{word}`", spec.place, "use another dtype")
    dtype = type_names.dtype(spec.holding(word))
    if word not in DTYPE_WORDS:
        _repaired(word, dtype.value, spec, report)
    return dtype


def _repaired(written: str, meant: str, spec: Node, report: Report) -> None:
    message = f"TensorFlow would refuse {quoted(written)} in {spec.describe()}; it is read as {quoted(meant)}"
    report.warning(ReadCode.REPAIRED, message, spec.place, "correct it if the file is also compiled")


def parse_arg(spec: Node, report: Report) -> Arg:
    parser = _Parser(spec, _ARG_FORMS, report)
    name = parser.name()
    ref = parser.accept("Ref", "(")
    count, type_word = None, parser.word("a dtype or a type attribute")
    if parser.accept("*"):
        count, type_word = type_word, parser.word("a dtype or a type attribute")
    if ref:
        parser.expect(")")
    parser.expect("")
    return Arg(name, type_word, count, ref, spec)


def parse_attr(spec: Node, report: Report) -> Attr:
    parser = _Parser(spec, _ATTR_FORMS, report)
    name = parser.name()
    if name in DTYPE_WORDS:
        message = f"an attribute cannot be named like the dtype `{name}`"
        raise Invalid(ReadCode.BAD_SPEC, message, spec.place, "rename it")
    is_list = parser.accept("list", "(")
    base, allowed = parser.base()
    if base == "func":
        message = f"attribute `{name}` is a function, and CANN cannot hand one to a kernel"
        raise Invalid(ReadCode.NOT_IN_CANN, message, spec.place, "an operator that calls a subgraph needs no kernel")
    if is_list:
        parser.expect(")")
    minimum = None
    if (is_list or base == "int") and parser.accept(">="):
        minimum = scalars.integer(spec.holding(parser.word("a whole number")))
    default = parser.default(name, base, is_list) if parser.accept("=") else None
    parser.expect("")
    return Attr(name, base, is_list, allowed, minimum, default, spec)


class _Parser:
    def __init__(self, spec: Node, forms: str, report: Report) -> None:
        self.spec, self.forms, self.report = spec, forms, report
        text = str(spec.value)
        if len(text) > limits.SPEC_LENGTH:
            message = f"this spec is longer than {limits.SPEC_LENGTH:,} characters"
            raise Invalid(ReadCode.INPUT_LIMIT, message, spec.place, "shorten it")
        parts = ((m.lastgroup, m[0] if m.lastgroup == "string" else scalars.tidy(m[0])) for m in _PART.finditer(text))
        self.parts = [part for part in parts if part[1]] + [("end", "")] * 2
        self.position = 0

    @property
    def kind(self) -> str | None:
        return self.parts[self.position][0]

    def unexpected(self, wanted: str) -> Invalid:
        text = self.parts[self.position][1]
        message = f"in {self.spec.describe()}: expected {wanted}, found {quoted(text) if text else 'the end'}"
        return Invalid(ReadCode.BAD_SPEC, message, self.spec.place, self.forms)

    def accept(self, *texts: str) -> bool:
        found = tuple(text for _, text in self.parts[self.position : self.position + len(texts)]) == texts
        self.position += len(texts) * found
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.unexpected(f"`{text}`" if text else "the end")

    def take(self, kind: str, wanted: str) -> str:
        if self.kind != kind:
            raise self.unexpected(wanted)
        self.position += 1
        return self.parts[self.position - 1][1]

    def word(self, wanted: str) -> str:
        return self.take("word", wanted)

    def string(self) -> str:
        return unescape(self.take("string", "a string in quotes")[1:-1])

    def name(self) -> str:
        name = self.word("a name")
        self.expect(":")
        return name

    def base(self) -> tuple[str, tuple[str | DType, ...]]:
        if self.accept("{"):
            is_enum = self.kind == "string"
            members: list[str | DType] = []
            while not members or not self.accept("}"):
                members += [self.string()] if is_enum else self.dtypes(self.word("a dtype or a string in quotes"))
                if not self.accept(","):
                    self.expect("}")
                    break
            return "string" if is_enum else "type", tuple(dict.fromkeys(members))
        word = self.word("a type")
        if word.lower() in CLASSES:
            return "type", tuple(self.dtypes(word))
        if word.lower() in _BASES:
            return word.lower(), ()
        if (kind := type_names.kind_named(word)) and not kind.is_list:
            _repaired(word, kind.value, self.spec, self.report)
            return kind.value, ()
        help = did_you_mean(word, [*_BASES, *CLASSES])
        if kind or word == "list":
            help = "write a list as in `list(int)`, and a list of lists of ints as `list(shape)`"
        message = f"in {self.spec.describe()}: unknown attribute type {quoted(word)}"
        raise Invalid(ReadCode.UNKNOWN_ATTR_TYPE, message, self.spec.place, help)

    def dtypes(self, word: str) -> list[DType]:
        return [dtype_named(member, self.spec, self.report) for member in CLASSES.get(word.lower(), word).split()]

    def default(self, name: str, base: str, is_list: bool) -> object:
        if not is_list:
            return self.value(name, base)
        self.expect("[")
        items = []
        while not self.accept("]"):
            items.append(self.value(name, base))
            if not self.accept(","):
                self.expect("]")
                break
        return items

    def value(self, name: str, base: str) -> object:
        if base == "tensor":
            message = f"attribute `{name}` is a tensor, and CANN gives a kernel only a tensor's dtype and shape"
            raise Invalid(ReadCode.NOT_IN_CANN, message, self.spec.place, "make it an input, or a list of numbers")
        if base in ("string", "shape"):
            return self.string() if base == "string" else self.shape()
        text = self.word(f"a value of type `{base}`")
        if base == "type" and re.fullmatch("[0-9]{1,2}", text) and 1 <= int(text) <= len(NUMBERED):
            return NUMBERED[int(text) - 1]
        if not re.fullmatch(_STRICT_DEFAULTS[base], text):
            parse = {"int": scalars.integer, "float": scalars.real, "bool": scalars.flag, "type": type_names.dtype}
            meant = parse[base](self.spec.holding(text))
            written, text = text, meant.value if isinstance(meant, DType) else str(meant).lower()
            _repaired(written, text, self.spec, self.report)
        return text

    def shape(self) -> list[object]:
        """A `TensorShapeProto` in protobuf's text form. CANN writes an unknown rank as `[-2]`."""
        self.forms = "write `{}`, `{ unknown_rank: true }` or `{ dim { size: 2 } dim { size: -1 } }`"
        dims: list[object] = []
        unknown = False
        self.expect("{")
        while not self.accept("}"):
            if self.accept("unknown_rank", ":"):
                unknown = scalars.flag(self.spec.holding(self.word("true or false")))
            else:
                self.expect("dim")
                self.accept(":")
                dims.append(self.dim())
            self.accept(",")
        return [-2] if unknown else dims

    def dim(self) -> str:
        size = "0"
        self.expect("{")
        while not self.accept("}"):
            if self.accept("name", ":"):
                self.string()
            else:
                self.expect("size")
                self.expect(":")
                size = self.word("a whole number")
            self.accept(",")
        return size
