"""Build a project's Ascend C sources against stand-in headers, and run them."""

import ctypes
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


class _Region(ctypes.Structure):
    _fields_ = (("start", ctypes.c_void_p), ("bytes", ctypes.c_uint64), ("writes", ctypes.c_void_p))


def kernel_flags(source, core=220, **types):
    """What the toolkit's build defines. `types` maps a macro's suffix to a C++ type."""
    macros = [f"-DDTYPE_{name}={kind}" for name, kind in types.items()]
    return [
        "-Wno-unused-parameter",
        f"-I{source.parent}",
        f"-I{STANDIN / 'kernel'}",
        f"-D__CCE_AICORE__={core}",
        *macros,
    ]


class Kernel:
    """A kernel with `body` in place of its stub, built for one combination of dtypes."""

    def __init__(self, source, body, folder, core=220, **types):
        text, stubs = STUB.subn(lambda _: body, source.read_text())
        assert stubs == 1
        (folder / source.name).write_text(text)
        flags = kernel_flags(source, core, **types)
        compile_cpp(folder / source.name, "-shared", "-fPIC", "-o", folder / "kernel.so", *flags, includes=())
        self.library = ctypes.CDLL(str(folder / "kernel.so"))
        self.entry = getattr(self.library, source.stem)
        self.padding = 32 if core < 220 else 1

    def launch(self, result, *arrays, buffer_bytes=BUFFER_BYTES):
        """Run each block of a `Host.run`, on arrays or None. Returns how often each byte of each array was written."""
        regions = (_Region * 32).in_dll(self.library, "regions")
        memory, writes = [], []
        for index, array in enumerate(arrays):
            data = b"" if array is None else array.tobytes()
            memory.append(np.frombuffer(data + bytes(-len(data) % self.padding), np.uint8).copy())
            writes.append(np.zeros(memory[-1].size, np.uint8))
            regions[index] = _Region(memory[-1].ctypes.data, memory[-1].size, writes[-1].ctypes.data)
        addresses = [None if a is None else ctypes.c_void_p(m.ctypes.data) for a, m in zip(arrays, memory, strict=True)]
        ctypes.c_uint64.in_dll(self.library, "buffer_bytes").value = buffer_bytes
        fault = ctypes.c_char_p.in_dll(self.library, "fault")
        fault.value = None
        for block in range(result.blocks):
            ctypes.c_int64.in_dll(self.library, "block_index").value = block
            self.entry(*addresses, None, bytes(result.raw))
        assert fault.value is None, fault.value
        for array, data in zip(arrays, memory, strict=True):
            if array is not None:
                array[...] = data[: array.nbytes].view(array.dtype).reshape(array.shape)
        return [None if a is None else w[: a.nbytes] for a, w in zip(arrays, writes, strict=True)]
