"""Sorting, Fourier transforms, factorizations and random numbers."""

import numpy as np
import pytest

# The first two sort by keys. The last is the same order, written so that only a merge sort can follow it.
ASCENDING = {
    "less": "%c = stablehlo.compare LT, %a0, %a1 : (tensor<f32>, tensor<f32>) -> tensor<i1>",
    "negated": """%p = stablehlo.negate %a0 : tensor<f32>
                  %q = stablehlo.negate %a1 : tensor<f32>
                  %c = stablehlo.compare LT, %q, %p : (tensor<f32>, tensor<f32>) -> tensor<i1>""",
    "difference": """%d = stablehlo.subtract %a0, %a1 : tensor<f32>
                     %z = stablehlo.constant dense<0.0> : tensor<f32>
                     %c = stablehlo.compare LT, %d, %z : (tensor<f32>, tensor<f32>) -> tensor<i1>""",
}


@pytest.mark.parametrize(
    ("shape", "dimension"), [((2,), 0), ((1000,), 0), ((20011,), 0), ((3, 37, 5), 1), ((32, 64), 1), ((33, 48), 0)]
)
@pytest.mark.parametrize("comparator", ASCENDING)
def test_sort_is_stable(check, random, shape, dimension, comparator):
    keys = (3 * random(*shape)).round()
    order = keys.argsort(dimension, stable=True)
    positions = np.indices(shape, np.int32)[dimension]
    expected = np.take_along_axis(keys, order, dimension), order.astype(np.int32)
    attributes = f"dimension = {dimension}, is_stable = true"
    regions = [(["f32", "f32", "i32", "i32"], ASCENDING[comparator] + "\n stablehlo.return %c : tensor<i1>")]
    check("sort", [keys, positions], *expected, attributes=attributes, regions=regions)


@pytest.mark.parametrize("element", ["i8", "ui16", "i64", "ui64"])
@pytest.mark.parametrize("length", [100, 500])
def test_descending_sort_of_integers(check, element, length):
    dtype = np.dtype(element.replace("i", "int"))
    x = np.random.default_rng(0).integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (length, 2), dtype)
    greater = f"""%c = stablehlo.compare GT, %a0, %a1 : (tensor<{element}>, tensor<{element}>) -> tensor<i1>
                  stablehlo.return %c : tensor<i1>"""
    check("sort", [x], np.sort(x, 0)[::-1], attributes="dimension = 0", regions=[([element] * 2, greater)])


@pytest.mark.parametrize("shape", [(1, 777), (40, 19)])
def test_sort_by_an_inconsistent_order_still_permutes(run, random, shape):
    tensor = "tensor<{}x{}xf32>".format(*shape)
    mlir = f"""
        func.func @main(%x: {tensor}) -> {tensor} {{
          %r = "stablehlo.sort"(%x) ({{
          ^bb0(%a: tensor<f32>, %b: tensor<f32>):
            %c = stablehlo.compare NE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
            stablehlo.return %c : tensor<i1>
          }}) : ({tensor}) -> {tensor}
          return %r : {tensor}
        }}"""
    x = random(*shape)
    x[x > 1] = np.nan
    np.testing.assert_array_equal(np.sort(run(mlir, x)[0]), np.sort(x))


@pytest.mark.parametrize("k", [1, 7, 50, 200, 1001])
def test_top_k_prefers_earlier_positions(check, random, k):
    x = (2 * random(2, 3, 1001)).round() + 0.5
    x[0, 0], x[0, 1], x[0, 2, -1] = -np.inf, np.arange(1001), 99
    order = (-x).argsort(stable=True)[..., :k]
    check("chlo.top_k", [x], np.take_along_axis(x, order, -1), order.astype(np.int32), attributes=f"k = {k}")


