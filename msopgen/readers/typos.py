"""Tell a slip of the keyboard from another word."""

from __future__ import annotations

from collections.abc import Iterable

from msopgen.diagnostics import correction

_LIKENESS = 0.75  # `tpye` is `type`, but `soc` is not `doc`


def typo_help(word: str, choices: Iterable[str]) -> str | None:
    """A remedy only if the word is almost one of the choices, which `did_you_mean` does not require."""
    return correction(word, choices, _LIKENESS)


def choices_help(choices: Iterable[str]) -> str:
    return f"those that count here are {', '.join(f'`{choice}`' for choice in choices)}"
