"""Projects, which every test and every worker of a run shares, so that each kernel is compiled once."""

import fcntl
import os
from pathlib import Path

import pytest

import msopgen
from msopgen.bindings.onnxruntime.loader import find_headers
from msopgen.diagnostics import MsopgenError
from tests.aicore.machine import write_calculate
from tests.bindings.kernels import BODIES, CALCULATIONS, fill_in
from tests.support.frameworks import need, unavailable
from tests.support.kernels import make_examples
from tests.support.projects import make_project

FLAGS = ("-f", "onnx", "--bind", "torch,onnxruntime")


def shared_project(name, make):
    folder = Path(os.environ["MSOPGEN_CACHE"]).with_name(name)
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "project").exists():
            make(folder)
    return folder / "project"


@pytest.fixture(scope="session")
def examples(private_cache):
    """Without bindings of its own: `load` renders them into the cache."""
    return shared_project("bound-examples", lambda folder: make_examples(folder, "-f", "onnx", "--vendor", "examples"))


@pytest.fixture(scope="session")
def awkward(private_cache):
    def make(folder):
        project = make_project(folder, Path(__file__).with_name("operators.yaml"), *FLAGS, "--vendor", "awkward")
        for stem, body in BODIES.items():
            fill_in(project, stem, body)

    return shared_project("bound-awkward", make)


@pytest.fixture(scope="session")
def ascendc(private_cache):
    def make(folder):
        flags = ("-c", "ai_core-ascend910b4", "-lan", "cpp", "-f", "onnx", "--bind", "torch", "--vendor", "core")
        project = make_project(folder, Path(__file__).with_name("ascendc.yaml"), *flags)
        for stem, body in CALCULATIONS.items():
            write_calculate(project, stem, body)

    return shared_project("bound-ascendc", make)


@pytest.fixture(scope="session")
def torch():
    need("torch", "onnx", "onnxscript")
    import torch

    return torch


@pytest.fixture(scope="session")
def onnx():
    need("onnx")
    import onnx

    return onnx


@pytest.fixture(scope="session")
def ort_headers():
    need("onnxruntime")
    try:
        return find_headers()
    except MsopgenError as error:
        unavailable(str(error))


@pytest.fixture(scope="session")
def example_ops(torch, examples):
    return msopgen.load(examples, "torch")


@pytest.fixture(scope="session")
def awkward_ops(torch, awkward):
    return msopgen.load(awkward, "torch")


@pytest.fixture(scope="session")
def example_ort(ort_headers, examples):
    return msopgen.load(examples, "onnxruntime")


@pytest.fixture(scope="session")
def awkward_ort(ort_headers, awkward):
    return msopgen.load(awkward, "onnxruntime")
