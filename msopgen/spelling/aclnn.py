"""The aclnn API, which the Ascend C build derives from an `OpDef`: its names, and the order of its parameters."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from msopgen.model.naming import Naming
from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor, Value
from msopgen.spelling import cpp

# The last parameters of the generated function, its variables, and what it uses from outside.
_TAKEN = """
workspaceSize executor timeStamp dfxId tilingId nnopExecutor executorSpace opType inputDesc outputDesc attrDesc
supportList socSupportList socSupportListLen socNameList socNameListLen strlen aclTensor aclTensorList aclIntArray
aclFloatArray aclBoolArray aclOpExecutor aclnnStatus kNnopbaseBool kNnopbaseFloat kNnopbaseInt kNnopbaseString
"""


class Parameter(NamedTuple):
    name: str
    source: Tensor | Attribute


def header(op_type: str) -> str:
    return f"aclnn_{Naming.TOOLKIT.stem(op_type)}.h"


def parameters(op: Operator) -> list[Parameter]:
    """Those of `aclnn<OpType>GetWorkspaceSize`, but for its last two. An output that overwrites an input has none."""
    found = [Parameter(_port(tensor, "Ref" if op.output(tensor.name) else ""), tensor) for tensor in op.inputs]
    for attr in op.attrs:
        nullable = not attr.required and (attr.kind.is_list or attr.kind is AttrKind.STRING)
        found.append(Parameter(_camel(attr.name) + ("Optional" if nullable else ""), attr))
    for tensor in (tensor for tensor in op.outputs if not op.input(tensor.name)):
        lone = "outOptional" if tensor.optional else "out"
        found.append(Parameter(lone if len(op.outputs) == 1 else _port(tensor, "Out"), tensor))
    return found


def is_taken(op: Operator, name: str) -> bool:
    """Whether the generated function, or C++, needs this name for something else."""
    copies = (f"tmp{index}" for index, attr in enumerate(op.attrs) if attr.kind is AttrKind.FLOAT)
    return cpp.is_keyword(name.strip()) or name.strip() in (*_TAKEN.split(), *copies)


def holds_default(value: Value | None) -> bool:
    """The generator pastes the default of a string or a list into C++ as it is."""
    if isinstance(value, tuple):
        return all(math.isfinite(item) for item in value if isinstance(item, float))
    return not isinstance(value, str) or set(value).isdisjoint('"\\\n\r')


def _port(tensor: Tensor, suffix: str) -> str:
    return _camel(tensor.name) + suffix + ("Optional" if tensor.optional else "")


def _camel(name: str) -> str:
    """The generator turns a final `_` into a byte that the compiler takes for a space."""
    return name[0].lower() + re.sub("_(.?)", lambda match: match[1].upper() or " ", name[1:])
