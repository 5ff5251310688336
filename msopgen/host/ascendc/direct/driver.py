"""The toolkit's compiler, `bisheng`, as CMake and scripts call it. The first argument is the toolkit's folder."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Report
from msopgen.host.ascendc.direct.compiling import Compiler
from msopgen.host.ascendc.direct.options import Options, parse
from msopgen.host.ascendc.direct.rewriting import launch_headers
from msopgen.host.ascendc.direct.toolkit import BUILD_VARIABLE, STAMP, linking_flags
from msopgen.host.build.compiler import Variant, find_compiler
from msopgen.waivers import Waiver, judged


def main(root: Path, arguments: list[str]) -> int:
    chip, sanitize, debug, tallies, allow, includes = json.loads(os.getenv(BUILD_VARIABLE, "[null, 0, 0, 0, [], []]"))
    # As a launcher of CMake's, it is given the host's compiler first.
    options = parse(arguments[2:] if arguments[:1] == ["--instead-of"] else arguments)
    options.flags += (f"-I{folder}" for folder in includes)
    compiler = Compiler(Variant(sanitize=sanitize, debug=debug, tallies=tallies), chip)

    def compiled(source: Path, listing: list[str]) -> Path:
        result = compiler.compile(source, replace(options, listing=listing))
        Report([judged(item, [Waiver(*each) for each in allow]) for item in result.refusals]).raise_if_failed()
        return result.path

    if options.header_folder:
        _write_headers(compiler, options, options.header_folder)
        return 0
    if not options.sources and not options.linking:
        print("bisheng, as msopgen's emulator stands in for it: give it sources or objects")
        return 0 if "--version" in arguments else 1
    if not options.compiles_only:
        objects = [str(compiled(source, [])) for source in options.sources]
        libraries = [*options.linking, *linking_flags(root / "lib64/libascendcl.so"), *compiler.variant.flags]
        command = [*find_compiler(), *objects, *libraries, "-o", str(options.output or "a.out")]
        return subprocess.run(command, check=False).returncode
    for source in options.sources:
        _compile(compiled, source, options, root / STAMP)
    return 0


def _compile(compiled: Callable[[Path, list[str]], Path], source: Path, options: Options, stamp: Path) -> None:
    output, listing = options.output or Path(f"{source.stem}.o"), list(options.listing)
    if listing:
        listing += [] if "-MF" in listing else ["-MF", str(output.with_suffix(".d"))]
        listing += [] if {"-MT", "-MQ"} & {*listing} else ["-MQ", str(output)]
    shutil.copyfile(compiled(source, listing), output)
    if listing:
        rules = Path(listing[listing.index("-MF") + 1])
        escaped = re.sub(rb"[ #]", rb"\\\g<0>", os.fsencode(stamp))
        rules.write_bytes(rules.read_bytes().replace(b": ", b": " + escaped + b" ", 1))


def _write_headers(compiler: Compiler, options: Options, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for source in options.sources:
        for name, text in launch_headers(compiler.kernels(source, options)):
            if not (folder / name).is_file() or (folder / name).read_text("utf-8") != text:
                (folder / name).write_text(text, "utf-8")


if __name__ == "__main__":
    try:
        sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
    except (MsopgenError, OSError) as problem:
        sys.exit(str(problem))
    except KeyboardInterrupt:
        sys.exit(130)
