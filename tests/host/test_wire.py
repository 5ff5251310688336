"""Each message's fields are stated once, in Python."""

import pytest

from msopgen.locations import NATIVE
from tests.host.wire_headers import HEADERS, header


@pytest.mark.parametrize(("package", "path", "namespace"), HEADERS)
def test_the_generated_headers_are_current(package, path, namespace):
    assert (NATIVE / path).read_text() == header(package, namespace), "run `python -m tests.host.wire_headers`"
