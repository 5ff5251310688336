"""Wherever the lines of a kernel or a launch break, the statements around them keep their lines."""

import random
import re

import pytest

from msopgen.host.ascendc.direct.rewriting import Build, rewritten

WORDS = """
template < typename T > __global__ __vector__ void k ( T * p , int n ) { @ ( ) ; }
void f ( ) { @ ( ) ; k < int > <<< g ( 8 >> 1 , 2 ) , 0 , s >>> ( @ , ">>>" [ 0 ] ) ; @ ( ) ; }
"""


@pytest.mark.parametrize("seed", range(20))
def test_lines_are_kept(seed):
    rng = random.Random(seed)
    lines = "".join(word + rng.choice([" ", " ", "\n", "\n\n"]) for word in WORDS.split()).split("\n")
    source = "\n".join(line.replace("@", f"at_{number}") for number, line in enumerate(lines, 1))
    text = rewritten(f'# 1 "a.asc"\n{source}', Build("ascend910b")).text
    number, seen = 0, []
    for line in text.split("\n"):
        seen += ((int(stated), number) for stated in re.findall(r"\bat_(\d+)", line))
        marker = re.match(r"# (\d+) ", line)
        number = int(marker[1]) if marker else number + 1
    assert "<<<" not in text and len(seen) == 4 and all(stated == found for stated, found in seen), text
