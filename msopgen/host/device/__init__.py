"""Run installed operators on an NPU."""
