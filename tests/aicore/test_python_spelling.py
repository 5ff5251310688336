import ast
import keyword

from hypothesis import given
from hypothesis import strategies as st

from msopgen.model.dtypes import DType
from msopgen.spelling import python

AWKWARD = st.text(st.sampled_from('"\\\n\r\t\0\x0c a#é😀\u2028\udc80'), max_size=12)
SCALARS = st.booleans() | st.integers() | st.floats() | AWKWARD | st.none()


@given(SCALARS | st.lists(SCALARS | st.lists(st.integers()).map(tuple)).map(tuple))
def test_a_literal_evaluates_to_its_value(value):
    assert repr(eval(python.literal(value).encode("ascii"))) == repr(value)


def test_lists_and_dtypes():
    assert python.literal(((1,), ()), lists=True) == "[[1], []]"
    assert python.literal((DType.INT8,)) == '("int8",)'
    assert python.literal(DType.INT8, lambda dtype: f"np.{dtype.value}") == "np.int8"


@given(AWKWARD)
def test_text_cannot_leave_a_docstring_or_a_comment(text):
    source = f"def f():\n    {python.docstring(text, 4)}\n    {python.comment(text, 4)}\n"
    (function,) = ast.parse(source.encode()).body
    (statement,) = function.body
    visible = [char for char in text if char.isprintable() and char != " "]
    assert list("".join(statement.value.value.split())) == visible


def test_only_clashing_names_change():
    names = ["x", "lambda", "lambda_", "x", "tvm", "input", "__debug__"]
    assert python.identifiers(names, {"tvm"}) == ["x", "lambda_2", "lambda_", "x_", "tvm_", "input", "__debug___"]
    compile(f"def f({', '.join(python.identifiers(keyword.kwlist * 2))}): pass", "f", "exec")
