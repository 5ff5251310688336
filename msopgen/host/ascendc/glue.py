"""The source that stands for one build of a kernel: its macros, its tiling structs and the call of its entry."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from msopgen.host.ascendc.opdef import Column, Json, OpDef
from msopgen.host.ascendc.sketch import Sketch
from msopgen.host.ascendc.sources import KernelSource
from msopgen.host.calls.request import DTYPES
from msopgen.locations import EMULATOR
from msopgen.model.dtypes import FORMATS, DType
from msopgen.spelling import ascendc, cpp, ge

# The kernel has these from kernel_tiling.h.
_LIBRARY_STRUCT = re.compile(
    r"((Log)?SoftMax|LayerNorm(Separate|Grad|GradBeta)?|(Rms|Deep|Batch|Group)Norm"
    r"|(Un)?Pad|Topk|TCube|ConfusionTranspose)Tiling"
)
CUBE_ENTRY = "msopgen_cube_entry"
OF_INPUT, _OF_OUTPUT = 100_000_000, 900_000_000  # ASCENDC_TPL_INPUT(0) and ASCENDC_TPL_OUTPUT(0)


def renamed_entry(kernel: KernelSource) -> str:
    """As in the toolkit, so that an entry may be called `div` or `exp`."""
    return f"{kernel.entry}_entry"


def name(kernel: KernelSource, column: Column) -> str:
    """To show while it is compiled."""
    return f"{kernel.path.stem}.{column[0].dtype.value}.cc" if column else f"{kernel.path.stem}.build.cc"


def parameters(op_def: OpDef) -> list[str]:
    names = [tensor.name for tensor in op_def.operator.ports]
    if any(facts.shaped_by_kernel for facts in op_def.facts):
        names.append("shape_out")
    return [*names, "workspace", "tiling"]


def preamble(op_def: OpDef | Sketch, kernel: KernelSource, column: Column, key: int, instance: Json | None) -> str:
    """What the kernel's source takes for granted."""
    # Before the entry is renamed, or the C library's function of the same name would be renamed too.
    # The host's headers have enumerators with the names of the dtypes' macros.
    early = (*kernel.standard_headers, *kernel.host_headers)
    lines = [f"#if __has_include(<{name}>)\n#include <{name}>\n#endif" for name in early]
    # The emulator's headers bring in macros such as INT_MAX, which a kernel is free to declare on the device.
    lines += [f"#undef {name}" for name in kernel.constants]
    lines += leaked_constants([file.source.text for file in kernel.files], kernel.constants)
    # These two hide a launcher, which g++ cannot read. Other kernels hide code under them that must run.
    if not kernel.has_launcher:
        lines += ["#undef __CCE_KT_TEST__", "#undef ASCENDC_CPU_DEBUG"]
    lines += [f"#define {ge.dtype(dtype)} {code}" for code, dtype in DTYPES.items()]
    lines += [f"#define FORMAT_{name} {code}" for code, name in enumerate(FORMATS)]
    lines.append(f"#define TILING_KEY_VAR {key}UL")
    for macro, slot in zip(ascendc.dtype_macros(op_def.operator), column, strict=True):
        lines += [
            f"#define {macro} {_type(slot.dtype)}",
            f"#define ORIG_{macro} {ge.dtype(slot.dtype)}",
            f"#define FORMAT_{macro.removeprefix('DTYPE_')} {FORMATS.index(slot.format)}",
        ]
    struct = (instance and instance["struct"]) or kernel.tiling_struct
    if not struct:
        lines += _tiling_structs(op_def)
        struct = op_def.tiling_classes.get(op_def.operator.name, {}).get("name")
    if struct:
        lines.append(f"#define MSOPGEN_TILING_STRUCT {struct}")
    return "\n".join([*lines, f"#define {kernel.entry} {renamed_entry(kernel)}", ""])


def source(op_def: OpDef, kernel: KernelSource, column: Column, key: int, instance: Json | None) -> str:
    entry = f"&{kernel.entry}" + (f"<{', '.join(_arguments(op_def, column, instance))}>" if instance else "")
    names = parameters(op_def)
    if kernel.is_overloaded and not instance:
        entry = f"static_cast<void (*)({', '.join(['GM_ADDR'] * len(names))})>({entry})"
    problem = f"the entry must take {len(names)} addresses: {', '.join(names)}"
    return f"""{preamble(op_def, kernel, column, key, instance)}#include "{kernel.path.name}"

#ifdef MSOPGEN_CUBE_CORE
#define msopgen_entry {CUBE_ENTRY}
#endif
extern "C" void msopgen_entry(uint8_t* const* arguments) {{
  ::msopgen::glue::Call({entry}, arguments);
#line {kernel.place.line or 1} {cpp.string(str(kernel.path))}
  static_assert(::msopgen::glue::ParameterCount({entry}) == {len(names)}, {cpp.string(problem)});
}}
"""


def leaked_constants(sources: Sequence[str], declared: Collection[str]) -> list[str]:
    wanted = _leaked_in(tuple(sources))
    return [f"namespace AscendC {{ constexpr {row[0]}; }}" for row in wanted if row[1] not in declared]


@lru_cache(maxsize=64)  # every call of an operator asks
def _leaked_in(sources: tuple[str, ...]) -> list[re.Match[str]]:
    rows = re.finditer(r"^\w+ (\w+) = .*", (EMULATOR / "api/leaked_constants.txt").read_text("utf-8"), re.MULTILINE)
    return [row for row in rows if any(row[1] in text for text in sources)]


def _type(dtype: DType) -> str:
    return ascendc.KERNEL_TYPES.get(dtype, "unknown")


def _arguments(op_def: OpDef, column: Column, instance: Json) -> Iterator[str]:
    for value, is_type in zip(instance["arguments"], instance["are_types"], strict=True):
        port = value - OF_INPUT if value < _OF_OUTPUT else value - _OF_OUTPUT + len(op_def.operator.inputs)
        slot = column[port] if 0 <= port < len(column) else None
        if is_type:
            yield _type(slot.dtype if slot else DTYPES[value])
        else:
            yield str(FORMATS.index(slot.format) if slot else value)


def _tiling_structs(op_def: OpDef | Sketch) -> list[str]:
    """Those registered for the operator or for one of its keys, each after the ones that it holds."""
    texts: dict[str, str] = {}

    def define(struct: Json) -> None:
        members = []
        for field in struct["fields"]:
            if field["struct"] and not _LIBRARY_STRUCT.fullmatch(field["type"]):
                define(field["struct"])
            length = f"[{field['count']}]" if field["count"] else ""
            members.append(f"  {field['type']} {field['name']}{length} = {{}};\n")
        texts.setdefault(struct["name"], f"struct alignas(8) {struct['name']} {{\n{''.join(members)}}};")

    for owner, struct in op_def.tiling_classes.items():
        if re.fullmatch(rf"{op_def.operator.name}(_\d+)?", owner) and not _LIBRARY_STRUCT.fullmatch(struct["name"]):
            define(struct)
    return list(texts.values())
