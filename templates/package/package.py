"""The last step of build.sh: adds what is not compiled to the built libraries, and wraps it all in the installer."""

import argparse
import gzip
import hashlib
import io
import json
import os
import platform
import re
import shlex
import shutil
import sys
import tarfile
from pathlib import Path

from op_info import PROJECT, BuildError, aicpu_table, tbe_table


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=4, sort_keys=True) + "\n", encoding="utf-8")


def add_aicpu(tree, kernel_so):
    """Returns the OpTypes."""
    table = aicpu_table(PROJECT / "cpukernel/op_info_cfg/aicpu_kernel", kernel_so)
    built = (tree / "op_impl/cpu/aicpu_kernel/impl" / kernel_so).is_file()
    if table and not built:
        raise BuildError("there are AI CPU operators, but no cpukernel/CMakeLists.txt to build their kernels")
    if built and not table:
        raise BuildError("there are AI CPU kernels, but no .ini file in cpukernel/op_info_cfg/aicpu_kernel")
    if table:
        write_json(tree / "op_impl/cpu/config/cust_aicpu_kernel.json", table)
    return set(table)


def add_tbe(tree, core, prefix):
    """Returns the OpTypes."""
    op_types = set()
    for chip in sorted((PROJECT / "tbe/op_info_cfg" / core).glob("*")):
        table = tbe_table(chip)
        for op_type, groups in table.items():
            check_module(op_type, groups.get("opFile", {}).get("value"))
        if table:
            write_json(tree / f"op_impl/{core}/tbe/config/{chip.name}/{prefix}-{chip.name}-ops-info.json", table)
        op_types.update(table)
    if op_types:
        litter = shutil.ignore_patterns(".*", "__pycache__", "*.orig", "*.orig[0-9]*")
        shutil.copytree(PROJECT / "tbe/impl", tree / f"op_impl/{core}/tbe/{tree.name}_impl", ignore=litter)
    return op_types


def check_module(op_type, module):
    """CANN would find a missing or broken module only when a model first uses the operator."""
    if module is None:
        return
    paths = sorted((PROJECT / "tbe/impl").rglob(f"{module}.py"))
    if not paths:
        raise BuildError(f"tbe/impl/{module}.py, which implements {op_type}, is missing")
    for path in paths:
        try:
            compile(path.read_bytes(), str(path), "exec")
        except SyntaxError as error:
            raise BuildError(f"{path}:{error.lineno}: {error.msg}") from None


def add_framework_files(tree, op_types):
    if (tree / "framework/tensorflow").is_dir():
        # TensorFlow's adapter looks a node up by its own name, which need not be the OpType.
        sources = b"".join(path.read_bytes() for path in PROJECT.glob("framework/tf_plugin/*.cc"))
        pairs = re.findall(rb'REGISTER_CUSTOM_OP\(\s*"(\w+)"[^;]*?\.OriginOpType\(\s*"([\w>]+)"', sources)
        origins = {origin.decode() for op_type, origin in pairs if op_type.decode() in op_types}
        supported = {name: {"isGray": False, "isHeavy": False} for name in op_types | origins}
        write_json(tree / "framework/tensorflow/npu_supported_ops.json", supported)
    if (tree / "framework/caffe").is_dir():
        shutil.copyfile(PROJECT / "custom.proto", tree / "framework/caffe/custom.proto")


def archive(out):
    """With no dates or owners, so that the same files give the same bytes."""

    def plain(member):
        member.uid = member.gid = member.mtime = 0
        member.uname = member.gname = ""
        member.mode = 0o755 if member.isdir() or member.name.endswith(".so") else 0o644
        return member

    data = io.BytesIO()
    with gzip.GzipFile(fileobj=data, mode="wb", mtime=0) as zipped, tarfile.open(fileobj=zipped, mode="w") as tar:
        tar.add(out / "packages", "packages", filter=plain)
    return data.getvalue()


def system_name():
    release = Path("/etc/os-release")
    text = release.read_text(encoding="utf-8", errors="replace") if release.is_file() else ""
    found = re.search(r"^ID=[\"']?([\w.-]+)", text, re.MULTILINE)
    return os.environ.get("SYSTEM_INFO") or f"{found[1] if found else 'linux'}_{platform.machine()}"


def write_installer(out, vendor):
    payload = archive(out)
    script = (PROJECT / "scripts/install.sh").read_text(encoding="utf-8").rstrip("\n") + "\n"
    facts = {"VENDOR": vendor, "SHA256": hashlib.sha256(payload).hexdigest(), "LINES": str(script.count("\n"))}
    for name, value in facts.items():
        script = script.replace(f"@{name}@", shlex.quote(value))
    unfinished = out / "package.tmp"
    unfinished.write_bytes(script.encode() + payload)
    unfinished.chmod(0o755)
    package = out / f"custom_opp_{system_name()}.run"
    unfinished.replace(package)
    return package


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vendor", required=True)
    parser.add_argument("--kernels", choices=["all", "aicpu", "tbe"], required=True)
    parser.add_argument("--kernel-so", required=True)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    tree = args.out / "packages/vendors" / args.vendor
    op_types = set()
    if args.kernels != "tbe":
        op_types |= add_aicpu(tree, args.kernel_so)
    if args.kernels != "aicpu":
        op_types |= add_tbe(tree, "ai_core", "aic") | add_tbe(tree, "vector_core", "aiv")
    if not op_types:
        raise BuildError("there is no operator to put in the package")
    add_framework_files(tree, op_types)
    print(f"Built {write_installer(args.out, args.vendor)}")


if __name__ == "__main__":
    try:
        main()
    except (BuildError, OSError) as error:
        sys.exit(f"package.py: {error}")
