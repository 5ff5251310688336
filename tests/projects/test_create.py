import pytest

from msopgen.project import open_project
from tests.projects.samples import KERNEL, gen, operator, refused, tensor, update
from tests.support.projects import make_project, run_cli, snapshot, write_definition

TWO = [operator("Add"), operator("Mul")]
BROKEN = operator("Broken", types=["flaot"])
# Read without error, but no AI CPU kernel can receive the attribute.
UNDELIVERABLE = operator("Flags", attr=[{"name": "flags", "type": "list_bool"}])
CHIP = "ai_core-ascend910b4"


def test_success_names_the_files_to_edit_and_the_next_step(root):
    run = gen(root, operator(), "-c", "aicpu")
    *_, step, editor, last = lines = run.out.splitlines()
    named = [line.split()[0] for line in lines if line.startswith("  ")]
    assert named == [str(root / path) for path in ("ops/add.yaml", KERNEL, "tests/test_add.py")]
    assert f"msopgen test {root}" in step and f"msopgen editor {root}" in editor
    assert (run.code, last) == (0, "Generation completed.")
    assert len((run.out + run.err).splitlines()) <= 12


def test_many_operators_take_no_more_lines(root):
    run = gen(root, [operator(f"Op{number}") for number in range(30)], "--all", "-c", CHIP, "-lan", "cpp")
    assert len(run.out.splitlines()) <= 12 and f"{root}/op_kernel/op0.cpp and 29 more" in run.out


def test_verbose_lists_every_file_and_note(root):
    run = gen(root, [operator(f"Op{number}") for number in range(30)], "--all", "-c", "aicpu", "-v")
    written = {path for path, data in snapshot(root).items() if data is not None and not path.startswith(".msopgen")}
    assert {line.split()[1] for line in run.out.splitlines() if line.startswith("  created")} == written
    assert run.err.count("note[no-shape-rule]") == 30 and run.out.endswith("\nGeneration completed.\n")


def test_quiet_prints_only_a_failure(root):
    assert gen(root, operator(), "-c", "aicpu", "-q") == (0, "", "")
    assert (root / KERNEL).exists()
    run = gen(root, [operator("Mul"), UNDELIVERABLE], "--all", "--keep-going", "-m", "1", "-q")
    assert (run.code, "error[" in run.err, "Skipped 1 of 2" in run.out) == (1, True, True)
    refused(root, "bad-option", lambda: gen(root, operator(), "-m", "1", "-q", "-v"), 2)


def test_output_does_not_depend_on_the_folder_or_the_order(tmp_path):
    first = make_project(tmp_path / "a", TWO, "-f", "tf,caffe")
    second = make_project(tmp_path / "中文 (v1..2)", TWO[1], "-f", "TensorFlow,CAFFE", "-c", "AI_CPU")
    make_project(second.parent, TWO[0], "-m", "1")
    assert snapshot(first) == snapshot(second)


def test_the_folder_defaults_to_the_current_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_cli("gen", "-i", write_definition(tmp_path, operator()), "-c", "aicpu").code == 0
    assert (tmp_path / KERNEL).exists()


def test_mode_0_refuses_a_project(project):
    assert "-m 1" in refused(project, "project-exists", lambda: gen(project, operator("Mul"), "-c", "aicpu")).err


@pytest.mark.parametrize("exists", [False, True])
def test_mode_1_refuses_anything_else(root, exists):
    if exists:
        root.mkdir()
    refused(root, "not-a-project", lambda: gen(root, operator(), "-m", "1"))


def test_a_failure_leaves_not_even_the_folders(tmp_path):
    source = tmp_path / "in.json"
    source.write_text(str(UNDELIVERABLE).replace("'", '"'))
    assert gen(tmp_path / "a/b/c", source, "-c", "aicpu").code == 1
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("readme", ["README.md", "readme.rst"])
def test_unrelated_files_and_a_readme_are_kept(root, readme):
    mine = {readme: b"mine", ".gitignore": b"*.o", "notes.txt": b"notes"}
    root.mkdir()
    for name, data in mine.items():
        (root / name).write_bytes(data)
    assert "skipped  README.md" in gen(root, operator(), "-c", "aicpu").out
    assert "up to date" in update(root).out
    assert mine.items() <= snapshot(root).items()
    assert [path.name for path in root.iterdir() if path.name.lower().startswith("readme")] == [readme]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("op_proto/add.h", "would-overwrite"),
        ("CMakeLists.txt", "would-overwrite"),
        ("ops/add.yaml", "shared-file-name"),
        ("cpukernel", "in-the-way"),
        ("op_proto/add.h/file", "in-the-way"),
    ],
)
def test_a_users_file_is_never_overwritten(root, path, code):
    (root / path).parent.mkdir(parents=True)
    (root / path).write_text("mine")
    refused(root, code, lambda: gen(root, operator(), "-c", "aicpu"))


