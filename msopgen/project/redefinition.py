"""Change `ops/*.yaml` or `msopgen.yaml` on the user's behalf, keeping what they wrote there."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import yaml

from msopgen.diagnostics import Report
from msopgen.model.operator import Operator
from msopgen.model.settings import Entry, Settings
from msopgen.project.codes import ProjectCode
from msopgen.project.pairing import unstated_pairing
from msopgen.project.reading import SETTINGS_FILE, Definition
from msopgen.readers import entry_from_text, settings_from_text
from msopgen.readers.attributes import ATTRIBUTE_KEYS
from msopgen.readers.operators import OPERATOR_KEYS
from msopgen.readers.project_files import SETTINGS_KEYS
from msopgen.readers.tensors import TENSOR_KEYS
from msopgen.readers.yaml_text import repaired
from msopgen.syntax.text import Source, decode
from msopgen.workspace.changes import Action, OnConflict
from msopgen.workspace.merge import merge
from msopgen.workspace.plan import Plan
from msopgen.workspace.yaml_merge import Clash, KeyPath, merge_documents, rewrite
from msopgen.writers import entry_yaml, settings_yaml

_CHOICES = (
    "make the two agree, or run again with `--on-conflict keep` (your value) or `take` (the new one, with a backup)"
)


def redefine(plan: Plan, settings: Settings, current: Definition, incoming: Entry, base: str) -> Entry:
    """Plan the file of an operator that a source defines anew, and return the definition that results.

    `base` is the text that the source gave last time. Definitions are merged key by key, since by lines a new dtype
    would conflict with a shape rule just below it.
    """
    name = str(plan.tree.shown(current.path))

    def parse(text: str, report: Report | None = None) -> Entry | None:
        return entry_from_text(text, name, settings, report or Report())

    previous = parse(base)
    clashes: list[Clash] = []
    ancestor = _document(previous.op, settings) if previous else {}
    mine, new = _document(current.entry.op, settings), _document(incoming.op, settings)
    document = merge_documents(ancestor, mine, new, clashes, prefer_new=plan.on_conflict is OnConflict.TAKE)
    if clashes and plan.on_conflict not in (OnConflict.KEEP, OnConflict.TAKE):
        for clash in clashes:
            plan.report.error(ProjectCode.DEFINITION_CONFLICT, str(clash), plan.tree.place(current.path), _CHOICES)
        return current.entry
    problems = Report()
    merged = parse(yaml.safe_dump(document, sort_keys=False), problems)
    if merged and (pairing := unstated_pairing(merged.op, current.entry.op, incoming.op)):
        problems.error(ProjectCode.DEFINITION_CONFLICT, pairing)
        merged = None
    if merged is None and plan.on_conflict not in (OnConflict.KEEP, OnConflict.TAKE):
        for problem in problems.errors:
            message = f"your edits do not fit the new definition: {problem.message}"
            plan.report.error(ProjectCode.DEFINITION_CONFLICT, message, plan.tree.place(current.path), _CHOICES)
        return current.entry
    fallback = incoming if plan.on_conflict is OnConflict.TAKE else current.entry
    op = (merged or fallback).op
    # Where the operator is the source's own, so are the places in messages about it.
    entry = incoming if op == incoming.op else replace(incoming, op=op)
    if entry != current.entry:
        overruled = plan.on_conflict is OnConflict.TAKE and bool(clashes or merged is None)
        before, after = entry_yaml(current.entry, settings), entry_yaml(entry, settings)
        text = _edit(plan, current.path, before, after, lambda text: parse(text) == entry, _meaning)
        action = Action.REPLACED if overruled else _action(text, entry_yaml(incoming, settings))
        plan.rewrite(current.path, text := text or after, action)
        if entry is not incoming:
            return parse(text) or entry
    elif entry is not incoming:
        return current.entry
    return entry


def change_settings(plan: Plan, before: Settings, after: Settings) -> None:
    def is_right(text: str) -> bool:
        return settings_from_text(text, SETTINGS_FILE, Report()) == after

    old, new = settings_yaml(before), settings_yaml(after)
    text = _edit(plan, SETTINGS_FILE, old, new, is_right, lambda _, key: SETTINGS_KEYS.meaning(key))
    plan.rewrite(SETTINGS_FILE, text or new, _action(text, new))


def _document(op: Operator, settings: Settings) -> object:
    """The operator alone, with every spelling settled, so that `fp16` for `float16` is no difference."""
    return yaml.safe_load(entry_yaml(Entry(op, settings.frameworks, settings.units), settings))


def _meaning(path: KeyPath, key: str) -> str | None:
    if len(path) == 2 and path[0] in ("input_desc", "output_desc", "attr"):
        return (ATTRIBUTE_KEYS if path[0] == "attr" else TENSOR_KEYS).meaning(key)
    return key if path else OPERATOR_KEYS.meaning(key)


def _action(text: str | None, pure: str) -> Action:
    """A file that could not be edited is replaced, which saves a copy of it."""
    if text is None:
        return Action.REPLACED
    return Action.UPDATED if text == pure else Action.MERGED


def _edit(
    plan: Plan,
    path: str,
    before: str,
    after: str,
    is_right: Callable[[str], bool],
    meaning: Callable[[KeyPath, str], str | None],
) -> str | None:
    """The user's file, which means `before`, changed to mean `after`: by lines if possible, else by keys."""
    mine = repaired(Source(path, decode(plan.tree.read(path) or b"")[0])).text
    merged = merge(before, mine, after)
    if not merged.conflicts and is_right(merged.text):
        return merged.text
    text = rewrite(mine, before, after, meaning)
    return text if text and is_right(text) else None
