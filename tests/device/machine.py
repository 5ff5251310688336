"""Installed packages as CANN lays them out, with aclnn functions that hand each call to the mock ACL."""

import json
import re
from pathlib import Path

from msopgen.spelling import aclnn
from tests.support.cpp import compile_cpp

MOCK = Path(__file__).with_name("mock")


def install(folder, op_types, series=None):
    """With no `series`, the operators are for AI CPU."""
    table = "cpu/config/cust_aicpu_kernel.json"
    if series:
        table = f"ai_core/tbe/config/{series}/aic-{series}-ops-info.json"
    path = folder / "op_impl" / table
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({name: {} for name in op_types}))
    return folder


def load_in_order(opp, *vendors):
    (opp / "vendors").mkdir(parents=True, exist_ok=True)
    (opp / "vendors/config.ini").write_text(f"load_priority={','.join(vendors)}\n")


def install_aclnn(folder, toolkit, signatures):
    """Each signature has the parameters that CANN's generator gives the operator."""
    api, source = install(folder, signatures, "ascend910b") / "op_api", '#include "launch.h"\n'
    for part in ("include", "lib"):
        (api / part).mkdir(parents=True)
    for name, parameters in signatures.items():
        plan = f'extern "C" aclnnStatus aclnn{name}GetWorkspaceSize({parameters}, uint64_t* size, aclOpExecutor** out)'
        run = f'extern "C" aclnnStatus aclnn{name}(void* a, uint64_t b, aclOpExecutor* c, aclrtStream d)'
        (api / "include" / aclnn.header(name)).write_text(f'#include "aclnn/acl_meta.h"\n{plan};\n{run};\n')
        arguments = ", ".join(re.findall(r"(\w+)(?:,|$)", parameters))
        source += f'{plan} {{ return MockPlan("{name}", size, out, {arguments}); }}\n'
        source += f"{run} {{ return MockLaunch(a, b, c, d); }}\n"
    (api / "api.cc").write_text(source)
    flags = ("-std=c++17", "-shared", "-fPIC", f"-L{toolkit}/lib64", "-lascendcl")
    compile_cpp(api / "api.cc", *flags, "-o", api / "lib/libcust_opapi.so", includes=[MOCK, MOCK / "include"])
