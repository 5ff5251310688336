"""Generate CANN operator projects and run their kernels on this machine."""

__version__ = "0.1.0"
