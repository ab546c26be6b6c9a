"""What JAX's users count on, checked against NumPy and XLA:CPU."""

import concurrent.futures
import gc
import sys

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax.experimental import checkify, io_callback, serialize_executable

pytestmark = pytest.mark.usefixtures("on_cairn")

MATRIX = np.random.default_rng(0).standard_normal((20, 20)).astype(np.float32)
POSITIVE = MATRIX @ MATRIX.T + 20 * np.eye(20, dtype=np.float32)


def aligned(count):
    memory = np.arange(count + 16, dtype=np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + count]


def test_the_default_platform_stays():
    assert (jnp.ones(3) + 1).device.platform == "cairn"
    with jax.default_device(None):
        assert (jnp.ones(3) + 1).device.platform == jax.default_backend() == "cpu"


def control_flow(x):
    total, _ = jax.lax.scan(lambda carry, row: (jnp.tanh(carry + row), None), x[0], x)
    steps = jax.lax.while_loop(lambda n: n * n < 50, lambda n: n + 1, 0)
    return jax.lax.cond(steps > 7, jnp.sum, jnp.max, total)


@pytest.mark.parametrize(
    "function",
    [
        jax.vmap(jax.grad(lambda row: jax.nn.logsumexp(row * row))),
        jax.grad(control_flow),
        lambda a: a + jax.random.normal(jax.random.key(1), a.shape) + jnp.exp2(a) + jnp.log2(abs(a)),
        lambda a: (jnp.linalg.eigvalsh(a + a.T), jnp.linalg.svdvals(a), abs(jnp.linalg.eigvals(a)).sum()),
        lambda a: (jnp.linalg.solve(POSITIVE, a), jnp.linalg.qr(a), jax.scipy.linalg.cholesky(POSITIVE + a @ a.T)),
        lambda a: (jnp.fft.rfft2(a), jax.scipy.special.gammaln(abs(a)), jnp.argsort(a)),
    ],
)
def test_agrees_with_xla(function):
    results = jax.jit(function)(MATRIX)
    expected = jax.jit(function)(jax.device_put(MATRIX, jax.devices("cpu")[0]))
    for result, want in zip(jax.tree.leaves(results), jax.tree.leaves(expected), strict=True):
        assert (result.device.platform, want.device.platform) == ("cairn", "cpu")
        np.testing.assert_allclose(result, want, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("starts", [[-1], [4997], [4998], [-2, 7, 4999]])
def test_a_window_that_is_partly_outside_is_dropped(starts):
    def add(starts):
        numbers = jax.lax.ScatterDimensionNumbers((1,), (), (0,))
        return jax.lax.scatter_add(jnp.zeros(5000), starts[:, None], jnp.ones((len(starts), 3)), numbers, mode="drop")

    expected, starts = np.zeros(5000), np.array(starts)
    for start in starts[(starts >= 0) & (starts <= 4997)]:
        expected[start : start + 3] += 1
    np.testing.assert_array_equal([jax.jit(add)(starts), jax.jit(lambda: add(starts))()], [expected] * 2)


def test_float64():
    with jax.enable_x64():
        assert (jnp.array(1.0) + 2.0**-50).item() == 1 + 2.0**-50


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32, np.complex64, ml_dtypes.bfloat16, ml_dtypes.int4])
def test_arrays_of_any_layout_go_there_and_back(dtype):
    x = (np.arange(24).reshape(2, 3, 4) % 7 - 3).astype(dtype)
    for view in [x, x.T, x[::-1, :, ::2], x[:, 1:], x[:0], x[0, 0, 0], np.broadcast_to(x[:, :1], (2, 5, 4))]:
        np.testing.assert_array_equal(jax.device_put(view), view, strict=True)


def test_aligned_arrays_are_shared_and_given_back():
    x = aligned(1000)
    references = sys.getrefcount(x)
    on_device = jax.device_put(x)
    back = np.asarray(on_device)
    assert back.ctypes.data == x.ctypes.data
    on_device.delete()
    assert back[5] == x[5]
    del on_device, back
    gc.collect()
    assert sys.getrefcount(x) == references


def test_dlpack():
    x = aligned(8)
    imported = jnp.from_dlpack(x, device=jax.devices("cairn")[0], copy=False)
    assert imported.device.platform == "cairn" and np.from_dlpack(imported).ctypes.data == x.ctypes.data
    np.testing.assert_array_equal(np.from_dlpack(imported + 1), x + 1)


