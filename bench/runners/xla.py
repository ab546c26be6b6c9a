"""XLA. It is the reference, so it also writes the workload and its results out for the other systems."""

import math

import jax
import jax.extend.core
import numpy as np
from workloads import MISCOMPILED_BY_XLA

from runners import Figures, Job
from runners.jax_platform import run_on


def product_flops(jaxpr: jax.extend.core.Jaxpr) -> int:
    """Of the matrix products and convolutions. A scan's body counts once for each turn."""
    total = 0
    for equation in jaxpr.eqns:
        inner = sum(map(product_flops, jax.extend.core.jaxprs_in_params(equation.params)))
        total += inner * equation.params.get("length", 1)
        if equation.primitive.name not in ("dot_general", "conv_general_dilated"):
            continue
        numbers = equation.params["dimension_numbers"]
        summed = numbers[0][1] if equation.primitive.name == "dot_general" else numbers.rhs_spec[1:]
        right, result = (getattr(x.aval, "shape", ()) for x in (equation.invars[1], equation.outvars[0]))
        total += 2 * math.prod(result) * math.prod(right[axis] for axis in summed)
    return total


def measure(job: Job) -> Figures:
    trial = run_on(job.xla_platform, job)
    if job.name in MISCOMPILED_BY_XLA and job.xla_platform == "cpu":
        with jax.disable_jit():
            trial.results = trial.function(*trial.arguments)
    inputs, results = jax.tree.leaves(trial.arguments), jax.tree.leaves(trial.results)
    np.savez(job.file("expected.npz"), *results)
    if not job.exports_model:
        return trial.figures
    traced = jax.jit(trial.function, keep_unused=True).trace(*trial.arguments)
    job.file("mlir").write_text(traced.lower().as_text())
    np.savez(job.file("inputs.npz"), *inputs)
    return trial.figures | {
        "flops": product_flops(traced.jaxpr.jaxpr),
        "bytes": sum(x.nbytes for x in inputs + results),
    }
