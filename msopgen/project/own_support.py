"""Which of the optional support headers the hand-written code of a project needs."""

from __future__ import annotations

from collections.abc import Iterator

from msopgen.diagnostics import failure
from msopgen.project.codes import ProjectCode
from msopgen.targets.support import PARTS, Part
from msopgen.workspace.state import State

_SOURCES = (".h", ".hpp", ".inc", ".cc", ".cpp", ".cxx")


class OwnCode:
    def __init__(self, state: State) -> None:
        self._state = state
        self._folders: dict[str, dict[str, str]] = {}

    def user_of(self, part: Part) -> str | None:
        """A source in which a line of the user's shows that it needs the part."""
        sources = (item for item in self._sources(part.folder).items() if "/msopgen/" not in item[0])
        suspects = (path for path, text in sources if "msopgen" in text and part.is_used_in(text))
        return next((path for path in suspects if part.is_used_in("\n".join(self._own_lines(part, path)))), None)

    def may_rely_on(self, part: Part) -> bool:
        """For a part that the project has. One that comes with another header is used without any sign."""
        watched = [path for path in self._sources(part.folder) if part.within or path in part.paths]
        return any(any(self._own_lines(part, path)) for path in watched) or bool(self.user_of(part))

    def _sources(self, folder: str) -> dict[str, str]:
        if folder not in self._folders:
            tree = self._state.tree
            self._folders[folder] = {path: tree.text(path) for path in tree.walk(folder) if path.endswith(_SOURCES)}
        return self._folders[folder]

    def _own_lines(self, part: Part, path: str) -> Iterator[str]:
        text, base = self._sources(part.folder)[path], self._state.base(path)
        if text != base and path not in self._state.kept:
            generated = set(base.split("\n"))
            yield from (line.partition("//")[0].strip() for line in text.split("\n") if line not in generated)


def require_support(state: State) -> None:
    """Before a build, whose own message would not tell where a header comes from."""
    tree, own = state.tree, OwnCode(state)
    for part in PARTS:
        if not tree.exists(f"{part.folder}/msopgen") or tree.exists(part.path):
            continue
        try:
            path = own.user_of(part)
        except OSError:
            return  # the build names the file that cannot be read
        if path:
            message = f"this uses {part.path}, which the project does not have"
            remedy = "run `msopgen update --restore`" if part.path in state.shared else "run `msopgen update`"
            raise failure(ProjectCode.MISSING_SUPPORT, message, tree.place(path), f"{remedy}, which adds it")
