"""Bounds on input, far above any real file. Each is checked before the memory or time that it guards is spent."""

from __future__ import annotations

from msopgen.diagnostics import MsopgenError, Place, failure
from msopgen.readers.codes import ReadCode

MIB = 1024 * 1024

FILE_BYTES = 16 * MIB
MODEL_BYTES = 2048 * MIB  # protobuf's own bound
GRAPH_BYTES = 64 * MIB  # of a model, without its weights
UNPACKED_BYTES = 64 * MIB
XML_ELEMENTS = 2_000_000
NESTING = 64
VALUES = 1_000_000  # JSON or YAML values, cells, or C++ tokens
MACRO_TOKENS = 1_000_000
SPEC_LENGTH = 10_000
OPERATORS = 10_000
MEMBERS = 1_000  # inputs, outputs or attributes of one operator
COMBINATIONS = 4_096  # positions of one tensor's `type` list
NAME_LENGTH = 100  # an OpType, with an underscore after each letter, still makes a file name


def exceeded(what: str, place: Place, help: str = "split it into several files") -> MsopgenError:
    return failure(ReadCode.INPUT_LIMIT, what, place, help)


def too_deep(place: Place) -> MsopgenError:
    return exceeded(f"the file nests deeper than {NESTING} levels", place, "check that brackets are closed")


def too_many(what: str, place: Place) -> MsopgenError:
    return exceeded(f"the file has more than {VALUES:,} {what}", place)


def too_many_operators(place: Place) -> MsopgenError:
    return exceeded(f"the file has more than {OPERATORS:,} operators", place)
