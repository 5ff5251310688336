"""Results that depend on what a kernel never set, under `msopgen.kernel`, and right code that comes close."""

import numpy as np
import pytest

import msopgen
from msopgen.host.ascendc.unset import Variable
from msopgen.host.ascendc.varying import with_calls
from tests.direct.conftest import PROGRAMS, marked

FILE = PROGRAMS / "unset.asc"


@pytest.fixture(scope="module")
def kernel():
    return msopgen.kernel(FILE, "unset")


def call(kernel, which, is_set):
    y = np.zeros(64, np.float32)
    kernel[1](y, y.copy(), which, is_set)
    return y


def first_error(kernel, which):
    with pytest.raises(msopgen.MsopgenError) as caught:
        call(kernel, which, 0)
    return caught.value.diagnostics[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("which", "name"), list(enumerate(["flag"] * 3 + ["compared"] * 3 + ["filled", "passed", "mode"]))
)
def test_an_unset_variable_that_decides_a_branch_is_an_error(kernel, which, name):
    error = first_error(kernel, which)
    assert (error.code.slug, error.place.line) == ("uninitialised", marked(FILE, name))
    assert ("never set" if name == "compared" else f"`{name}` is used before it is set") in error.message


@pytest.mark.slow
@pytest.mark.filterwarnings("error::msopgen.diagnostics.KernelWarning")
@pytest.mark.parametrize(("which", "is_set"), [*((which, 1) for which in range(15)), (9, 0), (10, 0), (13, 0)])
def test_right_kernels_draw_no_finding(kernel, which, is_set):
    assert (call(kernel, which, is_set) == 2).all()


@pytest.mark.slow
@pytest.mark.parametrize(("which", "port"), [(11, "y"), (12, "y"), (14, "scratch")])
def test_uninitialised_data_in_an_array_fails_the_call(kernel, which, port):
    error = first_error(kernel, which)
    assert error.code.slug == "uninitialised" and f'allow=["uninitialised:{port}"]' in error.help


@pytest.mark.slow
def test_a_scratch_array_can_be_waived_alone():
    lenient = msopgen.kernel(FILE, "unset", allow=["uninitialised:scratch"])
    assert (call(lenient, 14, 0) == 2).all()
    assert first_error(lenient, 11).port == "y"


@pytest.mark.slow
def test_the_tail_that_a_copy_leaves_out_must_be_written(kernel):
    error = first_error(kernel, 15)
    assert (error.code.slug, error.place.line) == ("never-written", marked(FILE, "tail"))
    with pytest.warns(match="rounded-down"):
        assert (call(kernel, 15, 1) == 2).all()


@pytest.mark.parametrize(
    ("line", "calls"),
    [
        ("bool a; if (b) a = 1; return a;", 1),
        ("{ unsigned char b = f(1, 2), a, c; }", 1),
        ("case 1: typename Own<T, 2>::Flag a;", 1),
        ("bool a; if (b) c = 1; else a; b = c > a; b = 1, a;", 1),
        ("for (int a; b;) {}", 0),
        ("int a, b = Fill(a);", 0),
        ("int a = 1;", 0),
        ("bool b;", 0),
    ],
)
def test_only_the_declaration_is_followed_by_a_call(line, calls):
    text = f'# 1 "/k.h"\nbool a;\n# 7 "/x/../k.h" 2\n\n{line}\nbool a;\n'
    changed, added = with_calls(text, {Variable("/k.h", 8, "a")}), ' ::AscendC::emu::Vary(a, "a");'
    assert (changed.count(added), changed.replace(added, "")) == (calls, text)
