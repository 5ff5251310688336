"""Turn preprocessed Ascend C into C++, with every token on the line where it was. See `msopgen_launch.h`."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msopgen.diagnostics import Place
from msopgen.host.ascendc import kinds
from msopgen.host.ascendc.direct.declarations import Parameter, opening, parameters, spelled, template_names
from msopgen.host.errors import HostCode, host_error
from msopgen.locations import NATIVE
from msopgen.spelling import cpp
from msopgen.syntax.cpp import Token, closing, unescape
from msopgen.syntax.cpp_file import CppFile
from msopgen.syntax.kernel_entries import Entry, entries
from msopgen.syntax.text import Source

_LINE_MARKER = re.compile(r'^# (\d+) "(.*)".*\n', re.MULTILINE)
_PLAIN_MARKS = ("__global__", "__vector__", "__cube__", "__kfc_workspace__")
_CALLED_MARKS = ("__mix__", "__schedmode__", "KERNEL_TASK_TYPE_DEFAULT")
_FOREIGN = re.compile("|".join(("<<<", *_PLAIN_MARKS, *_CALLED_MARKS)))
# What `__aicore__` stands for, as some kernels write it out.
_TARGETS = re.compile(r"\[ *(?:host *, *)?aicore *\](?=\s*[A-Za-z_#])")
_ACL = "::msopgen::acl"


class Build(NamedTuple):
    """What the compiler's options say about a source's kernels."""

    chip: str
    auto_sync: bool = True
    workspace: int = 0  # the parameter, from the end, that the toolkit's stub takes for the workspace; 0 for none
    stubs: bool = False  # each kernel gets an `aclrtlaunch_` function


class Kernel(NamedTuple):
    name: str
    parameters: list[Parameter]
    kind: kinds.Kind
    is_template: bool
    place: Place

    @property
    def tag(self) -> str:
        """A name in the symbols of each of its instances. It keeps apart the static kernels of different files."""
        return f"msopgen_source_{zlib.crc32(f'{self.place} {self.name}'.encode(errors='replace')):08x}"

    @property
    def stub(self) -> str:
        """The declaration of its `aclrtlaunch_` function."""
        own = (f", {each.host_type} msopgen_{index}" for index, each in enumerate(self.parameters))
        return f'extern "C" uint32_t aclrtlaunch_{self.name}(uint32_t numBlocks, void* stream{"".join(own)})'


class Rewritten(NamedTuple):
    text: str
    kernels: list[Kernel]  # those that it defines


def rewritten(preprocessed: str, build: Build) -> Rewritten:
    if "aicore" in preprocessed:
        preprocessed = _TARGETS.sub(lambda found: " " * len(found[0]), preprocessed)
    return _Rewriter(preprocessed, build).result()


class _Rewriter:
    def __init__(self, text: str, build: Build) -> None:
        self._text, self._build = text, build
        self._markers = list(_LINE_MARKER.finditer(text))
        self._file = CppFile(Source("", self._marked_files()))
        self._tokens = self._file.tokens
        self._edits: list[tuple[int, int, str]] = []  # an offset, how much goes there, and what comes
        self._kernels: list[Kernel] = []

    def result(self) -> Rewritten:
        defined = [entry for entry in entries(self._file) if entry.is_defined]
        for entry in defined:
            self._define(entry, is_alone=len(defined) == 1)
        for index, token in enumerate(self._tokens):
            if token.text in _PLAIN_MARKS:
                self._blank(index, index + 1)
            elif token.text in _CALLED_MARKS and (mark := self._file.call_at(index)):
                self._blank(index, mark.end)
            elif self._text.startswith("<<<", token.offset) and self._file.text_at(index - 1) != "operator":
                self._launch(index)
        parts, done = [], 0
        for offset, length, text in sorted(self._edits, key=lambda edit: edit[:2]):
            parts += [self._text[done:offset], text]
            done = offset + length
        return Rewritten("".join([*parts, self._text[done:]]), self._kernels)

    @cached_property
    def _parts(self) -> list[tuple[str, str]]:
        """The text in pieces, each with the name of its file."""
        starts = [0, *(marker.start() for marker in self._markers), len(self._text)]
        names = ["", *(marker[2] for marker in self._markers)]
        return [(name, self._text[start:end]) for name, start, end in zip(names, starts, starts[1:], strict=False)]

    @cached_property
    def _own_text(self) -> str:
        return "".join(part for name, part in self._parts if not name.startswith((str(NATIVE), "/usr/")))

    def _marked_files(self) -> str:
        """The text with spaces for every file that has nothing to rewrite, which is most of it."""
        parts = self._parts
        marked = {name for name, part in parts if _FOREIGN.search(part)}
        return "".join(part if name in marked else "\n".rjust(len(part))[: len(part)] for name, part in parts)

    def _place(self, token: Token) -> Place:
        marker = next((marker for marker in reversed(self._markers) if marker.end() <= token.offset), None)
        name, line, start = (unescape(marker[2]), int(marker[1]), marker.end()) if marker else ("", 1, 0)
        return Place(name, line + self._text.count("\n", start, token.offset))

    def _blank(self, start: int, end: int) -> None:
        self._edits += ((token.offset, len(token.text), " " * len(token.text)) for token in self._tokens[start:end])

    def _after(self, token: Token, text: str) -> None:
        self._edits.append((token.offset + len(token.text), 0, text))

    def _launch(self, index: int) -> None:
        tokens, start, end = self._tokens, self._callee(index), self._end_of_configuration(index)
        last = None if end is None else closing(tokens, end, len(tokens))
        if start is None or end is None or last is None:
            remedy = "write it as `kernel<<<blocks, 0, stream>>>(arguments)`"
            raise host_error(HostCode.COMPILE_FAILED, "this launch cannot be read", remedy, self._place(tokens[index]))
        configuration = spelled(tokens[index + 2 : end]).rstrip()[:-3]
        self._edits.append((tokens[start].offset, 0, f"({_ACL}::Configure({configuration}), "))
        self._blank(index, end)
        self._after(tokens[last], ")")

    def _end_of_configuration(self, index: int) -> int | None:
        """The parenthesis after `>>>`."""
        tokens = self._tokens
        while index < len(tokens) and tokens[index].text != ";":
            if tokens[index].text == "(":
                before = tokens[index - 1]
                if self._text.endswith(">>>", 0, before.offset + len(before.text)):
                    return index
                index = closing(tokens, index, len(tokens)) or len(tokens)
            index += 1
        return None

    def _callee(self, index: int) -> int | None:
        """Where the expression before `<<<` starts."""
        at: int | None = index
        while at:
            last = self._tokens[at - 1]
            if last.text in (">", ">>", "]", ")"):
                at = opening(self._tokens, at - 1)
                if last.text == ")":
                    break
            elif last.kind != "name" or (last.text != "template" and cpp.is_keyword(last.text)):
                return at if self._file.text_at(at) == "::" else None
            elif self._file.text_at(at - 2) in ("::", ".", "->"):
                at -= 2
            elif self._file.text_at(at - 2) == "template":
                at -= 1
            else:
                return at - 1
        return at

    def _define(self, entry: Entry, *, is_alone: bool) -> None:
        tokens, head = self._tokens, entry.head
        body = next((at for at in range(head.end, len(tokens)) if tokens[at].text == "{"), len(tokens) - 1)
        end, own = _end_of_block(tokens, body), parameters(head.arguments)
        for parameter in own:
            if parameter.unnamed_after:
                self._after(parameter.unnamed_after, f" {parameter.name}")
        # An explicit specialisation has its arguments after its name.
        instance = spelled(tokens[head.start : opening(tokens, head.end - 1)])
        if names := template_names(entry.template or ()):
            instance += f"<{', '.join(names)}>"
        # The type of a file's only kernel may be stated in a helper.
        span = {} if is_alone else {"start": body, "end": end}
        stated = [call.word() for call in self._file.calls("KERNEL_TASK_TYPE_DEFAULT", **span)]
        kind = self._marked_kind(entry) or kinds.unmarked(stated, self._own_text)
        kernel = Kernel(entry.name, own, kind, entry.template is not None, self._place(tokens[head.start]))
        self._after(tokens[body], self._preamble(kernel, instance))
        if self._build.stubs and not kernel.is_template and all(other.name != entry.name for other in self._kernels):
            self._after(tokens[end], _stub(kernel))
        self._kernels.append(kernel)

    def _marked_kind(self, entry: Entry) -> kinds.Kind | None:
        """The ratio of a mixed kernel may be any constant expression."""
        name = entry.head.start
        start = next((at for at in range(name, 0, -1) if self._tokens[at - 1].text in ("{", "}", ";")), 0)
        for mix in self._file.calls("__mix__", start=start, end=name):
            if len(mix.arguments) == 2:
                return kinds.Kind(spelled(mix.arguments[0]), spelled(mix.arguments[1]))
        return kinds.Kind(str(entry.cores[0]), str(entry.cores[1]), has_flags=False) if entry.cores else None

    def _preamble(self, kernel: Kernel, instance: str) -> str:
        build, own = self._build, kernel.parameters
        marked = next((index for index, each in enumerate(own) if each.is_workspace), -1)
        workspace = len(own) - build.workspace if build.workspace else marked
        names = cpp.string("".join(f"{each.name}," for each in own))
        flags = ", ".join(str(flag).lower() for flag in (build.workspace > 0, build.auto_sync, kernel.kind.has_flags))
        marks = f'{{"{kernel.name}", {names}, {kernel.kind.cubes}, {kernel.kind.vectors}, {workspace}, {flags}}}'
        types = ", ".join(f"decltype({each.name}){each.ellipsis}" for each in own)
        values = ", ".join(each.name + each.ellipsis for each in own)
        return (
            f" struct {kernel.tag} {{ static {_ACL}::Marks Marks() {{ return {marks}; }}"
            f" static const char* Chip() {{ return {cpp.string(build.chip)}; }} }};"
            " if (!::AscendC::emu::OnCore())"
            f" return {_ACL}::Instance<{kernel.tag}, void({types}), &{instance} >::Start({values});"
            " msopgen_kernel_entered(); "
        )


def _stub(kernel: Kernel) -> str:
    arguments = ", ".join(each.from_host(f"msopgen_{index}") for index, each in enumerate(kernel.parameters))
    declaration = kernel.stub.replace(" uint32_t", ' __attribute__((noinline, visibility("default"))) uint32_t', 1)
    return (
        f" {declaration} {{ {_ACL}::ConfigureLaunch(numBlocks, stream, {_ACL}::Launcher::kStub);"
        f" {kernel.name}({arguments}); return {_ACL}::LaunchStatus(); }}"
    )


def _end_of_block(tokens: Sequence[Token], start: int) -> int:
    depth = 0
    for index in range(start, len(tokens)):
        depth += {"{": 1, "}": -1}.get(tokens[index].text, 0)
        if depth == 0:
            return index
    return len(tokens) - 1


def launch_headers(kernels: Sequence[Kernel]) -> Iterator[tuple[str, str]]:
    """The name and text of each `aclrtlaunch_*.h`."""
    for kernel in (kernel for kernel in kernels if not kernel.is_template):
        macro = "#ifndef ACLRT_LAUNCH_KERNEL\n#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel\n#endif"
        yield f"aclrtlaunch_{kernel.name}.h", f'#pragma once\n#include "acl/acl_base.h"\n{macro}\n{kernel.stub};\n'
