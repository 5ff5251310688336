"""The values of an AI CPU `.ini`. One that CANN's loader rejects costs the vendor every AI CPU operator."""

from __future__ import annotations

import re
from difflib import get_close_matches

from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import Port, Signature
from msopgen.checking.files import Files
from msopgen.checking.ini import PortGroup, Section, Value, reject, require
from msopgen.diagnostics import Report, did_you_mean
from msopgen.model.dtypes import DType
from msopgen.model.operator import Presence
from msopgen.spelling import aicpu, ge
from msopgen.targets.aicpu_info import NOT_IN_INI

INI_DTYPES = {ge.dtype(dtype): dtype for dtype in (*aicpu.CODES, DType.VARIANT) if dtype not in NOT_IN_INI}

_DISCARDS = "so CANN would discard every AI CPU operator of the package"
_LIBRARY = "libcust_aicpu_kernels.so"
_REQUIRED = {
    "computeCost": "100",
    "flagPartial": "False",
    "flagAsync": "False",
    "opKernelLib": "CUSTAICPUKernel",
    "kernelSo": _LIBRARY,
    "functionName": "RunCpuKernel",
}
_BOOLEAN = ("(?i:true|false)", "`True` or `False`")
_INTEGER = ("-?[0-9]{1,9}", "an integer")
_RESOURCE = "RES_(QUEUE|CHANNEL|VDEC_CHANNEL)"
_SLICES = (
    "elemwise elemwiseBroadcast broadcast slidingWindow slidingWindowDeconv cubeMatmul reduce resize scatter segment"
)


def _one_of(words: str) -> tuple[str, str]:
    return "|".join(words.split()), " or ".join(f"`{word}`" for word in words.split())


_LOADER_VALUES = {
    **dict.fromkeys(("computeCost", "blockDimByIndex", "implementType"), _INTEGER),
    **dict.fromkeys(("flagPartial", "flagAsync", "flagSupportBlockDim", "formatAgnostic"), _BOOLEAN),
    **dict.fromkeys(("noTiling", "optionalInputPlaceholder", "userDefined"), _BOOLEAN),
    "workspaceSize": ("[0-9]{1,6}", "a size in KB, such as `100`"),
    "subTypeOfInferShape": _one_of("1 2 3 4"),
    "opsFlag": _one_of("OPS_FLAG_OPEN OPS_FLAG_CLOSE"),
    "topicType": _one_of("DEVICE_ONLY DEVICE_FIRST HOST_ONLY HOST_FIRST"),
    "slicePattern": _one_of(_SLICES),
    "resource": (f"{_RESOURCE}(,{_RESOURCE})*", "a list of `RES_QUEUE`, `RES_CHANNEL` and `RES_VDEC_CHANNEL`"),
}
# These load, and then the kernel is not found.
_LAUNCH_VALUES = {
    "opKernelLib": _one_of("CUSTAICPUKernel"),
    "functionName": _one_of("RunCpuKernel RunCpuKernelWithBlock"),
    "kernelSo": (r"[^\s/]+\.so", f"the library's file name, normally `{_LIBRARY}`"),
    "userDefined": ("(?i:true)", "`True`"),
}
_INFO_KEYS = ("engine", *_LOADER_VALUES, *_LAUNCH_VALUES)
_PORT_KEYS = ("name", "type", "format", "srcAutoCastType", "dstAutoCastType")


def read(section: Section, files: Files, report: Report) -> Signature:
    """Report what CANN would reject, and return the ports that the section names."""
    _check_info(section, files, report)
    signature, ports = Signature(), section.ports()
    for group in section.groups.keys() - {"opInfo", *(port.group for port in ports)}:
        value = next(iter(section.groups[group].values()))
        remedy = "an AI CPU `.ini` has only `opInfo`, `inputN`, `outputN`, `dynamic_inputN` and `dynamic_outputN`"
        report.error(CheckCode.BAD_INI_VALUE, f"CANN has no group `{group}`", value.place, remedy)
    for group_of_port in ports:
        if port := _port(section, group_of_port, report):
            signature.side(group_of_port.side).append(port)
    return signature


