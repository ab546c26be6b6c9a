"""Where the build is, and which targets this machine runs."""

import os
import pathlib
import platform

BUILD = pathlib.Path(os.environ.get("CAIRN_BUILD", pathlib.Path(__file__).resolve().parents[2] / "build"))
TARGETS = ["x86-64-v3"] + ["x86-64-v4"] * ("avx512vl" in pathlib.Path("/proc/cpuinfo").read_text())
if platform.machine() == "aarch64":
    TARGETS = ["aarch64"]
