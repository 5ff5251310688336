"""Definitions derived from the nodes of an ONNX model. These modules need the `onnx` extra."""
