"""The compile info of a copy of a built-in operator that has no `TilingParse` of its own.

CANN merges an operator's functions one by one from all packages, so on a device the built-in's parse fills the struct.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from msopgen.model.built_in import built_in_op_types
from msopgen.syntax.text import decode

_STRUCT = re.compile(r"\bstruct\s+\w*CompileInfo\s*\{([^{}]*)\}")
_MEMBER = re.compile(r"\s*(u?int(?:32|64)_t|size_t|int)\s+(\w+)\s*(?:=.*)?", re.DOTALL)
_FACTS = {
    r"(total|vector|vec|aiv)?_?core_?num|total_?core|aiv_?num": "platform.GetCoreNumAiv()",
    r"(total)?_?ub_?size(_?plat_?form)?": "buffer",
}


def borrowed_parse(op_type: str, texts: Iterable[bytes]) -> str | None:
    """A source that stands in for that parse. None unless every member names the cores or the Unified Buffer's size."""
    text = re.sub(r"//.*|/\*[\s\S]*?\*/", "", "".join(decode(data)[0] for data in texts))
    if "GetCompileInfo" not in text or re.search(r"TilingParse\b", text) or op_type not in built_in_op_types():
        return None
    structs = _STRUCT.findall(text)
    members = [_MEMBER.fullmatch(line) for line in structs[0].split(";")[:-1]] if len(structs) == 1 else []
    filled = [
        (member[1], member[2], fact)
        for member in filter(None, members)
        for pattern, fact in _FACTS.items()
        if re.fullmatch(pattern, member[2], re.IGNORECASE)
    ]
    if not filled or len(filled) < len(members):
        return None
    return f"""namespace {{
struct Info {{ {" ".join(f"{kind} {name};" for kind, name, _ in filled)} }};

ge::graphStatus Parse(gert::TilingParseContext* context) {{
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  uint64_t buffer = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, buffer);
  *context->GetCompiledInfo<Info>() = {{{", ".join(f"static_cast<{kind}>({fact})" for kind, _, fact in filled)}}};
  return ge::GRAPH_SUCCESS;
}}
}}  // namespace
IMPL_OP_OPTILING({op_type}).TilingParse<Info>(Parse);
"""
