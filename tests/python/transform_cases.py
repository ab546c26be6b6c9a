"""Small programs, and scripts that transform them without changing what they compute."""

import re
from typing import NamedTuple

HANDLE = "!transform.any_op"


def script(steps):
    """Spells out a list of steps: `transform.` may be left out, and so may the types of op handles.

    `%x = match NAME` finds ops under the root, and `patterns A B` applies sets of patterns to every function.
    """
    lines = []
    for number, step in enumerate(map(str.strip, steps.strip().splitlines())):
        if step.startswith("patterns "):
            sets = "\n".join(f"transform.apply_patterns.{name}" for name in step.split()[1:])
            lines.append(spell(f"%functions{number} = match func.func"))
            lines.append(f"transform.apply_patterns to %functions{number} {{\n{sets}\n}} : {HANDLE}")
        else:
            lines.append(spell(step))
    body = "\n".join(lines)
    return f"""module attributes {{transform.with_named_sequence}} {{
transform.named_sequence @__transform_main(%root: {HANDLE} {{transform.readonly}}) {{
{body}
transform.yield
}}
}}
"""


def spell(step):
    step = re.sub(r"= match (\S+)$", r'= structured.match ops{["\1"]} in %root', step).replace("!H", HANDLE)
    names, _, rest = step.partition(" = ") if step.startswith("%") else ("", "", step)
    if "!transform" not in rest:
        count = sum(int(name.partition(":")[2] or 1) for name in names.split(",") if name)
        results = HANDLE if count == 1 else f"({', '.join([HANDLE] * count)})"
        rest += f" : ({', '.join([HANDLE] * rest.count('%'))}) -> {results}" if names else f" : {HANDLE}"
    return f"{names}{' = ' * bool(names)}transform.{rest}"


def program(arguments, body, kind="tensor"):
    """`arguments` reads `a=4x8 b=8x4:i32`. In `body`, $a is the type of %a. A line `%r = ...` gives the result.

    On memrefs, `%r = ` and `-> $x` are dropped, and the last argument is returned.
    """
    types = {}
    for name, shape, element in re.findall(r"(\w+)=([\dx?]*)(?::(\w+))?", arguments):
        types[name] = f"{kind}<{shape}{'x' * bool(shape)}{element or 'f32'}>"
    last = list(types)[-1]
    if kind == "memref":
        body = re.sub(r"%r = | -> \$\w+", "", body)
    body = re.sub(r"(ins|outs)\(([\w, ]+)\)", lambda m: f"{m[1]}({spell_operands(m[2])})", body)
    body = re.sub(r"\$(\w+)", lambda m: types[m[1]], body)
    signature = ", ".join(f"%{name}: {type_}" for name, type_ in types.items())
    result = "%r" if kind == "tensor" else f"%{last}"
    return f"func.func @main({signature}) -> {types[last]} {{\n{body}\nreturn {result} : {types[last]}\n}}\n"


def spell_operands(names):
    """`a, c2` are %a and %c2, which have the types of the arguments a and c."""
    names = names.replace(",", " ").split()
    return ", ".join(f"%{name}" for name in names) + " : " + ", ".join(f"${name[0]}" for name in names)


def generic(maps, iterators, inputs, body, result="r"):
    loops = ", ".join("ijk"[: len(iterators)])
    maps = ", ".join(f"affine_map<({loops}) -> ({subscripts})>" for subscripts in maps)
    kinds = ", ".join('"parallel"' if kind == "p" else '"reduction"' for kind in iterators)
    return f"""%{result} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} {inputs} {{
{body}
}} -> $c"""


def matmul(rows, depth, columns, kind="tensor", element="f32"):
    shapes = f"a={rows}x{depth}:{element} b={depth}x{columns}:{element} c={rows}x{columns}:{element}"
    return program(shapes, "%r = linalg.matmul ins(a, b) outs(c) -> $c", kind)


def reduction(shape, result, maps, iterators, combiner="arith.addf", element="f32"):
    body = f"^bb0(%x: {element}, %y: {element}):\n%s = {combiner} %x, %y : {element}\nlinalg.yield %s : {element}"
    return program(f"a={shape}:{element} c={result}:{element}", generic(maps, iterators, "ins(a) outs(c)", body))


