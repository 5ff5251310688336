"""Installed packages as CANN lays them out, on the ACL stand-in of `msopgen run`."""

import json
from contextlib import ExitStack
from pathlib import Path

from msopgen.host.backend import Conditions
from msopgen.running.programs import EmulatedMachine
from msopgen.spelling import aclnn
from tests.support.cpp import compile_cpp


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


class StandIn(ExitStack):
    def __init__(self, folder, monkeypatch):
        super().__init__()
        self.findings, self.uses, self.opp = [], [], folder / "opp"
        self._folder, self._setenv = folder, monkeypatch.setenv

    def serve(self, project):
        """Gives the device a project's kernels."""
        uses = self.uses

        class Recording(EmulatedMachine):
            def _call_operator(self, use, report):
                uses.append(use)
                return super()._call_operator(use, report)

        machine = Recording(Conditions(chip="ascend910b4"), self.findings.append, project)
        variables = self.enter_context(machine.environment())
        self.toolkit = Path(variables["ASCEND_HOME_PATH"])
        for name, value in (variables | {"ASCEND_OPP_PATH": str(self.opp)}).items():
            if name.startswith("MSOPGEN_") or name in ("ASCEND_HOME_PATH", "ASCEND_OPP_PATH"):
                self._setenv(name, value)
        load_in_order(self.opp, "customize")
        return self

    def install(self, op_types, series=None):
        return install(self.opp / "vendors/customize", op_types, series)

    def install_aclnn(self, signatures):
        """Each has the parameters that CANN's generator gives the operator. Ours must declare the same."""
        api, source = self.install(signatures, "ascend910b") / "op_api", self._folder / "signatures.cc"
        api.symlink_to(self.toolkit / "opp/vendors/customize/op_api")
        source.write_text(
            "".join(
                f'#include "{aclnn.header(name)}"\n'
                f'extern "C" aclnnStatus aclnn{name}GetWorkspaceSize({parameters}, uint64_t*, aclOpExecutor**);\n'
                for name, parameters in signatures.items()
            )
        )
        compile_cpp(source, "-std=c++17", "-fsyntax-only", includes=[api / "include", self.toolkit / "include"])

    def plant(self, function, status):
        """Makes a function fail, once the device has done what it had to do."""
        source, library = self._folder / "planted.cc", self._folder / "planted.so"
        finish = "aclrtSynchronizeDevice()" if "Synchronize" in function else "0"
        source.write_text(
            'extern "C" {\n__attribute__((weak)) int aclrtSynchronizeDevice();\n'
            f'const char* aclGetRecentErrMsg() {{ return "EZ9999"; }}\n'
            f"int {function}() {{ return {finish} + {status}; }}\n}}\n"
        )
        compile_cpp(source, "-shared", "-fPIC", "-o", library)
        self._setenv("LD_PRELOAD", str(library))
