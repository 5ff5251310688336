"""How kernels run under test. It travels in the environment, so that plain `pytest` and its workers can have it too."""

from __future__ import annotations

import os
from collections.abc import Mapping

from msopgen.host.backend import Conditions
from msopgen.host.build.compiler import Variant
from msopgen.host.errors import HostCode, host_error
from msopgen.waivers import Waiver

DEFAULT_TIMEOUT = 60.0


def environment(**options: str | float | bool | None) -> dict[str, str]:
    """Each option becomes `MSOPGEN_<NAME>`. What is not stated is left to the variables that the user has set."""
    stated = {name: value for name, value in (options | {"isolate": True}).items() if value}
    return {f"MSOPGEN_{name.upper()}": "1" if value is True else str(value) for name, value in stated.items()}


def chosen_isolation(stated: Mapping[str, str] | None = None) -> Conditions:
    """From the environment, with `stated` on top of it."""
    variables = {**os.environ, **(stated or {})}

    def is_set(name: str) -> bool:
        return variables.get(name, "") not in ("", "0")

    return Conditions(
        Variant.for_tests(is_set("MSOPGEN_SANITIZE"), variables.get("MSOPGEN_ARCH"), is_set("MSOPGEN_COVERAGE")),
        _positive(variables, "MSOPGEN_TIMEOUT", "give it in seconds, as in `60`") or DEFAULT_TIMEOUT,
        chip=variables.get("MSOPGEN_CHIP") or None,
        cores=int(_positive(variables, "MSOPGEN_CORES", "give a number of cores, as in `8`")) or None,
        device=is_set("MSOPGEN_DEVICE"),
        debug=is_set("MSOPGEN_DEBUG"),
        strict=True,
        allow=waivers_of(variables.get("MSOPGEN_ALLOW")),
    )


def waivers_of(stated: object) -> tuple[Waiver, ...]:
    """From `--allow` or `allow=`."""
    if not stated:
        return ()
    from msopgen.host.ascendc.verdicts import allowed

    return allowed(stated)


def isolation_from_environment() -> Conditions | None:
    """Under `msopgen test`, the user's own tests get it from `msopgen.load` too."""
    return None if os.environ.get("MSOPGEN_ISOLATE", "") in ("", "0") else chosen_isolation()


def _positive(variables: Mapping[str, str], name: str, remedy: str) -> float:
    """0 if it is not set."""
    if not variables.get(name):
        return 0
    try:
        number = float(variables[name])
    except ValueError:
        number = 0
    if not 0 < number < 1e6:
        raise host_error(HostCode.BAD_ARGUMENT, f"{name} is not a usable number", remedy)
    return number
