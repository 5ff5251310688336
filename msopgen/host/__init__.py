"""Build and run kernels on this machine."""
