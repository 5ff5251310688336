"""What a generated project's tests are written with."""

from msopgen.testing.case import Case
from msopgen.testing.suite import cases

__all__ = ["Case", "cases"]
