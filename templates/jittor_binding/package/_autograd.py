"""`jt.grad` through an operator, from the `gradient` of its definition."""

import jittor as jt

from ._values import Tensor


def differentiable(op, call, outputs, run):
    """The Vars that `run` gives, tied to the inputs. An input that is changed without being an output is cut off."""
    results = []

    def forward(*variables):
        inputs = [tensor._replace(var=variables[index]) for index, tensor in enumerate(call.inputs)]
        results.extend(run(call._replace(inputs=inputs), outputs))
        return results[: len(ports)]

    ports = [output for output in outputs if output.port is not None]
    variables = [tensor.var for tensor in call.inputs]
    if jt.flags.no_grad or not ports or all(var.is_stop_grad() for var in variables):
        forward(*variables)
        return [var.stop_grad() for var in results]
    taped = _Function(op, call, ports, forward)(*variables)
    return [*taped, *(var.stop_grad() for var in results[len(ports) :])]


class _Function(jt.Function):
    """Jittor keeps this as long as its outputs, so it holds only what the gradient reads."""

    def __init__(self, op, call, outputs, forward):
        self._op = op
        self._outputs = outputs
        self._forward = forward
        # A clone shares the memory, and outlasts an `assign` to the caller's Var.
        self._call = op.gradient and call._replace(inputs=[item._replace(var=item.var.clone()) for item in call.inputs])

    def execute(self, *variables):
        results, self._forward = self._forward(*variables), None
        self._shapes = [list(var.shape) for var in results]
        reads = self._op.gradient.reads if self._op.gradient else ()
        self._results = list(results) if any(source == "output" for source, _ in reads) else []
        return results

    def grad(self, *grads):
        op = self._op
        if all(grad is None for grad in grads):
            return [None] * len(self.input_mask)
        if op.gradient is None:
            remedy = "give its definition a `gradient`, or call `stop_grad` on its outputs"
            raise RuntimeError(f"{op.op_type} has no gradient: {remedy}")
        try:
            backward = op.siblings[op.gradient.op_type]
        except AttributeError:
            raise RuntimeError(f"the gradient of {op.op_type} is {op.gradient.op_type}, which is missing") from None

        inputs = self._call.inputs
        sources = {"input": inputs, "output": self._tensors(self._retied()), "grad": self._tensors(self._filled(grads))}
        arguments = [
            tensor._replace(port=number)
            for number, (source, port) in enumerate(op.gradient.reads)
            for tensor in sources[source]
            if tensor.port == port
        ]
        owners = [[index for index, item in enumerate(inputs) if item.port == port] for port in op.gradient.gives]
        expected = [(port, inputs[i].dtype, inputs[i].shape) for port, indices in enumerate(owners) for i in indices]
        attrs = {name: value for name, (_, value) in op.attr_values(self._call, self._outputs).items()}
        outputs, results = backward.apply(backward.call_of(arguments, attrs, expected))

        found = [None] * len(inputs)
        for port, indices in enumerate(owners):
            given = [results[index] for index, output in enumerate(outputs) if output.port == port]
            for number, index in enumerate(indices):
                found[index] = given[number].reshape(inputs[index].var.shape)
        return found

    def _tensors(self, variables):
        return [Tensor(self._outputs[i].port, var, not self._outputs[i].shape) for i, var in enumerate(variables)]

    def _filled(self, grads):
        """Zeros stand in for the gradient of an output that the loss does not use."""
        return [
            jt.zeros(self._shapes[index], output.dtype) if grads[index] is None else grads[index].cast(output.dtype)
            for index, output in enumerate(self._outputs)
        ]

    def _retied(self):
        """The outputs as functions of the inputs, for second derivatives. Keeping the first ones would be a cycle."""
        if not self._results:
            return []
        again = _Function(self._op, self._call, self._outputs, lambda *variables: self._results)
        return again(*(tensor.var for tensor in self._call.inputs))
