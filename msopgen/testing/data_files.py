"""Arrays from `.npy` and `.bin` files, and which file of a contest's `gen_data.py` belongs to which port."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import prod
from pathlib import Path

import numpy as np

from msopgen.host.calls.arrays import numpy_dtype
from msopgen.host.calls.request import Array
from msopgen.model.dtypes import DType
from msopgen.testing.subject import fail

# The words that such scripts put around a port's name or number.
_DECORATION = re.compile(r"^(?:(?:input|output|golden|expected)_?)+|(?:_(?:input|output|golden|expected))+$")
_NUMBERED = re.compile(r"(?:x|y|in|out)?_?(\d+)")


def read_npy(path: Path) -> Array:
    try:
        array: Array = np.load(path, allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        fail(f"{path} cannot be read as a NumPy array: {error}")
    return array


def read_bin(path: Path, dtype: DType, shape: Sequence[int] | None) -> Array:
    """Raw elements. With no shape they are one flat list, and a size of -1 is worked out."""
    try:
        data = path.read_bytes()
    except OSError as error:
        fail(f"{path} cannot be read: {error.strerror}")
    size = numpy_dtype(dtype).itemsize
    try:
        return np.frombuffer(data, numpy_dtype(dtype)).reshape(-1 if shape is None else shape).copy()
    except ValueError:
        needed = f"{size} for each element" if shape is None or -1 in shape else f"{size * prod(shape):,}"
        what = dtype.value if shape is None else f"{dtype.value} of shape {tuple(shape)}"
        fail(f"{path} has {len(data):,} bytes, but {what} takes {needed}: correct its dtype or its shape")


def inputs_in(folder: Path, names: Sequence[str], required: Sequence[str]) -> dict[str, Path]:
    found = _match(_data_files(folder / "input"), names, required)
    if not found:
        fail(f"{folder / 'input'} has no file for any input: run the script that writes the data, or give `inputs=`")
    return found


def expected_in(folder: Path, names: Sequence[str]) -> dict[str, Path]:
    """The same folder gets what a device computed, so files called golden are preferred."""
    files = _data_files(folder / "output")
    return _match([path for path in files if "golden" in path.stem.lower()] or files, names, names)


def _data_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix in (".bin", ".npy"))


def _match(files: Sequence[Path], names: Sequence[str], required: Sequence[str]) -> dict[str, Path]:
    """By name; else by number, if all files have one; or the last file for the last port. Never by mere order."""
    keys = {path: _DECORATION.sub("", path.stem.lower()) for path in files}
    found = {}
    for name in names:
        fitting = [path for path, key in keys.items() if key in (name.lower(), _DECORATION.sub("", name.lower()))]
        if len(fitting) == 1:
            found[name] = fitting[0]
    numbers = {int(match[1]): path for path, key in keys.items() if (match := _NUMBERED.fullmatch(key))}
    if not found and len(numbers) == len(files) and len(files) in (len(names), len(required)):
        ports = names if len(files) == len(names) else required
        return dict(zip(ports, (numbers[number] for number in sorted(numbers)), strict=True))
    open_names = [name for name in required if name not in found]
    spare = [path for path in files if path not in found.values()]
    if len(open_names) == len(spare) == 1:
        found[open_names[0]] = spare[0]
    return found
