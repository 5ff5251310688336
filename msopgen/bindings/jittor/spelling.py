"""Jittor's dtypes, which it names as definitions do."""

from __future__ import annotations

from msopgen.model.dtypes import FLOATS, SIGNED, UNSIGNED, DType

DTYPES = (*FLOATS, *SIGNED, *UNSIGNED, DType.BOOL)
