"""What the PyTorch binding adds to a call, and the nearest-neighbour example against PyTorch and Jittor.

    python benchmarks/bindings.py [--torch-npu DIR] [--jittor-python PATH] [--rounds N]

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
import sys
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


def medians(functions, rounds, calls=1, clock=time.perf_counter):
    """The seconds of one call of each."""

    def seconds(function):
        # Idle OpenMP threads spin for a while: let those of the last contender stop, then warm this one up.
        time.sleep(0.02)
        function()
        started = clock()
        for _ in range(calls):
            function()
        return (clock() - started) / calls

    times = [[seconds(function) for function in functions] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def overhead(ops, rounds):
    x = torch.ones(1)
    theirs, ours = medians([partial(add, x, x) for add in (torch.add, ops.add)], 3 * rounds, CALLS, time.process_time)
    return [["Add of one element", f"{ours * 1e6:.2f} µs", f"{theirs * 1e6:.2f} µs", f"{ours / theirs:.2f}"]]


def processor_time(pid):
    """Of a process and all below it."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    children = (child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split())
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(processor_time, children))


def ascend_c(project, device, rounds):
    """Rows for Add as a formula. The binding's own share is timed with the kernel's launch left out."""
    ops = msopgen.load(project, "torch")
    clock = partial(processor_time, os.getppid() if device == "npu" else os.getpid())  # `msopgen run` has the emulator
    for size in (1, 65536):
        x = torch.ones(size).to(device)
        [seconds] = medians([partial(ops.add, x, x)], rounds, 100, clock)
        yield [f"Ascend C, {device} tensors of {size:,}", milliseconds(seconds)]
    if device == "npu":
        [aclnn] = (module for name, module in sys.modules.items() if name.endswith(".aclnn") and "binding" in name)
        functions = aclnn._functions
        aclnn._functions = lambda *key: (lambda *_: 0, lambda *_: 0, functions(*key)[2])
        [seconds] = medians([partial(ops.add, x, x)], rounds, CALLS, clock)
        yield ["Ascend C, npu tensors, without aclnn's two steps", milliseconds(seconds)]


def ascend_c_each_way(torch_npu, rounds):
    ports = [{"name": name, "type": "float32"} for name in "xyz"]
    add = {"op": "Add", "input_desc": ports[:2], "output_desc": ports[2:], "compute": "z = x + y"}
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "add.json")).write_text(json.dumps([add]))
        project = f"{folder}/project"
        msopgen.generate(source, project, compute_unit="ai_core-ascend910b4", language="cpp", vendor="core")
        yield from ascend_c(project, "cpu", rounds)
        if torch_npu:
            run = [sys.executable, "-m", "msopgen", "run", "--project", project, "--", sys.executable, __file__]
            command, variables = [*run, "--on-npu", project, f"--rounds={rounds}"], {"PYTHONPATH": torch_npu}
            yield from json.loads(subprocess.check_output(command, env=os.environ | variables))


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
    parser.add_argument("--torch-npu", help="a folder that `pip install --target` has put torch-npu in")
    parser.add_argument("--on-npu", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.on_npu:
        return print(json.dumps(list(ascend_c(options.on_npu, "npu", options.rounds))))
    with tempfile.TemporaryDirectory() as folder:
        msopgen.generate(EXAMPLES / "operators.yaml", folder, compute_unit="aicpu", all_operators=True)
        shutil.copytree(EXAMPLES / "operators", folder, dirs_exist_ok=True)
        ops = msopgen.load(folder, "torch")
    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}; PyTorch {torch.__version__} with {torch.get_num_threads()} threads; k = {K}\n")
    table(["Call", "msopgen", "`torch.add`", "Ratio"], overhead(ops, options.rounds))
    table(["Add", "Processor time of a call"], ascend_c_each_way(options.torch_npu, options.rounds))
    table(["Points", "msopgen in PyTorch", "`cdist` and `topk`", "Speed-up"], against_pytorch(ops, options.rounds))
    if options.jittor_python:
        header = ["Points", "msopgen in Jittor", "Inline, same algorithm", "Speed-up", "Inline, plain loop", "Speed-up"]
        table(header, against_jittor(options.jittor_python))


if __name__ == "__main__":
    main()
