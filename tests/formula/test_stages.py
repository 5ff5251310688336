"""Each stage of the compiler, read without compiling anything."""

from msopgen.formula import formula_of
from msopgen.formula.lower import paths_of
from msopgen.formula.printing import listing
from tests.formula.support import define, read
from tests.support.kernels import attr


def test_building_keeps_each_distinct_value_once(tmp_path):
    op = read(tmp_path, define("Op", "e = exp(x - 1)\ne = exp(x - 1) / sum(e, -1, true)\ny = e + (x - 1.0)"))
    assert listing(op, formula_of(op).results).splitlines() == [
        *("%0 = x - 1", "%1 = exp(%0)", "%2 = sum(%1, -1, true)", "%3 = %1 / %2"),
        *("%4 = x - 1.0", "%5 = %3 + %4", "y = %5"),
    ]


def test_lowering_gives_a_path_for_each_branch_and_a_value_for_each_conversion(tmp_path):
    op = read(tmp_path, define("Op", "y = sum(x) if all else x", dtypes="int8", attrs=[attr("all", "bool")]))
    formula = formula_of(op)
    total, plain = paths_of(formula, formula.variants)
    assert (len(total.conditions), plain.conditions) == (1, [])
    assert listing(op, total.results).splitlines() == [
        "%0: int64 = x",
        "%1: int64 = sum(%0)",
        "%2: int32 = %1",
        "y = %2",
    ]
