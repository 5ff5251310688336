"""Write docs/reference.md, and the tables of docs/commands.md, from the code:  python docs/make_reference.py"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import typer

from msopgen.cli.app import COMMANDS, application
from msopgen.diagnostics import all_codes as codes
from msopgen.host.calls.arrays import has_numpy_dtype, numpy_dtype
from msopgen.model.chips import SERIES, TBE_ONLY
from msopgen.model.dtypes import FORMATS, DType
from msopgen.readers.type_names import ALIASES, CLASSES
from msopgen.spelling import aicpu, ge

PAGE = Path(__file__).with_name("reference.md")
COMMANDS_PAGE = PAGE.with_name("commands.md")


def page() -> str:
    sections = [
        "# Dtypes, chips and diagnostics",
        "`python docs/make_reference.py` writes this page from the code, and a test fails when the two differ.",
        "## Dtypes",
        "Names ignore case. A dtype with no C++ type reaches a kernel [as bytes](kernels.md#dtypes).",
        _table(("Name", "Also written", "In CANN", "In an AI CPU kernel", "In NumPy"), map(_dtype, DType)),
        "## Type classes",
        _table(("Class", "Dtypes"), ((_code(name), _code(*(d.value for d in CLASSES[name]))) for name in CLASSES)),
        "## Formats",
        _code(*FORMATS),
        "## Chips",
        "`-c ai_core-<name>` takes a series or a chip, in any case. A final `*` stands for any model number.",
        _table(("Series", "Chips", "Targets"), map(_series, SERIES)),
        "## Diagnostics",
        "A code is stable, and appears in brackets after `error`, `warning` or `note`.",
        _table(("Code", "Meaning"), ((_code(code.slug), code.value) for code in codes())),
    ]
    return "\n\n".join(sections) + "\n"


def commands_page() -> str:
    """The page as it is, with each `<!-- NAME -->` filled in from that command's `--help`."""
    commands = typer.main.get_command(application()).commands
    jobs = ((f"[`{name}`](#{name})", commands[name].help.partition("\n")[0]) for name in COMMANDS)
    tables = {"commands": _table(("Command", "Job"), jobs)} | {name: _usage(commands[name]) for name in COMMANDS}
    text, filled = re.subn(
        r"(<!-- (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{tables[found[2]]}\n{found[3]}",
        COMMANDS_PAGE.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    assert filled == len(tables), "each command needs a section in commands.md"
    return text


def _usage(command: typer.core.TyperCommand) -> str:
    context = typer.Context(command)
    examples = "\n".join(re.findall(r"^ *(msopgen .*)", command.help, re.MULTILINE))
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    rows = ((_code(flag), _sentence(meaning)) for flag, meaning in records)
    return f"```sh\n{examples}\n```\n\n{_table(('Argument', 'Meaning'), rows)}"


def _sentence(meaning: str) -> str:
    """Without the parser's `x>=1`, and with nothing that Markdown would take for a tag or emphasis."""
    plain = re.sub(r" \[[^ ]*x[<>]=[^ ]*\]|; [^ ]*x[<>]=[^ \]]*", "", " ".join(meaning.split()))
    return re.sub(r"[<*]", r"\\\g<0>", plain)


def _dtype(dtype: DType) -> Sequence[str]:
    element = aicpu.element(dtype)
    in_kernel = "bytes" if element == aicpu.RAW else _code(element.removeprefix("msopgen::"))
    return (
        _code(dtype.value),
        _code(*(alias for alias, meaning in ALIASES.items() if meaning is dtype)),
        _code(ge.dtype(dtype)),
        in_kernel if dtype in aicpu.CODES else "refused",
        _code(numpy_dtype(dtype).name) if has_numpy_dtype(dtype) else "",
    )


def _series(name: str) -> Sequence[str]:
    return _code(name), ", ".join(SERIES[name]).replace("*", "\\*"), "TBE" if name in TBE_ONLY else "TBE, Ascend C"


def _code(*words: str) -> str:
    return ", ".join(f"`{word}`" for word in words)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {line} |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    COMMANDS_PAGE.write_text(commands_page(), encoding="utf-8")
