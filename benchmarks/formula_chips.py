"""What formulas' Ascend C kernels read, write and compute on an emulated 910B, beside the least that they could.

python benchmarks/formula_chips.py [ROWS COLUMNS]
"""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import msopgen

RMS = "x = a + b\nrstd = rsqrt(mean(x * x, -1, true) + 1e-6)\nn = x * rstd * gamma\n"
QUANTISE = "scale = amax(abs({0}), -1, true) / 127\nq = rint({0} / scale)"
# A port is `name` or `name:dtype`. Those called gamma and beta have one row, and cos and sin one for each position.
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
}
HEAD = 128  # the length of one head of a rotary embedding


def definition(name: str) -> dict[str, object]:
    def ports(words: str) -> list[dict[str, str]]:
        return [{"name": word.partition(":")[0], "type": word.partition(":")[2] or "float16"} for word in words.split()]

    inputs, outputs, compute = FORMULAS[name]
    return {"op": name, "input_desc": ports(inputs), "output_desc": ports(outputs), "compute": compute}


def inputs_of(name: str, rows: int, columns: int) -> list[np.ndarray]:
    shapes = dict.fromkeys(("gamma", "beta"), (columns,))
    if name == "Rotary":
        shapes = {"x": (rows, columns // HEAD, HEAD), **dict.fromkeys(("cos", "sin"), (rows, 1, HEAD))}
    rng = np.random.default_rng(0)
    wanted = (shapes.get(port, (rows, columns)) for port in FORMULAS[name][0].split())
    return [rng.standard_normal(shape, np.float32).astype(np.float16) for shape in wanted]


def generated(folder: Path) -> Path:
    (folder / "formulas.json").write_text(json.dumps([definition(name) for name in FORMULAS]))
    options = {"compute_unit": "ai_core-ascend910b1", "language": "cpp", "all_operators": True}
    assert msopgen.generate(folder / "formulas.json", folder / "project", **options).ok
    return folder / "project"


def main() -> None:
    rows, columns = map(int, sys.argv[1:] or (4096, 4096))
    print(f"{'':20} {'read':>6} {'written':>8} {'vector calls':>13} {'lanes/element':>14}")
    with tempfile.TemporaryDirectory() as folder:
        operators = msopgen.load(generated(Path(folder)))
        for name in FORMULAS:
            function, inputs = operators[name], inputs_of(name, rows, columns)
            outputs = function(*inputs)
            cores = function.executor.counts.cores
            read = sum(core.bytes_in for core in cores) / sum(array.nbytes for array in inputs)
            least = sum(array.nbytes for array in (outputs if isinstance(outputs, tuple) else [outputs]))
            written = sum(core.bytes_out for core in cores) / least
            calls, lanes = sum(core.vector_calls for core in cores), sum(core.vector_elements for core in cores)
            print(f"{name:20} {read:6.3f} {written:8.3f} {calls:13,} {lanes / rows / columns:14.1f}", flush=True)


if __name__ == "__main__":
    main()
