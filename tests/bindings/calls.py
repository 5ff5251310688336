"""Calls that every framework must answer alike, and one-node ONNX models to make them with."""

import numpy as np

RANDOM = np.random.default_rng(7)


def normal(*shape, dtype=np.float32):
    return (4 * RANDOM.standard_normal(shape)).astype(dtype)


EXAMPLE_CALLS = [
    ("Add", [normal(2, 1, 3), normal(4, 3)], {}),
    ("Add", [normal(3, dtype=np.float16), normal(1, dtype=np.float16)], {}),
    ("Add", [np.array(2, np.int32), np.array(3, np.int32)], {}),
    ("Add", [normal(0, 3), normal(3)], {}),
    ("GroupNorm", [normal(2, 6, 5), normal(6), normal(6)], {"groups": 3, "eps": 0.1}),
    ("GroupNorm", [normal(2, 6), normal(6)], {"groups": 2}),
    ("MinMax", [normal(3, 4, dtype=np.int64)], {}),
    ("MinMax", [normal(3, 4, 2)], {"axis": 1, "keep_dims": True}),
    ("SplitBySign", [normal(3, 5)], {}),
    ("SplitBySign", [np.ones(4, np.int32)], {}),
    ("SplitBySign", [normal(0)], {}),
    ("MaxPool", [normal(2, 2, 7, 6, dtype=np.float64)], {"size": 3}),
    ("MaxPoolGrad", [normal(1, 2, 4, 4), normal(1, 2, 2, 2)], {}),
    ("Knn", [normal(9, 3), normal(40, 3)], {"k": 5}),
    ("Reshape", [normal(2, 6), np.array([3, -1, 2])], {}),
    ("TopK", [normal(3, 7), np.array(4, np.int32)], {}),
]

ECHO_DEFAULTS = '-3|-inf|1|it\'s "é"|2|1,-2,|0.500000,|a,b,|1,|1,;2,3,;'


def label(value):
    return value if isinstance(value, str) else ""


def listed(result):
    return [leaf for item in result for leaf in listed(item)] if isinstance(result, list | tuple) else [result]


def assert_same(found, expected):
    for ours, theirs in zip(listed(found), listed(expected), strict=True):
        np.testing.assert_array_equal(np.asarray(ours), np.asarray(theirs), strict=True)


def text_of(array):
    return bytes(np.asarray(array)).decode()


def one_node(name, inputs, outputs=1, attrs=None, domain="awkward", opset=1, shapes=None):
    """A model and its feed. None leaves a name empty; `outputs` is a number, or has a dtype or True for each."""
    from onnx import ValueInfoProto, helper

    def info(name, dtype, shape):
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)

    outputs = [True] * outputs if isinstance(outputs, int) else outputs
    feed = {f"x{number}": array for number, array in enumerate(inputs) if array is not None}
    results = {f"y{number}": dtype for number, dtype in enumerate(outputs) if dtype is not None}
    node = helper.make_node(
        name,
        [f"x{number}" * (array is not None) for number, array in enumerate(inputs)],
        [f"y{number}" * (dtype is not None) for number, dtype in enumerate(outputs)],
        domain=domain,
    )
    for key, value in (attrs or {}).items():
        node.attribute.append(helper.make_attribute(key, value, attr_type=7 if value == [] else None))
    shapes = shapes or [array.shape for array in feed.values()]
    graph = helper.make_graph(
        [node],
        "one node",
        [info(key, array.dtype, shape) for (key, array), shape in zip(feed.items(), shapes, strict=True)],
        [ValueInfoProto(name=key) if dtype is True else info(key, dtype, None) for key, dtype in results.items()],
    )
    opsets = [helper.make_opsetid(*item) for item in {"": 18, domain: opset}.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9), feed
