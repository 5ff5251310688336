"""A TensorFlow operator as the reference."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError, correction
from msopgen.host.errors import require
from msopgen.model.operator import Operator
from msopgen.spelling import host, tensorflow
from msopgen.testing import untested
from msopgen.testing.arguments import Arguments, each_array
from msopgen.testing.subject import fail

if TYPE_CHECKING:
    from msopgen.testing.case import Reference

_FLOATS = ("float64", "float32", "float16", "bfloat16")


def tf_reference(
    op_type: str, library: str | os.PathLike[str] | None = None, rename: Mapping[str, str] | None = None, **fixed: Any
) -> Reference:
    """TensorFlow's own kernel of `op_type`, on the CPU. A relative `library` is also looked for beside the test file.

    Inputs go by position, and attributes by name. `rename` maps others to TensorFlow's names, and further keywords set
    its attributes. An attribute may fill an input of TensorFlow's, as `axis` does.
    """
    beside = Path(sys._getframe(1).f_globals.get("__file__", "")).absolute().parent
    paths = [] if library is None else [beside / library, Path(library).absolute()]

    @cache
    def declared() -> Any:
        tf = _tensorflow()
        from tensorflow.python.framework import op_def_registry

        if paths:
            try:
                tf.load_op_library(str(next(filter(Path.exists, paths), paths[0])))
            except (tf.errors.OpError, OSError) as error:
                remedy = "give its path, and build it for this version of TensorFlow"
                fail(f"TensorFlow cannot load the library: {error}\n  help: {remedy}")
        if (op_def := op_def_registry.get(op_type)) is None:
            remedy = correction(op_type, dir(tf.raw_ops), 0.8) or "give REGISTER_OP's name, and its `library=`"
            fail(f"TensorFlow has no operator `{op_type}`\n  help: {remedy}")
        return op_def

    def reference(args: Arguments) -> Any:
        op_def, tf = declared(), _tensorflow()
        given = _keywords(op_def, args, rename or {}, fixed)
        # The widest float that TensorFlow has a kernel for adds the least rounding.
        for floats in _FLOATS:
            if (results := _run(tf, op_def, given, floats, args._operator)) is not None:
                return results[0] if len(results) == 1 else tuple(results)
        dtypes = ", ".join(dict.fromkeys(str(a.dtype) for a in tf.nest.flatten(given) if isinstance(a, np.ndarray)))
        untested.RECORD.gap(f"{args._operator.name} where TensorFlow has no kernel of {op_type} for the CPU")
        raise pytest.skip.Exception(f"TensorFlow has no kernel of {op_type} for {dtypes}")

    return reference


def of_origin(op: Operator) -> Reference | None:
    """TensorFlow's operator, if `origin.tf` names one of its own."""
    if not (op.origin.tf and tensorflow.is_standard(op.origin.tf)):
        return None
    if find_spec("tensorflow") is None:
        untested.RECORD.gap(f"{op.name} against TensorFlow's {op.origin.tf}, since TensorFlow is not installed")
        return None
    return _built_in(op.origin.tf)


_built_in = cache(tf_reference)


def _tensorflow() -> Any:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # its log would drown a failure's report
    try:
        return require("tensorflow", "tensorflow")
    except MsopgenError as error:
        fail(str(error))


def _keywords(op_def: Any, args: Arguments, rename: Mapping[str, str], fixed: Mapping[str, Any]) -> dict[str, Any]:
    inputs, attrs = host.parameters(args._operator)
    ports = [arg.name for arg in op_def.input_arg]
    values = [getattr(args, name) for name in inputs]
    if any(value is not None for value in values[len(ports) :]):
        fail(f"TensorFlow's {op_def.name} has only {len(ports)} inputs: {', '.join(ports)}")
    given = {port: value for port, value in zip(ports, values, strict=False) if value is not None}
    theirs = [*ports[len(values) :], *(attr.name for attr in op_def.attr)]
    stated = {rename.get(attr.name, attr.name): getattr(args, name) for name, attr in attrs.items()}
    for name, value in (stated | dict(fixed)).items():
        if name and name not in theirs:
            remedy = f'map it with `rename={{"{name}": ...}}` to one of {", ".join(theirs) or "none"}'
            fail(f'TensorFlow\'s {op_def.name} has no attribute `{name}`: {remedy}, or to "" to leave it out')
        given |= {name: value} if name else {}
    if absent := next((port for port in ports if port not in given), None):
        raise ValueError(f"TensorFlow's {op_def.name} needs its input `{absent}`")
    return given


def _run(tf: Any, op_def: Any, given: Mapping[str, Any], floats: str, op: Operator) -> list[Any] | None:
    """None if TensorFlow has no kernel for these dtypes. A graph also takes `Ref` inputs, which eager calls do not."""
    from tensorflow.python.framework import op_def_library

    inferred = {name for arg in op_def.input_arg for name in (arg.type_attr, arg.type_list_attr, arg.number_attr)}
    defaults = {attr.name: None for attr in op_def.attr if attr.HasField("default_value") and attr.name not in inferred}
    keywords, changed = {**defaults, **given}, []
    allowed = {attr.name: attr.allowed_values.list.type for attr in op_def.attr}
    with tf.Graph().as_default(), tf.device("CPU"):
        for attr in (attr for attr in op_def.attr if attr.type == "shape" and given.get(attr.name) is not None):
            dims = given[attr.name]
            keywords[attr.name] = None if dims == [-2] else [None if size < 0 else size for size in dims]
        for arg, port in zip(op_def.input_arg, op.inputs, strict=False):
            value = given[arg.name]
            convert = partial(_tensor, tf, arg, floats)
            keywords[arg.name] = each_array(convert, value)
            choices = allowed.get(arg.type_attr or arg.type_list_attr)
            tensors = [item for item in tf.nest.flatten(keywords[arg.name]) if tf.is_tensor(item)]
            if choices and any(item.dtype.base_dtype.as_datatype_enum not in choices for item in tensors):
                return None
            changed += [keywords[arg.name]] if op.writes(port) and not op.output(port.name) else []
        found = op_def_library.apply_op(op_def.name, **keywords)
        config = tf.compat.v1.ConfigProto(device_count={"GPU": 0}, inter_op_parallelism_threads=-1)
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        with tf.compat.v1.Session(config=config) as session:
            try:
                session.run(tf.compat.v1.global_variables_initializer())
                results = session.run(found)
            except tf.errors.OpError as error:
                if re.search(
                    "OpKernel|no supported kernel|Signature mismatch", error.message
                ):  # no type tells this from a bad argument
                    return None
                raise ValueError(f"TensorFlow's {op_def.name} gives no result: {error.message}") from None
            outputs = [results] if len(op_def.output_arg) == 1 else list(results or ())
            return [*outputs[: len(op.outputs)], *(session.run(changed) if changed else ())]


def _tensor(tf: Any, arg: Any, floats: str, array: Any) -> Any:
    dtype = tf.as_dtype(array.dtype.metadata["cann"] if array.dtype.metadata else array.dtype)
    if arg.type:
        dtype = tf.as_dtype(arg.type)
    elif dtype.is_floating:
        dtype = tf.as_dtype(floats)
    elif dtype.is_complex:
        dtype = tf.complex128 if floats == "float64" else tf.complex64
    if dtype.is_floating or dtype.is_complex:
        array = array.astype(dtype.as_numpy_dtype)
    tensor = tf.constant(array, dtype)
    return tf.compat.v1.Variable(tensor, use_resource=False) if arg.is_ref else tensor