def row_reduction(columns, combiner="arith.addf", element="f32"):
    return reduction(f"6x{columns}", "6", ["i, j", "i"], "pr", combiner, element)


def layer(rows, depth, columns):
    return program(
        f"a={rows}x{depth} b={depth}x{columns} d={columns} c={rows}x{columns}",
        """%zero = arith.constant 0.0 : f32
        %c1 = linalg.fill ins(%zero : f32) outs(c) -> $c
        %a1 = linalg.negf ins(a) outs(a) -> $a
        %c2 = linalg.matmul ins(a1, b) outs(c1) -> $c
        %c3 = linalg.broadcast ins(d) outs(c) dimensions = [0]
        %r = linalg.add ins(c2, c3) outs(c) -> $c""",
    )


WITH_INDICES = """^bb0(%x: f32, %y: f32):
%i = linalg.index 0 : index
%j = linalg.index 1 : index
%n = arith.muli %i, %j : index
%m = arith.addi %n, %j : index
%k = arith.index_cast %m : index to i32
%f = arith.sitofp %k : i32 to f32
%p = arith.mulf %x, %f : f32
%s = arith.addf %p, %y : f32
linalg.yield %s : f32"""
INDEXED = program("a=7x10 c=10x7", generic(["i, j", "j, i"], "pp", "ins(a) outs(c)", WITH_INDICES))
INDEXED_SUM = program("a=7x10 c=7", generic(["i, j", "i"], "pr", "ins(a) outs(c)", WITH_INDICES))
UNIT_EXTENTS = program(
    "a=1x5x1 c=5x1",
    generic(["k, j, i", "j, k"], "rpp", "ins(a) outs(c)", WITH_INDICES.replace("muli %i, %j", "addi %j, %i")),
)
SQUARE = "^bb0(%x: f32, %y: f32):\n%s = arith.mulf %x, %x : f32\nlinalg.yield %s : f32"
SHARED_PRODUCER = program(
    "a=12 c=12",
    generic(["i", "i"], "p", "ins(a) outs(c)", SQUARE, "c1")
    + "\n%c2 = linalg.negf ins(c1) outs(a) -> $c\n%r = linalg.sub ins(c1, c2) outs(c) -> $c",
)
CONVOLUTION = program(
    "a=1x21x3 b=3x3x4 c=1x10x4",
    "%r = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>, dilations = dense<1> : tensor<1xi64>} "
    "ins(a, b) outs(c) -> $c",
)
TRANSPOSE = program("a=5x3x9 c=9x5x3", "%r = linalg.transpose ins(a) outs(c) permutation = [2, 0, 1]")
DOT = program("a=43 b=43 c=", "%r = linalg.dot ins(a, b) outs(c) -> $c")
MATVEC = program("a=9x21 b=21 c=9", "%r = linalg.matvec ins(a, b) outs(c) -> $c")
FILL = "%x = arith.constant 3.0 : f32\n%size = arith.constant 7 : index\n%r = linalg.fill ins(%x : f32) outs(c) -> $c"
SUM_OF_ALL = reduction("6x14", "", ["i, j", ""], "rr")

M = "%m = match linalg.matmul\n"
G = "%m = match linalg.generic\n"
ALL = "%m = structured.match interface{LinalgOp} in %root\n"
FOR = "structured.tile_using_for %m tile_sizes"
FORALL = "%t, %l = structured.tile_using_forall %m"
PARTIAL_FOR = "%f, %t, %c, %l = structured.tile_reduction_using_for %m by tile_sizes ="
PARTIAL_FORALL = "%f, %t, %c, %l = structured.tile_reduction_using_forall %m by"
INTO = "%u, %k = structured.fuse_into_containing_op"
CHILDREN = "%main = match func.func\n%g = structured.vectorize_children_and_apply_patterns %main"
PEEL = '%loop = cast %l : !H to !transform.op<"scf.for">\n%x, %y = loop.peel %loop'
PEEL_TYPES = ' : (!transform.op<"scf.for">) -> (!H, !H)'
FOLLOW = 'annotate %m "followed"'
ZEROS = "padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32]"

