"""Work out an output's rule: while PyTorch traces a call, or to allocate for a real one."""

import contextlib
from contextvars import ContextVar

from .definition import tensors_of

ALLOCATING = ContextVar("ALLOCATING", default=False)  # then `at_most` is its bound, and tensors have values


class Undecided(Exception):
    """A rule needs a value that a traced tensor does not have."""


class _Open:
    """Such a value, and whatever is computed from it."""

    def _stay(self, *_):
        return self

    def _refuse(self):
        raise Undecided

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = __abs__ = __pow__ = __rpow__ = _stay
    __floordiv__ = __rfloordiv__ = __truediv__ = __rtruediv__ = __mod__ = __rmod__ = __floor__ = __ceil__ = _stay
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _stay
    __bool__ = __index__ = __int__ = __float__ = __hash__ = _refuse


OPEN = _Open()


def traced(op, output, given, index, count):
    """The shape of tensor `index` of the `count` that the output has. None is a size, or a rank, that values decide."""
    with contextlib.suppress(Undecided):
        return [None if size is OPEN else size for size in output.shape(_Scope(op, given, index, count))]
    return None


def allocated(op, output, given, index, count):
    """The same for a real call."""
    token = ALLOCATING.set(True)
    try:
        shape = traced(op, output, given, index, count)
        if min(shape, default=0) < 0:
            raise ValueError(f"{shape} has a negative size")
    except (ValueError, IndexError, ArithmeticError) as error:
        shown = {port.name: [list(tensor.shape) for tensor in tensors_of(given[port.name])] for port in op.inputs}
        inputs = ", ".join(f"{name} is {' and '.join(map(str, shapes))}" for name, shapes in shown.items() if shapes)
        raise ValueError(f"{op.op_type}: `{output.name}` has no shape: {error} ({inputs})") from None
    finally:
        ALLOCATING.reset(token)
    return shape


class _Shape(list):
    """An input in a rule. `every` has the shapes of all its tensors."""

    @property
    def values(self):
        if not self.tensors:
            return []
        return self.tensors[0].cpu().reshape(-1).tolist() if ALLOCATING.get() else [OPEN] * int(self.tensors[0].numel())


class _Scope:
    """What a rule reads."""

    def __init__(self, op, given, index, count):
        self.__parts = getattr(op, "let", {})
        vars(self).update({attr.name: len(given[attr.counts]) for attr in op.attrs if attr.counts} | given)
        for port in op.inputs:
            tensors = tensors_of(given[port.name])
            shapes = [list(tensor.shape) for tensor in tensors]
            # A dynamic input stands for its matching tensor, or else its first; an absent input for a scalar.
            shape = vars(self)[port.name] = _Shape(shapes[index if len(shapes) == count else 0] if shapes else [])
            shape.tensors, shape.every, shape.present = tensors, shapes, bool(shapes)

    def __getattr__(self, name):
        """A part is worked out when it is first used."""
        return vars(self).setdefault(name, self.__parts[name](self))
