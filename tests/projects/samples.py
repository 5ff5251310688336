"""Definitions and edits that these tests share."""

from tests.support.projects import run_cli, snapshot, write_definition

KERNEL = "cpukernel/impl/add_kernel.cc"
STUB = "  (void)args;\n  return NotImplemented();\n"
BODY = "  for (const auto& at : Broadcast(args.x, args.y)) args.z[at] = args.x[at] + args.y[at];\n  return Ok();\n"
ALPHA = {"name": "alpha", "param_type": "optional", "type": "float", "default_value": 1.5}


def tensor(name, types=("float", "int32"), **keys):
    return {"name": name, "param_type": "required", "format": ["ND"], "type": list(types), **keys}


def operator(name="Add", types=("float", "int32"), **keys):
    ports = {"input_desc": [tensor("x", types), tensor("y", types)], "output_desc": [tensor("z", types)]}
    return {"op": name, **ports, **keys}


def edit(path, old, new):
    text = path.read_text()
    assert old in text, text
    path.write_text(text.replace(old, new, 1))


def gen(root, definition, *flags, **options):
    return run_cli("gen", "-i", write_definition(root.parent, definition), "-out", root, *flags, **options)


def append(root, definition, *flags):
    run = gen(root, definition, "-m", "1", *flags)
    assert run.code == 0, run.err
    return run


def update(root, *flags):
    run = run_cli("update", root, *flags)
    assert run.code == 0, run.err
    return run


def refused(root, code, command, status=1):
    """Run a command that must fail with this diagnostic and leave the folder byte for byte as it was."""
    before = snapshot(root) if root.exists() else None
    run = command()
    assert (run.code, f"error[{code}]" in run.err) == (status, True), run
    assert (snapshot(root) if root.exists() else None) == before
    assert "completed" not in run.out
    return run
