"""Seeded programs that update tensors give NumPy's answers: as written, and however they are bufferized.

Each step of a program is some lines of text, and a function that does the same to a dictionary of values.
"""

import random
import re

import numpy as np
import pytest

T, PART = "tensor<8xi32>", "tensor<3xi32>"
PRELUDE = f"""
func.func private @set(%t: {T}, %x: i32) -> {T} {{
  %c2 = arith.constant 2 : index
  %r = tensor.insert %x into %t[%c2] : {T}
  return %r : {T}
}}
"""
REVERSING = 'indexing_maps = [affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]'


def changed(array, place, value):
    array = array.copy()
    array[place] = value
    return array


class Program:
    def __init__(self, seed):
        self.random, self.count = random.Random(seed), 0
        lines, self.run, self.results = self.block(["%a", "%b", "%table"], 9, 2, 3)
        self.text = f"""{PRELUDE}
func.func @main(%a: {T}, %b: {T}, %x: i32, %turns: index) -> ({T}, {T}, {T}) {{
  %table = arith.constant dense<[3, 1, 4, 1, 5, 9, 2, 6]> : {T}
  {"".join(f"%c{i} = arith.constant {i} : index " for i in range(8))}
  {lines}
  return {", ".join(self.results)} : {T}, {T}, {T}
}}"""

    def expected(self, a, b, x, turns):
        values = {"%a": a, "%b": b, "%x": x, "%turns": turns, "%table": np.int32([3, 1, 4, 1, 5, 9, 2, 6])}
        self.run(values)
        return [values[name] for name in self.results]

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def block(self, tensors, length, depth, result_count):
        tensors, steps = list(tensors), []
        for _ in range(length):
            make = self.random.choice([self.update] * 4 + [self.loop, self.branch] * (depth > 0))
            text, run, made = make(tensors, depth - 1)
            steps.append((text, run))
            tensors += made
        results = self.random.choices(tensors[-5:], k=result_count)
        return "\n".join(text for text, _ in steps), lambda values: [run(values) for _, run in steps], results

    def update(self, tensors, _):
        r, (s, t), i, j = self.name(), self.random.choices(tensors[-5:], k=2), *self.random.choices(range(6), k=2)
        element = f"{r}e = tensor.extract {s}[%c{j}] : {T}\n"
        part = f"{r}p = tensor.extract_slice {s}[{j}] [3] [1] : {T} to {PART}\n"
        put = f"{r} = tensor.insert_slice {r}q into {t}[{i}] [3] [1] : {PART} into {T}"
        doubled = f"{r}q = linalg.add ins({r}p, {r}p : {PART}, {PART}) outs({r}p : {PART}) -> {PART}\n"
        text, compute = self.random.choice(
            [
                (f"{element}{r} = tensor.insert {r}e into {t}[%c{i}] : {T}", lambda s, t: changed(t, i, s[j])),
                (f"{element}{r} = linalg.fill ins({r}e : i32) outs({t} : {T}) -> {T}", lambda s, t: t * 0 + s[j]),
                (f"{element}{r} = func.call @set({t}, {r}e) : ({T}, i32) -> {T}", lambda s, t: changed(t, 2, s[j])),
                (f"{r} = linalg.sub ins({s}, {t} : {T}, {T}) outs({t} : {T}) -> {T}", lambda s, t: s - t),
                (part + doubled + put, lambda s, t: changed(t, slice(i, i + 3), 2 * s[j : j + 3])),
                (
                    f"{r}p = tensor.extract_slice {t}[{i}] [3] [1] : {T} to {PART}\n{doubled}{put}",
                    lambda s, t: changed(t, slice(i, i + 3), 2 * t[i : i + 3]),
                ),
                (
                    f"{r} = linalg.generic {{{REVERSING}}} ins({s} : {T}) outs({t} : {T}) {{\n"
                    f"^bb0({r}i: i32, {r}o: i32):\n{r}s = arith.addi {r}i, {r}o : i32\n"
                    f"linalg.yield {r}s : i32\n}} -> {T}",
                    lambda s, t: s[::-1] + t,
                ),
                (
                    f"{element}{r}m = tensor.expand_shape {t} [[0, 1]] output_shape [2, 4] : {T} into tensor<2x4xi32>\n"
                    f"{r}n = tensor.insert {r}e into {r}m[%c1, %c2] : tensor<2x4xi32>\n"
                    f"{r} = tensor.collapse_shape {r}n [[0, 1]] : tensor<2x4xi32> into {T}",
                    lambda s, t: changed(t, 6, s[j]),
                ),
            ]
        )
        return text, lambda values: values.update({r: compute(values[s], values[t])}), [r]

    def loop(self, tensors, depth):
        r, inits = self.name(), self.random.choices(tensors[-5:], k=2)
        states, results = [f"{r}a", f"{r}b"], [f"{r}#0", f"{r}#1"]
        body, run_body, yielded = self.block(tensors + states, 3, depth, 2)
        starts, ending = f"{r}a = {inits[0]}, {r}b = {inits[1]}", f"{', '.join(yielded)} : {T}, {T}"
        text = f"""{r}:2 = scf.for {r}i = %c0 to %turns step %c1 iter_args({starts}) -> ({T}, {T}) {{
          {body}
          scf.yield {ending}
        }}"""
        if self.random.random() < 0.3:
            results = [f"{r}#1", f"{r}#2"]
            text = f"""{r}:3 = scf.while ({r}i = %c0, {starts}) : (index, {T}, {T}) -> (index, {T}, {T}) {{
              {r}more = arith.cmpi slt, {r}i, %turns : index
              scf.condition({r}more) {r}i, {r}a, {r}b : index, {T}, {T}
            }} do {{
            ^bb0({r}i: index, {r}a: {T}, {r}b: {T}):
              {body}
              {r}next = arith.addi {r}i, %c1 : index
              scf.yield {r}next, {ending.replace(": ", ": index, ")}
            }}"""

        def run(values):
            carried = [values[name] for name in inits]
            for _ in range(values["%turns"]):
                values.update(zip(states, carried, strict=True))
                run_body(values)
                carried = [values[name] for name in yielded]
            values.update(zip(results, carried, strict=True))

        return text, run, results

    def branch(self, tensors, depth):
        r, tested = self.name(), self.random.choice(tensors)
        sides = [self.block(tensors, self.random.randrange(3), depth, 1) for _ in range(2)]
        regions = [f"{{\n{text}\nscf.yield {yielded[0]} : {T}\n}}" for text, _, yielded in sides]
        text = f"""{r}e = tensor.extract {tested}[%c2] : {T}
          {r}c = arith.cmpi slt, {r}e, %x : i32
          {r} = scf.if {r}c -> {T} {regions[0]} else {regions[1]}"""

        def run(values):
            _, run_side, yielded = sides[int(values[tested][2] >= values["%x"])]
            run_side(values)
            values[r] = values[yielded[0]]

        return text, run, [r]


