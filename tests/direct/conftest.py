from pathlib import Path

import pytest

from msopgen.host.backend import Conditions
from msopgen.running.programs import EmulatedMachine

PROGRAMS = Path(__file__).with_name("programs")


def machine(project=None, **conditions):
    return EmulatedMachine(Conditions(**conditions), lambda finding: None, project)


def marked(path, name):
    """The line that ends in this comment."""
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if line.endswith(f"// {name}"))


@pytest.fixture(scope="session")
def host_program():
    return machine().build([PROGRAMS / "host.asc"], [])
