"""Whole-process time and peak memory of `msopgen gen`, in units of a bare Python start.

    python benchmarks/generation.py [--rounds N] [--peer COMMAND]

Each round runs every case once, so a machine that slows down affects all alike. Figures are medians.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

OURS = [sys.executable, "-c", "from msopgen_launcher import main; main()"]  # what the installed command runs
BARE = "python -c pass"
ONE, HUNDRED, THOUSAND = "1 operator", "100 operators", "1,000 operators"
APPEND_SMALL, APPEND_LARGE = "append to 1", "append to 1,000"
FORMULA = "z = x + alpha * y"
AICPU = ["-f", "tf", "-c", "aicpu"]
ASCEND_C = ["-f", "tf", "-c", "ai_core-ascend910b4", "-lan", "cpp"]

# A child's peak memory starts at its parent's, so the parent has to be smaller than anything that it measures.
TIMER = """
import os, sys, time
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Sample(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float


def write_definitions(path: Path, names: Sequence[str], formula: str = "") -> str:
    def tensor(name: str) -> dict[str, object]:
        types = ["fp16", "float", "bfloat16" if formula else "int32"]
        return {"name": name, "param_type": "required", "format": ["ND"] * 3, "type": types}

    attr = {"name": "alpha", "param_type": "optional", "type": "float", "default_value": 1.0}
    ports = {"input_desc": [tensor("x"), tensor("y")], "output_desc": [tensor("z")], "attr": [attr]}
    keys = {**ports, "compute": formula} if formula else ports
    path.write_text(json.dumps([{"op": name, **keys} for name in names], indent=2))
    return str(path)


def measure(command: Sequence[str]) -> Sample:
    """Raises CalledProcessError, since a run that fails must not count as a fast one."""
    done = subprocess.run([sys.executable, "-ISc", TIMER, *command], stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise subprocess.CalledProcessError(done.returncode, command, done.stderr.decode(errors="replace"))
    wall, cpu, peak = map(float, done.stdout.split())
    return Sample(wall, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))


def cases(folder: Path, peer: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """In order: the appends go to the projects that were just made."""
    files = {n: write_definitions(folder / f"{n}.json", [f"ScaleAdd{i}" for i in range(n)]) for n in (1, 100, 1000)}
    extra = write_definitions(folder / "extra.json", ["Extra"])
    formula = write_definitions(folder / "formula.json", ["ScaleAdd"], FORMULA)

    def gen(tool: Sequence[str], source: str, project: str, *flags: str) -> list[str]:
        return [*tool, "gen", "-i", source, "-out", str(folder / "out" / project), *flags]

    yield BARE, [sys.executable, "-c", "pass"]
    yield ONE, gen(OURS, files[1], "1", *AICPU)
    yield f"{ONE}, Ascend C", gen(OURS, files[1], "c", *ASCEND_C)
    yield "1 formula", gen(OURS, formula, "f", *AICPU)
    yield "1 formula, Ascend C", gen(OURS, formula, "fc", *ASCEND_C)
    if peer:
        yield f"peer: {ONE}", gen(peer, files[1], "peer", *AICPU)
        yield f"peer: {ONE}, Ascend C", gen(peer, files[1], "peer_c", *ASCEND_C)
    yield HUNDRED, gen(OURS, files[100], "100", *AICPU, "--all")
    yield THOUSAND, gen(OURS, files[1000], "1000", *AICPU, "--all")
    yield APPEND_SMALL, gen(OURS, extra, "1", *AICPU, "-m", "1")
    yield APPEND_LARGE, gen(OURS, extra, "1000", *AICPU, "-m", "1")


def run(folder: Path, rounds: int, peer: Sequence[str]) -> dict[str, Sample]:
    commands = dict(cases(folder, peer))
    samples: dict[str, list[Sample]] = {name: [] for name in commands}
    for number in range(rounds + 1):  # the first only fills the caches
        print(f"round {number} of {rounds}", file=sys.stderr)
        (folder / "out").mkdir()
        for name, command in list(commands.items()):
            try:
                samples[name].append(measure(command))
            except subprocess.CalledProcessError as error:
                if not name.startswith("peer"):
                    raise SystemExit(f"`{name}` failed:\n{error.output}") from None
                print(f"`{name}` exits {error.returncode}, and is left out:\n{error.output[-400:]}", file=sys.stderr)
                del commands[name], samples[name]
        shutil.rmtree(folder / "out")
    return {name: Sample(*map(statistics.median, zip(*taken[1:], strict=True))) for name, taken in samples.items()}


def report(results: dict[str, Sample]) -> None:
    def ratio(case: str, unit: str) -> str:
        return f"{results[case].wall / results[unit].wall:.1f} (CPU {results[case].cpu / results[unit].cpu:.1f})"

    machine = f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    print(f"Python {platform.python_version()}, {machine}\n")
    print("| Case | Wall, s | CPU, s | Bare starts | Peak, MiB |\n|---|---|---|---|---|")
    for name, sample in results.items():
        print(f"| {name} | {sample.wall:.3f} | {sample.cpu:.3f} | {ratio(name, BARE)} | {sample.mebibytes:.0f} |")
    print("\n| Aim | At most | Measured |\n|---|---|---|")
    print(f"| {ONE}, in bare starts | 12 | {ratio(ONE, BARE)} |")
    print(f"| {ONE}, MiB | 50 | {results[ONE].mebibytes:.0f} |")
    print(f"| {HUNDRED}, in bare starts | 50 | {ratio(HUNDRED, BARE)} |")
    print(f"| {THOUSAND} against 100 | 11 | {ratio(THOUSAND, HUNDRED)} |")
    print(f"| {THOUSAND}, MiB | 250 | {results[THOUSAND].mebibytes:.0f} |")
    print(f"| {APPEND_LARGE} against 1 | 2 | {ratio(APPEND_LARGE, APPEND_SMALL)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peer", metavar="COMMAND", type=shlex.split, default=[], help="another msopgen to time")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.peer and not shutil.which(arguments.peer[0]):
        parser.error(f"--peer: no such command: {arguments.peer[0]}")
    # An installed package has its bytecode, so a checkout must be allowed to write it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        report(run(Path(folder), arguments.rounds, arguments.peer))


if __name__ == "__main__":
    main()
