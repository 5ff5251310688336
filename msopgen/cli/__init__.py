"""The command line: one module per command, which parses options, calls `project` and prints."""

from __future__ import annotations

import sys

from msopgen.diagnostics import MsopgenError


def main(arguments: list[str] | None = None) -> None:
    from msopgen.cli.app import app
    from msopgen.cli.output import print_diagnostics

    try:
        app(arguments, prog_name="msopgen")
    except MsopgenError as error:
        print_diagnostics(error.diagnostics)
        sys.exit(1)
