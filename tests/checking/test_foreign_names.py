import pytest

from msopgen.checking.foreign_names import lacking_name


@pytest.mark.parametrize(
    ("message", "name"),
    [
        ("'class gert::TilingContext' has no member named 'GetCompileInfo2'", "GetCompileInfo2"),
        ("'const class aicpu::Tensor' has no member named 'GetName'", "GetName"),
        ("'Im2Col' is not a member of 'AscendC'", "Im2Col"),
        ("'SoftmaxFlashV3' is not a member of 'AscendC'; did you mean 'SoftmaxFlashV2'?", "SoftmaxFlashV3"),
        ("'Conv3dTiling' in namespace 'optiling' does not name a type", "Conv3dTiling"),
        ("no member named 'Fold' in namespace 'ge'", "Fold"),
        ("no matching function for call to 'ops::OpAttrDef::Int(int, int)'", "Int"),
        ("'OP_LOGE' was not declared in this scope", "OP_LOGE"),
        ("'Im2Col' was not declared in this scope", "Im2Col"),
        ("'class gert::Shape' has no member named 'GetShapeSze'; did you mean 'GetShapeSize'?", None),
        ("'struct aicpu::AddArgs<float>' has no member named 'w'", None),
        ("'class KernelAdd' has no member named 'Proces'", None),
        ("'length' was not declared in this scope", None),
        ("expected ';' before 'return'", None),
    ],
)
def test_which_errors_may_be_the_stand_ins(message, name):
    assert lacking_name(message, {"AddArgs"}, unqualified=True) == name
