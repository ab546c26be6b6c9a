"""Times Cairn beside its peers, with the same threads, and prints Markdown tables.

XLA:CPU always runs, because the others' results are checked against its own before they count. Each workload
has a fresh process on each system, so compile time is cold and peak memory is its own. Only the sweep's cases
share one.
"""

import argparse
import importlib
import json
import os
import pathlib
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import chart
import limits
import tables
from runners import Figures, Job
from runners.networks import NETWORKS
from systems import CAIRNS, SYSTEMS, Row
from workloads import SUITES, WORKLOADS

HERE = pathlib.Path(__file__).resolve().parent
BUILD = pathlib.Path(os.environ.get("CAIRN_BUILD", HERE.parent / "build")).resolve()
SECONDS_FOR_A_WORKLOAD, SECONDS_FOR_A_SINGLE_OP = 1.0, 0.02


def run_jobs(system: str, jobs: list[Job]) -> Iterator[Figures]:
    """One process takes them all. If it dies, that counts against the job at hand, and another takes the rest."""
    # PyTorch is several times faster on some networks if malloc keeps the memory that it has been given back.
    tuning = {"MALLOC_TRIM_THRESHOLD_": "4000000000", "MALLOC_MMAP_MAX_": "0"} if system == "pytorch" else {}
    environment = {**os.environ, **tuning, "CAIRN_NUM_THREADS": str(jobs[0].threads)}
    environment.pop("JAX_PLATFORMS", None)
    if system == "cairn-jax":
        environment["PYTHONPATH"] = str(BUILD / "python")  # JAX looks for plugins as it is imported.
    while jobs:
        request = pickle.dumps((SYSTEMS[system].runner, jobs))
        child = subprocess.run(
            [sys.executable, "-m", "runners"], input=request, capture_output=True, cwd=HERE, env=environment
        )
        outcomes = [json.loads(line) for line in child.stdout.splitlines() if line.startswith(b"{")]
        if len(outcomes) < len(jobs):
            last_words = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            outcomes.append({"error": f"ended with status {child.returncode}: {last_words}"})
        yield from outcomes
        jobs = jobs[len(outcomes) :]


def applies(system: str, suite: str, name: str) -> bool:
    if suite == "sweep":
        return system in ("xla", "cairn-jax")  # Both then pay for JAX's dispatch, which is most of a tiny op.
    return name in NETWORKS or system not in ("onnxruntime", "pytorch")


def measure(suite: str, names: list[str], options: argparse.Namespace) -> dict[str, Row]:
    """Runs `names` in one process for each system."""
    rows: dict[str, Row] = {name: {} for name in names}
    seconds = SECONDS_FOR_A_SINGLE_OP if suite == "sweep" else SECONDS_FOR_A_WORKLOAD
    with tempfile.TemporaryDirectory() as folder:
        places = pathlib.Path(folder), BUILD, options.cache.resolve()
        jobs = [Job(suite, name, *places, options.threads, seconds, suite != "sweep", options.target) for name in names]
        for system in options.systems:
            if applies(system, suite, names[0]):
                for job, figures in zip(jobs, run_jobs(system, jobs), strict=True):
                    rows[job.name][system] = figures
    return rows


def measure_suite(suite: str, names: list[str], options: argparse.Namespace) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for batch in [names] if suite == "sweep" else [[name] for name in names]:
        print(f"timing {batch[0] if len(batch) == 1 else suite}", file=sys.stderr)
        rows |= measure(suite, batch, options)
    return rows


def choose(parser: argparse.ArgumentParser, wanted: list[str]) -> dict[str, list[str]]:
    """The names of the wanted workloads, by suite."""
    chosen = {}
    for suite in SUITES:
        module = importlib.import_module(f"workloads.{suite}").__name__
        names = [name for name, make in WORKLOADS.items() if make.__module__ == module]
        chosen[suite] = [name for name in names if suite in wanted or name in wanted]
    if unknown := set(wanted) - {*SUITES, *WORKLOADS}:
        parser.error(f"no suite or workload is called {', '.join(sorted(unknown))}")
    return {suite: names for suite, names in chosen.items() if names}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=SUITES[:3], help=f"workloads, or the suites {', '.join(SUITES)}")
    parser.add_argument("--peers", default=",".join(SYSTEMS), help="the systems to time (default: %(default)s)")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="(default: all CPUs)")
    parser.add_argument("--target", help="as for the cairn command")
    parser.add_argument("--cache", type=pathlib.Path, default=BUILD / "bench-cache", help="for IREE's modules")
    parser.add_argument("--json", type=pathlib.Path, help="save the figures here")
    parser.add_argument("--chart", type=pathlib.Path, help="draw the geometric means in this SVG file")
    parser.add_argument("--load", type=pathlib.Path, action="append", default=[], help="report saved figures instead")
    options = parser.parse_args()
    peers = {"xla", *options.peers.split(",")}
    if unknown := peers - set(SYSTEMS):
        parser.error(f"no system is called {', '.join(sorted(unknown))}; there are {', '.join(SYSTEMS)}")
    if not 1 <= options.threads <= len(os.sched_getaffinity(0)):
        parser.error(f"--threads takes a number from 1 to {len(os.sched_getaffinity(0))}")
    options.systems = [system for system in SYSTEMS if system in peers]
    options.suites = {} if options.load else choose(parser, options.names)
    return options


def main() -> int:
    options = parse_options()
    # XLA has no setting for its threads, but it counts the CPUs that it may use.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    suites = {suite: measure_suite(suite, names, options) for suite, names in options.suites.items()}
    machine = limits.measure(BUILD, options.threads) if any(map(limits.bounded, suites.values())) else {}
    for path in options.load:
        saved = json.loads(path.read_text())
        machine |= saved["machine"]
        for suite, rows in saved["suites"].items():
            for name, row in rows.items():
                suites.setdefault(suite, {}).setdefault(name, {}).update(row)
    if options.json:
        options.json.write_text(json.dumps({"machine": machine, "suites": suites}, indent=1))
    tables.print_report(suites, machine)
    if options.chart:
        options.chart.write_text(chart.draw(suites))
    every_row = [row for rows in suites.values() for row in rows.values()]
    return any("error" in row.get(system, {}) for row in every_row for system in ("xla", *CAIRNS))


if __name__ == "__main__":
    sys.exit(main())
