"""How Cairn behaves in a Python process. Each test has one of its own."""

import os
import pathlib
import subprocess
import sys
import textwrap

import pytest

cairn = pytest.importorskip("cairn")

PREAMBLE = """
import os, signal, sys, threading, time

signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background starts with it ignored.
os.register_at_fork(after_in_child=lambda: signal.alarm(60))  # The time limit below reaches only the parent.

def interrupt_soon():
    # Counting CPU time, the signal arrives inside the next call however busy the machine is.
    clock = time.pthread_getcpuclockid(threading.get_ident())
    due = time.clock_gettime(clock) + 0.03

    def wait():
        while time.clock_gettime(clock) < due:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=wait, daemon=True)
    thread.start()
    return thread
"""
SPIN = """
func.func @main(%n: tensor<i64>) -> tensor<f64> {
  %0 = stablehlo.constant dense<0> : tensor<i64>
  %1 = stablehlo.constant dense<1> : tensor<i64>
  %x = stablehlo.constant dense<0.0> : tensor<f64>
  %r:2 = stablehlo.while(%i = %0, %y = %x) : tensor<i64>, tensor<f64> cond {
    %c = stablehlo.compare LT, %i, %n : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %j = stablehlo.add %i, %1 : tensor<i64>
    %z = stablehlo.cosine %y : tensor<f64>
    stablehlo.return %j, %z : tensor<i64>, tensor<f64>
  }
  return %r#1 : tensor<f64>
}"""


def python(script, status=0, seconds=90, **variables):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | variables
    command = [sys.executable, "-c", PREAMBLE + textwrap.dedent(script), SPIN]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=seconds)
    assert process.returncode == status, process.stderr
    return process


def test_jax_with_interrupts_forks_and_a_cache(tmp_path):
    script = """
        import jax, jax.numpy as jnp
        assert jax.default_backend() == jnp.from_dlpack(jnp.ones(3)).device.platform == "cairn"
        forever = jax.jit(lambda x: jax.lax.while_loop(lambda y: y < 2, jnp.cos, x)).lower(0.0).compile()
        try:
            interrupt_soon()
            forever(0.0)
            print("finished")
        except KeyboardInterrupt as error:
            print("interrupted", error.__context__, forever(3.0))

        rows = jnp.zeros((64, 256))
        in_parts = jax.jit(lambda x: jax.lax.fori_loop(0, 1 << 30, lambda _, y: jnp.cos(y), x)).lower(rows).compile()
        try:
            interrupt_soon()
            in_parts(rows)
        except KeyboardInterrupt:
            print("interrupted in each part")

        try:
            jax.jit(lambda x: jax.pure_callback(lambda _: signal.raise_signal(signal.SIGINT), x, x))(0.0)
            print("finished")
        except KeyboardInterrupt:
            print("interrupted in a callback")

        # MLIR verifies a module of several functions on threads.
        total = jax.jit(lambda a, b: jnp.where(True, jnp.clip(a @ b, 0), 0).sum().astype(int))
        x = jnp.ones((256, 256))
        print(total(x, x), flush=True)
        if not os.fork():
            print(total(x, x), total(x[1:], x), flush=True)
            sys.exit()
        assert os.wait()[1] == 0

        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        jax.monitoring.register_event_listener(lambda event: event.endswith("cache_hits") and print("hit"))
        for _ in range(2):
            jax.clear_caches()
            print(jax.jit(lambda x: x * 3)(2))
    """
    output = python(script, JAX_PLATFORMS="cairn", JAX_COMPILATION_CACHE_DIR=str(tmp_path)).stdout
    interrupts = "interrupted None 3.0\ninterrupted in each part\ninterrupted in a callback\n"
    assert output == interrupts + "16777216\n16777216 16711680\n6\nhit\n6\n"


