"""What a scan reports beside its verdicts."""

from __future__ import annotations

from msopgen.diagnostics import Code


class ScanCode(Code):
    LOCAL_FUNCTIONS = "An ONNX model calls functions of its own, which CANN's parser does not expand."
    NO_TABLE = "The toolkit lacks a table that `scan` reads, or it cannot be read."
    NOT_KNOWN = "`--missing` leaves out the operators of which it is unknown whether CANN has them."
