"""Imports point down the list of layers, and never sideways."""

import ast
from pathlib import Path

import msopgen

PACKAGE = Path(msopgen.__file__).parent
LAYERS = [
    ["__init__", "__main__"],
    ["cli"],
    ["testing"],
    ["checking", "loading"],
    ["bindings"],
    ["running"],
    ["project", "timing"],
    ["readers", "writers", "targets", "workspace"],
    ["host"],
    ["formula"],
    ["spelling"],
    ["expr"],
    ["model"],
    ["waivers"],
    ["syntax"],
    ["diagnostics", "locations"],
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imported_names(source, package):
    """Also inside functions and `TYPE_CHECKING` blocks."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) - node.level + 1] if node.level else []
            yield from (".".join([*start, *filter(None, [node.module]), alias.name]) for alias in node.names)


def imported_layers(source, package):
    for top, _, rest in (name.partition(".") for name in imported_names(source, package)):
        if top == "msopgen" and rest != "__version__":
            yield layer if (layer := rest.partition(".")[0]) in DEPTH else "__init__"


def wrong_imports(path, source):
    own = Path(path.parts[0]).stem
    # What lies above `checking` may use the public API, like any other client.
    allowed = {own, "__init__"} if DEPTH[own] < DEPTH["checking"] else {own}
    layers = imported_layers(source, ["msopgen", *path.parts[:-1]])
    return [f"{path} imports {layer}" for layer in layers if layer not in allowed and DEPTH[layer] <= DEPTH[own]]


def test_imports_point_down():
    paths = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py") if "_data" not in path.parts]
    assert len(paths) > 50
    assert [wrong for path in paths for wrong in wrong_imports(path, (PACKAGE / path).read_text("utf-8"))] == []


def test_the_rule_catches_each_way_of_breaking_it():
    source = "import msopgen.cli.app\nfrom msopgen import load, model\ndef f():\n    from ..workspace import plan\n"
    found = wrong_imports(Path("readers/x.py"), source)
    assert [line.split()[-1] for line in found] == ["cli", "__init__", "workspace"]


def test_back_ends_do_not_import_each_other():
    back_ends = {"aicpu", "ascendc", "device", "graph"}
    for path in (PACKAGE / "host").rglob("*.py"):
        own = path.relative_to(PACKAGE / "host").parts[0]
        names = imported_names(path.read_text("utf-8"), ["msopgen", *path.relative_to(PACKAGE).parts[:-1]])
        reached = {name.split(".")[2] for name in names if name.startswith("msopgen.host.")}
        assert reached & back_ends <= {own}, path


def test_the_package_keeps_its_cpp_apart():
    cpp = [path for path in PACKAGE.rglob("*") if path.suffix in (".h", ".cc", ".inc")]
    assert cpp and {path.relative_to(PACKAGE).parts[0] for path in cpp} <= {"native", "_data"}


def test_cpp_keeps_to_the_line_length_of_the_python():
    long = [
        f"{path}:{number}"
        for path in (PACKAGE / "native").rglob("*")
        if path.suffix in (".h", ".cc", ".inc")
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        if len(line) > 120
    ]
    assert long == []
