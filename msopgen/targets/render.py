"""Find and render templates. A name ending in `.j2` is Jinja2; any other file is copied as it is."""

from __future__ import annotations

import os
import traceback
from functools import cache, partial
from pathlib import Path

import jinja2

from msopgen.diagnostics import Code, Place, failure
from msopgen.locations import TEMPLATES, cache_dir
from msopgen.spelling import cpp
from msopgen.syntax.text import decode


class TemplateCode(Code):
    BAD_TEMPLATE = "A template override cannot be read, parsed or rendered."
    UNKNOWN_OVERRIDE = "A file among the template overrides has the name of no built-in template."


class Renderer:
    """`overrides` replaces the built-in templates file by file."""

    def __init__(self, overrides: Path | None = None) -> None:
        self.overrides = overrides
        self._environment = _built_in() if overrides is None else _environment([overrides, TEMPLATES])

    def render(self, name: str, /, **variables: object) -> str:
        try:
            if name.endswith(".j2"):
                return self._environment.get_template(name).render(variables)
            return _text(self.source(name))
        except Exception as error:
            # A fault in a built-in template is a bug here, but an override is the user's input.
            if self.overrides is None:
                raise
            remedy = "correct the override, or delete it to use the built-in template"
            raise failure(TemplateCode.BAD_TEMPLATE, str(error), self._place(name, error), remedy) from error

    def source(self, name: str) -> Path:
        return self.overrides / name if self.overrides and (self.overrides / name).is_file() else TEMPLATES / name

    def _place(self, name: str, error: Exception) -> Place:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(".j2")]
        return Place(frames[-1].filename, frames[-1].lineno) if frames else Place(str(self.source(name)))


class _OptionalCache(jinja2.FileSystemBytecodeCache):
    """Compiling templates costs more than rendering them, but a missing or damaged cache must not stop a run."""

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        try:
            super().load_bytecode(bucket)
        except Exception:
            bucket.reset()

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        try:
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)
        except OSError:
            return


@cache
def _built_in() -> jinja2.Environment:
    return _environment([TEMPLATES])


def _load(folders: list[Path], name: str) -> tuple[str, str, None] | None:
    paths = (folder.joinpath(*jinja2.loaders.split_template_path(name)) for folder in folders)
    return next(((_text(path), os.path.normpath(path), None) for path in paths if path.is_file()), None)


def _text(path: Path) -> str:
    if path.is_relative_to(TEMPLATES):  # no user has saved these
        return path.read_text("utf-8")
    text, style = decode(data := path.read_bytes())
    # An included part may end within a line.
    return text if data.endswith(style._replace(mark="", newline="\n").encode("\n")) else text.removesuffix("\n")


def _environment(folders: list[Path]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(partial(_load, folders)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        bytecode_cache=_OptionalCache(os.fspath(cache_dir() / f"templates-{jinja2.__version__}")),
    )
    environment.filters.update(cpp_string=cpp.string, cpp_comment=cpp.comment)
    return environment
