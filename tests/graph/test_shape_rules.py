"""Shape rules, compiled and run, against NumPy and Python's own lists."""

import random
import subprocess
from ast import literal_eval

import numpy as np
import pytest

from msopgen.expr.typer import parse_rule
from msopgen.locations import TEMPLATES
from msopgen.model.rules import Symbol
from msopgen.spelling.cpp_rules import expression
from tests.support.cpp import build_program
from tests.support.rules import scope

SCOPE = scope("x", "y", k="int", axes="list_int", keep="bool")
# Python means the same by these, given the functions below.
EXACT = [
    "x",
    "[]",
    "broadcast(x, y)",
    "broadcast(x, y, [k])",
    "[x[0], k]",
    "[x[k], y[-1]]",
    "x[:-1] + [k * 2]",
    "x[k:] + y[:k] + x[1:-1] + y[:]",
    "x[:1] + axes",
    "[(x[0] - k) // 2 + 3, 7 - x[0] * 2 + k, 9 - (k - 1), -k + 3]",
    "[x[0] // k + 5, 2 * -3 // -4]",
    "[numel(x), rank(y), numel(x[1:] + y)]",
    "[min(x[0], k), max(k, rank(x))]",
    "with_dim(x, k, y[0] * 2)",
    "reduce(x, axes, keep)",
    "reduce(x, k, 1) + reduce(y, [0], 0)",
    "(x + y)[1:]",
    "concat(x, y, k)",
    "concat(x, x, x, -1) + y",
]
BOUNDED = ["[at_most(numel(x))]", "x[:1] + [at_most(k), 3]", "with_dim(x, -1, at_most(y[0]))"]
RULES = [*EXACT, *BOUNDED, "unknown()", "[x[0] * x[1] + k]"]

PROGRAM = r"""
#include <iostream>
#include "shape_rules.h"
namespace rules = msopgen::rules;

std::vector<int64_t> List() {
  size_t size;
  std::cin >> size;
  std::vector<int64_t> values(size);
  for (int64_t& value : values) std::cin >> value;
  return values;
}

rules::Shape Input() {
  const std::vector<int64_t> dims = List();
  std::vector<std::pair<int64_t, int64_t>> ranges;
  for (int64_t bound : List()) ranges.emplace_back(0, bound);
  return rules::Shape::Of(dims, ranges);
}

void Print(const rules::Shape& shape) {
  if (shape.Error() != nullptr) return void(std::cout << "'" << shape.Error() << "'\n");
  std::cout << shape.Text() << ", [";
  for (const auto& range : shape.Ranges()) std::cout << "(" << range.first << "," << range.second << "),";
  std::cout << "], " << rules::Shape::Of(shape.Bounds()).Text() << "\n";
}

int main() {
  int rule, keep;
  for (int64_t k; std::cin >> rule >> k >> keep;) {
    const std::vector<int64_t> axes = List();
    const rules::Shape x = Input(), y = Input();
    CASES
  }
}
"""


def variable(name, symbol):
    return f"std::vector<rules::Shape>{{{name}}}" if symbol is Symbol.TENSORS else name


@pytest.fixture(scope="module")
def evaluate(tmp_path_factory):
    """Takes cases, and gives for each a fault, or the dims, ranges and bounds."""
    folder = tmp_path_factory.mktemp("rules")
    parsed = (parse_rule(rule, SCOPE) for rule in RULES)
    spelled = (
        expression(rule.tree, {name: variable(name.name, name.symbol) for name in rule.names}) for rule in parsed
    )
    cases = "\n".join(f"if (rule == {number}) Print({code});" for number, code in enumerate(spelled))
    (folder / "main.cc").write_text(PROGRAM.replace("CASES", cases))
    program = build_program([folder / "main.cc"], folder, includes=[TEMPLATES / "common"])

    def line(rule, x=(), y=(), k=1, axes=(), keep=False, x_bounds=(), y_bounds=()):
        lists = (" ".join(map(str, [len(items), *items])) for items in (axes, x, x_bounds, y, y_bounds))
        return f"{RULES.index(rule)} {k} {int(keep)} {' '.join(lists)}\n"

    def run(*cases):
        text = "".join(line(**case) for case in cases)
        output = subprocess.run([program], input=text, capture_output=True, text=True, check=True).stdout
        return [literal_eval(result) for result in output.splitlines()]

    return run


def _with_dim(shape, axis, size):
    changed = list(shape)
    changed[axis] = size
    return changed


def _reduce(shape, axes, keep):
    listed = {range(len(shape))[axis] for axis in np.atleast_1d(axes).astype(int)}
    return list(np.zeros(shape).sum(tuple(listed) or None, keepdims=bool(keep)).shape)


FUNCTIONS = {
    "broadcast": lambda *shapes: list(np.broadcast_shapes(*shapes)),
    "numel": lambda shape: np.zeros(shape).size,
    "concat": lambda *parts: list(np.concatenate([np.zeros(shape) for shape in parts[:-1]], parts[-1]).shape),
    "rank": len,
    "with_dim": _with_dim,
    "reduce": _reduce,
}


