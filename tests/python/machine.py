"""Where the build is, which targets this machine runs, and how Vulkan is set up on it."""

import os
import pathlib
import platform
import string

BUILD = pathlib.Path(os.environ.get("CAIRN_BUILD", pathlib.Path(__file__).resolve().parents[2] / "build"))
STAND_IN = BUILD / "tests" / "stand_in"  # For LD_LIBRARY_PATH: libcuda, cuBLAS and NCCL, on the CPU.
TARGETS = ["x86-64-v3"] + ["x86-64-v4"] * ("avx512vl" in pathlib.Path("/proc/cpuinfo").read_text())
if platform.machine() == "aarch64":
    TARGETS = ["aarch64"]

_VULKAN = pathlib.Path(__file__).resolve().parents[1] / "vulkan"
_SETTINGS = string.Template((_VULKAN / "environment").read_text()).substitute(HERE=_VULKAN, ARCH=platform.machine())
VULKAN_ENVIRONMENT = dict(line.split("=", 1) for line in _SETTINGS.splitlines() if not line.startswith("#"))
NO_GPUS = {"VK_ICD_FILENAMES": "/nonexistent.json", "CUDA_VISIBLE_DEVICES": ""}  # Hides any that the machine has.
