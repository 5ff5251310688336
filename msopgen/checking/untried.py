"""What a passing check says nothing about: shapes that nobody stated, and operators that nothing tests."""

from __future__ import annotations

import re
from collections.abc import Iterable

from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import KERNEL_PARTS, Declaration
from msopgen.checking.files import Files
from msopgen.diagnostics import Report
from msopgen.model.naming import Naming
from msopgen.model.settings import Entry

_NAMES_SHOWN = 20


def check_shapes(entry: Entry, report: Report) -> None:
    op, remedy = entry.op, "write an `infer_shape` rule for it"
    for output in op.outputs:
        label = f"the shape of output `{output.name}` of `{op.name}`"
        if output.guessed:
            message = f"{label} is unknown, since its shape function was not translated, so `test` and `compile` fail"
            report.warning(CheckCode.UNSTATED_SHAPE, message, output.place, remedy)
        elif op.rule_of(output).unknown:
            if not entry.on_aicpu:  # whose target warns of it
                report.warning(CheckCode.UNSTATED_SHAPE, f"{label} is unknown", output.place, remedy)
        elif not output.rule and not op.input(output.name):
            report.note(CheckCode.UNSTATED_SHAPE, f"{label} is taken from its first input", output.place, remedy)


def note_untested(declarations: Iterable[Declaration], files: Files, report: Report) -> None:
    """A test names its operator by OpType, or calls it by its function's name."""
    texts = [files.texts[path] for path in files.below("tests", ".py")]
    texts += (files.tree.text(path) for path in files.tree.walk("tests") if path.endswith(".json"))  # msopst's cases
    words = {word for text in texts for word in re.findall(r"\w+", text)}
    kernels = {item.op_type for item in declarations if item.slot.part in KERNEL_PARTS}
    names = sorted(name for name in kernels if words.isdisjoint({name, *(naming.stem(name) for naming in Naming)}))
    if names:
        listed = ", ".join(f"`{name}`" for name in names[:_NAMES_SHOWN]) + (", …" if names[_NAMES_SHOWN:] else "")
        remedy = "`msopgen test` runs the tests of AI CPU and Ascend C kernels that are in tests/"
        report.note(CheckCode.NOT_CHECKED, f"nothing tests {listed}", files.place(""), remedy)
