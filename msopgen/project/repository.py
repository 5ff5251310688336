"""A repository's root, as the many operators that it holds."""

from __future__ import annotations

from pathlib import Path

from msopgen.host.repository.build import SOURCES
from msopgen.host.repository.layout import walk
from msopgen.project.reading import SETTINGS_FILE


def operator_folders(root: Path) -> list[Path]:
    """The folders below `root` that each are a project with kernels. Those with only shared code are left out."""
    found = []
    for folder, names, files in walk(root):
        if SETTINGS_FILE in files or _has_kernels(folder, names):
            found += [folder] if folder != root else []
            names.clear()
    return found


def _has_kernels(folder: Path, names: list[str]) -> bool:
    kinds = ["op_kernel_aicpu", "cpukernel", *(["op_kernel"] if "op_host" in names else [])]
    paths = (path for kind in kinds if kind in names for path in (folder / kind).rglob("*"))
    return any(path.suffix in SOURCES for path in paths) or ("tbe" in names and (folder / "tbe/op_info_cfg").is_dir())
