"""The command line: one module per command, which parses options, calls `project` and prints."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys


def main(arguments: list[str] | None = None) -> None:
    """Always ends in `SystemExit`: 0 for success, 1 for bad input, 2 for bad usage, 130 after Ctrl-C."""
    if os.name != "posix":
        sys.exit("msopgen: error: this needs Linux or macOS; on Windows, run it in WSL")
    if arguments is None:
        # This is the whole process. Its objects live to the end, so collecting early and at exit would find nothing.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # names and texts need not fit the terminal's encoding
    try:
        try:
            _run(sys.argv[1:] if arguments is None else arguments)
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except MemoryError:
        sys.exit("msopgen: error: the memory ran out")
    except OSError as error:
        _abandon_output(error)
        sys.exit(1)


def _run(arguments: list[str]) -> None:
    # Imported here, where Ctrl-C is already handled: start-up is most of a run.
    from msopgen.cli.app import application
    from msopgen.cli.output import print_diagnostics, program
    from msopgen.diagnostics import MsopgenError, UsageError

    try:
        application(arguments)(arguments, prog_name=program())
    except MsopgenError as error:
        print_diagnostics(error.diagnostics)
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _abandon_output(error: OSError) -> None:
    """A closed pipe needs no message. Whatever is still buffered must not fail again when Python exits."""
    try:
        if not isinstance(error, BrokenPipeError):
            print(f"msopgen: error: {error}", file=sys.stderr, flush=True)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (OSError, ValueError):
        return
