"""Whether an operator's `.ini` files and its prototype state the same ports, dtypes and attributes.

Hand-written projects commonly say less in an `.ini` than in the prototype, and work. Generated files start out equal,
so there every difference counts.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import PROTOTYPES, Declaration, Part, Port, Signature
from msopgen.diagnostics import Report, correction
from msopgen.model.dtypes import DType
from msopgen.model.operator import Presence

_INFOS = (Part.AICPU_INFO, Part.TBE_INFO)


def compare(parts: Sequence[Declaration], report: Report, *, generated: bool) -> None:
    prototypes = [part for part in parts if part.slot == PROTOTYPES]
    if len(prototypes) != 1 or prototypes[0].signature is None:
        return
    comparison = _Comparison(prototypes[0].signature, prototypes[0].path, report, generated)
    infos = [(part, part.signature) for part in parts if part.slot.part in _INFOS and part.signature]
    for side in ("input", "output"):
        for info, signature in infos:
            comparison.ports(side, info, signature.side(side))
        if generated:
            comparison.unserved_dtypes(side, [signature.side(side) for _, signature in infos])
    for _, signature in infos:
        comparison.attrs(signature)


@dataclass
class _Comparison:
    prototype: Signature
    path: str
    report: Report
    generated: bool

    @property
    def remedy(self) -> str:
        if self.generated:
            return "undo the edit; change the definition in ops/ instead, and `msopgen update` changes both files"
        return "make the two files agree"

    def ports(self, side: str, info: Declaration, stated: list[Port]) -> None:
        declared = {port.name: port for port in self.prototype.side(side)}
        is_tbe = info.slot.part is Part.TBE_INFO
        # An AI CPU `.ini` may number the tensors of a dynamic port in its own way.
        numbered = is_tbe or all(port.presence is not Presence.DYNAMIC for port in declared.values())
        for port in (port for port in stated if port.name):
            theirs = declared.get(port.name) or (None if numbered else declared.get(port.name.rstrip("0123456789")))
            if theirs is None:
                message = f"{self.path} has no {side} `{port.name}`; it has {_listed(declared) or 'none'}"
                self.report.error(CheckCode.PORT_MISMATCH, message, port.place, self.remedy)
                continue
            if numbered and theirs.index != port.index:
                message = f"`{port.name}` is {side} {port.index} here, and {side} {theirs.index} in {self.path}"
                self.report.error(CheckCode.PORT_MISMATCH, message, port.place, self.remedy)
            self._presence(side, port, theirs)
            if port.dtypes and theirs.dtypes and (extra := port.dtypes - theirs.dtypes):
                message = f"{side} `{port.name}` takes {_dtypes(extra)} here, but not in {self.path}"
                self.report.error(CheckCode.DTYPE_MISMATCH, message, port.dtypes_place, self.remedy)
        accounted = {port.index for port in stated if port.name not in declared}
        for port in declared.values():
            if port.index not in accounted and all(port.name != own.name for own in stated) and self._needs(info, port):
                message = f"this section lacks {side} `{port.name}`, which {self.path} declares"
                self.report.error(CheckCode.PORT_MISMATCH, message, info.place, self.remedy)

    def _needs(self, info: Declaration, port: Port) -> bool:
        """An AI CPU `.ini` need not name any port."""
        return info.slot.part is Part.TBE_INFO and (self.generated or port.presence is not Presence.OPTIONAL)

    def _presence(self, side: str, port: Port, theirs: Port) -> None:
        if port.presence is None or theirs.presence in (None, port.presence):
            return
        dynamic = Presence.DYNAMIC in (port.presence, theirs.presence)
        if theirs.presence and (dynamic or side == "input"):  # a prototype has no optional outputs
            message = f"{side} `{port.name}` is {port.presence.value} here, and {theirs.presence.value} in {self.path}"
            # The vendor's tool itself declares an optional input as a required one.
            add = self.report.error if dynamic or self.generated else self.report.warning
            add(CheckCode.PORT_MISMATCH, message, port.place, self.remedy)

    def unserved_dtypes(self, side: str, infos: list[list[Port]]) -> None:
        """One chip may support fewer dtypes than another, but some kernel must take each."""
        for theirs in self.prototype.side(side):
            ports = [port for ports in infos for port in ports if port.name == theirs.name]
            if not theirs.dtypes or not ports or len(ports) < len(infos) or not all(port.dtypes for port in ports):
                continue
            if unserved := theirs.dtypes.difference(*(port.dtypes or () for port in ports)):
                message = f"{side} `{theirs.name}` takes {_dtypes(unserved)} in {self.path}, but in no `.ini`"
                self.report.error(CheckCode.DTYPE_MISMATCH, message, ports[0].dtypes_place, self.remedy)

    def attrs(self, stated: Signature) -> None:
        for name, attr in stated.attrs.items():
            theirs = self.prototype.attrs.get(name)
            if theirs is None:
                remedy = correction(name, self.prototype.attrs) or self.remedy
                self.report.error(CheckCode.ATTR_MISMATCH, f"{self.path} has no attribute `{name}`", attr.place, remedy)
            elif attr.kind not in ("", theirs.kind, "Int" if theirs.kind == "Type" else ""):
                message = f"attribute `{name}` is {attr.kind} here, and {theirs.kind} in {self.path}"
                self.report.error(CheckCode.ATTR_MISMATCH, message, attr.place, self.remedy)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _dtypes(dtypes: frozenset[DType]) -> str:
    return ", ".join(dtype.value for dtype in DType if dtype in dtypes)
