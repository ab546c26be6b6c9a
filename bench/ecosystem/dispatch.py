"""Prints the microseconds of a jit call on 8 floats, of one whose result is awaited, and of a first eager op."""

import statistics
import timeit

import jax
import jax.numpy as jnp
import numpy as np

function, x = jax.jit(lambda x: x * 2 + 1), jnp.ones(8)
function(x)
for call in (lambda: function(x), lambda: function(x).block_until_ready()):
    print(1e3 * min(timeit.repeat(call, number=1000, repeat=30)))

arrays = (jax.device_put(np.ones((3, size), np.float32)) for size in range(5, 1000))
seconds = []
for operation in [jnp.sin, jnp.sum, jnp.transpose, lambda x: x + x, lambda x: x[1:]] * 8:
    x = next(arrays)
    start = timeit.default_timer()
    operation(x).block_until_ready()
    seconds.append(timeit.default_timer() - start)
print(1e6 * statistics.median(seconds))
