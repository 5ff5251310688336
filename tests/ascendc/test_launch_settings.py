"""What tiling and the chip decide about a launch."""

import numpy as np
import pytest

import msopgen
from tests.ascendc.bare import bare_project

pytestmark = pytest.mark.slow
X = np.ones(8, np.float32)


def test_a_barrier_needs_the_schedule_mode_from_tiling(tmp_path, recwarn):
    bare = msopgen.load(bare_project(tmp_path, "SyncAll(); if (GetBlockIdx()) InitOutput(y, 8, 1.0f);")).bare
    bare(X, X, -1)
    assert not recwarn.list
    with pytest.warns(UserWarning, match=r"schedule-mode(?s:.*)SetScheduleMode\(1\)"):
        bare(X, X, 0)


def test_the_310b_skips_more_workspace_than_its_library_reports(tmp_path):
    body = "if (GetBlockIdx()) return; z.SetGlobalBuffer((__gm__ float*)GetUserWorkspace(nullptr)); z.SetValue(0, 1);"
    host = bare_project(tmp_path, body) / "op_host/bare.cpp"
    host.write_text(host.read_text().replace("16 << 20", "(2 << 20) + 64"))
    with pytest.raises(msopgen.MsopgenError, match=r"error\[workspace-overrun(?s:.*)16 MiB on the 310B"):
        msopgen.load(tmp_path, chip="ascend310b").bare(X, X)