def test_a_file_cannot_be_the_project(root):
    root.write_text("mine")
    run = gen(root, operator(), "-c", "aicpu")
    assert (run.code, root.read_text()) == (1, "mine") and "Not a directory" in run.err


@pytest.mark.parametrize("answer", ["2\n", " 2 ", "0\nnine\n2\n", "Mul\r\n"])
def test_the_prompt(root, answer):
    run = gen(root, TWO, "-c", "aicpu", stdin=answer)
    assert run.out.startswith(
        "There is more than one operator in the .json file:\n1 Add\n2 Mul\nInput the number of the op:"
    )
    assert run.out.splitlines()[-1] == "Generation completed."
    assert open_project(root).op_types() == ["Mul"]


@pytest.mark.parametrize("answer", ["", "3\n", "y\n" * 1000])
def test_no_answer_names_the_operators_and_both_flags(root, answer):
    run = refused(root, "several-operators", lambda: gen(root, TWO, "-c", "aicpu", stdin=answer))
    assert all(word in run.err for word in ("Add, Mul", "-op", "--all"))


@pytest.mark.parametrize(("choice", "names"), [("mul", ["Mul"]), ("Mul,Add", ["Add", "Mul"])])
def test_op_ignores_the_faults_of_the_others(root, choice, names):
    run = gen(root, [*TWO, BROKEN], "-c", "aicpu", "-op", choice)
    assert run.code == 0 and "flaot" not in run.err
    assert open_project(root).op_types() == names


def test_an_unknown_op_gets_a_suggestion(root):
    assert "`Mul`?" in refused(root, "no-such-operator", lambda: gen(root, TWO, "-c", "aicpu", "-op", "Mull")).err


def test_all_reports_every_fault_and_writes_nothing(root):
    run = refused(root, "unknown-dtype", lambda: gen(root, [BROKEN, *TWO, UNDELIVERABLE], "-c", "aicpu", "--all"))
    assert "`flags`" in run.err


def test_keep_going_generates_the_rest(root, tmp_path):
    definitions = [BROKEN, TWO[0], UNDELIVERABLE, TWO[1], operator("MUL")]
    run = gen(root, definitions, "-c", "aicpu", "--all", "--keep-going")
    assert run.code == 1 and run.out.splitlines()[-1] == "Skipped 3 of 5 operators: Broken, Flags, MUL"
    assert snapshot(root) == snapshot(make_project(tmp_path / "clean", TWO))


def test_keep_going_with_nothing_left_writes_nothing(root):
    refused(root, "unknown-dtype", lambda: gen(root, [BROKEN, UNDELIVERABLE], "-c", "aicpu", "--all", "--keep-going"))


@pytest.mark.parametrize("names", [("ABCDef", "AbcDef"), ("Add", "ADD")])
def test_two_operators_cannot_share_a_file(root, names):
    run = refused(root, "shared-file-name", lambda: gen(root, list(map(operator, names)), "-c", "aicpu", "--all"))
    assert all(name in run.err for name in names)


def test_a_dry_run_shows_the_files_and_makes_none(root):
    run = gen(root, operator(), "-c", "aicpu", "--dry-run")
    assert run.code == 0 and f"+++ b/{KERNEL}\n" in run.out and "+REG_OP(Add)" in run.out
    assert not root.exists() and "completed" not in run.out


@pytest.mark.parametrize(
    ("flags", "language", "path"),
    [
        (["-c", "aicpu"], None, "cpukernel/impl/conv2d_kernel.cc"),
        (["-c", "aicpu", "-lan", "cpp"], "cpp", "cpukernel/impl/conv2d_kernel.cc"),
        (["-c", "aicpu", "--naming", "Toolkit"], None, "cpukernel/impl/conv2_d_kernels.cc"),
        (["-c", CHIP], None, "tbe/impl/conv2d.py"),
        (["-c", CHIP], "cpp", "op_kernel/conv2_d.cpp"),
        (["-c", CHIP, "-lan", "PY"], "cpp", "tbe/impl/conv2d.py"),
        (["-c", CHIP, "-lan", "cpp"], "py", "op_kernel/conv2_d.cpp"),
    ],
)
def test_layout_and_naming_defaults(root, flags, language, path):
    run = gen(root, operator("Conv2D", **({"language": language} if language else {})), *flags)
    assert (root / path).exists() and f"\n  {root / path}  " in run.out
    assert (f"\n  {root / 'tests'}/test_conv2" in run.out) == (not path.startswith("tbe/"))


