"""The packaging step and the installer, on made-up libraries."""

import json
import os
import shutil
import stat
import subprocess

import pytest

from tests.package.helpers import ADD, files_in, pack, package_of, run, succeed
from tests.support.projects import make_project, snapshot

INI = "cpukernel/op_info_cfg/aicpu_kernel/add.ini"
TBE_INI = "tbe/op_info_cfg/ai_core/ascend310p/add.ini"
PROTO = "op_proto/libcust_op_proto.so"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("both"), ADD, "-c", "aicpu,ai_core-ascend310p")


@pytest.fixture
def project(original, tmp_path):
    return shutil.copytree(original, tmp_path / "project")


@pytest.fixture(scope="module")
def packages(original, tmp_path_factory):
    made = {}
    for name, vendor in (("one", "acme"), ("two", "acme"), ("other", "acme2")):
        project = shutil.copytree(original, tmp_path_factory.mktemp(name) / "project")
        assert pack(project, vendor=vendor, library=name.encode()).returncode == 0
        made[name] = package_of(project)
    return made


@pytest.fixture
def opp(tmp_path, monkeypatch):
    (tmp_path / "opp/built-in").mkdir(parents=True)
    monkeypatch.setenv("ASCEND_OPP_PATH", str(tmp_path / "opp"))
    return tmp_path / "opp"


@pytest.mark.parametrize("python", [True, False], ids=["exchange", "two renames"])
def test_an_install_replaces_its_own_vendor_and_no_other(packages, opp, tmp_path, monkeypatch, python):
    if not python:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/python3").symlink_to(shutil.which("false"))
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    config = opp / "vendors/config.ini"
    succeed(packages["one"])
    succeed("sh", packages["other"])
    assert config.read_text() == "load_priority=acme2,acme\n"
    other = snapshot(opp / "vendors/acme2")
    (opp / "vendors/acme/stale.so").touch()

    assert succeed(packages["two"], "--quiet").stdout == ""
    assert config.read_text() == "load_priority=acme,acme2\n"
    assert (opp / "vendors/acme" / PROTO).read_text() == "two" and not (opp / "vendors/acme/stale.so").exists()
    assert sorted(path.name for path in (opp / "vendors").iterdir()) == ["acme", "acme2", "config.ini"]

    succeed(packages["one"], "--uninstall")
    assert config.read_text() == "load_priority=acme2\n" and snapshot(opp / "vendors/acme2") == other
    succeed(packages["other"], "--uninstall")
    assert not list((opp / "vendors").iterdir())
    assert "nothing is installed" in run(packages["other"], "--uninstall").stderr


def test_an_untidy_config_keeps_its_other_lines_and_its_mode(packages, opp):
    config = opp / "vendors/config.ini"
    config.parent.mkdir()
    config.write_bytes(b"# ours\nload_priority = a, acme ,b\r\nextra=1")
    config.chmod(0o640)
    succeed(packages["one"])
    assert config.read_text() == "load_priority=acme,a,b\n# ours\nextra=1\n"
    assert stat.S_IMODE(config.stat().st_mode) == 0o640


def test_install_for_all_overrides_a_private_umask(packages, opp):
    succeed("bash", "-c", 'umask 077; "$0" --install-for-all', packages["one"])
    assert all(path.stat().st_mode & stat.S_IROTH for path in [opp / "vendors", *(opp / "vendors").rglob("*")])


def test_concurrent_installs_all_arrive(packages, opp):
    runs = [subprocess.Popen([packages[name], "--quiet"]) for name in ("one", "other", "two", "other")]
    assert [process.wait() for process in runs] == [0] * 4
    assert sorted((opp / "vendors/config.ini").read_text().split("=")[1].strip().split(",")) == ["acme", "acme2"]


def test_an_install_path_gets_a_script_that_points_cann_at_it(packages, opp, tmp_path):
    site = tmp_path / "it's $HOME `x` 目录"
    succeed(packages["one"], "--install-path", site.name, cwd=tmp_path)
    script = 'source "$0"; echo "$ASCEND_CUSTOM_OPP_PATH"'
    shown = succeed("bash", "-uc", script, site / "vendors/acme/bin/set_env.bash", ASCEND_CUSTOM_OPP_PATH="/a:/b")
    assert shown.stdout == f"{site}/vendors/acme:/a:/b\n"
    assert not (opp / "vendors").exists() and not (site / "vendors/config.ini").exists()

    shadowed = succeed(packages["two"], ASCEND_CUSTOM_OPP_PATH=shown.stdout.strip())
    assert "will prefer the copy" in shadowed.stderr and (site / "vendors/acme" / PROTO).read_text() == "one"
    succeed(packages["one"], "--uninstall", f"--install-path={site}")
    assert not files_in(site) and (opp / "vendors/acme").is_dir()


