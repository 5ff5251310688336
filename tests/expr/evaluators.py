"""Evaluate rules of one operator in C++, in msopgen's Python, and with Python's own `eval` over NumPy."""

import math
import subprocess
from ast import literal_eval
from dataclasses import replace
from functools import cache

import numpy as np

from msopgen.expr.evaluate import Evaluation, RuleFault
from msopgen.expr.typer import parse_rule, scope_of
from msopgen.locations import TEMPLATES
from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Operator, Presence, Tensor
from msopgen.model.rules import Symbol
from msopgen.spelling import cpp_rules
from tests.support.cpp import build_program

# `t` and `f` are lists of whole numbers and of floats, and `o` is None or a shape.
USUAL = {"x": [], "y": [], "o": None, "t": [], "f": [], "k": 1, "axes": [], "keep": False, "scale": 1.0, "mode": "A"}
KINDS = {"k": "int", "axes": "list_int", "keep": "bool", "scale": "float", "mode": "string"}
OP = Operator(
    "Any",
    inputs=tuple(
        Tensor(name, (dtype,), ("ND",), Presence.OPTIONAL if name == "o" else Presence.REQUIRED)
        for name, dtype in (dict.fromkeys("xyof", DType.FLOAT64) | {"t": DType.INT64}).items()
    ),
    attrs=tuple(Attribute(name, AttrKind(kind)) for name, kind in KINDS.items()),
)
SCOPE = scope_of(OP.inputs, OP.attrs)

PROGRAM = r"""
#include <iostream>
#include "shape_rules.h"
namespace rules = msopgen::rules;

template <typename T>
std::vector<T> List() {
  size_t size;
  std::cin >> size;
  std::vector<T> values(size);
  for (T& value : values) std::cin >> value;
  return values;
}

rules::Shape Input() {
  const std::vector<int64_t> dims = List<int64_t>();
  std::vector<std::pair<int64_t, int64_t>> ranges;
  for (int64_t bound : List<int64_t>()) ranges.emplace_back(0, bound);
  return rules::Shape::Of(dims, ranges);
}

void Print(const rules::Shape& shape) {
  if (shape.Error() != nullptr) return void(std::cout << "'" << shape.Error() << "'\n");
  std::cout << shape.Text() << ", [";
  for (const auto& range : shape.Ranges()) std::cout << "(" << range.first << "," << range.second << "),";
  std::cout << "], " << rules::Shape::Of(shape.Bounds()).Text() << "\n";
}

struct Case {
  int rule;
  int64_t k;
  bool keep, has_o, t_known, f_known;
  float scale;
  std::string mode;
  std::vector<int64_t> axes, t_data;
  std::vector<double> f_data;
  rules::Shape x, y, o, t, f;
};

RULES

int main() {
  rules::Shape (*const all[])(const Case&) = {NAMES};
  for (Case c; std::cin >> c.rule >> c.k >> c.keep >> c.has_o >> c.t_known >> c.f_known >> c.scale >> c.mode;) {
    c.axes = List<int64_t>(), c.t_data = List<int64_t>(), c.f_data = List<double>();
    for (rules::Shape* shape : {&c.x, &c.y, &c.o, &c.t, &c.f}) *shape = Input();
    Print(all[c.rule](c));
  }
}
"""


class _Access:
    def input(self, tensor, symbol, paired):
        name = tensor.name
        every = f"std::vector<rules::Shape>({'c.has_o ? 1 : 0' if name == 'o' else 1}, c.{name})"
        contents = (
            f"rules::Contents{{{tensor.dtypes[0].code}, c.{name}_known ? c.{name}_data.data() : nullptr, c.{name}}}"
        )
        return {Symbol.TENSORS: every, Symbol.VALUES: contents, Symbol.PRESENT: "c.has_o"}.get(symbol, f"c.{name}")

    def attribute(self, attr):
        return f"c.{attr.name}"


