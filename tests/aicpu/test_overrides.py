"""A user may override any one support header with a copy of the first release's, among today's others."""

import shutil

import pytest

from msopgen.host.aicpu.kernels import API_HEADERS
from tests.release.releases import RELEASES, check_out
from tests.support.cpp import compile_cpp
from tests.support.kernels import ADD, attr, operator, port, write_kernel
from tests.support.projects import make_project


@pytest.mark.slow
def test_each_released_header_fits_among_todays(tmp_path_factory, tmp_path):
    release = check_out(RELEASES[0], tmp_path_factory.mktemp("release"))
    both = "float16 string"
    inputs = [port("x", both), port("y", both), port("n", "int8 int32", group="N")]
    attrs = [attr("pads", "list_list_int"), attr("k", "int", minimum=1)]
    root = make_project(tmp_path, operator("Mixed", inputs, [port("z", both)], attrs, requires=["k > rank(x)"]))
    write_kernel(root, "mixed", f"{ADD}\nfor (const auto& at : Broadcast(args.n)) args.z(0, args.n[at]) = at[0];")
    impl = root / "cpukernel/impl"
    for old in sorted((release.root / "templates/aicpu/support").iterdir()):
        own = impl / "msopgen" / old.name
        today = own.read_bytes()
        shutil.copy(old, own)
        compile_cpp("-fsyntax-only", impl / "mixed_kernel.cc", includes=[API_HEADERS])
        own.write_bytes(today)