def test_an_unknown_jax_fails_only_those_who_ask_for_cairn():
    script = """
        import jax
        jax.__version__ = "0.99.0"
        print(jax.default_backend())
        jax.devices("cairn")
    """
    process = python(script, status=1, JAX_PLATFORMS="")
    assert process.stdout == "cpu\n" and "not with JAX 0.99.0" in process.stderr


def test_ctrl_c_is_left_to_a_program_that_handles_it():
    # The timer's thread can run only because the call releases the GIL.
    script = """
        import cairn
        assert "jax" not in sys.modules
        spin = cairn.compile(sys.argv[1])

        def interrupt(turns):
            try:
                timer = interrupt_soon()
                result = spin(turns)[0]
                timer.join()
                print(f"{result:.3f}")
            except KeyboardInterrupt:
                print("interrupted")

        interrupt(1 << 60)
        signal.signal(signal.SIGINT, lambda *_: print("noted"))
        interrupt(10_000_000)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        interrupt(1 << 60)
    """
    assert python(script).stdout == "interrupted\nnoted\n0.739\ninterrupted\n"


def test_threads_start_on_demand_and_then_sleep():
    script = """
        import cairn
        count = lambda: len(os.listdir("/proc/self/task"))
        spin, before = cairn.compile(sys.argv[1]), count()
        spin(1)
        time.sleep(0.1)
        start = time.process_time()
        time.sleep(0.2)
        print(count() - before, time.process_time() - start < 0.02)
    """
    assert python(script, CAIRN_NUM_THREADS="3", OPENBLAS_NUM_THREADS="1").stdout == "2 True\n"
    assert "CAIRN_NUM_THREADS is 'many'" in python(script, status=1, CAIRN_NUM_THREADS="many").stderr


def test_profile_names_the_line_of_python(tmp_path):
    script = tmp_path / "model.py"
    script.write_text("import jax\nf = jax.jit(lambda x: x @ x)\nf(jax.numpy.ones((40, 40))).block_until_ready()\n")
    settings = {"JAX_PLATFORMS": "cairn", "CAIRN_PROFILE": str(tmp_path / "profiles")}
    package = str(pathlib.Path(cairn.__file__).parents[1])
    process = subprocess.Popen([sys.executable, script], env={**os.environ, **settings, "PYTHONPATH": package})
    assert process.wait(100) == 0
    pathlib.Path(f"/tmp/perf-{process.pid}.map").unlink()
    assert any(f"{script}:2\n" in table.read_text() for table in (tmp_path / "profiles").glob("*.txt"))


# Each gives a function that compiles a program, which differs with its argument, to a function that calls it.
WAYS_IN = {
    "import cairn": """
        import cairn

        def compile_(i):
            function = cairn.compile(sys.argv[1].replace("0.0", f"{i}.0"))
            return lambda: function(3)
        """,
    "JAX": """
        import jax, numpy
        jax.config.update("jax_enable_x64", True)
        [device] = jax.devices("cairn")

        def compile_(i):
            loaded = device.client.compile_and_load(sys.argv[1].replace("0.0", f"{i}.0"), [device])
            return lambda: numpy.asarray(loaded.execute([jax.device_put(numpy.int64(3), device)])[0])
        """,
}
GROWTH = """
        import resource

        def growth(step, count):
            def run(count):
                for i in range(count):
                    step(i)
                return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()

            settled = run(count // 3)
            return run(count) - settled

        call = compile_(0)
        print(growth(lambda i: call(), 100_000), growth(lambda i: compile_(i)(), 5_000))
        """


@pytest.mark.parametrize("way", WAYS_IN)
def test_memory_stays_flat(way):
    if way == "JAX" and "CAIRN_LONG_TESTS" not in os.environ:
        pytest.skip("jaxlib takes a quarter of a minute to hand over the programs")
    growths = list(map(int, python(WAYS_IN[way] + GROWTH, seconds=600).stdout.split()))
    print("bytes of growth over the calls and over the compiles:", growths)
    assert max(growths) < 256 << 10
