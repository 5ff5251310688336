"""The manual stays true: its commands run, its links lead somewhere, and its tables are the code's."""

import re
import runpy
import shlex
import subprocess
import sys
from collections import Counter

import pytest

from msopgen.testing.compare import TOLERANCES
from tests.support.kernels import msopgen_test
from tests.support.projects import run_cli
from tests.support.toolkits import mock_toolkit, needs_build_tools
from tests.support.walkthroughs import FOLDER, ROOT, blocks

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
TWINNED = [ROOT / "README.md", *(page for page in PAGES if page.parent == FOLDER and page.suffixes == [".md"])]


def commands(page):
    lines = (line for language, text in blocks(page) if language == "sh" for line in text.splitlines())
    return [words for line in lines for part in line.split("&&") if (words := shlex.split(part))[0] == "msopgen"]


def paste(path, pattern, text):
    edited, count = re.subn(pattern, lambda match: text, path.read_text(), count=1, flags=re.MULTILINE | re.DOTALL)
    assert count == 1
    path.write_text(edited)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def readme_commands():
    """Those that need nothing filled in, and then those of the hand-written kernel."""
    found = commands("README.md")
    by_hand = [command for command in found if "my_ops" in command]
    return [command for command in found if command not in by_hand], by_hand


@pytest.mark.slow
def test_the_readme_from_a_formula_and_from_existing_sources(clone):
    for _, name, *arguments in readme_commands()[0]:
        if name == "test":
            run = msopgen_test(*arguments)
            assert (run.returncode, "warning" in run.stdout, "Not tested" in run.stdout) == (0, False, False), (
                run.stdout
            )
        else:
            run = run_cli(name, *arguments)
            assert run.code == 0
            assert run.err.endswith("msopgen: 1 launch, 0 errors.\n") if name == "run" else run.err == ""


def test_the_readme_with_a_hand_written_kernel(clone):
    generate, test, *later, _compile = readme_commands()[1]
    formula, kernel, reference, call = (text for language, text in blocks("README.md") if language != "sh")
    assert formula == (ROOT / "examples/formula.yaml").read_text()
    assert run_cli(*generate[1:]).out.endswith("Generation completed.\n")
    paste(clone / "my_ops/cpukernel/impl/add_kernel.cc", r"^template <typename T, .*?^}\n", kernel)
    paste(clone / "my_ops/tests/test_add.py", r"^def reference.*?NotImplementedError\n", reference)
    assert msopgen_test(*test[2:]).returncode == 0
    printed = subprocess.check_output([sys.executable, "-c", call], text=True)
    assert printed.split() == call.rpartition("# ")[2].split()
    assert [run_cli(*command[1:]).code for command in later] == [0, 0, 0]
    assert (clone / "my_ops/cpukernel/impl/group_norm_kernel.cc").is_file()


@pytest.mark.slow
@needs_build_tools
def test_the_readme_builds_a_package(clone, monkeypatch):
    generate, *_, build = readme_commands()[1]
    mock_toolkit(clone / "toolkit", "today")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(clone / "toolkit"))
    assert [run_cli(*command[1:]).code for command in (generate, build)] == [0, 0]
    assert len(list(clone.glob("my_ops/build_out/custom_opp_*.run"))) == 1


def test_the_readme_command_on_real_files(clone, corpus):
    generate = readme_commands()[1][0][1:]
    generate[generate.index("-i") + 1] = corpus / "ir/Ascend__samples__add_custom.json"
    assert run_cli(*generate).code == 0
    assert run_cli("gen", "-i", corpus / "ir/Ascend__RecSDK__lazy_adam.json", "-m", "1", "-out", "my_ops").code == 0
    assert sorted(path.stem for path in clone.glob("my_ops/ops/*")) == ["add_custom", "lazy_adam"]
    assert run_cli("check", "my_ops").code == 0


@pytest.mark.parametrize("page", TWINNED, ids=lambda page: page.name)
def test_the_chinese_twin_shows_the_same_code(page):
    assert blocks(page.with_suffix(".zh-CN.md")) == blocks(page) != []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    readme = ROOT / ("README.zh-CN.md" if page.name.endswith(".zh-CN.md") else "README.md")
    assert page.parent == ROOT or f"({page.relative_to(ROOT)})" in readme.read_text(encoding="utf-8")


def test_the_reference_page_is_current():
    script = runpy.run_path(str(ROOT / "docs/make_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run `python docs/make_reference.py`"
    assert script["COMMANDS_PAGE"].read_text(encoding="utf-8") == script["commands_page"](), "run that script"
    assert [slug for slug, count in Counter(code.slug for code in script["codes"]()).items() if count > 1] == []


def test_the_table_of_tolerances():
    rows = re.findall(r"^\| ([\w, ]+) \| ([\d.e-]+) \| ([\d.e-]+) \|$", (ROOT / "docs/testing.md").read_text(), re.M)
    assert {name: (float(r), float(a)) for names, r, a in rows if "e" in r for name in names.split(", ")} == TOLERANCES
