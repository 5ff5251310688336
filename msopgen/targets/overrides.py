"""The names in a folder of template overrides. One that replaces nothing is an error, since it would be ignored."""

from __future__ import annotations

from pathlib import Path

from msopgen.diagnostics import Place, Report, did_you_mean
from msopgen.locations import TEMPLATES
from msopgen.syntax.text import decode
from msopgen.targets.render import TemplateCode

# Released names of templates that have moved, for `msopgen update` to rename an override. Add a row only where the
# old text still serves under the new name. A template that is gone, or whose job has changed, needs none.
MOVED = {
    "ascendc/build.sh": "ascendc/build.sh.j2",
    "onnx_plugin/onnx_node.h": "onnx_plugin/onnx_node.h.j2",
}


def template_names(folder: Path) -> list[str]:
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and not path.name.endswith("~"))
    return sorted(
        name.as_posix() for name in names if not any(part.startswith((".", "__pycache__")) for part in name.parts)
    )


def check_overrides(folder: Path, report: Report) -> list[str]:
    """Returns the built-in templates that are replaced. Other files may serve them, as Jinja's includes or macros."""
    names, built_in = template_names(folder), template_names(TEMPLATES)
    texts = "".join(decode((folder / name).read_bytes())[0] for name in names if name.endswith(".j2"))
    for name in (name for name in names if name not in built_in):
        place = Place(str(folder / name))
        if name in MOVED:
            remedy = "rename the file; `msopgen update` does that if the folder is in the project"
            if MOVED[name] in names:
                remedy = "the folder has both: delete the one that you do not want"
            report.error(TemplateCode.UNKNOWN_OVERRIDE, f"this template is now `{MOVED[name]}`", place, remedy)
        elif not (f'"{name}"' in texts or f"'{name}'" in texts or name.upper().startswith(("README", "LICENSE"))):
            message = "no built-in template has this name, so the file is never used"
            report.error(TemplateCode.UNKNOWN_OVERRIDE, message, place, _remedy(name, built_in))
    return [name for name in names if name in built_in]


def _remedy(name: str, built_in: list[str]) -> str:
    beside = [each for each in built_in if Path(each).parent == Path(name).parent]
    elsewhere = [each for each in built_in if Path(each).name == Path(name).name]
    nearest = did_you_mean(name, beside or elsewhere or built_in)
    return f"{nearest}{'' if nearest.endswith('?') else '.'} If it is no override any more, move it out of the folder"
