"""The backward pass, from the definition's `gradient`."""

from .definition import as_result, tensors_of

# A gradient that nothing computes. As an operator it fails when it runs, and not while torch.compile traces it.
MISSING = "_missing_gradient"
MISSING_SCHEMA = "(Tensor[] grads, SymInt[] shape, ScalarType dtype, str message) -> Tensor"


def raise_missing(grads, shape, dtype, message):
    raise NotImplementedError(message)


def fake_missing(grads, shape, dtype, message):
    return grads[0].new_empty(shape, dtype=dtype)


class Backward:
    """`backward_op` is the definition of the operator that `op.gradient` names, or None if it is not loaded."""

    def __init__(self, op, backward_op, library, functions):
        self._op, self._backward_op, self._library, self._functions = op, backward_op, library, functions

    def setup_context(self, ctx, inputs, output):
        op = self._op
        given = op.bind(inputs, {})
        ctx.attrs = {attr.key: given[attr.name] for attr in op.stated_attrs}
        ctx.counts = self._library.output_counts(op, given)
        ctx.inputs = {port.name: [(t.shape, t.dtype) for t in tensors_of(given[port.name])] for port in op.inputs}
        values = {("input", port.name): given[port.name] for port in op.inputs}
        values |= self._named("output", tensors_of(output), ctx.counts)
        saved = {item: values[item] for item in op.gradient.inputs if item in values} if self._backward_op else {}
        ctx.lengths = {item: len(value) if isinstance(value, list) else None for item, value in saved.items()}
        ctx.save_for_backward(*(t for value in saved.values() for t in (value if isinstance(value, list) else [value])))

    def __call__(self, ctx, *grads):
        grads = [grad for item in grads for grad in tensors_of(item)]
        found = self._gradients(ctx, grads) if self._backward_op else {}
        results = []
        for port, needed in zip(self._op.inputs, ctx.needs_input_grad, strict=False):
            flags = tensors_of(needed)
            computed = tensors_of(found.get(port.name))
            items = [
                (computed[k] if computed else self._missing(ctx, grads, port, k)) if flag else None
                for k, flag in enumerate(flags)
            ]
            results.append(items if isinstance(needed, list) else as_result(items))
        results += [[] if needed == [] else None for needed in ctx.needs_input_grad[len(results) :]]
        return tuple(results)

    def _named(self, role, tensors, counts):
        names = [(role, output.name) for output in self._op.outputs]
        return dict(zip(names, self._op.by_output(tensors, counts), strict=True))

    def _gradients(self, ctx, grads):
        gradient, backward_op = self._op.gradient, self._backward_op
        saved = iter(ctx.saved_tensors)
        values = {
            item: next(saved) if n is None else [next(saved) for _ in range(n)] for item, n in ctx.lengths.items()
        }
        values |= self._named("grad", grads, ctx.counts)
        attrs = {attr.name: ctx.attrs[attr.key] for attr in backward_op.stated_attrs if attr.key in ctx.attrs}
        # The backward operator may take a count that the forward one reads off its inputs.
        implied = {attr.key: (attr.kind, ctx.inputs[attr.counts]) for attr in self._op.attrs if attr.counts}
        for attr in backward_op.stated_attrs:
            if attr.key in implied:
                kind, tensors = implied[attr.key]
                attrs[attr.name] = len(tensors) if kind == "int" else [dtype for _, dtype in tensors]
        given = backward_op.bind([values[item] for item in gradient.inputs], attrs)
        result = getattr(self._functions, backward_op.name)(*given.values())
        return dict(zip(gradient.outputs, result if len(gradient.outputs) > 1 else [result], strict=True))

    def _missing(self, ctx, grads, port, index):
        op = self._op
        if op.gradient is None:
            reason = f"{op.op_type} has no gradient: name the operator that computes it in `gradient`"
        elif self._backward_op is None:
            reason = f"the gradient of {op.op_type} is {op.gradient.op_type}, which is not loaded: add that operator"
        else:
            reason = (
                f"{op.gradient.op_type} gives no gradient for `{port.name}`: add it to the `gradient` of {op.op_type}"
            )
        message = f"{reason}, or pass `{port.name}.detach()`"
        shape, dtype = ctx.inputs[port.name][index]
        return getattr(self._functions, MISSING)([g for g in grads if g is not None], shape, dtype, message)
