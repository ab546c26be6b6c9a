"""Runs self-checking StableHLO files as emitted C and as AArch64 code, and fails where `cairn check` does not agree.

C is compiled with -Wall -Wextra -Werror, many files to a source. AArch64 code runs under qemu, with the runner that the
unit tests build.
"""

import argparse
import pathlib
import re
import subprocess
import sys
import tempfile

FLAGS = ["-std=c11", "-O2", "-Wall", "-Wextra", "-Werror"]
QEMU = ["qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"]
# Each way of running C: the target, the compiler's command, and what starts the program.
C_WAYS = {
    "gcc": ([], ["gcc", "-march=native"], []),
    "clang": ([], ["clang", "-march=native"], []),
    "portable": (["--target=x86-64-v4"], ["gcc"], []),
    "scalar": (["--target=scalar"], ["gcc", "-pedantic", "-Wno-overlength-strings"], []),
    "neon": (["--target=aarch64"], ["aarch64-linux-gnu-gcc"], QEMU),
}
FILES_PER_SOURCE = 64


def succeeds(*command: object) -> bool:
    return subprocess.run(list(map(str, command)), capture_output=True).returncode == 0


def as_part(text: str, prefix: str) -> str:
    """A module's functions, with names that no other has. If it has a main, only that stays public."""
    body = re.sub(r"^module\b.*\{\n((?:.*\n)*)\}\s*\Z", r"\1", text, flags=re.M)
    if "@main(" in body:
        body = re.sub(r"func\.func (?:public )?@(?!main\()", "func.func private @", body)
    names = "|".join(map(re.escape, re.findall(r'func\.func (?:\w+ )?@"?([^"(]+)', body)))
    return re.sub(rf'@("?)({names})(?![\w.$])', rf"@\1{prefix}_\2", body)


def run_as_c(build: pathlib.Path, way: str, files: list[pathlib.Path], folder: pathlib.Path) -> list[bool]:
    target, compiler, starter = C_WAYS[way]
    parts = [
        as_part(text, f"file{i}_{j}")
        for i, file in enumerate(files)
        for j, text in enumerate(file.read_text().split("// -----"))
    ]
    (folder / "all.mlir").write_text("\n".join(parts))
    subprocess.run(
        [build / "bin/cairn", "compile", "all.mlir", "--emit=c", "-o", "all.c", *target], cwd=folder, check=True
    )
    header = (folder / "all.h").read_text()
    lines = ['#include "all.h"', "#include <stdio.h>", "#include <string.h>"]
    lines += ["static char workspace[ALL_WORKSPACE_BYTES];", "static double results[8][1 << 20];", "int main(void) {"]
    calls = re.findall(r"(all_file(\d+)_\w+)\(([^;]*)\);", header)
    assert {int(number) for _, number, _ in calls} == set(range(len(files)))
    for name, number, parameters in calls:
        results = "".join(f", (void *)results[{i}]" for i in range(parameters.count("*result")))
        lines += ["memset(workspace, 0xFF, sizeof workspace);", f'if ({name}(workspace{results})) puts("{number}");']
    (folder / "main.c").write_text("\n".join([*lines, "}\n"]))
    libraries = ["-lm"] + ["-l:liblapack.so.3"] * ("call->temporary" in (folder / "all.c").read_text())
    subprocess.run([*compiler, *FLAGS, "all.c", "main.c", "-o", "all", *libraries], cwd=folder, check=True)
    failed = subprocess.check_output([*starter, "./all"], cwd=folder, text=True).split()
    return [str(i) not in failed for i in range(len(files))]


def run_as_aarch64(build: pathlib.Path, files: list[pathlib.Path], folder: pathlib.Path) -> list[bool]:
    names = [f"{i}.cairn" for i in range(len(files))]
    for file, name in zip(files, names, strict=True):
        subprocess.run([build / "bin/cairn", "compile", file, "--target=aarch64", "-o", folder / name], check=True)
    report = subprocess.run([*QEMU, build / "tests/aarch64-runner", *names], cwd=folder, capture_output=True, text=True)
    if not report.stdout.endswith(" failed\n"):
        sys.exit(f"the runner did not finish: {report.stderr}")
    return [not re.search(rf"^{name}: ", report.stdout, re.M) for name in names]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda text: pathlib.Path(text).resolve(), help="the build folder")
    parser.add_argument("files", nargs="+", type=pathlib.Path)
    parser.add_argument("--ways", default="gcc,clang,aarch64", help=f"of aarch64, {', '.join(C_WAYS)}")
    parser.add_argument("--every", type=int, default=1, help="runs one file in so many, and another for each way")
    options = parser.parse_args()

    differences = 0
    for position, way in enumerate(options.ways.split(",")):
        files = options.files[position % options.every :: options.every]
        passed = 0
        for first in range(0, len(files), FILES_PER_SOURCE):
            batch = files[first : first + FILES_PER_SOURCE]
            with tempfile.TemporaryDirectory() as name:
                folder = pathlib.Path(name)
                passes = (
                    run_as_c(options.build, way, batch, folder)
                    if way in C_WAYS
                    else run_as_aarch64(options.build, batch, folder)
                )
            passed += sum(passes)
            for file, does_pass in zip(batch, passes, strict=True):
                if does_pass != succeeds(options.build / "bin/cairn", "check", file):
                    differences += 1
                    print(f"{way}: {file} {'passes' if does_pass else 'fails'}, unlike in the JIT", flush=True)
        print(f"{way}: {passed} of {len(files)} files pass", flush=True)
    return int(bool(differences))


if __name__ == "__main__":
    sys.exit(main())
