"""From a tree to an `Operator`: the one path by which every format establishes the model's invariants."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from msopgen.diagnostics import Report
from msopgen.expr.scope import Scope, scope_of
from msopgen.model.operator import Attribute, AttrKind, Operator, Origin, Tensor
from msopgen.readers import limits, scalars
from msopgen.readers.attributes import read_attribute
from msopgen.readers.codes import ReadCode
from msopgen.readers.fields import Fields, Keys
from msopgen.readers.links import derived_gradient, read_gradient, read_origin
from msopgen.readers.names import op_type
from msopgen.readers.relations import aligned_with_inputs, check_relations
from msopgen.readers.tensors import TENSOR_KEYS, read_tensor
from msopgen.readers.tree import Invalid, Node, quoted

# Lists of attributes that real files have beside `attr`, and whether each makes its members required.
_ATTR_LISTS = {"attr": None, "attr_desc": None, "required_attr": True, "optional_attr": False}
PROJECT_KEYS = ("frameworks", "units")
DEFINITION_KEYS = (
    *("op", "input_desc", "output_desc", "attr", "doc", "language", "origin", "parallel", "gradient"),
    *("let", "requires", "compute", "test"),
)
OPERATOR_KEYS = Keys(
    (*DEFINITION_KEYS, *PROJECT_KEYS),
    {
        **dict.fromkeys(("op_type", "op_name", "name"), "op"),
        **dict.fromkeys(("inputs", "input"), "input_desc"),
        **dict.fromkeys(("outputs", "output"), "output_desc"),
        **dict.fromkeys(("attrs", "attributes"), "attr"),
    },
    rare=(*list(_ATTR_LISTS)[1:], "$schema"),
)
_PRESENCE_FLAGS = {
    **dict.fromkeys((("optional", "true"), ("required", "false")), "optional"),
    **dict.fromkeys((("optional", "false"), ("required", "true")), "required"),
    ("dynamic", "true"): "dynamic",
}
_LANGUAGES = {"py": "py", "cpp": "cpp", "python": "py", "c++": "cpp"}


def name_of(node: Node, keys: Keys = OPERATOR_KEYS, key: str = "op") -> Node | None:
    """The text under a mapping's naming key, before anything is checked."""
    if not isinstance(node.value, dict):
        return None
    found = node.value.get(key) or next((v for k, v in node.value.items() if keys.meaning(k) == key), None)
    return found if found and isinstance(found.value, str) else None


def operator_fields(node: Node, report: Report) -> Fields:
    """Raises `Invalid` if the node is no mapping."""
    name = name_of(node)
    return Fields(node, OPERATOR_KEYS, f"operator {name.describe()}" if name else "the operator", report)


def read_operator(fields: Fields) -> Operator | None:
    """None after any error. `fields.report` must hold this operator's diagnostics alone."""
    report = fields.report
    name = fields.need("op", op_type, "op: AddCustom")
    attrs, all_attrs = _attributes(fields)
    inputs, all_inputs = _tensors(fields, "input", None)
    # With a name missing from the scope, a good rule would be blamed.
    scope = scope_of(inputs, attrs) if all_attrs and all_inputs else None
    if "let" in fields or "requires" in fields or "compute" in fields:
        from msopgen.readers.expressions import read_lets, read_requirements, with_formula
    lets, scope = read_lets(fields, scope) if scope and "let" in fields else ((), scope)
    outputs, all_outputs = _tensors(fields, "output", scope)
    selectors = {attr.name for attr in attrs if attr.kind.element is AttrKind.TYPE}
    inputs, outputs = (tuple(_without_idle_group(tensor, selectors) for tensor in side) for side in (inputs, outputs))
    op = Operator(
        name or "Op",
        inputs,
        aligned_with_inputs(outputs, inputs, report),
        attrs,
        fields.get("origin", lambda node: read_origin(node, report)) or Origin(),
        bool(fields.get("parallel", scalars.flag)),
        None,
        fields.get("language", lambda node: scalars.choice(node, _LANGUAGES, "language")),
        fields.get("doc", scalars.prose) or "",
        fields.at("op").place,
        lets,
        read_requirements(fields, scope) if scope and "requires" in fields else (),
    )
    if all_attrs and all(tensor.dtypes for tensor in op.ports):
        check_relations(op, report)
    is_auto = "gradient" in fields and isinstance(fields.at("gradient").value, str)
    if all_inputs and all_outputs:
        if not is_auto and (gradient := fields.get("gradient", lambda node: read_gradient(node, op, report))):
            op = replace(op, gradient=gradient)
        op = _check_sides(op, fields)
        if "test" in fields:
            from msopgen.readers.task import read_task

            op = replace(op, task=fields.get("test", lambda node: read_task(node, op, report)) or op.task)
    if "compute" in fields and not report.failed:
        op = fields.get("compute", partial(with_formula, op)) or op
    if is_auto and not report.failed:
        op = replace(op, gradient=fields.get("gradient", partial(derived_gradient, op)))
    return None if report.failed else op


def _without_idle_group(tensor: Tensor, selectors: set[str]) -> Tensor:
    """A fixed or mixed port varies with no other, so its group matters only where it names an attribute."""
    idle = tensor.group and tensor.group not in selectors and (len(tensor.dtypes) == 1 or tensor.mixed)
    return replace(tensor, group="") if idle else tensor


