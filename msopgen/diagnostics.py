"""A problem is a value with a code, a place and a remedy. Printing it is the command line's job."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import NamedTuple


class Code(Enum):
    """Base of the per-layer code tables. A member's name is its stable code, and its value explains it."""

    @property
    def slug(self) -> str:
        return self.name.lower().replace("_", "-")


def all_codes() -> list[Code]:
    """Only modules with a table are imported, since others need packages that may be absent."""
    package = Path(__file__).parent
    for path in package.rglob("*.py"):
        if "_data" not in path.relative_to(package).parts and "(Code):" in path.read_text(encoding="utf-8"):
            import_module(".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"))
    tables = (table for table in Code.__subclasses__() if table.__module__.startswith("msopgen."))
    return sorted((code for table in tables for code in table), key=lambda code: code.slug)


class Severity(Enum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Place(NamedTuple):
    """A file, and in it a line and column (from 1) or a sheet and cell."""

    file: str
    line: int | None = None
    column: int | None = None
    sheet: str | None = None
    cell: str | None = None

    def __str__(self) -> str:
        within = "!".join(part for part in (self.sheet, self.cell) if part)
        return ":".join(str(part) for part in (self.file, within, self.line, self.column) if part)


@dataclass(frozen=True)
class Diagnostic:
    severity: Severity
    code: Code
    message: str
    place: Place | None = None
    help: str | None = None
    # The one operator that this concerns, so that `-op` and `--keep-going` can set it aside.
    operator: str | None = None
    port: str | None = None  # the tensor that a kernel's finding is about
    stops: bool = False  # the kernel could not go on after it
    accepted: bool = False  # by a waiver, which has made it a note
    subject: str = ""  # the end of the message, if the rest may be said of other subjects too

    def __str__(self) -> str:
        prefix = f"{self.place}: " if self.place else ""
        remedy = f"\n  help: {self.help}" if self.help else ""
        accepted = "accepted: " if self.accepted else ""
        return f"{prefix}{self.severity.value}[{self.code.slug}]: {accepted}{self.message}{remedy}"


class MsopgenError(Exception):
    """Anything the user can put right. `diagnostics` holds the errors and the warnings found with them."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class UsageError(MsopgenError):
    """The options are wrong, whatever the files hold."""


class KernelWarning(UserWarning):
    """A kernel ran to its end, but did something doubtful on the way."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__("\n".join(map(str, self.diagnostics)))


def failure(code: Code, message: str, place: Place | None = None, help: str | None = None) -> MsopgenError:
    """An exception for one error after which nothing more can be learned."""
    return MsopgenError([Diagnostic(Severity.ERROR, code, message, place, help)])


@dataclass
class Report:
    """Collects the independent problems of one run."""

    diagnostics: list[Diagnostic] = field(default_factory=list)
    operator: str | None = None

    def error(self, code: Code, message: str, place: Place | None = None, help: str | None = None) -> None:
        self.diagnostics.append(Diagnostic(Severity.ERROR, code, message, place, help, self.operator))

    def warning(self, code: Code, message: str, place: Place | None = None, help: str | None = None) -> None:
        self.diagnostics.append(Diagnostic(Severity.WARNING, code, message, place, help, self.operator))

    def note(self, code: Code, message: str, place: Place | None = None, help: str | None = None) -> None:
        self.diagnostics.append(Diagnostic(Severity.NOTE, code, message, place, help, self.operator))

    def extend(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics.extend(diagnostics)

    @property
    def errors(self) -> list[Diagnostic]:
        return [item for item in self.diagnostics if item.severity is Severity.ERROR]

    @property
    def failed(self) -> bool:
        return any(item.severity is Severity.ERROR for item in self.diagnostics)

    def raise_if_failed(self) -> None:
        if self.failed:
            raise MsopgenError(self.diagnostics)


def said_once(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Without repeats, and with those that differ only in their subjects joined."""
    subjects: dict[Diagnostic, list[str]] = {}
    for item in dict.fromkeys(diagnostics):
        statement = item.message.removesuffix(item.subject)
        common = replace(item, message=statement, operator=None, subject="") if item.subject else item
        subjects.setdefault(common, []).append(item.subject)
    return [replace(item, message=item.message + ", ".join(own)) for item, own in subjects.items()]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def correction(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    """A remedy that names the nearest choice, if one is near enough."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower()[:100], by_lower, n=1, cutoff=likeness)
    return f"did you mean `{by_lower[close[0]]}`?" if close else None


def did_you_mean(word: str, choices: Iterable[str], shown: int = 12) -> str:
    """A remedy that names the nearest choice, or else lists the first few."""
    distinct = list({choice.lower(): choice for choice in choices}.values())
    if not distinct:
        return "there is nothing to choose from"
    listed = ", ".join(f"`{choice}`" for choice in distinct[:shown])
    return correction(word, distinct) or f"choose from {listed}{', …' if len(distinct) > shown else ''}"
