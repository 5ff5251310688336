"""The scalar arithmetic of a kernel's basic blocks, counted in this machine's build of them."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable

from msopgen.host.ascendc.findings import is_the_users
from msopgen.timing import constants as c

ARITHMETIC, RAW_READ = "arithmetic", "a raw read"  # as the recorder names work that is no call

_LONGEST_BLOCK = 1 << 15  # bytes
_LINE = re.compile(r"^(/.*):\d+|^ *([0-9a-f]+):\t(\S+)(.*)", re.MULTILINE)  # a place, or an instruction
_HOOK, _ENDS = "__sanitizer_cov_trace_pc", ("jmp", "ret", "b", "br")
_ON_STACK = re.compile(r"lea.*%r[si]p|(add|sub).*(,%rsp$|\b(sp|x29),)")
# For x86 and Arm. Moves are left out: most only serve the emulator's calls.
_CYCLES = [
    (re.compile(pattern), cycles)
    for pattern, cycles in (
        (r"[isuvf]?(div|sqrt).*", c.SCALAR_DIVISION),
        (r"v?(add|sub|mul|min|max|u?comi|cmp\w*|fn?m\w+)s[sd]|v?cvt.*|f(?!mov).*|[su]cvtf", c.SCALAR_FLOAT),
        (r"j(?!mp).*|b\..*|[ct]bn?z", c.SCALAR_BRANCH),
        (r"(add|sub|i?mul|madd|msub|lea|and|or|eor|s[ah][lr]|[la]s[lr]|neg|not|inc|dec|cmov|csel).*", c.SCALAR_INTEGER),
    )
]


def block_cycles(frames: Iterable[str]) -> dict[str, float]:
    """A block's frame is the last byte of its call of the hook. Without objdump, each counts as a branch.

    What the emulator's headers add is left out, as it is in the cost of a call.
    """
    modules: dict[str, dict[int, str]] = defaultdict(dict)
    found = {}
    for frame in frames:
        address, _, module = frame.partition(" ")
        modules[module][int(address or "0", 16) + 1] = frame
        found[frame] = c.SCALAR_BRANCH
    for module, starts in modules.items():
        frame, is_own = "", True
        for file, address, name, operands in _LINE.findall(_listing(module, min(starts), max(starts))):
            if file:
                is_own = is_the_users(file)
                continue
            if start := starts.get(int(address, 16)):
                found[frame := start] = 0
            if _HOOK in operands or name in _ENDS:
                frame = ""
            elif frame and is_own:
                found[frame] += _cycles(name, operands)
    return found


def _cycles(name: str, operands: str) -> float:
    found = (cycles for pattern, cycles in _CYCLES if pattern.fullmatch(name))
    return 0 if _ON_STACK.match(name + operands) else next(found, 0)


def _listing(module: str, first: int, last: int) -> str:
    if not (tool := shutil.which("objdump")):
        return ""
    span = [f"--start-address={first}", f"--stop-address={last + _LONGEST_BLOCK}"]
    done = subprocess.run([tool, "-dl", "--no-show-raw-insn", *span, module], capture_output=True, check=False)
    return done.stdout.decode("latin-1")
