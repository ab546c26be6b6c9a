"""The stand-in for libcuda, held to NumPy on kernels that nvcc compiles, and to the rules that it must enforce."""

import ctypes
import pathlib
import shutil
import subprocess

import numpy as np
import pytest
from machine import STAND_IN

COUNT = 256
RANDOM = np.random.default_rng(0)


def launch(ptx, name, grid, block, *arrays):
    """Runs a kernel on the arrays, in place, and gives the driver's result."""
    cuda = ctypes.CDLL(str(STAND_IN / "libcuda.so.1"))
    context, module, kernel, stream = (ctypes.c_void_p() for _ in range(4))
    addresses = [ctypes.c_void_p(array.ctypes.data) for array in arrays]
    arguments = (ctypes.c_void_p * len(arrays))(*map(ctypes.addressof, addresses))
    assert not any(
        [
            cuda.cuInit(0),
            cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0),
            cuda.cuCtxPushCurrent_v2(context),
            cuda.cuStreamCreate(ctypes.byref(stream), 0),
            *(
                cuda.cuMemHostRegister_v2(x, ctypes.c_size_t(y.nbytes), 0)
                for x, y in zip(addresses, arrays, strict=True)
            ),
        ]
    )
    log = ctypes.create_string_buffer(256)
    options, values = (ctypes.c_uint * 2)(5, 6), (ctypes.c_void_p * 2)(ctypes.addressof(log), len(log))
    assert not cuda.cuModuleLoadDataEx(ctypes.byref(module), ptx.encode(), 2, options, values), log.value
    assert not cuda.cuModuleGetFunction(ctypes.byref(kernel), module, name.encode())
    result = cuda.cuLaunchKernel(kernel, *grid, *block, 0, stream, arguments, None) or cuda.cuStreamSynchronize(stream)
    for address in addresses:
        cuda.cuMemHostUnregister(address)
    cuda.cuModuleUnload(module)
    cuda.cuStreamDestroy_v2(stream)
    cuda.cuCtxPopCurrent_v2(ctypes.byref(context))
    cuda.cuDevicePrimaryCtxRelease_v2(0)
    return result


@pytest.fixture(scope="module")
def compiled():
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    source = pathlib.Path(__file__).parents[1] / "stand_in" / "kernels.cu"
    return subprocess.check_output(["nvcc", "--ptx", "-arch=sm_80", "--fmad=false", source, "-o", "-"], text=True)