@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: data[:-30] + b"x" + data[-29:]])
def test_a_damaged_package_changes_nothing(packages, opp, tmp_path, damage):
    succeed(packages["one"])
    before = snapshot(opp)
    (tmp_path / "damaged.run").write_bytes(damage(packages["two"].read_bytes()))
    result = run("bash", tmp_path / "damaged.run")
    assert result.returncode == 1 and "checksum" in result.stderr and snapshot(opp) == before


def test_a_failed_unpacking_keeps_the_old_install(packages, opp, tmp_path):
    succeed(packages["one"])
    before = snapshot(opp)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/tar").symlink_to(shutil.which("false"))
    assert run(packages["two"], PATH=f"{tmp_path}/bin:{os.environ['PATH']}").returncode
    assert snapshot(opp) == before


def test_with_nowhere_to_install_it_names_the_way_out(packages, tmp_path):
    (tmp_path / "file").touch()
    for options, cause in (([], "ASCEND_OPP_PATH"), ([f"--install-path={tmp_path}/file"], "cannot write")):
        result = run(packages["one"], *options)
        assert result.returncode == 1 and cause in result.stderr and "--install-path" in result.stderr
    assert "colon" in run(packages["one"], f"--install-path={tmp_path}/a:b").stderr


def test_a_toolkit_without_vendors_gets_its_custom_folders(packages, opp):
    (opp / "built-in").rmdir()
    (opp / "op_impl/built-in").mkdir(parents=True)
    succeed(packages["one"])
    succeed(packages["two"])
    assert {name for name in files_in(opp) if not name.endswith(".vendor")} == {
        "op_proto/custom/libcust_op_proto.so",
        "op_impl/custom/cpu/config/cust_aicpu_kernel.json",
        "op_impl/custom/cpu/aicpu_kernel/custom_impl/libcust_aicpu_kernels.so",
        "op_impl/custom/ai_core/tbe/custom_impl/add.py",
        "op_impl/custom/ai_core/tbe/config/ascend310p/aic-ascend310p-ops-info.json",
    }
    assert "room for only one" in run(packages["other"]).stderr
    assert (opp / "op_proto/custom/libcust_op_proto.so").read_text() == "two"
    succeed(packages["one"], "--uninstall")
    assert not files_in(opp)


def test_a_package_can_be_inspected(packages, tmp_path):
    assert f"packages/vendors/acme/{PROTO}" in succeed(packages["one"], "--list").stdout.splitlines()
    assert "intact" in succeed(packages["one"], "--check").stdout
    succeed(packages["one"], f"--extract={tmp_path}/here")
    assert (tmp_path / "here/packages/vendors/acme" / PROTO).read_text() == "one"


def test_an_untidy_ini_gives_the_same_table(project):
    table = project / "build_out/packages/vendors/customize/op_impl/cpu/config/cust_aicpu_kernel.json"
    assert pack(project, "--kernels=aicpu").returncode == 0
    clean = json.loads(table.read_text())
    assert all(isinstance(value, str) for group in clean["Add"].values() for value in group.values())
    text = (project / INI).read_text().replace("=", " = ").replace("\n", "\r\n\r\n")
    (project / INI).write_bytes(b"\xef\xbb\xbf# " + "注释".encode("gbk") + b"\r\n" + text.encode())
    table.unlink()
    assert pack(project, "--kernels=aicpu").returncode == 0
    assert json.loads(table.read_text()) == clean


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (INI, "[Add]", "<<<<<<< yours\n[Add]", "add.ini:1: expected"),
        (INI, "[Add]", "[Add]\n[Add]", "add.ini:2: Add is also in"),
        (INI, "[Add]", "[Add]\nopInfo.flagAsync=True", "opInfo.flagAsync is set twice"),
        (INI, "opInfo.computeCost", "opInfo.cost", "lacks opInfo.computeCost"),
        (INI, "flagPartial=False", "flagPartial=no", "must be True or False"),
        (INI, "[Add]", "[Add]\ninput7.format=ND,NCHW", "input7.format must be one of"),
        (INI, "libcust_aicpu_kernels", "libother", "but the build makes"),
        (TBE_INI, "input0.dtype=", "input0.dtype=int8,", "equally long"),
        (TBE_INI, "opFile.value=add", "opFile.value=sum", "sum.py, which implements Add, is missing"),
        ("tbe/impl/add.py", "def ", "deff ", "add.py:"),
    ],
)
def test_what_cann_would_reject_fails_the_build(project, name, old, new, message):
    (project / name).write_text((project / name).read_text().replace(old, new))
    result = pack(project)
    assert result.returncode == 1 and message in result.stderr and "Traceback" not in result.stderr
    assert not list(project.glob("build_out/*.run"))
