"""cairn-opt does to each file of like_mlir_opt/ what mlir-opt 22 does, once for each of its `// FLAGS:` lines.

The parts of a file, between `// -----` lines, are judged one by one. Both tools must refuse the same parts, at the same
lines. Without passes they must print the same text; after passes, the names of values and the places of constants may
differ.
"""

import pathlib
import re
import shlex
import shutil
import subprocess

import pytest

MLIR_OPT = shutil.which("mlir-opt-22")
FILES = sorted((pathlib.Path(__file__).parent / "like_mlir_opt").glob("*.mlir"))
CASES = [
    pytest.param(file, flags, id=f"{file.stem} {flags}")
    for file in FILES
    for flags in re.findall(r"^// FLAGS: *(.*)", file.read_text(), re.M)
]
CONSTANT = re.compile(r'^ *(%\w+) = "arith\.constant"\(\) (.*)\n', re.M)
pytestmark = pytest.mark.skipif(not MLIR_OPT, reason="needs mlir-opt-22")


def opt(tool, source, *flags):
    command = [tool, *flags, *["--split-input-file"] * ("// -----" in source)]
    process = subprocess.run(command, input=source, capture_output=True, text=True, timeout=60)
    assert process.returncode in (0, 1), process.stderr
    return process


def error_lines(process):
    """The line of the first error in each part. mlir-opt counts from the part's start, and says where that is."""
    firsts = {}
    for start, line in re.findall(
        r"^(?:within split at <stdin>:(\d+) offset |<stdin>):(\d+):\d+: error", process.stderr, re.M
    ):
        firsts.setdefault(start or line, int(start or 1) - 1 + int(line))
    return list(firsts.values())


def renumbered(function):
    constants, numbers = dict(CONSTANT.findall(function)), {}
    return re.sub(
        r"%\w+",
        lambda m: constants.get(m[0]) or numbers.setdefault(m[0], f"%{len(numbers)}"),
        CONSTANT.sub("", function),
    )


def normal_form(text):
    generic = opt(MLIR_OPT, text, "--allow-unregistered-dialect", "--mlir-print-op-generic", "--mlir-print-local-scope")
    assert not generic.stderr
    return "".join(map(renumbered, re.split(r'(?=^  "|^// -----)', generic.stdout, flags=re.M))).splitlines()


@pytest.mark.parametrize(("file", "flags"), CASES)
def test_same_result(tools, file, flags):
    ours, theirs = (opt(tool, file.read_text(), *shlex.split(flags)) for tool in (tools / "cairn-opt", MLIR_OPT))
    assert error_lines(ours) == error_lines(theirs), ours.stderr + theirs.stderr
    assert ours.returncode == theirs.returncode == int("refused" in file.stem), theirs.stderr
    if all(flag.startswith(("--mlir-print", "--allow")) for flag in flags.split()):
        assert ours.stdout.split() == theirs.stdout.split()
    elif ours.stdout.replace("// -----", "").strip() or theirs.stdout.replace("// -----", "").strip():
        assert normal_form(ours.stdout) == normal_form(theirs.stdout)
