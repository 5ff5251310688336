"""Cases given exactly: from arrays, from files, and from the folders of a `gen_data.py`."""

import re

import numpy as np
import pytest

from msopgen.testing import exact_case
from msopgen.testing.data_files import expected_in, inputs_in
from tests.testing.outcomes import outcome

X, Y = np.float16([[1, 2, 3], [4, 5, 6]]), np.float16([10, 20, 30])
Z = 2 * X + Y


@pytest.fixture
def case(axpy):
    return lambda **options: exact_case(axpy / "tests/test_axpy.py", "Axpy", **options)


def write(folder, **arrays):
    for name, array in arrays.items():
        path = folder / f"{name.replace('__', '/')}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)
        array.tofile(path)


def test_from_arrays(case):
    inputs = {"x": X, "y": [10, 20, 30]}
    assert str(case(inputs=inputs, expected=(Z, 6))) == "float16-2x3,3,absent"
    assert outcome(case(inputs=inputs, expected=(Z, 6))) == "Passed"
    assert outcome(case(inputs=inputs | {"bias": [1]}, attrs={"alpha": 1}, expected=(X + Y + 1, 6))) == "Passed"
    assert outcome(case(inputs=inputs), lambda args: (args.alpha * args.x + args.y, 6)) == "Passed"
    assert "worst: z[1, 2] is 42.0, expected 43.0" in outcome(case(inputs=inputs, expected=(Z + (X == 6), 6)))
    assert outcome(case(inputs=inputs, expected=(Z + (X == 6), 6), atol=1)) == "Passed"
    assert "has shape (2, 3), but" in outcome(case(inputs=inputs, expected=(Z.reshape(-1), 6)))
    assert "nothing is expected of `count`" in outcome(case(inputs=inputs, expected={"z": Z}))
    assert "needs a reference" in outcome(case(inputs=inputs))


def test_from_files(case, tmp_path):
    np.save(tmp_path / "x.npy", X.astype(">f2"))
    write(tmp_path, y=Y, z=Z, count=np.int32(6), wrong=Z[::-1].copy())
    inputs = {"x": tmp_path / "x.npy", "y": str(tmp_path / "y.bin")}
    assert outcome(case(inputs=inputs, expected=[tmp_path / "z.bin", tmp_path / "count.bin"])) == "Passed"
    assert "6 of 6 elements" in outcome(case(inputs=inputs, expected=[tmp_path / "wrong.bin", 6]))
    assert "its file has 3 elements" in outcome(case(inputs=inputs, expected=[tmp_path / "y.bin", 6]))


def test_from_a_contests_folders(case, tmp_path):
    write(tmp_path, input__input_x=X, input__input_y=Y, output__golden=Z, output__golden_count=np.int32(6))
    write(tmp_path, output__output_z=X)  # what a device once gave
    assert outcome(case(folder=tmp_path, dtypes="float16", shapes={"x": (2, -1)})) == "Passed"
    assert outcome(case(folder=tmp_path, dtypes="float16", shapes={"x": (2, 3)}, attrs={"alpha": 3})) != "Passed"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r'whether it holds float16 or float32: .*dtypes=\{"x": "float16"\}'),
        ({"dtypes": "float16", "shapes": (8, 2048)}, r"has 12 bytes, but float16 of shape \(8, 2048\) takes 32,768"),
        ({"dtypes": "float32"}, "y.bin has 6 bytes, but float32 takes 4 for each element"),
        ({"inputs": {"x": np.ones(2)}}, "`x` has dtype float64, and here Axpy takes float16 or float32"),
        ({"inputs": {"x": "missing.npy"}}, "missing.npy cannot be read"),
        ({"inputs": {"x": X, "y": None}}, "needs the input `y`"),
        ({"inputs": {"x": X, "y": [[1], [2, 3]]}}, "`y` is not an array of float16"),
        ({"expected": {"zz": Z}}, "no output `zz`: did you mean `z`"),
        ({"expected": Z}, "a tuple of 2: z, count"),
        ({"folder": "nowhere"}, "has no file for any input"),
    ],
)
def test_mistakes(case, tmp_path, options, message):
    write(tmp_path, input__x=X, input__y=Y)
    with pytest.raises(pytest.fail.Exception) as raised:
        case(**{"folder": tmp_path} | options)
    assert re.search(message, str(raised.value))


@pytest.mark.parametrize(
    ("files", "ports", "paired"),
    [
        ("input_x input_y", "y x", "input_y input_x"),
        ("input_x input_y", "x dy", "input_x input_y"),
        ("input_2 input_10 input_1", "a b c", "input_1 input_2 input_10"),
        ("input_x1 input_x2", "self other", "input_x1 input_x2"),
        ("input", "x", "input"),
        ("input_data input_x", "input_data input_x", "input_data input_x"),
        ("input_x input_p input_q", "x a b", "input_x - -"),
        ("input_x input_y tiling", "x y", "input_x input_y"),
    ],
)
def test_files_are_paired_with_ports_only_where_that_is_certain(tmp_path, files, ports, paired):
    write(tmp_path, **{f"input__{name}": X for name in files.split()})
    found = inputs_in(tmp_path, ports.split(), ports.split())
    assert [found[name].stem if name in found else "-" for name in ports.split()] == paired.split()


def test_numbered_golden_files(tmp_path):
    write(tmp_path, output__golden_out2=X, output__golden_out1=X, output__output_1=X)
    assert [path.stem for path in expected_in(tmp_path, ["y", "mean"]).values()] == ["golden_out1", "golden_out2"]
