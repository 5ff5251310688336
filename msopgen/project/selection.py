"""Which operators of a definition file `gen` takes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Place, Report, did_you_mean, failure
from msopgen.model.operator import OnnxOrigin, Operator
from msopgen.model.settings import Framework
from msopgen.project.codes import ProjectCode
from msopgen.project.options import Words, split
from msopgen.readers import Reading, models, read_definitions

# Given the OpTypes of a file that has several, returns the one to generate, or None if it cannot tell.
Chooser = Callable[[Sequence[str]], str | None]

_NAMES_SHOWN = 50


def select(
    sources: Sequence[Path], defines: Mapping[str, str], choice: Words | Chooser, report: Report, runs_python: bool
) -> tuple[list[str], list[Operator]]:
    """The chosen OpTypes (all for None), and those among them that can be read. Problems in the others do not count.

    Naming several files chooses all their operators.
    """
    source = sources[0]
    words = [] if callable(choice) else split(choice)
    reading = read_definitions(sources, defines, words, runs_python)
    if Report([item for item in reading.diagnostics if item.operator is None]).failed:
        raise MsopgenError(reading.diagnostics)
    names = list(reading.names)
    if choice is not None and not words and len(names) > 1 and len(sources) == 1:
        answer = choice(names) if callable(choice) else None
        if not answer:
            raise _none_chosen(names, source)
        words = [answer]
    if words:
        names = list(dict.fromkeys(_named(word, reading, source) for word in words))
    chosen = set(names)
    report.extend(item for item in reading.diagnostics if item.operator is None or item.operator in chosen)
    return names, [op for op in reading.operators if op.name in chosen]


def frameworks_for(sources: Sequence[Path], operators: Sequence[Operator], *, append: bool) -> tuple[Framework, ...]:
    """The plugins where `-f` is left out: models need their own. Empty leaves the choice to the project."""
    of_models = tuple(dict.fromkeys(map(models.framework_of, sources)))
    if None not in of_models:
        return tuple(filter(None, of_models))
    from_onnx = any(op.origin.onnx != OnnxOrigin() for op in operators)
    return (Framework.TF, Framework.ONNX) if from_onnx and not append else ()


def _named(word: str, reading: Reading, source: Path) -> str:
    if name := reading.find(word):
        return name
    message = f"the file has no operator `{word}`"
    raise failure(ProjectCode.NO_SUCH_OPERATOR, message, Place(str(source)), did_you_mean(word, reading.names))


def _none_chosen(names: Sequence[str], source: Path) -> MsopgenError:
    listed = ", ".join(names[:_NAMES_SHOWN]) + (", …" if names[_NAMES_SHOWN:] else "")
    remedy = "choose with `-op TYPE`, or take every one with `--all`"
    message = f"the file has {len(names)} operators, and none was chosen: {listed}"
    return failure(ProjectCode.SEVERAL_OPERATORS, message, Place(str(source)), remedy)
