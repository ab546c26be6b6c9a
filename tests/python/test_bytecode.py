"""Bytecode and portable artifacts as JAX writes them, judged by JAX's own reader and results."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax._src.interpreters import mlir
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

IMAGE = np.linspace(-2, 2, 2 * 3 * 6 * 6, dtype=np.float32).reshape(2, 3, 6, 6)
KERNEL = np.cos(np.arange(4 * 3 * 2 * 2, dtype=np.float32)).reshape(4, 3, 2, 2)
ROWS = np.array([2, 0, 2], dtype=np.int32)


def model(image, rows):
    """Uses each structure that VHLO spreads out, regions, a call, and constants of several kinds."""
    features = jax.lax.conv(image, KERNEL, (2, 1), "SAME")
    pooled = jax.lax.reduce_window(features, -jnp.inf, jax.lax.max, (1, 1, 2, 2), (1, 1, 1, 2), "VALID")
    table = pooled.reshape(4, 12)
    masked = jnp.where(np.arange(12) % 3 == 0, table[rows], 0.5)
    product = jnp.dot(masked, table.T, precision="highest")
    looped = jax.lax.fori_loop(0, 3, lambda i, x: jnp.tanh(x) + i, product)
    return jnp.sort(looped.at[rows].add(product), axis=0)


@pytest.fixture(scope="module")
def text():
    return jax.jit(model).lower(IMAGE, ROWS).as_text()


@pytest.fixture(scope="module")
def convert(cairn_opt):
    return lambda data, *flags: cairn_opt(data, *flags).stdout


# These are the first version, those that changed the bytecode's format, and those that changed these ops.
@pytest.mark.parametrize("version", ["0.9.0", "0.12.0", "0.14.0", "0.15.0", "1.1.0", "1.6.0", "1.10.0", "1.17.0"])
def test_portable_artifacts_upgrade_as_in_stablehlo(convert, text, version):
    artifact = stablehlo.serialize_portable_artifact_str(text, version)
    with mlir.make_ir_context() as context:
        upgraded = str(stablehlo.deserialize_portable_artifact(context, artifact))
    assert convert(artifact) == convert(upgraded.encode())


def test_bytecode_passes_both_ways(convert, text):
    with mlir.make_ir_context():
        module = ir.Module.parse(text)
        assert convert(mlir.module_to_bytecode(module)) == convert(text.encode())
        assert str(ir.Module.parse(convert(text.encode(), "--emit-bytecode"))) == str(module)


def run_file(cairn, folder, contents, *arrays):
    (folder / "model").write_bytes(contents)
    np.savez(folder / "in.npz", *arrays)
    cairn("run", folder / "model", "--input", folder / "in.npz", "--output", folder / "out.npz")
    with np.load(folder / "out.npz") as results:
        return next(iter(results.values()))


def test_an_export_runs(cairn, tmp_path):
    artifact = jax.export.export(jax.jit(model))(IMAGE, ROWS).mlir_module_serialized
    np.testing.assert_allclose(run_file(cairn, tmp_path, artifact, IMAGE, ROWS), model(IMAGE, ROWS), rtol=1e-5)


@pytest.mark.parametrize("as_text", [False, True])
def test_shardings_are_dropped(cairn, tmp_path, as_text):
    sharding = NamedSharding(Mesh(np.array(jax.devices()[:1]), "x"), PartitionSpec("x"))
    double = jax.jit(lambda x: jax.lax.with_sharding_constraint(x * 2, sharding) + 1, in_shardings=sharding)
    exported = jax.export.export(double)(IMAGE)
    contents = exported.mlir_module().encode() if as_text else exported.mlir_module_serialized
    assert b"sharding_constraint" in contents
    np.testing.assert_array_equal(run_file(cairn, tmp_path, contents, IMAGE), IMAGE * 2 + 1)


def test_a_resource_blob_is_run_from_the_file(cairn, convert, tmp_path):
    weights = np.arange(5000, dtype=np.float32)
    source = f"""
        func.func @main(%x: tensor<5000xf32>) -> tensor<5000xf32> {{
          %w = stablehlo.constant dense_resource<w> : tensor<5000xf32>
          %y = stablehlo.multiply %x, %w : tensor<5000xf32>
          return %y : tensor<5000xf32>
        }}
        {{-# dialect_resources: {{builtin: {{w: "0x04000000{weights.tobytes().hex()}"}}}} #-}}"""
    result = run_file(cairn, tmp_path, convert(source.encode(), "--emit-bytecode"), weights[::-1].copy())
    np.testing.assert_array_equal(result, weights * weights[::-1])


def test_damage_is_refused_or_harmless(cairn_opt, text):
    artifact = stablehlo.serialize_portable_artifact_str(text, "1.17.0")
    random = np.random.default_rng(0)
    for position in random.integers(4, len(artifact), 60):
        flipped = bytearray(artifact)
        flipped[position] ^= 1 << random.integers(8)
        assert b"error: " in cairn_opt(artifact[:position], status=1).stderr
        process = cairn_opt(bytes(flipped), status=None)
        assert (b"error: " in process.stderr) == (process.returncode == 1)


def test_a_newer_op_is_named(cairn_opt, text):
    artifact = stablehlo.serialize_portable_artifact_str(text, "1.17.0").replace(b"tanh_v2", b"tanh_v7")
    process = cairn_opt(artifact, status=1)
    assert b"unknown op 'vhlo.tanh_v7'; the file was written by StableHLO_v1.17.0" in process.stderr
