"""Times Cairn on a GPU beside XLA, both through JAX, and prints Markdown tables.

XLA's results are the reference. It runs with the highest precision, since Cairn never computes f32 in TF32. Both
compile cold: the CUDA driver's cache of compiled PTX is off.
"""

import argparse
import json
import os
import pathlib
import signal
import sys
import tempfile
import time
from collections.abc import Iterator

import tables
from compare import BUILD, choose, run_jobs
from runners import Job
from systems import SYSTEMS, Row, System
from workloads import SUITES

SECONDS_FOR_A_WORKLOAD = 0.25
# Starting JAX on a card takes seconds, so workloads share a process. A batch that is cut short is lost.
BATCH_SIZE = 6
GRACE_SECONDS = 45


def measure(batch: list[tuple[str, str]], options: argparse.Namespace) -> Iterator[tuple[Job, Row]]:
    with tempfile.TemporaryDirectory() as folder:
        settings = pathlib.Path(folder), BUILD, BUILD, len(os.sched_getaffinity(0)), SECONDS_FOR_A_WORKLOAD, False, None
        jobs = [Job(suite, name, *settings, options.xla) for suite, name in batch]
        references = list(run_jobs("xla", jobs))
        for job, xla, cairn in zip(jobs, references, run_jobs("cairn-jax", jobs), strict=True):
            yield job, {"xla": xla, "cairn-jax": cairn}


def give_up(*_: object) -> None:
    raise TimeoutError


def measure_all(wanted: list[tuple[str, str]], options: argparse.Namespace) -> tables.Suites:
    suites: tables.Suites = {}
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(max(0, int(options.until - time.time())) + GRACE_SECONDS if options.until else 0)
    for start in range(0, len(wanted), BATCH_SIZE):
        if options.until and time.time() > options.until:
            break
        batch = wanted[start : start + BATCH_SIZE]
        print("timing", *(name for _, name in batch), file=sys.stderr)
        try:
            for job, row in measure(batch, options):
                suites.setdefault(job.suite, {})[job.name] = row
        except TimeoutError:
            break
    signal.alarm(0)
    return suites


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=SUITES[:3], help=f"workloads, or the suites {', '.join(SUITES)}")
    parser.add_argument("--device", choices=["cuda", "vulkan"], default="cuda", help="Cairn's")
    parser.add_argument("--xla", choices=["cuda", "cpu"], default="cuda", help="XLA's platform")
    parser.add_argument("--until", type=int, help="start nothing after this time, in seconds since 1970")
    parser.add_argument("--json", type=pathlib.Path, help="save the figures here")
    options = parser.parse_args()
    wanted = [(suite, name) for suite, names in choose(parser, options.names).items() for name in names]
    os.environ.update(CAIRN_DEVICE=options.device, JAX_DEFAULT_MATMUL_PRECISION="highest", CUDA_CACHE_DISABLE="1")
    SYSTEMS["xla"] = System("XLA:GPU" if options.xla == "cuda" else "XLA:CPU", "xla")
    SYSTEMS["cairn-jax"] = System(f"Cairn on {options.device}", "cairn_jax")

    suites = measure_all(wanted, options)
    if options.json:
        options.json.write_text(json.dumps({"machine": {}, "suites": suites}, indent=1))
    for title, key in [("Run time, ms", "run_ms"), ("Compile time, ms", "compile_ms")]:
        tables.print_comparison(title, suites, key, [("xla", "cairn-jax")])
    rows = [row for named in suites.values() for row in named.values()]
    devices = {f"{SYSTEMS[system].title}: {x['device']}" for row in rows for system, x in row.items() if "device" in x}
    print("\n## Devices\n", *(f"- {device}" for device in sorted(devices)), sep="\n")
    tables.print_failures(suites)
    if missed := [name for suite, name in wanted if name not in suites.get(suite, {})]:
        print(f"\nThere was no time for: {' '.join(missed)}")
    return bool(missed) or any("error" in x for row in rows for x in row.values())


if __name__ == "__main__":
    sys.exit(main())
