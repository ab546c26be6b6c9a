"""Runs test files from a checkout of JAX, and counts their outcomes. A crash or a hang costs one case.

    JAX_PLATFORMS=cairn python scripts/run_jax_tests.py cairn.log ../jax/tests/{lax,fft}_test.py
    JAX_PLATFORMS=cpu python scripts/run_jax_tests.py cpu.log ../jax/tests/{lax,fft}_test.py --failures-of cairn.log

The log has a line of JSON for each case, and a later run resumes from it. Cases run in a shuffled order that never
changes, so a run that is cut short is a fair sample.
"""

import argparse
import collections
import importlib
import json
import multiprocessing
import pathlib
import signal
import sys
import unittest
import zlib
from collections.abc import Iterator
from typing import Any

SECONDS_FOR_A_CASE = 300
CASES_BETWEEN_CLEANINGS = 500  # JAX keeps every program, and a process may have only so many mappings.


def read_log(path: pathlib.Path) -> dict[str, str]:
    lines = path.read_text().splitlines() if path.exists() else []
    return {record["case"]: record["outcome"] for record in map(json.loads, lines)}


def name_of(case: unittest.TestCase) -> str:
    """The parameters that may follow a name hold addresses, which differ from run to run."""
    return case.id().partition(" (")[0]


def cases_in(suite: Any) -> Iterator[unittest.TestCase]:
    for item in suite:
        yield from cases_in(item) if isinstance(item, unittest.TestSuite) else [item]


def remaining_cases(options: argparse.Namespace) -> list[unittest.TestCase]:
    sys.path += {str(file.parent) for file in options.files}
    modules = [importlib.import_module(file.stem) for file in options.files]
    done = read_log(options.log)
    cases = [
        case for case in cases_in(map(unittest.TestLoader().loadTestsFromModule, modules)) if name_of(case) not in done
    ]
    if options.failures_of:
        outcomes = read_log(options.failures_of)
        cases = [case for case in cases if outcomes.get(name_of(case), "passed") != "passed"]
    return sorted(cases, key=lambda case: zlib.crc32(name_of(case).encode()))


def run_cases(options: argparse.Namespace) -> None:
    import jax

    importlib.import_module("jax._src.test_util")
    jax.config.update("jax_test_dut", "cpu")  # Every platform gets the CPU's cases and tolerances.
    jax.devices()
    with options.log.open("a") as log:
        for position, case in enumerate(remaining_cases(options), 1):
            # The last line about a case counts.
            print(json.dumps({"case": name_of(case), "outcome": "crashed"}), file=log, flush=True)
            signal.alarm(SECONDS_FOR_A_CASE)
            result = unittest.TestSuite([case]).run(unittest.TestResult())
            problems = [text for _, text in result.errors + result.failures]
            outcome = "failed" if problems else "skipped" if result.skipped else "passed"
            problems += [reason for _, reason in result.skipped]
            print(json.dumps({"case": name_of(case), "outcome": outcome, "problems": problems}), file=log, flush=True)
            if position % CASES_BETWEEN_CLEANINGS == 0:
                jax.clear_caches()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("log", type=pathlib.Path)
    parser.add_argument("files", nargs="+", type=pathlib.Path)
    parser.add_argument("--failures-of", type=pathlib.Path, help="run only the cases that did not pass in this log")
    options = parser.parse_args()
    while True:
        known = len(read_log(options.log))
        worker = multiprocessing.Process(target=run_cases, args=(options,))
        worker.start()
        worker.join()
        if worker.exitcode == 0 or len(read_log(options.log)) == known:
            break
    counts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for case, outcome in read_log(options.log).items():
        counts[case.split(".")[0]][outcome] += 1
    for file, outcomes in sorted(counts.items()):
        print(f"{file:28}", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))


if __name__ == "__main__":
    main()
