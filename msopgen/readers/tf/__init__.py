"""TensorFlow's `REGISTER_OP`, in whole C++ sources."""
