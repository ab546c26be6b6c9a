"""The systems that are timed, one module each, and the rules that they share."""

import dataclasses
import pathlib
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ml_dtypes
import numpy as np

Figures = dict[str, Any]  # run_ms and whatever else a system can tell, or else "error".

# As for `cairn run --expect`. Other types must match exactly.
TOLERANCES = {
    "float64": 1e-8,
    "complex128": 1e-8,
    "float32": 1e-3,
    "complex64": 1e-3,
    "float16": 1e-2,
    "bfloat16": 5e-2,
}
FEWEST_RUNS, MOST_RUNS = 5, 500
PATIENCE_SECONDS = 3


class Failure(Exception):
    """The system cannot run the workload, or gets it wrong."""


@dataclasses.dataclass(frozen=True)
class Job:
    """One workload for one system. XLA's runner writes the files, and the others read them."""

    suite: str
    name: str
    folder: pathlib.Path
    build: pathlib.Path
    cache: pathlib.Path
    threads: int
    seconds: float  # For the timed runs.
    exports_model: bool
    target: str | None  # For the cairn command.
    xla_platform: str = "cpu"

    def file(self, suffix: str) -> pathlib.Path:
        return self.folder / f"{self.name}.{suffix}"

    def arrays(self, role: str) -> list[np.ndarray]:
        with np.load(self.file(f"{role}.npz")) as archive:
            return [x.view(ml_dtypes.bfloat16) if x.dtype.kind == "V" else x for x in archive.values()]


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_seconds(call: Callable[[], object], job: Job) -> float:
    """As `cairn bench` takes it, except that calls which take seconds are repeated less."""
    runs: list[float] = []
    total = 0.0
    while len(runs) < MOST_RUNS and total < (job.seconds if len(runs) >= FEWEST_RUNS else PATIENCE_SECONDS):
        runs.append(seconds_of(call))
        total += runs[-1]
    return statistics.median(runs)


def is_close(got: np.ndarray, expected: np.ndarray) -> bool:
    tolerance = TOLERANCES.get(expected.dtype.name)
    if got.shape != expected.shape or not tolerance:
        return np.array_equal(got, expected)
    got, expected = (x.astype(np.complex128 if x.dtype.kind == "c" else np.float64) for x in (got, expected))
    finite = np.isfinite(expected)
    if not np.array_equal(got[~finite], expected[~finite], equal_nan=True):
        return False
    error, size = np.abs(got[finite] - expected[finite]), np.abs(expected[finite])
    return bool(
        np.sqrt(np.sum(error**2)) <= tolerance * (np.sqrt(np.sum(size**2)) + 1e-3)
        and error.max(initial=0) <= 10 * tolerance * (size.max(initial=0) + 1e-3)
    )


def check(results: Sequence[Any], job: Job) -> None:
    for i, (got, expected) in enumerate(zip(results, job.arrays("expected"), strict=True)):
        if not is_close(np.asarray(got), expected):
            raise Failure(f"result {i} is wrong")


def check_and_time(call: Callable[[], Sequence[Any]], job: Job) -> Figures:
    check(call(), job)
    return {"run_ms": 1e3 * median_seconds(call, job)}


def attempt(measure: Callable[[], Figures]) -> Figures:
    try:
        return measure()
    except Exception as error:  # Each system raises its own kinds.
        return {"error": str(error).strip().partition("\n")[0] or type(error).__name__}


def fastest(variants: Mapping[str, Callable[[], Figures]]) -> Figures:
    """A system is judged by the fastest of its configurations that gives the right results."""
    outcomes = {name: attempt(measure) for name, measure in variants.items()}
    best = min(outcomes, key=lambda name: outcomes[name].get("run_ms", np.inf))
    return {**outcomes[best], "variant": best, "variants": outcomes}
