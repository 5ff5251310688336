"""Follows a page of docs/walkthroughs as a reader would, block by block, in a folder that stands for a clone.

sh      each line is a command, which must succeed, or exit 1 if it ends in `# fails`; `pip install` is left out
text    each line is part of what the last block printed; `…` stands for anything
diff    an edit of the file that its first line names, as `--- PATH`
python  is run, unless its first line is `# PATH`: then it is saved there. So are yaml and cpp, with `//` for cpp
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "docs/walkthroughs"


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def follow(name, clone, leave_out=(), **variables):
    """`leave_out` has the beginnings of commands that cannot run here. Returns what each block printed."""
    shutil.copytree(ROOT / "examples", clone / "examples", ignore=shutil.ignore_patterns("__pycache__"))
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")} | variables
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), environment["PATH"]])

    def run(command, status=0):
        done = subprocess.run(
            command, cwd=clone, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        )
        assert done.returncode == status, f"{command}\n{done.stdout}"
        return done.stdout

    printed = []
    for language, text in blocks(FOLDER / f"{name}.md"):
        saved = re.match(r"(?:#|//) (\S+\.\w+)\n", text)
        if language == "sh":
            lines = [line for line in text.splitlines() if not line.startswith(("pip install", *leave_out))]
            printed.append("".join(run(["bash", "-ec", line], int(line.endswith("# fails"))) for line in lines))
        elif language == "text":
            for line in text.splitlines():
                assert re.search(".*".join(map(re.escape, line.split("…"))), printed[-1]), f"{line}\n{printed[-1]}"
        elif language == "diff":
            _edit(clone, *text.splitlines(keepends=True))
        elif saved:
            (clone / saved[1]).parent.mkdir(parents=True, exist_ok=True)
            (clone / saved[1]).write_text(text, encoding="utf-8")
        else:
            assert language == "python", f"a {language} block names no file"
            printed.append(run([sys.executable, "-c", text]))
    return printed


def _edit(clone, heading, *lines):
    path = clone / heading.removeprefix("--- ").strip()
    old, new = ("".join(line[1:] or line for line in lines if line[0] != other) for other in "+-")
    text = path.read_text(encoding="utf-8")
    assert text.count(old) == 1, f"{old}\n{text}"
    path.write_text(text.replace(old, new), encoding="utf-8")
