"""An override with the name of a release's template takes effect, is migrated, or is named in an error."""

import shutil

import numpy as np
import pytest

import msopgen
from msopgen.locations import TEMPLATES
from msopgen.targets.overrides import MOVED, template_names
from tests.release.releases import KINDS
from tests.support.kernels import ADD, write_kernel
from tests.support.projects import run_cli, snapshot

MARK = "# Ours: ${#x} {{ y }}\n"


def with_override(release, tmp_path, folder, name, kind):
    root = release.gen(release.root / "examples/add.json", tmp_path / "project", *KINDS[kind])
    (root / folder / name).parent.mkdir(parents=True)
    shutil.copy(release.root / "templates" / name, root / folder / name)
    with (root / "msopgen.yaml").open("a") as settings:
        settings.write(f"templates: {folder}\n")
    return root, root / folder / name


def test_no_released_name_is_ignored(release, tmp_path):
    root = release.gen(release.root / "examples/add.json", tmp_path / "project", "-c", "aicpu")
    released = template_names(release.root / "templates")
    for name in (name for name in released if not (TEMPLATES / name).exists()):
        (tmp_path / "ours" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "ours" / name).touch()
    (tmp_path / "ours/aicpu").mkdir(parents=True, exist_ok=True)
    (tmp_path / "ours/aicpu/never.h").touch()
    with (root / "msopgen.yaml").open("a") as settings:
        settings.write("templates: ../ours\n")
    before = snapshot(tmp_path)
    another = ("gen", "-i", root / "ops/add.yaml", "-m", "1")
    for command in [("update", root), ("check", root), ("remove", "Add", "-out", root), (*another, "-out", root)]:
        run = run_cli(*command)
        assert run.code == 1
        for name in template_names(tmp_path / "ours"):
            assert f"ours/{name}: error[unknown-override]" in run.err
    assert snapshot(tmp_path) == before


def test_every_move_leads_to_a_template():
    assert [old for old, new in MOVED.items() if (TEMPLATES / old).exists() or not (TEMPLATES / new).exists()] == []


def test_update_renames_an_override_in_the_project(first_release, tmp_path):
    root, old = with_override(first_release, tmp_path, "ours", "ascendc/build.sh", "ascendc")
    old.write_text(text := old.read_text() + MARK)
    assert "this template is now `ascendc/build.sh.j2`" in run_cli("update", root, "--dry-run").err
    run = run_cli("update", root)
    assert (run.code, "ours/ascendc/build.sh.j2" in run.out) == (0, True), run.err
    assert (old.exists(), (root / "build.sh").read_text()) == (False, text)
    assert [change.path for change in msopgen.update(root).changes if change.writes] == []


@pytest.mark.slow
def test_a_kernel_runs_with_its_released_header_as_an_override(release, tmp_path):
    root, _ = with_override(release, tmp_path, "../ours", "aicpu/args.h.j2", "aicpu")
    assert msopgen.update(root).ok
    write_kernel(root, "add", ADD)
    assert msopgen.load(root).add(np.float32([1]), np.float32([2])).tolist() == [3]
