"""Walkthroughs, followed as a reader would. The others are beside the tests of their subject."""

import shutil

import pytest

from tests.aicore.machine import INCLUDES, STANDIN
from tests.support.frameworks import need
from tests.support.walkthroughs import follow


@pytest.mark.slow
def test_debugging(tmp_path):
    follow("debugging", tmp_path)


@pytest.mark.slow
def test_a_contest_task(tmp_path):
    need("torch")
    toolkit = tmp_path / "toolkit"
    shutil.copytree(STANDIN / "ASC", toolkit / "lib64/cmake/ASC")
    (toolkit / "opp").mkdir()
    follow("contest", tmp_path, ASCEND_HOME_PATH=str(toolkit), STANDIN_INCLUDES=";".join(map(str, INCLUDES)))
    assert "TILING hypot.cpp" in (tmp_path / "hypot/build_out/custom_opp_standin.run").read_text()