def bufferize(options):
    common = "bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
    return f"--one-shot-bufferize={common} allow-return-allocs-from-loops {options}"


def check(run_with, program, text, seed, flags=("-O0",)):
    a, b = np.random.default_rng(seed).integers(-9, 9, (2, 8), dtype=np.int32)
    results = run_with(flags, text, a, b, np.int32(1), np.int64(seed % 4))
    np.testing.assert_array_equal(results[:3], program.expected(a, b, 1, seed % 4))
    return results


SEEDS = range(16)


@pytest.mark.parametrize("flags", [["-O0"], []])
def test_programs_run_as_written(run_with, flags):
    for seed in SEEDS:
        check(run_with, Program(seed), Program(seed).text, seed, flags)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "analysis-heuristic=top-down",
        "analysis-heuristic=bottom-up-from-terminators",
        "analysis-heuristic=fuzzer analysis-fuzzer-seed=7",
        "analysis-heuristic=fuzzer analysis-fuzzer-seed=59",
    ],
)
def test_every_order_of_decisions_is_right(cairn_opt, run_with, options):
    for seed in SEEDS:
        program = Program(seed)
        text = cairn_opt(program.text, bufferize(options)).stdout
        assert "tensor" not in text
        assert "dealloc" not in text
        check(run_with, program, text, seed)


