"""Reads operator information files (.ini) into the tables that CANN loads as JSON.

One value that CANN rejects makes it discard a vendor's whole table, so those values fail the build here.
The project builds without msopgen, and therefore has this reader of its own.
"""

import os
import re
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
DEFAULT_KERNEL_SO = "libcust_aicpu_kernels.so"

_BOOLEAN = ("(?i:true|false)", "True or False")
_INTEGER = (r"-?\d+", "an integer")
_AICPU_REQUIRED = ("computeCost", "flagPartial", "flagAsync", "opKernelLib", "kernelSo", "functionName")
_AICPU_VALUES = {
    "computeCost": _INTEGER,
    "workspaceSize": _INTEGER,
    "blockDimByIndex": _INTEGER,
    "subTypeOfInferShape": ("[1-4]", "1, 2, 3 or 4"),
    "flagPartial": _BOOLEAN,
    "flagAsync": _BOOLEAN,
    "flagSupportBlockDim": _BOOLEAN,
    "formatAgnostic": _BOOLEAN,
    "noTiling": _BOOLEAN,
    "optionalInputPlaceholder": _BOOLEAN,
    "userDefined": _BOOLEAN,
    "opsFlag": ("OPS_FLAG_(OPEN|CLOSE)", "OPS_FLAG_OPEN or OPS_FLAG_CLOSE"),
    "topicType": ("(DEVICE|HOST)_(ONLY|FIRST)", "DEVICE_ONLY, DEVICE_FIRST, HOST_ONLY or HOST_FIRST"),
    "format": ("ND|NHWC|NCHW", "one of ND, NHWC and NCHW"),
}


class BuildError(Exception):
    """Something that the user has to put right."""


def aicpu_table(folder, kernel_so):
    table = {}
    for name, (path, groups) in _read(folder).items():
        info = groups.setdefault("opInfo", {})
        for key in _AICPU_REQUIRED:
            if key not in info:
                raise BuildError(f"{path}: [{name}] lacks opInfo.{key}")
        for group, values in groups.items():
            for key in values.keys() & _AICPU_VALUES.keys():
                pattern, wanted = _AICPU_VALUES[key]
                if not re.fullmatch(pattern, values[key]):
                    raise BuildError(f"{path}: {group}.{key} must be {wanted}, not `{values[key]}`")
        if info["kernelSo"] not in (DEFAULT_KERNEL_SO, kernel_so):
            raise BuildError(f"{path}: opInfo.kernelSo is {info['kernelSo']}, but the build makes {kernel_so}")
        info["kernelSo"] = kernel_so
        # Without this, CANN does not pack the library into the model.
        info.setdefault("userDefined", "True")
        table[name] = groups
    return table


def tbe_table(folder):
    table = {}
    for name, (path, groups) in _read(folder).items():
        ports = [values for group, values in groups.items() if re.fullmatch(r"(in|out)put\d+", group)]
        keys = ("dtype", "format", "unknownshape_format")
        if len({port[key].count(",") for port in ports for key in keys if key in port}) > 1:
            raise BuildError(f"{path}: the dtype and format lists of [{name}] must all be equally long")
        table[name] = groups
    return table


def _read(folder):
    """Each operator in the folder's files: {OpType: (file, {group: {key: value}})}."""
    operators = {}
    for path in sorted(folder.glob("[!.]*.ini")):
        # msopgen has such a record for a file that it no longer generates, and has kept for the edits in it.
        name = os.path.relpath(path, PROJECT)
        if (PROJECT / ".msopgen/kept" / f"{name.replace('/', '+')}.base").exists():
            print(f"Leaving out {name}, which is no longer generated")
            continue
        groups = None
        # Only a comment can be in another encoding: keys and values that CANN knows are ASCII or UTF-8.
        for number, raw in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").split("\n"), 1):
            line = raw.strip()
            section = re.fullmatch(r"\[\s*(\w+)\s*\]", line)
            setting = re.fullmatch(r"(\w+)\.(\w+)\s*=\s*(.*)", line)
            if section:
                if section[1] in operators:
                    raise BuildError(f"{path}:{number}: {section[1]} is also in {operators[section[1]][0]}")
                groups = {}
                operators[section[1]] = (path, groups)
            elif setting and groups is not None:
                values = groups.setdefault(setting[1], {})
                if setting[2] in values:
                    raise BuildError(f"{path}:{number}: {setting[1]}.{setting[2]} is set twice")
                values[setting[2]] = setting[3]
            elif line and not line.startswith(("#", ";")):
                raise BuildError(f"{path}:{number}: expected `[OpType]`, or `group.key=value` after it")
    return operators
