"""Diffrax: Robertson's stiff reactions. Prints the final state, then its first entry's gradient in the log rates."""

import diffrax
import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def reactions(time: jax.Array, y: jax.Array, rates: jax.Array) -> jax.Array:
    slow, fast, back = rates[0] * y[0], rates[1] * y[1] ** 2, rates[2] * y[1] * y[2]
    return jnp.stack([back - slow, slow - fast - back, fast])


def final_state(log_rates: jax.Array) -> jax.Array:
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(reactions),
        diffrax.Kvaerno5(),
        t0=0,
        t1=100,
        dt0=2e-4,
        y0=jnp.array([1.0, 0, 0]),
        args=jnp.exp(log_rates),
        stepsize_controller=diffrax.PIDController(rtol=1e-8, atol=1e-8),
    )
    return solution.ys[0]


log_rates = jnp.log(jnp.array([0.04, 3e7, 1e4]))
print(*jax.jit(final_state)(log_rates), *jax.jit(jax.grad(lambda x: final_state(x)[0]))(log_rates))
