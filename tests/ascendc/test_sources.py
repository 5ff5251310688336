"""What is learned about a folder without a compiler."""

import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.host.ascendc import chips
from msopgen.host.ascendc.host_sources import HostSources
from msopgen.host.ascendc.sources import SourceFolder

B = "ascend910b"
ENTRY = 'extern "C" __global__ __aicore__ void {}(GM_ADDR x) {{ {} }}\n'


def folder(root, files, left_out=()):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return SourceFolder(root, left_out)


def test_only_live_registrations_are_operators(tmp_path):
    files = {
        "op_host/a.cpp": "// 注册算子\r\nOP_ADD(Kept, Info);\r\n// OP_ADD(Comment);\r\n".encode("gbk"),
        "op_host/b.cpp": "#if 0\nOP_ADD(Disabled);\n#endif\n",
        "op_host/old.cpp": "OP_ADD(LeftOut);",
        "op_host/.ipynb_checkpoints/a-checkpoint.cpp": "OP_ADD(Copy);",
        "op_host/tiling/a.cc": "IMPL_OP_OPTILING(Kept).Tiling(f);",
        "op_host/aclnn_a.cpp": '#include "opdev/op_def.h"\nOP_TYPE_REGISTER(Kept);',
    }
    found = folder(tmp_path, files, [tmp_path / "op_host/old.cpp"])
    assert {name: place.line for name, place in found.operators.items()} == {"Kept": 2}
    assert HostSources(found, B).registering("Kept") == [tmp_path / "op_host/a.cpp", tmp_path / "op_host/tiling/a.cc"]


@pytest.mark.parametrize(
    ("name", "text", "dispensable"),
    [
        ("a_tiling_arch35.cpp", "", True),
        ("arch22/a_tiling_regbase.cpp", "", True),
        ("arch22/search35.cpp", "", False),
        ("a_proto.cpp", '#include "aclnn/opdev/op_def.h"\nIMPL_OP_INFERSHAPE(A).InferShape(f);', True),
        ("a_tiling.cpp", '#include "aclnn/opdev/op_def.h"\nIMPL_OP_OPTILING(A).Tiling(f);', False),
    ],
)
def test_which_host_sources_may_fail_to_compile(tmp_path, name, text, dispensable):
    host = HostSources(folder(tmp_path, {f"op_host/{name}": text}), B)
    assert host.is_dispensable(tmp_path / "op_host" / name) == dispensable


def test_a_hidden_op_add_is_known_by_its_kernel(tmp_path):
    files = {"op_host/a.cpp": "DEFINE(Abs)", "op_kernel/a.cpp": ENTRY.format("foreach_log1p", "")}
    assert list(folder(tmp_path, files).operators) == ["ForeachLog1p"]


def test_a_renamed_kernel_is_found_only_if_no_other_can_be_meant(tmp_path):
    files = {"op_host/a.cpp": "OP_ADD(Pad2D);", "op_kernel/mine.cpp": ENTRY.format("anything", "")}
    assert folder(tmp_path, files).kernel("Pad2D", "pad2_d", "pad2_d", B).entry == "anything"
    with pytest.raises(MsopgenError, match="no-kernel-entry"):
        folder(tmp_path, {"op_host/b.cpp": "OP_ADD(Other);"}).kernel("Pad2D", "pad2_d", "pad2_d", B)
    found = folder(tmp_path, {"op_kernel/z.cpp": ENTRY.format("pad2d", "")}).kernel("Pad2D", "pad2_d", "pad2_d", B)
    assert (found.path.name, found.entry) == ("z.cpp", "pad2d")


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        ("if (TILING_KEY_IS(0x10u)) f(); else if (TILING_KEY_IS(FROM_HEADER)) g();", {16, 3}),
        ("if (TILING_KEY_IS(1)) f(); else if (TILING_KEY_IS(kUnknown)) g();", None),
        ("if (TILING_KEY_IS(1) || TILING_KEY_VAR > 5) f();", None),
        ("f();", None),
    ],
)
def test_tiling_keys_are_listed_only_when_all_are_known(tmp_path, body, keys):
    files = {
        "op_host/a.cpp": "OP_ADD(A);",
        "op_kernel/a.cpp": '#include "keys.h"\n' + ENTRY.format("a", body),
        "op_kernel/inner/keys.h": "#define FROM_HEADER (3)\n",
    }
    assert folder(tmp_path, files).kernel("A", "a", "a", B).keys == keys


