"""Build a project's op_host sources into one program, which also answers for unknown sizes and made-up chips."""

import json
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from msopgen.model.dtypes import DType
from msopgen.model.naming import Naming
from tests.support.cpp import DTYPE_NUMBERS, GRAPH_INCLUDE, compile_cpp

STANDIN = Path(__file__).with_name("standin")
INCLUDES = (GRAPH_INCLUDE.with_name("ascendc"), GRAPH_INCLUDE)
STUB = re.compile(r" *MSOPGEN_NOT_IMPLEMENTED\(.*\n")
BUFFER_BYTES = 192 * 1024
_DTYPES = {number: dtype.value for dtype, number in DTYPE_NUMBERS.items()}


def tensor(*dims, dtype="float32"):
    return (list(dims), dtype)


def joined_hosts(project, folder):
    """One unit, which spares compiling the headers for each source. Each gets its own view of CANN's namespaces."""
    headers = [*sorted(project.glob("op_host/msopgen/*.h")), "register/tilingdata_base.h", STANDIN / "host_driver.cc"]
    views = " ".join(f"namespace {name} {{ using namespace ::{name}; }}" for name in ("ge", "ops", "optiling"))
    lines = [f'#include "{header}"' for header in headers]
    for number, source in enumerate(sorted(project.glob("op_host/*.cpp"))):
        lines += [f"namespace unit{number} {{ {views}", f'#include "{source}"', "}"]
    (folder / "hosts.cc").write_text("\n".join(lines) + "\n")
    return folder / "hosts.cc"


class Host:
    """The inference and tiling functions of every operator in a project."""

    def __init__(self, project, folder, *flags):
        self.project, self.program = project, folder / "host"
        compile_cpp(joined_hosts(project, folder), "-o", self.program, *flags, includes=INCLUDES)

    def run(self, op_type, inputs=(), outputs=1, cores=40, buffer_bytes=BUFFER_BYTES, **attrs):
        """A port is a tensor, None, or a list of tensors. `outputs` is their number, or ports with preset dtypes.

        The result lacks `outputs` if inference failed, and `tiling` if that or tiling did.
        """
        outputs = [tensor()] * outputs if isinstance(outputs, int) else outputs
        words = [op_type, "platform", cores, buffer_bytes]
        for side, ports in (("input", inputs), ("output", outputs)):
            for port in ports:
                tensors = [] if port is None else port if isinstance(port, list) else [port]
                words += [side, len(tensors)]
                for dims, dtype in tensors:
                    words += [DTYPE_NUMBERS[DType(dtype)], len(dims), *dims]
        for name, value in attrs.items():
            items = [len(value), *value] if isinstance(value, list) else [value if isinstance(value, str) else +value]
            words += ["attr", name, type(value).__name__, *items]
        done = subprocess.run([self.program], input=" ".join(map(str, words)), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        result = SimpleNamespace(**{"outputs": None, "raw": None, **json.loads(done.stdout)}, log=done.stderr)
        if result.outputs is not None:
            result.outputs = [(dims, _DTYPES[number]) for dims, number in result.outputs]
        result.tiling = result.raw and self._decode(op_type, bytes(result.raw))
        return result

    def _decode(self, op_type, raw):
        (header,) = self.project.glob(f"op_*/{Naming.TOOLKIT.stem(op_type)}_tiling.h")
        text = re.sub(r"TILING_DATA_FIELD_DEF\((\w+), (\w+)\)", r"\1 \2", header.read_text())
        text = re.sub(r"TILING_DATA_FIELD_DEF_ARR\((\w+), (\d+), (\w+)\)", r"\1 \3[\2]", text)
        fields = [
            (name, "float32" if kind == "float" else kind.removesuffix("_t"), (int(length),) if length else ())
            for kind, name, length in re.findall(r"^  (\w+) (\w+)(?:\[(\d+)\])?;", text, re.MULTILINE)
        ]
        (record,) = np.frombuffer(raw, np.dtype(fields, align=True))
        return SimpleNamespace(**{name: record[name].tolist() for name, _, _ in fields})


def write_calculate(project, stem, body):
    kernel = project / f"op_kernel/{stem}.cpp"
    text, stubs = STUB.subn(lambda _: f"{body}\n", kernel.read_text())
    assert stubs == 1
    kernel.write_text(text)
