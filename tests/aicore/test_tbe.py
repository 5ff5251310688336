"""The TBE files, imported and called against a stand-in `tbe`."""

import configparser
import inspect
import runpy
import sys
from contextlib import contextmanager
from functools import wraps
from types import SimpleNamespace

import pytest

from tests.aicore.definitions import ADD, EVERY, KINDS, TEXT, attr, operator, port
from tests.support.projects import make_project, run_cli, write_definition

KINDS_OF_MARKER = {"INT": int, "FLOAT": float, "STR": str, "BOOL": bool}
KINDS_OF_MARKER |= dict.fromkeys(("LIST_INT", "LIST_FLOAT", "LIST_BOOL", "LIST_LIST_INT"), list | tuple)
MARKERS = {
    **{f"{how}_ATTR_{name}": kind for how in ("REQUIRED", "OPTION") for name, kind in KINDS_OF_MARKER.items()},
    **{
        f"{how}_{side}": kind
        for how, kind in {"REQUIRED": dict, "OPTION": dict | None, "DYNAMIC": list}.items()
        for side in ("INPUT", "OUTPUT")
    },
    "KERNEL_NAME": str,
}
CHIPS = "ai_core-ascend310,ai_core-Ascend910B4,vector_core-ascend610"


def check_op_params(*markers):
    def decorate(function):
        signature = inspect.signature(function)

        @wraps(function)
        def checked(*args, **kwargs):
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            for marker, value in zip(markers, bound.arguments.values(), strict=True):
                assert isinstance(value, MARKERS[marker]), (marker, value)
            return function(*args, **kwargs)

        checked.markers = markers
        return checked

    return decorate


