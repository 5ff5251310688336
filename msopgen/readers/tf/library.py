"""What a shape function calls besides its context: statuses, tensors, formats, and the common functions."""

from __future__ import annotations

import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.interpreter import Return
from msopgen.readers.cpp.memory import OPAQUE, Braces, Cursor, Scope, Slot, Unsure
from msopgen.readers.shapes.symbolic import FAILED, OK, Context, Status
from msopgen.readers.shapes.terms import UNKNOWN, UNSET, Term, make, sort_of
from msopgen.readers.tf import common, open3d
from msopgen.readers.tf.context import InferenceContext, Tensor

_NAMESPACES = re.compile(r"(?:(?:|tensorflow|tf|tsl|absl|shape_inference|InferenceContext|Padding|TensorFormat)::)*")
_CONSTANTS = {
    **{"kUnknownDim": -1, "kUnknownRank": -1, "FORMAT_NHWC": "NHWC", "FORMAT_NCHW": "NCHW"},
    **{"FORMAT_NCHW_VECT_C": "NCHW_VECT_C", "SAME": "SAME", "VALID": "VALID", "EXPLICIT": "EXPLICIT"},
}
_FORMATS = {"NHWC": "NHWC", "NCHW": "NCHW", "NDHWC": "NHWC", "NCDHW": "NCHW", "NCHW_VECT_C": "NCHW_VECT_C"}
_SUCCESS = ("OkStatus", "Status::OK", "TFOkStatus", "TF_STATUS_OK", "TFRAOkStatus")
_FAILURE = re.compile(
    r"(?:errors::)?(?:InvalidArgument|Internal|Unimplemented|FailedPrecondition|OutOfRange|NotFound|Unknown)(?:Error)?"
)
_HARMLESS = re.compile(
    r"(?:strings::)?Str(?:Cat|Format|Join)|(?:TF_)?D?CHECK(?:_[A-Z]{2})?|V?LOG|DataTypeString|printf|assert"
)
_EMPTY = {"ShapeHandle": UNKNOWN, "DimensionHandle": -1, "DimensionOrConstant": -1, "Status": OK}
_STATIC = ("Rank", "RankKnown", "Value", "ValueKnown", "DimKnownRank")


@dataclass(frozen=True)
class _View:
    """What `flat()` and its like return."""

    tensor: Tensor


@dataclass(frozen=True)
class _Common:
    name: str