@pytest.mark.parametrize("lengths", [(1,), (2,), (64,), (105,), (286,), (17,), (74,), (6, 5), (3, 4, 10)])
def test_fft_of_any_length(check, random, lengths):
    def attributes(kind):
        return f"fft_type = #stablehlo<fft_type {kind}>, fft_length = array<i64: {', '.join(map(str, lengths))}>"

    axes = range(1, 1 + len(lengths))
    x = random(32 if lengths[0] % 2 else 3, *lengths, dtype=np.complex128)
    half = x[..., : lengths[-1] // 2 + 1]
    check("fft", [x], np.fft.fftn(x, axes=axes), attributes=attributes("FFT"), tolerance=1e-12)
    check("fft", [x], np.fft.ifftn(x, axes=axes), attributes=attributes("IFFT"), tolerance=1e-12)
    check("fft", [half], np.fft.irfftn(half, lengths, axes), attributes=attributes("IRFFT"), tolerance=1e-12)
    real = x.real.astype(np.float32)
    check("fft", [real], np.fft.rfftn(real, axes=axes), attributes=attributes("RFFT"), tolerance=2e-5)


@pytest.mark.parametrize("side", [1, 4, 12, 30])
@pytest.mark.parametrize("lower", [True, False])
def test_cholesky_reads_one_triangle_and_marks_failure(check, random, side, lower):
    a = random(3, side, side, dtype=np.complex128)
    a = a @ a.conj().mT + np.eye(side)
    keep = np.tril if lower else np.triu
    expected = np.linalg.cholesky(a, upper=not lower)
    a[1, -1, -1], expected[1] = -1, keep(np.full((side, side), np.nan))
    check("cholesky", [keep(a)], expected, attributes=f"lower = {str(lower).lower()}", tolerance=1e-12)


@pytest.mark.parametrize("side", [3, 11, 26])
@pytest.mark.parametrize(
    ("left", "lower", "unit", "transpose"),
    [(1, 1, 0, "NO_TRANSPOSE"), (1, 1, 1, "ADJOINT"), (0, 1, 0, "TRANSPOSE"), (0, 0, 1, "NO_TRANSPOSE")],
)
def test_triangular_solve(check, random, side, left, lower, unit, transpose):
    a = random(2, side, side, dtype=np.complex128) / 4 + 2 * np.eye(side)
    x = random(2, *((side, 5) if left else (5, side)), dtype=np.complex128)
    used = np.tril(a, -unit) if lower else np.triu(a, unit)
    used = {"NO_TRANSPOSE": used, "TRANSPOSE": used.mT, "ADJOINT": used.conj().mT}[transpose] + unit * np.eye(side)
    attributes = f"""left_side = {left} : i1, lower = {lower} : i1, unit_diagonal = {unit} : i1,
                     transpose_a = #stablehlo<transpose {transpose}>"""
    check("triangular_solve", [a, used @ x if left else x @ used], x, attributes=attributes, tolerance=1e-12)


def lu_with_partial_pivoting(a):
    pivots = []
    for j in range(min(a.shape)):
        pivots.append(j + np.abs(a[j:, j]).argmax())
        a[[j, pivots[j]]] = a[[pivots[j], j]]
        a[j + 1 :, j] /= a[j, j] or 1
        a[j + 1 :, j + 1 :] -= np.outer(a[j + 1 :, j], a[j, j + 1 :])
    return np.int32(pivots) + 1


@pytest.mark.parametrize("shape", [(3, 3), (3, 5), (13, 10)])
def test_small_lu_reports_pivots_and_singular_columns(check, random, shape):
    a = random(19, *shape, dtype=np.float64)
    a[4, :, 1] = 0
    factors = a.copy()
    pivots = [lu_with_partial_pivoting(matrix) for matrix in factors]
    info = np.int32(2) * (np.arange(19) == 4)
    attributes = 'call_target_name = "lapack_dgetrf_ffi"'
    check("custom_call", [a], factors, pivots, info, attributes=attributes, tolerance=1e-12)


def test_generators_give_the_published_answers(check):
    # Random123's known answers for the digits of pi.
    state = np.uint64([0x03707344_13198A2E, 0x85A308D3_243F6A88])
    attributes = "rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>"
    bits = np.uint32([0xC4923A9C, 0x483DF7A0])
    check("rng_bit_generator", [state], state + np.uint64([0, 1]), bits, attributes=attributes)
    state = np.uint64([0x299F31D0_A4093822, 0x85A308D3_243F6A88, 0x03707344_13198A2E])
    attributes = "rng_algorithm = #stablehlo<rng_algorithm PHILOX>"
    bits = np.uint32([0xD16CFE09, 0x94FDCCEB, 0x5001E420])
    check("rng_bit_generator", [state], state + np.uint64([0, 1, 0]), bits, attributes=attributes)


def test_rng_follows_its_distribution_and_never_repeats_a_draw(run):
    mlir = """
        func.func @main(%a: tensor<f32>, %b: tensor<f32>) -> (tensor<20000xf32>, tensor<20000xf32>) {
          %shape = stablehlo.constant dense<20000> : tensor<1xi64>
          %zero = stablehlo.constant dense<0> : tensor<i32>
          %one = stablehlo.constant dense<1> : tensor<i32>
          %first = stablehlo.rng %a, %b, %shape, distribution = UNIFORM
              : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<20000xf32>
          %r:2 = stablehlo.while(%i = %zero, %sum = %first) : tensor<i32>, tensor<20000xf32>
          cond {
            %c = stablehlo.compare LE, %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
            stablehlo.return %c : tensor<i1>
          } do {
            %draw = stablehlo.rng %a, %b, %shape, distribution = NORMAL
                : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<20000xf32>
            %next = stablehlo.add %i, %one : tensor<i32>
            %more = stablehlo.add %sum, %draw : tensor<20000xf32>
            stablehlo.return %next, %more : tensor<i32>, tensor<20000xf32>
          }
          return %first, %r#1 : tensor<20000xf32>, tensor<20000xf32>
        }"""
    uniform, total = run(mlir, np.float32(1), np.float32(3))
    assert 1 <= uniform.min() < 1.01 and 2.99 < uniform.max() < 3
    assert uniform.mean() == pytest.approx(2, abs=0.02)
    assert (total - uniform).mean() == pytest.approx(2, abs=0.1)
    assert (total - uniform).std() == pytest.approx(3 * np.sqrt(2), abs=0.1)
