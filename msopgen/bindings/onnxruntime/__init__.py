"""The ONNX Runtime binding."""
