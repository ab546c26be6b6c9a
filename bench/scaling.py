"""Times the compiler on transformers of more and more layers. `python bench/scaling.py [LAYERS...]`"""

import functools
import json
import os
import pathlib
import subprocess
import sys

import jax
import numpy as np
from workloads import Tree, models

CAIRN = pathlib.Path(os.environ.get("CAIRN_BUILD", "build"), "bin", "cairn")
TRIALS = 5


def infer(params: Tree, tokens: jax.Array) -> jax.Array:
    return models.transformer(params, tokens, 4, models.causal)


def train(params: Tree, tokens: jax.Array) -> Tree:
    return jax.grad(lambda params: infer(params, tokens).sum())(params)


def compile_ms(text: str) -> float:
    """The sum of the stages, which leaves out the first call's page faults."""
    run = functools.partial(subprocess.run, input=text, capture_output=True, text=True, check=True)
    trials = [json.loads(run([CAIRN, "bench", "-", "--json", "--timing"]).stdout) for _ in range(TRIALS)]
    return min(sum(stage["ms"] for stage in trial["stages"]) for trial in trials)


def main() -> None:
    depths = [int(word) for word in sys.argv[1:]] or [2, 20, 200]
    for function in infer, train:
        for depth in depths:
            params = models.transformer_params(64, 32, depth, 16)
            text = jax.jit(function).lower(params, np.zeros((1, 16), np.int32)).as_text()
            print(f"{function.__name__}, {depth} layers: {compile_ms(text):.1f} ms")


if __name__ == "__main__":
    main()
