"""Loops and branches, and whole programs."""

from . import elementwise, movement, reductions
from .elementwise import binary, compare
from .movement import dynamic_slice, random_starts, random_window, update_slice
from .program import NARROW, SMALL, Block, Program, Value, computed
from .values import clamp, fresh, limited, operand, pick, random_dtype, random_shape, reshape, splat

DEEPEST_REGION = 3


def add_ops(block, count):
    generators = elementwise.GENERATORS | movement.GENERATORS | reductions.GENERATORS
    if block.depth < DEEPEST_REGION:
        generators |= {random_loop: 5, random_scan: 2, random_branches: 3}
    # Some programs lean on a few kinds of op, so that those meet each other often.
    weights = [weight * block.program.emphasis.get(generator, 1) for generator, weight in generators.items()]
    for generator in block.random.choices(list(generators), weights, k=count):
        generator(block)


def random_state(block):
    """Small, exact values, which often share a type or are one and the same."""
    state = [limited(block, pick(block, exact=True))]
    for _ in range(block.random.choice([0, 1, 1, 2, 2, 3, 5])):
        like = block.random.choice(state)
        choice = block.random.random()
        if choice < 0.5:
            state.append(like if choice < 0.1 else limited(block, operand(block, like.shape, like.dtype, exact=True)))
        elif choice < 0.65 and like.size * 4 <= block.program.most_elements and like.rank < 5:
            state.append(splat(block, (4, *like.shape), like.dtype, 0))
        else:
            state.append(limited(block, pick(block, exact=True)))
    return state


def successor(block, old, state, counter):
    """The next value of `old`: itself, another part of the state, an update of it, or something new."""
    choice = block.random.random()
    if choice < 0.12:
        return old
    if choice < 0.3:
        other = block.random.choice([v for v in state if v.size == old.size and v.dtype == old.dtype])
        return other if other.shape == old.shape else reshape(block, other, old.shape)
    if choice < 0.55 and old.rank:
        window, starts = random_window(block, old.shape), random_starts(block, old)
        if counter and old.shape[0]:
            window, starts = (1, *old.shape[1:]), [counter] + [splat(block, (), "i32", 0)] * (old.rank - 1)
        if block.random.random() < 0.4:
            dynamic_slice(block, old, window, block.random.choice([starts, random_starts(block, old)]))
        return update_slice(block, old, limited(block, operand(block, window, old.dtype, exact=True)), starts)
    new = limited(block, operand(block, old.shape, old.dtype, exact=True))
    if choice < 0.8 and old.dtype not in NARROW:
        new = limited(block, binary(block, "xor" if old.dtype == "i1" else "add", old, new))
    return new


def advance(block, state, counter=None):
    add_ops(block, block.random.choice([0, 0, 1, 2, 4]))
    results = []
    for old in state:
        results.append(successor(block, old, state, block.random.choice([counter, counter, None])))
        add_ops(block, block.random.random() < 0.15)
    return results


def emit_loop(block, carried, turns, step):
    """`step` takes the body, the counter and the state, and gives the next state."""
    state = [splat(block, (), "i32", 0), *carried]
    forms = [computed(value.shape, value.dtype, SMALL) for value in state]
    test = Block(block.program, block, forms)
    goes_on = compare(test, "LT", test.arguments[0], turns)
    if block.random.random() < 0.15:
        watched = test.random.choice(test.arguments)
        is_marked = compare(test, "NE", watched, fresh(test, watched.shape, watched.dtype))
        goes_on = binary(test, "and", goes_on, reductions.reduce(test, "or", is_marked, list(range(watched.rank))))
    body = Block(block.program, block, forms)
    counter = body.arguments[0]
    following = step(body, counter, body.arguments[1:])
    following.insert(0, binary(body, "add", counter, splat(body, (), "i32", 1)))

    def evaluate(arrays):
        current = [arrays[value.name] for value in state]
        while test.run(arrays, current, [goes_on])[0]:
            current = body.run(arrays, current, following)
        return current

    block.emit("while", state, forms, evaluate, regions=[test.region([goes_on]), body.region(following)])


def random_loop(block):
    state = random_state(block)
    turns = splat(block, (), "i32", block.random.choice([0, 1, 2, 2, 3, 3, 4, 5]))
    if block.random.random() < 0.25:
        turns = clamp(block, operand(block, (), "i32"), 1, 4)
    emit_loop(block, state, turns, lambda body, counter, carried: advance(body, carried, counter))


def random_scan(block):
    """A loop that stacks a row on each turn, forward or backward, and now and then misses one."""
    count = block.random.randint(1, 5)
    row = limited(block, pick(block, exact=True))
    if row.rank > 4 or row.size * count > 2 * block.program.most_elements:
        row = fresh(block, (), row.dtype)
    stack = limited(block, operand(block, (count, *row.shape), row.dtype, exact=True))

    def step(body, counter, carried):
        position = counter
        if block.random.random() < 0.5:
            last = splat(body, (), "i32", count - block.random.choice([1, 1, 1, 0]))
            position = binary(body, "subtract", last, counter)
        [following] = advance(body, carried[:1], counter)
        written = reshape(body, block.random.choice([following, carried[0]]), (1, *row.shape))
        return [following, update_slice(body, carried[1], written, [position] + [splat(body, (), "i32", 0)] * row.rank)]

    emit_loop(block, [row, stack], splat(block, (), "i32", count - (block.random.random() < 0.15)), step)


def random_branches(block):
    state = random_state(block)
    is_if = block.random.random() < 0.6
    selector = operand(block, (), "i1" if is_if else "i32")
    branches = [Block(block.program, block) for _ in range(2 if is_if else block.random.randint(1, 4))]
    results = [advance(branch, state) for branch in branches]

    def evaluate(arrays):
        taken = int(arrays[selector.name])
        taken = 1 - taken if is_if else taken if 0 <= taken < len(branches) else -1
        return branches[taken].run(arrays, [], results[taken])

    forms = [Value(value.shape, value.dtype, SMALL) for value in state]
    block.emit(
        "if" if is_if else "case", [selector], forms, evaluate, regions=list(map(Block.region, branches, results))
    )


def generate(seed):
    program = Program(seed)
    body = program.body
    kinds = [*movement.GENERATORS, *reductions.GENERATORS, *[random_loop, random_scan, random_branches] * 2]
    program.emphasis = dict.fromkeys(program.random.sample(kinds, program.random.randint(0, 3)), 5)
    fresh(body, random_shape(body), random_dtype(body))
    add_ops(body, program.random.choice([1, 2, 3, 5, 8, 12, 20]))

    defined = [value for statement in body.statements for value in statement.results]
    used = set().union(*(s.mentioned() - {value.name for value in s.results} for s in body.statements))
    program.results = [value for value in defined if value.name not in used and value in body.values][-10:]
    program.results += program.random.choices(body.values, k=program.random.choice([0, 0, 1, 2]) or not program.results)
    return program
