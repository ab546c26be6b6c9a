"""Finding the line of Python that made a NaN."""

import inspect
import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from machine import BUILD

pytestmark = pytest.mark.usefixtures("on_cairn")

X = np.array([1, -2, 3, 0.5], np.float32)


def checked(function):
    return jax.jit(function, compiler_options={"cairn_check_nans": True})


def in_a_scan(x):
    def step(total, item):
        total = total + jnp.log(item)  # to blame
        return total, 2 * total

    return jax.lax.scan(step, 0.0, x)[1]


def in_a_branch_of_a_loop(x):
    def root(x):
        return jnp.sqrt(x)  # to blame

    return jax.lax.fori_loop(0, 5, lambda i, x: jax.lax.cond(i == 3, root, lambda x: x + 0.1, x), x)


def behind_a_guard(x):
    logs = jnp.log(x)
    roots = jnp.sqrt(logs)  # to blame
    return jnp.where(x > 0, roots, 0)


def in_a_gradient(x):
    def loss(x):
        roots = jnp.sqrt(x)  # to blame
        return jnp.where(x > 0, roots, 0).sum()

    return jax.grad(loss)(x)


def in_the_second_call_of_a_library(x):
    good = jnp.linalg.cholesky(jnp.diag(x * x))
    bad = jnp.linalg.cholesky(jnp.diag(x))  # to blame
    return good @ bad


def out_of_bounds(x):
    taken = jnp.take(x, jnp.array([0, 9]))  # to blame
    return taken.sum()


def lost_in_an_argmax(x):
    scores = jnp.log(x)  # to blame
    return jnp.argmax(scores)


def among_complex_numbers(x):
    spectrum = jnp.fft.fft(x)
    ratio = (spectrum - spectrum) / (spectrum - spectrum)  # to blame
    return jnp.abs(ratio)


@pytest.mark.parametrize(
    "function",
    [
        in_a_scan,
        in_a_branch_of_a_loop,
        behind_a_guard,
        in_a_gradient,
        in_the_second_call_of_a_library,
        out_of_bounds,
        lost_in_an_argmax,
        among_complex_numbers,
    ],
)
def test_the_line_is_named(function):
    lines, first = inspect.getsourcelines(function)
    (line,) = [first + i for i, text in enumerate(lines) if "# to blame" in text]
    with pytest.raises(jax.errors.JaxRuntimeError, match=rf"test_jax_nans.py:{line}:\d+: error: '[\w.]+' made a NaN"):
        checked(function)(X)


def harmless(x, gaps):
    edges = jnp.array([jnp.inf, -jnp.inf, 0, 1])
    filled = jax.lax.fori_loop(0, 4, lambda i, rows: rows.at[i].set(x[i]), jnp.full(4, jnp.nan))
    return (
        jnp.logaddexp(edges, edges),
        jax.scipy.special.xlogy(0 * x, x),
        jax.scipy.special.gammaln(x),
        jax.random.gamma(jax.random.key(0), abs(x)),
        (jnp.nanmean(gaps), jnp.nanargmax(gaps), jnp.isnan(gaps).sum(), gaps[:2], jnp.nan_to_num(gaps)),
        filled,
        gaps[::-1],
    )


def test_harmless_nans_pass():
    gaps = np.array([1, 2, np.nan], np.float32)
    jax.tree.map(
        lambda got, expected: np.testing.assert_allclose(got, expected, rtol=1e-5),
        checked(harmless)(X, gaps),
        jax.jit(harmless)(X, gaps),
    )


def test_an_argument_is_named():
    with pytest.raises(jax.errors.JaxRuntimeError, match="a NaN came in with argument 1"):
        checked(lambda x, y: jnp.log(x) + y)(X, np.float32("nan"))


def test_jax_debug_nans_works_as_on_xla():
    with jax.debug_nans(True), pytest.raises(FloatingPointError, match="encountered in log"):
        jax.jit(lambda x: jnp.log(x) + 1)(X)


def test_the_variable_checks_every_program():
    environment = os.environ | {"CAIRN_CHECK_NANS": "1", "JAX_PLATFORMS": "cairn", "PYTHONPATH": str(BUILD / "python")}
    script = "import jax\nprint(jax.numpy.full(2, float('nan')))\njax.jit(lambda x: x / x)(0.0)"
    process = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert process.stdout == "[nan nan]\n"
    assert "<string>:3:" in process.stderr and "'stablehlo.divide' made a NaN" in process.stderr


def test_import_cairn():
    import cairn

    source = jax.jit(lambda x: jnp.log(x)).lower(X).as_text(debug_info=True)
    with pytest.raises(cairn.Error, match="made a NaN(.|\n)*comes from .*test_jax_nans.py"):
        cairn.compile(source, check_nans=True)(X)
    assert np.isnan(cairn.compile(source)(X)[0][1])
