"""The C++ side of each `messages.py`. After a change to one, run `python -m tests.host.wire_headers`."""

import dataclasses
import enum
import importlib
import inspect
import typing

from msopgen.host.calls.wire import Blob
from msopgen.locations import NATIVE

# The module, its header, and the header's namespace.
HEADERS = [
    ("aicpu.messages", "aicpu/messages.h", "runner"),
    ("ascendc.messages", "emulator/messages.h", "emulator"),
    ("ascendc.host_messages", "cann/programs/host_messages.h", "host"),
    ("ascendc.replay_messages", "replay/messages.h", "replay"),
    ("ascendc.direct.messages", "acl/messages.h", "acl"),
    ("device.messages", "device/messages.h", "device"),
    ("graph.messages", "cann/programs/graph_messages.h", "driver"),
]
_PLAIN = {int: "int64_t", bool: "bool", float: "double", str: "std::string", bytes: "std::string", Blob: "Blob"}


def _type(kind):
    if typing.get_origin(kind) is list:
        return f"std::vector<{_type(typing.get_args(kind)[0])}>"
    return _PLAIN.get(kind) or kind.__name__


def _member(member):
    return "k" + member.name.title().replace("_", "")


def _default(field, kind):
    if isinstance(field.default, enum.Enum):
        return f" = {kind.__name__}::{_member(field.default)}"
    if isinstance(field.default, int):
        return f" = {str(field.default).lower()}"
    return " = {}"


def _definition(kind):
    doc = inspect.cleandoc(kind.__doc__ or "")
    has_own = f'"""{doc[:20]}' in inspect.getsource(kind)
    lines = [f"// {line}" for line in doc.splitlines() if line and has_own]
    if issubclass(kind, enum.Enum):
        head, members = f"enum class {kind.__name__} : uint8_t {{", [f"{_member(one)} = {one.value}" for one in kind]
        short = f"{head} {', '.join(members)} }};"
        return [*lines, short] if len(short) <= 120 else [*lines, head, *(f"  {one}," for one in members), "};"]
    fields, hints = dataclasses.fields(kind), typing.get_type_hints(kind)
    return [
        *lines,
        f"struct {kind.__name__} {{",
        *(f"  {_type(hints[field.name])} {field.name}{_default(field, hints[field.name])};" for field in fields),
        "",
        "  template <typename Self, typename Visit>",
        "  static void Fields(Self& self, Visit& visit) {",
        *(f"    visit(self.{field.name});" for field in fields),
        "  }",
        "};",
    ]


def header(package, namespace):
    module = importlib.import_module(f"msopgen.host.{package}")
    own = [kind for kind in vars(module).values() if inspect.isclass(kind) and kind.__module__ == module.__name__]
    guard = f"MSOPGEN_{namespace.upper()}_MESSAGES_H_"
    parts = [
        f"// Generated from host/{package.replace('.', '/')}.py by `python -m tests.host.wire_headers`. Do not edit.\n"
        f"#ifndef {guard}\n#define {guard}",
        '#include "blob.h"',
        f"namespace msopgen {{\nnamespace {namespace} {{",
        *(
            "\n".join(_definition(kind))
            for kind in own
            if dataclasses.is_dataclass(kind) or issubclass(kind, enum.Enum)
        ),
        f"}}  // namespace {namespace}\n}}  // namespace msopgen",
        f"#endif  // {guard}\n",
    ]
    return "\n\n".join(parts)


if __name__ == "__main__":
    for package, path, namespace in HEADERS:
        (NATIVE / path).write_text(header(package, namespace))