def test_results_are_aligned_and_recycled():
    x = jnp.ones(1 << 20)
    addresses = {(x + 1).unsafe_buffer_pointer() for _ in range(5)}
    assert len(addresses) == 1 and addresses.pop() % (2 << 20) == 0


@pytest.mark.parametrize(
    "update",
    [
        lambda a, b: (a.at[3].set(b[0]), b + a),
        lambda a, b: (b, a),
        lambda a, b: (a.T, a @ b),
        lambda a, b: (a - 0.5 * b, b * b + a),
        lambda a, b: jax.lax.fori_loop(0, 3, lambda _, pair: (pair[1] + 1, pair[0]), (a, b)),
    ],
)
def test_donation_reuses_the_buffers(update):
    arguments = jnp.asarray(MATRIX) + 0, jnp.asarray(POSITIVE) + 0
    expected = jax.jit(update)(*arguments)
    addresses = {x.unsafe_buffer_pointer() for x in arguments}
    results = jax.jit(update, donate_argnums=(0, 1), keep_unused=True)(*arguments)
    assert {x.unsafe_buffer_pointer() for x in results} == addresses
    assert all(x.is_deleted() for x in arguments)
    np.testing.assert_array_equal(results, expected)


def test_donation_spares_memory_that_numpy_sees():
    double = jax.jit(lambda x: x * 2, donate_argnums=0)
    lent, shown = aligned(64), jnp.arange(64.0)
    view, before = np.asarray(shown), lent.copy()
    np.testing.assert_array_equal(double(jax.device_put(lent)), before * 2)
    np.testing.assert_array_equal(double(shown), np.arange(64) * 2)
    np.testing.assert_array_equal([lent, view], [before, np.arange(64)])


def test_references_are_updated():
    reference = jax.new_ref(jnp.zeros(3))
    jax.jit(lambda: jax.ref.addupdate(reference, 1, 2.0))()
    assert reference[...].tolist() == [0, 2, 0]


def adam(weights, mean, variance):
    gradient = jnp.tanh(weights) + weights[0]
    mean, variance = 0.9 * mean + 0.1 * gradient, 0.99 * variance + 0.01 * gradient**2
    return weights - mean / (jnp.sqrt(variance) + 1), mean, variance


@pytest.mark.parametrize(
    ("update", "temporaries"),
    [
        (lambda a, b, c: (a.at[7].add(1), b * 2 + b, (c.ravel() * jnp.arange(c.size)).reshape(c.shape)), 0),
        (lambda a, b, c: (a + b, b - c, c * c), 0),
        (adam, 1),
        # These read what others overwrite, or read in other places.
        (lambda a, b, c: (a + b, b - a, c + c.T), 3),
        (lambda a, b, c: (a + a[::-1], b + jnp.roll(b, 1), c / c.sum(0) + c[a[0].astype(int)]), 3),
    ],
)
def test_large_donated_arrays_are_updated_in_place(update, temporaries):
    arrays = np.random.default_rng(0).uniform(1, 9, (3, 131, 131)).astype(np.float32)
    compiled = jax.jit(update, donate_argnums=(0, 1, 2)).lower(*arrays).compile()
    use = compiled.memory_analysis()
    assert use.argument_size_in_bytes == use.output_size_in_bytes == use.alias_size_in_bytes == arrays.nbytes
    assert use.temp_size_in_bytes < temporaries * arrays[0].nbytes + 4096 and use.generated_code_size_in_bytes > 0
    results = compiled(*map(jnp.array, arrays))
    np.testing.assert_allclose(results, update(*map(jnp.array, arrays)), rtol=1e-5, atol=1e-6)


def test_a_compiled_function_shows_its_module_and_costs():
    compiled = jax.jit(lambda x: x @ x).lower(MATRIX).compile()
    assert compiled.cost_analysis()["flops"] == 2 * 20**3 and "stablehlo.dot_general" in compiled.as_text()
    assert compiled.output_formats == compiled(MATRIX).format


def test_callbacks_run_in_order(capsys):
    seen = []

    def step(total, x):
        jax.debug.print("at {}", x, ordered=True)
        io_callback(lambda value: seen.append(value), None, total, ordered=True)
        return total + jax.pure_callback(np.square, x, x), None

    total, _ = jax.lax.scan(step, 0.0, jnp.arange(1.0, 4.0))
    jax.effects_barrier()
    assert (total, seen) == (14, [0, 1, 5])
    assert capsys.readouterr().out == "at 1.0\nat 2.0\nat 3.0\n"


