"""Register the operators with PyTorch."""

import warnings
from functools import partial
from itertools import count

import torch

from . import autograd, export, tracing
from .autocast import Autocast
from .native import Library

# PyTorch undoes what a Library has registered once it is collected.
_LIBRARIES = []


class Operators:
    """`ops.max_pool`, `ops["MaxPool"]` and `torch.ops.<namespace>.max_pool` are the same operator."""

    def __init__(self, definitions, library, vendor, earlier, left_out):
        self._left_out = left_out
        self._native = Library(library)
        self._definitions = {op.op_type: op for op in definitions}
        self._schemas = {op.name: op.schema for op in definitions}
        self._schemas |= {op.kernel_name: op.flat_schema for op in definitions if op.flat_schema}
        self._releases = []
        self.namespace = self._claim_namespace(vendor, earlier)
        self._functions = getattr(torch.ops, self.namespace)
        self._define()
        for op in definitions:
            function = getattr(self._functions, op.name)
            function.__doc__ = op.doc
            setattr(self, op.name, function)
        self._implement()

    def export_onnx(self, model, args, path, **options):
        """`torch.onnx.export`, with these operators as the nodes that their CANN plugins register."""
        return self._exporter().export(model, args, path, options)

    def onnx_options(self, **options):
        """The options, with what `torch.onnx.export(model, args, path, **result)` needs for these operators."""
        return self._exporter().options(options)

    def __getattr__(self, name):
        known = vars(self)
        if name in known.get("_definitions", ()):
            return known[self._definitions[name].name]
        raise AttributeError(known.get("_left_out", {}).get(name) or f"there is no operator `{name}`")

    def __getitem__(self, op_type):
        return getattr(self, op_type)

    def __repr__(self):
        return f"<torch.ops.{self.namespace}: {', '.join(sorted(op.name for op in self._definitions.values()))}>"

    def __deepcopy__(self, memo):
        """A module may hold this object, and be copied."""
        return self

    def _exporter(self):
        return export.Exporter(self._definitions.values(), self._native, self.namespace)

    def _claim_namespace(self, vendor, earlier):
        """The vendor's, unless one of the names has a schema there already that cannot be taken over."""
        owned = {(other.namespace, *item) for other in earlier for item in other._schemas.items()}
        for number in count(1):
            namespace = vendor if number == 1 else f"{vendor}_{number}"
            if _is_usable(namespace) and all(
                (namespace, name, schema) in owned or not hasattr(getattr(torch.ops, namespace), name)
                for name, schema in self._schemas.items()
            ):
                break
        if namespace != vendor:
            warnings.warn(
                f"these operators are torch.ops.{namespace}, because torch.ops.{vendor} is taken: by another project, "
                "or by this one before a signature changed. The object that `load` returns calls the right ones.",
                stacklevel=2,
            )
        for other in earlier:
            while other.namespace == namespace and other._releases:
                other._releases.pop()()
        return namespace

    def _define(self):
        library = torch.library.Library(self.namespace, "FRAGMENT")
        _LIBRARIES.append(library)
        for name, schema in self._schemas.items():
            if not hasattr(self._functions, name):
                library.define(name + schema, tags=[torch.Tag.pt2_compliant_tag])
        if not hasattr(self._functions, autograd.MISSING):
            library.define(autograd.MISSING + autograd.MISSING_SCHEMA)
            library.impl(autograd.MISSING, autograd.raise_missing, "CompositeExplicitAutograd")
            torch.library.register_fake(f"{self.namespace}::{autograd.MISSING}", autograd.fake_missing, lib=library)

    def _implement(self):
        library = torch.library.Library(self.namespace, "FRAGMENT")
        _LIBRARIES.append(library)
        self._releases.append(library._destroy)
        for op in self._definitions.values():
            name = f"{self.namespace}::{op.kernel_name}"
            self._releases.append(self._native.register(self.namespace, op))
            torch.library.register_fake(name, partial(tracing.fake, op, self._native), lib=library)
            backward_op = self._definitions.get(op.gradient.op_type) if op.gradient else None
            backward = autograd.Backward(op, backward_op, self._native, self._functions)
            torch.library.register_autograd(name, backward, setup_context=backward.setup_context, lib=library)
            for key in ("AutocastCPU", "AutocastPrivateUse1"):
                library.impl(op.name, Autocast(op, self._native, getattr(self._functions, op.name)), key)
            if op.flat_schema:
                flat = getattr(self._functions, op.kernel_name)
                library.impl(op.name, partial(tracing.call_flat, op, self._native, flat), "CompositeImplicitAutograd")


def _is_usable(namespace):
    """PyTorch keeps some namespaces for itself, and `torch.ops` has attributes of its own."""
    return namespace not in ("aten", "prim", "prims") and type(getattr(torch.ops, namespace)) is type(torch.ops.aten)