class Library(InferenceContext):
    def named(self, name: Tree, scope: Scope) -> Any:
        # TensorFlow keeps this one beside its operator, and others copy it. Its search for the -1 cannot be followed.
        return _Common(name.text) if name.text == "SetOutputShapeForReshape" else super().named(name, scope)

    def outer_name(self, name: Tree) -> Any:
        word = _NAMESPACES.sub("", name.text, 1)
        if word in _SUCCESS:
            return OK
        return _Common(word) if word in common.FUNCTIONS else _CONSTANTS.get(word, OPAQUE)

    def outer_call(self, name: Tree, arguments: Sequence[Tree], scope: Scope) -> Any:
        word = _NAMESPACES.sub("", name.text, 1)
        if word in ("TF_RETURN_IF_ERROR", "TF_RETURN_WITH_CONTEXT_IF_ERROR", "RETURN_IF_ERROR") and arguments:
            if not self.succeeds(self.value(arguments[0], scope)):
                raise Return(FAILED)
            return None
        if word in _SUCCESS or word == "Status" or _FAILURE.fullmatch(word):
            return FAILED if _FAILURE.fullmatch(word) or arguments else OK
        if word in open3d.NAMES and "open3d" in self.index.words:
            return open3d.call(self, word, arguments, scope)
        if _HARMLESS.fullmatch(word):
            return OPAQUE
        if word in common.FUNCTIONS:
            return self.invoke(_Common(word), arguments, scope)
        if word in _STATIC and name.text.endswith(f"InferenceContext::{word}"):
            return self.plain(word, [self.value(argument, scope) for argument in arguments])
        mark = self.memory.mark()
        if (result := self.helper(word, name, [self.value(item, scope) for item in arguments], scope)) is not None:
            return result
        self.memory.undo(mark)
        return super().outer_call(name, arguments, scope)

    def helper(self, word: str, name: Tree, values: list[Any], scope: Scope) -> Any:
        match word, values:
            case "TF_PREDICT_TRUE" | "TF_PREDICT_FALSE" | "DimensionOrConstant" | "internal::SubtleMustCopy", [value]:
                return value
            case "std::find", [Cursor() as begin, Cursor() as end, item]:
                return self.search(begin, end, item)
            case "StatusOf", [result]:
                return OK if sort_of(result) else result
            case "FastBoundsCheck", [value, limit]:
                return make("and", make(">=", value, 0), make("<", value, limit))
            case "errors::IsNotFound" | "IsNotFound", [Status(bool(ok))]:
                return not ok
            case "FormatFromString", [text, Slot() as out]:
                found = next((own for given, own in _FORMATS.items() if self.decide(make("==", text, given))), None)
                self.store(out, found or OPAQUE)
                return found is not None
            case "GetTensorDimsFromSpatialDims", [int(spatial), str(layout)]:
                return spatial + (3 if layout == "NCHW_VECT_C" else 2)
            case "GetTensorFeatureDimIndex", [rank, str(layout)]:
                return make("-", rank, 1) if layout == "NHWC" else 1
            case "GetTensorDimIndex", [str(layout), int(letter)] if name.parts:
                return _axis(layout, letter, self.value(name.parts[0], scope))
            case "GetTensorDim", [items, str(layout), int(letter)] if isinstance(rank := self.length(items), int):
                return self.item(items, _axis(layout, letter, rank - 2) if layout != "NCHW_VECT_C" else OPAQUE)
            case "MakeShapeFromFormat", [str(layout), batch, Braces() as spatial, channels, Slot() as out, _]:
                shapes = {"NHWC": (batch, *spatial, channels), "NCHW": (batch, channels, *spatial)}
                self.store(out, self.shape(shapes[layout]) if layout in shapes else UNKNOWN)
                return OK
            case "GetWindowedOutputSizeFromDims", [Context(), size, window, stride, padding, Slot() as out]:
                self.store(out, self.windowed(self.size(size), self.size(window), stride, padding))
                return Status(make(">", stride, 0))
            case "GetWindowedOutputSizeVerbose", [size, window, rate, stride, padding, Slot() as out, Slot(), Slot()]:
                dilated = make("+", make("*", make("-", window, 1), rate), 1)
                self.store(out, self.windowed(size, dilated, stride, padding))
                for pad in values[-2:]:
                    self.store(pad, OPAQUE)
                return Status(make(">", stride, 0))
        return None

    def windowed(self, size: Any, window: Any, stride: Any, padding: Any) -> Any:
        if -1 in (size, window):
            return -1
        if self.decide(make("==", padding, "EXPLICIT")):
            return OPAQUE
        valid = make("+", make("//", make("-", size, window), stride), 1)
        return make("if", self.facts.resolve(make("==", padding, "SAME")), make("ceil", make("/", size, stride)), valid)

    def discard(self, value: Any) -> None:
        """Code that ignores a check goes on as if it had passed, and is right only then."""
        if isinstance(value, Status) and isinstance(value.ok, Term) and not self.succeeds(value):
            raise Return(FAILED)

    def invoke(self, function: Any, arguments: Sequence[Tree], scope: Scope) -> Any:
        if not isinstance(function, (_Common, _View)):
            return super().invoke(function, arguments, scope)
        values = [self.value(argument, scope) for argument in arguments]
        if isinstance(function, _View):
            return self.element(function.tensor, values)
        body = common.FUNCTIONS[function.name]
        try:
            inspect.signature(body).bind(*values)
        except TypeError:
            raise Unsure from None
        try:
            body(common.Rules(self), *values[1:])
        except Return as returned:
            return returned.value
        return OK

    def element(self, tensor: Tensor, position: list[Any]) -> Any:
        match position:
            case []:
                return self.contents(tensor, "value")
            case [at]:
                return self.item(self.contents(tensor), at)
            case [row, column]:
                width = self.facts.settled(self.item(tensor.shape, 1))
                return self.item(self.contents(tensor), make("+", make("*", row, width), column))
        return OPAQUE

    def method(self, receiver: Any, slot: Slot | None, name: Tree, arguments: Sequence[Tree], scope: Scope) -> Any:
        if name.text == "value" and sort_of(receiver) == "int":  # of an optional, or of Open3D's `Dim`
            return OPAQUE if receiver == UNSET else receiver
        is_shape = self.is_list(receiver) and name.text in ("dims", "dim_size", "num_elements", "SameHandle")
        if not is_shape and not isinstance(receiver, (Context, Status, Tensor, _View)):
            return super().method(receiver, slot, name, arguments, scope)
        values = [self.value(argument, scope) for argument in arguments]
        if isinstance(receiver, Context):
            return self.query(name.text, values)
        if isinstance(receiver, Status):
            return receiver.ok if name.text == "ok" else OPAQUE
        tensor = receiver.tensor if isinstance(receiver, _View) else receiver
        shape = tensor.shape if isinstance(tensor, Tensor) else tensor
        match name.text, values:
            case "scalar" | "flat" | "vec" | "matrix", []:
                return _View(tensor)
            case "shape", []:
                return tensor
            case "dims", []:
                return self.length(shape) if isinstance(tensor, Tensor) else OPAQUE  # an attribute's may be unknown
            case "dim_size", [axis]:
                return self.item(shape, axis)
            case "NumElements" | "num_elements" | "size", []:
                return self.facts.settled(self.numel(shape))
        return OPAQUE

    def field(self, value: Any, name: str) -> Any:
        return UNKNOWN if isinstance(value, common.UnknownContent) and name == "shape" else super().field(value, name)

    def construct(self, kind: str, values: list[Any]) -> Any:
        if kind == "Dim" and "open3d" in self.index.words:
            return open3d.dim(values)
        if kind in _EMPTY:
            if values in ([], [()]):
                return _EMPTY[kind]
            return self.converted(kind, values[0]) if len(values) == 1 else OPAQUE
        return super().construct(kind, values)

    def converted(self, kind: str, value: Any) -> Any:
        if isinstance(value, Braces) and kind in _EMPTY:
            return self.construct(kind, list(value))
        return super().converted(kind, value)


def _axis(layout: str, code: int, spatial: Any) -> Any:
    if spatial not in (1, 2, 3) or code not in range(128):
        return OPAQUE
    letter = {"H": str(spatial - 2), "W": str(spatial - 1)}.get(chr(code), chr(code))
    order = f"N{'012'[:spatial]}C" if layout == "NHWC" else f"NC{'012'[:spatial]}"
    return order.index(letter) if letter in order else OPAQUE
