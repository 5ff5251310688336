"""An operator as `templates/torch_binding/python/definition.py` states it."""

from __future__ import annotations

from msopgen.bindings.limits import usable_rows
from msopgen.bindings.torch import spelling as torch
from msopgen.model.dtypes import DEFAULT_FORMAT
from msopgen.model.operator import Attribute, Gradient, Operator, Tensor
from msopgen.model.rules import Name, Node, Rule, Symbol, walk
from msopgen.spelling import ge, onnx, python, python_rules

_WIDTH = 100
_MEMBERS = {Symbol.TENSORS: ".every", Symbol.PRESENT: ".present", Symbol.VALUES: ".values"}


def _states_counts(op: Operator) -> bool:
    """Whether a node's flat lists of tensors could be shared out among the ports in several ways."""
    uneven = any(side and side[-1].optional and any(port.dynamic for port in side) for side in (op.inputs, op.outputs))
    return uneven or (ge.needs_port_counts(op) and any(port.dynamic for port in op.ports))


def _call(function: str, *args: str, **keywords: object) -> str:
    """A keyword that is None or False is the default. The others are expressions already."""
    stated = [f"{name}={value}" for name, value in keywords.items() if value not in (None, False)]
    return f"{function}({', '.join([*args, *stated])})"


def _quoted(text: str | None) -> str | None:
    return None if text is None else python.string(text)


def _format(tensor: Tensor) -> str | None:
    chosen = next((name for name in torch.BASE_FORMATS if name in tensor.formats), tensor.formats[0])
    return None if chosen == DEFAULT_FORMAT else python.string(chosen)


def wrapped(text: str) -> str:
    """A long string as several, each ending after a comma."""
    lines = [""]
    for part in text.replace(", ", ", \0").split("\0"):
        if lines[-1] and len(lines[-1]) + len(part) > _WIDTH:
            lines.append("")
        lines[-1] += part
    quoted = [python.string(line) for line in lines]
    return quoted[0] if len(lines) == 1 else "(\n" + "".join(f"        {line}\n" for line in quoted) + "    )"


class Fields:
    """The arguments of `Operator` in the generated module."""

    def __init__(self, op: Operator, is_ascendc: bool) -> None:
        self._op, self._is_ascendc = op, is_ascendc
        self._inputs, self._attrs = torch.names(op)
        self._rules = [rule for rule in map(op.rule_of, op.outputs) if self._is_in_python(rule)]
        names = dict.fromkeys(node for rule in self._rules for node in walk(rule.tree) if isinstance(node, Name))
        own = [name for name in names if name.symbol in (Symbol.PART, Symbol.LOCAL)]
        taken = ("a", "rules", "zip", *self._inputs.values(), *self._attrs.values())
        self._own = dict(zip(own, python.identifiers((name.name for name in own), taken), strict=True))

    def input(self, tensor: Tensor) -> str:
        name = python.string(self._inputs[tensor.name])
        by_value = tensor in (self._op.value_inputs if self._is_ascendc else self._op.shape_value_inputs)
        more = {"optional": tensor.optional, "format": _format(tensor)} if self._is_ascendc else {}
        return _call("Input", name, dynamic=tensor.dynamic, written=self._op.writes(tensor), by_value=by_value, **more)

    def output(self, tensor: Tensor) -> str:
        rule, source = self._op.rule_of(tensor), torch.overwritten(self._op, tensor)
        more = {
            "source": _quoted(self._inputs.get(tensor.name)),
            "count": _quoted(tensor.count),
            "bounded": rule.bounded,
            "format": _format(tensor),
        }
        return _call(
            "Output",
            python.string(tensor.name),
            shape=self._function(rule.tree) if self._is_in_python(rule) else "None",
            dynamic=tensor.dynamic,
            overwrites=_quoted(self._inputs[source.name] if source else None),
            **(more if self._is_ascendc else {}),
        )

    def _is_in_python(self, rule: Rule) -> bool:
        """AI CPU's runtime works out the rules that read values. Ascend C's own InferShape has the unknown ones."""
        return not (rule.unknown if self._is_ascendc else rule.reads_values)

    def dtypes(self) -> str | None:
        lines = []
        for group in self._op.groups if self._is_ascendc else ():
            rows = (python.literal(row, torch.DTYPES.__getitem__) for row in usable_rows(group, torch.DTYPES))
            lines += [f"{group.ports}: [", *(f"    {row}," for row in rows), "],"]
        return "{\n" + "".join(f"        {line}\n" for line in lines) + "    }" if lines else None

    def let(self) -> str | None:
        parts = [part for part in self._op.lets if part.reference in self._own]
        lines = (f"        {python.string(self._own[p.reference])}: {self._function(p.tree)},\n" for p in parts)
        return "{\n" + "".join(lines) + "    }" if parts else None

    def _function(self, tree: Node) -> str:
        return f"lambda a: {python_rules.expression(tree, self._variable)}"

    def _variable(self, name: Name) -> str:
        if name in self._own:
            return self._own[name] if name.symbol is Symbol.LOCAL else f"a.{self._own[name]}"
        variable = "a." + (self._attrs if name.symbol is Symbol.ATTRIBUTE else self._inputs)[name.name]
        return variable + _MEMBERS.get(name.symbol or Symbol.INPUT, "")

    def attr(self, attr: Attribute) -> str:
        op, name = self._op, self._attrs[attr.name]
        default = torch.default(op, attr)
        counted = next(tensor for tensor in op.inputs if tensor.count == attr.name) if op.is_implied(attr) else None
        return _call(
            "Attr",
            python.string(name),
            python.string(attr.kind.value),
            default=None if default is None else python.literal(default, torch.DTYPES.__getitem__, lists=True),
            known_as=_quoted(None if name == attr.name else attr.name),
            counts=_quoted(self._inputs[counted.name] if counted else None),
        )

    def gradient(self, gradient: Gradient) -> str:
        inputs = [
            ("grad", name)
            if is_gradient
            else ("input", self._inputs[name])
            if name in self._inputs
            else ("output", name)
            for name, is_gradient in gradient.inputs
        ]
        return _call(
            "Gradient",
            python.string(gradient.op),
            inputs=f"[{', '.join(map(python.literal, inputs))}]",
            outputs=python.literal(tuple(self._inputs[name] for name in gradient.outputs), lists=True),
        )

    def node(self, vendor: str) -> str:
        domain, name, opsets = onnx.exported_as(self._op, vendor)
        return _call("Node", *map(python.string, (domain, name)), opsets=opsets, port_counts=_states_counts(self._op))
