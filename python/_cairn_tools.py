"""The commands that the wheel installs. They become the native tools at once, without importing the package."""

import os
import sys
from typing import NoReturn


def _become(tool: str) -> NoReturn:
    os.execv(os.path.join(os.path.dirname(__file__), "cairn", "bin", tool), [tool, *sys.argv[1:]])


def cairn() -> NoReturn:
    _become("cairn")


def cairn_opt() -> NoReturn:
    _become("cairn-opt")
