"""Bounds on input, far above any real file. Each is checked before the memory or time that it guards is spent."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from msopgen.diagnostics import Code, MsopgenError, Place, Report, failure
from msopgen.readers.codes import ReadCode

MIB = 1024 * 1024

FILE_BYTES = 16 * MIB
MODEL_BYTES = 2048 * MIB  # protobuf's own bound
GRAPH_BYTES = 64 * MIB  # of a model, without its weights
UNPACKED_BYTES = 64 * MIB
XML_ELEMENTS = 2_000_000
NESTING = 64
VALUES = 1_000_000  # JSON or YAML values, cells, or C++ tokens
MACRO_TOKENS = 500_000
SPEC_LENGTH = 10_000
OPERATORS = 10_000
MEMBERS = 1_000  # inputs, outputs or attributes of one operator
COMBINATIONS = 4_096  # positions of one tensor's `type` list
ALL_COMBINATIONS = 2_000_000  # those of all tensors of a file, with classes expanded
LIST_ITEMS = 100_000  # of a list that is written as text
PROBLEMS = 20_000  # errors and warnings
NAME_LENGTH = 100  # an OpType, with an underscore after each letter, still makes a file name


def exceeded(what: str, place: Place, help: str = "split it into several files") -> MsopgenError:
    return failure(ReadCode.INPUT_LIMIT, what, place, help)


def too_deep(place: Place) -> MsopgenError:
    return exceeded(f"the file nests deeper than {NESTING} levels", place, "check that brackets are closed")


def too_many(what: str, place: Place) -> MsopgenError:
    return exceeded(f"the file has more than {VALUES:,} {what}", place)


def too_many_operators(place: Place) -> MsopgenError:
    return exceeded(f"the file has more than {OPERATORS:,} operators", place)


@dataclass
class BoundedReport(Report):
    """Gives up on a file of nothing but mistakes, since finding each one's remedy takes time."""

    problems: Iterator[int] = field(default_factory=count)

    def about(self, operator: str) -> BoundedReport:
        """An empty report that draws on the same allowance."""
        return BoundedReport([], operator, self.problems)

    def error(self, code: Code, message: str, place: Place | None = None, help: str | None = None) -> None:
        self._count(place)
        super().error(code, message, place, help)

    def warning(self, code: Code, message: str, place: Place | None = None, help: str | None = None) -> None:
        self._count(place)
        super().warning(code, message, place, help)

    def _count(self, place: Place | None) -> None:
        if next(self.problems) >= PROBLEMS:
            message = f"the file has more than {PROBLEMS:,} problems"
            raise failure(ReadCode.INPUT_LIMIT, message, place, "check that it is a definition file")
