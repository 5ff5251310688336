"""What the emulator reports."""

from __future__ import annotations

import re

from msopgen.diagnostics import Code
from msopgen.locations import EMULATOR


class EmulatorCode(Code):
    CHIP_NOT_EMULATED = "The emulator has no model of this chip."
    CHIP_NOT_ADDED = "An operator ran as a chip for which its OpDef has no AddConfig."
    UNUSABLE_OP_DEF = "An OpDef, when run, declares something that the toolkit's build refuses."
    NO_KERNEL_ENTRY = "No source in op_kernel has the operator's entry function."
    MISNAMED_KERNEL = "A kernel's file or entry is not named as the toolkit's build expects."
    UNUSABLE_TILING = "A tiling function left out something that a launch needs."
    NO_KERNEL_FOR_KEY = "Tiling chose a key for which no kernel is built."
    NO_OUTPUT_SHAPE = "Neither the operator's own inference nor the caller gives an output's shape."
    VALUE_DEPEND_MISSING = "Tiling reads the contents of an input that does not declare ValueDepend."
    WRONG_IN_GRAPH = "An operator is right through aclnn, and would go wrong in a graph."
    REFUSED_THROUGH_ACLNN = "Tiling refuses an input with ValueDepend in the flat shape that aclnn gives it."
    DEVICE_COMPILER = "A kernel has C++ that g++ takes, and the device's compiler refuses."
    BAD_REPORTED_SHAPE = "A kernel reported an output shape that is invalid or larger than the output's room."


def _kernel_codes() -> dict[str, str]:
    table = (EMULATOR / "checks.inc").read_text("utf-8")
    rows = re.findall(r'^CHECK\(\w+,\s*"([\w-]+)",\s*"([^"]*)"', table, re.MULTILINE)
    return {slug.upper().replace("-", "_"): meaning for slug, meaning in rows}


KernelCode: type[Code] = Code("KernelCode", _kernel_codes(), module=__name__)  # type: ignore[call-arg,assignment]
