"""What a target is: pure functions from operators to files."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from msopgen.diagnostics import Report
from msopgen.model.files import File
from msopgen.model.settings import Entry, Settings
from msopgen.targets.render import Renderer


@dataclass(frozen=True)
class Context:
    settings: Settings
    renderer: Renderer
    kernel_library: str = "libcust_aicpu_kernels.so"  # an adopted project's build may name it otherwise
    is_tuned: bool = False  # the operator's kernel has code of the user's that may read any field of the tiling data

    def file(self, path: str, template: str, *, executable: bool = False, **variables: object) -> File:
        """Render a template. It also sees `settings`."""
        return File(path, self.renderer.render(template, settings=self.settings, **variables), executable)


class Target(NamedTuple):
    """A back end, plugin or binding.

    `check` reports what the target cannot express; the others are called only for operators without errors.
    `files` gives one operator's own files. `shared` gives those that exist once per project while any operator uses
    the target. It sees the `summary` of each such operator by OpType, in sorted order, and never the operators
    themselves: summaries are stored, so that appending does not read the other definitions. A later
    version must go on accepting the summaries of an earlier one, and an append reads one record per distinct summary.
    """

    check: Callable[[Entry, Context, Report], None] = lambda entry, context, report: None
    files: Callable[[Entry, Context], Iterable[File]] = lambda entry, context: ()
    summary: Callable[[Entry, Context], str] = lambda entry, context: ""
    shared: Callable[[Mapping[str, str], Context], Iterable[File]] = lambda summaries, context: ()
