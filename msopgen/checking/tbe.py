"""A TBE `.ini`, and the Python function that it names."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import Attr, Declaration, Port, Signature
from msopgen.checking.files import Files
from msopgen.checking.ini import PortGroup, Section, Value, reject, require
from msopgen.checking.parsers import parse_python
from msopgen.diagnostics import Place, Report, counted, did_you_mean
from msopgen.model.dtypes import FORMATS, DType
from msopgen.model.operator import Presence
from msopgen.spelling import ge, tbe

_DTYPES = {tbe.dtype(dtype): dtype for dtype in DType} | {"float32": DType.FLOAT32}
_KINDS = {spelling: ge.attr_kind(kind) for kind, spelling in tbe.INI_TYPES.items()}
_PRESENCES = {presence.value: presence for presence in Presence}
_FORMAT_KEYS = ("format", "unknownshape_format")
_REFUSED = "so CANN would not load the operator"


def read(section: Section, report: Report) -> Signature:
    """Report what CANN would reject, and return the ports and attributes."""
    signature = Signature()
    ports = [port for port in section.ports() if not port.dynamic]
    for port in ports:
        signature.side(port.side).append(_port(section, port, report))
    lists = [value for port in ports for key, value in port.values.items() if key in ("dtype", *_FORMAT_KEYS)]
    check_columns([(f"`{value.key}`", len(value.items), value.place) for value in lists], report)
    if listed := section.get("attr.list"):
        signature.attrs = {name: _attr(section, name, listed, report) for name in listed.items if name}
    for value in (group["flag"] for group in section.groups.values() if "flag" in group):
        if value.text.lower() not in ("true", "false"):
            reject(value, "`true` or `false`", report, "which CANN cannot read as a flag")
    return signature


def check_columns(lists: Sequence[tuple[str, int, Place]], report: Report) -> None:
    """Each list is a label, a length and a place. The odd ones out are blamed."""
    for usual, _ in Counter(length for _, length, _ in lists).most_common(1):
        example = next(label for label, length, _ in lists if length == usual)
        for label, length, place in (item for item in lists if item[1] != usual):
            message = f"{label} has {counted(length, 'item')} and {example} has {usual}, {_REFUSED}"
            remedy = "position k of all the lists is one combination: repeat items until they are equally long"
            report.error(CheckCode.UNEQUAL_COLUMNS, message, place, remedy)


def _port(section: Section, port: PortGroup, report: Report) -> Port:
    name = require(section, f"{port.group}.name", "x", report, port.place)
    kind = require(section, f"{port.group}.paramType", "required", report, port.place)
    if kind and kind.text not in _PRESENCES:
        reject(kind, "`required`, `optional` or `dynamic`", report, _REFUSED)
    types, dtypes = port.values.get("dtype"), None
    if types and _are_known(types, names := [item.lower() for item in types.items], _DTYPES, report):
        dtypes = frozenset(_DTYPES[name] for name in names)
    for value in (port.values[key] for key in _FORMAT_KEYS if key in port.values):
        _are_known(value, value.items, FORMATS, report)
    presence = _PRESENCES.get(kind.text) if kind else None
    place = name.place if name else port.place
    return Port(port.position, name.text if name else "", presence, dtypes, place, types.place if types else place)


def _are_known(value: Value, items: list[str], known: Collection[str], report: Report) -> bool:
    unknown = dict.fromkeys(item for item in items if item not in known)
    for item in unknown:
        message = f"`{value.key}` has the unknown item `{item}`, {_REFUSED}"
        report.error(CheckCode.BAD_INI_VALUE, message, value.place, did_you_mean(item, known))
    return not unknown


def _attr(section: Section, name: str, listed: Value, report: Report) -> Attr:
    kind = require(section, f"attr_{name}.type", "int", report, listed.place)
    if kind and kind.text not in _KINDS:
        reject(kind, f"one of {', '.join(_KINDS)}", report, "so CANN would leave the attribute out of the call")
    if (presence := section.get(f"attr_{name}.paramType")) and presence.text not in ("required", "optional"):
        reject(presence, "`required` or `optional`", report, _REFUSED)
    return Attr(_KINDS.get(kind.text, ""), kind.place) if kind else Attr("", listed.place)


def _module_name(info: Declaration) -> str:
    return f"{info.kernel_file or _derived_name(info.op_type)}.py"


def find_module(info: Declaration, files: Files) -> str | None:
    paths = (f"{folder}/{_module_name(info)}" for folder in ("tbe/impl", "tbe/impl/dynamic"))
    return next(filter(files.texts.__contains__, paths), None)


def check_implementation(info: Declaration, files: Files, report: Report, *, generated: bool) -> None:
    path, function = find_module(info, files), info.kernel_function or _derived_name(info.op_type)
    if path is None:
        remedy = "`msopgen update --restore` brings a deleted one back" if generated else "write it"
        message = f"`{info.op_type}` has no TBE kernel: CANN looks for this file"
        place = files.place(f"tbe/impl/{_module_name(info)}")
        report.error(CheckCode.MISSING_DELIVERABLE, message, place, f"{remedy}; `opFile.value` can name another")
        return
    if path in files.unreadable or not (tree := parse_python(files, path, report)):
        return
    definitions = [node for node in _functions(tree) if node.name == function]
    if definitions and info.signature:
        _check_arguments(definitions[-1], info.signature, files.place(path, definitions[-1].lineno), report, generated)
    elif not {function, "*"} & set(_bound_names(tree)):
        message = f"CANN calls `{function}` for `{info.op_type}`, and this file has no such function"
        remedy = "rename the function, or name it in the `.ini` as `opInterface.value`"
        report.error(CheckCode.ENTRY_MISMATCH, message, files.place(path), remedy)
    registered = dict(_registered_computes(tree))
    if generated and registered and info.op_type not in registered:
        other, line = next(iter(registered.items()))
        message = f"the compute function is registered for `{other}`, but the operator is `{info.op_type}`"
        report.error(CheckCode.OP_TYPE_MISMATCH, message, files.place(path, line), f"write `{info.op_type}` here")


def _functions(parent: ast.AST) -> Iterator[ast.FunctionDef]:
    """Those that the module itself gets: not methods, and not those inside other functions."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.FunctionDef):
            yield node
        elif not isinstance(node, ast.ClassDef):
            yield from _functions(node)


