"""Any operator that keeps the model's invariants."""

import math
from dataclasses import replace

from hypothesis import strategies as st

from msopgen.expr.typer import parse_rule, scope_of
from msopgen.model.dtypes import FORMATS, DType
from msopgen.model.operator import (
    Attribute,
    AttrKind,
    Gradient,
    GradientInput,
    OnnxOrigin,
    Operator,
    Origin,
    Presence,
    Tensor,
)

# Words that YAML, a spreadsheet or the readers' own repairs could take for something else.
TRAPS = [
    "", " ", "-", "/", "no", "null", "None", "~", "1e5", "010", "=1+1", "@x", "#N/A", "a: b", "a #b", "a:", "[1, 2]",
    '"q"', "'q'", "“q”", " a ", "a\nb", "a\tb", "a\r\nb", "\\", "，", "_x000D_", "_x005F_", "\x85", "\u2028",
    "😀", "*a",
]  # fmt: skip
NAMES = ["x", "y", "no", "on", "null", "class", "lambda", "N", "T1", "type", "op", "_a", "inputM", "classify"]

texts = st.sampled_from(TRAPS) | st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=6)
lines = texts.filter(lambda text: text and text == text.strip() and text.isprintable())
docs = st.just("") | lines | st.builds("{}\n\n  {}".format, lines, lines) | st.builds("{}\t{}".format, lines, lines)
ints = st.integers(-(2**63), 2**63 - 1)
finite = st.floats(-1e38, 1e38)
any_dtype = st.sampled_from(DType)
SCALARS = {
    AttrKind.INT: ints,
    AttrKind.FLOAT: finite | st.sampled_from([math.inf, -math.inf, math.nan]),
    AttrKind.BOOL: st.booleans(),
    AttrKind.STRING: texts,
    AttrKind.TYPE: any_dtype,
}


def tuples(items, **sizes):
    return st.lists(items, **{"max_size": 3, **sizes}).map(tuple)


def values_of(kind):
    return tuples(values_of(kind.element)) if kind.is_list else SCALARS[kind]


@st.composite
def attributes(draw, name):
    kind, required = draw(st.sampled_from(AttrKind)), draw(st.booleans())
    attr = Attribute(name, kind, required, doc=draw(docs))
    if kind.element is AttrKind.TENSOR or (required and draw(st.booleans())):
        return attr
    default = draw(values_of(kind))
    attr = replace(attr, default=default)
    if kind is not AttrKind.LIST_LIST_INT and draw(st.booleans()):
        members = (*(default if kind.is_list else [default]), *draw(tuples(SCALARS[kind.element])))
        attr = replace(attr, allowed=tuple(dict.fromkeys(members)))
    bounded = kind.is_list or (kind in (AttrKind.INT, AttrKind.FLOAT) and math.isfinite(default))
    if bounded and draw(st.booleans()):
        attr = replace(attr, minimum=len(default) if kind.is_list else default)
    return attr


@st.composite
def tensors(draw, name, lengths, attrs):
    presence = draw(st.sampled_from(Presence))
    dynamic = presence is Presence.DYNAMIC
    group = draw(st.sampled_from([None, *lengths]))
    size = lengths.get(group, 1)
    mixed = dynamic and draw(st.booleans())
    counters = [attr.name for attr in attrs if dynamic and (attr.kind is AttrKind.INT or attr.kind.is_list)]
    return Tensor(
        name,
        draw(tuples(st.sampled_from([DType.FLOAT16, DType.INT32]) | any_dtype, min_size=size, max_size=size)),
        draw(st.just(("ND",) * size) | tuples(st.sampled_from(FORMATS), min_size=size, max_size=size)),
        presence,
        "" if mixed else group or "",
        draw(st.sampled_from([None, *counters])),
        mixed,
        doc=draw(docs),
    )


@st.composite
def operators(draw):
    def names():
        return draw(tuples(st.sampled_from(NAMES), unique=True))

    attrs = tuple(draw(attributes(name)) for name in names())
    lengths = {group: draw(st.integers(2, 3)) for group in ("", "Tidx", "T2")}
    inputs = {name: replace(draw(tensors(name, lengths, attrs)), mutable=draw(st.booleans())) for name in names()}
    shapes = [name for name, tensor in inputs.items() if not tensor.optional]
    rules = ["[]", "unknown()", "[2, 3]", *shapes, *(f"{name}[:-1] + [at_most(numel({name}))]" for name in shapes)]
    outputs = []
    for name in names():
        tensor = replace(inputs[name], mutable=False) if name in inputs else draw(tensors(name, lengths, attrs))
        rule = draw(st.none() | st.sampled_from(rules))
        outputs.append(replace(tensor, rule=rule and parse_rule(rule, scope_of(inputs.values(), attrs))))
    if selector := next((attr for attr in attrs if attr.kind is AttrKind.TYPE), None):
        chosen = (selector.default or DType.BOOL, *draw(tuples(any_dtype)))
        outputs.append(Tensor("chosen", chosen, ("ND",) * len(chosen), group=selector.name))
    name, gradient = st.none() | lines, None
    opsets = st.none() | st.sampled_from([(1, 1), (11, 18)])
    origin = draw(st.builds(Origin, name, name, st.builds(OnnxOrigin, name, name, opsets)))
    if inputs and outputs and draw(st.booleans()):
        sources = (GradientInput(next(iter(inputs))), GradientInput(outputs[0].name, is_gradient=True))
        gradient = Gradient("FooGrad", sources[draw(st.integers(0, 2)) :], tuple(inputs))
    op_type = draw(st.sampled_from(["Foo", "No", "Null", "Conv2D", "scatter_elements", "Op"]))
    language = draw(st.sampled_from([None, "py", "cpp"]))
    return Operator(
        op_type,
        tuple(inputs.values()),
        tuple(outputs),
        attrs,
        origin,
        draw(st.booleans()),
        gradient,
        language,
        draw(docs),
    )
