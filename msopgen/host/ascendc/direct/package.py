"""A project's operators as an installed package has them: an aclnn header for each, and `libcust_opapi.so`."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msopgen.host.ascendc.direct.toolkit import linking_flags
from msopgen.host.build.builder import Builder, Source
from msopgen.host.build.cache import Cache
from msopgen.locations import ACL
from msopgen.model.dtypes import FLOATS, DType
from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor
from msopgen.spelling import aclnn

_ATTRIBUTES = {
    AttrKind.INT: "int64_t",
    AttrKind.FLOAT: "double",
    AttrKind.BOOL: "bool",
    AttrKind.STRING: "char*",
    AttrKind.TYPE: "int64_t",
    AttrKind.LIST_FLOAT: "const aclFloatArray*",
    AttrKind.LIST_BOOL: "const aclBoolArray*",
}
_HEADER = '#pragma once\n#include "aclnn/acl_meta.h"\n\n{}'
_PLAN = """\
{declaration} {{
  const msopgen::acl::Argument msopgen_all[] = {{{names}}};
  return msopgen::acl::Plan(__func__, __builtin_return_address(0), "{op_type}", msopgen_all, {count},
                            workspaceSize, executor);
}}
"""
_EXECUTE = """\
{declaration} {{
  return msopgen::acl::Execute(__func__, __builtin_return_address(0), workspace, workspaceSize, executor, stream);
}}
"""


class Api(NamedTuple):
    """What decides an operator's aclnn functions."""

    op: Operator
    by_value: Sequence[str] = ()  # the inputs with ValueDepend
    reports_shapes: bool = False


def _type(api: Api, source: Tensor | Attribute, *, takes_values: bool) -> str:
    if isinstance(source, Attribute):
        return _ATTRIBUTES.get(source.kind, "const aclIntArray*")
    if takes_values and source.name in api.by_value:
        first = source.dtype_set[0]
        return f"const acl{'Bool' if first is DType.BOOL else 'Float' if first in FLOATS else 'Int'}Array*"
    is_changed = api.op.input(source.name) and api.op.output(source.name)
    const = "" if is_changed or (api.reports_shapes and not source.dynamic) else "const "
    return f"{const}aclTensor{'List' * source.dynamic}*"


def _functions(api: Api) -> dict[str, str]:
    """Each declaration, with its definition."""
    name, parameters = api.op.name, aclnn.parameters(api.op)
    start = f"MSOPGEN_C aclnnStatus aclnn{name}"
    declaration = f"{start}(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream)"
    functions = {declaration: _EXECUTE.format(declaration=declaration)}
    for entry in ("", "Tensor") if api.by_value else ("",):
        own = "".join(f"{_type(api, each.source, takes_values=not entry)} {each.name}, " for each in parameters)
        declaration = f"{start}{entry}GetWorkspaceSize({own}uint64_t* workspaceSize, aclOpExecutor** executor)"
        names = ", ".join(each.name for each in parameters)
        functions[declaration] = _PLAN.format(declaration=declaration, names=names, op_type=name, count=len(parameters))
    return functions


def installed(builder: Builder, library: Path, apis: Sequence[Api]) -> Path:
    """A vendor's folder. `library` is the ACL stand-in."""
    functions: Mapping[str, dict[str, str]] = {api.op.name: _functions(api) for api in apis}
    texts = {
        f"op_api/include/{aclnn.header(name)}": _HEADER.format("".join(f"{line};\n" for line in own))
        for name, own in functions.items()
    }
    definitions = "".join(text for own in functions.values() for text in own.values())
    source = builder.text("op_api.cc", f'#include "msopgen_aclnn.h"\n{definitions}')
    objects = builder.compile([Source(source, ("-std=c++17", "-fPIC", f"-I{ACL / 'include'}"))])
    built = builder.link("libcust_opapi.so", objects, ["-shared", *linking_flags(library)])
    folder, cache = builder.tree({**texts, "op_api/lib/built": str(built)}), Cache()
    if cache.read(path := folder / "op_api/lib" / built.name) is None:
        with cache.scratch() as scratch:
            cache.publish(Path(shutil.copy(built, scratch)), path)
    return folder
