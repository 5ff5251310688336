"""Every figure of the model, once. `python -m tests.timing.constants_page` writes them into docs/timing.md.

The sources are Huawei's: D is asc-devkit's samples and its tables of rates, K the curves of mskpp, M the configuration
and profiles of msopmodeling, and P the fits of pto-isa. W is the timed kernels of cannbot-ascendc-vs-pypto.
"""

from __future__ import annotations

from typing import NamedTuple


class Constant(NamedTuple):
    meaning: str
    value: float
    unit: str
    published: tuple[float, float] | None  # the least and the most; None where nothing is published
    source: str


TABLE: list[Constant] = []


def _figure(meaning: str, value: float, unit: str, published: tuple[float, float] | None, source: str) -> float:
    TABLE.append(Constant(meaning, value, unit, published, source))
    return value


_FAST = _figure("Clock of the 910B1", 1.85, "GHz", (1.85, 1.85), "M, K")
_MIDDLE = _figure("Clock of the 910B2 and 910B3", 1.8, "GHz", None, "assumed")
_SLOW = _figure("Clock of the 910B4", 1.65, "GHz", (1.65, 1.65), "M, K")
GIGAHERTZ = {"ascend910b1": _FAST, "ascend910b2": _MIDDLE, "ascend910b3": _MIDDLE, "ascend910b4": _SLOW}

LAUNCH = _figure("A launch", 1.0, "µs", (0.9, 1.3), "M; fitted")
BLOCK_START = _figure("Starting each block", 0.05, "µs", (0.035, 0.073), "M, W; fitted")

ISSUE = _figure("Issuing a call", 4, "cycles", (3, 21), "P, D; fitted")
FLAG = _figure("Issuing a flag or barrier", 2, "cycles", None, "fitted")
QUEUE_CALL = _figure("A queue's call", 25, "cycles", None, "fitted")
CROSS_CORE = _figure("A signal between cores", 0.5, "µs", None, "assumed")
SCALAR_ACCESS = _figure("Issuing a scalar read or write", 3, "cycles", None, "fitted")
SCALAR_LATENCY = _figure("Waiting for a basic block's reads of the Unified Buffer", 20, "cycles", None, "fitted")
SCALAR_INTEGER = _figure("Scalar arithmetic on integers", 1, "cycles", (1, 1), "D")
SCALAR_FLOAT = _figure("Scalar arithmetic on floats", 2, "cycles", None, "assumed")
SCALAR_BRANCH = _figure("A branch", 2, "cycles", None, "fitted")
SCALAR_DIVISION = _figure("A scalar division or root", 20, "cycles", None, "assumed")
DATA_CACHE = int(_figure("The scalar pipe's cache, in lines of 64 bytes", 512, "lines", (512, 512), "D"))

VECTOR_LATENCY = _figure("A vector instruction that is waited for", 22, "cycles", (20, 33), "P, K")
LEAST_VECTOR = _figure("One that is not, at least", 4, "cycles", (3, 4), "P, K")
SLOW_FLOAT = _figure("Exp, Ln, Sqrt and Div in float32, and MulAddDst", 2, "cycles a repeat", (2, 2), "D, K")
SLOW_HALF = _figure("Exp, Ln, Sqrt and Div in float16", 4, "cycles a repeat", (4, 4), "D, K")
CONFLICTED_DIV = _figure("Div, with its sources in one group of banks", 4, "cycles a repeat", (4, 4.1), "K")
CONFLICTED_FUSED = _figure("A fused multiply and add, with all three there", 6, "cycles a repeat", (5, 6), "K")
REDUCTION = _figure("Reducing a whole repeat, or blocks of float16", 7, "cycles a repeat", (7, 7), "D, K")
FLOAT_SUM = _figure("ReduceSum in float32", 3, "cycles a repeat", (3, 7), "K, D")
GATHER_MASK = _figure("GatherMask", 2, "cycles a repeat", (2, 2), "D")
GATHERED = _figure("Gather", 0.1875, "cycles an element", (0.1875, 0.1875), "D, K")
SORTED = _figure("Sorting, for each pass", 0.5, "cycles an element", (0.5, 0.5), "D")
BANK_GROUPS = int(_figure("Groups of banks in the Unified Buffer", 16, "", (16, 16), "D"))
BANK_BYTES = int(_figure("The addresses that share a bank of each group", 65536, "bytes", (65536, 65536), "D"))
SHIFTED_WRITE = _figure("Reading and writing a bank, a block apart", 1.8, "cycles a repeat", (1.8, 1.8), "D")

FRACTAL = _figure("A product of fractals; float32 takes twice that", 1.02, "cycles", (1, 1.02), "D")
TO_L0A = _figure("L1 to L0A", 256, "bytes a cycle", (256, 256), "D")
TO_L0B = _figure("L1 to L0B", 128, "bytes a cycle", (128, 128), "D")
FIXPIPE = _figure("Fixpipe", 110, "bytes a cycle", (38, 114), "M, K")
MATMUL_STEP = _figure("A Matmul object's own code for a base block", 449, "cycles", (449, 449), "D")
BULK_STEP = _figure("The same with CFG_MDL", 250, "cycles", (164, 351), "D")
MATMUL_ROW = _figure("Each row that it loads, at least", 3.4, "cycles", (3.4, 5.3), "D")

HBM_READ = _figure("Reading HBM", 1490, "GB/s", (1490, 1620), "D, M")
HBM_WRITE = _figure("Writing HBM back, among reads", 1000, "GB/s", (1000, 1620), "M; fitted")
L2_RATE = _figure("L2, for all cores", 5200, "GB/s", (5200, 5200), "D")
LINE = int(_figure("A line of L2", 512, "bytes", (512, 512), "D"))
MISS_RATE = _figure("One core, from HBM", 101, "GB/s", (101, 227), "M, K; fitted")
LOAD_RATE = _figure("One core, from L2 to the Unified Buffer", 137, "GB/s", (137, 227), "M, K")
L1_RATE = _figure("One core, from L2 to L1", 221, "GB/s", (221, 221), "M")
STORE_RATE = _figure("One core, storing", 150, "GB/s", (118, 227), "K; fitted")
LOAD_LATENCY = _figure("A load from L2 that is waited for", 0.09, "µs", (0.08, 0.12), "K; fitted")
MISS_LATENCY = _figure("A load from HBM that is waited for", 0.217, "µs", None, "fitted")
CROWDED_LATENCY = _figure("And more while HBM is fully used", 0.55, "µs", None, "fitted")
STORE_LATENCY = _figure("A store that is waited for", 0.08, "µs", (0.07, 0.11), "K; fitted")
LEAST_COPY = _figure("A copy that is not, at least", 21, "cycles", (21, 21), "D")
BURST = _figure("Each burst of a copy, at least", 5.3, "cycles", (5.3, 8.3), "D")
LEAST_UNCACHED = int(_figure("A burst that passes L2 by costs at least", 200, "bytes", None, "fitted"))
OFF_GRID = _figure("Rows off the grid of lines, at most", 1.9, "times", (1.28, 1.9), "D")
SAME_ADDRESS = _figure("Cores that read one address together", 1.64, "times", (1.26, 1.64), "D")
