"""The slow tests need Jittor, and so an environment of their own: see docs/jittor.md."""

import os

import pytest

import msopgen
from tests.jittor_binding.definitions import KERNELS, make_kernels
from tests.support.frameworks import need
from tests.support.kernels import make_examples

# Without these, Jittor's first import downloads libraries and looks for a GPU.
OFFLINE = {"nvcc_path": "", **{f"use_{library}": "0" for library in ("mkl", "mpi", "nccl", "cutt", "cutlass")}}


@pytest.fixture(scope="session")
def jt():
    need("jittor")
    os.environ.update(OFFLINE)
    os.environ.setdefault("cache_name", "msopgen")
    import jittor

    return jittor


@pytest.fixture(scope="session")
def example_root(jt, tmp_path_factory):
    """Without `--bind`, so that the binding comes from the cache."""
    return make_examples(tmp_path_factory.mktemp("examples"))


@pytest.fixture(scope="session")
def examples(example_root):
    return msopgen.load(example_root, "jittor")


@pytest.fixture(scope="session")
def ops(jt, tmp_path_factory):
    return msopgen.load(make_kernels(tmp_path_factory.mktemp("kernels") / "it's a 路径 $HOME", *KERNELS), "jittor")
