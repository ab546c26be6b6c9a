"""The verifier accepts a use just when no path from the entry reaches it without passing the definition."""

import itertools
import random
import subprocess


def reachable(successors, avoided):
    seen, pending = set(), [0]
    while pending:
        block = pending.pop()
        if block not in seen and block != avoided:
            seen.add(block)
            pending += successors[block]
    return seen


def program(successors, definer, user):
    lines = ["func.func @f(%c: i1) {"]
    is_refused = user in reachable(successors, avoided=definer)
    for block, (left, right) in enumerate(successors):
        if block:
            lines.append(f"^b{block}:")
        if block == definer:
            lines.append("%v = arith.constant true" + " // expected-note {{defined here}}" * is_refused)
        if block == user and is_refused:
            lines.append("// expected-error @+1 {{does not dominate}}")
        lines.append(f"cf.cond_br {'%v' if block == user else '%c'}, ^b{left}, ^b{right}")
    return "\n".join([*lines, "}"])


def test_random_graphs(tools):
    generator, size, programs = random.Random(1), 9, []
    for _ in range(30):
        # Mostly short forward edges, which make deep dominator trees.
        successors = [
            (min(block + generator.randint(1, 2), size - 1), generator.randrange(1, min(block + 4, size)))
            for block in range(size)
        ]
        programs += [program(successors, *pair) for pair in itertools.product(range(size), repeat=2)]
    text = "\n// -----\n".join(programs)
    assert 0.2 < text.count("expected-error") / len(programs) < 0.8
    command = [tools / "cairn-opt", "--split-input-file", "--verify-diagnostics"]
    process = subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)
    assert process.returncode == 0, process.stderr