@pytest.mark.parametrize(
    ("definition", "flags", "status"),
    [
        (operator(), ["-c", f"aicpu,{CHIP}", "-lan", "cpp"], 1),
        (operator(), ["-c", CHIP, "-lan", "cpp", "-f", "caffe"], 1),
        ([operator("A", language="py"), operator("B", language="cpp")], ["-c", CHIP, "--all"], 1),
        (operator(), ["-c", "aicpu", "-f", "MindSpore"], 2),
    ],
)
def test_what_is_not_offered(root, definition, flags, status):
    assert "not offered" in refused(root, "not-offered", lambda: gen(root, definition, *flags), status).err


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-c", "aicpu", "-f", "onxx"],
        ["-c", "aicpu", "-lan", "rust"],
        ["-c", "aicpu", "--naming", "x"],
        ["-c", "aicpu", "--vendor", "../x"],
        ["-c", "aicpu", "--bind", "jax"],
        ["-c", "aicpu", "--on-conflict", "x"],
        ["-c", "aicpu", "--all", "-op", "Add"],
    ],
)
def test_bad_options_are_bad_usage(root, flags):
    assert "help:" in refused(root, "bad-option", lambda: gen(root, operator(), *flags), 2).err


def test_defines_reach_the_reader(root, tmp_path):
    source = tmp_path / "ops.cc"
    source.write_text('#if WIDTH > 4\nREGISTER_OP("Wide").Input("x: float").Output("y: float");\n#endif\n')
    assert gen(root, source, "-c", "aicpu").code == 1
    assert gen(root, source, "-c", "aicpu", "-DWIDTH=8").code == 0


def test_overrides_apply_file_by_file_and_are_remembered(root, tmp_path):
    (overrides := tmp_path / "team/aicpu").mkdir(parents=True)
    (overrides / "kernel.h.j2").write_text("// {{ settings.vendor }}\n")
    (overrides / "kernal.cc.j2").write_text("")
    flags = ("-c", "aicpu", "--templates", overrides.parent, "--vendor", "acme")
    run = refused(root, "unknown-override", lambda: gen(root, operator(), *flags))
    assert "did you mean `aicpu/kernel.cc.j2`?" in run.err
    (overrides / "kernal.cc.j2").unlink()
    assert gen(root, operator(), *flags).code == 0
    assert (root / "cpukernel/impl/add_kernel.h").read_text() == "// acme\n"
    assert open_project(root).settings.templates == "../team"
    (overrides / "kernel.h.j2").write_text("\n{{ nonsense }}\n")
    assert "kernel.h.j2:2" in refused(root, "bad-template", lambda: gen(root, operator("Mul"), "-m", "1")).err


def test_missing_overrides_are_an_error(root):
    refused(root, "no-templates", lambda: gen(root, operator(), "-c", "aicpu", "--templates", root.parent / "none"))


def forward(**keys):
    return operator(gradient={"op": "AddGrad", "inputs": ["grad(z)"], "outputs": ["x", "y"]}, **keys)


def backward(**keys):
    return {"op": "AddGrad", "input_desc": [tensor("dz")], "output_desc": [tensor("dx"), tensor("dy")], **keys}


def test_a_gradient_may_be_appended_later(root):
    assert "warning[missing-gradient]" in gen(root, forward(), "-c", "aicpu").err
    run = gen(root, backward(), "-m", "1")
    assert run.code == 0 and "-gradient]" not in run.err + update(root).err


@pytest.mark.parametrize(
    "keys",
    [
        {"input_desc": [tensor("dz"), tensor("x")]},
        {"output_desc": [tensor("dx")]},
        {"input_desc": [tensor("dz", ["int8"])]},
        {"input_desc": [tensor("dz", param_type="dynamic")]},
        {"attr": [{"name": "k", "type": "float"}]},
        {"attr": [{"name": "other", "type": "int"}]},
    ],
)
def test_a_gradient_must_fit_whichever_comes_first(root, keys):
    definitions = [forward(attr=[{"name": "k", "type": "int"}]), backward(**keys)]
    refused(root, "gradient-mismatch", lambda: gen(root, definitions, "-c", "aicpu", "--all"))
    gen(root, definitions[0], "-c", "aicpu")
    refused(root, "gradient-mismatch", lambda: gen(root, definitions[1], "-m", "1"))
