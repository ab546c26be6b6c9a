"""Times mlp_train's step at batch 2,048, split over the ranks that mpirun started, on JAX's default platform.

JAX_PLATFORMS=cairn mpirun -n 2 --bind-to core python bench/ranks.py
"""

import os
import statistics
import time

import jax
import numpy as np
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from workloads import make_workload

BATCH, STEPS = 2048, 30


def main() -> None:
    if int(os.environ.get("OMPI_COMM_WORLD_SIZE", "1")) > 1:
        jax.distributed.initialize()
    mesh = jax.make_mesh((jax.device_count(),), ("data",), (AxisType.Auto,))

    def place(array: np.ndarray, *axes: str) -> jax.Array:
        return jax.make_array_from_callback(array.shape, NamedSharding(mesh, PartitionSpec(*axes)), array.__getitem__)

    step, (*state, x, labels) = make_workload("models", "mlp_train")
    state = jax.tree.map(place, state)
    batch = place(np.resize(x, (BATCH, x.shape[1])), "data"), place(np.resize(labels, BATCH), "data")
    compiled = jax.jit(step, donate_argnums=(0, 1, 2))
    seconds = []
    for _ in range(STEPS):
        start = time.perf_counter()
        loss, *state = jax.block_until_ready(compiled(*state, *batch))
        seconds.append(time.perf_counter() - start)
    if jax.process_index() == 0:
        median = 1e3 * statistics.median(seconds)
        print(f"{jax.default_backend()} on {mesh.size}: {median:.1f} ms a step (median), loss {float(loss):.6f}")


if __name__ == "__main__":
    main()
