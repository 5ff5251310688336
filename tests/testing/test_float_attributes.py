"""A formula takes the shortest decimal of a float attribute, where TensorFlow and a reference take its 32 bits."""

import numpy as np
import pytest

from msopgen.testing.compare import mismatch
from msopgen.testing.fairness import Judge
from msopgen.testing.values import Kind


@pytest.mark.parametrize(
    ("alpha", "used", "passes"), [(2.7, 2.7, True), (2.7, 2.700002, False), (2.5, 2.5 + 1e-7, False)]
)
def test_either_reading_passes_in_double_precision_and_nothing_else(alpha, used, passes):
    def oracle(arguments, wide):
        return {"y": arguments["x"] * float(np.float32(arguments["alpha"]))}

    arguments = {"x": np.linspace(1, 2, 9), "alpha": alpha}
    found = mismatch("y", arguments["x"] * used, oracle(arguments, True)["y"], None, None)
    assert found
    left = Judge(oracle, arguments, Kind.ORDINARY, True, False).unexcused(found, states_tolerance=False)
    assert bool(left) != passes
