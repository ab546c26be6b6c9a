"""Programs of other kinds than the first three suites, written after the compiler and first timed untuned."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from workloads import Tree, Workload, workload
from workloads.models import normal, rng


@workload
def viterbi_decode() -> Workload:
    """The likeliest paths of a hidden Markov model with 48 states, for 16 sequences of 500 symbols."""

    def decode(transitions: Array, emissions: Array, symbols: Array) -> Tree:
        def forward(scores: Array, symbol: Array) -> Tree:
            candidates = scores[:, None] + transitions
            return candidates.max(0) + emissions[:, symbol], candidates.argmax(0)

        scores, pointers = lax.scan(forward, jnp.zeros(len(transitions)), symbols)
        _, path = lax.scan(lambda state, back: (back[state], state), scores.argmax(), pointers, reverse=True)
        return scores.max(), path

    return jax.vmap(decode, (None, None, 0)), (
        normal(48, 48),
        normal(48, 200),
        rng.integers(0, 200, (16, 500), np.int32),
    )


@workload
def sinkhorn_transport() -> Workload:
    """30 rounds of Sinkhorn's algorithm in the log domain, between clouds of 600 and 700 points."""

    def run(x: Array, y: Array) -> Array:
        cost = ((x[:, None] - y) ** 2).sum(-1)

        def step(_: object, potentials: Tree) -> Tree:
            f = -0.5 * jax.nn.logsumexp((potentials[1] - cost) / 0.5, 1, b=1 / len(y))
            return f, -0.5 * jax.nn.logsumexp((f[:, None] - cost) / 0.5, 0, b=1 / len(x))

        f, g = lax.fori_loop(0, 30, step, (jnp.zeros(len(x)), jnp.zeros(len(y))))
        return f.mean() + g.mean()

    return run, (normal(600, 5), normal(700, 5) + 1)


@workload
def lattice_boltzmann() -> Workload:
    """40 steps of a two-dimensional fluid with nine velocities, on a periodic 200x120 grid."""
    velocities = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    weights = np.array([1, 4, 1, 4, 16, 4, 1, 4, 1], np.float32) / 36

    def step(_: object, f: Array) -> Array:
        density = f.sum(-1, keepdims=True)
        flow = f @ velocities.astype(np.float32) / density
        along = flow @ velocities.T.astype(np.float32)
        equilibrium = density * weights * (1 + 3 * along + 4.5 * along**2 - 1.5 * (flow**2).sum(-1, keepdims=True))
        f += (equilibrium - f) / 0.8
        return jnp.stack([jnp.roll(f[..., i], tuple(shift), (0, 1)) for i, shift in enumerate(velocities)], -1)

    return lambda f: lax.fori_loop(0, 40, step, f), (weights * (1 + normal(200, 120, 9, scale=0.05)),)


@workload
def gaussian_process_f64() -> Workload:
    """The gradient of a Gaussian process's marginal likelihood on 400 points, in float64."""
    jax.config.update("jax_enable_x64", True)

    def loss(log_scales: Array, x: Array, y: Array) -> Array:
        scaled = x * jnp.exp(-log_scales)
        covariance = jnp.exp(-0.5 * ((scaled[:, None] - scaled) ** 2).sum(-1)) + 0.1 * jnp.eye(len(x))
        factor = jnp.linalg.cholesky(covariance)
        whitened = jax.scipy.linalg.solve_triangular(factor, y, lower=True)
        return 0.5 * whitened @ whitened + jnp.log(jnp.diag(factor)).sum()

    return jax.value_and_grad(loss), (np.zeros(4), rng.standard_normal((400, 4)), rng.standard_normal(400))


@workload
def selective_state_space() -> Workload:
    """A selective state-space layer, by associative scan: 512 positions, 192 channels, 16 states."""

    def run(params: Tree, x: Array) -> Array:
        u, gate = jnp.split(x @ params["in"], 2, -1)
        padded = jnp.pad(u, ((3, 0), (0, 0)))
        u = jax.nn.silu(sum(padded[i : i + len(x)] * params["taps"][i] for i in range(4)))
        delta = jax.nn.softplus(u @ params["delta"])[..., None]
        decay, drive = jnp.exp(-delta * jnp.exp(params["rates"])), delta * (u @ params["b"])[:, None] * u[..., None]
        _, states = lax.associative_scan(lambda p, q: (p[0] * q[0], q[0] * p[1] + q[1]), (decay, drive))
        return (jnp.einsum("tcn,tn->tc", states, u @ params["c"]) * jax.nn.silu(gate)) @ params["out"]

    shapes = {"in": (96, 384), "taps": (4, 192), "delta": (192, 192), "b": (192, 16), "c": (192, 16)}
    shapes |= {"rates": (192, 16), "out": (192, 96)}
    return run, ({name: normal(*shape, scale=shape[0] ** -0.5) for name, shape in shapes.items()}, normal(512, 96))


