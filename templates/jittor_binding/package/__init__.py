"""The project's AI CPU operators for Jittor. It needs Jittor and the kernels' library, but not msopgen.

From the project's folder:

    cmake -S bindings/host -B build_out/host && cmake --build build_out/host
    cp build_out/host/libmsopgen_kernels.so bindings/jittor/jittor_ops/

Then, with this folder's parent on `sys.path`:

    import jittor_ops
    ops = jittor_ops.load()
"""

from pathlib import Path

from . import _numpy_version  # noqa: F401 - must come before anything that imports Jittor
from ._operators import Operators
from ._values import Scalar

__all__ = ["Operators", "Scalar", "load"]


def load(library=None):
    """The operators as attributes. `library` is the path of libmsopgen_kernels.so, by default in this folder."""
    path = Path(library or Path(__file__).with_name("libmsopgen_kernels.so")).absolute()
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist: build it with `cmake -S bindings/host`, or pass its path")
    return Operators(lambda op_type: path)
