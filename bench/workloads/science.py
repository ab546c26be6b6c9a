"""Scientific and data programs as JAX users write them: loops, small matrices, indexing, random numbers."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from workloads import Tree, Workload, workload

rng = np.random.default_rng(0)


def normal(*shape: int) -> np.ndarray:
    return rng.standard_normal(shape, np.float32)


@workload
def ode_gradient() -> Workload:
    """Gradient of a predator-prey fit through 2,000 Runge-Kutta steps."""

    def loss(rates: Array, start: Array) -> Array:
        def slope(y: Array) -> Array:
            return jnp.stack([y[0] * (rates[0] - rates[1] * y[1]), y[1] * (rates[2] * y[0] - rates[3])])

        def step(y: Array, _: object, h: float = 0.005) -> Tree:
            a = slope(y)
            b = slope(y + h / 2 * a)
            c = slope(y + h / 2 * b)
            y = y + h / 6 * (a + 2 * b + 2 * c + slope(y + h * c))
            return y, y

        return (lax.scan(step, start, length=2000)[1] ** 2).mean()

    return jax.value_and_grad(loss), (np.array([1.5, 1, 1, 3], np.float32), np.ones(2, np.float32))


@workload
def langevin_sampler() -> Workload:
    """500 Langevin steps on a logistic regression with 1,000 rows and 25 features."""

    def run(x: Array, y: Array) -> Array:
        def log_density(w: Array) -> Array:
            return jax.nn.log_sigmoid(y * (x @ w)).sum() - w @ w / 2

        def step(w: Array, key: Array) -> Tree:
            w = w + 5e-4 * jax.grad(log_density)(w) + 1e-3**0.5 * jax.random.normal(key, w.shape)
            return w, w

        return lax.scan(step, jnp.zeros(25), jax.random.split(jax.random.key(0), 500))[1]

    return run, (normal(1000, 25), np.sign(normal(1000)))


@workload
def kalman_filter() -> Workload:
    """A Kalman filter with 6 states and 3 observations over 2,000 steps."""

    def run(move: Array, observe: Array, observations: Array) -> Array:
        def step(state: Tree, z: Array) -> Tree:
            mean, cov = move @ state[0], move @ state[1] @ move.T + 0.1 * jnp.eye(6)
            factor = jax.scipy.linalg.cho_factor(observe @ cov @ observe.T + jnp.eye(3))
            gain = jax.scipy.linalg.cho_solve(factor, observe @ cov).T
            mean = mean + gain @ (z - observe @ mean)
            return (mean, cov - gain @ observe @ cov), mean

        return lax.scan(step, (jnp.zeros(6), jnp.eye(6)), observations)[1]

    return run, (0.8 * np.eye(6, dtype=np.float32) + 0.03 * normal(6, 6), normal(3, 6), normal(2000, 3))


@workload
def nbody_forces() -> Workload:
    """All-pairs gravity on 2,048 bodies."""

    def run(positions: Array, masses: Array) -> Array:
        offsets = positions[None] - positions[:, None]
        return (offsets * (masses * ((offsets**2).sum(-1) + 1e-2) ** -1.5)[..., None]).sum(1)

    return run, (normal(2048, 3), np.abs(normal(2048)))


@workload
def heat_stencil() -> Workload:
    """100 steps of heat diffusion on a 512x512 grid."""

    def step(_: object, u: Array) -> Array:
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        return u.at[1:-1, 1:-1].add(0.2 * (around - 4 * u[1:-1, 1:-1]))

    return lambda u: lax.fori_loop(0, 100, step, u), (normal(512, 512),)


@workload
def kmeans() -> Workload:
    """10 rounds of k-means: 50,000 points, 16 dimensions, 32 clusters."""

    def run(points: Array, centers: Array) -> Array:
        def step(_: object, centers: Array) -> Array:
            nearest = ((points[:, None] - centers) ** 2).sum(-1).argmin(1)
            return jax.ops.segment_sum(points, nearest, 32) / jnp.maximum(jnp.bincount(nearest, length=32), 1)[:, None]

        return lax.fori_loop(0, 10, step, centers)

    centers = 4 * normal(32, 16)
    return run, (centers[rng.integers(0, 32, 50000)] + normal(50000, 16), centers + normal(32, 16))


@workload
def monte_carlo_option() -> Workload:
    """An Asian option priced over 20,000 paths of 64 steps."""

    def run(spot: Array) -> Array:
        shocks = jax.random.normal(jax.random.key(1), (20000, 64))
        return jnp.maximum((spot * jnp.exp(jnp.cumsum(0.02 * shocks, 1))).mean(1) - 100, 0).mean()

    return run, (np.float32(100),)


@workload
def rank_and_top_k() -> Workload:
    """Argsort of 200,000 values, and the top 50 of 64 rows of 32,000."""
    return lambda x, y: (jnp.argsort(x), lax.top_k(y, 50)), (normal(200000), normal(64, 32000))


@workload
def mel_spectrogram() -> Workload:
    """Log-mel features of 30 seconds of audio."""

    def run(audio: Array, filters: Array) -> Array:
        frames = audio[160 * jnp.arange(2997)[:, None] + jnp.arange(512)] * jnp.hanning(512)
        return jnp.log(jnp.abs(jnp.fft.rfft(frames)) ** 2 @ filters + 1e-6)

    return run, (normal(480000), np.abs(normal(257, 80)))


@workload
def softmax_rows() -> Workload:
    """Softmax over 4,096 rows of 1,024: the distance to the memory limit."""
    return jax.nn.softmax, (normal(4096, 1024),)


@workload
def conjugate_gradient_f64() -> Workload:
    """100 conjugate-gradient steps on a 256x256 Poisson problem, in float64."""
    jax.config.update("jax_enable_x64", True)

    def laplacian(u: Array) -> Array:
        p = jnp.pad(u, 1)
        return 4 * u - p[2:, 1:-1] - p[:-2, 1:-1] - p[1:-1, 2:] - p[1:-1, :-2]

    return lambda b: jax.scipy.sparse.linalg.cg(laplacian, b, maxiter=100, tol=0)[0], (rng.standard_normal((256, 256)),)
