"""JAX programs to measure. Importing one of this package's modules registers its workloads."""

import importlib
from collections.abc import Callable
from typing import Any

Tree = Any  # Arrays in nested tuples, lists and dictionaries.
Workload = tuple[Callable[..., Tree], tuple[Tree, ...]]  # A function that jax.jit takes, and its arguments.

SUITES = ("models", "science", "reported", "unseen", "sweep")
WORKLOADS: dict[str, Callable[[], Workload]] = {}
MISCOMPILED_BY_XLA: set[str] = set()


def workload(make: Callable[[], Workload]) -> Callable[[], Workload]:
    WORKLOADS[make.__name__] = make
    return make


def miscompiled_by_xla(make: Callable[[], Workload]) -> Callable[[], Workload]:
    """Marks a workload that XLA:CPU gets wrong under jit, so that its expected result is computed op by op."""
    MISCOMPILED_BY_XLA.add(make.__name__)
    return make


def make_workload(suite: str, name: str) -> Workload:
    importlib.import_module(f"workloads.{suite}")
    return WORKLOADS[name]()
