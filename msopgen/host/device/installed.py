"""Find the package from which CANN would take an operator, or tell why there is none."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Place
from msopgen.host.device.codes import DeviceCode
from msopgen.host.errors import host_error
from msopgen.model.chips import RENAMED, series_of
from msopgen.spelling import aclnn

_VARIABLE = "ASCEND_CUSTOM_OPP_PATH"
_SOURCE_FOLDERS = ("op_host", "op_kernel", "op_proto", "cpukernel", "tbe")
_SOURCE_SUFFIXES = (".h", ".hpp", ".cc", ".cpp", ".py", ".ini")


@dataclass(frozen=True)
class Package:
    """What one vendor's folder has of one operator."""

    folder: Path
    op_type: str
    files: tuple[Path, ...]  # those that declare the operator
    series: tuple[str, ...]  # for which it has an AI Core kernel
    on_aicpu: bool

    @property
    def vendor(self) -> str:
        return self.folder.name

    def require_chip(self, chip: str) -> None:
        """`chip` is as the runtime reports it."""
        series = series_of_device(chip)
        built = {RENAMED.get(name, name) for name in self.series}
        # A package or a chip that says nothing useful is left for CANN to judge.
        if built and series and not self.on_aicpu and RENAMED.get(series, series) not in built:
            message = f"the device is an {chip}, but `{self.op_type}` is installed only for {', '.join(self.series)}"
            remedy = f"add the chip with `msopgen gen -m 1 -c ai_core-{series}`, then compile and install again"
            raise host_error(DeviceCode.WRONG_CHIP, message, remedy, Place(str(self.folder)))

    def newer_source(self, root: Path) -> Path | None:
        # An installer may keep the dates in the archive, but cannot set this one.
        installed = max(file.stat().st_ctime for file in self.files)
        sources = (path for name in _SOURCE_FOLDERS for path in sorted((root / name).rglob("*")) if path.is_file())
        return next((p for p in sources if p.suffix in _SOURCE_SUFFIXES and p.stat().st_mtime > installed), None)


def series_of_device(chip: str) -> str | None:
    """From the runtime, `Ascend910B` means the older chip and not the series."""
    return "ascend910" if chip.lower() == "ascend910b" else series_of(chip)


def find_package(op_type: str, vendor: str | None, opp: Path, root: Path) -> Package:
    """`vendor` is the project's, if it is known, and `root` its folder."""
    custom = [Path(folder).absolute() for folder in os.environ.get(_VARIABLE, "").split(":") if folder]
    order = opp / "vendors/config.ini"
    searched = [*custom, *(order.parent / name for name in _load_priority(order))]
    found = [package for folder in searched if (package := _read(folder, op_type))]
    ours = [package for package in found if vendor in (None, package.vendor)]
    if ours and ours[0] is found[0]:
        return ours[0]
    if ours:
        message = f"CANN takes `{op_type}` from {found[0].folder}, which comes before {ours[0].folder}"
        remedy = f"put {ours[0].folder} first in {_VARIABLE}"
        if found[0].folder not in custom:
            remedy = f"put `{vendor}` first in `load_priority` of {order}"
        raise host_error(DeviceCode.VENDOR_ORDER, message, remedy)
    # Toolkits from before November 2022 have one place for every custom operator.
    if old := _read(opp, op_type, "custom/"):
        return old
    raise _out_of_reach(op_type, vendor, custom, order) or _not_installed(op_type, vendor, searched, found, root)


def _out_of_reach(op_type: str, vendor: str | None, custom: list[Path], order: Path) -> MsopgenError | None:
    """For a package that is installed where CANN does not look."""
    name = vendor or "*"
    for entry in custom:
        for folder in (*entry.glob(name), *entry.glob(f"vendors/{name}"), *entry.parents):
            if _read(folder, op_type):
                message = f"{_VARIABLE} has {entry}, but must name the vendor's own folder, {folder}"
                return host_error(DeviceCode.CUSTOM_OPP_PATH, message, f"source {folder}/bin/set_env.bash")
    for folder in order.parent.glob(name):
        if _read(folder, op_type):
            message = f"`{op_type}` is installed in {folder}, but `load_priority` does not list that vendor"
            return host_error(DeviceCode.VENDOR_ORDER, message, f"put `{folder.name}` first in it", Place(str(order)))
    if gone := next((entry for entry in custom if not entry.is_dir() and vendor in (None, entry.name)), None):
        message = f"{_VARIABLE} has {gone}, which does not exist"
        return host_error(DeviceCode.CUSTOM_OPP_PATH, message, "install the package there again, or correct it")
    return None


def _not_installed(
    op_type: str, vendor: str | None, searched: list[Path], others: list[Package], root: Path
) -> MsopgenError:
    message = f"no installed package has `{op_type}`"
    if others:
        message = f"`{op_type}` is installed for vendor `{others[0].vendor}`, but not for this project's `{vendor}`"
    elif ours := next((folder for folder in searched if folder.name == vendor and folder.is_dir()), None):
        message = f"the package in {ours} lacks `{op_type}`: it is older, or another project's with the same vendor"
    built = next(iter(sorted(root.glob("build_out/*.run"))), None)
    install = f"run {built}" if built else "run `msopgen compile`, and then the package that it builds"
    remedy = f"{install}; after `--install-path`, source its bin/set_env.bash, which sets {_VARIABLE}"
    return host_error(DeviceCode.NOT_INSTALLED, message, remedy)


def _load_priority(order: Path) -> list[str]:
    with suppress(OSError):
        if line := re.search(rb"(?m)^\s*load_priority\s*=(.*)", order.read_bytes()):
            return [name.strip() for name in os.fsdecode(line[1]).split(",") if name.strip()]
    return []


def _read(folder: Path, op_type: str, within: str = "") -> Package | None:
    core = [path for path in sorted(folder.glob(f"op_impl/{within}*/tbe/config/*/*.json")) if _lists(path, op_type)]
    cpu = [path for path in folder.glob(f"op_impl/{within}cpu/config/*.json") if _lists(path, op_type)]
    files = (*core, *cpu, *folder.glob(f"op_api/include/{aclnn.header(op_type)}"))
    series = tuple(dict.fromkeys(path.parent.name for path in core))
    return Package(folder, op_type, files, series, bool(cpu)) if files else None


def _lists(table: Path, op_type: str) -> bool:
    with suppress(OSError, ValueError, TypeError):
        return op_type in json.loads(table.read_bytes())
    return False
