"""Programs that apply scalar ops to each element, and the measure of their errors."""

import pathlib
import re

import numpy as np

NUMERICS = pathlib.Path(__file__).resolve().parents[3] / "docs" / "numerics.md"


def elementwise(count, inputs, outputs):
    """A program of one loop for each output.

    `inputs` lists element types, whose values are %a, %b and so on. Each output is a type and lines that define %r.
    """
    names = "abcdefgh"[: len(inputs)]
    tensors = [f"tensor<{count}x{element}>" for element in inputs]
    results = [f"tensor<{count}x{element}>" for element, _ in outputs]
    maps = ", ".join(["affine_map<(i) -> (i)>"] * (len(inputs) + 1))
    operands = ", ".join(f"%all_{name}" for name in names)
    elements = ", ".join(f"%{name}: {element}" for name, element in zip(names, inputs, strict=True))
    loops = "".join(
        f"""
        %empty{i} = tensor.empty() : {results[i]}
        %out{i} = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
            ins({operands} : {", ".join(tensors)}) outs(%empty{i} : {results[i]}) {{
        ^bb0({elements}, %old: {element}):
          {body}
          linalg.yield %r : {element}
        }} -> {results[i]}"""
        for i, (element, body) in enumerate(outputs)
    )
    arguments = ", ".join(f"%all_{name}: {tensor}" for name, tensor in zip(names, tensors, strict=True))
    returned = ", ".join(f"%out{i}" for i in range(len(outputs)))
    return f"""func.func @main({arguments}) -> ({", ".join(results)}) {{{loops}
        return {returned} : {", ".join(results)}
    }}"""


def documented_bound(op, column):
    """The ULPs that docs/numerics.md allows `op`, in its table's first or second column of figures."""
    row = re.search(rf"^\|[^|]*`{re.escape(op)}`[^|]*\| ([\d.]+) \| ([\d.]+) \|", NUMERICS.read_text(), re.M)
    return float(row[1 + column])


def unit_in_last_place(exact, dtype):
    info = np.finfo(dtype)
    exponent = np.frexp(np.clip(np.abs(exact), info.tiny, info.max))[1]
    return np.ldexp(np.ones_like(exact), exponent - 1 - info.nmant)


def ulp_errors(actual, exact):
    """`exact` has a wider type. A wrong NaN or sign of zero counts as infinitely wrong."""
    with np.errstate(all="ignore"):
        beyond = np.ldexp(exact.dtype.type(1), np.finfo(actual.dtype).maxexp)
        distance = np.abs(np.clip(actual.astype(exact.dtype), -beyond, beyond) - np.clip(exact, -beyond, beyond))
        errors = distance / unit_in_last_place(exact, actual.dtype)
    errors[np.isnan(errors) | (np.signbit(actual) != np.signbit(exact))] = np.inf
    errors[(np.isinf(exact) | (exact == 0)) & (actual != exact)] = np.inf
    errors[np.isnan(actual) & np.isnan(exact)] = 0
    return errors


def edge_values(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, info.eps, 0.5, 1, 2, 3, 2.5, 1e9, 1 / info.eps, info.max, np.inf]
    sizes = np.array([*sizes, np.nan], dtype)
    return np.concatenate([sizes, -sizes])


def with_neighbours(values):
    with np.errstate(all="ignore"):
        return np.concatenate([values, np.nextafter(values, np.inf), np.nextafter(values, -np.inf)])


def random_bits(rng, dtype, count):
    return np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)


def all_pairs(values):
    return [grid.ravel() for grid in np.meshgrid(values, values)]
