"""What a generated project's tests are written with."""

from msopgen.testing.suite import Case, cases

__all__ = ["Case", "cases"]
