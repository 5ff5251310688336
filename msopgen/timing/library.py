"""How many instructions CANN's version of each library call has on the 910B, each a pass over the data.

Those of element-wise calls are counted in asc-devkit's `impl/adv_api/detail`. Those of calls on rows follow from their
formulas, since CANN chooses among several ways by shape.
"""

from __future__ import annotations

from typing import NamedTuple


class Recipe(NamedTuple):
    plain: int
    slow: int = 0  # Exp, Ln, Sqrt and Div
    reductions: int = 0
    widens: bool = True  # float16 is cast to float32 and back

    def passes(self, bits: int) -> int:
        return self.plain + self.slow + self.reductions + (2 if self.widens and bits == 16 else 0)


def _narrow(plain: int, slow: int = 0, reductions: int = 0) -> Recipe:
    return Recipe(plain, slow, reductions, widens=False)


RECIPES = {
    "Sin": Recipe(27),
    "Cos": Recipe(34),
    "Tan": Recipe(31, 1),
    "Asin": Recipe(33, 3),
    "Acos": Recipe(35, 3),
    "Atan": Recipe(53, 4),
    "Sinh": Recipe(4, 2),
    "Cosh": Recipe(3, 2),
    "Tanh": Recipe(5, 2),
    "Asinh": Recipe(8, 3),
    "Acosh": Recipe(4, 3),
    "Atanh": Recipe(4, 2),
    "Erf": Recipe(23, 1),
    "Erfc": Recipe(37, 3),
    "Lgamma": Recipe(189, 5),
    "Digamma": Recipe(109, 11),
    "Log": _narrow(0, 1),
    "Log2": Recipe(1, 1),
    "Log10": _narrow(1, 1),
    **dict.fromkeys(("Ceil", "Floor", "Round", "Trunc"), Recipe(1)),
    "Frac": Recipe(2),
    "Sign": _narrow(8),
    "Fmod": Recipe(3, 1),
    "Power": Recipe(38, 2),
    "Xor": _narrow(4),
    "Sigmoid": _narrow(3, 2),
    **dict.fromkeys(("Silu", "Swish"), _narrow(2, 2)),
    "Gelu": _narrow(12, 3),
    "FasterGelu": _narrow(4, 2),
    "FasterGeluV2": _narrow(14, 1),
    "GeGLU": Recipe(6, 2),
    "SwiGLU": Recipe(3, 2),
    "ReGlu": Recipe(2),
    "SoftMax": Recipe(3, 2, 2),
    "LogSoftMax": Recipe(3, 3, 2),
    "SimpleSoftMax": Recipe(1, 2),
    **dict.fromkeys(("SoftmaxFlashV2", "SoftmaxFlashV3"), Recipe(3, 1, 2)),
    "SoftmaxGrad": Recipe(4, 0, 1),
    "SoftmaxGradFront": Recipe(1, 0, 1),
    **dict.fromkeys(("Sum", "Mean", "ReduceMean", "ReduceAny", "ReduceAll"), _narrow(0, 0, 1)),
    "CumSum": Recipe(3),
    "LayerNorm": Recipe(7, 0, 2),
    "DeepNorm": Recipe(9, 0, 2),
    "RmsNorm": Recipe(3, 0, 1),
    "LayerNormGrad": Recipe(12, 0, 3),
    "LayerNormGradBeta": Recipe(3),
    "Normalize": Recipe(4),
    "WelfordUpdate": Recipe(6),
    "WelfordFinalize": Recipe(4, 0, 2),
    "SelectWithBytesMask": _narrow(3),
    "DropOut": _narrow(4),
    **dict.fromkeys(("AscendQuant", "AscendDequant", "AscendAntiQuant"), _narrow(3)),
}
