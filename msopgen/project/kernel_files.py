"""What a kernel's files on the disk have become: written by the user, or left over from another signature."""

from __future__ import annotations

import re

from msopgen.model.files import File
from msopgen.spelling.aicpu import signature_in
from msopgen.workspace.state import Bases
from msopgen.workspace.tree import Tree

_KERNEL = r"cpukernel/impl/[^/]+\.cc|op_kernel/[^/]+\.cpp"
_DESCRIBED = r"(?<!GET_TILING_DATA\()\btiling_data\b(?!\.plan\b)"
_STUB = r"return NotImplemented\(\)|MSOPGEN_NOT_IMPLEMENTED\(|#error .* is not implemented"


def calls_formula(kernel: str) -> bool:
    return '_formula.h"' in kernel


def written_kernel(bases: Bases, tree: Tree) -> str | None:
    """The path of a kernel that was generated as a stub, and is none any more."""
    for path, base in bases.items():
        if re.fullmatch(_KERNEL, path) and not calls_formula(base):
            text = tree.text(path)
            if text not in ("", base) and not re.search(_STUB, text) and not calls_formula(text):
                return path
    return None


def is_tuned(bases: Bases, tree: Tree) -> bool:
    """Whether the user has made an Ascend C kernel read more of its tiling data than a formula's plan."""
    kernels = ((tree.text(path), base) for path, base in bases.items() if re.fullmatch(r"op_kernel/[^/]+\.cpp", path))
    return any(text != base and re.search(_DESCRIBED, text) for text, base in kernels)


def is_for_another_signature(file: File, base: str, tree: Tree) -> bool:
    """An older `<name>_args.h`, as from `git checkout`, looks like an edit, and gives the kernel the wrong ports."""
    if not file.path.endswith("_args.h") or tree.read(file.path) in (None, base.encode()):
        return False
    return signature_in(tree.text(file.path)) not in (signature_in(base), signature_in(file.text))
