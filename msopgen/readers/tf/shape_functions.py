"""The shape rules that a `SetShapeFn` argument amounts to, where that is certain."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

from msopgen.readers.tf.tokens import Token

_NAMED = {
    "UnchangedShape": "{0}",
    "MergeBothInputsShapeFn": "{0}",
    "ScalarShape": "[]",
    "BroadcastBinaryOpShapeFn": "broadcast({0}, {1})",
}
_LONGEST_LAMBDA = 500  # tokens; a longer one does more than copy shapes
_LONGEST_NAME = 40
_SUCCESS = r"[\w:]{0,40}(?:OK|Ok|Status)\w{0,20}(?:\(\))?"
_LAMBDA = re.compile(rf"\[[=&]?\]\([\w:]*InferenceContext\*(\w+)\)(?:->[\w:]+)?\{{(.*)return{_SUCCESS};\}}")
_SET_OUTPUT = r"{0}->set_output\(([0-9]{{1,4}}),{0}->(?:input\(([0-9]{{1,4}})\)|(Scalar|UnknownShape)\(\))\)"


def shape_rules(function: list[Token], inputs: Sequence[tuple[str, bool]], dynamic: Sequence[bool]) -> dict[int, str]:
    """A rule by output index. Each input is its name and whether it is dynamic; `dynamic` tells that of each output."""
    text = "".join(token.text[:_LONGEST_NAME] for token in function[:_LONGEST_LAMBDA])
    name = text.rpartition("::")[2].lstrip("&") if re.fullmatch(r"[&\w:]+", text) else None
    if name == "UnknownShape":
        return dict.fromkeys(range(len(dynamic)), "unknown()")
    found = {0: _NAMED[name]} if name in _NAMED else _copied_shapes(text)
    # TensorFlow numbers tensors, not ports, so nothing after the first tensor of a dynamic port has a fixed number.
    plain = [name for name, _ in takewhile(lambda item: not item[1], inputs)]
    names = [name for name, _ in inputs[: len(plain) + 1]]
    outputs = len(list(takewhile(lambda is_dynamic: not is_dynamic, dynamic)))
    return {
        index: rule.format(*names)
        for index, rule in found.items()
        if index < outputs and all(int(used) < len(names) for used in re.findall(r"\{([0-9]+)\}", rule))
    }


def _copied_shapes(text: str) -> dict[int, str]:
    """For a lambda that does nothing but `c->set_output(i, c->input(j))` and its like."""
    if not (function := _LAMBDA.fullmatch(text)):
        return {}
    rules = {}
    for statement in function[2].split(";")[:-1]:
        if not (match := re.fullmatch(_SET_OUTPUT.format(function[1]), statement)):
            return {}
        rules[int(match[1])] = {"Scalar": "[]", "UnknownShape": "unknown()"}.get(match[3]) or f"{{{int(match[2])}}}"
    return rules
