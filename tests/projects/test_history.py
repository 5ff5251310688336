"""A project's life, with the kernel written once."""

import random
import subprocess

import pytest

from msopgen.locations import RUNTIME
from tests.projects.samples import ALPHA, BODY, KERNEL, append, edit, operator, tensor, update
from tests.support.projects import make_project, run_cli, snapshot

TYPES = ("float", "int32", "int64")


def test_the_kernel_stays_intact_and_compiles(project):
    edit(project / KERNEL, BODY, f"  (void)args.alpha;\n  (void)args.bias;\n{BODY}")
    kernel = (project / KERNEL).read_bytes()

    edit(
        project / "ops/add.yaml",
        "output_desc:",
        "attr:\n  - {name: alpha, type: float, param_type: optional, default_value: 1.5}\noutput_desc:",
    )
    update(project)
    inputs = [tensor("x"), tensor("y"), tensor("bias", param_type="optional")]
    append(project, operator(input_desc=inputs))
    append(project, operator(types=TYPES, input_desc=[item | {"type": TYPES} for item in inputs]))
    append(project, operator("Mul", attr=[ALPHA]), "-f", "onnx")
    assert run_cli("remove", "Mul", "-out", project).code == 0

    assert (project / KERNEL).read_bytes() == kernel and "up to date" in update(project).out
    prototype = (project / "op_proto/add.h").read_text()
    assert all(part in prototype for part in (".ATTR(alpha", ".OPTIONAL_INPUT(bias", "DT_INT64"))
    strict = ["-std=c++11", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    subprocess.run(["g++", *strict, f"-I{RUNTIME}/include", *project.glob("cpukernel/impl/*.cc")], check=True)


@pytest.mark.parametrize(
    ("flags", "path", "stub"),
    [
        (["-c", "aicpu"], "tests/test_add.py", "raise NotImplementedError"),
        (["-c", "ai_core-ascend310"], "tbe/impl/add.py", "raise NotImplementedError"),
        (["-c", "ai_core-ascend910b4", "-lan", "cpp"], "op_kernel/add.cpp", "MSOPGEN_NOT_IMPLEMENTED"),
    ],
)
def test_ordinary_changes_never_conflict_with_what_a_user_fills_in(tmp_path, flags, path, stub):
    root = make_project(tmp_path, operator(), *flags)
    line = next(line for line in (root / path).read_text().splitlines() if stub in line)
    mine = "    first = 1\n\n    return first"
    edit(root / path, line, mine)
    definition = operator()
    for change in (
        {"attr": [ALPHA]},
        {"input_desc": [tensor("w"), tensor("x"), tensor("y"), tensor("bias", param_type="optional")]},
        {"output_desc": [tensor("z"), tensor("mean")]},
        operator(types=TYPES, attr=[]),
    ):
        definition |= change
        append(root, definition)
        assert mine in (root / path).read_text() and line not in (root / path).read_text()


@pytest.mark.parametrize("seed", range(3))
def test_any_history_ends_where_a_fresh_start_would(tmp_path, seed):
    rng, present = random.Random(seed), {"Add": (operator(), {"tf"}, {"aicpu"})}
    root = make_project(tmp_path / "old", operator())
    for _ in range(10):
        name = rng.choice(["Mul", "Conv2D", "Sub"])
        if name in present and rng.random() < 0.4:
            assert run_cli("remove", name, "-out", root).code == 0
            del present[name]
            continue
        definition = operator(name, types=TYPES[: rng.randint(1, 3)], attr=[ALPHA] * rng.randint(0, 1))
        framework, unit = rng.choice(["tf", "onnx", "caffe"]), rng.choice(["aicpu", "ai_core-ascend310"])
        append(root, definition, "-f", framework, "-c", unit)
        _, frameworks, units = present.get(name, (None, (), ()))
        present[name] = (definition, [*frameworks, framework], [*units, unit])
    fresh = make_project(tmp_path / "new", operator())
    for definition, frameworks, units in reversed(present.values()):
        append(fresh, definition, "-f", ",".join(frameworks), "-c", ",".join(units))
    assert snapshot(root) == snapshot(fresh)
