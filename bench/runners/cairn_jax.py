"""Cairn as a platform of JAX, from the build folder."""

import jax

from runners import Figures, Job, check
from runners.jax_platform import run_on


def measure(job: Job) -> Figures:
    trial = run_on("cairn", job)
    check(jax.tree.leaves(trial.results), job)
    return trial.figures
