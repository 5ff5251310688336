# The kernels are not built.