@pytest.fixture
def builds(monkeypatch):
    """Installs the stand-in, in which a tensor is a string, and collects what `dsl.build` gets."""
    built, targets = [], []

    @contextmanager
    def cce():
        targets.append("cce")
        yield
        targets.pop()

    def placeholder(shape, dtype, name):
        return f"{name}:{dtype}{list(shape)}"

    dsl = SimpleNamespace(auto_schedule=lambda results: (*targets, results), build=lambda *args: built.append(args))
    para_check = SimpleNamespace(check_op_params=check_op_params, **{name: name for name in MARKERS})
    modules = {
        "tbe": SimpleNamespace(dsl=dsl, tvm=SimpleNamespace(placeholder=placeholder, target=SimpleNamespace(cce=cce))),
        "tbe.common.register": SimpleNamespace(register_op_compute=lambda op_type: lambda function: function),
        "tbe.common.utils": SimpleNamespace(para_check=para_check),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    return built


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    words = operator("Lambda", attrs=[attr("early", "int", 3), attr("names", "list_string")])
    return make_project(tmp_path_factory.mktemp("tbe"), [*EVERY, words, operator("Tvm")], "-c", CHIPS, "-f", "pytorch")


def info(project, stem, unit="ai_core/ascend310"):
    parser = configparser.ConfigParser(interpolation=None)
    parser.optionxform = str
    parser.read_string((project / f"tbe/op_info_cfg/{unit}/{stem}.ini").read_text())
    (section,) = parser.sections()
    return dict(parser[section])


def entry(project, stem):
    """As CANN finds it."""
    keys = info(project, stem)
    return runpy.run_path(str(project / f"tbe/impl/{keys['opFile.value']}.py"))[keys["opInterface.value"]]


def fill_in(path, body):
    lines = path.read_text().splitlines(keepends=True)
    (stub,) = (line for line in lines if "raise NotImplementedError" in line)
    path.write_text("".join(body if line is stub else line for line in lines))


def desc(*shape):
    return {"shape": shape, "dtype": "Float32", "format": "ND"}


def test_every_entry_takes_what_its_ini_describes_and_raises_until_written(project, builds):
    values = {"required": desc(2), "optional": None, "dynamic": [desc(2)], "int": 1, "float": 1.0, "bool": True}
    values |= {"str": "sum", "listInt": [1], "listFloat": [], "listBool": [], "listStr": ["a"], "listListInt": []}
    stems = [path.stem for path in project.glob("tbe/impl/*.py") if path.stem != "__init__"]
    assert len(stems) == len(EVERY) + 2
    for stem in stems:
        keys = info(project, stem)
        ports = [value for key, value in keys.items() if key.endswith(".paramType") and not key.startswith("attr_")]
        kinds = [keys[f"attr_{name}.type"] for name in keys.get("attr.list", "").split(",") if name]
        with pytest.raises(NotImplementedError, match="is not implemented"):
            entry(project, stem)(*(values[word] for word in ports + kinds), kernel_name="k")
    assert builds == []


def test_markers_say_which_ports_are_optional_or_dynamic(project, builds):
    assert entry(project, "add_custom").markers == (
        *("REQUIRED_INPUT", "OPTION_INPUT", "REQUIRED_INPUT", "REQUIRED_OUTPUT", "REQUIRED_OUTPUT"),
        *("OPTION_ATTR_INT", "KERNEL_NAME"),
    )
    assert entry(project, "foreach").markers[:3] == ("DYNAMIC_INPUT", "REQUIRED_INPUT", "DYNAMIC_OUTPUT")


def test_each_chip_has_the_same_aligned_columns(project):
    keys = info(project, "add_custom")
    assert (
        keys
        == info(project, "add_custom", "ai_core/ascend910b")
        == info(project, "add_custom", "vector_core/ascend610")
    )
    assert (keys["input0.dtype"], keys["output1.dtype"]) == ("float,int8,int64", "bool,bool,bool")
    assert keys["output1.format"] == "ND,ND,ND"


def test_every_default_is_in_the_ini_and_in_the_signature(project, builds):
    written = {key[5:-13]: text for key, text in info(project, "kinds").items() if key.endswith(".defaultValue")}
    assert written == {
        **{"zero": "0", "lowest": "-9223372036854775808", "eps": "1e-06", "whole": "0.0", "flag": "false"},
        **{"empty": "", "mode": "max", "axes": "[0]", "none": "[]", "weights": "[0.5,2.0]", "mask": "[true,false]"},
        **{"pads": "[[1,2],[],[3]]", "size": "7"},
    }
    parameters = inspect.signature(entry(project, "kinds")).parameters
    assert [parameters[name].default for name in ("zero", "text", "pads")] == [0, TEXT, ((1, 2), (), (3,))]


@pytest.mark.parametrize("default", ["a\nb", " a", "a,b"])
def test_a_default_that_an_ini_cannot_hold_draws_a_warning(tmp_path, default):
    definition = write_definition(tmp_path, operator(attrs=[attr("text", "string", default)]))
    run = run_cli("gen", "-i", definition, "-c", "ai_core-ascend310", "-out", tmp_path / "out")
    assert (run.code, "warning[ai-core-default]" in run.err) == (0, True)


@pytest.mark.parametrize(
    ("attrs", "problem"),
    [
        ({"k": 0}, "`k` must be at least 1"),
        ({"mode": "x"}, "allows only 'sum', 'max'"),
        ({"axes": [2]}, "`axes` allows"),
        ({"axes": []}, "at least 1 items"),
    ],
)
def test_limits_on_attributes_are_checked(project, builds, attrs, problem):
    with pytest.raises(ValueError, match=problem):
        entry(project, "kinds")(desc(1), desc(1), **{"k": 1, **attrs})


def test_a_filled_in_compute_survives_a_new_signature_and_is_built(tmp_path, builds):
    project = make_project(tmp_path, ADD, "-c", "ai_core-ascend310")
    fill_in(project / "tbe/impl/add_custom.py", '    return [f"({x} + {y}) * {scale}", f"sign of {bias}"]\n')
    changed = {**ADD, "input_desc": [*ADD["input_desc"], port("more", param_type="dynamic")]}
    make_project(tmp_path, {**changed, "attr": [*ADD["attr"], *KINDS["attr"]]}, "-m", "1")
    entry(project, "add_custom")(desc(), None, desc(3), [desc(1), desc(2)], desc(3), desc(3), 5, 1, kernel_name="k")
    results = ["(x:float32[1] + y:float32[3]) * 5", "sign of None"]
    inputs = ["x:float32[1]", "y:float32[3]", "more_0:float32[1]", "more_1:float32[2]"]
    assert builds == [(("cce", results), {"name": "k", "tensor_list": inputs + results})]


def test_the_ini_has_the_loaders_names_and_the_manuals_file_name(tmp_path):
    types = ["bf16", "double", "half"]
    definition = operator("Conv2DTik", [port("x", types, format=["NC1HWC0", "ND", "FRACTAL_NZ"])], [port("y", types)])
    keys = info(make_project(tmp_path, definition, "-c", "ai_core-ascend310"), "conv2d_tik")
    assert (keys["input0.dtype"], keys["input0.format"]) == ("bfloat16,double,float16", "NC1HWC0,ND,FRACTAL_NZ")
    assert keys["opFile.value"] == keys["opInterface.value"] == "conv2d_tik"


def test_one_op_type_on_ai_cpu_and_tbe_shares_its_prototype(tmp_path):
    project = make_project(tmp_path, operator())
    prototype = (project / "op_proto/foo.cc").read_text()
    run = run_cli("gen", "-i", tmp_path / "definition.json", "-c", "ai_core-ascend310", "-m", "1", "-out", project)
    assert (run.code, "prefers" in run.err) == (0, True)
    assert (project / "op_proto/foo.cc").read_text() == prototype
    assert (project / "tbe/impl/foo.py").is_file()
    assert (project / "cpukernel/impl/foo_kernel.cc").is_file()
