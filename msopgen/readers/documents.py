"""Find the operators in a JSON or YAML document, or say what else it is."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msopgen.diagnostics import Report, failure
from msopgen.readers import scalars
from msopgen.readers.codes import ReadCode
from msopgen.readers.json_text import list_items, parse_item, parse_json
from msopgen.readers.operators import OPERATOR_KEYS, name_of, operator_fields
from msopgen.readers.source import read_source
from msopgen.readers.tree import Draft, Invalid, Node, quoted
from msopgen.syntax.text import Source

_STARTER = "`msopgen new op.json` writes an example of one"
# A key that gives a look-alike away, what that file is, and what to do.
_LOOK_ALIKES = (
    ("$defs", "a JSON Schema", _STARTER),
    ("configurePresets", "a CMake presets file", _STARTER),
    ("case_name", "a test case file for msopst", "name the IR JSON that defines the operator"),
    ("imply_type", "MindSpore's registration of a kernel", _STARTER),
    ("naming", "a project's settings", "the definitions are in the project's `ops` folder"),
)


def json_drafts(path: Path, report: Report, *, lazily: bool) -> list[Draft]:
    """`lazily` pays where one operator of many will be built."""
    source = read_source(path, report)
    if lazily and (drafts := _lazy_drafts(source)):
        return drafts
    if source.text.lstrip().startswith("REGISTER_OP"):
        raise failure(ReadCode.WRONG_FILE_KIND, "this is REGISTER_OP text", source.place(0), "rename it to `.txt`")
    return _drafts([parse_json(source)] if source.text.strip() else [], report)


def _lazy_drafts(source: Source) -> list[Draft]:
    """Empty unless the file is a regular list of operators."""

    def build(offset: int, _: Report) -> Node:
        _refuse_look_alike(node := parse_item(source, offset))
        return node

    drafts = []
    try:
        for offset, item in list_items(source):
            if not (isinstance(item, dict) and isinstance(name := item.get("op"), str)):
                return []
            drafts.append(Draft(scalars.tidy(name), source.place(offset), partial(build, offset)))
    except ValueError:
        return []
    return drafts


def yaml_drafts(path: Path, report: Report) -> list[Draft]:
    from msopgen.readers.yaml_text import parse_yaml

    return _drafts(parse_yaml(read_source(path, report)), report)


def _drafts(documents: list[Node], report: Report) -> list[Draft]:
    drafts = []
    for node in (node for document in documents for node in scalars.listed(document)):
        _refuse_look_alike(node)
        if name := name_of(node):
            drafts.append(_draft(name, node))
            continue
        try:
            operator_fields(node, report).need("op", scalars.word, "op: AddCustom")
        except Invalid as problem:
            problem.add_to(report, "this is not an operator definition")
    return drafts


def _draft(name: Node, node: Node) -> Draft:
    return Draft(scalars.word(name), name.place, lambda _: node)


def _refuse_look_alike(node: Node) -> None:
    if not isinstance(node.value, dict):
        return
    meanings = {OPERATOR_KEYS.meaning(key) for key in node.value}
    for key, kind, help in _LOOK_ALIKES:
        if key in node.value:
            raise failure(ReadCode.WRONG_FILE_KIND, f"this is {kind}, not a definition", node.place, help)
    if "input_desc" in meanings or "output_desc" in meanings:
        ports = list(_mappings(node.value.get("input_desc"), node.value.get("output_desc")))
        if ports and all("shape" in port and not isinstance(_type_of(port), list) for port in ports):
            message = "this describes one call of an operator, for `atc --singleop`: its tensors have a fixed `shape`"
            help = "to make it a definition, remove `shape` and `shape_range`, and list every supported type"
            raise failure(ReadCode.WRONG_FILE_KIND, message, ports[0]["shape"].key_place, help)
        return
    for key, value in node.value.items():
        if any("op" in mapping for mapping in _mappings(value)) and key != "gradient":
            message = f"this is a configuration file that holds a definition under {quoted(key)}"
            raise failure(ReadCode.WRONG_FILE_KIND, message, value.key_place, "save that value as a file of its own")
        if any("opInfo" in mapping or "input0" in mapping for mapping in _mappings(value)):
            message = "this is an operator information library, which a build writes; it is not a definition"
            raise failure(ReadCode.WRONG_FILE_KIND, message, node.place, _STARTER)
    if "op" not in node.value and "attr" not in meanings:
        message = "this is not an operator definition: it has none of `op`, `input_desc` and `output_desc`"
        raise failure(ReadCode.WRONG_FILE_KIND, message, node.place, _STARTER)


def _type_of(port: dict[str, Node]) -> object:
    return port["type"].value if "type" in port else None


def _mappings(*lists: Node | None) -> Iterator[dict[str, Node]]:
    for node in filter(None, lists):
        yield from (item.value for item in scalars.listed(node) if isinstance(item.value, dict))
