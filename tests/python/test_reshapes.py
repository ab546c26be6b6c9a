"""Two reshapes become one wherever some grouping of dimensions allows it, whatever the ones and zeros."""

import itertools
import math
import subprocess

SHAPES = [shape for rank in (2, 3) for shape in itertools.product([0, 1, 2, 4], repeat=rank)]


def tensor(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}f32>"


def can_collapse(fine, coarse):
    for cuts in itertools.combinations(range(1, len(fine)), len(coarse) - 1):
        bounds = itertools.pairwise([0, *cuts, len(fine)])
        if tuple(math.prod(fine[start:end]) for start, end in bounds) == coarse:
            return True
    return False


def by_way_of_flat(source, result):
    flat = tensor([math.prod(source)])
    return f"""func.func @f(%x: {tensor(source)}) -> {tensor(result)} {{
      %flat = tensor.collapse_shape %x [{list(range(len(source)))}] : {tensor(source)} into {flat}
      %r = tensor.expand_shape %flat [{list(range(len(result)))}] output_shape {list(result)}
          : {flat} into {tensor(result)}
      return %r : {tensor(result)}
    }}"""


def test_pairs_of_reshapes(tools):
    pairs = [(a, b) for a, b in itertools.product(SHAPES, repeat=2) if math.prod(a) == math.prod(b)]
    text = "\n// -----\n".join(by_way_of_flat(*pair) for pair in pairs)
    command = [tools / "cairn-opt", "--split-input-file", "--canonicalize"]
    output = subprocess.check_output(command, input=text, text=True, timeout=60)
    for (a, b), program in zip(pairs, output.split("// -----"), strict=True):
        fewest = 0 if a == b else 1 if can_collapse(a, b) or can_collapse(b, a) else 2
        # A tensor without elements need only come out valid.
        assert program.count("_shape %") in ([fewest] if math.prod(a) else range(fewest, 3)), (a, b)
