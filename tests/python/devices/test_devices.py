"""JAX on several of Cairn's devices, in one process and as MPI ranks on loopback."""

import contextlib
import os
import pathlib
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
from machine import STAND_IN

HERE = pathlib.Path(__file__).parent
EXAMPLE = HERE.parents[2] / "examples" / "transformer"
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1"]
MPIRUN += ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
STEPS = 8


@pytest.fixture(scope="module")
def environment():
    package = pathlib.Path(pytest.importorskip("cairn").__file__).parents[1]
    return os.environ | {"PYTHONPATH": f"{package}:{EXAMPLE}", "JAX_PLATFORMS": "cairn", "CAIRN_NUM_THREADS": "1"}


def run_python(environment, devices, *arguments):
    environment = environment | {"CAIRN_NUM_DEVICES": str(devices)}
    process = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=600)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def losses(environment):
    """Of one device, and then of four that split the batch, both the batch and the model, and the model."""
    script = f"""
import jax, train
for count, tensor_parallel in (1, 1), (4, 1), (4, 2), (4, 4):
    print(*train.train(jax.devices()[:count], tensor_parallel, {STEPS}))"""
    return np.loadtxt(run_python(environment, 4, "-c", script).splitlines())


@contextlib.contextmanager
def ranks(environment, count, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
    environment = environment | {"JAX_COORDINATOR_ADDRESS": address, "JAX_COORDINATOR_BIND_ADDRESS": address}
    command = [*MPIRUN, "-n", str(count), sys.executable, *arguments]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as job:
        try:
            yield job
        finally:
            job.terminate()


def training_ranks(environment, count, steps):
    return ranks(environment, count, EXAMPLE / "train.py", "--tensor-parallel=2", f"--steps={steps}")


def read_losses(job):
    return [float(job.stdout.readline().split()[-1]) for _ in range(STEPS)]


def test_any_placement_gives_the_same_answers(environment):
    run_python(environment, 8, HERE / "sharded_programs.py", "18")


def test_four_devices_train_as_one_does(losses):
    assert losses[0, -1] < 0.8 * losses[0, 0]
    np.testing.assert_allclose(losses, losses[[0] * 4], rtol=1e-5)


def test_four_ranks_train_as_one_device_does(environment, losses):
    with training_ranks(environment, 4, STEPS) as job:
        np.testing.assert_allclose(read_losses(job), losses[0], rtol=1e-5)
        assert job.wait(60) == 0


def test_ranks_with_cards_of_their_own_use_nccl(environment, tmp_path):
    environment = environment | {"CAIRN_DEVICE": "cuda", "LD_LIBRARY_PATH": str(STAND_IN), "TMPDIR": str(tmp_path)}
    with ranks(environment, 3, HERE / "ranks_on_cards.py") as job:
        assert job.wait(120) == 0


def test_two_ranks_train_until_one_is_killed(environment, losses):
    with training_ranks(environment, 2, 10**9) as job:
        np.testing.assert_allclose(read_losses(job), losses[0], rtol=1e-5)
        lists = pathlib.Path(f"/proc/{job.pid}/task").glob("*/children")
        _, second = sorted(int(child) for file in lists for child in file.read_text().split())
        os.kill(second, signal.SIGKILL)
        job.communicate(timeout=60)
        assert job.returncode != 0


MISUSE_OF_MPI = """
import ctypes, threading
from cairn._native import LIBRARY_PATH

library, mpi = ctypes.CDLL(str(LIBRARY_PATH)), ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL)
library.cairn_world_join.restype, library.cairn_status_message.restype = ctypes.c_void_p, ctypes.c_char_p

def join():
    world = ctypes.c_void_p()
    if status := library.cairn_world_join(ctypes.byref(world)):
        print(library.cairn_status_message(ctypes.c_void_p(status)).decode())
    return world

mpi.MPI_Init(None, None)
other = threading.Thread(target=join)
other.start(), other.join()
world = join()
mpi.MPI_Finalize()
library.cairn_world_leave(world)
join()
"""


def test_mpi_is_not_called_where_its_standard_forbids(environment):
    command = [*MPIRUN, "-n", "1", sys.executable, "-c", MISUSE_OF_MPI]
    assert subprocess.check_output(command, env=environment, text=True, timeout=60).splitlines() == [
        "error: MPI was started for its main thread alone",
        "error: MPI has been finalized, and cannot be used again in this process",
    ]
