"""The chips that are emulated, and which of them a project runs as."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from msopgen.diagnostics import correction
from msopgen.host.ascendc.codes import EmulatorCode
from msopgen.host.errors import HostCode, host_error
from msopgen.model.chips import series_of

_KIB, _MIB = 1 << 10, 1 << 20
_MOST_CORES = 256


@dataclass(frozen=True)
class Chip:
    series: str
    architecture: int  # __CCE_AICORE__
    cores: int  # that run a vector kernel
    buffer: int  # the Unified Buffer
    system_workspace: int
    l1: int
    l2: int
    l0_c: int = 128 * _KIB
    withheld: int = 0  # of the buffer, by GetCoreMemSize
    cores_per_cube: int = 1
    separate_vector_cores: int = 0
    shares_memory: bool = False  # with its host, on the boards where it is the main processor
    skipped_workspace: int = 0  # by the kernel, where that is more than the host's library reports
    saturates: bool = False  # its vector unit gives no infinity and no NaN
    has_scalar_half: bool = False  # its scalar unit computes in half
    model: str = field(default="", compare=False)  # which only a time depends on

    @property
    def has_cube(self) -> bool:
        """Whether its cube is emulated."""
        return self.architecture == 220


_910B = Chip("ascend910b", 220, 48, 192 * _KIB, 16 * _MIB, 512 * _KIB, 192 * _MIB, withheld=256, cores_per_cube=2)
CHIPS = {
    chip.series: chip
    for chip in (
        _910B,
        replace(_910B, series="ascend910_93"),
        # For the API that it shares with the 910B, by whose rules it runs.
        Chip("ascend950", 310, 64, 248 * _KIB, 16 * _MIB, 512 * _KIB, 128 * _MIB, 256 * _KIB, cores_per_cube=2),
        Chip(
            "ascend310b", 300, 1, 248 * _KIB, 2 * _MIB, _MIB, 4 * _MIB, shares_memory=True, skipped_workspace=16 * _MIB
        ),
        Chip(
            "ascend310p",
            200,
            8,
            256 * _KIB,
            2 * _MIB,
            _MIB,
            16 * _MIB,
            256 * _KIB,
            separate_vector_cores=7,
            saturates=True,
        ),
    )
}
# The models with another number of cores than the first of their series.
_CORES = {"ascend910b3": 40, "ascend910b4": 40, "ascend910b4-1": 40}
DEFAULT = _910B.series
_FIRST_MODELS = {"ascend910_93": "91", "ascend950": "PR_9599"}
_CHOICES = ", ".join(f"`{series}`" for series in CHIPS)


def named(name: str, cores: int | None = None) -> Chip:
    series = series_of(name) or series_of(f"ascend{name}")
    if series not in CHIPS:
        remedy = (None if series else correction(name, CHIPS)) or f"choose from {_CHOICES}"
        raise host_error(EmulatorCode.CHIP_NOT_EMULATED, f"the chip `{name}` is not emulated", remedy)
    if cores is not None and not 1 <= cores <= _MOST_CORES:
        raise host_error(HostCode.BAD_ARGUMENT, f"a chip cannot have {cores} cores", f"choose 1 to {_MOST_CORES}")
    chip = CHIPS[series]
    return replace(
        chip, cores=cores or _CORES.get(name.lower(), chip.cores), model="ascend" + name.lower().removeprefix("ascend")
    )


def architecture_macros(series: str) -> dict[str, int | None]:
    """Those by which sources choose a chip's code. None is for one that this chip does not define."""
    number = CHIPS[series].architecture
    others = {"__DAV_C220__": 220, "__DAV_C310__": 310, "__DAV_M200__": 200, "__DAV_M300__": 300}
    named = {name: 1 if number == own else None for name, own in others.items()}
    return {"__CCE_AICORE__": number, "__NPU_ARCH__": {220: 2201, 310: 3510, 300: 3002, 200: 2002}[number], **named}


def of_architecture(name: str) -> str:
    """The first series that a compiler's `dav-2201` or `dav-c220-vec` stands for. Any other name stays."""
    numbers = {int(number) for number in re.findall(r"\d+", name)}
    macros = ("__NPU_ARCH__", "__CCE_AICORE__")
    return next((series for series in CHIPS if numbers & {architecture_macros(series)[each] for each in macros}), name)


def spelled(name: str) -> str:
    return "Ascend" + name.lower().removeprefix("ascend").upper()


def model(name: str) -> str:
    """As the runtime names a device. A series stands for its first model."""
    series = named(name).series
    return spelled(series + _FIRST_MODELS.get(series, "1") if spelled(name) == spelled(series) else name)


def first_emulated(names: Iterable[str], cores: int | None = None) -> Chip:
    """Of the chips that a project names. One that names none runs as a 910B."""
    names = list(dict.fromkeys(names)) or [_910B.series]
    if name := next((name for name in names if series_of(name) in CHIPS), None):
        return named(name, cores)
    message = f"the project is for {', '.join(f'`{name}`' for name in names)}, which the emulator does not model"
    raise host_error(EmulatorCode.CHIP_NOT_EMULATED, message, f"run it as one of {_CHOICES}, with `--chip` or `chip=`")
