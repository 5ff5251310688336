"""Define operators briefly, and fill in their kernels and references as a user would."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.projects import make_project

EXAMPLES = Path(__file__).parents[2] / "examples"
STUB = "  (void)args;\n  return NotImplemented();\n"
ADD = "for (const auto& at : Broadcast(args.x, args.y)) args.z[at] = args.x[at] + args.y[at];"


def port(name, dtypes="float32", **keys):
    return {"name": name, "type": dtypes.split(), **keys}


def attr(name, kind, default=None, **keys):
    optional = {"param_type": "optional", "default_value": default}
    return {"name": name, "type": kind, **({"param_type": "required"} if default is None else optional), **keys}


def operator(name, inputs, outputs, attrs=(), **keys):
    return {"op": name, "input_desc": inputs, "output_desc": outputs, "attr": list(attrs), **keys}


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def write_kernel(root, stem, body):
    replace(root / f"cpukernel/impl/{stem}_kernel.cc", STUB, f"  {body.strip()}\n  return Ok();\n")


def write_reference(root, stem, expression):
    replace(root / f"tests/test_{stem}.py", "raise NotImplementedError", f"return {expression}")


def make_examples(folder, *flags):
    root = make_project(folder, EXAMPLES / "operators.yaml", *flags)
    shutil.copytree(EXAMPLES / "operators", root, dirs_exist_ok=True)
    return root


def msopgen_test(*arguments, **variables):
    """In a process of its own, since it runs pytest."""
    command = [sys.executable, "-m", "msopgen", "test", *map(str, arguments)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")} | variables
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment)