@workload
def mixture_of_experts() -> Workload:
    """Routes 1,024 tokens to two of eight gated feed-forward experts, each with room for 320."""

    def run(router: Array, gate: Array, up: Array, down: Array, x: Array) -> Array:
        x *= lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-6)
        scores, experts = lax.top_k(x @ router, 2)
        chosen = jax.nn.one_hot(experts.ravel(), 8, dtype=jnp.int32)
        slots = ((jnp.cumsum(chosen, 0) - 1) * chosen).sum(1).reshape(-1, 2)
        queues = jnp.zeros((8, 320, x.shape[1])).at[experts, slots].set(x[:, None], mode="drop")
        answers = (jax.nn.silu(queues @ gate) * (queues @ up)) @ down
        return (answers.at[experts, slots].get(mode="fill", fill_value=0) * jax.nn.softmax(scores)[..., None]).sum(1)

    experts = normal(8, 192, 384, scale=0.07), normal(8, 192, 384, scale=0.07), normal(8, 384, 192, scale=0.05)
    return run, (normal(192, 8), *experts, normal(1024, 192))


@workload
def volume_render() -> Workload:
    """Marches 4,096 rays in 64 steps through a 64x64x64 grid of colours and densities."""

    def run(grid: Array, directions: Array) -> Array:
        directions /= jnp.linalg.norm(directions, axis=-1, keepdims=True)
        points = 32 + directions.T[..., None] * jnp.linspace(0, 30, 64)
        samples = jax.vmap(lambda plane: jax.scipy.ndimage.map_coordinates(plane, list(points), 1), -1, -1)(grid)
        opacity = 1 - jnp.exp(-0.1 * jax.nn.softplus(samples[..., 3]))
        visible = jnp.cumprod(jnp.pad(1 - opacity[:, :-1], ((0, 0), (1, 0)), constant_values=1), 1)
        return ((opacity * visible)[..., None] * jax.nn.sigmoid(samples[..., :3])).sum(1)

    return run, (normal(64, 64, 64, 4), normal(4096, 3))


@workload
def edit_distances() -> Workload:
    """Levenshtein distances from one string of 120 letters to 500 others, a row of the table at a time."""

    def distance(query: Array, word: Array) -> Array:
        columns = jnp.arange(len(word) + 1)

        def next_row(row: Array, letter: Array) -> Tree:
            row = jnp.concatenate([row[:1] + 1, jnp.minimum(row[1:] + 1, row[:-1] + (word != letter))])
            return lax.cummin(row - columns) + columns, None

        return lax.scan(next_row, columns, query)[0][-1]

    return jax.vmap(distance, (None, 0)), (rng.integers(0, 4, 120, np.uint8), rng.integers(0, 4, (500, 150), np.uint8))


@workload
def quantum_circuit_grad() -> Workload:
    """The gradient of an expectation through three layers of rotations and controlled gates on 14 qubits."""
    qubits = 14
    controlled_not = np.eye(4, dtype=np.complex64)[[0, 1, 3, 2]].reshape(2, 2, 2, 2)

    def apply(gate: Array | np.ndarray, state: Array, wires: list[int]) -> Array:
        count = len(wires)
        return jnp.moveaxis(jnp.tensordot(gate, state, (list(range(count, 2 * count)), wires)), range(count), wires)

    def energy(angles: Array) -> Array:
        def layer(state: Array, angles: Array) -> Tree:
            for wire in range(qubits):
                c, s = jnp.cos(angles[wire] / 2), -1j * jnp.sin(angles[wire] / 2)
                state = apply(jnp.array([[c, s], [s, c]]), state, [wire])
            for wire in range(qubits - 1):
                state = apply(controlled_not, state, [wire, wire + 1])
            return state, None

        start = jnp.zeros(2**qubits, jnp.complex64).at[0].set(1).reshape((2,) * qubits)
        return jnp.abs(lax.scan(layer, start, angles)[0].ravel()) ** 2 @ jnp.linspace(-1, 1, 2**qubits)

    return jax.value_and_grad(energy), (normal(3, qubits),)


@workload
def policy_rollout() -> Workload:
    """A small policy steers 256 damped pendulums for 200 steps; then their advantages are estimated."""

    def run(layers: Tree, start: Array) -> Array:
        def step(state: Array, key: Array) -> Tree:
            angle, speed = state
            hidden = jnp.tanh(jnp.tanh(jnp.array([jnp.cos(angle), jnp.sin(angle), speed]) @ layers[0]) @ layers[1])
            torque, value = hidden @ layers[2]
            torque = jnp.clip(torque + 0.3 * jax.random.normal(key), -1, 1)
            speed += 0.05 * (torque - 5 * jnp.sin(angle) - 2 * speed)
            return jnp.array([angle + 0.05 * speed, speed]), (-(angle**2) - 0.1 * torque**2, value)

        def episode(state: Array, key: Array) -> Array:
            rewards, values = lax.scan(step, state, jax.random.split(key, 200))[1]
            errors = rewards + 0.99 * jnp.append(values[1:], 0) - values
            return lax.scan(lambda later, error: (error + 0.94 * later,) * 2, 0.0, errors, reverse=True)[1]

        advantages = jax.vmap(episode)(start, jax.random.split(jax.random.key(0), len(start)))
        return (advantages - advantages.mean()) / advantages.std()

    return run, ([normal(3, 32, scale=0.5), normal(32, 32, scale=0.18), normal(32, 2, scale=0.18)], normal(256, 2))
