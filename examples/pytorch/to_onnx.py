"""Use the project's GroupNorm in a network, export that to net.onnx, and run it in ONNX Runtime.

python to_onnx.py PROJECT
"""

import sys

import onnx
import onnxruntime
import torch

import msopgen

ops = msopgen.load(sys.argv[1], "torch")


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(3, 8, 3)
        self.gamma = torch.nn.Parameter(torch.rand(8))
        self.beta = torch.nn.Parameter(torch.rand(8))
        self.head = torch.nn.Linear(8, 10)

    def forward(self, image):
        x = ops.group_norm(self.conv(image), self.gamma, self.beta, groups=4, eps=1e-3)
        return self.head(x.relu().mean(dim=(2, 3)))


net, x = Net().eval(), torch.randn(2, 8, 5, 5)
theirs = torch.nn.functional.group_norm(x, 4, net.gamma, net.beta)
torch.testing.assert_close(torch.ops.acme.group_norm(x, net.gamma, net.beta, groups=4), theirs)

ops.export_onnx(net, (torch.randn(2, 3, 16, 16),), "net.onnx", input_names=["image"], dynamic_shapes=[{0: "batch"}])
model = onnx.load("net.onnx")
onnx.checker.check_model(model, full_check=True)
assert [node.op_type for node in model.graph.node if node.domain == "acme"] == ["GroupNorm"]

options = onnxruntime.SessionOptions()
options.register_custom_ops_library(msopgen.load(sys.argv[1], "onnxruntime").library)
session = onnxruntime.InferenceSession("net.onnx", options)
for batch in (1, 5):
    image = torch.randn(batch, 3, 16, 16)
    (scores,) = session.run(None, {"image": image.numpy()})
    torch.testing.assert_close(torch.from_numpy(scores), net(image))
