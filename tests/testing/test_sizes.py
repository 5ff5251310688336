"""Sizes follow from an Ascend C project's own tiling, and every chip is tested. Each fault is planted in AddCustom."""

import re
import shutil
from pathlib import Path

import pytest

from msopgen.testing import cases, untested
from msopgen.testing.subject import forget_projects
from tests.support.kernels import EXAMPLES, replace
from tests.testing.outcomes import outcome

pytestmark = pytest.mark.slow
KERNEL, HOST = "op_kernel/add_custom.cpp", "op_host/add_custom.cpp"


def failures(tmp_path, *edits, only=r"float32-[^-]*$", **options):
    root = shutil.copytree(EXAMPLES / "ascendc", tmp_path / "ops")
    for file, old, new in edits:
        replace(root / file, old, new)
    forget_projects()
    untested.RECORD.clear()
    found = cases(root / "tests/test_add_custom.py", "AddCustom", dtypes="float32", **options)
    outcomes = {str(case): outcome(case, lambda a: a.x + a.y) for case in found if re.match(only, str(case))}
    assert outcomes
    return {name.removeprefix("float32-"): text for name, text in outcomes.items() if text != "Passed"}


def test_every_core_gets_a_third_tile_and_the_last_has_less(tmp_path):
    fault = "x_[AscendC::GetBlockIdx() == 47 && offset == 2 * tile_length_ && count < tile_length_ ? 0 : offset]"
    found = failures(tmp_path, (KERNEL, "x_[offset]", fault))
    assert list(found) == ["tiles"]
    assert re.match(r"Failed: In the call \d+, with a size that is to give each core several tiles", found["tiles"])


def test_a_stated_shape_grows_to_several_tiles(tmp_path):
    found = failures(tmp_path, (KERNEL, "x_[offset]", "x_[0]"), shapes=[(8, 2048)], only="float32-(8x2048|tiles)$")
    assert list(found) == ["tiles"] and "`grow=False`" in found["tiles"]


def test_a_stated_shape_grows_only_while_the_buffers_hold_it(tmp_path):
    edit = HOST, "std::min(tile_blocks, core_blocks)", "core_blocks"
    assert failures(tmp_path, edit, shapes=[(8, 2048)], only="float32-tiles$") == {}
    assert "buffer-overflow" in failures(tmp_path / "all", edit, only="float32-tiles$")["tiles"]


def test_a_size_ends_exactly_with_a_tile(tmp_path):
    tail = "offset + tile_length_ < length_ || length_ == tile_length_ ? tile_length_ : length_ % tile_length_"
    found = failures(tmp_path, (KERNEL, "Least(tile_length_, length_ - offset)", tail))
    assert list(found) == ["axes"] and "at the end of a tile" in found["axes"]


def test_each_tiling_key_is_reached(tmp_path):
    key = "context->SetTilingKey(blocks < 9000 ? 1 : blocks < 9100 ? 2 : 3);\n  context->SetBlockDim"
    branches = "if (TILING_KEY_IS(1) || TILING_KEY_IS(3)) kernel.Process();\n  else if (TILING_KEY_IS(2)) {}"
    found = failures(tmp_path, (HOST, "context->SetBlockDim", key), (KERNEL, "kernel.Process();", branches))
    assert list(found) == ["tiles"] and "with the tiling key 2" in found["tiles"]


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("", None),
        (
            "if (TILING_KEY_IS(20)) Muls(tile, tile, plan.mode ? 0.0f : 1.0f, kTile);",
            "-mode=1, with the tiling key 20:",
        ),
        ("if (TILING_KEY_IS(20)) Mins(tile, tile, 1e3f, kTile);", ", with the tiling key 20 and large magnitudes:"),
    ],
    ids=["right", "attribute", "values"],
)
def test_each_tiling_key_meets_other_attributes_and_values(tmp_path, fault, named):
    root = shutil.copytree(Path(__file__).with_name("tiled"), tmp_path / "ops")
    host, kernel = root / "op_host/twice.cpp", root / "op_kernel/twice.cpp"
    replace(host, "mode == 1 ? 20", "size > 1024 ? 20")
    replace(host, "size % 128 != 0", "size % 128 != 0 || size > 8192")
    replace(kernel, "is_faulty ? 3.0f : 2.0f, kTile);", f"2.0f + plan.mode, kTile); PipeBarrier<PIPE_ALL>(); {fault}")
    replace(kernel, "SetAtomicAdd<float>();", "")
    forget_projects()
    for name, options in (("tiles", {"shapes": [(384,)]}), ("keys", {"shapes": [(384,), (2048,)]})):
        found = cases(root / "test.py", "Twice", grow=None if name == "tiles" else False, **options)
        outcomes = {str(case): outcome(case, lambda a: (2 + a.mode) * a.x) for case in found}
        failed = {case: text for case, text in outcomes.items() if text.startswith("Failed")}
        if named is None or (name == "keys" and "large" in named):  # `large` itself runs at the larger stated shape
            assert f"float32-{name}" not in failed and bool(failed) == bool(named)
        else:
            assert named in failed[f"float32-{name}"]


def test_a_tiling_that_refuses_large_sizes_is_tried_at_its_limit(tmp_path):
    limit = "if (shape.GetShapeSize() > 50000) return ge::GRAPH_FAILED;\n  AddCustomTilingData tiling;"
    fault = "Least(tiling.core_length, (tiling.length == 50000 ? 49992 : tiling.length) - begin)"
    edits = (
        (HOST, "AddCustomTilingData tiling;", limit),
        (KERNEL, "Least(tiling.core_length, tiling.length - begin)", fault),
    )
    assert "In the call 50000," in failures(tmp_path, *edits, only="float32-tiles$")["tiles"]
    assert any(line.endswith("refuses, such as 50001") for line in untested.RECORD.lines(True))


def test_every_chip_is_tested_unless_one_is_chosen(tmp_path, monkeypatch):
    edit = KERNEL, "AscendC::Add(z, x, y, count);", "AscendC::Add(z, x, __CCE_AICORE__ == 200 ? x : y, count);"
    assert list(failures(tmp_path / "all", edit, only="float32-5x7")) == ["5x7-ascend310p"]
    monkeypatch.setenv("MSOPGEN_CHIP", "ascend910b")
    assert failures(tmp_path / "one", edit, only="float32-5x7") == {}