def _check_sides(op: Operator, fields: Fields) -> Operator:
    if "input_desc" not in fields and "output_desc" not in fields:
        if not fields.report.failed:
            message, help = "it has neither inputs nor outputs", "add `input_desc` and `output_desc`"
            fields.warning(ReadCode.MISSING_KEY, "op", message, help)
    elif "input_desc" not in fields:
        fields.warning(ReadCode.MISSING_KEY, "op", "it has no `input_desc`", "write `input_desc: []` if that is meant")
    elif op.inputs and not op.outputs and not _states_mutable(fields.at("input_desc")):
        first = op.inputs[0]
        message = f"it has no outputs, so it is taken to change input `{first.name}` in place"
        help = "add an output, or set `mutable` on the inputs that it changes"
        fields.warning(ReadCode.NO_OUTPUTS, "op", message, help)
        return replace(op, inputs=(replace(first, mutable=True), *op.inputs[1:]))
    return op


def _states_mutable(inputs: Node) -> bool:
    mappings = (item.value for item in scalars.listed(inputs) if isinstance(item.value, dict))
    return any(TENSOR_KEYS.meaning(key) == "mutable" for mapping in mappings for key in mapping)


def _members(fields: Fields, key: str, noun: str) -> Iterator[tuple[Node, str]]:
    """The items of a list, each with its description for messages. Of two with one name, the later."""
    nodes = [] if key not in fields or fields.at(key).value in ({}, "") else scalars.listed(fields.at(key))
    if len(nodes) > limits.MEMBERS:
        fields.error(ReadCode.INPUT_LIMIT, key, f"it has more than {limits.MEMBERS:,} {noun}s", "use a dynamic port")
        return
    members: dict[str | int, Node] = {}
    for number, node in enumerate(nodes, 1):
        name = name_of(node, TENSOR_KEYS, "name")
        label = scalars.word(name) if name else number
        if name and label in members:
            message = f"{noun} {name.describe()} is defined twice; the later one wins"
            fields.report.warning(ReadCode.DUPLICATE_NAME, message, name.place, "rename or remove one of the two")
        members[label] = node
    for label, node in members.items():
        subject = f"{noun} {quoted(label) if isinstance(label, str) else label}"
        yield _with_param_type(node, subject, fields.report), subject


def _with_param_type(node: Node, subject: str, report: Report) -> Node:
    """Reads a flag such as `optional: true` as the `param_type` that the mapping lacks."""
    if not isinstance(node.value, dict) or "param_type" in node.value:
        return node
    for key, value in node.value.items():
        if presence := _PRESENCE_FLAGS.get((key.lower().removeprefix("is_"), str(value.value).lower())):
            message = f"{subject}: {quoted(key)} is read as `param_type: {presence}`"
            report.warning(ReadCode.REPAIRED, message, value.key_place, "write that instead")
            others = {other: item for other, item in node.value.items() if other != key}
            return node.holding(others | {"param_type": value.holding(presence)})
    return node


def _tensors(fields: Fields, side: str, scope: Scope | None) -> tuple[tuple[Tensor, ...], bool]:
    """Also tells whether every one could be named."""
    found: list[Tensor | None] = []
    for node, subject in _members(fields, f"{side}_desc", side):
        try:
            found.append(read_tensor(Fields(node, TENSOR_KEYS, subject, fields.report), side == "input", scope))
        except Invalid as problem:
            problem.add_to(fields.report, subject)
            found.append(None)
    return tuple(filter(None, found)), all(found)


def _attributes(fields: Fields) -> tuple[tuple[Attribute, ...], bool]:
    found: dict[str, Attribute] = {}
    complete = True
    for key in (key for key in fields.values if key in _ATTR_LISTS):
        if key != "attr":
            message = f"the attributes under `{key}` are read as part of `attr`"
            fields.report.warning(ReadCode.REPAIRED, message, fields.at(key).key_place, "move them to `attr`")
        for node, subject in _members(fields, key, "attribute"):
            try:
                attr = read_attribute(node, subject, fields.report, _ATTR_LISTS[key])
            except Invalid as problem:
                problem.add_to(fields.report, subject)
                attr = None
            if attr is None:
                complete = False
            elif found.setdefault(attr.name, attr) is not attr:
                fields.report.error(ReadCode.DUPLICATE_NAME, f"{subject} is in two lists", attr.place, "keep one")
    return tuple(found.values()), complete


def with_guesses(op: Operator) -> Operator:
    """For an operator whose source works out shapes in code: that of an output with no rule is then unknown."""
    guess = (replace(port, guessed=port.rule is None and not op.input(port.name)) for port in op.outputs)
    return replace(op, outputs=tuple(guess))


def note_missing_rules(op: Operator, report: Report) -> None:
    for output in op.outputs:
        if output.rule is None and not op.input(output.name):
            rule = op.rule_of(output)
            outcome = "its rank is unknown" if rule.unknown else f"it takes the shape of input `{rule.text}`"
            message = f"output `{output.name}` of `{op.name}` has no shape rule, so {outcome}"
            help = "if that is wrong, set its `infer_shape` in the definition, or in the project's `ops` folder"
            if output.guessed:
                help = "its shape function could not be translated: `test` and `compile` need `infer_shape` in `ops/`"
            (report.warning if output.guessed else report.note)(ReadCode.NO_SHAPE_RULE, message, output.place, help)
