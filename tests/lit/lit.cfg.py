"""Runs the RUN lines of each .mlir file here, with the tools from $CAIRN_BUILD (build/ by default).

`cairn`, `cairn-opt`, `FileCheck`, `not`, `count` and `split-file` are on the path. In RUN lines,
`%each-target COMMAND...` runs the command once with each `--target` that this machine can execute, and a test that
needs AVX-512 says `REQUIRES: avx512`. One that lists x86-64 code says `REQUIRES: x86_64`.
"""

import os
import pathlib
import platform
import runpy
import subprocess

import lit.formats

config = globals()["config"]
here = pathlib.Path(__file__).resolve().parent
machine = runpy.run_path(str(here.parent / "python" / "machine.py"))
build, targets = machine["BUILD"], machine["TARGETS"]
llvm_tools = subprocess.check_output(["llvm-config", "--bindir"], text=True).strip()

config.name = "cairn"
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()
config.test_source_root = str(here)
config.test_exec_root = str(build / "tests" / "lit")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), llvm_tools, os.environ["PATH"]])
config.environment.update(machine["VULKAN_ENVIRONMENT"])

config.available_features.add(platform.machine())
if "x86-64-v4" in targets:
    config.available_features.add("avx512")
config.substitutions.append(("%each-target", f"{here / 'each-target'} {','.join(targets)}"))
