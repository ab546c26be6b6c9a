"""Continues a prompt with GPT-2 on Cairn, and checks that XLA:CPU picks the same tokens.

JAX writes the model out as one StableHLO function: reading the prompt, the key-value cache and the greedy loop
are all inside it. Its arguments are the arrays of the published model.safetensors, in stored order, so `cairn run`
takes that file as it is.
"""

import argparse
import os
import pathlib
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
from huggingface_hub import hf_hub_download
from jax import Array, lax
from safetensors import safe_open
from tokenizers import Tokenizer

MODEL = "openai-community/gpt2"
LAYERS, HEADS, HEAD_SIZE, POSITIONS = 12, 12, 64, 1024
BUILD = pathlib.Path(os.environ.get("CAIRN_BUILD", pathlib.Path(__file__).resolve().parents[2] / "build"))

Weights = dict[str, Array]
Cache = list[tuple[Array, Array]]  # For each layer, keys and values of shape [position, head, feature].


def linear(weights: Weights, name: str, x: Array) -> Array:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def layer_norm(weights: Weights, name: str, x: Array) -> Array:
    centered = x - x.mean(-1, keepdims=True)
    normalized = centered * lax.rsqrt((centered**2).mean(-1, keepdims=True) + 1e-5)
    return normalized * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def attend(queries: Array, keys: Array, values: Array, start: Array | int) -> Array:
    is_visible = jnp.arange(len(keys)) <= start + jnp.arange(len(queries))[:, None]
    scores = jnp.einsum("qhd,khd->hqk", queries, keys) * HEAD_SIZE**-0.5
    return jnp.einsum("hqk,khd->qhd", jax.nn.softmax(jnp.where(is_visible, scores, -jnp.inf)), values)


def predict(weights: Weights, tokens: Array, start: Array | int, cache: Cache) -> tuple[Array, Cache]:
    """Reads the tokens that stand from `start` on, and gives the likeliest next one."""
    x = weights["wte.weight"][tokens] + lax.dynamic_slice_in_dim(weights["wpe.weight"], start, len(tokens))
    new_cache = []
    for layer, (keys, values) in enumerate(cache):
        projected = linear(weights, f"h.{layer}.attn.c_attn", layer_norm(weights, f"h.{layer}.ln_1", x))
        query, key, value = (part.reshape(-1, HEADS, HEAD_SIZE) for part in jnp.split(projected, 3, -1))
        keys = lax.dynamic_update_slice_in_dim(keys, key, start, 0)
        values = lax.dynamic_update_slice_in_dim(values, value, start, 0)
        new_cache.append((keys, values))
        x += linear(weights, f"h.{layer}.attn.c_proj", attend(query, keys, values, start).reshape(x.shape))
        hidden = linear(weights, f"h.{layer}.mlp.c_fc", layer_norm(weights, f"h.{layer}.ln_2", x))
        x += linear(weights, f"h.{layer}.mlp.c_proj", jax.nn.gelu(hidden))
    return jnp.argmax(weights["wte.weight"] @ layer_norm(weights, "ln_f", x[-1])), new_cache


def generate(weights: Weights, prompt: Array, count: int) -> Array:
    def step(state: tuple[Array, Cache], position: Array) -> tuple[tuple[Array, Cache], Array]:
        token, cache = predict(weights, state[0][None], position, state[1])
        return (token, cache), token

    empty = jnp.zeros((len(prompt) + count - 1, HEADS, HEAD_SIZE))
    first, cache = predict(weights, prompt, 0, [(empty, empty)] * LAYERS)
    _, rest = lax.scan(step, (first, cache), len(prompt) + jnp.arange(count - 1))
    return jnp.concatenate([first[None], rest])


def run_on_cairn(model: str, weights_file: str, prompt: list[int]) -> list[int]:
    model_file, tokens_file = BUILD / "gpt2.mlir", BUILD / "gpt2.tokens.npz"
    model_file.write_text(model)
    inputs = ["--input", weights_file, "--input", f"{len(prompt)}xi32={','.join(map(str, prompt))}"]
    command = [str(BUILD / "bin" / "cairn"), "run", str(model_file), *inputs, "--output", str(tokens_file)]
    print(" ".join(command), end="\n\n", flush=True)
    if subprocess.run(command).returncode:
        sys.exit(1)
    return np.load(tokens_file)["arr_0"].tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("prompt", nargs="?", default="Alan Turing theorized that computers would one day become")
    parser.add_argument("--tokens", type=int, default=32, help="how many to generate (default: 32)")
    options = parser.parse_args()

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    prompt = tokenizer.encode(options.prompt).ids
    if not prompt or not 0 < options.tokens <= POSITIONS - len(prompt):
        parser.error(f"the prompt and its continuation need at least one token each, and at most {POSITIONS} in all")
    weights_file = hf_hub_download(MODEL, "model.safetensors")
    with safe_open(weights_file, "numpy") as file:
        names = file.offset_keys()
        arguments = [file.get_tensor(name) for name in names], np.array(prompt, np.int32)

    def program(arrays: list[Array], tokens: Array) -> Array:
        return generate(dict(zip(names, arrays, strict=True)), tokens, options.tokens)

    jax.config.update("jax_platforms", "cpu")
    lowered = jax.jit(program, keep_unused=True).lower(*arguments)
    tokens = run_on_cairn(lowered.as_text(), weights_file, prompt)
    print(tokenizer.decode(prompt + tokens), end="\n\n")

    expected = lowered.compile()(*arguments).tolist()
    if tokens != expected:
        sys.exit(f"XLA:CPU continues differently: {tokenizer.decode(expected)!r}")
    print(f"All {len(tokens)} tokens equal those of XLA:CPU.")


if __name__ == "__main__":
    main()
