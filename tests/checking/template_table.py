"""Rewrite the table in docs/templates.md from what the targets pass:  python -m tests.checking.template_table"""

from pathlib import Path

from msopgen.checking.matrix import Recorder, render_matrix
from msopgen.diagnostics import Report

PAGE = Path(__file__).parents[2] / "docs" / "templates.md"
HEADING = "## The templates\n"


def section():
    recorder, files = Recorder(None), {}
    for rendering in render_matrix(recorder, Report()):
        for file in rendering.files.values():
            files.setdefault(recorder.sources.get(file.text), file.path)
    jinja = sorted(name for name in recorder.variables if name.endswith(".j2"))
    lines = [HEADING, "Every Jinja template also gets `settings`. The examples are for an operator `Add`.\n"]
    lines += ["| Template | Example output | Variables |", "|---|---|---|"]
    lines += [f"| `{name}` | `{files[name]}` | {_listed(recorder.variables[name] - {'settings'})} |" for name in jinja]
    lines += ["\nThese are copied as they are, or included by another template:\n", "| Folder | Files |", "|---|---|"]
    copied = {}
    for name in sorted({part for each in recorder.variables for part in recorder.parts(each)} - set(jinja)):
        folder, _, rest = name.partition("/")
        copied.setdefault(folder, []).append(rest)
    lines += [f"| `{folder}/` | {_listed(names)} |" for folder, names in copied.items()]
    return "\n".join(lines) + "\n"


def _listed(names):
    return ", ".join(f"`{name}`" for name in sorted(names))


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text("utf-8").partition(HEADING)[0] + section(), "utf-8")
