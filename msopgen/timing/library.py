"""How many instructions CANN's version of each library call has on the 910B, each a pass over the data.

Those of element-wise calls are counted in asc-devkit's `impl/adv_api/detail`, for the default template arguments. Those
of calls on rows follow from their formulas, since CANN chooses among several ways by shape.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple


class Recipe(NamedTuple):
    plain: int
    paired: int = 0  # with two sources, which mostly lie in one group of banks
    slow: int = 0  # Exp, Ln and Sqrt, and Div by a value for each row
    divisions: int = 0
    reductions: int = 0
    small: int = 0  # on one value for each row; these are no passes
    widens: bool = True  # float16 is cast to float32 and back

    def passes(self, bits: int) -> int:
        casts = 2 if self.widens and bits == 16 else 0
        return self.plain + self.paired + self.slow + self.divisions + self.reductions + casts


_narrow = partial(Recipe, widens=False)

RECIPES = {
    "Sin": Recipe(17, 10),
    "Cos": Recipe(23, 11),
    "Tan": Recipe(16, 15, 0, 1),
    "Asin": Recipe(20, 13, 2, 1),
    "Acos": Recipe(22, 13, 2, 1),
    "Atan": Recipe(34, 19, 0, 4),
    "Sinh": Recipe(3, 1, 2),
    "Cosh": Recipe(2, 1, 1, 1),
    "Tanh": Recipe(5, 0, 1, 1),
    "Asinh": Recipe(6, 2, 2, 1),
    "Acosh": Recipe(2, 2, 2, 1),
    "Atanh": Recipe(4, 0, 1, 1),
    "Erf": Recipe(14, 9, 0, 1),
    "Erfc": Recipe(23, 14, 1, 2),
    "Lgamma": Recipe(189, slow=5),
    "Digamma": Recipe(109, slow=11),
    "Log": _narrow(0, slow=1),
    "Log2": Recipe(1, slow=1),
    "Log10": _narrow(1, slow=1),
    **dict.fromkeys(("Ceil", "Floor", "Round", "Trunc"), Recipe(1)),
    **dict.fromkeys(("ClampMax", "ClampMin"), _narrow(1)),
    "Frac": Recipe(1, 1),
    "Sign": _narrow(5, 3),
    "Fmod": Recipe(1, 2, 0, 1),
    "Power": Recipe(38, slow=2),
    "Xor": _narrow(1, 3),
    "Sigmoid": _narrow(3, 0, 1, 1),
    **dict.fromkeys(("Silu", "Swish", "FasterGelu"), _narrow(2, 0, 1, 1)),
    "Gelu": _narrow(7, 3, 2, 1),
    "FasterGeluV2": _narrow(10, 2, 0, 1),
    "GeGLU": Recipe(4, 2, 1, 1),
    "SwiGLU": Recipe(2, 1, 1, 1),
    "ReGlu": Recipe(1, 1),
    "SoftMax": Recipe(3, slow=2, reductions=2),
    "LogSoftMax": Recipe(3, slow=3, reductions=2),
    "SimpleSoftMax": Recipe(1, slow=2),
    **dict.fromkeys(("SoftmaxFlash", "SoftmaxFlashV2", "SoftmaxFlashV3"), Recipe(3, slow=1, reductions=2)),
    "SoftmaxGrad": Recipe(2, 2, reductions=1),
    "SoftmaxGradFront": Recipe(0, 1, reductions=1),
    **dict.fromkeys(("Sum", "Mean", "ReduceMean", "ReduceAny", "ReduceAll"), _narrow(0, reductions=1)),
    "ReduceProd": _narrow(0, 1, small=6),
    "CumSum": Recipe(3),
    **dict.fromkeys(("LayerNorm", "GroupNorm"), Recipe(5, 2, reductions=2, small=4)),
    "BatchNorm": Recipe(5, 4, small=4),
    "ReduceXorSum": _narrow(2, 3, reductions=1),
    "DeepNorm": Recipe(6, 3, reductions=2, small=4),
    "RmsNorm": Recipe(2, 1, reductions=1, small=5),
    "LayerNormGrad": Recipe(12, reductions=3),
    "LayerNormGradBeta": Recipe(0, 3),
    "Normalize": Recipe(2, 2),
    "WelfordUpdate": Recipe(1, 5),
    "WelfordFinalize": Recipe(4, reductions=2),
    "SelectWithBytesMask": _narrow(3),
    "DropOut": _narrow(4),
    **dict.fromkeys(("AscendQuant", "AscendAntiQuant"), _narrow(3)),
    "AscendDequant": _narrow(2, 1, small=1),
    **dict.fromkeys(("BroadCast", "ArithProgression"), _narrow(1, small=1)),
    **dict.fromkeys(("AdjustSoftMaxRes", "Pad", "UnPad"), _narrow(1)),
    **dict.fromkeys(("ConfusionTranspose", "TransData"), _narrow(2)),
}
