"""The signature that an `<operator>_args.h` was generated for.

Today's header has the kernel check it on each call. That of the first release does not, so it is read from the header
that the compiler read, and linked in for the runtime to check.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from msopgen.spelling import aicpu, cpp

_STATED = re.compile(r'RequireSignature\(\s*ctx,\s*((?:"[^"]*"\s*)+)\)')
_OP_TYPE = re.compile(r"\bDispatch(\w+)\s*\(\s*CpuKernelContext")
_SIDE = r"\{((?:\s*\{[^{}]*\}\s*,?)*)\s*\}"
_CALL = re.compile(rf"\bCall\s+call\s*\(\s*ctx\s*,\s*msopgen::(kSerial|kParallel)\s*,\s*{_SIDE}\s*,\s*{_SIDE}\s*\)")
_PORT = re.compile(r'"(\w+)"(?:\s*,\s*msopgen::k(Optional|Dynamic))?')
_ATTR = re.compile(r'msopgen::Attr<([\w:<> ]+)>\s*\(\s*context\s*,\s*"(\w+)"')
_MARKS = {"Optional": "?", "Dynamic": "*", "": ""}


def signature_in(header: str) -> str | None:
    """As `spelling.aicpu.signature` writes it. None if the header has been edited past recognition."""
    if stated := _STATED.search(header):
        return "".join(re.findall(r'"([^"]*)"', stated[1]))
    call = _CALL.search(header)
    if call is None:
        return None
    inputs, outputs = (
        [name + _MARKS[presence] for name, presence in _PORT.findall(side)] for side in call.groups()[1:]
    )
    kinds = {aicpu.attr_type(kind): kind.value for kind in aicpu.ATTR_KINDS}
    attrs = {name: kinds.get(type_name.replace(" ", ""), type_name) for type_name, name in _ATTR.findall(header)}
    return aicpu.signature_text(call[1] == "kParallel", inputs, attrs, outputs)


def declarations(headers: Iterable[str]) -> str | None:
    """A source that tells the runtime the signatures of those headers that do not check their own."""
    lines: list[str] = []
    for header in headers:
        if not _STATED.search(header) and (name := _OP_TYPE.search(header)) and (signature := signature_in(header)):
            lines.append(
                f"static const bool k{len(lines)} = DeclareBuilt({cpp.string(name[1])}, {cpp.string(signature)});"
            )
    head = "namespace msopgen { namespace host { bool DeclareBuilt(const char*, const char*);"
    return "\n".join([head, *lines, "} }\n"]) if lines else None
