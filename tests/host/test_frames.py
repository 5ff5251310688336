"""From a program's addresses to its lines."""

import subprocess

from msopgen.host.build.frames import look_up
from msopgen.locations import NATIVE
from tests.support.cpp import compile_cpp

REPLACED = """\
#include "frames.h"
int Here() { return 0; }
int main(int, char** words) {
  if (rename(words[1], words[0]) != 0) return 1;
  puts(msopgen::Frame(reinterpret_cast<size_t>(&Here)).text);
}
"""


def test_a_program_that_another_process_builds_again_while_it_runs_keeps_its_lines(tmp_path):
    source, program, twin = (tmp_path / name for name in ("main.cc", "program", "twin"))
    source.write_text(REPLACED)
    compile_cpp(source, "-g1", "-o", program, includes=[NATIVE / "common"])
    twin.write_bytes(program.read_bytes())
    frame = subprocess.check_output([program, twin], text=True).rstrip("\n")
    assert [place.line for place in look_up([frame])[frame]] == [2]
