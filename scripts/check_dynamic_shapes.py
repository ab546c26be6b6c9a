"""Runs shape-polymorphic StableHLO files at two sizes through `cairn run`, and compares with XLA:CPU.

Each file's main takes its dimension variables first, as tensor<i64>, and then arrays whose dynamic sizes
equal them. A file that XLA refuses must be refused.
"""

import argparse
import itertools
import pathlib
import re
import subprocess
import sys
import tempfile
from typing import Any

import jax
import jax.extend.backend
import numpy as np
from jax._src.interpreters import mlir

SIZES = (2, 5)
DTYPES = {"i1": "bool", "bf16": "bfloat16", "complex<f32>": "complex64", "complex<f64>": "complex128"}
TENSOR = re.compile(r"tensor<((?:[?\d]+x)*)(complex<\w+>|\w+)>")
MAIN = re.compile(r"func\.func public @main\((.*)\) -> (.*) \{$", re.M)
Array = np.ndarray[Any, Any]


def random_array(generator: np.random.Generator, shape: list[int], element: str) -> Array:
    spelled = element.replace("ui", "u").replace("i", "int").replace("u", "uint").replace("f", "float")
    dtype = jax.numpy.dtype(DTYPES.get(element, spelled))
    if dtype.kind in "biu":
        return np.asarray(generator.integers(0, 4, shape)).astype(dtype)
    numbers = generator.uniform(0.1, 0.9, shape)
    return np.asarray(numbers + 1j * generator.uniform(0.1, 0.9, shape) if dtype.kind == "c" else numbers).astype(dtype)


def run_xla(text: str, variables: int, size: int, arrays: list[Array]) -> list[Array]:
    """Has XLA's own shape refinement compile the module, inside a caller whose types are static."""
    main = MAIN.search(text)
    assert main
    written = [match[0] for match in TENSOR.finditer(main[1])]
    results = [match[0] for match in TENSOR.finditer(main[2])]
    static = [type.replace("?", str(size)) for type in written]
    parameters = ", ".join(f"%a{i}: {type}" for i, type in enumerate(static) if i >= variables)
    lines = [f"func.func public @main({parameters}) -> ({', '.join(results)}) {{"]
    for i, type in enumerate(written):
        source = f"constant dense<{size}> :" if i < variables else f"convert %a{i} : ({static[i]}) ->"
        lines.append(f"%b{i} = stablehlo.{source} {type}")
    operands = ", ".join(f"%b{i}" for i in range(len(written)))
    returned = ", ".join(f"%r#{i}" for i in range(len(results)))
    lines.append(
        f"%r:{len(results)} = call @polymorphic({operands}) : ({', '.join(written)}) -> ({', '.join(results)})"
    )
    lines.append(f"return {returned} : {', '.join(results)}\n}}\nfunc.func private @polymorphic")
    with mlir.make_ir_context():
        module = mlir.ir.Module.parse(text.replace("func.func public @main", "\n".join(lines)))
        refined = str(mlir.refine_polymorphic_shapes(module))
    backend = jax.extend.backend.get_backend("cpu")
    executable = backend.compile_and_load(refined, backend.devices()[:1])
    return [np.asarray(result) for result in executable.execute([jax.device_put(array) for array in arrays])]


def run_cairn(cairn: str, file: pathlib.Path, arrays: list[Array], status: int = 0) -> list[Array]:
    with tempfile.TemporaryDirectory() as folder:
        inputs, outputs = f"{folder}/inputs.npz", f"{folder}/outputs.npz"
        np.savez(inputs, *arrays)
        process = subprocess.run([cairn, "run", file, "--input", inputs, "--output", outputs], capture_output=True)
        assert process.returncode == status, process.stderr.decode()
        if status:
            return []
        with np.load(outputs) as results:
            return list(results.values())


def check(cairn: str, file: pathlib.Path, size: int) -> None:
    text = file.read_text()
    main = MAIN.search(text)
    assert main, "no main"
    types = TENSOR.findall(main[1])
    variables = len(list(itertools.takewhile(("", "i64").__eq__, types)))
    generator = np.random.default_rng(size)
    arrays = [
        random_array(generator, [int(part) for part in shape.replace("?", str(size)).split("x")[:-1]], element)
        for shape, element in types[variables:]
    ]
    inputs = [np.array(size)] * variables + arrays
    try:
        expected = run_xla(text, variables, size, arrays)
    except ValueError:
        run_cairn(cairn, file, inputs, status=1)
        print(f"Both refuse {file} at size {size}")
        return
    actual = run_cairn(cairn, file, inputs)
    for got, wanted in zip(actual, expected, strict=True):
        tolerance = 0 if wanted.dtype.kind in "biu" else 2**-7 if wanted.itemsize == 2 else 1e-5
        wide = np.complex128 if tolerance else wanted.dtype
        got, wanted = got.view(wanted.dtype).astype(wide), wanted.astype(wide)
        scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0) if tolerance else 0
        np.testing.assert_allclose(got, wanted, rtol=0, atol=tolerance * scale, strict=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cairn")
    parser.add_argument("files", nargs="+", type=pathlib.Path)
    parser.add_argument("--every", type=int, default=1, help="takes only every Nth file")
    options = parser.parse_args()
    jax.config.update("jax_enable_x64", True)
    files, failures = options.files[:: options.every], 0
    for file in files:
        try:
            for size in SIZES:
                check(options.cairn, file, size)
        except (AssertionError, ValueError, RuntimeError) as error:
            failures += 1
            print("FAIL", file, " ".join(str(error).split())[:400], flush=True)
    print(f"{len(files) - failures}/{len(files)} files agree with XLA:CPU at sizes {SIZES}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
