"""Times Cairn beside XLA:CPU, and prints a Markdown table.

Each workload runs in a fresh process on each side, so compile time is cold and peak memory is its own. Cairn
is timed only after its results have been found to match. A ratio is XLA's figure over Cairn's.
"""

import argparse
import importlib
import json
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile

from workloads import WORKLOADS

HERE = pathlib.Path(__file__).resolve().parent
BUILD = pathlib.Path(os.environ.get("CAIRN_BUILD", HERE.parent / "build"))
SUITES = ("models", "science", "reported")
KEYS = {"run_ms": "run, ms", "compile_ms": "compile, ms", "peak_mb": "peak, MB"}

Row = dict[str, dict[str, float]]  # The figures of "cairn" and of "xla".


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout


def measure(suite: str, name: str, flags: list[str]) -> Row:
    cairn = BUILD / "bin" / "cairn"
    with tempfile.TemporaryDirectory() as folder:
        xla = output_of(sys.executable, HERE / "reference.py", suite, name, folder)
        model = [f"{folder}/{name}.mlir", "--input", f"{folder}/{name}.inputs.npz", *flags]
        output_of(cairn, "run", *model, "--expect", f"{folder}/{name}.expected.npz")
        return {"cairn": json.loads(output_of(cairn, "bench", *model, "--json")), "xla": json.loads(xla)}


def ratio(row: Row, key: str) -> float:
    return row["xla"][key] / row["cairn"][key]


def print_cells(*cells: str) -> None:
    print(f"| {cells[0]:28} |", " | ".join(f"{cell:>11}" for cell in cells[1:]), "|", flush=True)


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def print_row(name: str, row: Row) -> None:
    columns = [(figure(row["cairn"][key]), figure(row["xla"][key]), figure(ratio(row, key)) + "x") for key in KEYS]
    print_cells(name, *(cell for column in columns for cell in column))


def print_means(title: str, rows: list[Row]) -> None:
    if rows:
        means = [statistics.geometric_mean(ratio(row, key) for row in rows) for key in KEYS]
        print_cells(
            f"**{title}, mean of {len(rows)}**", *(cell for x in means for cell in ("", "", f"**{figure(x)}x**"))
        )


def print_share_of_peak(row: Row) -> None:
    gigaflops = 2 * 1024**3 / row["cairn"]["run_ms"] / 1e6
    limits = output_of(BUILD / "limits", row["cairn"]["threads"])
    print(f"\nmatmul_1024: {gigaflops:.0f} GFLOP/s")
    for vectors, peak in re.findall(r"^(.*): (\d+) GFLOP/s", limits, re.MULTILINE):
        print(f"- {gigaflops / int(peak):.0%} of the {vectors} peak, {peak} GFLOP/s")


def choose(parser: argparse.ArgumentParser, wanted: list[str]) -> dict[str, list[str]]:
    """The names of the wanted workloads, by suite."""
    chosen = {}
    for suite in SUITES:
        module = importlib.import_module(f"workloads.{suite}").__name__
        names = [name for name, make in WORKLOADS.items() if make.__module__ == module]
        chosen[suite] = [name for name in names if suite in wanted or name in wanted]
    if unknown := set(wanted) - {*SUITES, *WORKLOADS}:
        parser.error(f"no suite or workload is called {', '.join(sorted(unknown))}")
    return chosen


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=SUITES, help=f"workloads, or the suites {', '.join(SUITES)}")
    parser.add_argument("--target", help="as for cairn")
    parser.add_argument("--json", type=pathlib.Path, help="also save the figures here")
    options = parser.parse_args()
    chosen = choose(parser, options.names)

    print_cells("Workload", *(cell for title in KEYS.values() for cell in (title, "XLA", "ratio")))
    print_cells("-" * 28, *["-" * 10 + ":"] * 3 * len(KEYS))
    rows: dict[str, Row] = {}
    failures = []
    for suite, names in chosen.items():
        for name in names:
            try:
                rows[name] = measure(suite, name, [f"--target={options.target}"] if options.target else [])
                print_row(name, rows[name])
            except subprocess.CalledProcessError as error:
                failures.append(f"{name} failed with status {error.returncode}: {error.stderr.strip()}")
                print_cells(name, *["failed"] * 3 * len(KEYS))
        print_means(suite, [rows[name] for name in names if name in rows])
    if sum(map(bool, chosen.values())) > 1:
        print_means("all", list(rows.values()))
    if "matmul_1024" in rows:
        print_share_of_peak(rows["matmul_1024"])
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))
    for failure in failures:
        print(failure, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
