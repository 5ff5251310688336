"""The build files and stubs have changed since the release, and the usual edits to them still merge."""

import pytest

from tests.release.conftest import release  # noqa: F401
from tests.release.releases import KINDS, fill
from tests.support.projects import run_cli

APPENDED = {".gitignore": "*.bin\n", "build.sh": "echo built\n", "CMakeLists.txt": "add_subdirectory(mine)\n"}


@pytest.mark.parametrize("kind", ["tbe", "ascendc"])
def test_lines_added_at_the_end_and_a_written_kernel_are_kept(release, tmp_path, kind):  # noqa: F811
    root = release.gen(release.root / "examples/add.json", tmp_path / "project", *KINDS[kind])
    edits = dict(APPENDED)
    for path, line in APPENDED.items():
        (root / path).write_text((root / path).read_text() + line)
    if kind == "ascendc":
        edits["op_kernel/add.cpp"] = body = "    AscendC::Add(out.z, in.x, in.y, tile.count);\n"
        fill(root / "op_kernel/add.cpp", body)
    run = run_cli("update", root)
    assert run.code == 0, run.err
    assert [path for path, line in edits.items() if line not in (root / path).read_text()] == []
    assert "/compile_commands.json\n" in (root / ".gitignore").read_text()
    assert (root / "cmake").exists() == (kind == "tbe")
