"""Runs one StableHLO op on NumPy arrays."""

import numpy as np
import pytest
from array_types import type_of


@pytest.fixture
def check(run):
    """check(op, operands, *expected, attributes=, regions=, tolerance=) compares the op's results with `expected`.

    Each region is (element types of its arguments %a0, %a1, ..., its ops).
    """

    def check_op(op, operands, *expected, attributes="", regions=(), tolerance=0):
        operands, expected = ([np.asarray(array) for array in arrays] for arrays in (operands, expected))
        names = [f"%x{i}" for i in range(len(operands))]
        inputs, results = ([type_of(array) for array in arrays] for arrays in (operands, expected))
        blocks = ", ".join(
            "{ ^bb0(" + ", ".join(f"%a{i}: tensor<{kind}>" for i, kind in enumerate(kinds)) + f"): {body} }}"
            for kinds, body in regions
        )
        mlir = f"""
            func.func @main({", ".join(map("{}: {}".format, names, inputs))}) -> ({", ".join(results)}) {{
              %r:{len(results)} = "{op if "." in op else "stablehlo." + op}"({", ".join(names)})
                  {f"({blocks})" if blocks else ""} {{{attributes}}} : ({", ".join(inputs)}) -> ({", ".join(results)})
              return {", ".join(f"%r#{i}" for i in range(len(results)))} : {", ".join(results)}
            }}"""
        for actual, wanted in zip(run(mlir, *operands), expected, strict=True):
            if tolerance and wanted.dtype.kind in "fc":
                np.testing.assert_allclose(actual, wanted, rtol=tolerance, atol=tolerance, strict=True)
            else:
                np.testing.assert_array_equal(actual, wanted, strict=True)

    return check_op


@pytest.fixture
def random():
    """random(*shape, dtype=) gives seeded normal numbers."""
    generator = np.random.default_rng(0)

    def normal(*shape, dtype=np.float32):
        real, imaginary = generator.standard_normal((2, *shape))
        return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)

    return normal


@pytest.fixture
def reducer():
    """reducer("add", "f32") is the region that combines two elements with that op."""
    return lambda op, element: (
        [element] * 2,
        f"%c = stablehlo.{op} %a0, %a1 : tensor<{element}>\n stablehlo.return %c : tensor<{element}>",
    )