def test_an_operator_of_cann_ops_gets_the_shared_folder(tmp_path):
    files = {
        "CMakeLists.txt": "project(ops)\nset(OP_COMMON_DIR ${CMAKE_CURRENT_SOURCE_DIR}/src/common)",
        "CMakePresets.json": '{"ASCEND_COMPUTE_UNIT": {"type": "STRING", "value": "ascend910;ascend310b;ascend910b"}}',
        "src/common/inc/kernel/base.h": "",
        "src/common/src/tiling.cpp": '#include "kernel/base.h"',
        "src/math/a/CMakeLists.txt": """
            add_ops_compile_options(OP_NAME A OPTIONS -I${OP_COMMON_DIR}/inc/kernel --cce-auto-sync=off) # -DNO
            add_ops_compile_options(OP_NAME B OPTIONS -DOTHER)
            target_sources(optiling PRIVATE ${OP_COMMON_DIR}/src/tiling.cpp missing.cpp)
            target_include_directories(optiling PRIVATE ${CMAKE_SOURCE_DIR}/src/common/src ${UNKNOWN}/inc)
        """,
    }
    folder(tmp_path, files)
    host, common = HostSources(SourceFolder(tmp_path / "src/math/a"), B), tmp_path / "src/common"
    assert host.options.kernel("A", tmp_path) == ((), (common / "inc/kernel",), False)
    assert host.options.host_includes == [common / "src"]
    assert host.headers(host.options.host_sources).files == [common / "src/tiling.cpp", common / "inc/kernel/base.h"]
    assert chips.first_emulated(host.options.chips).series == B
    assert chips.first_emulated(SourceFolder(tmp_path).options().chips).series == "ascend310b"


def test_chips_go_by_series_or_model():
    assert [chips.named(name).cores for name in ("ascend910b", "Ascend910B4", "310B4")] == [48, 40, 1]
    assert chips.named("ascend310p", cores=3).cores == 3
    for name, words in [("ascend910", "choose from"), ("acsend310b", "did you mean `ascend310b`")]:
        with pytest.raises(MsopgenError, match=words):
            chips.named(name)
    with pytest.raises(MsopgenError, match="0 cores"):
        chips.named("ascend910b", cores=0)
    with pytest.raises(MsopgenError, match="--chip"):
        chips.first_emulated(["ascend910"])


@pytest.mark.parametrize(
    ("condition", "struct"),
    [
        ("if defined(__CCE_AICORE__) && __CCE_AICORE__ == 310", "Second"),
        ("if !(defined(__NPU_ARCH__) && (__NPU_ARCH__ == 3003 || __NPU_ARCH__ >= 3510))", "First"),
        ("ifdef __DAV_C310__", "Second"),
        ("if UNKNOWN && __CCE_AICORE__ < 220", "Second"),
        ("if UNKNOWN || __CCE_AICORE__ < 220", "First"),
    ],
)
def test_code_for_another_chip_is_not_read(tmp_path, condition, struct):
    body = f"\n#{condition}\nREGISTER_TILING_DEFAULT(First);\n#else\nREGISTER_TILING_DEFAULT(Second);\n#endif\n"
    files = {"op_host/a.cpp": "OP_ADD(A);", "op_kernel/a.cpp": ENTRY.format("a", body)}
    assert folder(tmp_path, files).kernel("A", "a", "a", B).tiling_struct == struct
