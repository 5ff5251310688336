import pickle
import subprocess
import sys

import pytest

import msopgen
from tests.projects.samples import KERNEL, operator
from tests.support.projects import write_definition


def test_every_public_name_exists():
    assert all(callable(getattr(msopgen, name)) and name in dir(msopgen) for name in msopgen.__all__)
    assert not hasattr(msopgen, "anything_else")


def test_importing_the_package_loads_nothing_else():
    program = "import sys, msopgen; print(*[name for name in sys.modules if name.startswith('msopgen')])"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "msopgen\n"


def test_generate_update_and_remove_return_what_they_did_and_print_nothing(root, tmp_path, capsys):
    source, steps = write_definition(tmp_path, [operator(), operator("Mul"), operator("Bad", types=["x"])]), []
    result = msopgen.generate(
        str(source),
        root,
        compute_unit="aicpu",
        framework=["tf", "onnx"],
        all_operators=True,
        keep_going=True,
        progress=lambda *step: steps.append(step),
    )
    assert (result.root, result.operators, result.skipped, result.ok) == (root, ("Add", "Mul"), ("Bad",), False)
    assert {change.path: change.action for change in result.changes}[KERNEL] is msopgen.Action.CREATED
    assert steps == [(1, 2), (2, 2)]
    assert msopgen.update(root).changes == ()
    removed = msopgen.remove("Mul", root)
    assert removed.ok and {change.action for change in removed.changes} == {msopgen.Action.DELETED}
    assert capsys.readouterr() == ("", "")


def test_an_error_carries_its_diagnostics_and_never_prompts(root, tmp_path):
    with pytest.raises(msopgen.MsopgenError) as raised:
        msopgen.generate(write_definition(tmp_path, [operator(), operator("Mul")]), root, compute_unit="aicpu")
    (diagnostic,) = pickle.loads(pickle.dumps(raised.value)).diagnostics
    assert (diagnostic.severity, diagnostic.code.slug) == (msopgen.Severity.ERROR, "several-operators")
