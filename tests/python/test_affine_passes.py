"""Random affine programs compute the same before and after each transformation."""

import numpy as np
import pytest
from affine_programs import SIZE, program

PASSES = [
    ["--affine-loop-fusion"],
    ["--affine-loop-fusion=maximal"],
    ["--affine-parallelize"],
    ["--lower-affine", "--loop-invariant-code-motion", "--canonicalize", "--cse"],
]
SEEDS = range(30)


def all_in_turn():
    """One entry point that gives each program its own copy of the inputs, and returns what they made of them."""
    type_ = f"memref<{SIZE}x{SIZE}xi32>"
    lines = []
    for seed in SEEDS:
        for name in "abc":
            lines.append(
                f"%{name}{seed} = memref.alloc() : {type_}\nmemref.copy %{name}, %{name}{seed} : {type_} to {type_}"
            )
        lines.append(f"call @case{seed}(%a{seed}, %b{seed}, %c{seed}) : ({type_}, {type_}, {type_}) -> ()")
    results = [f"%{name}{seed}" for seed in SEEDS for name in "abc"]
    types = ", ".join([type_] * len(results))
    cases = "".join(program(seed, f"case{seed}").replace("func.func", "func.func private") for seed in SEEDS)
    body = "\n".join(lines)
    head = f"func.func @main(%a: {type_}, %b: {type_}, %c: {type_}) -> ({types})"
    return f"{cases}{head} {{\n{body}\nreturn {', '.join(results)} : {types}\n}}"


@pytest.mark.parametrize("passes", PASSES, ids=" ".join)
def test_results_stay(cairn_opt, run_with, passes):
    inputs = np.random.default_rng(0).integers(-9, 9, (3, SIZE, SIZE), np.int32)
    before = cairn_opt(all_in_turn()).stdout
    after = cairn_opt(before, *passes).stdout
    assert after.count("affine.for") < before.count("affine.for")
    np.testing.assert_array_equal(run_with([], after, *inputs), run_with(["-O0"], before, *inputs))