def _check_info(section: Section, files: Files, report: Report) -> None:
    for key, example in _REQUIRED.items():
        require(section, f"opInfo.{key}", example, report)
    for key, value in section.groups.get("opInfo", {}).items():
        if key in _LOADER_VALUES and not re.fullmatch(_LOADER_VALUES[key][0], value.text):
            reject(value, _LOADER_VALUES[key][1], report, _DISCARDS)
        elif key in _LAUNCH_VALUES and not re.fullmatch(_LAUNCH_VALUES[key][0], value.text):
            reject(value, _LAUNCH_VALUES[key][1], report, "so CANN would not find the kernel")
        elif key == "engine" and not value.text.startswith("DNN_VM_AICPU"):
            reject(value, "`DNN_VM_AICPU`", report, "which is not the engine of AI CPU kernels")
        elif key == "kernelSo" and not _may_be_built(value.text, files):
            wanted = f"`{files.build.kernel_library or _LIBRARY}`, or set AICPU_KERNEL_TARGET in build.sh"
            reject(value, wanted, report, "which the build does not make")
        elif key not in _INFO_KEYS and (meant := get_close_matches(key, _INFO_KEYS, 1, 0.8)):
            message = f"CANN ignores `{value.key}`"
            report.warning(CheckCode.BAD_INI_VALUE, message, value.place, f"did you mean `opInfo.{meant[0]}`?")
    function = section.get("opInfo.functionName")
    in_blocks = (section.text("opInfo.flagSupportBlockDim") or "").lower() == "true"
    if in_blocks and function and function.text == "RunCpuKernel":
        wanted = "`RunCpuKernelWithBlock`, or take `opInfo.flagSupportBlockDim` out"
        reject(function, wanted, report, "so the kernel would not learn which of the blocks it is")


def _may_be_built(library: str, files: Files) -> bool:
    if library == _LIBRARY:  # which msopgen's own packager replaces with the name that was built
        return files.build.kernel_library in (None, _LIBRARY) or "scripts/op_info.py" in files.texts
    return library == files.build.kernel_library or library[3:-3] in files.build_text or not files.build.present


def _port(section: Section, port: PortGroup, report: Report) -> Port | None:
    for key in (key for key in port.values if key not in _PORT_KEYS):
        message = f"a port of an AI CPU operator has no key `{key}`"
        report.error(CheckCode.BAD_INI_VALUE, message, port.values[key].place, did_you_mean(key, _PORT_KEYS))
    if (layout := port.values.get("format")) and layout.text not in ("ND", "NHWC", "NCHW"):
        reject(layout, "just one of `ND`, `NHWC` and `NCHW`", report, _DISCARDS)
    name, types = port.values.get("name"), port.values.get("type")
    dtypes = _dtypes(types, report) if types else None
    if name is None:
        return None
    if "dtype" not in port.values:
        require(section, f"{port.group}.type", "DT_FLOAT16,DT_FLOAT", report, name.place)
    presence = Presence.DYNAMIC if port.dynamic else None
    return Port(port.position, name.text, presence, dtypes, name.place, (types or name).place)


def _dtypes(value: Value, report: Report) -> frozenset[DType] | None:
    names = value.text.removesuffix(",").split(",")
    for name in (name for name in names if name not in INI_DTYPES):
        remedy = "take the spaces out" if name.strip() in INI_DTYPES else did_you_mean(name, INI_DTYPES)
        message = f"CANN does not know the dtype `{name}` here, and drops it without a word"
        report.error(CheckCode.BAD_INI_VALUE, message, value.place, remedy)
    return frozenset(INI_DTYPES[name] for name in names) if INI_DTYPES.keys() >= set(names) else None
