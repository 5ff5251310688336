"""The table of commands. A command's module imports its machinery only when it runs."""

from __future__ import annotations

import typer

from msopgen.cli import check, compile, convert, gen, new, remove, test, update

app = typer.Typer(
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _root() -> None:
    """Generate CANN operator projects, keep them in step with their definitions, and run the kernels with no NPU."""


for _module in (gen, update, remove, check, convert, new, compile, test):
    app.command(_module.__name__.rpartition(".")[2])(_module.command)