# How closely the result is held to mlir-opt's: as it is, once it is cleaned up, or only by running it.
RAW, CLEAN, RUN = "raw", "clean", "run"


class Case(NamedTuple):
    program: str
    steps: str
    likeness: str = RAW


CASES = {
    "for with remainders": Case(matmul(10, 6, 12), M + f"%t, %l:2 = {FOR} [4, 5]"),
    "for over a reduction": Case(matmul(8, 7, 4), M + f"%t, %l:3 = {FOR} [2, 1, 3] interchange = [2, 0, 1]"),
    "for with a size too large": Case(matmul(5, 3, 4), M + f"%t, %l = {FOR} [0, 9]"),
    "for with no size": Case(matmul(5, 3, 4), M + f"%t = {FOR} [0, 0]", CLEAN),
    "for on dynamic sizes": Case(matmul("?", "?", "?"), M + f"%t, %l:2 = {FOR} [4, 0, 3]"),
    "for twice": Case(matmul(10, 6, 12), M + f"%t, %l:2 = {FOR} [8, 6]\n%u, %k:2 = {FOR.replace('%m', '%t')} [3, 2]"),
    "for on a convolution": Case(CONVOLUTION, ALL + f"%t, %l:2 = {FOR} [0, 4, 0, 2]"),
    "for on indices": Case(INDEXED, G + f"%t, %l:2 = {FOR} [3, 5]"),
    "for on a transpose": Case(TRANSPOSE, ALL + f"%t, %l:2 = {FOR} [4, 0, 2]"),
    "for on each op": Case(layer(6, 5, 8), ALL + f"%t, %l = {FOR} [4]"),
    "for to a scalar": Case(DOT, ALL + f"%t, %l = {FOR} [8]"),
    "for by a constant op": Case(
        program("c=35", FILL),
        ALL + f"%s = structured.match filter_result_type = index in %root\n%t, %l = {FOR} [%s]",
    ),
    "for by a parameter": Case(
        matmul(8, 3, 4),
        M + "%s = param.constant 4 : i64 -> !transform.param<i64>\n"
        f"%t, %l = {FOR} [%s] : (!H, !transform.param<i64>) -> (!H, !H)",
    ),
    "for on buffers": Case(matmul(10, 6, 12, "memref"), M + f"%t, %l:3 = {FOR} [4, 6, 2]"),
    "for on a filled buffer": Case(program("c=9x5", FILL, "memref"), ALL + f"%t, %l:2 = {FOR} [2, 5]"),
    "forall by sizes": Case(matmul(10, 6, 12), M + f"{FORALL} tile_sizes [4, 12]"),
    "forall by ones": Case(matmul(3, 6, 4), M + f"{FORALL} tile_sizes [1, 1]"),
    "forall by threads": Case(matmul(10, 6, 12), M + f"{FORALL} num_threads [4, 3]"),
    "forall with idle threads": Case(matmul(10, 6, 12), M + f"{FORALL} num_threads [7]"),
    "forall on dynamic sizes": Case(matmul("?", 6, "?"), M + f"{FORALL} num_threads [3, 2]"),
    "forall by sizes on dynamic sizes": Case(matmul("?", 6, 5), M + f"{FORALL} tile_sizes [4]"),
    "forall on indices": Case(INDEXED, G + f"{FORALL} tile_sizes [3, 5]"),
    "forall on buffers": Case(matmul(10, 6, 12, "memref"), M + f"{FORALL} num_threads [2, 5]"),
    "forall to for": Case(matmul(10, 6, 12, "memref"), M + f"{FORALL} tile_sizes [5, 6]\n%k:2 = loop.forall_to_for %l"),
    "forall to parallel": Case(
        matmul(10, 6, 12, "memref"), M + f"{FORALL} tile_sizes [5, 6]\n%k = loop.forall_to_parallel %l"
    ),
    "partial sums": Case(matmul(5, 14, 6), M + f"{PARTIAL_FOR} [0, 0, 4]"),
    "partial sums of dynamic size": Case(row_reduction("?"), G + f"{PARTIAL_FOR} [0, 4]"),
    "partial maxima": Case(row_reduction(14, "arith.maximumf"), G + f"{PARTIAL_FOR} [0, 7]"),
    "partial minima": Case(row_reduction(14, "arith.minnumf"), G + f"{PARTIAL_FOR} [0, 4]"),
    "partial integer maxima": Case(row_reduction(9, "arith.maxsi", "i32"), G + f"{PARTIAL_FOR} [0, 4]"),
    "partial products": Case(row_reduction(5, "arith.muli", "i64"), G + f"{PARTIAL_FOR} [0, 2]"),
    "partial sums of columns": Case(reduction("14x6", "6", ["i, j", "j"], "rp"), G + f"{PARTIAL_FOR} [4, 0]"),
    "partial sums along two loops": Case(SUM_OF_ALL, G + f"{PARTIAL_FOR} [4, 7]"),
    "partial sums along one of two loops": Case(SUM_OF_ALL, G + f"{PARTIAL_FOR} [0, 7]"),
    # mlir-opt forgets to add a tile's offset to linalg.index here.
    "partial sums of indices": Case(INDEXED_SUM, G + f"{PARTIAL_FOR} [0, 4]", RUN),
    "threads' sums of indices": Case(INDEXED_SUM, G + f"{PARTIAL_FORALL} num_threads = [0, 4]", RUN),
    "threads' sums": Case(matmul(5, 14, 6), M + f"{PARTIAL_FORALL} num_threads = [0, 0, 4]"),
    "threads' sums by size": Case(DOT, ALL + f"{PARTIAL_FORALL} tile_sizes = [8]"),
    "threads' maxima of dynamic size": Case(
        row_reduction("?", "arith.maxnumf"), G + f"{PARTIAL_FORALL} num_threads = [0, 3]"
    ),
    "fuse a chain": Case(layer(10, 6, 12), "%m = match linalg.add\n%t, %l:2 = structured.fuse %m tile_sizes [4, 3]"),
    "fuse a destination": Case(
        layer(10, 6, 12), M + "%t, %l:2 = structured.fuse %m tile_sizes [5, 4] interchange [1, 0]"
    ),
    "fuse with forall": Case(
        layer(10, 6, 12), "%m = match linalg.add\n%t, %l = structured.fuse %m tile_sizes [4, 6] {use_forall}"
    ),
    "fuse a destination with forall": Case(
        layer(8, 6, 4), M + "%t, %l = structured.fuse %m tile_sizes [4] {use_forall}"
    ),
    "fuse on dynamic sizes": Case(
        layer("?", "?", 4), "%m = match linalg.add\n%t, %l = structured.fuse %m tile_sizes [4]"
    ),
    "fuse with cleanup": Case(layer(8, 6, 4), M + "%t, %l = structured.fuse %m tile_sizes [4] {apply_cleanup}", CLEAN),
    # mlir-opt would clear the sum on each turn.
    "fuse into a reduction": Case(layer(10, 6, 12), M + "%t, %l:2 = structured.fuse %m tile_sizes [5, 0, 3]", RUN),
    "into forall": Case(layer(10, 6, 12), M + f"%p = match linalg.negf\n{FORALL} num_threads [3]\n{INTO} %p into %l"),
    "into for": Case(layer(10, 6, 12), M + f"%p = match linalg.negf\n%t, %l:2 = {FOR} [4, 6]\n{INTO} %p into %l#0"),
    "into a shared output": Case(
        layer(10, 6, 12), M + f"%p = match linalg.fill\n{FORALL} tile_sizes [4, 3]\n{INTO} %p into %l"
    ),
    "into a loop, several": Case(
        layer(8, 6, 12),
        "%m = match linalg.add\n"
        '%p = structured.match ops{["linalg.fill", "linalg.matmul", "linalg.broadcast"]} in %root\n'
        f"{FORALL} tile_sizes [4]\n{INTO} %p into %l",
    ),
    "into a loop, with later users": Case(
        SHARED_PRODUCER,
        f"%m = match linalg.negf\n%p = match linalg.generic\n{FORALL} tile_sizes [4]\n{INTO} %p into %l",
    ),
    "into a loop, whole": Case(
        program("c=35", FILL),
        ALL + f"%p = structured.match filter_result_type = f32 in %root\n{FORALL} tile_sizes [7]\n{INTO} %p into %l",
    ),
    "promote": Case(matmul(10, 6, 12, "memref"), M + f"%t, %l:2 = {FOR} [4, 6]\n%p = structured.promote %t"),
    "promote full tiles": Case(
        matmul(10, 6, 12, "memref"),
        M + f"%t, %l = {FOR} [4]\n%p = structured.promote %t "
        "{operands_to_promote = [0, 2], use_full_tiles_by_default, use_alloca, alignment = 32}",
    ),
    "promote dynamic sizes": Case(
        matmul(8, "?", 12, "memref"),
        M + f"%t, %l = {FOR} [4]\n%p = structured.promote %t {{operands_to_promote = [1]}}",
    ),
    "pad": Case(
        matmul(10, 6, 12),
        M + f"%t, %l:2 = {FOR} [4, 0, 4]\n%p:3 = structured.pad %t "
        f"{{{ZEROS}, padding_dimensions = [0, 1, 2], nofold_flags = [0, 1, 0]}}",
        CLEAN,
    ),
    "pad to multiples": Case(
        matmul(10, 6, 12),
        M + f"%p:3 = structured.pad %m pad_to_multiple_of [4, 8] "
        f'{{{ZEROS}, padding_dimensions = [0, 1], copy_back_op = "linalg.copy"}}',
        CLEAN,
    ),
    "pack": Case(matmul(10, 6, 12), M + "%p = structured.pack %m packed_sizes = [4, 0, 2]"),
    "pack dynamic sizes": Case(matmul("?", 6, 12), M + "%p = structured.pack %m packed_sizes = [4, 3, 0]", CLEAN),
    "split": Case(INDEXED, G + "%s = structured.split %m after 4 {dimension = 1} : !H"),
    "split a dynamic sum": Case(matmul(3, "?", 4), M + "%s = structured.split %m after 4 {dimension = 2} : !H", CLEAN),
    "to loops": Case(
        matmul(3, 5, 4, "memref"),
        M + '%l = structured.convert_to_loops %m\n%k:3 = split_handle %l\nannotate %k#1 "middle"',
        CLEAN,
    ),
    "generalize": Case(layer(4, 3, 5), ALL + "%g = structured.generalize %m"),
    "interchange": Case(INDEXED_SUM, G + "%g = structured.interchange %m iterator_interchange = [1, 0]", RUN),
    "interchange a product": Case(
        matmul(4, 3, 5),
        M + "%g = structured.generalize %m\n%h = structured.interchange %g iterator_interchange = [2, 0, 1]",
    ),
    "unit extents by slices": Case(UNIT_EXTENTS, G + "patterns linalg.fold_unit_extent_dims_via_slices\n" + FOLLOW),
    "unit extents by reshapes": Case(UNIT_EXTENTS, G + "patterns linalg.fold_unit_extent_dims_via_reshapes\n" + FOLLOW),
    "bufferize": Case(
        matmul(10, 7, 8),
        M + f"%t, %l:2 = {FOR} [4, 0, 2]\nstructured.vectorize %t vector_sizes [4, 8, 2]\n"
        "%main = match func.func\n%module = get_parent_op %main\n"
        "%b = bufferization.one_shot_bufferize layout{IdentityLayoutMap} %module "
        "{bufferize_function_boundaries = true}",
        RUN,
    ),
    "eliminate empty tensors": Case(
        program(
            "a=4x8 c=6x8",
            "%empty = tensor.empty() : $a\n%e = linalg.abs ins(a) outs(%empty : $a) -> $a\n"
            "%r = tensor.insert_slice %e into %c[1, 0] [4, 8] [1, 1] : $a into $c",
        ),
        "%main = match func.func\nbufferization.eliminate_empty_tensors %main",
    ),
    "unroll": Case(matmul(14, 3, 4), M + f"%t, %l = {FOR} [2]\nloop.unroll %l {{factor = 3}}"),
    "unroll fully": Case(matmul(6, 3, 4), M + f"%t, %l = {FOR} [2]\nloop.unroll %l {{factor = 3}}"),
    "unroll dynamic bounds": Case(matmul("?", 3, 4), M + f"%t, %l = {FOR} [2]\nloop.unroll %l {{factor = 2}}", RUN),
    "peel": Case(matmul(10, 3, 4), M + f"%t, %l = {FOR} [4]\n{PEEL}{PEEL_TYPES}", CLEAN),
    "peel dynamic bounds": Case(matmul("?", 3, 4), M + f"%t, %l = {FOR} [4]\n{PEEL}{PEEL_TYPES}", CLEAN),
    "peel the front": Case(
        matmul(12, 3, 4), M + f"%t, %l = {FOR} [4]\n{PEEL} {{peel_front = true}}{PEEL_TYPES}", CLEAN
    ),
    "vectorize a product": Case(matmul(5, 3, 19), M + "structured.vectorize %m"),
    "vectorize integers": Case(matmul(3, 4, 5, element="i64"), M + "structured.vectorize %m"),
    "vectorize bytes": Case(matmul(3, 4, 9, element="i8"), M + "structured.vectorize %m"),
    "vectorize buffers": Case(matmul(4, 6, 8, "memref"), M + "structured.vectorize %m"),
    "vectorize each op": Case(layer(3, 5, 9), ALL + "structured.vectorize %m"),
    "vectorize indices": Case(INDEXED, G + "structured.vectorize %m"),
    "vectorize a transpose": Case(TRANSPOSE, ALL + "structured.vectorize %m"),
    "vectorize to a scalar": Case(DOT, ALL + "structured.vectorize %m"),
    "vectorize rows": Case(MATVEC, ALL + "structured.vectorize %m"),
    "vectorize maxima": Case(row_reduction(13, "arith.maximumf"), G + "structured.vectorize %m"),
    "vectorize with masks": Case(matmul(3, 5, 6), M + "structured.vectorize %m vector_sizes [4, 8, 8]"),
    "vectorize partial tiles": Case(
        matmul(10, 7, 21), M + f"%t, %l:3 = {FOR} [4, 16, 2]\nstructured.vectorize %t vector_sizes [4, 16, 2]", CLEAN
    ),
    "vectorize partial tiles of a sum": Case(
        row_reduction(21, "arith.minsi", "i32"),
        G + f"%t, %l:2 = {FOR} [4, 16]\nstructured.vectorize %t vector_sizes [4, 16]",
        CLEAN,
    ),
    "vectorize tiles with indices": Case(INDEXED, G + f"%t, %l = {FOR} [0, 5]\nstructured.vectorize %t", RUN),
    "vectorize children": Case(layer(4, 6, 8), CHILDREN, RUN),
    "vectorize children to a contraction": Case(matmul(4, 6, 8), CHILDREN),
    "vectorize children of loops": Case(matmul(8, 6, 16), M + f"%t, %l:3 = {FOR} [4, 8, 2]\n{CHILDREN}"),
    "vectorize children to a scalar": Case(DOT, CHILDREN),
    "outer products": Case(
        matmul(3, 2, 8), CHILDREN + "\npatterns vector.lower_contraction\npatterns vector.lower_outerproduct", RUN
    ),
    "outer products of a vector": Case(MATVEC, CHILDREN + "\npatterns vector.lower_contraction"),
    "masks as operands": Case(
        MATVEC, ALL + "structured.vectorize %m vector_sizes [16, 32]\npatterns vector.lower_masked_transfers", CLEAN
    ),
    "hoist subsets": Case(
        matmul(4, 6, 8),
        M + f"%t, %l = {FOR} [0, 0, 1]\n{CHILDREN}\n%k = match scf.for\nloop.hoist_loop_invariant_subsets %k",
    ),
    "hoist slices": Case(matmul(8, 6, 8), M + f"%t, %l:2 = {FOR} [4, 0, 2]\nloop.hoist_loop_invariant_subsets %l#1"),
    "hoist transfers": Case(
        matmul(4, 6, 8, "memref"),
        M + f"%t, %l = {FOR} [0, 0, 1]\npatterns canonicalization\n{CHILDREN}\n"
        "%h = structured.hoist_redundant_vector_transfers %g",
        RUN,
    ),
}
