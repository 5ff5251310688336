"""The host-side functions of the high-level API."""

import re
import subprocess

import pytest

from msopgen.host.ascendc.programs import host_flags
from msopgen.locations import EMULATOR

pytestmark = pytest.mark.slow

# The manual gives these no size function, or one that serves several.
SHARED = {"ClampMax": "Clamp", "ClampMin": "Clamp", "FasterGelu": "Gelu", "FasterGeluV2": "Gelu"}
SHARED |= {"SimpleSoftMax": "SoftMax", "SoftmaxGradFront": "SoftMaxGrad", "Extract": "Sort"}
PROGRAM = r"""
#include <cstdio>

#include "tiling/tiling_api.h"

int main() {
  using namespace AscendC;
  const ge::Shape shape({2, 5, 24}), unpadded({2, 5, 21});
  uint32_t most, least;
  GetSinMaxMinTmpSize(shape, 4, false, most, least);
  std::printf("%u %u ", most, least);
  GetSelectWithBytesMaskMaxMinTmpSize(shape, ge::Shape({1}), 2, shape, 1, true, most, least);
  std::printf("%u %u ", most, GetSoftMaxMinTmpSize(shape, 2, false));
  optiling::SoftMaxTiling softmax;
  SoftMaxTilingFunc(shape, 2, most, softmax);
  optiling::LayerNormTiling layer;
  GetLayerNormNDTillingInfo(shape, most, 4, false, layer);
  tiling::LayerNormSeparateTiling separate;
  GetLayerNormNDTilingInfo(shape, most, 4, false, true, separate);
  tiling::RmsNormTiling rms;
  GetRmsNormTilingInfo(shape, unpadded, most, 4, rms);
  std::printf("%u %u %u %u %u", softmax.get_srcM(), softmax.get_srcK(), layer.get_hLength(), separate.aLength,
              rms.originalHLength);
}
"""


def test_sizes_and_tilings_describe_the_input(tmp_path):
    subprocess.run(["g++", *host_flags(), "-xc++", "-", "-o", tmp_path / "a"], input=PROGRAM, text=True, check=True)
    assert subprocess.check_output([tmp_path / "a"], text=True) == "1024 256 512 256 10 24 24 10 21"


def test_each_call_of_the_library_has_its_size_function():
    table = (EMULATOR / "api/emulated/calls.inc").read_text()
    calls = re.findall(r"^\w+\((\w+),", table.partition("#define LIBRARY")[2].partition("#undef")[0], re.MULTILINE)
    declared = subprocess.check_output(["g++", *host_flags(), "-xc++", "-E", "-"], input=PROGRAM, text=True)
    sized = {name.lower() for name in re.findall(r"\bGet(\w+?)(?:MaxMin|Max)?TmpSize\(", declared)}
    assert len(calls) > 50
    assert [call for call in calls if SHARED.get(call, call).lower() not in sized] == []
