"""Single ops: each family of StableHLO, in four element types, on tiny, awkward and large shapes, along each axis."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from workloads import Tree, Workload, workload

Maker = Callable[[], Any]  # Arguments are made only when their case runs.

TYPES = {"f32": np.float32, "f64": np.float64, "bf16": jnp.bfloat16, "i32": np.int32}
SHAPES = {"tiny": (3, 5), "awkward": (251, 253), "large": (1001, 1003)}
CHANNELS_LAST, CHANNELS_FIRST = ("NHWC", "HWIO", "NHWC"), ("NCHW", "OIHW", "NCHW")


@functools.cache
def noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(1 << 22, np.float32)


def normal(*shape: int, dtype: Any = np.float32) -> Maker:
    scale = np.float32(100 if np.dtype(dtype).kind == "i" else 1)
    return lambda: (scale * noise()[: np.prod(shape)]).reshape(shape).astype(dtype)


def positive(*shape: int, dtype: Any = np.float32) -> Maker:
    return lambda: (np.abs(normal(*shape, dtype=dtype)()) + 1).astype(dtype)


def indices(limit: int, *shape: int) -> Maker:
    return lambda: np.random.default_rng(limit).integers(0, limit, shape, np.int32)


def definite(batch: int, size: int) -> Maker:
    return lambda: (x := normal(batch, size, size)()) @ x.mT + size * np.eye(size, dtype=np.float32)


def case(name: str, function: Callable[..., Tree], *arguments: Maker) -> None:
    def make() -> Workload:
        jax.config.update("jax_enable_x64", True)
        return function, tuple(argument() for argument in arguments)

    make.__name__ = name
    workload(make)


def add_axis_cases(suffix: str, x: Maker, shape: tuple[int, int], axis: int) -> None:
    case(f"sum{axis}_{suffix}", lambda a: a.sum(axis, dtype=a.dtype), x)
    case(f"max{axis}_{suffix}", lambda a: a.max(axis), x)
    case(f"argmax{axis}_{suffix}", lambda a: lax.argmax(a, axis, np.int32), x)
    case(f"cummax{axis}_{suffix}", lambda a: lax.cummax(a, axis), x)
    case(f"reverse{axis}_{suffix}", lambda a: jnp.flip(a, axis), x)
    case(f"concatenate{axis}_{suffix}", lambda a: jnp.concatenate([a, a + a, a], axis), x)
    case(f"gather{axis}_{suffix}", lambda a, i: jnp.take(a, i, axis), x, indices(shape[axis], shape[axis]))


def add_typed_cases(suffix: str, shape: tuple[int, int], dtype: Any) -> None:
    x = normal(*shape, dtype=dtype)
    case(f"add_{suffix}", jnp.add, x, x)
    case(f"transpose_{suffix}", jnp.transpose, x)
    # XLA would add up bfloat16 in that type, and be too far off to judge by.
    case(f"sum_{suffix}", lambda a: a.sum(dtype=None if a.dtype == jnp.bfloat16 else a.dtype), x)
    for axis in (0, 1):
        add_axis_cases(suffix, x, shape, axis)


def add_elementwise_cases() -> None:
    for name, dtype in TYPES.items():
        x, y = normal(500, 501, dtype=dtype), positive(500, 501, dtype=dtype)
        case(f"divide_{name}", lax.div, x, y)
        case(f"remainder_{name}", lax.rem, x, y)
        case(f"select_{name}", lambda a, b: jnp.where(a > b, a, -b), x, y)
        case(f"convert_{name}", lambda a: a.astype(np.float16), x)
    functions = ("exp", "log", "tanh", "sin", "sqrt", "logistic", "erf")
    for function, name in itertools.product(functions, ("f32", "f64", "bf16")):
        case(f"{function}_{name}", getattr(lax, function), positive(250000, dtype=TYPES[name]))
    for function in ("expm1", "log1p", "tan", "cbrt", "rsqrt", "round", "sign", "is_finite", "lgamma"):
        case(function, getattr(lax, function), positive(250000))
    x, integers = normal(1001, 1003), normal(1000000, dtype=np.int32)
    case("power", lax.pow, positive(250000), normal(250000))
    case("atan2", lax.atan2, positive(250000), normal(250000))
    case("clamp", lambda a: jnp.clip(a, -1, 1), x)
    case("reduce_precision", lambda a: lax.reduce_precision(a, 5, 10), x)
    case("bitcast", lambda a: lax.bitcast_convert_type(a, np.uint8), x)
    case("shifts", lambda a: (a << 3) ^ (a >> (a & 7)), integers)
    case("count_bits", lambda a: lax.population_count(a) + lax.clz(a), integers)
    case("modulo_7", lambda a: a % 7, integers)
    case("add_i8", jnp.add, *[normal(4000000, dtype=np.int8)] * 2)
    case("multiply_c64", lambda a: a * a, normal(1001, 1003, dtype=np.complex64))
    case("abs_c64", jnp.abs, normal(500, 501, dtype=np.complex64))


def add_movement_cases() -> None:
    x, triples = normal(1001, 1003), normal(300000, 3)
    case("iota", lambda: lax.broadcasted_iota(np.float32, (1001, 1003), 1))
    case("broadcast_rows_of_3", jnp.multiply, triples, normal(3))
    case("broadcast_columns_of_3", jnp.multiply, triples, normal(300000, 1))
    case("transpose_channels", lambda a: a.transpose(0, 2, 3, 1), normal(8, 64, 56, 56))
    for shape in (300000, 3), (3, 300000), (2048, 2048):
        case(f"transpose_{shape[0]}x{shape[1]}", jnp.transpose, normal(*shape))
    case("reshape", jnp.ravel, x)
    case("strided_slice", lambda a: a[:, ::2], x)
    case("pad", lambda a: jnp.pad(a, 2), x)
    case("pad_interior", lambda a: lax.pad(a, np.float32(0), [(0, 0, 1)] * 2), normal(500, 500))
    case("stack", lambda a, b: jnp.stack([a, b, a], -1), x, x)
    case("concatenate_40", lambda *a: jnp.concatenate(a), *[normal(10000)] * 40)
    case("roll", lambda a: jnp.roll(a, 1, 1) + jnp.roll(a, -1, 0), x)
    case("dynamic_slice", lambda a, i: lax.dynamic_slice(a, (i, i), (500, 500)), x, indices(9))
    case("dynamic_update", lambda a, u, i: lax.dynamic_update_slice(a, u, (i, i)), x, normal(100, 100), indices(9))
    case("gather_elements", lambda a, i: a[i], normal(100000), indices(100000, 1000000))
    case("scatter_elements", lambda i, u: jnp.zeros(1000, u.dtype).at[i].add(u), indices(1000, 10**6), normal(10**6))
    case("scatter_rows", lambda a, i: a.at[i].add(a), x, indices(1001, 1001))
    case("scatter_columns", lambda a, i: a.at[:, i].max(a), x, indices(1003, 1003))


def max_pool(x: Array, window: tuple[int, ...], strides: tuple[int, ...]) -> Array:
    return lax.reduce_window(x, -jnp.inf, lax.max, window, strides, "SAME")


def add_reduction_cases() -> None:
    x = normal(1001, 1003)
    for axis in (0, 1):
        case(f"sum{axis}_of_triples", functools.partial(jnp.sum, axis=axis), normal(300000, 3))
        case(f"cumsum{axis}", functools.partial(jnp.cumsum, axis=axis), x)
        case(f"softmax{axis}", functools.partial(jax.nn.softmax, axis=axis), x)
    case("sum_but_channels", lambda a: a.sum((0, 2, 3)), normal(32, 64, 28, 28))
    case("any", lambda a: (a > 3).any(1), x)
    case("variance", lambda a: a.var(0), x)
    case("softmax_of_10", jax.nn.softmax, normal(100000, 10))
    case("cumsum_vector", jnp.cumsum, normal(1000000))
    for layout, window, strides in ("first", (1, 1, 3, 3), (1, 1, 2, 2)), ("last", (1, 3, 3, 1), (1, 2, 2, 1)):
        pool = functools.partial(max_pool, window=window, strides=strides)
        case(f"pool_channels_{layout}", pool, normal(4, 64, 64, 64))
        case(f"pool_grad_channels_{layout}", jax.grad(lambda a, f=pool: f(a).sum()), normal(4, 32, 32, 32))


def add_product_cases() -> None:
    for name, dtype in TYPES.items():
        for rows, inner, columns in (3, 5, 4), (511, 509, 513), (2048, 2048, 1), (1, 2048, 2048):
            operands = normal(rows, inner, dtype=dtype), normal(inner, columns, dtype=dtype)
            case(f"matmul_{rows}x{inner}x{columns}_{name}", jnp.matmul, *operands)
    for rows, inner, columns in (32, 65536, 32), (100000, 16, 8), (16, 2048, 2048), (1000, 1, 1000):
        case(f"matmul_{rows}x{inner}x{columns}", jnp.matmul, normal(rows, inner), normal(inner, columns))
    for rows in (8, 32, 512):
        case(f"matmul_{rows}_rows_by_transposed", lambda a, b: a @ b.T, normal(rows, 1024), normal(2048, 1024))
    case("matmul_of_transposed", lambda a, b: a.T @ b, *[normal(1024, 1024)] * 2)
    for batch, size in (50000, 3), (5000, 8), (64, 64):
        case(f"matmul_batch_of_{size}x{size}", jnp.matmul, *[normal(batch, size, size)] * 2)
    case("matmul_c64", jnp.matmul, *[normal(256, 256, dtype=np.complex64)] * 2)
    case(
        "matmul_i8",
        functools.partial(jnp.matmul, preferred_element_type=np.int32),
        *[normal(512, 512, dtype=np.int8)] * 2,
    )


def convolution(layout: tuple[str, str, str], stride: int = 1, padding: Any = "SAME", **options: Any) -> Any:
    return lambda x, w: lax.conv_general_dilated(x, w, (stride, stride), padding, dimension_numbers=layout, **options)


def add_convolution_cases() -> None:
    last, first = functools.partial(convolution, CHANNELS_LAST), functools.partial(convolution, CHANNELS_FIRST)
    for name in ("f32", "f64", "bf16"):
        case(f"conv_{name}", last(), normal(2, 28, 28, 64, dtype=TYPES[name]), normal(3, 3, 64, 64, dtype=TYPES[name]))
    case("conv_tiny", last(), normal(1, 5, 5, 3), normal(3, 3, 3, 2))
    case("conv_grouped", last(feature_group_count=32), normal(2, 28, 28, 256), normal(3, 3, 8, 256))
    case("conv_dilated", last(rhs_dilation=(2, 2)), normal(2, 28, 28, 64), normal(3, 3, 64, 64))
    case("conv_transposed", last(1, [(2, 2)] * 2, lhs_dilation=(2, 2)), normal(4, 16, 16, 128), normal(4, 4, 128, 64))
    case("conv_first", first(), normal(4, 128, 28, 28), normal(128, 128, 3, 3))
    case("conv_first_7x7_image", first(), normal(1, 512, 7, 7), normal(512, 512, 3, 3))
    case("conv_first_strided", first(2), normal(4, 64, 56, 56), normal(128, 64, 3, 3))
    case("conv_first_pointwise", first(), normal(4, 256, 14, 14), normal(1024, 256, 1, 1))
    case("conv_first_stem", first(2), normal(2, 3, 224, 224), normal(64, 3, 7, 7))
    case("conv_first_depthwise", first(feature_group_count=96), normal(2, 96, 56, 56), normal(96, 1, 3, 3))
    case("conv_first_blur", first(), normal(1, 1, 1024, 1024), normal(1, 1, 5, 5))
    gradient = jax.grad(lambda x, w: (first()(x, w) ** 2).sum(), (0, 1))
    case("conv_first_grad", gradient, normal(8, 32, 32, 32), normal(64, 32, 3, 3))


def add_algorithm_cases() -> None:
    for (name, dtype), axis in itertools.product(TYPES.items(), (0, 1)):
        case(f"sort{axis}_{name}", functools.partial(jnp.sort, axis=axis), normal(100, 301, dtype=dtype))
    case("sort_tiny", jnp.sort, normal(7))
    case("argsort_vector", jnp.argsort, normal(50000))
    case("top_k", lambda a: lax.top_k(a, 10), normal(64, 10000))
    for length in (8, 360, 1009, 4096):
        case(f"fft_{length}", jnp.fft.fft, normal(64, length, dtype=np.complex64))
    case("rfft_f64", jnp.fft.rfft, normal(64, 1024, dtype=np.float64))
    case("irfft2", jnp.fft.irfft2, normal(256, 129, dtype=np.complex64))
    for batch, size in (1000, 4), (20, 33), (1, 300):
        case(f"cholesky_{size}", jnp.linalg.cholesky, definite(batch, size))
        case(
            f"triangular_solve_{size}", jax.scipy.linalg.solve_triangular, definite(batch, size), normal(batch, size, 8)
        )
    case("random_uniform", lambda seed: jax.random.uniform(jax.random.key(seed), (10**6,), np.float32), indices(9))
    threefry = functools.partial(lax.rng_bit_generator, shape=(10**6,), algorithm=lax.RandomAlgorithm.RNG_THREE_FRY)
    case("random_bits", lambda key: threefry(key.astype(np.uint64))[1], indices(99, 2))
    case("while", lambda a: lax.fori_loop(0, 1000, lambda _, x: 0.5 * x + 1, a), normal(100))
    case("case", lambda i, a: lax.switch(i, [jnp.abs, jnp.negative, jnp.square], a), indices(3), normal(1001, 1003))


for (type_name, element), (size_name, extents) in itertools.product(TYPES.items(), SHAPES.items()):
    add_typed_cases(f"{size_name}_{type_name}", extents, element)
add_elementwise_cases()
add_movement_cases()
add_reduction_cases()
add_product_cases()
add_convolution_cases()
add_algorithm_cases()
