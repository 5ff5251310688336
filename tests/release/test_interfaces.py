"""What a release's manual shows is all still there."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

import msopgen
from tests.release.releases import REPOSITORY
from tests.support.kernels import attr, operator, port, write_kernel
from tests.support.projects import make_project

LIST_NAMES = """
import inspect, json, runpy, typer, msopgen, msopgen.testing
from msopgen.cli.app import application

names = []
for command, parsed in typer.main.get_command(application()).commands.items():
    names += [f"{command} {flag}" for option in parsed.params for flag in option.opts if flag.startswith("-")]
for module in (msopgen, msopgen.testing):
    for name in module.__all__:
        item = getattr(module, name)
        if inspect.isfunction(item):
            for position, parameter in enumerate(inspect.signature(item).parameters.values()):
                by_position = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
                names.append(f"{name}({parameter.name}{f' at {position}' if by_position else ''})")
        else:
            members = [*vars(item), *getattr(item, "__annotations__", ())]
            names += [name, *(f"{name}.{member}" for member in members if member[0] != "_")]
names += [f"code {code.slug}" for code in runpy.run_path("docs/make_reference.py")["codes"]()]
print(json.dumps(names))
"""


def test_commands_flags_functions_and_diagnostic_codes(release):
    released = set(json.loads(release.python("-c", LIST_NAMES)))
    pages = (release.root / "README.md", *release.root.glob("docs/*.md"))
    manual = set(re.findall(r"[\w-]+", "\n".join(page.read_text(encoding="utf-8") for page in pages)))
    released = {name for name in released if manual.issuperset(re.findall(r"[\w-]+", name.partition(" at ")[0]))}
    today = json.loads(subprocess.check_output([sys.executable, "-c", LIST_NAMES], cwd=REPOSITORY))
    assert {"gen -out", "load(backend at 1)", "Result.changes", "code stale-project"} <= released
    assert sorted(released.difference(today)) == []


PORTS = [
    port("x", "float16 bfloat16 float32"),
    port("index", "int32 int64", group="I"),
    port("bias", "float16 bfloat16 float32", param_type="optional"),
    port("more", param_type="dynamic"),
]
RESULTS = [port("y", "float16 bfloat16 float32"), port("facts", "float64", infer_shape="[at_most(40)]")]
ATTRS = [attr("text", "string", "ab"), attr("sizes", "list_int", [4, 5]), attr("rows", "list_list_int", [[6], [7, 8]])]
# Every helper that the first release's manual names.
HELPERS = """
  if (args.x.rank() != 2) return Invalid("x must be a matrix, not ", args.x.shape(), " of ", args.x.dtype());
  if (args.x.empty()) return Failed("empty, with ", args.sizes);
  for (const auto& at : Broadcast(args.x, args.index)) args.y[at] = args.x[at] * at[1] + args.index[at] + at.flat();
  Accumulator<T> total = 0;
  for (T value : args.x) total += value;
  int64_t rows = 0, indices = 0;
  for (int64_t row : args.block.Share(args.x.dim(0))) rows += row + 1;
  for (auto value : args.index) indices += value;
  const Shape last = {1, 2};
  ElementOf<decltype(args.facts)> one = 1;
  CUST_KERNEL_LOG_INFO(args.context, "n is %d", 1);
  const std::vector<double> facts = {
      one, float(args.x[1]), float(args.x(1, 0)), float(args.x(last)), double(args.x.size()), double(args.x.dim(-1)),
      double(args.x.shape()[0]), float(*args.x.data()), double(args.x.end() - args.x.begin()), double(total),
      double(args.x.tensor()->GetDataSize() / sizeof(T)), args.bias ? 1.0 : 0.0, args.more[1][0], double(rows),
      double(args.block.id + args.block.count), double(indices), double(Convert<uint8_t>(257.9f)),
      float(std::max(T(0), T(args.x[2] * args.x[3]))), float(std::numeric_limits<Half>::max()), float(BFloat16(257.f)),
      double(std::hash<Half>()(Half(1.f)) == std::hash<Half>()(Half(1.f))), double(args.text.size()),
      double(args.sizes[1]), double(args.rows[1][1]), double(std::accumulate(last.begin(), last.end(), 0)),
      std::sqrt(4.0)};
  std::copy(facts.begin(), facts.end(), args.facts.begin());
  args.facts.Resize({int64_t(facts.size())});
"""
FACTS = [1, 2, 4, 6, 6, 3, 2, 1, 6, 21, 6, 0, 9, 3, 1, 60, 1, 12, 65504, 256, 1, 2, 5, 8, 3, 2]


def test_the_kernel_helpers_of_the_manual(tmp_path):
    root = make_project(tmp_path, operator("Helpers", PORTS, RESULTS, ATTRS))
    write_kernel(root, "helpers", HELPERS)
    helpers = msopgen.load(root).helpers
    x, index, more = np.float16([[1, 2, 3], [4, 5, 6]]), np.int32([10, 20, 30]), [np.float32([8]), np.float32([9])]
    y, facts = helpers(x, index, None, more)
    assert y.tolist() == (x * np.arange(3) + index + np.arange(6).reshape(2, 3)).tolist()
    assert facts.tolist() == FACTS
    with pytest.raises(msopgen.MsopgenError, match=r"x must be a matrix, not \[3\] of "):
        helpers(x[0], index, None, more)
