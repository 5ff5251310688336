"""What the reader of each kind of model offers."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from msopgen.diagnostics import Place, Report, failure
from msopgen.model.settings import Framework
from msopgen.readers.codes import ReadCode
from msopgen.readers.tree import Draft

_READERS = {Framework.ONNX: ("onnx.drafts", "onnx"), Framework.TF: ("tf.model_drafts", "protobuf")}


class NodeType(NamedTuple):
    """TensorFlow has neither domains nor opsets."""

    name: str
    domain: str | None = None
    opset: int | None = None
    is_standard: bool = False  # the framework itself defines it
    is_function: bool = False  # the model holds its body

    @property
    def key(self) -> str:
        return f"{self.domain}::{self.name}" if self.domain else self.name


class Wanted(NamedTuple):
    names: Sequence[str] = ()
    elsewhere: bool = False  # other files are read too, and may have them


class Reader(Protocol):
    """Both raise MsopgenError."""

    def count_nodes(self, path: Path, report: Report) -> dict[NodeType, int]: ...

    def model_drafts(self, path: Path, wanted: Wanted, report: Report) -> list[Draft]: ...


def reader_of(framework: Framework, path: Path) -> Reader:
    module, package = _READERS[framework]
    try:
        return cast(Reader, import_module(f"msopgen.readers.{module}"))
    except ImportError as error:
        message = f"reading this model needs the `{package}` package: {error}"
        help = f"install it with `pip install {package}`, or install msopgen with its `onnx` extra"
        raise failure(ReadCode.MISSING_READER, message, Place(str(path)), help) from None
