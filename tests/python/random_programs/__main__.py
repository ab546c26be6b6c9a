"""Runs random programs through `cairn run`, and keeps a reduced copy of each one that fails."""

import argparse
import pathlib
import shutil
import sys
import tempfile

from machine import BUILD, TARGETS

from .check import Checker, jax_failure
from .generate import generate


def main():
    parser = argparse.ArgumentParser(prog="python -m random_programs", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--targets", nargs="*", default=TARGETS, help="none runs only -O0")
    parser.add_argument("--jax", action="store_true", help="also hold XLA, op by op, to the same answers")
    parser.add_argument("--keep", type=pathlib.Path, default=BUILD / "random-failures", help="where failures go")
    options = parser.parse_args()

    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        checker = Checker((BUILD / "bin" / "cairn").resolve(), options.targets, folder)
        for seed in range(options.first, options.first + options.count):
            program = generate(seed)
            if problem := checker.failure(program) or (options.jax and jax_failure(program)):
                failures += 1
                shutil.copytree(folder, options.keep / str(seed), dirs_exist_ok=True)
                print(f"seed {seed}: {problem.strip()}", flush=True)
    print(f"{options.count} programs, {failures} failed" + f"; see {options.keep}" * bool(failures))
    return int(bool(failures))


sys.exit(main())
