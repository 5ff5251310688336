"""Which cores a kernel runs on, where a chip has separate ones for the cube and for vectors."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Kind(NamedTuple):
    """The cores of one block, as C++ expressions, and whether there are flags between cores."""

    cubes: str
    vectors: str
    has_flags: bool = True


VECTOR, CUBE, MIXED = Kind("0", "1"), Kind("1", "0"), Kind("1", "2")
CUBE_MACRO = "-DMSOPGEN_CUBE_CORE"
# In the order of KernelMetaType.
_TASK_TYPES = {
    "KERNEL_TYPE_AIV_ONLY": VECTOR._replace(has_flags=False),
    "KERNEL_TYPE_AIC_ONLY": CUBE._replace(has_flags=False),
    "KERNEL_TYPE_MIX_AIV_1_0": VECTOR,
    "KERNEL_TYPE_MIX_AIC_1_0": CUBE,
    "KERNEL_TYPE_MIX_AIC_1_1": Kind("1", "1"),
    "KERNEL_TYPE_MIX_AIC_1_2": MIXED,
}
_CUBE_WORDS = re.compile(r"\b(?:Mmad|Fixpipe|LoadData|MatmulImpl|Matmul(?=\s*<)|(?:TPosition|QuePosition)::[AB]1)\b")
_VECTOR_WORDS = re.compile(r'\b(?:VECIN|VECOUT|VECCALC|Hardware::UB|TBuf\s*<\s*>)|"ASCENDC_CUBE_ONLY"')
_OWN_CUBE_CODE = re.compile(r"\b(?:ASCEND_IS_\w+|g_coreType|__DAV_\w*(?:CUBE|VEC)__|CrossCore\w+|ffts_\w+)\b")

# An object names what it calls. `emu::cube` is a unit of its own, and `DeclareType` is in system.h.
_CUBE_CALL, _CLIENT_CALL = b"7AscendC3emu4cube", b"4cube12BecomeClient"
_CUBE_WORK = re.compile(rb"3emu4cube\d+(?:Multiply|CopySums|Load|FillBlocks|NextTile|Deliver)")
_VECTOR_WORK = re.compile(rb"3emu\d+(?:CopyOut|Elementwise|FillGlobal|AwaitCrossFlag|SetCrossFlag|MeetAllCores)")
_DECLARED = re.compile(rb"11DeclareTypeILb([01])EL[my](\d+)ELi(\d+)E")


def unmarked(task_types: Sequence[str], text: str) -> Kind:
    """Of a kernel with no mark before its name, by its KERNEL_TASK_TYPE_DEFAULT or its preprocessed text."""
    if task_types:
        return _TASK_TYPES.get(task_types[0], VECTOR)
    if not _CUBE_WORDS.search(text):
        return VECTOR
    return MIXED if _VECTOR_WORDS.search(text) else CUBE


def needs_cube_unit(compiled: Path) -> bool:
    return _CUBE_CALL in compiled.read_bytes()


class VectorBuild:
    """What a project's kernel, built for vector cores and for one tiling key, says about its cores."""

    def __init__(self, compiled: Path, key: int, texts: Sequence[str]) -> None:
        self._symbols = compiled.read_bytes()
        self._texts = texts
        self._is_client = _CLIENT_CALL in self._symbols
        stated = sorted(_DECLARED.findall(self._symbols), reverse=True)
        number = next((int(kind) for has_key, own, kind in stated if has_key == b"0" or int(own) == key), -1)
        self._declared = dict(enumerate(_TASK_TYPES.values())).get(number)

    @property
    def wants_cube_build(self) -> bool:
        """A cube core that only serves Matmul objects needs none: the vector cores compute for themselves."""
        if self._is_client and not any(map(_OWN_CUBE_CODE.search, self._texts)):
            return False
        return self._declared.cubes == "1" if self._declared else any(map(_CUBE_WORDS.search, self._texts))

    def kind(self, for_cube: Path | None) -> Kind:
        """As in the toolkit, one that is not declared follows from the work that is left in each build."""
        kind = self._declared or (MIXED if self._is_client else VECTOR)
        if not self._declared and not self._is_client and for_cube and _CUBE_WORK.search(for_cube.read_bytes()):
            kind = MIXED if _VECTOR_WORK.search(self._symbols) and any(map(_VECTOR_WORDS.search, self._texts)) else CUBE
        return kind if for_cube else kind._replace(cubes="0", vectors=max(kind.vectors, "1"))