def rows_of(ptx, name, a, b, count):
    results = np.zeros((count, COUNT), a.dtype)
    assert launch(ptx, name, (4, 1, 1), (COUNT // 4, 1, 1), a, b, results) == 0
    return results


@pytest.mark.parametrize("name", ["int32", "uint32", "int64", "uint64"])
def test_integers(compiled, name):
    limits = np.iinfo(name)
    a, b = (RANDOM.integers(limits.min, limits.max, COUNT, name) >> RANDOM.integers(0, 31, COUNT, name) for _ in "ab")

    def quotient(x, y):
        return (x - np.fmod(x, y)) // y

    expected = [a + b, a - b, a * b, quotient(a, b | 2), np.fmod(a, b | 2), np.minimum(a, b), np.maximum(a, b), a & ~b]
    expected += [a ^ b, a << (b & 31), a >> (b & 31), quotient(a, 7), a < b, np.where(a >= b, -a, b), a >> 5 & 127]
    expected += [a.astype(np.int8), b.astype(np.uint16), np.bitwise_count(a.astype(np.uint64))]
    expected += [np.array([32 - int(x).bit_length() for x in a.astype(np.uint32)])]
    np.testing.assert_array_equal(rows_of(compiled, name, a, b, len(expected)), [x.astype(name) for x in expected])


@pytest.mark.parametrize("name", ["float32", "float64"])
def test_floats(compiled, name):
    edges = np.array([0, -0.0, 0.5, -2.5, np.inf, -np.inf, np.nan, np.finfo(name).smallest_subnormal])
    a, b = (np.append(x, RANDOM.normal(0, 9, COUNT - x.size)).astype(name) for x in np.meshgrid(edges, edges))
    with np.errstate(all="ignore"):
        expected = [a + b, a - b, a * b, a / b, 1 / a, np.sqrt(a), abs(a), np.fmin(a, b), np.fmax(a, b)]
        expected += [np.copysign(a, b), np.floor(a), np.ceil(a), np.trunc(a), np.rint(a), a < b, ~(a >= b), a != b]
    expected += [a.astype(np.float32)]
    np.testing.assert_array_equal(rows_of(compiled, name, a, b, len(expected)), expected)


def test_exponential(compiled):
    a = np.linspace(-760, 709, COUNT)
    np.testing.assert_array_max_ulp(rows_of(compiled, "exponential", a, a.copy(), 1)[0], np.exp(a), 2)


def test_lanes_that_part(compiled):
    def steps(n):
        return 0 if n <= 1 else 1 + steps(3 * n + 1 if n % 2 else n // 2)

    a = np.arange(COUNT, dtype=np.uint32)
    assert list(rows_of(compiled, "collatz", a, a.copy(), 1)[0]) == [steps(n) for n in range(COUNT)]


def test_warps_and_local_memory(compiled):
    a, b = (RANDOM.integers(-20, 20, COUNT, np.int32) for _ in "ab")
    i = np.arange(COUNT)
    expected = [a[i ^ 5], a[np.where(i % 8 >= 3, i - 3, i)], a[np.where(i % 16 < 13, i + 3, i)], a[i & ~7 | b & 7]]
    expected += [np.packbits(a < b, bitorder="little").view(np.int32).repeat(32)]
    expected += [(a == b).reshape(-1, 32).any(1).repeat(32)]
    np.testing.assert_array_equal(rows_of(compiled, "warps", a, b, len(expected)), expected)
    np.testing.assert_array_equal(rows_of(compiled, "table", a, b, 1)[0], a ** (b & 15))


def test_tiles_in_shared_memory(compiled):
    a, b, results = (RANDOM.integers(-9, 9, (32, 32)).astype(np.float32) for _ in range(3))
    assert launch(compiled, "product", (1, 4, 1), (8, 8, 1), a, b, results) == 0
    np.testing.assert_array_equal(results, a @ b)


def run_body(body, array):
    """Each of 2 x 64 threads has the array's address in %d0, its number in %r0, and a shared word's address in %r1."""
    ptx = f""".version 8.0 .target sm_80 .address_size 64
      .visible .entry body(.param .u64 array) {{
        .reg .b64 %d<3>; .reg .b32 %r<4>; .reg .b16 %h; .reg .pred %p; .shared .align 4 .b8 words[256];
        ld.param.u64 %d0, [array]; mov.u32 %r0, %tid.x; mov.u32 %r1, words; mad.lo.u32 %r1, %r0, 4, %r1;
        {body}
      }}"""
    return launch(ptx, "body", (2, 1, 1), (64, 1, 1), array)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("cvt.rzi.s32.f32 %r2, 0fFF800000;", 0x80000000),
        ("cvt.rzi.u32.f32 %r2, 0f7FC00000;", 0),
        ("cvt.rzi.s32.f64 %r2, 0d7FF8000000000000;", 0x80000000),
        ("cvt.rn.f32.u64 %r2, 0x8000008000000001;", 0x5F000001),
        ("cvt.rn.f16.f32 %h, 0f477FF000; cvt.u32.u16 %r2, %h;", 0x7C00),
        ("add.rn.f32 %r2, 0fFFC00001, 0f00000000;", 0x7FFFFFFF),
        ("add.rm.f32 %r2, 0fBF800000, 0f80000001;", 0xBF800001),
        ("min.f32 %r2, 0f00000000, 0f80000000;", 0x80000000),
        ("shl.b32 %r2, 1, 32;", 0),
        ("shr.s32 %r2, -2, 200;", 0xFFFFFFFF),
        ("bfe.s32 %r2, 0x80, 4, 4;", 0xFFFFFFF8),
    ],
)
def test_edges_that_the_isa_states(body, expected):
    result = np.ones(1, np.uint32)
    assert run_body(f"{body} st.global.u32 [%d0], %r2;", result) == 0
    assert result[0] == expected


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("ld.global.u32 %r2, [%d0+16];", "out of bounds"),
        ("ld.shared.u32 %r2, [%r1+4];", "out of bounds"),
        ("ld.global.v2.u32 {%r2, %r3}, [%d0+4];", "misaligned"),
        ("add.u32 %r2, %r3, 1; st.global.u32 [%d0], %r2;", "never written"),
        ("st.shared.u32 [%r1], %r0; ld.shared.u32 %r2, [words+8];", "a race"),
        ("mov.u32 %r2, %ctaid.x; st.global.u32 [%d0], %r2;", "a race"),
        ("ld.global.nc.u32 %r2, [%d0]; st.global.u32 [%d0], 5;", ".nc"),
        ("setp.lt.u32 %p, %r0, 7; @%p shfl.sync.bfly.b32 %r2, %r0, 1, 31, -1;", "members of the warp"),
        ("setp.lt.u32 %p, %r0, 7; @%p bra other; bar.sync 0; ret; other: bar.sync 0;", "another barrier"),
    ],
)
def test_faults(body, problem, capfd):
    assert run_body(body, np.ones(4, np.uint32)) == 719
    assert problem in capfd.readouterr().err
