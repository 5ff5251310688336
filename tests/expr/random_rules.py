"""Seeded rules over the operator of `evaluators.py`. A capital in braces is a part of that sort."""

import random
import re

LEAVES = {
    "I": ["k", "0", "1", "2", "3", "-1", "x[0]", "x[-1]", "y[0]", "rank(x)", "values(t)[0]", "value(t)", "len(y)"],
    "F": ["scale", "0.5", "1.25", "values(f)[0]", "k", "x[0]"],
    "B": ["keep", 'mode == "A"', "present(o)", "true", 'mode in ["B", "C"]'],
    "S": ["x", "y", "x", "axes", "values(t)", "[]", "[k]", "t"],
}
FORMS = {
    "I": """({I} + {I}); ({I} - {I}); ({I} * {I}); ({I} // (k + {I})); ({I} % (k - {I})); (-{I}); abs({I}); {S}[{I}]
        min({I}, {I}); max({I}, {I}, {I}); min({S}); max({S}); sum({S}); prod({S}); numel({S}); len({S}); ({I} or {I})
        ({I} if {B} else {I}); ceil({F}); floor({F}); int({F}); ceil({I} / (k + {I})); floor({I} / (k + {I}))
        ({I}) ** ({I} % 4); len(range({I}, {I}, k)); sum(d > {I} for d in {S}); (o[{I}] if {B} else {I})""",
    "F": """({F} + {F}); ({F} - {F}); ({F} * {F}); ({F} / (scale + {F})); abs({F}); min({F}, {F}); max({F}, {F})
        ({F} if {B} else {F}); sum(values(f)); prod(values(f)); max(values(f) + [{F}])
        float({I}); values(f)[::-1][{I}]""",
    "B": """({I} == {I}); ({I} != {I}); ({I} < {I} <= {I}); ({I} > {I}); ({F} >= {F}); ({S} == {S}); ({S} != {S})
        ({I} in {S}); ({I} not in {S}); (not {B}); (not {S}); ({B} and {B}); ({B} or {B}); all({B} for d in {S})
        any(d == {I} for d in {S}); ({B} if {B} else {B}); (("A" if {B} else "B") == mode); ({S} in [x, y])""",
    "S": """[{I}]; [{I}, {I}]; ({S} + {S}); ({S} * {I}); {S}[{I}:]; {S}[:{I}]; {S}[{I}:{I}:k]; {S}[::-1]; {S}[{I}::2]
        ({S} if {B} else {S}); [d + {I} for d in {S}]; [d for d in {S} if d > {I}]; [x[d] for d in {S}]
        [a * b for a, b in zip({S}, {S})]; [1 if i in {S} else d for i, d in enumerate({S})]; range({I})
        range({I}, {I}, k); broadcast({S}, {S}); broadcast({S}, o); reduce({S}, {S}, {B}); reduce({S}, {I}, {B})
        with_dim({S}, {I}, {I}); reshape({S}, {S}); reshape({S}, [-1, {I}]); concat(x, y, o, {I})
        [floor(d * s) for d, s in zip({S}, values(f))]; (o if present(o) else {S}); [x, y][{I}]
        sliced({S}, {I}, {I}, {I}, k); sliced(x, -1, None, {I}, None); sliced(x, 0, {I}, None, k)
        spliced({S}, {I}, {S})
        split({S}, {I}, {I}); expand_dims({S}, {I}); transpose({S}, {S}); transpose(x, range(rank(x))[::-1])
        matmul({S}, {S}); matmul(x, x[::-1]); broadcast_axes({S}, {S}); concat(x[::-1], y, {I})""",
}


def random_rules(seed, count):
    """Every form is at the top of some rule, and random ones below it."""
    rng = random.Random(seed)
    forms = {sort: [form.strip() for form in re.split("[;\n]", text)] for sort, text in FORMS.items()}

    def filled(form, depth):
        return re.sub(r"\{([A-Z])\}", lambda match: part(match[1], depth - 1), form)

    def part(sort, depth):
        return rng.choice(LEAVES[sort]) if depth <= 0 or rng.random() < 0.4 else filled(rng.choice(forms[sort]), depth)

    shown = {"I": "[abs({})]", "F": "[abs(floor({} * 16))]", "B": "[1 if {} else 2]", "S": "[abs(n) for n in {}]"}
    tops = [(sort, form) for sort in forms for form in forms[sort]]
    for number in range(count):
        sort, form = tops[number % len(tops)]
        rule = filled(form, 2 + number // len(tops) % 2)
        yield rule if sort == "S" and number % 2 else shown[sort].format(rule)


def random_case(rng, rule):
    def numbers(choices, most):
        return rng.choices(choices, k=rng.randint(0, most))

    sizes = [0, 1, 1, 2, 2, 3, 4]
    return {
        **{"rule": rule, "x": numbers(sizes, 4), "y": numbers(sizes, 3), "o": rng.choice([None, numbers(sizes, 3)])},
        **{
            "t": numbers([-2, -1, 0, 1, 1, 2, 3], 2) or numbers([0, 1], 1),
            "f": numbers([0.25, 0.5, 1.0, 1.5, -2.0], 3),
        },
        **{"k": rng.randint(-3, 3), "axes": numbers(range(-2, 3), 2), "keep": rng.random() < 0.5},
        **{"scale": rng.choice([0.7, 0.5, 2.0, 0.1]), "mode": rng.choice("ABC")},
    }


def hiding(rng, case):
    """The same case with some sizes, ranks and values unknown."""
    seen = {"hidden": "".join(name for name in "tf" if rng.random() < 0.5)}
    for name in "xyo":
        shape = case[name] or []
        seen[f"{name}_seen"] = [rng.choice([size, size, -1]) for size in shape]
        seen[f"{name}_bounds"] = [rng.choice([-1, size, size + 2]) for size in shape]
        if case[name] is not None and rng.random() < 0.12:
            seen |= {f"{name}_seen": [-2], f"{name}_bounds": []}
    return case | seen | {f"{name}_seen": [rng.choice([-1, -2])] for name in seen["hidden"] if rng.random() < 0.2}
