import pytest
from hypothesis import given
from hypothesis import strategies as st

from msopgen.diagnostics import Report, Severity
from msopgen.model.chips import SERIES, ChipCode, parse_units, unit_text
from msopgen.model.settings import AICPU, Core, Unit


def parse(text):
    report = Report()
    return parse_units(text, report), report.diagnostics


@pytest.mark.parametrize(
    ("text", "core", "series"),
    [
        ("AI_CPU", Core.AICPU, ""),
        ("ai_core-Ascend910B4", Core.AI_CORE, "ascend910b"),
        ("aicore-ascend910b4-1", Core.AI_CORE, "ascend910b"),
        ("AI_CORE-ASCEND910_9392", Core.AI_CORE, "ascend910_93"),
        ("ai_core-Ascend910ProB", Core.AI_CORE, "ascend910"),
        ("ai_core-Ascend310P3Vir02", Core.AI_CORE, "ascend310p"),
        ("ai_core-Ascend950PR_9599", Core.AI_CORE, "ascend950"),
        ("ai_core-kirin9020", Core.AI_CORE, "kirin9020"),
        ("vectorcore-ascend610", Core.VECTOR_CORE, "ascend610"),
        ("ai_core-Ascend999X-series", Core.AI_CORE, "ascend999x"),
    ],
)
def test_a_chip_maps_to_its_series(text, core, series):
    assert parse(text) == ((Unit(core, series),), [])


def test_a_list_keeps_its_order_and_names_each_series_once():
    units, found = parse("ai_core-ascend910b1, aicpu，ai_core-ascend910b4,ai_core-ascend310p,")
    assert units == (Unit(Core.AI_CORE, "ascend910b"), AICPU, Unit(Core.AI_CORE, "ascend310p"))
    assert found == []


def test_bare_910b_is_the_series_with_a_one_line_note_on_the_older_chip():
    units, (note,) = parse("ai_core-Ascend910B")
    assert units == (Unit(Core.AI_CORE, "ascend910b"),)
    assert note.severity is Severity.NOTE
    assert "`ai_core-ascend910`" in str(note)
    assert "\n" not in str(note)


@pytest.mark.parametrize(
    ("chip", "series", "later"),
    [
        ("Ascend710", "ascend710", "ascend310p"),
        ("Ascend910_95", "ascend910_95", "ascend950"),
        ("Ascend910_9599", "ascend910_95", "ascend950"),
    ],
)
def test_a_former_name_is_kept_with_a_note(chip, series, later):
    units, (note,) = parse(f"ai_core-{chip}")
    assert (units, note.severity, later in note.message) == ((Unit(Core.AI_CORE, series),), Severity.NOTE, True)


@pytest.mark.parametrize(
    ("text", "code", "remedy"),
    [
        ("", ChipCode.BAD_COMPUTE_UNIT, "aicpu"),
        ("gpu", ChipCode.BAD_COMPUTE_UNIT, "ai_core-<chip>"),
        ("ai_core", ChipCode.BAD_COMPUTE_UNIT, "ai_core-ascend910b4"),
        ("ascend310p", ChipCode.BAD_COMPUTE_UNIT, "`ai_core-ascend310p`"),
        ("ai_core-ascnd310p", ChipCode.UNKNOWN_CHIP, "`ascend310p`"),
        ("ai_core-910B3", ChipCode.UNKNOWN_CHIP, "`ascend910b3`"),
        ("ai_core-ascend9999", ChipCode.UNKNOWN_CHIP, "`ai_core-ascend9999-series`"),
        ("ai_core-../x-series", ChipCode.UNKNOWN_CHIP, "ascend310"),
    ],
)
def test_a_bad_unit_is_an_error_with_a_remedy(text, code, remedy):
    units, (error,) = parse(text)
    assert (units, error.severity, error.code) == ((), Severity.ERROR, code)
    assert remedy in error.help


@pytest.mark.parametrize("unit", [AICPU, *(Unit(Core.AI_CORE, series) for series in (*SERIES, "ascend999"))], ids=str)
def test_a_stored_unit_reads_back_quietly(unit):
    assert parse(unit_text(unit)) == ((unit,), [])


@given(st.lists(st.sampled_from(["ai_core-", "aicpu", "ascend", "910b", "-series", ",", " ", "é", "\n", "*"])))
def test_any_text_gives_storable_units_or_an_error(parts):
    units, found = parse("".join(parts))
    assert units or any(item.severity is Severity.ERROR for item in found)
    assert [parse(unit_text(unit)) for unit in units] == [((unit,), []) for unit in units]
