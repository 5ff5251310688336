"""What the aclnn API cannot express. The build makes that API for every operator, and stops at the first failure."""

from __future__ import annotations

from msopgen.diagnostics import Report
from msopgen.model.dtypes import SIGNED, UNSIGNED, DType
from msopgen.model.operator import Attribute, Operator, Tensor
from msopgen.model.settings import Settings
from msopgen.spelling import aclnn, ascendc
from msopgen.targets.ai_core import MAX_COLUMNS, AiCoreCode
from msopgen.targets.ascendc.definition import added_columns


def check_aclnn(op: Operator, settings: Settings, report: Report) -> None:
    _check_names(op, report)
    _check_ports(op, report)
    _check_value_inputs(op, report)
    for attr in op.attrs:
        if not attr.required and attr.kind in ascendc.ATTR_KINDS:
            _check_default(attr, settings, report)


def _check_names(op: Operator, report: Report) -> None:
    owners: dict[str, Tensor | Attribute] = {}
    for name, source in aclnn.parameters(op):
        other = owners.setdefault(name.strip(), source)
        if other is not source:
            problem = f"would name the parameters for both `{other.name}` and `{source.name}` `{name.strip()}`"
            # The name of a lone output makes no difference.
            source = other if name.startswith("out") and op.outputs == (source,) else source
        elif " " in name.strip():
            problem = f"cannot make a parameter's name of `{source.name}`, since it ends in `_`"
        elif aclnn.is_taken(op, name):
            problem = f"would name the parameter for `{source.name}` `{name.strip()}`, which C++ or its own code uses"
        else:
            continue
        remedy = f"rename `{source.name}`, for example to `{source.name.strip('_')}_value`"
        report.error(AiCoreCode.ASCENDC_NAME, f"the build of the aclnn API {problem}", source.place, remedy)


def _check_ports(op: Operator, report: Report) -> None:
    for tensor in op.inputs:
        if (output := op.output(tensor.name)) and (tensor.optional or output.optional):
            message = f"`{tensor.name}` is changed in place and is optional, and the aclnn API cannot have both"
            remedy = "make it required, or give the output another name"
            report.error(AiCoreCode.ASCENDC_PORT, message, tensor.place, remedy)
    for tensor in op.ports:
        if DType.HIFLOAT4 in tensor.dtypes:
            message = f"`{tensor.name}` can be `hifloat4`, at which the build of the aclnn API stops"
            report.error(AiCoreCode.ASCENDC_PORT, message, tensor.place, "take that dtype out of the definition")


def _check_value_inputs(op: Operator, report: Report) -> None:
    for tensor in op.value_inputs:
        kinds = ({DType.FLOAT32}, {DType.BOOL}, {*SIGNED, *UNSIGNED})
        if tensor.dynamic or op.writes(tensor) or not any(kind.issuperset(tensor.dtypes) for kind in kinds):
            message = (
                f"the values of `{tensor.name}` are read, and the aclnn API passes such an input as one read-only "
                "array of integers, of float32 or of bools"
            )
            report.error(AiCoreCode.ASCENDC_PORT, message, tensor.place, "make it such an input, or use `-c aicpu`")
    if op.column_count <= MAX_COLUMNS and added_columns(op):
        names = ", ".join(f"`{tensor.name}`" for tensor in op.value_inputs if tensor.dtypes[0] in (*SIGNED, *UNSIGNED))
        message = f"the aclnn API passes {names} as int64, so the kernel of `{op.name}` is built for that dtype too"
        report.note(AiCoreCode.ASCENDC_ADDED_DTYPE, message, op.place, "list it in the definition to have it tested")


def _check_default(attr: Attribute, settings: Settings, report: Report) -> None:
    remedy = "choose another default, or none"
    if not aclnn.holds_default(attr.default):
        message = (
            f"the build of the aclnn API pastes the default of `{attr.name}` into C++ unescaped, and cannot hold it"
        )
        report.error(AiCoreCode.AI_CORE_DEFAULT, message, attr.place, remedy)
    elif not ascendc.survives_wrapper(attr.default):
        message = f"the Ascend C build pastes the default of `{attr.name}` into Python unescaped, and may fail on it"
        report.warning(AiCoreCode.AI_CORE_DEFAULT, message, attr.place, remedy)
    elif attr.default == () and not settings.generates_build:
        # The generated op_host/CMakeLists.txt corrects this.
        message = f"the aclnn API gives the empty default of `{attr.name}` one stray item when a caller passes null"
        report.warning(AiCoreCode.AI_CORE_DEFAULT, message, attr.place, "pass an empty array, or make it required")
