"""Build the runners against the toolkit's own headers and libraries, and start them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from msopgen.diagnostics import Place
from msopgen.host.build import process
from msopgen.host.build.builder import Builder, Progress, Source
from msopgen.host.build.compiler import find_compiler
from msopgen.host.build.toolkit import Toolkit, ToolkitCode
from msopgen.host.calls.wire import Exchange, exchange
from msopgen.host.device.codes import DeviceCode
from msopgen.host.device.installed import Package
from msopgen.host.device.messages import Completion
from msopgen.host.errors import host_error
from msopgen.locations import COMMON, NATIVE
from msopgen.model.operator import Operator
from msopgen.spelling import aclnn

RUNNER = NATIVE / "device"
INCLUDES = (RUNNER, COMMON)
_DRIVER = Path("/usr/local/Ascend/driver/lib64")
_DRIVER_HELP = "install the NPU's driver, and check that `npu-smi info` shows a device that this user may use"
_MAIN = """\
#include "{header}"
#include "aclnn_call.h"

int main(int, char** argv) {{
  return msopgen::device::Run(argv, [](msopgen::device::Call& call) {{
    msopgen::device::Aclnn api(call);
    MSOPGEN_ACL({name}GetWorkspaceSize, {arguments});
    api.Finish("{name}", {name});
  }});
}}
"""


def aclnn_main(op: Operator) -> str:
    arguments = [f"api.Input({port})" for port in range(len(op.inputs))]
    arguments += (f"api.Attribute({index})" for index in range(len(op.attrs)))
    arguments += (f"api.Output({port})" for port, tensor in enumerate(op.outputs) if not op.input(tensor.name))
    arguments += ("&api.workspace_size", "&api.executor")
    return _MAIN.format(header=aclnn.header(op.name), name=f"aclnn{op.name}", arguments=", ".join(arguments))


class Programs:
    def __init__(self, toolkit: Toolkit, timeout: float | None, progress: Progress | None) -> None:
        if not toolkit.acl_folders:
            message = "the toolkit has no acl/acl.h with a libascendcl.so, which calling a device needs"
            raise host_error(ToolkitCode.NO_TOOLKIT, message, "use the full toolkit", Place(str(toolkit.root)))
        self._toolkit = toolkit
        self._timeout = timeout
        self._builder = Builder(find_compiler(), progress)
        self._libraries = [folder / "lib64" for folder in toolkit.acl_folders]

    def chip(self) -> str:
        """Opens the device."""
        with exchange() as message:
            reply, ending = self.run(self._build("probe", RUNNER / "probe.cc", []), message)
        if reply and not reply.step:
            return reply.chip
        # Without the driver's libraries, the program does not even start.
        cause = failed_step(reply) if reply else f"ACL {ending.describe()}\n  {ending.printed.strip()[-600:]}"
        raise host_error(DeviceCode.NO_DRIVER, f"no NPU can be opened: {cause}", _DRIVER_HELP)

    def single_op(self, *, bounded: bool) -> Path:
        return self._build("single_op", RUNNER / "single_op.cc", ["-lacl_op_compiler"], bounded=bounded)

    def aclnn(self, op: Operator, package: Package, *, bounded: bool) -> Path:
        api = package.folder / "op_api"
        for file in (api / "include" / aclnn.header(op.name), api / "lib/libcust_opapi.so"):
            if not file.is_file():
                message = f"the installed package has no aclnn API for `{op.name}`: {file} is missing"
                raise host_error(DeviceCode.NOT_INSTALLED, message, "compile the project and install it again")
        # By its path, so that another vendor's library of the same name cannot take its place.
        libraries = [str(api / "lib/libcust_opapi.so"), "-Wl,--disable-new-dtags", "-Xlinker", f"-rpath={api / 'lib'}"]
        main = self._builder.text(f"call_{op.name}.cc", aclnn_main(op))
        return self._build("aclnn", main, [*libraries, "-lnnopbase"], [api / "include"], bounded=bounded)

    def run(self, program: Path, message: Exchange) -> tuple[Completion | None, process.Ending]:
        variables = {name: value for name, value in self._toolkit.variables().items() if not os.environ.get(name)}
        folders = [os.environ.get("LD_LIBRARY_PATH"), *self._libraries, _DRIVER, _DRIVER / "driver", _DRIVER / "common"]
        variables["LD_LIBRARY_PATH"] = ":".join(str(folder) for folder in folders if folder)
        ending = process.run(message.command(program), self._timeout, variables=variables)
        return message.receive(Completion) if ending.status == 0 else None, ending

    def _build(
        self, name: str, main: Path, libraries: Sequence[str], includes: Sequence[Path] = (), *, bounded: bool = False
    ) -> Path:
        headers = [*INCLUDES, *includes, *(folder / "include" for folder in self._toolkit.acl_folders)]
        flags = ["-std=c++17", *(f"-I{folder}" for folder in headers), *(["-DMSOPGEN_BOUNDED"] if bounded else [])]
        objects = self._builder.compile([Source(main, tuple(flags))])
        # ACL's libraries need the driver's, which are looked for only when the program starts.
        search = [*(f"-L{folder}" for folder in self._libraries), "-Wl,--allow-shlib-undefined"]
        return self._builder.link(name, objects, [*search, *libraries, "-lascendcl"])


def failed_step(reply: Completion) -> str:
    detail = (f"  {line}" for line in reply.detail.strip().splitlines())
    return "\n".join([f"{reply.step} returned {reply.code}", *detail])
