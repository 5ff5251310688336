"""Tell a slip of the keyboard from another word."""

from __future__ import annotations

from collections.abc import Iterable

_LIKENESS = 0.75  # `tpye` is `type`, but `soc` is not `doc`


def typo_help(word: str, choices: Iterable[str]) -> str | None:
    """A remedy only if the word is almost one of the choices, which `did_you_mean` does not require."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower()[:100], by_lower, n=1, cutoff=_LIKENESS)
    return f"did you mean `{by_lower[close[0]]}`?" if close else None


def choices_help(choices: Iterable[str]) -> str:
    return f"those that count here are {', '.join(f'`{choice}`' for choice in choices)}"
