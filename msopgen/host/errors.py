"""What goes wrong on the host. Each exception is a MsopgenError, and also the built-in one that Python would raise."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from msopgen.diagnostics import Code, Diagnostic, MsopgenError, Place, Severity


class HostCode(Code):
    MISSING_PACKAGE = "A Python package that this job needs is not installed."
    MISSING_TOOL = "A compiler or emulator that this job needs is not installed."
    CACHE_UNUSABLE = "The build cache cannot be written."
    COMPILE_FAILED = "A kernel or binding does not compile or link."
    UNREADABLE_KERNEL = "A kernel's source or `.ini` cannot be read."
    NO_KERNEL = "The project has no AI CPU kernel of that name."
    NO_TESTS = "The project has no test file to run."
    NOTHING_COMPARED = "No test failed, but an operator that was to be tested had no result compared."
    STALE_PROJECT = "A definition has changed since its files were generated."
    BAD_ARGUMENT = "An operator was called with a missing, unknown or ill-typed argument."
    BAD_DTYPE = "An operator was called with dtypes that its definition does not list."
    BAD_SHAPE = "An operator was called with shapes that its shape rule refuses."
    KERNEL_FAILED = "A kernel returned an error."
    KERNEL_KEEPS_STATE = "A kernel gives other results when it has run before in the same process."
    OUTPUT_UNWRITTEN = "An AI CPU kernel never writes a part of an output."
    FAILS_ON_DEVICE = "CANN would refuse this call, or hand the kernel something else."
    KERNEL_CRASHED = "A kernel crashed, hung, or wrote outside its outputs."


class ArgumentError(MsopgenError, TypeError):
    pass


class ShapeError(MsopgenError, ValueError):
    pass


class DeviceLimitError(ShapeError):
    """The operator takes these shapes, but CANN cannot run it on them."""


class HostError(MsopgenError, RuntimeError):
    pass


class KernelRefusedError(HostError):
    """The kernel found its arguments wrong, as `Invalid` says."""


class KernelUnwrittenError(HostError):
    """The kernel is still the generated skeleton."""


class NameClashError(HostError):
    """Two sources of one library define the same name."""


class MissingPackageError(MsopgenError, ImportError):
    pass


class NoKernelError(MsopgenError, AttributeError):
    pass


_EXCEPTIONS: dict[Code, type[MsopgenError]] = {
    HostCode.MISSING_PACKAGE: MissingPackageError,
    HostCode.NO_KERNEL: NoKernelError,
    HostCode.BAD_ARGUMENT: ArgumentError,
    HostCode.BAD_DTYPE: ArgumentError,
    HostCode.BAD_SHAPE: ShapeError,
}


def host_error(
    code: Code,
    message: str,
    help: str | None = None,
    place: Place | None = None,
    exception: type[MsopgenError] | None = None,
) -> MsopgenError:
    exception = exception or _EXCEPTIONS.get(code, HostError)
    return exception([Diagnostic(Severity.ERROR, code, message, place, help)])


def has_code(error: MsopgenError, code: Code) -> bool:
    return any(diagnostic.code is code for diagnostic in error.diagnostics)


def require(module: str, extra: str) -> ModuleType:
    """Import a package that comes with one of msopgen's extras."""
    try:
        return import_module(module)
    except ImportError as error:
        message = f"this needs the Python package `{module}`, which cannot be imported: {error}"
        remedy = f"install msopgen with its `{extra}` extra, as in `pip install '.[{extra}]'`, or install `{module}`"
        raise host_error(HostCode.MISSING_PACKAGE, message, remedy) from error
