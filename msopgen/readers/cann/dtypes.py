"""CANN's names for dtypes and for classes of them."""

from __future__ import annotations

from msopgen.diagnostics import did_you_mean
from msopgen.model.dtypes import DType
from msopgen.readers.cann.declared import Listing, Port
from msopgen.readers.type_names import ALIASES, CLASSES
from msopgen.spelling import ge

DTYPES = {ge.dtype(dtype): dtype for dtype in DType}
# The vendor's tool writes these, and no header defines them.
MISSPELT = {"DT_FLOAT32": DType.FLOAT32, "DT_HALF": DType.FLOAT16, "DT_Bfp16": DType.BFLOAT16}
_CLASSES = {
    name: (*members, DType.COMPLEX32) if DType.COMPLEX64 in members else members for name, members in CLASSES.items()
} | {"FLOAT": (DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32)}


def remedy(name: str) -> str:
    """For a `DT_` name that CANN lacks. One that is a usual name elsewhere, such as `DT_FLOAT64`, is no typo."""
    word = name.removeprefix("DT_").lower()
    meant = ALIASES.get(word) or next((dtype for dtype in DType if dtype.value == word), None)
    return f"write `{ge.dtype(meant)}`" if meant else did_you_mean(name, DTYPES)


def is_known(name: str) -> bool:
    return name in DTYPES or name in MISSPELT or name in _CLASSES


def set_dtypes(port: Port, listing: Listing) -> None:
    names = listing.names or ()
    port.unknown_dtypes += [
        (name, listing.place)
        for name in dict.fromkeys(names)
        if name.startswith("DT_") and name not in (*DTYPES, "DT_UNDEFINED")
    ]
    found = [_CLASSES.get(name) or (DTYPES.get(name) or MISSPELT.get(name),) for name in names]
    dtypes = [dtype for members in found for dtype in members]
    port.dtypes = tuple(filter(None, dtypes)) if dtypes and all(dtypes) else None
