"""The chain of macros that follows `REG_OP(…)`."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msopgen.diagnostics import Place
from msopgen.model.operator import Presence
from msopgen.readers.cann.constants import Constants
from msopgen.readers.cann.declared import Attr, Declared, Gap, Listing, Port
from msopgen.readers.cann.dtypes import set_dtypes
from msopgen.readers.cpp.grammar import Parser, Tree, Unparsed
from msopgen.readers.cpp.index import Index
from msopgen.syntax.cpp import Token, closing, is_string, string_value
from msopgen.syntax.text import Source

_PORT = re.compile(r"(?:(OPTIONAL|DYNAMIC)_)?(INPUT|OUTPUT)")
_WRAPPERS = ("ge", "TensorType", "ListTensorType")


class _Macro(NamedTuple):
    name: str
    subject: str  # its first argument
    rest: Sequence[Token]  # the others
    place: Place


def read_reg_op(start: int, source: Source, index: Index) -> Declared:
    """`start` is the position of `REG_OP` among the index's tokens."""
    first, *chain = _chain(index.tokens, start, source)
    declared = Declared(op_type=first.subject, place=first.place, is_op_def=False)
    aliases = {macro.subject: macro for macro in chain if macro.name == "DATATYPE"}
    for macro in chain:
        if match := _PORT.fullmatch(macro.name):
            port = Port(macro.subject, macro.place, Presence[match[1] or "REQUIRED"])
            (declared.inputs if match[2] == "INPUT" else declared.outputs).append(port)
            port.group = "".join(map(string_value, filter(is_string, macro.rest)))
            port.lists["DataType"] = _dtypes(aliases.get(port.group, macro), aliases, index)
            set_dtypes(port, port.lists["DataType"])
        elif macro.name in ("ATTR", "REQUIRED_ATTR"):
            declared.attrs.append(_attribute(macro, source, index))
        elif macro.name in ("GRAPH", "DYNAMIC_GRAPH"):
            declared.graphs.append(macro.place)
        elif macro.name == "OP_END_FACTORY_REG":
            declared.end_name, declared.end_place = macro.subject, macro.place
        elif macro.name != "DATATYPE":
            declared.gap = Gap(f"`{macro.name}` is not a part of `REG_OP`, or a macro that was found", macro.place)
    if not declared.end_place:
        declared.gap = Gap("the calls break off after this one, before `OP_END_FACTORY_REG`", [first, *chain][-1].place)
    return declared


def _chain(tokens: Sequence[Token], position: int, source: Source) -> Iterator[_Macro]:
    while position + 2 < len(tokens) and tokens[position + 1].text == "(":
        end = closing(tokens, position + 1, len(tokens)) or position + 3
        name, subject = tokens[position], tokens[position + 2]
        yield _Macro(name.text, subject.text.strip('"'), tokens[position + 4 : end], source.place(name.offset))
        if name.text == "OP_END_FACTORY_REG" or end + 1 >= len(tokens) or tokens[end + 1].text != ".":
            return
        position = end + 2


def _dtypes(macro: _Macro, aliases: dict[str, _Macro], index: Index) -> Listing:
    """The names in it are enough, however they are bracketed. The result of `Promote` is among its sources' dtypes."""
    tokens = list(macro.rest)
    if any(token.text == "Promote" for token in tokens):
        sources = (aliases.get(string_value(token)) for token in tokens if is_string(token))
        tokens = [token for source in sources if source for token in source.rest]
    for position, token in enumerate(tokens):
        if len(found := index.find(token.text)) == 1 and not found[0].is_function:
            tokens[position] = token._replace(kind="mark")
            own = [item.text for item in found[0].tokens]
            tokens += (item for item in found[0].tokens[own.index(token.text) :] if not index.find(item.text))
    names = (token.text for token in tokens if token.kind == "name" and token.text not in _WRAPPERS)
    return Listing(tuple(names), macro.place)


def _attribute(macro: _Macro, source: Source, index: Index) -> Attr:
    attr = Attr(macro.subject, macro.place, macro.rest[0].text if macro.rest else "", macro.name == "REQUIRED_ATTR")
    if macro.rest[2:] and not attr.kind.endswith("Tensor"):
        try:
            tree = Parser(macro.rest[2:]).expression()
        except (Unparsed, RecursionError):
            tree = Tree("unparsed", offset=macro.rest[2].offset)
        Constants(source, index).set_default(attr, tree, ChainMap())
    return attr
