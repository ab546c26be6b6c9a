"""Random programs of affine loop nests over small buffers, in which producers, stencils and reductions are common."""

import random

SIZE = 8
TYPE = f"memref<{SIZE}x{SIZE}xi32>"


def subscripts(rng, counters, wild):
    if rng.random() > wild:
        return ", ".join(counters[:2] if rng.random() < 0.8 else counters[1::-1])
    return ", ".join(
        rng.choice([*counters, f"{counters[0]} + 1", f"{counters[1]} + 1", f"6 - {counters[0]}", "2"]) for _ in "ij"
    )


def nest(rng, reads, written, wild):
    counters = ["%i", "%j", "%k"][: rng.choice([2, 2, 2, 3])]
    end = 7 if rng.random() > wild else rng.choice([4, 7])
    lines = [f"affine.for {counter} = 0 to {end} {{" for counter in counters]
    if len(counters) == 3 or rng.random() < wild / 2:
        reads = [*reads, written]
    target = subscripts(rng, counters, wild / 2)
    lines.append("%s0 = arith.constant 3 : i32")
    for n, buffer in enumerate(reads):
        place = target if buffer == written and rng.random() < 0.8 else subscripts(rng, counters, wild)
        lines += [
            f"%x{n} = affine.load {buffer}[{place}] : {TYPE}",
            f"%p{n} = arith.muli %s{n}, %s0 : i32",
            f"%s{n + 1} = arith.addi %p{n}, %x{n} : i32",
        ]
    return "\n".join([*lines, f"affine.store %s{len(reads)}, {written}[{target}] : {TYPE}", *"}" * len(counters)])


def program(seed, name):
    """A function of the three buffers %a, %b and %c."""
    rng = random.Random(seed)
    wild = rng.choice([0, 0.2, 0.5])
    ready, nests = ["%a"], []
    for last in [False] * rng.randint(1, 2) + [True]:
        written = "%a" if rng.random() < wild / 3 else rng.choice(["%b", "%c"] if last else ["%t", "%t", "%u", "%b"])
        nests.append(nest(rng, [ready[-1], *rng.sample(ready, rng.randint(0, 1))], written, wild))
        ready += [written] * (rng.random() < 0.85)
    temporaries = "".join(
        f"{buffer} = memref.alloc() : {TYPE}\naffine.for %i = 0 to {SIZE} {{\naffine.for %j = 0 to {SIZE} {{\n"
        f"affine.store %one, {buffer}[%i, %j] : {TYPE}\n}}\n}}\n"
        for buffer in ["%t", "%u"]
    )
    head = f"func.func @{name}(%a: {TYPE}, %b: {TYPE}, %c: {TYPE}) {{\n%one = arith.constant 1 : i32\n"
    return head + temporaries + "\n".join(nests) + "\nreturn\n}\n"
