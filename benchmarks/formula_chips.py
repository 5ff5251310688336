"""What formulas' Ascend C kernels read on an emulated 910B1, beside the least that they could, and their estimates.

python benchmarks/formula_chips.py [ROWSxCOLUMNS ...]
"""

from __future__ import annotations

import itertools
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import msopgen

RMS = "x = a + b\nrstd = rsqrt(mean(x * x, -1, true) + 1e-6)\nn = x * rstd * gamma\n"
NORM = "x * rsqrt(mean(x * x, -1, true) + 1e-6)"
QUANTISE = "scale = amax(abs({0}), -1, true) / 127\nq = rint({0} / scale)"
# A port is `name` or `name:dtype`. Those called gamma and beta have one row, cos and sin one for each position,
# and w and v are square.
FORMULAS = {
    "Softmax": ("x", "y", "y = softmax(x, -1)"),
    "LayerNorm": (
        "x gamma beta",
        "y",
        "d = x - mean(x, -1, true)\ny = d * rsqrt(mean(d * d, -1, true) + 1e-5) * gamma + beta",
    ),
    "AddRmsNorm": ("a b gamma", "n rstd:float32 x", RMS),
    "SwiGlu": ("x", "y", "a, b = split(x, 2, -1)\ny = silu(a) * b"),
    "Rotary": (
        "x cos sin",
        "y",
        "h = size(x, -1) // 2\ny = x * cos + concatenate([-x[..., h:], x[..., :h]], -1) * sin",
    ),
    "Quantise": ("x", "q:int8 scale:float32", QUANTISE.format("x")),
    "AddRmsNormQuantise": ("a b gamma", "q:int8 scale:float32 x", RMS + QUANTISE.format("n")),
    "Transpose": ("x", "y", "y = transpose(x, [1, 0])"),
    "Linear": ("x w beta", "y", "y = gelu(x @ w + beta)"),
    "NormLinear": ("x w", "y", f"y = ({NORM}) @ w"),
    "RoundedNormLinear": ("x w", "y", f"y = astype({NORM}, x) @ w"),
    "GatedLinear": ("x w v", "y", "y = silu(x @ w) * (x @ v)"),
}
HEAD = 128  # the length of one head of a rotary embedding


def definition(name: str) -> dict[str, object]:
    def ports(words: str) -> list[dict[str, str]]:
        return [{"name": word.partition(":")[0], "type": word.partition(":")[2] or "float16"} for word in words.split()]

    inputs, outputs, compute = FORMULAS[name]
    return {"op": name, "input_desc": ports(inputs), "output_desc": ports(outputs), "compute": compute}


def shapes_of(name: str, rows: int, columns: int) -> dict[str, tuple[int, ...]]:
    shapes = dict.fromkeys(("gamma", "beta"), (columns,)) | dict.fromkeys("wv", (columns, columns))
    if name == "Rotary":
        shapes = {"x": (rows, columns // HEAD, HEAD), **dict.fromkeys(("cos", "sin"), (rows, 1, HEAD))}
    return {port: shapes.get(port, (rows, columns)) for port in FORMULAS[name][0].split()}


def generated(folder: Path) -> Path:
    (folder / "formulas.json").write_text(json.dumps([definition(name) for name in FORMULAS]))
    options = {"compute_unit": "ai_core-ascend910b1", "language": "cpp", "all_operators": True}
    assert msopgen.generate(folder / "formulas.json", folder / "project", **options).ok
    return folder / "project"


def main() -> None:
    sizes = [tuple(map(int, size.split("x"))) for size in sys.argv[1:] or ["4096x4096"]]
    print(f"{'':32} {'read':>6} {'vector calls':>13} {'µs':>8} {'floor':>8}  bound")
    with tempfile.TemporaryDirectory() as folder:
        project = generated(Path(folder))
        for name, (rows, columns) in itertools.product(FORMULAS, sizes):
            shapes = shapes_of(name, rows, columns)
            given = ",".join(f"{port}={'x'.join(map(str, shape))}" for port, shape in shapes.items())
            command = [sys.executable, "-m", "msopgen", "bench", project, "-op", name, "--shape", given]
            (work,) = json.loads(subprocess.run([*command, "--format", "json"], capture_output=True, check=True).stdout)
            read = sum(core["bytes_in"] for core in work["cores"]) / sum(2 * math.prod(s) for s in shapes.values())
            calls, estimate = sum(core["vector_calls"] for core in work["cores"]), work["estimate"]
            times = f"{estimate['microseconds']:8.1f} {estimate['floor']:8.1f}  {estimate['bound']}"
            print(f"{name:20} {f'{rows}x{columns}':11} {read:6.3f} {calls:13,} {times}", flush=True)


if __name__ == "__main__":
    main()
