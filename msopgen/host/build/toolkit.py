"""Find a CANN toolkit. A project builds without msopgen, so templates/common/find_toolkit.sh does the same."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msopgen.diagnostics import Code, failure

_ROOT_VARIABLES = ("BASE_LIBS_PATH", "ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_AICPU_PATH")
_USUAL_PLACES = (
    "~/Ascend/cann",
    "/usr/local/Ascend/cann",
    "~/Ascend/ascend-toolkit/latest",
    "/usr/local/Ascend/ascend-toolkit/latest",
)
# Today's layout first, then those of 2023 and 2022.
_GRAPH_INCLUDES = ("include", "compiler/include", "atc/include")
_CONTEXTS = tuple(f"{prefix}/pkg_inc/aicpu_common/context" for prefix in (".", "x86_64-linux", "aarch64-linux"))
_KERNEL_INCLUDES = ("opp/built-in/op_impl/aicpu/aicpu_kernel/inc", "opp/op_impl/built-in/aicpu/aicpu_kernel/inc")
_PROTOTYPES = ("opp/built-in/op_proto/inc", "opp/op_proto/built-in/inc")
_ACL_FOLDERS = (".", "runtime", "compiler", "fwkacllib", "acllib")
# Where the generated CMakeLists.txt has CMake look, and the places below each that CMake tries.
_CMAKE_PREFIXES = (".", "lib64/cmake", "compiler/tikcpp/ascendc_kernel_cmake")
_PACKAGE_FOLDERS = ("", "cmake/", "[Aa][Ss][Cc]*/", "lib*/cmake/[Aa][Ss][Cc]*/")
_PROJECT_TEMPLATES = (
    "tools/op_project_templates/ascendc/customize",
    "tools/msopgen/template/operator_demo_projects/ascendc_operator_sample",
)


class ToolkitCode(Code):
    NO_TOOLKIT = "No CANN toolkit is active or installed in a usual place, or the one named does not exist."


@dataclass(frozen=True)
class Toolkit:
    root: Path

    @property
    def graph_includes(self) -> tuple[Path, ...]:
        """For prototypes and plugins. Empty if the toolkit lacks the headers."""
        return self._first_with("graph/operator_reg.h", _GRAPH_INCLUDES)

    @property
    def kernel_includes(self) -> tuple[Path, ...]:
        """For AI CPU kernels. Empty if the toolkit lacks the headers."""
        contexts = self._first_with("common/cpu_kernel.h", _CONTEXTS)
        folders = tuple(context / part for context in contexts for part in ("common", "cpu_proto", "utils", "cust_op"))
        return folders or self._first_with("cpu_kernel.h", _KERNEL_INCLUDES)

    @property
    def acl_folders(self) -> list[Path]:
        """Those whose `include` and `lib64` have the runtime's API. Older toolkits spread it over several."""
        folders = [self.root / name for name in _ACL_FOLDERS if (self.root / name / "lib64").is_dir()]
        parts = ("include/acl/acl.h", "lib64/libascendcl.so")
        return folders if all(any((folder / part).is_file() for folder in folders) for part in parts) else []

    @property
    def has_asc(self) -> bool:
        """Whether `find_package(ASC)` succeeds. The package came with release 8.3 or shortly before."""
        # set_env.sh may add the folder.
        added = map(Path, filter(None, os.environ.get("CMAKE_PREFIX_PATH", "").split(":")))
        prefixes = [self.root / prefix for prefix in _CMAKE_PREFIXES]
        prefixes += (folder for folder in added if folder.resolve().is_relative_to(self.root.resolve()))
        patterns = [folder + name for folder in _PACKAGE_FOLDERS for name in ("asc-config.cmake", "ASCConfig.cmake")]
        return any(any(prefix.glob(pattern)) for prefix in prefixes for pattern in patterns)

    @property
    def project_template(self) -> Path | None:
        """The Ascend C project whose build files call `opbuild`."""
        return next(iter(self._first_with("CMakeLists.txt", _PROJECT_TEMPLATES)), None)

    def built_in_operators(self) -> set[str]:
        """The OpTypes whose prototypes the toolkit ships as headers."""
        names: set[bytes] = set()
        for header in (header for folder in _PROTOTYPES for header in (self.root / folder).glob("*.h")):
            with suppress(OSError):
                names.update(re.findall(rb"(?m)^[ \t]*REG_OP\((\w+)\)", header.read_bytes()))
        return {name.decode() for name in names}

    def variables(self) -> dict[str, str]:
        """The environment in which any kind of build.sh, the vendor's included, uses this toolkit."""
        variables = dict.fromkeys(_ROOT_VARIABLES, str(self.root)) | {"ASCEND_OPP_PATH": str(self.root / "opp")}
        for folder in self.graph_includes:
            variables["ASCEND_TENSOR_COMPILER_INCLUDE"] = str(folder)
        if (toolchain := self.root / "toolkit/toolchain/hcc").is_dir():
            variables["TOOLCHAIN_DIR"] = str(toolchain)
        return variables

    def _first_with(self, file: str, folders: Iterable[str]) -> tuple[Path, ...]:
        found = (self.root / folder for folder in folders if os.access(self.root / folder / file, os.R_OK))
        return tuple(found)[:1]


def find_toolkit(root: Path | None = None) -> Toolkit | None:
    """The toolkit given, else the active one, else one in a usual place.

    One that is named but missing is an error: building with another instead would go unnoticed.
    """
    named = {name: Path(os.environ[name]) for name in _ROOT_VARIABLES if os.environ.get(name)}
    if opp := os.environ.get("ASCEND_OPP_PATH"):
        named["ASCEND_OPP_PATH"] = Path(opp).parent
    for variable, folder in ({"": root} if root else named).items():
        if not os.path.isdir(folder):  # noqa: PTH112 - pathlib raises on a folder that may not be entered
            origin = f", where {variable} points" if variable else ""
            remedy = "source the toolkit's set_env.sh, or name the folder that holds its `opp` and `include`"
            raise failure(ToolkitCode.NO_TOOLKIT, f"there is no CANN toolkit at {folder}{origin}", help=remedy)
        return Toolkit(folder.absolute())
    usual = map(os.path.expanduser, _USUAL_PLACES)
    return next((Toolkit(Path(folder)) for folder in filter(os.path.isdir, usual)), None)
