"""Jittor reads NumPy's arrays by a memory layout that changed in NumPy 2, and does not notice."""

import numpy

if int(numpy.__version__.partition(".")[0]) >= 2:
    raise ImportError(
        f"Jittor silently gives wrong numbers with NumPy {numpy.__version__}: "
        "give it an environment of its own, with `pip install jittor 'numpy<2'`"
    )