def test_a_callback_may_use_cairn():
    def inner(x):
        return np.asarray(jnp.sin(jax.device_put(x, jax.devices("cairn")[0])))

    np.testing.assert_allclose(jax.jit(lambda x: jax.pure_callback(inner, x, x))(MATRIX), np.sin(MATRIX), rtol=1e-6)


def test_checkify():
    pick = jax.jit(checkify.checkify(lambda x, i: x[i], errors=checkify.index_checks))
    assert pick(MATRIX, 3)[0].get() is None
    assert "index 30 is out of bounds" in pick(MATRIX, 30)[0].get()


def test_errors_name_the_python_line():
    line = sys._getframe().f_lineno
    failing = jax.jit(lambda x: jax.pure_callback(lambda _: 1 / 0, x, x))
    unknown = jax.jit(lambda x: jax.ffi.ffi_call("nonesuch", x)(x))
    with pytest.raises(jax.errors.JaxRuntimeError, match=rf"(?s)test_jax.py:{line + 1}:.*ZeroDivisionError"):
        failing(MATRIX)
    with pytest.raises(jax.errors.JaxRuntimeError, match=rf"test_jax.py:{line + 2}:.*unknown .* 'nonesuch'"):
        unknown(MATRIX)


@pytest.mark.parametrize("finish", [lambda x: x, lambda x: jax.lax.optimization_barrier(x)[5, 5]])
def test_running_out_of_memory_is_an_exception(finish):
    with pytest.raises(jax.errors.JaxRuntimeError, match="RESOURCE_EXHAUSTED.*out of memory"):
        jax.jit(lambda x: finish(jnp.sort(jnp.full((1 << 22, 1 << 20), x))))(1.0)
    assert jnp.ones(3).sum() == 3


@pytest.mark.parametrize("platforms", [["cairn"], ["cpu"], ["tpu", "cpu"]])
def test_export(platforms):
    rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 20"), np.float32)
    exported = jax.export.export(jax.jit(lambda x: jnp.linalg.solve(POSITIVE, x.T).sum(1)), platforms=platforms)(rows)
    np.testing.assert_allclose(exported.call(MATRIX[:7]), np.linalg.solve(POSITIVE, MATRIX[:7].T).sum(1), atol=1e-5)


def test_branches_for_the_cpu_serve_unless_cairn_has_its_own():
    def choose(**branches):
        return jax.jit(lambda x: jax.lax.platform_dependent(x, **branches))(3)

    assert choose(cuda=jnp.square, cpu=jnp.negative) == choose(cpu=jnp.square, cairn=jnp.negative) == -3


def test_saved_executables():
    saved = serialize_executable.serialize(jax.jit(lambda x: x + POSITIVE).lower(MATRIX).compile())
    loaded = serialize_executable.deserialize_and_load(*saved, backend="cairn")
    np.testing.assert_array_equal(loaded(MATRIX), MATRIX + POSITIVE)
    assert b"\x89CAIRN" in saved[0] and b"\x89CAIRN" in serialize_executable.serialize(loaded)[0]
    damaged = saved[0].replace(b"x86-64-v", b"x86-64-w")
    with pytest.raises(jax.errors.JaxRuntimeError, match="damaged"):
        serialize_executable.deserialize_and_load(damaged, *saved[1:], backend="cairn")


def test_threads():
    shared = jax.device_put(MATRIX, jax.devices("cairn")[0])

    def work(count):
        function = jax.jit(lambda x: (x @ x)[:count])
        return [function(shared) for _ in range(50)]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for count, results in enumerate(pool.map(work, range(8))):
            np.testing.assert_allclose(results, [(MATRIX @ MATRIX)[:count]] * 50, atol=1e-4)


def test_scipy_serves_all_linear_algebra(monkeypatch, tmp_path):
    monkeypatch.setenv("CAIRN_LAPACK", str(tmp_path / "absent.so"))
    lower = np.tril(np.random.default_rng(1).standard_normal((300, 300))).astype(np.float32) + 40 * np.eye(300)
    solution = jax.jit(lambda a: jax.scipy.linalg.solve_triangular(a, a.T, lower=True))(lower)
    np.testing.assert_allclose(solution, np.linalg.solve(lower, lower.T), atol=1e-5)
