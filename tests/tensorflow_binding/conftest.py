import pytest

import msopgen
from tests.bindings.conftest import awkward, examples  # noqa: F401
from tests.support.frameworks import need


@pytest.fixture(scope="session")
def tf():
    need("tensorflow")
    import tensorflow

    return tensorflow


@pytest.fixture(scope="session")
def ops(tf, awkward):  # noqa: F811
    return msopgen.load(awkward, "tensorflow")


@pytest.fixture(scope="session")
def example_ops(tf, examples):  # noqa: F811
    return msopgen.load(examples, "tensorflow")


@pytest.fixture(params=["eager", "graph"])
def staged(request, tf):
    """Wraps a function of tensors for one of the two ways to run it."""
    return tf.function if request.param == "graph" else lambda function: function
