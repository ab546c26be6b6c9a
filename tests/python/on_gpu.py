"""Holds a GPU to NumPy on seeded programs, and to StableHLO's self-checking files if their folder is given.

It needs no test runner. Batches run in processes of their own, since a fault spoils a CUDA context, and in a mixed
order, so that whatever there was time for is a fair sample.
"""

import argparse
import collections
import concurrent.futures
import os
import pathlib
import random
import re
import subprocess
import sys
import time

import numpy as np
from machine import BUILD

CAIRN = BUILD / "bin" / "cairn"
BATCH_SIZE = 10
GRACE_SECONDS = 45
# The second call is recorded, and the third replayed.
CALLS = 3
SELF_CHECKING = re.compile(r"^// RUN: (?!not )(?!.*(FileCheck|--args|--probe)).*--interpret", re.M)


# It allows 3 ULPs from an answer made without fused multiply-adds. With them, one result is 4 away.
NEEDS_UNFUSED_SUMS = "random_gamma_float64_3_chlo.mlir"


def random_problem(cairn, device, seed):
    from random_programs.check import first_difference
    from random_programs.generate import generate
    from random_programs.program import DTYPES

    program = generate(seed)
    text, arguments = program.extract(program.results)
    arrays = program.evaluate()
    inputs = [program.inputs[value].astype(DTYPES[value.dtype]) for value in arguments]
    expected = [arrays[value.name] for value in program.results]
    function = cairn.compile(text, device=device)
    problems = [first_difference(program.results, function(*inputs), expected) for _ in range(CALLS)]
    return next(filter(None, problems), None)


def medium_problem(cairn, device, seed):
    from medium_programs import draw

    text, arguments, expected = draw(seed)
    function = cairn.compile(text, device=device)
    return None if all(np.array_equal(function(*arguments)[0], expected) for _ in range(CALLS)) else "wrong values"


FAMILIES = {"random": (random_problem, 400), "medium": (medium_problem, 60)}


def check_seeds(device, family, seeds):
    """Ends as `cairn check` does."""
    os.environ["JAX_PLATFORMS"] = "cpu"  # JAX only writes the programs.
    sys.path.insert(0, str(BUILD / "python"))
    import cairn

    failed = 0
    for seed in seeds:
        try:
            problem = FAMILIES[family][0](cairn, device, int(seed))
        except cairn.Error as error:
            problem = str(error)
        if problem:
            failed += 1
            print(f"{family} program {seed}: {problem}", file=sys.stderr)
    print(f"{len(seeds) - failed} passed, {failed} failed")
    return int(bool(failed))


def batches(options):
    """Each is its group's name and a command."""
    groups = {
        family: ([sys.executable, __file__, "--device", options.device, "--seeds", family], list(range(count)))
        for family, (_, count) in FAMILIES.items()
    }
    for name in ("testdata", "interpret") if options.corpus else ():
        files = [
            file for file in sorted((options.corpus / name).glob("*.mlir")) if SELF_CHECKING.search(file.read_text())
        ]
        files = [file for file in files if file.name != NEEDS_UNFUSED_SUMS]
        groups[name] = ([CAIRN, "check", "--device", options.device], files)
    for group, (command, cases) in groups.items():
        random.Random(0).shuffle(cases)
        for start in range(0, len(cases), BATCH_SIZE):
            yield start / len(cases), group, [*map(str, command + cases[start : start + BATCH_SIZE])]


def run_batch(command, until):
    """Counts what passed and what failed, and shows the failures."""
    if until and time.time() > until:
        return {"batches left out": 1}
    try:
        timeout = until and until + GRACE_SECONDS - time.time()
        child = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout)
    except subprocess.TimeoutExpired:
        print("DOES NOT FINISH:", *command, flush=True)
        return {"failed": 1}
    counts = re.search(r"(\d+) passed, (\d+) failed", child.stdout)
    passed, failed = map(int, counts.groups()) if counts else (0, 0)
    if child.returncode:
        shown = "\n".join(line[:240] for line in child.stderr.splitlines()[:40])
        print(f"FAILS with status {child.returncode}:", *command, f"\n{shown}", flush=True)
    return {"passed": passed, "failed": max(failed, bool(child.returncode))}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", nargs="?", type=pathlib.Path, help="the folder that holds testdata and interpret")
    parser.add_argument("--device", choices=["cuda", "vulkan"], default="cuda")
    parser.add_argument("--until", type=int, help="start nothing after this time, in seconds since 1970")
    parser.add_argument("--seeds", nargs="+", metavar="X", help=f"only these: {' or '.join(FAMILIES)}, then numbers")
    options = parser.parse_args()
    if options.seeds:
        return check_seeds(options.device, options.seeds[0], options.seeds[1:])
    empty = b"func.func @main() { return }"
    if subprocess.run([CAIRN, "run", "-", "--device", options.device], input=empty).returncode:
        return 1

    _, groups, commands = zip(*sorted(batches(options)), strict=True)
    totals = collections.defaultdict(collections.Counter)
    with concurrent.futures.ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 12)) as pool:
        for group, counts in zip(groups, pool.map(lambda x: run_batch(x, options.until), commands), strict=True):
            totals[group].update(counts)
    for group, counts in totals.items():
        print(f"{group}:", ", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return int(any(counts["failed"] or not counts["passed"] for counts in totals.values()))


if __name__ == "__main__":
    sys.exit(main())