def counting_buffers(text):
    """Makes @main also return how many buffers are allocated, less one for each further distinct result."""
    text = re.sub(r"^.* = memref\.alloc\(.*$", r"\g<0>\nfunc.call @allocated() : () -> ()", text, flags=re.M)
    text = re.sub(r"^ *memref\.dealloc .*$", r"\g<0>\nfunc.call @freed() : () -> ()", text, flags=re.M)
    counters = "".join(
        f"""func.func private @{name}() {{
          %count = memref.get_global @count : memref<i32>
          %old = memref.load %count[] : memref<i32>
          %step = arith.constant {step} : i32
          %new = arith.addi %old, %step : i32
          memref.store %new, %count[] : memref<i32>
          return
        }}\n"""
        for name, step in [("allocated", 1), ("freed", -1)]
    )
    m = "memref<8xi32>"
    return f"""{text.replace("func.func @main", "func.func private @counted").rstrip().removesuffix("}")}
      memref.global "private" @count : memref<i32> = dense<0>
      {counters}
      func.func @main(%a: {m}, %b: {m}, %x: i32, %turns: index) -> ({m}, {m}, {m}, i32) {{
        %r:3 = call @counted(%a, %b, %x, %turns) : ({m}, {m}, i32, index) -> ({m}, {m}, {m})
        %count = memref.get_global @count : memref<i32>
        %live = memref.load %count[] : memref<i32>
        {"".join(f"%p{i} = memref.extract_aligned_pointer_as_index %r#{i} : {m} -> index " for i in range(3))}
        %new1 = arith.cmpi ne, %p1, %p0 : index
        %not0 = arith.cmpi ne, %p2, %p0 : index
        %not1 = arith.cmpi ne, %p2, %p1 : index
        %new2 = arith.andi %not0, %not1 : i1
        %one1 = arith.extui %new1 : i1 to i32
        %one2 = arith.extui %new2 : i1 to i32
        %fewer = arith.subi %live, %one1 : i32
        %left = arith.subi %fewer, %one2 : i32
        return %r#0, %r#1, %r#2, %left : {m}, {m}, {m}, i32
      }}
    }}"""


@pytest.mark.parametrize(
    "flags",
    [
        ["--buffer-deallocation-pipeline"],
        ["--ownership-based-buffer-deallocation=private-function-dynamic-ownership"],
    ],
)
def test_only_the_results_stay_allocated(cairn_opt, run_with, flags):
    for seed in SEEDS:
        program = Program(seed)
        text = cairn_opt(program.text, bufferize(""), *flags, "--convert-bufferization-to-memref").stdout
        assert check(run_with, program, counting_buffers(text), seed)[3] == 1


@pytest.mark.parametrize(
    "flag",
    [
        "--buffer-results-to-out-params=hoist-static-allocs",
        "--drop-equivalent-buffer-results",
        "--expand-strided-metadata",
        "--fold-memref-alias-ops",
        "--buffer-loop-hoisting",
        "--promote-buffers-to-stack",
    ],
)
def test_passes_on_buffers_keep_the_results(cairn_opt, run_with, flag):
    for seed in SEEDS[:6]:
        program = Program(seed)
        flags = ["--eliminate-empty-tensors", bufferize(""), flag]
        check(run_with, program, cairn_opt(program.text, *flags).stdout, seed)
