from msopgen.expr.typer import scope_of
from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Tensor


def scope(*inputs, **attrs):
    """Inputs by name, and each attribute with its kind."""
    tensors = [Tensor(name, (DType.INT64,), ("ND",)) for name in inputs]
    return scope_of(tensors, [Attribute(name, AttrKind(kind)) for name, kind in attrs.items()])
