"""The cycles that one repeat waits for the Unified Buffer's banks. Each group of banks serves one block a cycle."""

from __future__ import annotations

from collections import Counter
from itertools import combinations

from msopgen.host.ascendc.messages import Form, Memory, Side
from msopgen.timing.constants import BANK_BYTES, BANK_GROUPS, CONFLICTED_DIV, CONFLICTED_FUSED, SHIFTED_WRITE

_BLOCK, _BLOCKS = 32, 8
# Their operands do not advance together, a repeat at a time.
_IRREGULAR = ("Reduce", "Gather", "Scatter", "Brcb", "Trans", "Sort", "Extract", "Concat", "CmpMask")
_ACCUMULATING = ("Axpy", "MulAddDst", "FusedMulAdd", "FusedMulAddRelu")


def conflict(form: Form) -> tuple[float, str]:
    """The cycles for each repeat, and their cause if they are more than one."""
    sides = [side for side in form.sides if side.memory is Memory.UB]
    if not sides or any(word in form.call for word in _IRREGULAR):
        return 1, ""
    widest = max(side.bits for side in sides)
    sides = [side for side in sides if side.bits == widest]
    found = [(1.0, "")]
    for side in sides:
        blocks = {number * _stride(form, side) for number in range(_BLOCKS)}
        crowd = max(Counter(block % BANK_GROUPS for block in blocks).values())
        cause = f"a block stride of {side.block_stride} puts {crowd} blocks in one group of banks; make it odd"
        found.append((crowd, cause))
    reads_result = form.call in _ACCUMULATING
    if reads_result and len(sides) == 3 and len({side.place // _BLOCK % BANK_GROUPS for side in sides}) == 1:
        found.append((CONFLICTED_FUSED, "its operands lie multiples of 512 bytes apart; move two of them apart"))
    for a, b in combinations(sides, 2):
        if not form.dense and (a.block_stride, a.repeat_stride) != (b.block_stride, b.repeat_stride):
            continue
        apart = (a.place - b.place) // _BLOCK % BANK_GROUPS
        if (reads_result or not (a.writes or b.writes)) and apart == 0 and not form.repeats_source:
            cycles = CONFLICTED_DIV if form.call == "Div" else 2
            found.append((cycles, "its sources lie a multiple of 512 bytes apart; put 256 spare bytes between them"))
        elif a.writes != b.writes and apart in (1, BANK_GROUPS - 1) and a.place // BANK_BYTES == b.place // BANK_BYTES:
            found.append((SHIFTED_WRITE, "it reads and writes one bank; move one buffer by 256 bytes"))
    return max(found, key=lambda each: each[0])


def _stride(form: Form, side: Side) -> int:
    return 1 if form.dense else side.block_stride
