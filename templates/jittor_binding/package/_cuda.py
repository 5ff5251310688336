"""The user's own CUDA source for an operator: run it, or only compile it."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import jittor as jt

from ._dtypes import CODES
from ._library import code_now


class CudaKernel:
    """`names` are those that the operator's `*_cuda.py` defines."""

    def __init__(self, op_type, names):
        self._op_type = op_type
        self._header = names.get("CUDA_HEADER", "")
        self._source = names.get("CUDA_SRC", "").strip()

    def is_chosen(self):
        return bool(self._source and jt.flags.use_cuda)

    def run(self, attrs, call, outputs):
        shapes, dtypes = _allocations(outputs)
        inputs, data = [tensor.var for tensor in call.inputs], _data(attrs)
        # Later operators need the final sizes, and Jittor would drop an operator whose results nobody holds.
        code = code_now if not outputs or any(output.resizable for output in outputs) else jt.code
        return code(shapes, dtypes, inputs, cuda_header=self._header, cuda_src=self._source, data=data)[: len(outputs)]

    def check(self, call, outputs):
        if not self._source:
            raise RuntimeError(f"{self._op_type}: there is no CUDA_SRC to compile")
        nvcc = jt.flags.nvcc_path or shutil.which("nvcc")
        if not nvcc:
            raise FileNotFoundError(f"{self._op_type}: CUDA_SRC cannot be compiled, since nvcc is not on PATH")
        jittor = Path(jt.flags.jittor_path)
        command = [nvcc, "-x", "cu", "-std=c++14", "-w", "-DHAS_CUDA", "-DIS_CUDA", "-c", "-o", os.devnull]
        command += [f"-I{jittor / folder}" for folder in ("src", "extern", "extern/cuda/inc")]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "op.cu").write_text(self._translation_unit(call, outputs), encoding="utf-8")
            done = subprocess.run([*command, "op.cu"], cwd=folder, capture_output=True, check=False)
        if done.returncode != 0:
            printed = (done.stdout + done.stderr).decode(errors="replace").rstrip()
            raise RuntimeError(f"{self._op_type}: CUDA_SRC does not compile:\n{printed}")

    def _translation_unit(self, call, outputs):
        """What Jittor would hand to nvcc. Without a GPU it never looks at the source itself."""
        shapes, dtypes = _allocations(outputs)
        keys = {"JIT": "1", "JIT_cuda": "1", "index_t": "int32"}
        keys.update(IN_SIZE=str(len(call.inputs)), OUT_SIZE=str(len(shapes)))
        for index, tensor in enumerate(call.inputs):
            keys.update({f"in{index}_dim": str(tensor.var.ndim), f"in{index}_type": tensor.dtype})
        for index, shape in enumerate(shapes):
            keys.update({f"out{index}_dim": str(len(shape)), f"out{index}_type": dtypes[index]})
        kernels, code = _split(self._source)
        parts = {"HEADER": f"{self._header}\nnamespace jittor {{\n{kernels}}}", "CODE": code}
        template = Path(jt.flags.jittor_path, "src/ops/code_op.cc").read_text(encoding="utf-8")
        try:
            text = jt.core.op_compiler.precompile({**keys, **parts}, template)
        except RuntimeError as error:
            raise RuntimeError(f"{self._op_type}: CUDA_SRC does not compile:\n{error}") from None
        # Like Jittor, define the keys after the last include, so that they do not reach into headers.
        end = text.index("\n", text.rindex("#include")) + 1
        halves = '#include "type/fp16_compute.h"\n' if "float16" in text + "".join(keys.values()) else ""
        first = "".join(f"#define {key} {value}\n" for key, value in keys.items() if key.startswith("JIT"))
        later = "".join(f"#define {key} {value}\n" for key, value in keys.items() if not key.startswith("JIT"))
        return first + text[:end] + halves + later + text[end:]


def _data(attrs):
    """`jt.code` takes only numbers. A list, or a string as its bytes, is its length and then `name[0]` and so on."""
    data = {}

    def add(name, value, is_dtype):
        if isinstance(value, str):
            value = CODES[value] if is_dtype else list(value.encode("utf-8", "surrogateescape"))
        data[name] = float(len(value) if isinstance(value, list) else value)
        for index, item in enumerate(value if isinstance(value, list) else ()):
            add(f"{name}[{index}]", item, is_dtype)

    for name, (kind, value) in attrs.items():
        add(name, value, kind.endswith("type"))
    return data


def _allocations(outputs):
    """Jittor has no rank 0, and needs at least one output."""
    return [list(output.shape) or [1] for output in outputs] or [[1]], [output.dtype for output in outputs] or ["int32"]


def _split(source):
    """Jittor takes the definitions at the start that begin with `_` for kernels, and the rest for the launch."""
    end = 0
    while source[end:].lstrip().startswith("_"):
        depth = 0
        for brace in re.finditer("[{}]", source[end:]):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                end += brace.end()
                break
        else:
            return source, ""
    return source[:end], source[end:]
