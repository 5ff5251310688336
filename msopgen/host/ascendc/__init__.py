"""The emulator: a project's op_host sources run for real, and its kernels on a model of the chip."""
