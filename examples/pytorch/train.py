"""Train a small transformer block twice: with the generated operators, and with plain PyTorch on the CPU.

python train.py PROJECT [cpu | npu]
"""

import sys

import layers
import torch
from torch import nn

import msopgen

WIDTH, HEADS, STEPS = 32, 4, 8


class Block(nn.Module):
    """`ops` has `my_norm` and `my_gate`."""

    def __init__(self, ops):
        super().__init__()
        self.ops = ops
        self.scales = nn.Parameter(torch.ones(2, WIDTH))
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, x):
        heads = self.qkv(self.ops.my_norm(x, self.scales[0])).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + self.mix(attended.transpose(1, 2).flatten(2))
        gate, up = self.up(self.ops.my_norm(x, self.scales[1])).chunk(2, dim=-1)
        return x + self.down(self.ops.my_gate(gate, up))


def losses(ops, device):
    torch.manual_seed(0)
    block, (x, target) = Block(ops).to(device), torch.randn(2, 2, 8, WIDTH).to(device)
    optimiser = torch.optim.AdamW(block.parameters(), lr=0.01)
    for _ in range(STEPS):
        optimiser.zero_grad()
        loss = nn.functional.mse_loss(block(x), target)
        loss.backward()
        optimiser.step()
        yield loss.item()


if __name__ == "__main__":
    project, device = [*sys.argv[1:], "cpu"][:2]
    for step, (ours, eager) in enumerate(
        zip(losses(msopgen.load(project, "torch"), device), losses(layers, "cpu"), strict=True)
    ):
        print(f"step {step}: loss {ours:.5f}, eager {eager:.5f}")
        torch.testing.assert_close(ours, eager, rtol=1e-4, atol=0)
    print(f"The losses on the {device} are eager PyTorch's.")
