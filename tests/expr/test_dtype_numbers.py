"""CANN's dtype numbers have one table. `python -m tests.expr.test_dtype_numbers` writes it out for C++."""

import re
import textwrap

import pytest

from msopgen.locations import RUNTIME, STANDIN, TEMPLATES
from msopgen.model.dtypes import DType
from msopgen.spelling import aicpu, ge

HEADER = TEMPLATES / "common/dtype_names.h"
TEXT = """\
// Dtypes as definitions spell them, by CANN's number, since older toolkits lack some of the enumerators.
// Generated from msopgen's table of dtypes.
#ifndef MSOPGEN_DTYPE_NAMES_H_
#define MSOPGEN_DTYPE_NAMES_H_

#include <cstdint>
#include <string>

namespace msopgen {

const int kDTypeCount = COUNT;

inline std::string DTypeName(int64_t number) {
  static const char* const kNames[kDTypeCount] = {
NAMES};
  const bool named = number >= 0 && number < kDTypeCount && kNames[number] != nullptr;
  return named ? kNames[number] : "dtype " + std::to_string(number);
}

// -1 if there is no dtype of that name.
inline int DTypeNumber(const std::string& name) {
  for (int number = 0; number < kDTypeCount; ++number) {
    if (name.find(' ') == std::string::npos && DTypeName(number) == name) return number;
  }
  return -1;
}

}  // namespace msopgen

#endif  // MSOPGEN_DTYPE_NAMES_H_
"""


def header():
    named = {dtype.code: f'"{dtype.value}"' for dtype in DType}
    names = [named.get(code, "nullptr") for code in range(max(named) + 1)]
    filled = textwrap.fill(", ".join(names), 118, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return TEXT.replace("COUNT;", f"{len(names)};").replace("NAMES}", filled + "}")


def test_the_header_is_what_the_table_gives():
    assert HEADER.read_text() == header()


@pytest.mark.parametrize(
    ("path", "spell", "dtypes"),
    [
        (RUNTIME / "include/cpu_types.h", aicpu.dtype, aicpu.CODES),
        (STANDIN / "graph/graph/types.h", ge.dtype, DType),
    ],
)
def test_the_stand_ins_for_cann_number_dtypes_as_the_table_does(path, spell, dtypes):
    numbers, number = {}, -1
    body = re.search(r"enum DataType[^{]*\{(.*?)\}", path.read_text(), re.DOTALL)[1]
    for name, stated in re.findall(r"(DT_\w+)(?: = (\d+))?", body):
        numbers[name] = number = int(stated) if stated else number + 1
    assert {dtype: numbers[spell(dtype)] for dtype in dtypes} == {dtype: dtype.code for dtype in dtypes}


if __name__ == "__main__":
    HEADER.write_text(header())
