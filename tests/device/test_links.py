"""Which link between a project and a device is missing."""

import os

import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.host.device.installed import find_package
from tests.device.machine import install, load_in_order
from tests.package.helpers import ADD, pack, package_of, succeed
from tests.support.projects import make_project


def problem(tmp_path, vendor="acme"):
    with pytest.raises(MsopgenError) as error:
        find_package("Add", vendor, tmp_path / "opp", tmp_path / "project")
    return str(error.value)


def found(tmp_path, vendor="acme"):
    return find_package("Add", vendor, tmp_path / "opp", tmp_path / "project")


def test_it_follows_a_real_package_from_the_build_to_either_place(tmp_path, monkeypatch):
    project = make_project(tmp_path, ADD, "--vendor", "acme")
    assert "[not-installed]" in problem(tmp_path) and "run `msopgen compile`" in problem(tmp_path)
    assert pack(project, vendor="acme").returncode == 0
    assert f"run {package_of(project)}" in problem(tmp_path)

    succeed(package_of(project), f"--install-path={tmp_path}/site")
    assert "ASCEND_CUSTOM_OPP_PATH" in problem(tmp_path)
    for wrong in ("site", "site/vendors", "site/vendors/acme/op_impl", "gone/acme"):
        monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(tmp_path / wrong))
        assert "[custom-opp-path]" in problem(tmp_path)
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"/gone/other:{tmp_path}/site/vendors/acme/:")
    assert found(tmp_path).folder == tmp_path / "site/vendors/acme"

    monkeypatch.delenv("ASCEND_CUSTOM_OPP_PATH")
    (tmp_path / "opp/built-in").mkdir(parents=True)
    succeed(package_of(project), ASCEND_OPP_PATH=tmp_path / "opp")
    assert found(tmp_path).newer_source(project) is None
    os.utime(project / "op_proto/add.cc", (2**32, 2**32))
    assert found(tmp_path).newer_source(project) == project / "op_proto/add.cc"


def test_the_order_of_vendors_decides(tmp_path, monkeypatch):
    opp = tmp_path / "opp"
    install(opp / "vendors/other", ["Add"])
    load_in_order(opp, "other")
    assert "installed for vendor `other`" in problem(tmp_path)
    assert found(tmp_path, vendor=None).vendor == "other"
    install(opp / "vendors/acme", ["Add"])
    assert "[vendor-order]" in problem(tmp_path) and "does not list" in problem(tmp_path)
    load_in_order(opp, "other", "acme")
    assert "put `acme` first in `load_priority`" in problem(tmp_path)
    load_in_order(opp, "acme", "other")
    assert found(tmp_path).vendor == "acme"
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(opp / "vendors/other"))
    assert "first in ASCEND_CUSTOM_OPP_PATH" in problem(tmp_path)


def test_another_project_of_the_same_vendor_has_replaced_the_package(tmp_path):
    install(tmp_path / "opp/vendors/acme", ["Sub"])
    load_in_order(tmp_path / "opp", "acme")
    assert "another project's with the same vendor" in problem(tmp_path)


def test_the_oldest_toolkits_have_no_vendors(tmp_path):
    (tmp_path / "opp/op_impl/custom/cpu/config").mkdir(parents=True)
    (tmp_path / "opp/op_impl/custom/cpu/config/cust_aicpu_kernel.json").write_text('{"Add": {}}')
    assert found(tmp_path).on_aicpu


@pytest.mark.parametrize(
    ("built", "chip", "fits"),
    [
        ("ascend910b", "Ascend910B4", True),
        ("ascend910b", "Ascend310P3", False),
        ("ascend910b", "Ascend910B", False),
        ("ascend910", "Ascend910B", True),
        ("ascend710", "Ascend310P3", True),
        ("ascend910b", "Ascend9999", True),
        (None, "Ascend310P3", True),
    ],
)
def test_the_package_must_be_for_the_chip(tmp_path, built, chip, fits):
    install(tmp_path / "opp/vendors/acme", ["Add"], built)
    load_in_order(tmp_path / "opp", "acme")
    if fits:
        found(tmp_path).require_chip(chip)
    else:
        with pytest.raises(MsopgenError, match=f"wrong-chip.*{chip}.*only for {built}"):
            found(tmp_path).require_chip(chip)
