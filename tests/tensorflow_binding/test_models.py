"""The reader of models, against what TensorFlow writes and knows."""

from collections import Counter

import pytest

from msopgen.diagnostics import Report
from msopgen.readers import read_definitions
from msopgen.spelling import tensorflow
from tests.readers.helpers import dtypes, only

pytestmark = pytest.mark.slow


def counts(path):
    from msopgen.readers.tf.model_drafts import count_nodes

    return {kind.name: count for kind, count in count_nodes(path, Report()).items()}


def test_the_declared_fields_are_tensorflows(tf):
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    from msopgen.readers.tf.messages import FIELDS, new

    pending, seen = [(new("SavedModel").DESCRIPTOR, SavedModel.DESCRIPTOR)], set()
    for ours, theirs in pending:
        for field in ours.fields if ours.name not in seen else ():
            other = theirs.fields_by_name[field.name]
            assert (field.number, field.type, field.is_repeated) == (other.number, other.type, other.is_repeated)
            pending += [(field.message_type, other.message_type)] if field.message_type else []
            for value in field.enum_type.values if field.enum_type else ():
                assert (
                    value.name == "DT_INVALID_REF" or other.enum_type.values_by_name[value.name].number == value.number
                )
        seen.add(ours.name)
    assert seen == set(FIELDS)


def test_the_table_has_tensorflows_operators(tf):
    assert [name for name in dir(tf.raw_ops) if name[0].isupper() and not tensorflow.is_standard(name)] == []


def test_each_form_of_a_model(tf, tmp_path):
    model = tf.Module()
    model.weight = tf.Variable(tf.ones([300, 4]))

    @tf.function(input_signature=[tf.TensorSpec([None, 300])])
    def serve(x):
        y = tf.nn.leaky_relu(x @ model.weight, 0.3)
        return tf.cond(tf.reduce_sum(y) > 0, lambda: y, lambda: tf.math.zeta(y, y))

    model.serve = serve
    graph = serve.get_concrete_function().graph.as_graph_def(add_shapes=True)
    expected = Counter(node.op for node in (*graph.node, *(n for f in graph.library.function for n in f.node_def)))
    for name, as_text in (("g.pb", False), ("g.pbtxt", True), ("text.pb", True)):
        tf.io.write_graph(graph, str(tmp_path), name, as_text)
        assert counts(tmp_path / name) == expected
    tf.saved_model.save(model, str(tmp_path / "saved"))
    saved = counts(tmp_path / "saved")
    assert saved == counts(tmp_path / "saved/saved_model.pb") and saved["Zeta"] == 1 and "SaveV2" not in saved
    declared, observed = (only(read_definitions(tmp_path / name, wanted="LeakyRelu")) for name in ("saved", "g.pb"))
    found = [(op.inputs[0].name, op.attr("alpha").default, len(dtypes(op.inputs[0]))) for op in (declared, observed)]
    assert found == [("features", 0.2, 4), ("features", 0.3, 1)]
