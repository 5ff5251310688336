"""What a generated project's tests are written with."""

from msopgen.testing.case import Case
from msopgen.testing.exact import exact_case
from msopgen.testing.library_reference import library_reference
from msopgen.testing.onnx_reference import onnx_reference
from msopgen.testing.suite import cases
from msopgen.testing.tf_reference import tf_reference
from msopgen.testing.torch_reference import torch_reference

__all__ = ["Case", "cases", "exact_case", "library_reference", "onnx_reference", "tf_reference", "torch_reference"]
