"""From files to the model. Bad input gives diagnostics, never an exception."""

from msopgen.readers.codes import ReadCode
from msopgen.readers.definitions import EXTENSIONS, Reading, parse_defines, read_definitions
from msopgen.readers.project_files import entry_from_text, read_entry, read_settings, settings_from_text

__all__ = [
    "EXTENSIONS",
    "ReadCode",
    "Reading",
    "entry_from_text",
    "parse_defines",
    "read_definitions",
    "read_entry",
    "read_settings",
    "settings_from_text",
]
