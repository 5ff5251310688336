"""The back end that runs AI CPU kernels on this machine."""