def _check_arguments(
    function: ast.FunctionDef, signature: Signature, place: Place, report: Report, generated: bool
) -> None:
    passed = [*(port.name for port in signature.inputs + signature.outputs), *signature.attrs]
    names = [argument.arg for argument in function.args.posonlyargs + function.args.args]
    if "kernel_name" in names:
        fits = names.index("kernel_name") == len(passed)
    else:
        required = len(names) - len(function.args.defaults)
        fits = required <= len(passed) + 1 and (len(names) >= len(passed) or function.args.vararg is not None)
    if not fits:
        message = f"`{function.name}` takes ({', '.join(names)}), but CANN passes ({', '.join(passed)}, kernel_name)"
        remedy = "give it one parameter for each input, output and attribute of the `.ini`, in that order"
        report.error(CheckCode.ENTRY_MISMATCH, message, place, remedy)
    else:
        check_order(function.name, names, passed, place, report, generated=generated)


def check_order(
    function: str, names: Sequence[str], passed: Sequence[str], place: Place, report: Report, *, generated: bool
) -> None:
    """CANN passes arguments by position. Parameters may have any names, but not each other's."""
    given = names[: len(passed)]
    if sorted(given) == sorted(passed) and list(given) != list(passed):
        message = f"`{function}` takes ({', '.join(given)}), but CANN passes them as ({', '.join(passed)})"
        add = report.error if generated else report.warning
        add(CheckCode.ENTRY_MISMATCH, message, place, "put the parameters in that order")


def _bound_names(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.alias):
            yield node.asname or node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _registered_computes(tree: ast.Module) -> Iterator[tuple[object, int]]:
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args):
        called = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
        if called == "register_op_compute" and isinstance(call.args[0], ast.Constant):
            yield call.args[0].value, call.lineno


def _derived_name(op_type: str) -> str:
    """The graph compiler's own rule, which is neither of the naming schemes: `ABCDef` becomes `a_bc_def`."""
    name, in_capitals = op_type[:1], False
    for index, letter in enumerate(op_type[1:], 1):
        if letter.isupper() and (not in_capitals or re.match("[a-z]", op_type[index + 1 :])):
            name += "_"
        name += letter
        in_capitals = in_capitals if letter == "_" else not letter.islower()
    return name.lower()
