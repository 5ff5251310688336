"""A kernel that was built for one signature never runs under another."""

import shutil

import numpy as np
import pytest

import msopgen
from msopgen.host.calls import client
from msopgen.running.kernels import Kernels
from msopgen.spelling import aicpu
from tests.support.kernels import attr, operator, port, write_kernel
from tests.support.projects import make_project, run_cli

X, Y = np.float32([10]), np.float32([1])
STALE = r"stale-project(?s:.*)built for \(x, y\) -> \(z\), but is called as \(y, x\) -> \(z\)"
KINDS = [
    "int",
    "float",
    "bool",
    "string",
    "type",
    "list_int",
    "list_float",
    "list_string",
    "list_type",
    "list_list_int",
]
RICH = operator(
    "Rich",
    [port("a", param_type="optional"), port("xs", param_type="dynamic", count="N"), port("class")],
    [port("y", infer_shape="[at_most(2)]"), port("zs", param_type="dynamic", infer_shape="xs")],
    [attr("N", "int"), *(attr(f"a_{kind}", kind) for kind in KINDS)],
    parallel=True,
)


def sub(*names):
    return operator("Sub", [port(name) for name in names], [port("z", infer_shape="x")])


def filled(root):
    write_kernel(root, "sub", "args.z[0] = args.x[0] - args.y[0];")
    return root


def reorder(root):
    path = root / "ops/sub.yaml"
    path.write_text(path.read_text().replace("name: x", "name: @").replace("name: y", "name: x").replace("@", "y"))
    assert run_cli("update", root).code == 0


def restored_after_a_reorder(root):
    """As `git checkout cpukernel/impl` leaves it."""
    shutil.copytree(root / "cpukernel/impl", root.parent / "old")
    reorder(root)
    shutil.copytree(root.parent / "old", root / "cpukernel/impl", dirs_exist_ok=True)
    return root


@pytest.mark.slow
def test_old_files_are_refused_and_the_remedy_works(tmp_path):
    root = restored_after_a_reorder(filled(make_project(tmp_path, sub("x", "y"))))
    with pytest.raises(msopgen.MsopgenError, match=STALE):
        msopgen.load(root).sub(x=X, y=Y)
    assert "--on-conflict take" in run_cli("update", root).err
    assert run_cli("update", root, "--on-conflict", "take").code == 0
    assert msopgen.load(root).sub(x=X, y=Y) == 9


@pytest.mark.slow
def test_a_function_that_was_loaded_before_a_change_is_refused(tmp_path):
    root = filled(make_project(tmp_path, sub("x", "y")))
    loaded = msopgen.load(root).sub
    reorder(root)
    with pytest.raises(msopgen.MsopgenError, match=r"built for \(y, x\)"):
        loaded(x=X, y=Y)


def test_python_the_header_and_the_runtime_spell_it_alike(tmp_path):
    root = make_project(tmp_path, RICH)
    kernels = Kernels(root)
    text = aicpu.signature(kernels.definition("Rich"))
    assert text.startswith("parallel (a?, xs*, class; a_int: int, ") and text.endswith("list_list_int) -> (y, zs*)")
    assert aicpu.signature_in((root / "cpukernel/impl/rich_args.h").read_text()) == text
    library = client.open_library(kernels.build(tuned=True).inference(kernels.signatures(["Rich"])))
    with client.Call(library, "Rich") as call:
        call.expect_signature("(x) -> (y)")
        with pytest.raises(client.CallError) as caught:
            call.infer()
    assert (caught.value.cause, str(caught.value).partition("is called as ")[2]) == (client.Cause.STALE, text)
