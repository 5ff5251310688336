"""The build files of an Ascend C project, on the toolkit's ASC package."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msopgen.model.files import File
from msopgen.model.settings import Framework
from msopgen.targets.base import Context

# Where an installed package keeps each plugin, under `framework/`.
PLUGINS = {Framework.TF: "tensorflow", Framework.ONNX: "onnx"}


def plugin_files(frameworks: Sequence[Framework], context: Context) -> Iterator[File]:
    if frameworks and not context.settings.opbuild:
        yield context.file("framework/CMakeLists.txt", "ascendc/framework/CMakeLists.txt")
    for framework in frameworks:
        path = f"framework/{framework.value}_plugin/CMakeLists.txt"
        yield context.file(path, "ascendc/framework/plugin.cmake.j2", name=framework.value, folder=PLUGINS[framework])


def project_files(series: Sequence[str], context: Context) -> Iterator[File]:
    top = context.file("CMakeLists.txt", "ascendc/CMakeLists.txt")
    yield top
    # Scripts take a `cmake` folder for the older layout, so there is one only for an override that reads from it.
    yield context.file(
        "cmake/kept.cmake" if "cmake/kept.cmake" in top.text else "op_host/kept.cmake", "common/kept.cmake"
    )
    yield context.file("CMakePresets.json", "ascendc/CMakePresets.json.j2", series=series)
    yield context.file("build.sh", "ascendc/build.sh.j2", executable=True)
    for folder in ("op_host", "op_kernel"):
        yield context.file(f"{folder}/CMakeLists.txt", f"ascendc/{folder}/CMakeLists.txt")
