"""The two functions that become operators."""

import torch


def my_norm(x, weight, eps=1e-6):
    variance = x.pow(2).mean(-1, keepdim=True)
    return weight * x * torch.rsqrt(variance + eps)


def my_gate(gate, up):
    return torch.nn.functional.silu(gate) * up
