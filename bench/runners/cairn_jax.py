"""Cairn as a platform of JAX, from the build folder."""

import functools

import jax

from runners import Figures, Job, check, check_and_time
from runners.jax_platform import Trial, run_on
from runners.networks import NETWORKS


def time_with_constant_weights(trial: Trial, job: Job) -> Figures:
    """As the libraries for inference take a network: all arguments but the last are weights."""
    *weights, example = trial.arguments
    frozen = jax.jit(functools.partial(trial.function, *weights))
    return {"frozen_ms": check_and_time(lambda: [frozen(example).block_until_ready()], job)["run_ms"]}


def measure(job: Job) -> Figures:
    trial = run_on("cairn", job)
    check(jax.tree.leaves(trial.results), job)
    if job.name in NETWORKS and job.xla_platform == "cpu" and not isinstance(trial.arguments[0], jax.Array):
        return trial.figures | time_with_constant_weights(trial, job)
    return trial.figures
