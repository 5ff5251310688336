from tests.emulator import api_page


def test_the_page_is_current():
    page = api_page.PAGE.read_text(encoding="utf-8")
    assert "| `DataCopyPad` | any | same | no |" in page
    assert page == api_page.current(), "run `python -m tests.emulator.api_page`"
