"""Where the shipped data and the user's cache are."""

from __future__ import annotations

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the data inside the package; a checkout has it beside the package.
_DATA = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

TEMPLATES = _DATA / "templates"
SCHEMAS = _DATA / "schemas"
# The C++ that is built and run on the user's machine.
NATIVE = _PACKAGE / "native"
ACL = NATIVE / "acl"
COMMON = NATIVE / "common"
EMULATOR = NATIVE / "emulator"
RUNTIME = NATIVE / "aicpu" / "runtime"
STANDIN = NATIVE / "cann"
# The toolkit has all of these on the include path of an operator's host code.
HOST_INCLUDES = (
    *(STANDIN / "ascendc" / name for name in ("", "exe_graph", "tiling", "op_common", "op_common/op_host")),
    STANDIN / "graph",
)
KERNEL_INCLUDES = (EMULATOR / "api", STANDIN / "ascendc", STANDIN / "ascendc/op_common", STANDIN / "graph")
CLIENT = _PACKAGE / "host" / "calls" / "client.py"


def cache_dir() -> Path:
    """The folder for everything that can be rebuilt. It may not exist yet."""
    if chosen := os.environ.get("MSOPGEN_CACHE"):
        return Path(chosen).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("msopgen").absolute()
