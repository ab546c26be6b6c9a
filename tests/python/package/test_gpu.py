"""`import cairn` and JAX on Vulkan, on the stand-in for CUDA, and with no GPU."""

import subprocess

import numpy as np
import pytest
from machine import NO_GPUS, STAND_IN
from test_process import python

cairn = pytest.importorskip("cairn")

SOURCE = """
!t = tensor<40x30xf32>
func.func @main(%x: !t, %y: !t) -> (!t, !t) {
  %product = stablehlo.multiply %x, %y : !t
  %difference = stablehlo.subtract %x, %y : !t
  return %product, %difference : !t, !t
}"""
X = np.arange(1200, dtype=np.float32).reshape(40, 30)
Y = np.arange(1200, dtype=np.float32).reshape(30, 40).T % 7


@pytest.fixture(scope="module")
def function():
    return cairn.compile(SOURCE, device="vulkan")


def test_takes_and_gives_numpy_arrays(function):
    assert function.device == "vulkan"
    np.testing.assert_array_equal(function(X, Y), [X * Y, X - Y])


def test_arrays_stay_on_the_device(function):
    y = function.to_device(Y)
    product, difference = function.on_device(X, y)
    assert isinstance(product, cairn.DeviceArray)
    np.testing.assert_array_equal(function(difference, y), [(X - Y) * Y, X - 2 * Y])
    np.testing.assert_array_equal(product, X * Y)
    with pytest.raises(TypeError, match=r"argument 0 must be float32\[40, 30\], but is float32\[30, 40\]"):
        function(function.to_device(X.T), y)


def test_an_array_serves_other_sessions_and_outlives_its_own(function):
    session = cairn.RuntimeSession(cairn.RuntimeSessionOptions(features=["vulkan"]))
    x = cairn.compile(SOURCE, device="vulkan", session=session).to_device(X)
    del session
    for other in (function, cairn.compile(SOURCE)):
        np.testing.assert_array_equal(other(x, Y)[0], X * Y)


def test_loads_an_executable(tools, tmp_path):
    subprocess.run(
        [tools / "cairn", "compile", "-", "--device=vulkan", "-o", tmp_path / "saved"],
        input=SOURCE.encode(),
        check=True,
    )
    np.testing.assert_array_equal(cairn.load(tmp_path / "saved")(X, Y)[1], X - Y)
    with pytest.raises(cairn.Error, match="the session lacks the feature 'vulkan'"):
        cairn.load(tmp_path / "saved", session=cairn.RuntimeSession(cairn.RuntimeSessionOptions(features=["core"])))


def test_an_absent_device_is_named():
    script = """
        import cairn, jax
        print(cairn.RuntimeSessionOptions().features)
        for device in ("vulkan", "cuda", "metal"):
            try:
                cairn.compile(sys.argv[1], device=device)
            except cairn.Error as error:
                print(error)
        jax.numpy.ones(3)
    """
    process = python(script, status=1, CAIRN_DEVICE="vulkan", **NO_GPUS)
    features, vulkan, cuda, metal = process.stdout.splitlines()
    assert features == "('core',)"
    assert "cannot load the feature 'vulkan': no Vulkan driver is installed" in vulkan
    assert "cannot load the feature 'cuda'" in cuda
    assert "unknown device 'metal'" in metal
    assert "no Vulkan driver is installed" in process.stderr


def test_jax(tmp_path):
    script = """
        import jax, jax.numpy as jnp, numpy as np
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        hits = []
        jax.monitoring.register_event_listener(lambda name, **_: hits.append(name.endswith("/cache_hits")))
        host = np.arange(6000, dtype=np.float32).reshape(60, 100) % 11
        x = jax.device_put(host.T)
        np.testing.assert_array_equal(jax.jit(lambda x, by: x * by)(x, 2.0), 2 * host.T)
        print(x.device.platform, x.device.device_kind.split()[0], sum(hits))
        if os.environ["CAIRN_DEVICE"] != "vulkan" or sum(hits):
            sys.exit()

        step = jax.jit(lambda x: x + 1, donate_argnums=0)
        y = step(jnp.array(x))
        address, z = y.unsafe_buffer_pointer(), step(y)
        assert y.is_deleted() and z.unsafe_buffer_pointer() == address
        np.testing.assert_array_equal(z, host.T + 2)

        negate = lambda x: jax.pure_callback(np.negative, jax.ShapeDtypeStruct(x.shape, x.dtype), x * 2) + 1
        np.testing.assert_array_equal(jax.jit(negate)(x), 1 - 2 * host.T)
        np.testing.assert_array_equal(np.from_dlpack(x), host.T)
        np.testing.assert_array_equal(jax.device_put(x, jax.devices()[1]) + 1, host.T + 1)
        np.testing.assert_array_equal(jax.pmap(lambda x: jax.lax.psum(x, "i"), "i")(host[:2])[1], host[:2].sum(0))
        assert jnp.zeros((0, 3)).shape == np.asarray(jax.device_put(host[:0]) + 1)[:, :3].shape

        spin = jax.jit(lambda x, n: jax.lax.fori_loop(0, n, lambda _, x: x[::-1], x))
        spin(x, 1)
        try:
            interrupt_soon()
            spin(x, 2**31 - 1).block_until_ready()
        except KeyboardInterrupt:
            print("interrupted", flush=True)
        if not os.fork():
            try:
                spin(x, 1)
            except (ValueError, jax.errors.JaxRuntimeError) as error:
                print(str(error).splitlines()[0], flush=True)
            os._exit(0)
        os.wait()
        np.testing.assert_array_equal(spin(x, 3), host.T[::-1])
    """

    def run(device):
        variables = {"JAX_COMPILATION_CACHE_DIR": str(tmp_path), "CAIRN_NUM_DEVICES": "2", "JAX_PLATFORMS": "cairn"}
        return python(script, CAIRN_DEVICE=device, LD_LIBRARY_PATH=str(STAND_IN), **variables).stdout.splitlines()

    assert run("cpu") == ["cairn cairn 0"]
    assert run("cuda") == ["cairn Stand-in 0"]
    first, interruption, child = run("vulkan")
    assert (first, interruption) == ("cairn llvmpipe 0", "interrupted")
    assert "a forked process cannot use the GPU" in child
    assert run("vulkan") == ["cairn llvmpipe 1"]
