"""The cookbook's formulas on AI CPU beside PyTorch, on one thread and in one run.

python benchmarks/formulas.py

Each figure is the least of several rounds, in which the two take turns. Times are the thread's CPU time.
"""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from kernels import ROUNDS, seconds

import msopgen

F = torch.nn.functional
MANUAL = Path(__file__).parent.parent / "docs/formulas.md"
MATMUL = """
- op: MatMul
  input_desc: [{name: a, type: float32}, {name: b, type: float32}]
  output_desc: [{name: y, type: float32}]
  compute: y = a @ b
"""
SHAPES = [((4096, 4096), "float16"), ((30011, 200), "float16"), ((6, 500002), "float16"), ((8, 700, 1500), "float32")]


def add_rms_norm(x1, x2, gamma):
    x = x1 + x2
    return F.rms_norm(x, x.shape[-1:], gamma, 1e-6), x


def swi_glu(x):
    gate, up = x.chunk(2, -1)
    return F.silu(gate) * up


def rotary_embedding(x, cos, sin):
    a, b = x.chunk(2, -1)
    return x * cos + torch.cat([-b, a], -1) * sin


def per_token_quant(x):
    scale = x.abs().amax(-1, keepdim=True).clamp(min=1e-4) / 127
    return (x / scale).round().to(torch.int8), scale


def cases(shape, dtype) -> Iterator[tuple]:
    rng = np.random.default_rng(0)
    x, y = (rng.standard_normal(shape, np.float32).astype(dtype) for _ in range(2))
    row = y.reshape(-1)[: shape[-1]].copy()
    yield "Softmax", lambda x: torch.softmax(x, -1), (x,)
    yield "LayerNorm", lambda x, gamma, beta: F.layer_norm(x, x.shape[-1:], gamma, beta, 1e-6), (x, row, row)
    yield "AddRmsNorm", add_rms_norm, (x, y, row)
    yield "SwiGlu", swi_glu, (x,)
    yield "RotaryEmbedding", rotary_embedding, (x, y, y[::-1].copy())
    yield "PerTokenQuant", per_token_quant, (x,)


def compared(ours, theirs, arrays) -> str:
    tensors = tuple(map(torch.from_numpy, arrays))
    got, want = (result[0] if isinstance(result, tuple) else result for result in (ours(*arrays), theirs(*tensors)))
    np.testing.assert_allclose(got, want, rtol=1e-2, atol=1 if got.dtype == np.int8 else 2e-2)
    rounds = [(seconds(ours, arrays, 1), seconds(theirs, tensors, 1)) for _ in range(ROUNDS)]
    mine, other = (1e3 * min(times) for times in zip(*rounds, strict=True))
    return f"{mine:9.1f} ms{other:9.1f} ms{mine / other:8.2f}"


def main() -> None:
    torch.set_num_threads(1)
    cookbook = re.findall(r"```yaml\n(.*?)```", MANUAL.read_text(), re.DOTALL)[-1]
    print(f"{'Case':46}{'msopgen':>12}{'PyTorch':>12}{'Ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ops.yaml").write_text(cookbook + MATMUL)
        msopgen.generate(Path(folder, "ops.yaml"), Path(folder, "ops"), compute_unit="aicpu", all_operators=True)
        ops = msopgen.load(Path(folder, "ops"))
        for shape, dtype in SHAPES:
            for name, theirs, arrays in cases(shape, dtype):
                print(f"{f'{name}, {list(shape)} {dtype}':46}{compared(ops[name], theirs, arrays)}", flush=True)
        for shapes in [((1024, 1024), (1024, 1024)), ((40, 130, 70), (40, 70, 210))]:
            arrays = tuple(np.random.default_rng(0).standard_normal(shape, np.float32) for shape in shapes)
            print(f"{f'{list(shapes[0])} @ {list(shapes[1])}':46}{compared(ops['MatMul'], torch.matmul, arrays)}")


if __name__ == "__main__":
    main()
