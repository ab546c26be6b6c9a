"""seed.py FOLDER: fills FOLDER/TARGET with first inputs for each fuzz target."""

import contextlib
import os
import pathlib
import re
import shutil
import subprocess
import sys

import jax
import numpy as np
from jaxlib import xla_client
from jaxlib.mlir.dialects import stablehlo
from safetensors.numpy import save_file

TESTS = pathlib.Path(__file__).resolve().parents[1]
TOOLS = pathlib.Path(os.environ["CAIRN_BUILD"]) / "bin"
LITERALS = ["2x2xf32=1,2.5,-inf,nan", "i4=-8", "2xi1=true,false", "2xcomplex<f64>=(1,0),(0,1e-3)", "3xbf16=[1]"]
VHLO_VERSIONS = ["0.9.0", "0.15.0", "1.6.0", "1.17.0"]


def seed_portable_artifact(text, path, version):
    """Only StableHLO's own library writes VHLO. It refuses other dialects, and ops that the version lacks."""
    with contextlib.suppress(ValueError):
        path.write_bytes(stablehlo.serialize_portable_artifact_str(text, version))


def seed_shardings(folder):
    mesh = jax.sharding.AbstractMesh((2, 2), ("x", "y"))
    sharding = jax.NamedSharding(mesh, jax.P("x", "y"))
    summed = jax.shard_map(lambda x: jax.lax.psum(x, "y"), mesh=mesh, in_specs=sharding.spec, out_specs=jax.P("x"))
    function = jax.jit(lambda x: summed(jax.lax.with_sharding_constraint(x @ x, sharding)))
    exported = jax.export.export(function, platforms=["cpu"])(jax.ShapeDtypeStruct((4, 4), "f4", sharding=sharding))
    (folder / "sharded.mlirbc").write_bytes(exported.mlir_module_serialized)


def seed_compile_options(folder):
    options = xla_client.CompileOptions()
    options.device_assignment = xla_client.DeviceAssignment.create(np.arange(4).reshape(2, 2))
    (folder / "options").write_bytes(options.SerializeAsString())


def programs():
    """The tests' files, the example of each op, and random programs."""
    sys.path.append(str(TESTS / "python"))
    from random_programs.generate import generate
    from test_op_reference import as_program

    sources = (path.read_text(errors="replace") for path in sorted(TESTS.rglob("*.mlir")))
    yield from (re.sub(r"(?m)^\s*//.*\n", "", part) for source in sources for part in source.split("// -----"))
    yield from map(as_program, re.findall(r"```mlir\n(.*?)\n```", (TESTS.parent / "docs" / "ops.md").read_text(), re.S))
    yield from (program.extract(program.results)[0] for program in map(generate, range(300)))


def seed_programs(module, compile_, executable):
    for i, part in enumerate(part for part in programs() if len(part) < 8192):
        text = module / f"{i}.mlir"
        text.write_text(part)
        subprocess.run(
            [TOOLS / "cairn-opt", text, "--emit-bytecode", "-o", module / f"{i}.mlirbc"], capture_output=True
        )
        if "stablehlo." in part:
            seed_portable_artifact(part, module / f"{i}.vhlo", VHLO_VERSIONS[i % len(VHLO_VERSIONS)])
        if not subprocess.run(
            [TOOLS / "cairn", "compile", text, "-o", executable / str(i)], capture_output=True
        ).returncode:
            shutil.copy(text, compile_)
            shutil.copy(module / f"{i}.mlirbc", compile_)  # More of its mutations are still valid programs.
    shutil.copy(TESTS / "python" / "saved" / "version1.cairn", executable)


def seed_arrays(folder):
    x = np.arange(6).reshape(2, 3)
    arrays = {"plain": x.astype("f4"), "big": x.astype(">c8"), "fortran": np.asfortranarray(x), "empty": x[:0]}
    for name, array in arrays.items():
        np.save(folder / name, array)
    np.savez(folder / "stored", x, x > 1)
    np.savez_compressed(folder / "deflated", x, x > 1)
    save_file({"a": x, "b": x.astype("f2")}, folder / "two.safetensors", {"note": "text"})
    for i, literal in enumerate(LITERALS):
        (folder / f"literal{i}").write_text(literal)


if __name__ == "__main__":
    folders = [pathlib.Path(sys.argv[1]) / name for name in ("module", "compile", "executable", "arrays")]
    for each in folders:
        each.mkdir(parents=True, exist_ok=True)
    seed_programs(*folders[:3])
    seed_shardings(folders[0])
    seed_shardings(folders[1])
    seed_compile_options(folders[2])
    seed_arrays(folders[3])
