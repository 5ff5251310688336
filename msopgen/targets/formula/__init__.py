"""The kernels that an operator's `compute` gives: a target each for AI CPU, Ascend C and TBE."""

from __future__ import annotations

from msopgen.diagnostics import Code


class FormulaCode(Code):
    FORMULA_CHIP = "A chip lacks the instructions that the Ascend C code of formulas is made of."
    FORMULA_NOT_ON_CHIP = "A chip's vector unit cannot compute this formula, for a dtype, a format or its size."
    FORMULA_PRECISION = "A step needs float64 for integers beyond 2^24, and the chips have only float32."
    FORMULA_NOT_ON_TBE = "A formula gives no TBE kernel, so the operator keeps its skeleton there."
