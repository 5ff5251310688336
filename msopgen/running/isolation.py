"""How kernels run under test. It travels in the environment, so that plain `pytest` and its workers can have it too."""

from __future__ import annotations

import os

from msopgen.host.backend import Conditions
from msopgen.host.compiler import Variant
from msopgen.host.errors import HostCode, host_error

DEFAULT_TIMEOUT = 60.0
_ISOLATE, _SANITIZE, _ARCH, _TIMEOUT = "MSOPGEN_ISOLATE", "MSOPGEN_SANITIZE", "MSOPGEN_ARCH", "MSOPGEN_TIMEOUT"


def environment(sanitize: bool, arch: str | None, timeout: float | None) -> dict[str, str]:
    """What is not stated is left to the variables that the user has set."""
    stated = {_ISOLATE: "1", _SANITIZE: "1" if sanitize else "", _ARCH: arch, _TIMEOUT: timeout and str(timeout)}
    return {name: value for name, value in stated.items() if value}


def chosen_isolation() -> Conditions:
    try:
        timeout = float(os.environ.get(_TIMEOUT) or DEFAULT_TIMEOUT)
    except ValueError:
        timeout = 0
    if not 0 < timeout < 1e6:
        raise host_error(HostCode.BAD_ARGUMENT, f"{_TIMEOUT} is not a usable time", "give it in seconds, as in `60`")
    return Conditions(Variant.for_tests(_is_set(_SANITIZE), os.environ.get(_ARCH)), timeout)


def isolation_from_environment() -> Conditions | None:
    """Under `msopgen test`, the user's own tests get it from `msopgen.load` too."""
    return chosen_isolation() if _is_set(_ISOLATE) else None


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "") not in ("", "0")
