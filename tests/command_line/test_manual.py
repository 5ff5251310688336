import re
from pathlib import Path

import pytest
import typer

import msopgen
from msopgen.cli.app import COMMANDS, application

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_in_the_manual(command):
    parameters = typer.main.get_command(application()).commands[command].params
    flags = {flag for parameter in parameters for flag in parameter.opts if flag.startswith("-")}
    assert flags <= set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", PAGE.read_text("utf-8")))


def test_every_public_name_is_in_the_manual():
    assert set(msopgen.__all__) <= set(re.findall(r"`(\w+)", PAGE.read_text("utf-8")))
