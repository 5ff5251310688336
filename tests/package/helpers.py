import os
import subprocess

from tests.graph.definitions import op, port

ADD = op("Add", [port("x"), port("y")], [port("z", infer_shape="broadcast(x, y)")])


def run(*command, cwd=None, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, errors="replace", timeout=600
    )


def succeed(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def package_of(project):
    (package,) = project.glob("build_out/custom_opp_*.run")
    return package


def pack(project, *options, vendor="customize", library=b"one"):
    """Only the packaging step, with made-up libraries in place of a build."""
    out = project / "build_out"
    for name in ("op_proto/libcust_op_proto.so", "op_impl/cpu/aicpu_kernel/impl/libcust_aicpu_kernels.so"):
        path = out / "packages/vendors" / vendor / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(library)
    flags = (f"--vendor={vendor}", "--kernels=all", "--kernel-so=libcust_aicpu_kernels.so", *options)
    return run("python3", "-B", project / "scripts/package.py", *flags, out)
