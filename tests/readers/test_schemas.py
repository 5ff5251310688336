"""The schemas describe the clean spelling of what the readers take."""

import dataclasses
import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from msopgen.locations import SCHEMAS
from msopgen.model.dtypes import FORMATS, DType
from msopgen.model.operator import AttrKind
from msopgen.model.settings import Binding, Framework, Settings
from msopgen.readers import read_definitions
from msopgen.readers.attributes import ATTRIBUTE_KEYS
from msopgen.readers.links import GRADIENT_KEYS, ONNX_KEYS, ORIGIN_KEYS
from msopgen.readers.operators import DEFINITION_KEYS, PROJECT_KEYS
from msopgen.readers.project_files import SETTINGS_KEYS
from msopgen.readers.tensors import TENSOR_KEYS
from msopgen.readers.type_names import ALIASES, CLASSES
from msopgen.writers import WRITERS, settings_yaml
from tests.readers.helpers import attribute, errors, only, operator, read, tensor, warnings
from tests.readers.test_project_files import UNUSUAL

DEFINITION, SETTINGS = (
    json.loads((SCHEMAS / f"{name}.schema.json").read_text()) for name in ("definition", "settings")
)
PARTS = DEFINITION["definitions"]


def test_the_keys_and_choices_are_the_readers():
    def keys(schema):
        Draft7Validator.check_schema(schema)
        return set(schema["properties"])

    assert keys(PARTS["operator"]) == {*DEFINITION_KEYS, *PROJECT_KEYS, "$schema"}
    assert keys(PARTS["input"]) | keys(PARTS["output"]) == set(TENSOR_KEYS.known)
    assert keys(PARTS["attribute"]) == set(ATTRIBUTE_KEYS.known)
    assert keys(PARTS["origin"]) == set(ORIGIN_KEYS.known)
    assert keys(PARTS["origin"]["properties"]["onnx"]) == set(ONNX_KEYS.known)
    assert keys(PARTS["gradient"]) == set(GRADIENT_KEYS.known)
    assert keys(SETTINGS) == set(SETTINGS_KEYS.known) == {"format", *(f.name for f in dataclasses.fields(Settings))}
    dtypes, classes, _ = PARTS["dtype"]["anyOf"]
    assert (set(dtypes["enum"]), set(classes["enum"])) == ({*(dtype.value for dtype in DType), *ALIASES}, set(CLASSES))
    assert PARTS["format"]["enum"] == list(FORMATS)
    assert PARTS["attribute"]["properties"]["type"]["enum"] == [kind.value for kind in AttrKind]
    assert SETTINGS["properties"]["bindings"]["items"]["enum"] == [binding.value for binding in Binding]
    assert SETTINGS["properties"]["frameworks"]["items"]["enum"] == [*(item.value for item in Framework), "tensorflow"]


def test_what_is_written_is_valid():
    op = only(read_definitions(Path(__file__).with_name("rich.yaml")))
    Draft7Validator(DEFINITION).validate(json.loads(WRITERS[".json"]([op])))
    Draft7Validator(DEFINITION).validate(yaml.safe_load(WRITERS[".yaml"]([op])))
    Draft7Validator(SETTINGS).validate(yaml.safe_load(settings_yaml(UNUSUAL)))


@pytest.mark.parametrize(
    "definition",
    [
        [], operator(op="My-Op"), operator(atr=[]), operator(input_desc=[tensor("x", "flaot")]),
        operator(input_desc=[{"name": "x"}]), operator(input_desc=[tensor("x", infer_shape="x")]),
        operator(attr=[attribute("int", [1])]), operator(attr=[attribute("list_list_int", [1])]),
        operator(origin={"onnx": {"opsets": 0}}), operator(gradient={"op": "G"}),
    ],
)  # fmt: skip
def test_both_refuse(tmp_path, definition):
    assert not Draft7Validator(DEFINITION).is_valid(definition)
    assert errors(read(tmp_path, "op.json", definition))


def test_a_real_file_fails_the_schema_only_where_the_reader_speaks_up(corpus):
    validator = Draft7Validator(DEFINITION)
    for path in (corpus / "ir").glob("*.json"):
        reading = read_definitions(path)
        if not errors(reading) and not warnings(reading):
            validator.validate(json.loads(path.read_bytes()))


def test_the_examples_in_the_manual_are_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "definitions.md").read_text(encoding="utf-8")
    examples = re.findall(r"```yaml\n(op: .*?)```", page, re.DOTALL)
    assert len(examples) == 3
    for text in examples:
        reading = read(tmp_path, "op.yaml", text)
        assert only(reading) and not warnings(reading)
        Draft7Validator(DEFINITION).validate(yaml.safe_load(text))
