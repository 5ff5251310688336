import pytest

from tests.support.kernels import attr, operator, port, write_kernel
from tests.support.projects import make_project

FLOATS = "float16 float32"
AXPY = operator(
    "Axpy",
    [port("x", FLOATS), port("y", FLOATS), port("bias", FLOATS, param_type="optional")],
    [port("z", FLOATS, infer_shape="broadcast(x, y)"), port("count", "int32", infer_shape="[]")],
    [attr("alpha", "float", 2.0, minimum=0)],
)


@pytest.fixture(scope="session")
def axpy(tmp_path_factory):
    """A project with z = alpha * x + y + bias[0], and the number of elements as a second output."""
    root = make_project(tmp_path_factory.mktemp("axpy"), AXPY)
    body = """
        const float bias = args.bias ? float(args.bias[0]) : 0;
        for (const auto& at : Broadcast(args.x, args.y)) args.z[at] = args.alpha * args.x[at] + args.y[at] + bias;
        args.count[0] = args.z.size();
    """
    write_kernel(root, "axpy", body)
    return root
