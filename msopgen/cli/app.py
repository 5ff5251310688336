"""The table of commands. A command's module imports its machinery only when it runs."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import msopgen
from msopgen.diagnostics import failure

COMMANDS = ("scan", "gen", "update", "remove", "check", "convert", "new", "compile", "test", "run", "bench", "editor")


class _Command(TyperCommand):
    """Catches mistyped single-dash flags, or `-framework` would be read as `-f ramework`, and `-outdir` as `-o`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # How many arguments follow `--`, which the parser drops.
        ctx.meta["trailing"] = len(args) - args.index("--") - 1 if "--" in args else 0
        flags = {flag: param for param in self.get_params(ctx) for flag in param.opts if flag.startswith("-")}
        valued = {flag for flag, param in flags.items() if not getattr(param, "is_flag", False)}
        words = iter(() if ctx.resilient_parsing or ctx.ignore_unknown_options else args)
        for word in words:
            flag = word.partition("=")[0]
            if word == "--":
                break
            if word in valued:
                next(words, None)
            # `-f=tf`, whose value is not `=tf`, and `check --templates=DIR`, where DIR is an argument.
            elif (len(flag) == 2 and flag in valued) or flag == "--templates":
                args = [part for arg in args for part in (word.split("=", 1) if arg is word else [arg])]
            elif flag not in flags and flag[1:2].isalpha() and flag.startswith("-") and not flag.startswith("--"):
                # A value may follow a one-letter flag directly, as in `-m1` and `-DNAME`.
                attached = flag[:2] in flags
                if meant := _nearest(flag, list(flags), 0.8 if attached else 0.5):
                    spellings = dict.fromkeys(" or ".join(flags[each].opts) for each in meant)
                    ctx.fail(f"No such option: {flag}. Did you mean {', or '.join(spellings)}?")
                if not attached:
                    ctx.fail(f"No such option: {flag}")
        return super().parse_args(ctx, _repeat_input(args) if getattr(flags.get("-i"), "multiple", False) else args)

    def get_usage(self, ctx: Any) -> str:
        """Heads a usage error. `[OPTIONS]` does not say how a command takes its project, and its first example does."""
        example = (self.help or "").partition(f"  msopgen {self.name} ")[2].partition("\n")[0]
        return f"{super().get_usage(ctx)}\nExample: {ctx.command_path} {example}"


def _repeat_input(args: list[str]) -> list[str]:
    """`-i a.json b.json`, which a shell makes of `-i *.json`, becomes `-i a.json -i b.json`."""
    repeated: list[str] = []
    for word in args:
        if repeated[-2:-1] in (["-i"], ["--input"]) and not word.startswith("-"):
            repeated.append("-i")
        repeated.append(word)
    return repeated


def _nearest(word: str, flags: list[str], cutoff: float) -> list[str]:
    from difflib import get_close_matches

    by_name = {flag.lstrip("-").replace("_", "-"): flag for flag in flags if len(flag) > 2}
    name = word.lstrip("-").replace("_", "-")
    begun = sorted(each for each in by_name if each.startswith(name) and not by_name[each].startswith("--"))
    return [by_name[each] for each in begun or get_close_matches(name, by_name, 1, cutoff)]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"msopgen {msopgen.__version__} (independent of the CANN toolkit; not Huawei's msopgen)")
        print(f"from {Path(msopgen.__file__).parent}, on Python {sys.version.split()[0]}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Generate CANN operator projects, keep them in step with their definitions, and run the kernels with no NPU.

    \b
    Example:
      msopgen gen -i add.json -f tf -c aicpu -out add_project
      msopgen test add_project
    """


def _sim() -> None:
    """Not offered."""
    from msopgen.project.codes import ProjectCode

    remedy = "the vendor's msopgen converts simulator dumps; to run AI CPU kernels here, use `msopgen test`"
    raise failure(ProjectCode.NOT_OFFERED, "`msopgen sim` is not offered", help=remedy)


def application(arguments: Sequence[str] = ()) -> typer.Typer:
    """The parser. If the arguments name a command, the others are not loaded."""
    named = [name for name in arguments[:1] if name in COMMANDS]
    app = typer.Typer(
        add_completion=not named,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    for name in named or COMMANDS:
        app.command(name, cls=_Command)(import_module(f"msopgen.cli.{name}").command)
    if not named:
        anything = {"ignore_unknown_options": True, "allow_extra_args": True}
        app.command("sim", hidden=True, add_help_option=False, context_settings=anything)(_sim)
    return app
