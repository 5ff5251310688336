"""What the templates of an Ascend C operator need to know of its formula."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from msopgen.formula import formula_of
from msopgen.formula.ascendc.emit import CORE, Port, Room, VariantCode
from msopgen.formula.dispatch import deciding_ports, dtypes_for
from msopgen.formula.scalar_code import folded, indented
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator
from msopgen.model.settings import Entry
from msopgen.spelling import ascendc, cpp
from msopgen.targets.ascendc.inference import Access
from msopgen.targets.ascendc.ports import ports_of

# The kernel copies its plan to the stack. These are the sizes that the toolkit compiles with, in bytes.
_STACKS, _SMALL_STACK = dict.fromkeys(("ascend910b", "ascend910_93", "ascend950"), 32768), 16000
_PLAN_SHARE = 0.8  # the rest is for the kernel's own variables
_LEAST_ACCESSES = 72  # however many passes there are
_WORDS = Room(passes=28, accesses=16, lookups=13, members=5, products=29)  # for one of each, in msopgen_formula_plan.h
_CUBE_WORDS = 40  # for the tiling of a Matmul object
# In the order in which they must come, each with those that it includes itself.
INCLUDES = {
    **{"lookups": ("tile",), "members": (), "waves": ("math",), "powers": ("division", "math")},
    **{"division": ("math",), "math": (), "wide": (), "pairs": ("reduction", "tile"), "reduction": ("tile",)},
    **{"tile": (), "product": (), "waits": ()},
}


class Hooks:
    def __init__(self, op: Operator, stem: str, stack: int = _SMALL_STACK) -> None:
        self.function, self.planner, self.plan = f"{op.name}Formula", f"Plan{op.name}Formula", f"{op.name}FormulaPlan"
        self.kernel_header, self.host_header = f"{stem}_formula.h", f"{stem}_plan.h"
        self.plan_header = f"{stem}_plan_data.h"
        self._op, self._variants = op, formula_of(op).variants
        self.ports = ports_of(op)
        self.used = list(self._variants[0].ports)
        self.fields = ascendc.identifiers((port.variable for port in self.ports), ["Place"])
        self.types = ascendc.identifiers(
            "".join(map(str.capitalize, field.split("_"))) + "Type" for field in self.fields
        )
        self.read = {self.fields[port]: self.ports[port].host_port for port in self.used}
        named = {port: Port(self.fields[port], self.types[port], self.ports[port].host_port) for port in self.used}
        self.singles: dict[tuple[str, str], str] = {}
        self.codes = [
            VariantCode(op, variant, named, Access(op, self.ports), self.singles) for variant in self._variants
        ]
        self.cubes = max(len(code.cubes) for code in self.codes)
        self.multiplies = self.cubes > 0
        needed_room, wanted_room = self._most(shared=False), self._most(shared=True)
        self.room = self._fitted(needed_room, wanted_room, int(stack * _PLAN_SHARE) // 8)
        self.holds_every_plan = self.room.accesses >= needed_room.accesses
        # With room to spare, so that most changes to the formula leave the tiling data alone.
        self.plan_length = -(-self._words(self.room) // 32) * 32
        needed = {header for code in self.codes for header in code.headers}
        needed -= {header for name in needed for header in INCLUDES.get(name, ())}
        self.includes = [name for name in INCLUDES if name in needed]
        self.may_wait = self.reduces = "waits" in needed  # an override may know it by either name
        self.uses_rules = any(code.scalar.uses_rules for code in self.codes)

    def _most(self, shared: bool) -> Room:
        rooms = [Room(1, 1, 0, 0, 0), *(room for code in self.codes for room in code.rooms(shared))]
        return Room(*map(max, zip(*rooms, strict=True)))

    def _words(self, room: Room) -> int:
        listed = sum(count * each for count, each in zip(room, _WORDS, strict=True))
        return 1 + len(self.singles) + listed + _CUBE_WORDS * self.cubes

    def _fitted(self, needed: Room, wanted: Room, words: int) -> Room:
        """Where a call's best plan outgrows the room, tiling makes one that takes no more than `needed`."""
        spare = (words - self._words(needed)) // _WORDS.accesses
        accesses = min(wanted.accesses, max(needed.accesses + spare, _LEAST_ACCESSES))
        spare = (words - self._words(needed._replace(accesses=accesses))) // _WORDS.passes
        return needed._replace(passes=min(wanted.passes, needed.passes + max(spare, 0)), accesses=accesses)

    @property
    def call(self) -> str:
        return folded(
            [f"{self.function}({', '.join(port.variable for port in self.ports)}, workspace, tiling_data.plan);"]
        )

    @property
    def signature(self) -> str:
        types = [f"typename {self.types[port]} = {self.ports[port].macro}" for port in self.used]
        addresses = [
            f"GM_ADDR {name}_address" if port in self.used else "GM_ADDR" for port, name in enumerate(self.fields)
        ]
        start = f"__aicore__ inline void {self.function}"
        parameters = cpp.braced([*addresses, "GM_ADDR workspace", "const Given& given"], len(start))
        template = cpp.braced([*types, "typename Given"], len("template "))
        return f"template <{template[1:-1]}>\n{start}({parameters[1:-1]}) {{"

    @property
    def addresses(self) -> str:
        return folded(
            [f"GM_ADDR const tensors[] = {{{', '.join(f'{name}_address' for name in self.read)}, workspace}};"]
        )

    @property
    def kernel(self) -> str:
        def test(port: int, dtypes: list[DType]) -> str:
            return (
                f"formula::kIsAmong<{self.types[port]}, {', '.join(ascendc.KERNEL_TYPES[dtype] for dtype in dtypes)}>"
            )

        if self.multiplies:
            return self._dispatched("if constexpr", test, [code.with_cubes()[0] for code in self.codes])
        return folded([CORE]) + "\n" + self._dispatched("if constexpr", test, [code.kernel for code in self.codes])

    @property
    def host(self) -> str:
        def test(port: int, dtypes: list[DType]) -> str:
            return f"planner.Is(tensors.{self.fields[port]}, {{{', '.join(map(ascendc.dtype, dtypes))}}})"

        bodies = [code.with_cubes()[1] if self.multiplies else code.host for code in self.codes]
        return self._dispatched("if", test, bodies)

    def _dispatched(self, keyword: str, test: Callable[[int, list[DType]], str], bodies: list[list[str]]) -> str:
        if all(body == bodies[0] for body in bodies):
            return folded(bodies[0])
        ports = deciding_ports(self._op, self._variants)
        lines: list[str] = []
        for variant, body in zip(self._variants, bodies, strict=True):
            head = f"{keyword} ({' && '.join(test(port, dtypes_for(self._op, variant, port)) for port in ports)}) {{"
            lines.append("} else {" if variant is self._variants[-1] else f"}} else {head}" if lines else head)
            lines += indented(body if body[0] else body[1:])
        return folded([*lines, "}"])


_hooks = lru_cache(maxsize=4)(Hooks)


def hooks(entry: Entry, stem: str) -> Hooks:
    """All of an operator's chips share one struct, so the smallest stack counts."""
    stacks = (_STACKS.get(unit.series, _SMALL_STACK) for unit in entry.core_units)
    return _hooks(entry.op, stem, min(stacks, default=_SMALL_STACK))
