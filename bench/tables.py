"""The report, as Markdown."""

import math

import limits
from systems import CAIRNS, PEERS, SYSTEMS, Row, cairn_for, figure, mean, ratio, ratios, value

Suites = dict[str, dict[str, Row]]
SLOWEST_TOLERATED = 1 / 1.5  # For a single op, as a ratio.


def print_table(title: str, header: list[str], lines: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *lines, strict=True)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    print(f"\n## {title}\n")
    for first, *rest in [header, rule, *lines]:
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")


def figure_cell(row: Row, system: str, key: str) -> str:
    number = value(row, system, key)
    return figure(number) if number else "failed" if "error" in row.get(system, {}) else ""


def ratio_cell(row: Row, peer: str, cairn: str, key: str) -> str:
    times = ratio(row, peer, cairn, key)
    return f"{figure(times)}x" if times else ""


def mean_cell(rows: list[Row], peer: str, cairn: str, key: str) -> str:
    found = ratios(rows, peer, cairn, key)
    count = "" if len(found) == len(rows) else f" ({len(found)})"
    return f"**{figure(mean(found))}x**{count}" if found else ""


def print_comparison(title: str, suites: Suites, key: str, pairs: list[tuple[str, str]]) -> None:
    """Each system's figure, and then the ratio of each (peer, Cairn) pair."""
    every_row = [row for rows in suites.values() for row in rows.values()]
    systems = [system for system in SYSTEMS if any(value(row, system, key) for row in every_row)]
    pairs = [pair for pair in pairs if set(pair) <= set(systems)]

    def means(label: str, rows: list[Row]) -> list[str]:
        return [f"**{label}, mean of {len(rows)}**", *[""] * len(systems), *(mean_cell(rows, *x, key) for x in pairs)]

    lines = []
    for suite, rows in suites.items():
        for name, row in rows.items():
            figures = [figure_cell(row, system, key) for system in systems]
            lines.append([name, *figures, *(ratio_cell(row, *pair, key) for pair in pairs)])
        lines.append(means(suite, list(rows.values())))
    if len(suites) > 1:
        lines.append(means("all", every_row))
    quotients = [f"{SYSTEMS[peer].title} / {SYSTEMS[cairn].title}" for peer, cairn in pairs]
    print_table(title, ["Workload", *(SYSTEMS[system].title for system in systems), *quotients], lines)


def print_workloads(suites: Suites) -> None:
    every_row = [row for rows in suites.values() for row in rows.values()]
    against_xla = [("xla", cairn) for cairn in CAIRNS]
    others = [(peer, cairn_for(every_row)) for peer in PEERS if peer != "xla"]
    print_comparison("Run time, ms", suites, "run_ms", against_xla + others)
    print_comparison("Compile time, ms", suites, "compile_ms", against_xla)
    print_comparison("Peak memory, MB", suites, "peak_mb", against_xla)
    if seconds := [x / 1e3 for row in every_row if (x := value(row, "iree", "compile_cpu_ms"))]:
        print(f"\nIREE's compiles took {figure(mean(seconds))} s of CPU time each (mean of {len(seconds)}).")


def print_frozen(rows: dict[str, Row]) -> None:
    columns = [("cairn-jax", "frozen_ms"), ("onnxruntime", "run_ms"), ("pytorch", "run_ms")]
    lines = [
        [name, *(figure_cell(row, *column) for column in columns)]
        for name, row in rows.items()
        if value(row, *columns[0])
    ]
    if lines:
        header = ["Workload", *(SYSTEMS[system].title for system, _ in columns)]
        print_table("Run time with constant weights, ms", header, lines)


def print_shares(rows: dict[str, Row], machine: dict[str, float]) -> None:
    cairn = cairn_for(rows.values())
    lines = []
    for name in limits.bounded(rows):
        if ratio(rows[name], "xla", cairn, "run_ms"):
            rate, unit = limits.rate(name, rows[name], cairn)
            lines.append(
                [name, f"{figure(rate)} {unit}", f"{figure(machine[unit])} {unit}", f"{rate / machine[unit]:.0%}"]
            )
    if lines:
        print_table("Share of the machine's limit", ["Workload", SYSTEMS[cairn].title, "Limit", "Share"], lines)


def print_sweep(rows: dict[str, Row]) -> None:
    """Only the cases that Cairn loses, the worst first. The JSON file has the rest."""
    found = {name: x for name, row in rows.items() if (x := ratio(row, "xla", "cairn-jax", "run_ms"))}
    lines = [
        [
            name,
            *(figure_cell(rows[name], system, "run_ms") for system in ("xla", "cairn-jax")),
            f"{figure(found[name])}x",
        ]
        for name in sorted(found, key=lambda name: found[name])
        if found[name] < 1
    ]
    print_table("Single ops that XLA:CPU runs faster, ms", ["Case", "XLA:CPU", "Cairn in JAX", "Ratio"], lines)
    slow = sum(x < SLOWEST_TOLERATED for x in found.values())
    overall = mean(list(found.values())) if found else math.nan
    print(f"\n{len(found)} of {len(rows)} cases are right. Mean: {figure(overall)}x. Over 1.5 times slower: {slow}.")


def print_failures(suites: Suites) -> None:
    failures = [
        f"- {name} on {SYSTEMS[system].title}: {figures['error'][:200]}"
        for rows in suites.values()
        for name, row in rows.items()
        for system, figures in row.items()
        if "error" in figures
    ]
    if failures:
        print("\n## Failures\n", *failures, sep="\n")


def print_report(suites: Suites, machine: dict[str, float]) -> None:
    if workloads := {suite: rows for suite, rows in suites.items() if suite != "sweep"}:
        print_workloads(workloads)
        named_rows = {name: row for rows in workloads.values() for name, row in rows.items()}
        print_frozen(named_rows)
        print_shares(named_rows, machine)
    if "sweep" in suites:
        print_sweep(suites["sweep"])
    print_failures(suites)
