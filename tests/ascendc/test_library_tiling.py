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
# What CANN 9.1's own functions answer on a 910B.
CANN = (
    "2880 768 6720 1792 0 0 4 0 2880 768 5056 1536 3008 416 1024 1024 2560 2560 3840 384 "
    "3840 2048 7680 4096 1920 1024 10 0 2880 768 6976 2048 3008 416 1024 1024 3200 3200 4160 416"
)
PROGRAM = r"""
#include <cstdio>

#include "tiling/tiling_api.h"

int main() {
  using namespace AscendC;
  const ge::Shape shape({2, 5, 24}), unpadded({2, 5, 21});
  uint32_t most, least;
  const auto show = [&] { std::printf("%u %u ", most, least); };
  for (uint32_t size : {4, 2}) {
    GetSinMaxMinTmpSize(shape, size, false, most, least), show();
    GetErfcMaxMinTmpSize(shape, size, false, most, least), show();
    GetFracMaxMinTmpSize(shape, size, false, most, least), show();
    GetTanTmpBufferFactorSize(size, most, least), show();
    GetGeluMaxMinTmpSize(shape, size, most, least), show();
    GetPowerMaxMinTmpSize(shape, ge::Shape({1}), false, size, false, most, least), show();
    GetLayerNormMaxMinTmpSize(shape, size, false, most, least), show();
    GetSelectWithBytesMaskMaxMinTmpSize(shape, ge::Shape({1}), size, shape, 1, true, most, least), show();
    const auto pattern = size == 4 ? ReducePattern::AR : ReducePattern::RA;
    GetReduceSumMaxMinTmpSize(ge::Shape({5, 200}), ge::DT_FLOAT, pattern, true, false, most, least), show();
    most = GetSoftMaxMaxTmpSize(shape, size, false), least = GetSoftMaxMinTmpSize(shape, size, false), show();
  }
  optiling::SoftMaxTiling softmax;
  SoftMaxTilingFunc(shape, 2, most, softmax);
  optiling::LayerNormTiling layer;
  GetLayerNormNDTillingInfo(shape, most, 4, false, layer);
  tiling::LayerNormSeparateTiling separate;
  GetLayerNormNDTilingInfo(shape, most, 4, false, true, separate);
  tiling::RmsNormTiling rms;
  GetRmsNormTilingInfo(shape, unpadded, most, 4, rms);
  tiling::BatchNormTiling batch;
  GetBatchNormNDTilingInfo(shape, shape, 1 << 16, 4, false, batch);
  optiling::GroupNormTiling group;
  GetGroupNormNDTilingInfo(ge::Shape({2, 6, 3, 3}), 1 << 16, 2, false, 2, group);
  std::printf("%u %u ", batch.meanVarSize, group.get_dhwAlignSize());
  std::printf("%u %u %u %u %u", softmax.get_srcM(), softmax.get_srcK(), layer.get_hLength(), separate.aLength,
              rms.originalHLength);
}
"""


def test_sizes_and_tilings_describe_the_input(tmp_path):
    subprocess.run(["g++", *host_flags(), "-xc++", "-", "-o", tmp_path / "a"], input=PROGRAM, text=True, check=True)
    assert subprocess.check_output([tmp_path / "a"], text=True) == f"{CANN} 120 48 10 24 24 10 21"


def test_each_call_of_the_library_has_its_size_function():
    table = (EMULATOR / "api/emulated/calls.inc").read_text()
    calls = re.findall(r"^\w+\((\w+),", table.partition("#define LIBRARY")[2].partition("#undef")[0], re.MULTILINE)
    declared = subprocess.check_output(["g++", *host_flags(), "-xc++", "-E", "-"], input=PROGRAM, text=True)
    sized = {name.lower() for name in re.findall(r"\bGet(\w+?)(?:MaxMin|Max)?TmpSize ?\(", declared)}
    assert len(calls) > 50
    assert [call for call in calls if SHARED.get(call, call).lower() not in sized] == ["AdjustSoftMaxRes"]  # takes none
