"""The walkthroughs that need no framework, followed as a reader would."""

import pytest

from tests.support.walkthroughs import follow


@pytest.mark.slow
def test_debugging(tmp_path):
    follow("debugging", tmp_path)


@pytest.mark.slow
def test_tuning(tmp_path):
    follow("tuning", tmp_path)
