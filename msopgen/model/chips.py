"""Compute units as users write them, and the series that each chip belongs to."""

from __future__ import annotations

import re

from msopgen.diagnostics import Code, Place, Report, did_you_mean
from msopgen.model.settings import AICPU, Core, Unit


class ChipCode(Code):
    BAD_COMPUTE_UNIT = "A compute unit is not `aicpu`, `ai_core-<chip>` or `vector_core-<chip>`."
    UNKNOWN_CHIP = "A chip name is not in the table. A newer series can be given as `<name>-series`."
    RENAMED_CHIP = "Later toolkits know this series by another name."
    AMBIGUOUS_CHIP = "`ascend910b` names both a series and an older chip. It is read as the series."


# Series that TBE projects name, and that the Ascend C build does not accept.
TBE_ONLY = ("ascend310", "ascend615", "ascend710", "hi3796cv300cs", "hi3796cv300es", "optg", "sd3403", "tsnsc", "tsnse")
# A toolkit knows only the name of its own time, so each is kept as it is written.
RENAMED = {"ascend710": "ascend310p", "ascend910_95": "ascend950"}

# CANN builds for a series, while the runtime reports a chip. A final `*` stands for any model number.
SERIES: dict[str, tuple[str, ...]] = {
    "ascend310b": ("Ascend310B1", "Ascend310B2", "Ascend310B3", "Ascend310B4"),
    "ascend310p": (
        "Ascend310P1", "Ascend310P3", "Ascend310P5", "Ascend310P7",
        "Ascend310P3Vir01", "Ascend310P3Vir02", "Ascend310P3Vir04", "Ascend310P3Vir08",
    ),
    "ascend350": (),
    "ascend610": (),
    "ascend610lite": (),
    "ascend910": ("Ascend910A", "Ascend910ProA", "Ascend910ProB", "Ascend910PremiumA"),
    "ascend910b": ("Ascend910B1", "Ascend910B2", "Ascend910B2C", "Ascend910B3", "Ascend910B4", "Ascend910B4-1"),
    "ascend910_93": (
        "Ascend910_9362", "Ascend910_9372", "Ascend910_9381", "Ascend910_9382", "Ascend910_9391", "Ascend910_9392",
    ),
    "ascend910_95": ("Ascend910_95*",),
    "ascend910_96": (),
    "ascend950": ("Ascend950PR*", "Ascend950DT*"),
    "bs9sx1a": (),
    "bs9sx2a": (),
    "kirin9020": (),
    "kirin9030": (),
    "kirinx90": (),
    "mc32dm11a": (),
    "mc61am21a": (),
    "mc62": (),
    **dict.fromkeys(TBE_ONLY, ()),
}  # fmt: skip

# After a name, this says that it is a series, to be used as written.
SERIES_SUFFIX = "-series"

_AMBIGUOUS = "ascend910b"
_SERIES_OF = {name: series for series, chips in SERIES.items() for name in (series, *chips)}
# A series becomes a folder name and a string in C++, CMake and JSON.
_SERIES_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_UNIT = re.compile(r"(ai|vector)_?core(?:-(.*))?")
_FORMS = "write `aicpu`, `ai_core-<chip>` or `vector_core-<chip>`, as in `ai_core-ascend910b4`"


def series_of(chip: str) -> str | None:
    """The series of a chip or series name, in any case."""
    chip = chip.lower()
    for name, series in _SERIES_OF.items():
        if re.fullmatch(name.lower().replace("*", "[a-z0-9_]*"), chip):
            return series
    return None


def parse_units(text: str, report: Report, place: Place | None = None) -> tuple[Unit, ...]:
    """The distinct units of a comma list, in order. Those that cannot be read are reported and left out."""
    items = dict.fromkeys(filter(None, (item.strip() for item in re.split("[,，]", text))))
    if not items:
        report.error(ChipCode.BAD_COMPUTE_UNIT, "no compute unit is given", place, _FORMS)
    units = (_parse_unit(item, report, place) for item in items)
    return tuple(dict.fromkeys(unit for unit in units if unit))


def unit_text(unit: Unit) -> str:
    """The spelling to store: it parses back to the same unit, with nothing to report."""
    if unit == AICPU:
        return unit.core.value
    plain = unit.series in SERIES and unit.series not in (_AMBIGUOUS, *RENAMED)
    return f"{unit.core.value}-{unit.series}{'' if plain else SERIES_SUFFIX}"


def _parse_unit(item: str, report: Report, place: Place | None) -> Unit | None:
    if item.lower() in ("aicpu", "ai_cpu"):
        return AICPU
    match = _UNIT.fullmatch(item.lower())
    if not match:
        remedy = f"did you mean `ai_core-{item}`?" if series_of(item) else _FORMS
        report.error(ChipCode.BAD_COMPUTE_UNIT, f"`{item}` is not a compute unit", place, remedy)
        return None
    core, chip = Core(f"{match[1]}_core"), match[2]
    if not chip:
        remedy = f"add the chip that `npu-smi info` shows, as in `{core.value}-ascend910b4`"
        report.error(ChipCode.BAD_COMPUTE_UNIT, f"`{item}` names no chip", place, remedy)
        return None
    name = chip.removesuffix(SERIES_SUFFIX)
    if name == _AMBIGUOUS == chip:
        report.note(
            ChipCode.AMBIGUOUS_CHIP,
            f"`{chip}` means the 910B series (Ascend910B1 to B4); "
            f"for the older chip Ascend910B, write `{core.value}-ascend910`",
            place,
        )
    if series := series_of(name):
        if series in RENAMED and name == chip:
            message = f"later toolkits call `{series}` `{RENAMED[series]}`; use the name that yours has"
            report.note(ChipCode.RENAMED_CHIP, message, place)
        return Unit(core, series)
    if not _SERIES_NAME.fullmatch(name):
        remedy = _nearest(name)
    elif name == chip:
        remedy = f"{_nearest(name)} (to force a newer series, write `{core.value}-{name}{SERIES_SUFFIX}`)"
    else:
        return Unit(core, name)
    report.error(ChipCode.UNKNOWN_CHIP, f"unknown chip `{name}`", place, remedy)
    return None


def _nearest(chip: str) -> str:
    # `npu-smi info` leaves out the word "Ascend".
    if series_of(full := "ascend" + chip.removeprefix("ascend").strip(" _-")):
        return f"did you mean `{full}`?"
    return did_you_mean(chip, (*SERIES, *(name.rstrip("*") for name in _SERIES_OF)))
