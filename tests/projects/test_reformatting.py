"""A team's formatter goes over the generated code, and the operator then changes."""

import json
import re

import pytest

from tests.projects.samples import ALPHA, append, operator, tensor
from tests.support.projects import make_project

CHANGED = operator(types=("float", "int32", "int8"), attr=[ALPHA])
CHANGED["input_desc"].append(tensor("bias", ("float", "int32", "int8"), param_type="optional"))


def sources(root):
    return {path.relative_to(root): path for path in root.rglob("*add*") if path.suffix in (".cc", ".cpp", ".h")}


@pytest.mark.parametrize("flags", [["-f", "tf,onnx,caffe"], ["-c", "ai_core-ascend910b4", "-lan", "cpp"]])
def test_reformatted_sources_take_a_new_signature(tmp_path, flags):
    root = make_project(tmp_path, operator(), *flags)
    for path in sources(root).values():
        indented = re.sub(r"(?m)^( +)", r"\1\1", path.read_text())
        path.write_text(indented.replace(") {\n", ")\n{\n").replace("& ", " &"))
    append(root, CHANGED)
    expected = sources(make_project(tmp_path / "fresh", CHANGED, *flags))
    for name, path in sources(root).items():
        assert "".join(path.read_text().split()) == "".join(expected[name].read_text().split()), name
    assert sum(")\n{\n" in path.read_text() for path in sources(root).values()) >= 2


@pytest.mark.parametrize("indent", [None, 2])
def test_presets_that_a_script_has_rewritten_take_a_new_chip(tmp_path, indent):
    root = make_project(tmp_path, operator(), "-c", "ai_core-ascend910b4", "-lan", "cpp")
    presets = root / "CMakePresets.json"
    mine = json.dumps(json.loads(presets.read_text()), indent=indent).replace("customize", "mine")
    presets.write_text(mine)
    append(root, operator("Mul"), "-c", "ai_core-ascend310p3")
    assert json.loads(presets.read_text()) == json.loads(mine.replace("ascend910b", "ascend310p;ascend910b"))
