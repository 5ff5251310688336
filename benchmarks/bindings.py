"""What the PyTorch binding adds to a call, and the nearest-neighbour example against PyTorch and Jittor.

    python benchmarks/bindings.py [--jittor-python PATH] [--rounds N]

It prints Markdown tables of medians. The contenders of a row take turns, so that a busy machine slows them alike.
Jittor runs in its own environment, with the variables that docs/jittor.md gives.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import torch

import msopgen

EXAMPLES = Path(__file__).parents[1] / "examples"
K = 10
POINTS = (100, 1000, 10000)
CALLS = 2000


def medians(functions, rounds, calls=1):
    """The seconds of one call of each."""

    def seconds(function):
        # Idle OpenMP threads spin for a while: let those of the last contender stop, then warm this one up.
        time.sleep(0.02)
        function()
        started = time.perf_counter()
        for _ in range(calls):
            function()
        return (time.perf_counter() - started) / calls

    times = [[seconds(function) for function in functions] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def overhead(ops, rounds):
    x = torch.ones(1)
    theirs, ours = medians([partial(add, x, x) for add in (torch.add, ops.add)], 3 * rounds, CALLS)
    return [["Add of one element", f"{ours * 1e6:.2f} µs", f"{theirs * 1e6:.2f} µs", f"{ours / theirs:.2f}"]]


def cdist_and_topk(points):
    return torch.cdist(points, points).topk(K, largest=False)


def against_pytorch(ops, rounds):
    for count in POINTS:
        points = torch.rand(count, 3, generator=torch.Generator().manual_seed(0))
        searches = [partial(ops.knn, points, points, K), partial(cdist_and_topk, points)]
        # cdist expands the square of a difference, which costs it half the digits near zero.
        torch.testing.assert_close(*(search()[0] for search in searches), atol=2e-3, rtol=0)
        ours, theirs = medians(searches, rounds)
        yield [f"{count:,}", milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.2f}"]


def against_jittor(python):
    script = Path(__file__).with_name("jittor_knn.py")
    output = subprocess.run([python, script], stdout=subprocess.PIPE, text=True, check=True).stdout
    for count, found in json.loads(output.splitlines()[-1]).items():
        row = [f"{int(count):,}", milliseconds(found["binding"])]
        for name in ("inline", "inline_plain"):
            row += [milliseconds(found[name]), f"{found[name] / found['binding']:.2f}"]
        yield row


def milliseconds(seconds):
    return f"{seconds * 1e3:.3f} ms"


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jittor-python", help="the Python of an environment with Jittor and msopgen")
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        msopgen.generate(EXAMPLES / "operators.yaml", folder, compute_unit="aicpu", all_operators=True)
        shutil.copytree(EXAMPLES / "operators", folder, dirs_exist_ok=True)
        ops = msopgen.load(folder, "torch")
    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}; PyTorch {torch.__version__} with {torch.get_num_threads()} threads; k = {K}\n")
    table(["Call", "msopgen", "`torch.add`", "Ratio"], overhead(ops, options.rounds))
    table(["Points", "msopgen in PyTorch", "`cdist` and `topk`", "Speed-up"], against_pytorch(ops, options.rounds))
    if options.jittor_python:
        header = ["Points", "msopgen in Jittor", "Inline, same algorithm", "Speed-up", "Inline, plain loop", "Speed-up"]
        table(header, against_jittor(options.jittor_python))


if __name__ == "__main__":
    main()