class Compiled:
    """Call it with cases, to get for each a fault, or the dims, ranges and bounds.

    A case has a `rule` and any of `USUAL`. `x_seen` stands in for the shape of `x`, with `x_bounds`, and `hidden`
    names the inputs whose values are not known.
    """

    def __init__(self, rules, folder, *flags):
        self.rules, functions = list(rules), []
        for number, rule in enumerate(self.rules):
            tree = parse_rule(rule, SCOPE).tree
            variables = cpp_rules.Variables(OP, _Access(), [tree])
            body = " ".join([*variables.declarations(), f"return {variables.spell(tree)};"])
            functions.append(f"rules::Shape Rule{number}(const Case& c) {{ (void)c; {body} }}")
        names = ", ".join(f"Rule{number}" for number in range(len(functions)))
        (folder / "main.cc").write_text(PROGRAM.replace("NAMES", names).replace("RULES", "\n".join(functions)))
        self.program = build_program([folder / "main.cc"], folder, *flags, includes=[TEMPLATES / "common"])

    def __call__(self, *cases):
        text = "".join(map(self._line, cases))
        done = subprocess.run([self.program], input=text, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return [literal_eval(result) for result in done.stdout.splitlines()]

    def _line(self, case):
        case = USUAL | {"hidden": ""} | case
        flags = (case["keep"], case["o"] is not None, "t" not in case["hidden"], "f" not in case["hidden"])
        words = [self.rules.index(case["rule"]), case["k"], *map(int, flags), case["scale"], case["mode"]]
        lists = [case["axes"], case["t"], case["f"]]
        for name, shape in shapes_of(case).items():
            lists += [case.get(f"{name}_seen", shape or []), case.get(f"{name}_bounds", [])]
        return " ".join(map(str, [*words, *(item for items in lists for item in (len(items), *items))])) + "\n"


def shapes_of(case):
    return {"x": case["x"], "y": case["y"], "o": case["o"], "t": [len(case["t"])], "f": [len(case["f"])]}


@cache
def _parsed(rule):
    return parse_rule(rule, SCOPE)


def in_python(case):
    """The dims, or None for a fault."""
    case = USUAL | case
    output = Tensor("z", (DType.INT64,), ("ND",), rule=_parsed(case["rule"]))
    shapes = {name: [shape] for name, shape in shapes_of(case).items() if shape is not None}
    attrs, values = ({name: case[name] for name in names} for names in (KINDS, "tf"))
    try:
        return Evaluation(replace(OP, outputs=(output,)), shapes, attrs, values).shape(output)
    except RuleFault:
        return None


def _with_dim(shape, axis, size):
    changed = list(shape)
    changed[axis] = size
    return changed


def _reduce(shape, axes, keep):
    listed = {range(len(shape))[axis] for axis in np.atleast_1d(axes).astype(int)}
    return list(np.zeros(shape).sum(tuple(listed) or None, keepdims=bool(keep)).shape)


def _reshape(shape, dims):
    if min(dims, default=0) < -1:  # NumPy takes any negative size for -1
        raise ValueError
    return list(np.zeros(shape).reshape(dims).shape)


class _Input(list):
    values = ()


def in_numpy(case):
    """The rule run as Python. The dims, or None for a fault."""
    case = USUAL | case
    names = {
        "broadcast": lambda *shapes: list(np.broadcast_shapes(*(shape or () for shape in shapes))),
        "concat": lambda *parts: list(
            np.concatenate([np.zeros(s) for s in parts[:-1] if s is not None], parts[-1]).shape
        ),
        "range": lambda *bounds: list(range(*bounds)),
        "value": lambda tensor: np.array(tensor.values).item(),
        "values": lambda tensor: tensor.values,
        "present": lambda shape: shape is not None,
        **{"numel": math.prod, "prod": math.prod, "ceil": math.ceil, "floor": math.floor, "rank": len},
        **{"with_dim": _with_dim, "reduce": _reduce, "reshape": _reshape, "true": True, "false": False},
    } | case
    for name in "tf":
        names[name] = _Input([len(case[name])])
        names[name].values = case[name]
    try:
        dims = eval(case["rule"], names)
    except (IndexError, ValueError, ZeroDivisionError, TypeError):
        return None
    return dims if all(dim >= 0 for dim in dims) else None
