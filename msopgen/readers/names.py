"""Names that CANN sees exactly as written, and that therefore cannot be adjusted."""

from __future__ import annotations

import re

from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.scalars import word
from msopgen.readers.tree import Invalid, Node
from msopgen.spelling.ge import breaks_reg_op


def identifier(node: Node) -> str:
    text = word(node)
    if not (text.isascii() and text.isidentifier()):
        tidied = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")
        help = "use ASCII letters, digits and `_`, starting with a letter"
        if tidied[:1].isalpha() and len(tidied) <= limits.NAME_LENGTH:
            help += f", as in `{tidied}`"
        raise Invalid(ReadCode.BAD_NAME, f"{node.describe()} is not a valid name", node.place, help)
    if len(text) > limits.NAME_LENGTH:
        message = f"the name {node.describe()} is longer than {limits.NAME_LENGTH} characters"
        raise Invalid(ReadCode.INPUT_LIMIT, message, node.place, "shorten it")
    return text


def op_type(node: Node) -> str:
    name = identifier(node)
    if name.startswith("_") or breaks_reg_op(name):
        reason = "it starts with `_`" if name.startswith("_") else "C++ or CANN's headers use that name"
        help = f"rename it, for example to `{op_type_for(name)}`, and keep the framework's name under `origin`"
        raise Invalid(ReadCode.RESERVED_NAME, f"`{name}` cannot be an OpType: {reason}", node.place, help)
    return name


def camel_case(text: str) -> str:
    return "".join(part[0].upper() + part[1:] for part in re.findall(r"[A-Za-z0-9]+", text))


def op_type_for(foreign: str) -> str:
    """A valid OpType for a framework's name. TensorFlow has both `If` and `_If`, so the underscore leaves a trace."""
    if re.fullmatch(r"[A-Za-z]\w*", foreign, re.ASCII) and not breaks_reg_op(foreign):
        return foreign
    name = camel_case(foreign)
    if foreign.startswith("_"):
        name = "Internal" + name
    if not name[:1].isalpha():
        name = "Op" + name
    return name + "Op" if breaks_reg_op(name) else name
