"""AI CPU kernels through `msopgen.load`, beside NumPy and PyTorch, on one thread and in one run.

python benchmarks/kernels.py

Each figure is the least of several rounds, in which the three take turns. Times are the thread's CPU time.
"""

from __future__ import annotations

import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

import msopgen

SIDE = 2048
ROUNDS = 7
ADD = "for (const auto& at : Broadcast(args.x, args.y)) args.z[at] = args.x[at] + args.y[at];\n  return Ok();"
STUB = "(void)args;\n  return NotImplemented();"
FORMULAS = {
    "Blend": "z = x + a * (y - x) * y",
    "RowSoftmax": "e = exp(x - amax(x, -1, true))\nz = e / sum(e, -1, true)",
    "TanhGelu": "z = 0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x ** 3)))",
}


class Case(NamedTuple):
    name: str
    aim: str
    ours: Callable[..., Any]
    numpy: Callable[..., Any]
    torch: Callable[..., Any]
    arrays: tuple[Any, ...]
    calls: int = 1


def definition(name: str, inputs: str, **keys: object) -> dict[str, object]:
    def ports(names: str, **more: str) -> list[dict[str, object]]:
        return [{"name": port, "type": ["float16", "float32"], **more} for port in names]

    rule = {} if "compute" in keys else {"infer_shape": "broadcast(x, y)"}
    return {"op": name, "input_desc": ports(inputs), "output_desc": ports("z", **rule), **keys}


def make_project(folder: Path) -> Path:
    factor = [{"name": "a", "type": "float", "param_type": "required"}]
    definitions = [
        definition("Add", "xy"),
        definition("Blend", "xy", attr=factor, compute=FORMULAS["Blend"]),
        *(definition(name, "x", compute=FORMULAS[name]) for name in ("RowSoftmax", "TanhGelu")),
    ]
    (folder / "ops.json").write_text(json.dumps(definitions))
    command = [sys.executable, "-m", "msopgen", "gen", "-i", "ops.json", "--all", "-c", "aicpu", "-out", "ops"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    kernel = folder / "ops/cpukernel/impl/add_kernel.cc"
    kernel.write_text(kernel.read_text().replace(STUB, ADD))
    return folder / "ops"


def blend(x: Any, y: Any) -> Any:
    return x + 0.25 * (y - x) * y


def softmax(x: Any) -> Any:
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def gelu(x: Any) -> Any:
    # `x ** 3` would call pow, and make NumPy an easy match.
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def cases(ops: Any) -> Iterator[Case]:
    x, y = np.random.default_rng(0).normal(size=(2, SIDE, SIDE)).astype(np.float32)
    halves = x.astype(np.float16), y.astype(np.float16)
    yield Case("Add, same shapes", "1.5", ops.add, np.add, torch.add, (x, y))
    yield Case("Add, with a row", "1.5", ops.add, np.add, torch.add, (x, y[0]))
    yield Case("Add, with a column", "", ops.add, np.add, torch.add, (x, y[:, :1].copy()))
    yield Case("Add, float16", "", ops.add, np.add, torch.add, halves)
    yield Case("x + a * (y - x) * y", "0.5", lambda x, y: ops.blend(x, y, 0.25), blend, blend, (x, y))
    yield Case("The same in float16", "0.25", lambda x, y: ops.blend(x, y, 0.25), blend, blend, halves)
    yield Case("Softmax", "1", ops.row_softmax, softmax, lambda x: torch.softmax(x, -1), (x,))
    yield Case("GELU", "1", ops.tanh_gelu, gelu, lambda x: torch.nn.functional.gelu(x, approximate="tanh"), (x,))
    yield Case("Add, one element", "15 µs", ops.add, np.add, torch.add, (x[0, :1].copy(), y[0, :1].copy()), 2000)


def seconds(function: Callable[..., Any], arguments: tuple[Any, ...], calls: int) -> float:
    started = time.thread_time()
    for _ in range(calls):
        function(*arguments)
    return (time.thread_time() - started) / calls


def main() -> None:
    torch.set_num_threads(1)
    print(f"{'Case':22}{'msopgen':>12}{'NumPy':>12}{'PyTorch':>12}{'Against NumPy':>15}{'Aim':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for case in cases(msopgen.load(make_project(Path(folder)))):
            np.testing.assert_allclose(case.ours(*case.arrays), case.numpy(*case.arrays), rtol=1e-2, atol=1e-2)
            tensors = tuple(map(torch.from_numpy, case.arrays))
            runs = [(case.ours, case.arrays), (case.numpy, case.arrays), (case.torch, tensors)]
            rounds = [[seconds(*run, case.calls) for run in runs] for _ in range(ROUNDS)]
            best = [min(times) for times in zip(*rounds, strict=True)]
            scale, unit = (1e3, "ms") if case.calls == 1 else (1e6, "µs")
            shown = "".join(f"{value * scale:9.2f} {unit}" for value in best)
            print(f"{case.name:22}{shown}{best[0] / best[1]:15.2f}{case.aim:>7}", flush=True)


if __name__ == "__main__":
    main()
