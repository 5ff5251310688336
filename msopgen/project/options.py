"""The options of `gen`, from the words that users type to the settings and entries that follow from them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import Enum
from typing import NamedTuple, TypeVar

from msopgen.diagnostics import Diagnostic, Report, UsageError, did_you_mean, failure
from msopgen.model.chips import parse_units
from msopgen.model.naming import Naming
from msopgen.model.operator import Operator
from msopgen.model.settings import AICPU, VENDOR_NAME, Binding, Entry, Framework, Layout, Settings, Unit
from msopgen.project.codes import ProjectCode
from msopgen.project.reading import SETTINGS_FILE
from msopgen.workspace.changes import OnConflict
from msopgen.workspace.tree import Tree

Words = str | Sequence[str] | None  # a comma list, or its items

_Choice = TypeVar("_Choice", bound=Enum)
_Item = TypeVar("_Item")
_ALIASES = {"tensorflow": "tf"}


class Language(Enum):
    PY = "py"
    CPP = "cpp"


class Build(Enum):
    """The values of `--layout`."""

    ASC = "asc"
    OPBUILD = "opbuild"


_LAYOUT_OF = {Language.PY: Layout.CLASSIC, Language.CPP: Layout.ASCENDC}


class Options(NamedTuple):
    """An empty value was left out, and comes from the project or from the defaults."""

    frameworks: tuple[Framework, ...] = ()
    units: tuple[Unit, ...] = ()
    language: Language | None = None
    build: Build | None = None
    naming: Naming | None = None
    vendor: str | None = None
    bindings: tuple[Binding, ...] = ()
    templates: str | None = None
    gradient: bool = False
    notes: tuple[Diagnostic, ...] = ()

    @classmethod
    def parse(
        cls,
        *,
        framework: Words = None,
        compute_unit: Words = None,
        language: str | None = None,
        layout: str | None = None,
        naming: str | None = None,
        vendor: str | None = None,
        bind: Words = None,
        templates: str | os.PathLike[str] | None = None,
    ) -> Options:
        report = Report()
        frameworks = split(framework)
        if any(word.lower() in ("ms", "mindspore") for word in frameworks):
            remedy = "for AI CPU or Ascend C sources with no plugin, use `-f aclnn`"
            report.error(ProjectCode.NOT_OFFERED, "MindSpore projects are not offered", help=remedy)
            frameworks = []
        if vendor is not None and not VENDOR_NAME.fullmatch(vendor):
            remedy = "use letters, digits and `_`, starting with a letter"
            report.error(ProjectCode.BAD_OPTION, f"`{vendor}` cannot be a vendor's name", help=remedy)
        options = cls(
            frameworks=_choices(Framework, "-f", frameworks, report),
            units=() if compute_unit is None else parse_units(",".join(split(compute_unit)), report),
            language=_choice(Language, "-lan", language, report),
            build=_choice(Build, "--layout", layout, report),
            naming=_choice(Naming, "--naming", naming, report),
            vendor=vendor,
            bindings=_choices(Binding, "--bind", split(bind), report),
            templates=None if templates is None else os.path.realpath(templates),
        )
        if options.build and options.language is Language.PY:
            report.error(ProjectCode.BAD_OPTION, "`--layout` is for Ascend C", help="leave it out, or give `-lan cpp`")
        elif options.build:
            options = options._replace(language=Language.CPP)
        if report.failed:
            raise UsageError(report.diagnostics)
        return options._replace(notes=tuple(report.diagnostics))

    def new_settings(self, tree: Tree, operators: Sequence[Operator], report: Report) -> Settings:
        layout = self._new_layout(operators, report)
        return Settings(
            vendor=self.vendor or Settings.vendor,
            naming=self.naming or (Naming.TOOLKIT if layout is Layout.ASCENDC else Naming.MANUAL),
            layout=layout,
            frameworks=self.frameworks or Settings.frameworks,
            units=self.units or Settings.units,
            bindings=self.bindings,
            templates=self._templates(tree),
            opbuild=layout is Layout.ASCENDC and self._wants_opbuild(report),
        )

    def settings_after(self, settings: Settings, tree: Tree, operators: Sequence[Operator], report: Report) -> Settings:
        """An append can add bindings and overrides. What would rename the other operators' files is `update`'s job."""
        naming = self.naming.value if self.naming else None
        for key, given, stored in (("naming", naming, settings.naming.value), ("vendor", self.vendor, settings.vendor)):
            if given not in (None, stored):
                remedy = f"leave out `--{key}`"
                if not settings.adopted:
                    remedy += f", or change `{key}` in {SETTINGS_FILE} and run `msopgen update`"
                message = f"the project's {key} is `{stored}`, not `{given}`"
                report.error(ProjectCode.SETTINGS_DIFFER, message, tree.place(""), remedy)
        if self.build and settings.layout is Layout.ASCENDC:
            self._check_build(settings, tree, report)
        units = settings.units or self.units
        if not units:
            raise bad_usage("the project's files name no chip", "give one, as in `-c ai_core-ascend910b4`")
        self._check_language(self.units or units, settings.layout, operators, report)
        return replace(
            settings,
            units=units,
            bindings=_union(settings.bindings, self.bindings),
            templates=self._templates(tree) or settings.templates,
        )

    def entry(self, op: Operator, settings: Settings, current: Entry | None) -> Entry:
        """For an operator that the project has, the frameworks and units that are given extend its own."""
        if current is None:
            return Entry(op, self.frameworks or settings.frameworks, self.units or settings.units)
        return Entry(op, _union(current.frameworks, self.frameworks), _union(current.units, self.units))

    def _templates(self, tree: Tree) -> str | None:
        return self.templates and os.path.relpath(self.templates, tree.root)

    def _wants_opbuild(self, report: Report) -> bool:
        if self.build:
            return self.build is Build.OPBUILD
        from msopgen.project.toolkit_build import needs_opbuild

        return needs_opbuild(report)

    def _check_build(self, settings: Settings, tree: Tree, report: Report) -> None:
        if settings.adopted:
            report.note(ProjectCode.NO_EFFECT, "`--layout` changes nothing in a project that has its own build")
        elif self.build and self.build is not (stored := Build.OPBUILD if settings.opbuild else Build.ASC):
            remedy = f"leave it out, or write `layout: {self.build.value}` in {SETTINGS_FILE} and run `msopgen update`"
            report.error(
                ProjectCode.SETTINGS_DIFFER, f"the project's layout is `{stored.value}`", tree.place(""), remedy
            )

    def _new_layout(self, operators: Sequence[Operator], report: Report) -> Layout:
        if not self._language_matters(self.units, report):
            return Layout.CLASSIC
        stated = {Language(op.language): op.name for op in operators if op.language}
        if not self.language and len(stated) > 1:
            message = (
                f"`{stated[Language.CPP]}` asks for Ascend C and `{stated[Language.PY]}` for TBE, "
                "and both in one project is not offered"
            )
            raise failure(ProjectCode.NOT_OFFERED, message, help="choose one for all with `-lan cpp` or `-lan py`")
        if not self.language and Language.CPP in stated:
            message = f"`{stated[Language.CPP]}` has `language: cpp`, so this is Ascend C; the vendor's tool writes TBE"
            report.note(ProjectCode.ASSUMED, message, help="for TBE, give `-lan py`")
        return _LAYOUT_OF[self.language or next(iter(stated), Language.PY)]

    def _check_language(self, units: Iterable[Unit], layout: Layout, ops: Sequence[Operator], report: Report) -> None:
        if layout is Layout.CLASSIC and not self._language_matters(units, report):
            return
        has, other = ("Ascend C", "TBE") if layout is Layout.ASCENDC else ("AI CPU and TBE", "Ascend C")
        if self.language and _LAYOUT_OF[self.language] is not layout:
            message = f"this project is for {has}, and adding {other} to it is not offered"
            report.error(ProjectCode.NOT_OFFERED, message, help="generate into another folder, or leave out `-lan`")
        elif not self.language:
            for op in (op for op in ops if op.language and _LAYOUT_OF[Language(op.language)] is not layout):
                message = f"`{op.name}` asks for {other}, but follows this project, which is for {has}"
                report.note(
                    ProjectCode.SETTINGS_DIFFER, message, op.place, f"for {other}, generate into another folder"
                )

    def _language_matters(self, units: Iterable[Unit], report: Report) -> bool:
        matters = any(unit != AICPU for unit in units)
        if not matters and self.language is Language.CPP:
            report.note(
                ProjectCode.NO_EFFECT,
                "`-lan cpp` and `--layout` choose Ascend C for AI Core, and change nothing for AI CPU",
            )
        return matters


def conflict_choice(word: str) -> OnConflict:
    report = Report()
    if choice := _choice(OnConflict, "--on-conflict", word, report):
        return choice
    raise UsageError(report.diagnostics)


def bad_usage(message: str, remedy: str) -> UsageError:
    return UsageError(failure(ProjectCode.BAD_OPTION, message, help=remedy).diagnostics)


def split(words: Words) -> list[str]:
    items = [words] if isinstance(words, str) else words or []
    return [word for item in items for word in map(str.strip, re.split("[,，]", item)) if word]


def _choice(table: type[_Choice], flag: str, word: str | None, report: Report) -> _Choice | None:
    if word is None:
        return None
    try:
        return table(_ALIASES.get(word.strip().lower(), word.strip().lower()))
    except ValueError:
        remedy = did_you_mean(word, [member.value for member in table])
        report.error(ProjectCode.BAD_OPTION, f"`{flag}` does not take `{word}`", help=remedy)
        return None


def _choices(table: type[_Choice], flag: str, words: Iterable[str], report: Report) -> tuple[_Choice, ...]:
    return _union(filter(None, [_choice(table, flag, word, report) for word in words]))


def _union(*lists: Iterable[_Item]) -> tuple[_Item, ...]:
    return tuple(dict.fromkeys(item for items in lists for item in items))