def expected(rule, **values):
    try:
        dims = eval(rule, FUNCTIONS | values)
    except (IndexError, ValueError, ZeroDivisionError):
        return None
    return dims if all(dim >= 0 for dim in dims) else None


def random_cases(rule):
    rng = random.Random(rule)

    def shape():
        return rng.choices([0, 1, 1, 1, 2, 2, 3], k=rng.randint(0, 4))

    for _ in range(150):
        axes = [rng.randint(-2, 2) for _ in range(rng.randint(0, 2))]
        yield {
            "rule": rule,
            "x": shape(),
            "y": shape(),
            "k": rng.randint(-3, 3),
            "axes": axes,
            "keep": rng.random() < 0.5,
        }


@pytest.mark.parametrize("rule", EXACT)
def test_known_shapes_agree_with_numpy(evaluate, rule):
    cases = list(random_cases(rule))
    assert any(expected(**case) is not None for case in cases)
    for case, result in zip(cases, evaluate(*cases), strict=True):
        assert (None if isinstance(result, str) else result[0]) == expected(**case), case


@pytest.mark.parametrize("rule", EXACT)
def test_hiding_sizes_never_contradicts_the_true_shape(evaluate, rule):
    rng = random.Random(rule)
    cases = [case for case in random_cases(rule) if expected(**case) is not None]

    def hide(case, name):
        if rng.random() < 0.15:
            return {name: [-2]}
        bounds = [rng.choice([-1, size, size + 2]) for size in case[name]]
        return {name: [rng.choice([size, -1]) for size in case[name]], f"{name}_bounds": bounds}

    hidden = [case | hide(case, "x") | hide(case, "y") for case in cases]
    for case, seen, result in zip(cases, hidden, evaluate(*hidden), strict=True):
        assert not isinstance(result, str), (seen, result)
        dims, ranges, _ = result
        if dims != [-2]:
            for size, dim, (low, high) in zip(expected(**case), dims, ranges, strict=True):
                assert dim in (size, -1) and low <= size and (high == -1 or size <= high), (case, seen, result)


@pytest.mark.parametrize(
    ("rule", "values", "dims"),
    [
        ("broadcast(x, y)", {"x": [-1, -1, -1, 1], "y": [-1, 1, 5, -1]}, [-1, -1, 5, -1]),
        ("broadcast(x, y)", {"x": [-2], "y": [3]}, [-2]),
        ("[x[0], k]", {"x": [-2], "k": 4}, [-1, 4]),
        ("x[:-1] + [k * 2]", {"x": [-1, 3, -1], "k": 4}, [-1, 3, 8]),
        ("x[:-1] + [k * 2]", {"x": [-2]}, [-2]),
        ("[numel(x), rank(y), numel(x[1:] + y)]", {"x": [-1, 0], "y": [-1]}, [0, 1, 0]),
        ("[numel(x), rank(y), numel(x[1:] + y)]", {"x": [-1, 2], "y": [-2]}, [-1, -1, -1]),
        ("reduce(x, axes, keep)", {"x": [-1, 3], "axes": [0], "keep": True}, [1, 3]),
        ("reduce(x, axes, keep)", {"x": [-2]}, []),
        ("unknown()", {}, [-2]),
    ],
)
def test_what_can_be_known_is_known(evaluate, rule, values, dims):
    assert evaluate({"rule": rule, **values})[0][0] == dims


@pytest.mark.parametrize(
    ("rule", "values", "result"),
    [
        (BOUNDED[0], {"x": [2, 3]}, ([-1], [(0, 6)], [6])),
        (BOUNDED[0], {"x": [-1, 3]}, ([-1], [(0, -1)], [-1])),
        (BOUNDED[0], {"x": [-1, 3], "x_bounds": [4, 3]}, ([-1], [(0, 12)], [12])),
        (BOUNDED[0], {"x": [-1, -1], "x_bounds": [2**40, 2**40]}, ([-1], [(0, -1)], [-1])),
        (BOUNDED[1], {"x": [2, 9], "k": 5}, ([2, -1, 3], [(2, 2), (0, 5), (3, 3)], [2, 5, 3])),
        (BOUNDED[1], {"x": [2], "k": -1}, "a size is negative"),
        (BOUNDED[2], {"x": [2, 9], "y": [4]}, ([2, -1], [(2, 2), (0, 4)], [2, 4])),
        ("[x[0] * x[1] + k]", {"x": [2**32, 2**32]}, "a size overflows 64 bits"),
        ("[x[0] * x[1] + k]", {"x": [1, 1], "k": 2**63 - 1}, "a size overflows 64 bits"),
    ],
)
def test_bounds_and_overflow(evaluate, rule, values, result):
    assert evaluate({"rule": rule, **values}) == [result]
