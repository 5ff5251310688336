"""`msopgen.load` for the frameworks. Each `loader` has `load(kernels, **options)`; this is what they share."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Collection, Iterable, Mapping
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from msopgen.diagnostics import Diagnostic, Report, did_you_mean
from msopgen.host.build.builder import Builder
from msopgen.host.errors import HostCode, host_error
from msopgen.locations import RUNTIME, TEMPLATES
from msopgen.model.files import unmarked
from msopgen.model.operator import Operator
from msopgen.model.settings import Binding, Entry
from msopgen.running.kernels import Kernels
from msopgen.targets import target

INCLUDES = (f"-I{RUNTIME}", f"-I{TEMPLATES / 'common'}")


class BindingSources:
    """A binding's files: the project's own if it has them, since users may edit them, or else a copy in the cache.

    A target leaves out an operator that its framework cannot run: `files` gives nothing, and `check` says why.
    """

    def __init__(
        self, kernels: Kernels, binding: Binding, builder: Builder, operators: Iterable[Operator] | None = None
    ) -> None:
        project, producer = kernels.project, target(f"{binding.value}_binding")
        prefix, context = f"bindings/{binding.value}/", project.context
        self._binding = binding
        self.op_types: list[str] = []
        self.left_out: dict[str, list[Diagnostic]] = {}
        texts, summaries = {}, {}
        for op in kernels.operators() if operators is None else operators:
            entry, report = Entry(op, project.settings.frameworks, project.settings.units), Report()
            producer.check(entry, context, report)
            if own := [] if report.failed else list(producer.files(entry, context)):
                self.op_types.append(op.name)
                texts.update({file.path: file.text for file in own})
                summaries[op.name] = producer.summary(entry, context)
            else:
                self.left_out[op.name] = report.diagnostics
        if not self.op_types:
            reasons = [str(item) for found in self.left_out.values() for item in found]
            message = "\n".join([f"the project has no operator that {binding.value} can run", *reasons])
            remedy = None if reasons else "a binding needs an AI CPU operator with a definition: use `gen -c aicpu`"
            raise host_error(HostCode.NO_KERNEL, message, remedy, project.tree.place(""))

        self.folder = project.root.absolute() / prefix
        if binding not in project.settings.bindings or not self.folder.is_dir():
            texts.update({file.path: file.text for file in producer.shared(dict(sorted(summaries.items())), context)})
            self.folder = builder.tree({path.removeprefix(prefix): text for path, text in texts.items()})

    def original(self, source: str, *headers: str) -> Path:
        """A source that is slow to compile. Projects that have not edited it share the template's object."""
        own, built_in = self.folder, TEMPLATES / f"{self._binding.value}_binding"
        unedited = all(
            (own / name).is_file() and unmarked((own / name).read_bytes()) == (built_in / name).read_bytes()
            for name in (source, *headers)
        )
        return (built_in if unedited else own) / source


def check_options(binding: Binding, options: Mapping[str, object], known: Collection[str] = ()) -> None:
    if unknown := next((name for name in options if name not in known), None):
        message = f"the {binding.value} backend has no option `{unknown}`"
        raise host_error(HostCode.BAD_ARGUMENT, message, did_you_mean(unknown, known) if known else None)


def import_package(folder: Path) -> ModuleType:
    """Under a name that follows from its path and content, so that an edited package is imported afresh."""
    digest = hashlib.sha256(bytes(folder))
    for path in sorted(folder.rglob("*.py")):
        digest.update(bytes(path) + path.read_bytes())
    name = f"_msopgen_binding_{digest.hexdigest()[:16]}"
    if name not in sys.modules:
        spec = spec_from_file_location(name, folder / "__init__.py")
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module_from_spec(spec)
        # Stored bytecode would litter the project, and hide an edit made within the same second.
        previous, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
        finally:
            sys.dont_write_bytecode = previous
    return sys.modules[name]
