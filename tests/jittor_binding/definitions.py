"""Operators that reach every corner of the binding. They share few dtypes, since Jittor compiles for each mix."""

from tests.support.kernels import attr, operator, port, write_kernel
from tests.support.projects import make_project

OPTIONAL, DYNAMIC = {"param_type": "optional"}, {"param_type": "dynamic"}
EACH = "for (int64_t i = 0; i < args.x.size(); ++i)"
ANY = "float32 float64 int64 uint8 bfloat16 complex64"
FLOATS = "float32 float64"
CAST_EACH = """
for (size_t k = 0; k < args.xs.size(); ++k) {
  for (int64_t i = 0; i < args.xs[k].size(); ++i) args.ys[k][i] = args.xs[k][i];
}
"""


def gradient(op, inputs, outputs):
    return {"gradient": {"op": op, "inputs": inputs.split(), "outputs": outputs.split()}}


_KERNELS = {
    "copy": (
        operator("Copy", [port("x", ANY)], [port("y", ANY, infer_shape="x")]),
        f"{EACH} args.y[i] = args.x[i];",
    ),
    "scale": (
        operator("Scale", [port("x")], [port("y", infer_shape="x")], [attr("by", "float", 2.0)], parallel=True),
        """
        for (int64_t i : args.block.Share(args.x.size())) args.y[i] = args.x[i] != args.x[i] ? -1 : args.x[i] * args.by;
        """,
    ),
    "ranks": (
        operator(
            "Ranks",
            [port("a", **OPTIONAL), port("xs", **DYNAMIC, count="N"), port("b", **OPTIONAL)],
            [port("y", infer_shape="[4]")],
            [attr("N", "int")],
        ),
        """
        args.y[0] = args.a ? args.a.rank() : -1;
        args.y[1] = args.N;
        args.y[2] = args.xs[args.N - 1].rank();
        args.y[3] = args.b ? args.b.rank() : -1;
        """,
    ),
    "attrs": (
        operator(
            "Attrs",
            [],
            [],
            [
                attr("lambda", "int"),
                attr("f", "float", 0.5, minimum=0),
                attr("self", "bool", True),
                attr("s", "string", 'é"\\'),
                attr("t", "type", "complex64"),
                attr("li", "list_int", [1, -2]),
                attr("lf", "list_float", []),
                attr("ls", "list_string", ["a", "b"]),
                attr("lt", "list_type", ["bool"]),
                attr("ll", "list_list_int", [[1, -2], []]),
            ],
        ),
        """
        if (args.lambda == 0) return Ok();
        return Failed("<", args.lambda, " ", args.f, " ", args.self, " ", args.s, " ", args.t, " ",
                      args.li, args.lf, args.ls, args.lt, args.ll, ">");
        """,
    ),
    "axpy": (
        operator("Axpy", [port("y"), port("x"), port("steps", mutable=True)], [port("y")]),
        f"{EACH} args.y[i] += args.x[i];\n ++args.steps[0];",
    ),
    "rows": (
        operator("Rows", [port("x")], [port("y", infer_shape="[2, at_most(x[0])]")], [attr("n", "int")]),
        """
        CUST_KERNEL_LOG_INFO(args.context, "room for %d", static_cast<int>(args.y.size()));
        for (int64_t i = 0; i < args.y.size(); ++i) args.y[i] = i;
        args.y.Resize({2, args.n});
        """,
    ),
    "ones": (
        operator(
            "Ones",
            [],
            [port("y", "float32 float64 complex64", group="dtype", infer_shape="unknown()")],
            [attr("dtype", "type", "float32")],
        ),
        "for (int64_t i = 0; i < args.y.size(); ++i) args.y[i] = 1;",
    ),
    "exp": (
        operator(
            "Exp",
            [port("x")],
            [port("y", infer_shape="x")],
            [attr("rate", "float", 2.0)],
            **gradient("Times", "y grad(y)", "x"),
        ),
        f"{EACH} args.y[i] = __builtin_exp(args.rate * args.x[i]);",
    ),
    "times": (
        operator(
            "Times",
            [port("x"), port("w")],
            [port("y", infer_shape="x")],
            [attr("rate", "float", 1.0)],
            **gradient("TimesGrad", "x w grad(y)", "w x"),
        ),
        f"{EACH} args.y[i] = args.rate * args.x[i] * args.w[i];",
    ),
    "times_grad": (
        operator(
            "TimesGrad",
            [port("x"), port("w"), port("dy")],
            [port("dw", infer_shape="w"), port("dx", infer_shape="x")],
            [attr("rate", "float")],
        ),
        f"{EACH} args.dw[i] = args.rate * args.x[i] * args.dy[i], args.dx[i] = args.rate * args.w[i] * args.dy[i];",
    ),
    "sums": (
        operator(
            "Sums",
            [port("xs", **DYNAMIC, count="N")],
            [port("total", infer_shape="[]"), port("twice", infer_shape="[]")],
            [attr("N", "int")],
            **gradient("SumsGrad", "grad(total) grad(twice)", "xs"),
        ),
        """
        args.total() = 0;
        for (const auto& x : args.xs) for (float value : x) args.total() += value;
        args.twice() = 2 * args.total();
        """,
    ),
    "sums_grad": (
        operator("SumsGrad", [port("total"), port("twice")], [port("dxs", **DYNAMIC, count="N")], [attr("N", "int")]),
        """
        if (args.total.rank() != 0 || args.twice.rank() != 0) return Invalid("not scalars");
        for (const auto& dx : args.dxs) for (float& value : dx) value = args.total() + 2 * args.twice();
        """,
    ),
    "casts": (
        operator(
            "Casts",
            [port("xs", FLOATS, **DYNAMIC, mixed=True, group="Tin", count="Tin")],
            [port("ys", FLOATS, **DYNAMIC, mixed=True, group="Tout", count="Tout", infer_shape="xs")],
            [attr("Tin", "list_type"), attr("Tout", "list_type")],
            **gradient("CastsGrad", "grad(ys)", "xs"),
        ),
        CAST_EACH,
    ),
    "casts_grad": (
        operator(
            "CastsGrad",
            [port("xs", FLOATS, **DYNAMIC, mixed=True, group="Tout", count="Tout")],
            [port("ys", FLOATS, **DYNAMIC, mixed=True, group="Tin", count="Tin", infer_shape="xs")],
            [attr("Tin", "list_type"), attr("Tout", "list_type")],
        ),
        CAST_EACH,
    ),
    "orphan": (operator("Orphan", [port("x")], [port("y")], **gradient("OrphanGrad", "grad(y)", "x")), ""),
    "words": (operator("Words", [port("x", "string")], [port("y", "int32")]), ""),
}
KERNELS = tuple(_KERNELS)


def make_kernels(folder, *stems):
    root = make_project(folder, [_KERNELS[stem][0] for stem in stems], "--bind", "jittor")
    for stem in stems:
        write_kernel(root, stem, _KERNELS[stem][1])
    return root
