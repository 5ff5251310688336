"""The limits that TBE and Ascend C have in common."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from msopgen.diagnostics import Code, Report
from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind, Operator

MAX_COLUMNS = 1024
Column = tuple[tuple[DType, str], ...]  # a dtype and a format for each port


class AiCoreCode(Code):
    TOO_MANY_COLUMNS = "AI Core lists every combination of dtypes and formats, and this operator has too many."
    AI_CORE_ATTR_KIND = "TBE or Ascend C has no attribute of this kind."
    AI_CORE_MIXED_PORT = "AI Core gives all tensors of a dynamic port one dtype."
    AI_CORE_DEFAULT = "A default is valid, but the toolkit passes it through a format that cannot hold it."
    ASCENDC_UNIT = "The Ascend C build does not accept this compute unit."
    ASCENDC_NAME = "A name clashes with one in the code that the Ascend C build generates."
    ASCENDC_DTYPE = "The Ascend C build has no C++ type for a dtype."
    ASCENDC_PORT = "The Ascend C build or runtime cannot handle a port of this kind."
    ASCENDC_ADDED_DTYPE = "The aclnn API passes the values of an integer input as int64, so that dtype is added."
    ASCENDC_OPEN_DTYPE = "The same input dtypes go with several output dtypes, so inference cannot decide."


def check_signature(op: Operator, toolchain: str, kinds: Collection[AttrKind], report: Report) -> None:
    """`kinds` are the attribute kinds that the toolchain has."""
    if op.column_count > MAX_COLUMNS:
        sizes = [len(op.ports[group.ports[0]].dtypes) for group in op.groups]
        report.error(
            AiCoreCode.TOO_MANY_COLUMNS,
            f"`{op.name}` has {op.column_count} combinations of dtypes ({' × '.join(str(n) for n in sizes if n > 1)}); "
            f"{toolchain} lists each one as a column, and the limit is {MAX_COLUMNS}",
            op.place,
            "list only the dtypes that the kernel will support",
        )
    for attr in op.attrs:
        if attr.kind not in kinds:
            message = f"attribute `{attr.name}` is of kind `{attr.kind.value}`, which {toolchain} does not have"
            report.error(AiCoreCode.AI_CORE_ATTR_KIND, message, attr.place, _instead_of(attr.kind))
    for tensor in op.ports:
        if tensor.mixed:
            message = f"the tensors of `{tensor.name}` differ in dtype, but {toolchain} has one dtype per port"
            report.error(AiCoreCode.AI_CORE_MIXED_PORT, message, tensor.place, "use one port per dtype, or `-c aicpu`")


def aligned_columns(columns: Iterable[Column]) -> list[tuple[tuple[DType, ...], tuple[str, ...]]]:
    """Each port's dtypes and formats, where position k across all ports is one combination."""
    return [
        (tuple(dtype for dtype, _ in cells), tuple(layout for _, layout in cells))
        for cells in zip(*columns, strict=True)
    ]


def _instead_of(kind: AttrKind) -> str:
    if kind.element is AttrKind.TYPE:
        return f"make it `{'list_int' if kind.is_list else 'int'}` and pass the dtype's number, or use `-c aicpu`"
    if kind is AttrKind.LIST_LIST_INT:
        return "the build of the aclnn API stops at it: make it a flat `list_int`, or use `-c aicpu`"
    if kind.element is AttrKind.TENSOR:
        return "make it an input"
    return "make it one `string` with a separator, or use `-c aicpu`"
