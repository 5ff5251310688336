"""The cache notices what a build would now read, mends damage, and stays within its limits."""

import ctypes
import os
import time

import pytest

from msopgen.host.build import cache
from msopgen.host.build.builder import Builder, Source
from msopgen.host.build.compiler import find_compiler


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Gives VALUE as one.cc sees it. `compiled` lists what that took."""
    monkeypatch.setenv("MSOPGEN_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)

    def build(*flags, prelude=None):
        build.compiled = []
        builder = Builder(find_compiler(), lambda done, total, name: build.compiled.append(name))
        flags = ("-fPIC", *flags)
        source = Source(tmp_path / "src/one.cc", flags, prelude and Source(tmp_path / prelude, flags))
        build.library = builder.link("lib.so", builder.compile([source]), ["-shared", "-nostdlib"])
        return ctypes.CDLL(str(build.library)).one()

    return build


def write(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(f"#define VALUE {text}\n" if isinstance(text, int) else text)


def source(root, head):
    write(root, "src/one.cc", f'{head}\nextern "C" int one() {{ return VALUE; }}\n')


@pytest.mark.parametrize("how", ["-isystem", "CPLUS_INCLUDE_PATH"])
def test_a_system_header_counts(tmp_path, monkeypatch, build, how):
    source(tmp_path, "#include <value.h>")
    flags = [f"{how}{tmp_path}/third"] if how == "-isystem" else monkeypatch.setenv(how, f"{tmp_path}/third") or []
    for value in (1, 2):
        write(tmp_path, "third/value.h", value)
        assert build(*flags) == value


def test_a_new_header_that_hides_another_counts(tmp_path, build):
    source(tmp_path, '#include "lib/value.h"')
    flags = [f"-I{tmp_path}/{name}" for name in ("missing", "first", "last")]
    write(tmp_path, "first/lib/other.h", "")
    for value, folder in enumerate(["last", "first", "missing", "src"]):
        write(tmp_path, f"{folder}/lib/value.h", value)
        assert build(*flags) == value
    write(tmp_path, "src/unrelated.h", "")
    assert (build(*flags), build.compiled) == (3, [])
    (tmp_path / "src/lib/value.h").unlink()
    assert build(*flags) == 2


def test_a_header_that_is_only_asked_about_counts(tmp_path, build):
    source(tmp_path, '#if __has_include("extra/flag.h")\n#define VALUE 1\n#else\n#define VALUE 0\n#endif')
    assert build() == 0
    write(tmp_path, "src/extra/flag.h", "")
    assert build() == 1


def test_a_relative_folder_follows_the_current_one(tmp_path, monkeypatch, build):
    source(tmp_path, "#include <value.h>")
    for value, folder in enumerate("ab"):
        write(tmp_path, f"{folder}/inc/value.h", value)
        monkeypatch.chdir(tmp_path / folder)
        assert build("-Iinc") == value


def test_what_a_precompiled_header_read_counts(tmp_path, build):
    source(tmp_path, "")
    write(tmp_path, "prelude.h", '#include "value.h"\n')
    for value in (1, 2):
        write(tmp_path, "value.h", value)
        assert build(prelude="prelude.h") == value
    write(tmp_path, "src/unrelated.h", "")
    assert (build(prelude="prelude.h"), build.compiled) == (2, [])
    for path in tmp_path.rglob("*.gch"):
        os.truncate(path, path.stat().st_size // 2)
    source(tmp_path, "// an edit")
    assert build(prelude="prelude.h") == 2


def test_damage_is_mended(tmp_path):
    def build():
        builder = Builder(find_compiler())
        path = builder.text("one.cc", f'// {tmp_path}\nextern "C" int one() {{ return 1; }}\n')
        (made,) = builder.compile([Source(path, ("-fPIC",))])
        return [path, made, builder.link("lib.so", [made], ["-shared", "-nostdlib"])]

    paths = build()
    whole = [path.read_bytes() for path in paths]
    for path, data in zip(paths, whole, strict=True):
        path.write_bytes(data[:-1] + b"?")
        assert [path.read_bytes() for path in build()] == whole


def test_it_is_pruned_by_age_and_by_size(tmp_path, monkeypatch):
    monkeypatch.setenv("MSOPGEN_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    store = cache.Cache()
    hours = {"now": 0, "used": 2000, "recent": 2, "older": 3}
    for name, age in hours.items():
        store.write(store.entry(name) / name, bytes(700))
        os.utime(store.folder / cache.digest(name), (0, time.time() - age * 3600))
    write(store.folder, "foreign/notes", "")
    os.utime(store.folder / "foreign", (0, 0))
    store.entry("used")

    def left():
        store.prune()
        (store.folder / "pruned").unlink()
        return {path.name for path in store.folder.glob("*/[!.]*")}

    assert left() == {"now", "used", "recent", "notes"}
    os.utime(store.folder / cache.digest("now"), (0, time.time() - cache.MAX_AGE - 1))
    assert left() == {"used", "recent", "notes"}
