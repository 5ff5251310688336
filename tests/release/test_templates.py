"""An override that was copied from a release's template still takes effect, and still gives a working project."""

import shutil

import pytest

import msopgen
from tests.release.releases import KINDS
from tests.support.kernels import ADD, attr, msopgen_test, operator, port, write_kernel, write_reference
from tests.support.projects import make_project, run_cli


def overrides(release, folder, chosen=lambda name: True):
    source = release.root / "templates"
    names = [path.relative_to(source).as_posix() for path in sorted(source.rglob("*")) if path.is_file()]
    for name in filter(chosen, names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / name, folder / name)
    return list(filter(chosen, names))


def test_every_name_answers_with_the_variables_that_it_had(release, tmp_path):
    folder, examples = tmp_path / "overrides", release.root / "examples/operators.yaml"
    names = overrides(release, folder)
    # Blank lines of a length of its own mark each file, since they are harmless in every language.
    marks = {name: f"\n\t{' ' * number}\t\n" for number, name in enumerate(names)}
    for name, mark in marks.items():
        (folder / name).write_text((folder / name).read_text() + mark)
    roots = [make_project(tmp_path / kind, examples, *flags, "--templates", folder) for kind, flags in KINDS.items()]
    lists = operator(
        "Lists", [port("xs", param_type="dynamic")], [port("y")], [attr("kinds", "list_type", ["float32"])]
    )
    roots.append(make_project(tmp_path / "lists", lists, "--templates", folder))
    for name, without, flags in [
        ("CLASSIC", [], ("-c", "ai_core-ascend910b1", "-f", "onnx")),
        ("CLASSIC", ["cpukernel", "op_proto", "framework"], ("-c", "aicpu", "-f", "onnx")),
        ("ASCENDC", [], ("-c", "ai_core-ascend910b1")),
    ]:
        roots.append(release.vendor_made(tmp_path / f"vendor{len(roots)}", name))
        if without:
            (roots[-1] / "tbe/op_info_cfg/ai_core/ascend310").mkdir(parents=True)
            (roots[-1] / "tbe/op_info_cfg/ai_core/ascend310/old.ini").write_text("[Old]\n")
        for part in without:
            shutil.rmtree(roots[-1] / part)
        if name == "ASCENDC":
            (roots[-1] / "op_host/old_tiling.h").write_text("BEGIN_TILING_DATA_DEF(Old)\nEND_TILING_DATA_DEF;\n")
        run = run_cli("gen", "-i", examples, "-op", "Add", "-m", "1", "-out", roots[-1], *flags, "--templates", folder)
        assert run.code == 0, run.err
    files = (path for root in roots for path in root.rglob("*") if path.is_file() and ".msopgen" not in path.parts)
    written = "\0".join(path.read_text(errors="replace") for path in files)
    assert [name for name, mark in marks.items() if mark not in written] == []


@pytest.mark.slow
@pytest.mark.parametrize("which", ["all", "jinja", "copied"])
def test_a_project_with_released_overrides_works(release, tmp_path, which):
    folder = tmp_path / "overrides"
    overrides(release, folder, lambda name: which == "all" or name.endswith(".j2") == (which == "jinja"))
    add = release.root / "examples/add.json"
    root = make_project(tmp_path, add, "-c", "aicpu", "-f", "tf,onnx,caffe", "--templates", folder)
    write_kernel(root, "add", ADD)
    write_reference(root, "add", "args.x + args.y")
    run = msopgen_test(root)
    assert run.returncode == 0, run.stdout

    core = make_project(tmp_path / "core", add, *KINDS["ascendc"], "--templates", folder)
    kernel = core / "op_kernel/add.cpp"
    kernel.write_text("".join(line for line in kernel.read_text().splitlines(True) if "#error" not in line))
    found = [*msopgen.check(root, compile=True), *msopgen.check(core, compile=True)]
    assert [str(item) for item in found if item.severity is msopgen.Severity.ERROR] == []
