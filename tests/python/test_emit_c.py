"""`cairn compile --emit=c` gives C that compiles without a warning, and computes what the JIT does."""

import ctypes
import pathlib
import platform
import re
import shutil
import subprocess

import numpy as np
import pytest
from random_programs.check import first_difference
from random_programs.generate import generate
from random_programs.program import DTYPES

FLAGS = ["-std=c11", "-Wall", "-Wextra", "-Werror"]


@pytest.fixture
def build(cairn, tmp_path):
    """build(mlir, *flags) gives call(name, *arrays), which returns the function's message."""

    def build_library(mlir, *flags, compiler=("cc",), more=()):
        (tmp_path / "model.mlir").write_text(mlir)
        cairn("compile", tmp_path / "model.mlir", "--emit=c", "-o", tmp_path / "model.c", *flags)
        library = tmp_path / "model.so"
        subprocess.run(
            [*compiler, *FLAGS, "-shared", "-fPIC", tmp_path / "model.c", *more, "-lm", "-o", library], check=True
        )
        size = int(re.search(r"WORKSPACE_BYTES (\d+)", (tmp_path / "model.h").read_text())[1])

        def call(name, *arguments):
            function = getattr(ctypes.CDLL(library), name)
            function.restype = ctypes.c_char_p
            memory = np.full(size + 2, 0xFF, np.uint8)
            pointers = [
                ctypes.c_void_p(x.ctypes.data) if isinstance(x, np.ndarray) else x for x in (memory[1:], *arguments)
            ]
            message = function(*pointers)
            assert memory[0] == memory[-1] == 0xFF
            return message

        return call

    return build_library


@pytest.mark.parametrize(
    ("first_seed", "compiler", "flags"),
    [
        (0, ["gcc", "-O2", "-march=native"], []),
        (6, ["clang", "-O2", "-march=native"], []),
        (12, ["cc", "-pedantic"], ["--target=scalar"]),
    ],
)
def test_random_programs(build, tmp_path, first_seed, compiler, flags):
    programs = {f"seed{seed}": generate(seed) for seed in range(first_seed, first_seed + 6)}
    parts = {name: program.extract(program.results) for name, program in programs.items()}
    call = build(
        "\n".join(text.replace("@main", f"@{name}") for name, (text, _) in parts.items()),
        *flags,
        compiler=[*compiler, "-Wno-overlength-strings"],
    )
    for name, program in programs.items():
        inputs = [np.array(program.inputs[value].astype(DTYPES[value.dtype]), order="C") for value in parts[name][1]]
        results = [np.zeros(value.shape, DTYPES[value.dtype]) for value in program.results]
        assert call(f"model_{name}", *inputs, *results) is None
        arrays = program.evaluate()
        assert first_difference(program.results, results, [arrays[value.name] for value in program.results]) is None
    source = (tmp_path / "model.c").read_text()
    assert "alloc" not in source
    assert ("vector_size" in source) == (not flags)


ROUNDINGS = """func.func @main(%x: tensor<19xf32>) -> (tensor<19xf32>, tensor<19xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<19xf32>
  %positive = stablehlo.maximum %x, %zero : tensor<19xf32>
  %root = stablehlo.sqrt %positive : tensor<19xf32>
  %whole = stablehlo.floor %root : tensor<19xf32>
  return %positive, %whole : tensor<19xf32>, tensor<19xf32>
}"""


def test_clang_keeps_the_sign_of_zero(build):
    x = np.resize(np.array([-0.0, 0.0, np.nan, -1, 5], np.float32), 19)
    positive, whole = np.ones((2, 19), np.float32)
    build(ROUNDINGS, compiler=["clang", "-O2", "-march=native"])("model_main", x, positive, whole)
    np.testing.assert_array_equal(whole, np.resize([0, 0, np.nan, 0, 2], 19))
    assert not np.signbit(positive[positive == 0]).any()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs the compilers of an x86-64 machine")
@pytest.mark.parametrize(
    ("target", "compiler", "intrinsic"),
    [
        ("x86-64-v4", ["gcc", "-march=x86-64-v4"], "_mm512_roundscale_ps"),
        ("aarch64", ["aarch64-linux-gnu-gcc"], "vrndmq_f32"),
    ],
)
def test_other_targets_compile_with_their_intrinsics(build, tmp_path, target, compiler, intrinsic):
    build(ROUNDINGS, f"--target={target}", compiler=compiler)
    assert intrinsic in (tmp_path / "model.c").read_text()


def test_names_and_strings_stay_text(build, tmp_path):
    nasty = r"a\"); */ \\\0A#error ??/\0A\00\FF%n{}"
    (tmp_path / "calls.c").write_text(
        '#include "model.h"\n'
        'const char *model_custom_a_error_n(const float *x, float *y) { *y = -*x; return *x > 1 ? "large" : 0; }\n'
    )
    call = build(
        f"""func.func @"{nasty}"(%x: tensor<f32>) -> tensor<f32> {{
          %y = stablehlo.custom_call @"{nasty}"(%x) {{backend_config = "{nasty}"}} : (tensor<f32>) -> tensor<f32>
          return %y : tensor<f32>
        }}
        func.func @"a error n"(%holds: i1) {{
          cf.assert %holds, "{nasty.replace(chr(92) + "00", "")}"
          return
        }}""",
        more=[tmp_path / "calls.c"],
    )
    y = np.zeros((), np.float32)
    assert (call("model_a_error_n", np.array(0.5, np.float32), y), y) == (None, -0.5)
    assert call("model_a_error_n", np.array(2, np.float32), y) == b"large"
    assert call("model_a_error_n_1", ctypes.c_bool(True)) is None
    assert call("model_a_error_n_1", ctypes.c_bool(False)) == b'a"); */ \\\n#error ??/\n\xff%n{}'


@pytest.mark.parametrize(
    ("stem", "prefix"), [("2 fast*", "model_2_fast"), ("cn", "model_cn"), ("my-net.v2", "my_net_v2")]
)
def test_names_follow_the_file(cairn, tmp_path, stem, prefix):
    cairn("compile", "-", "--emit=c", "-o", tmp_path / f"{stem}.c", input="func.func @main() { return }")
    assert f"const char *{prefix}_main(" in (tmp_path / f"{stem}.h").read_text()


@pytest.mark.parametrize(("count", "has_file"), [(3000, False), (1_100_001, True)])
def test_weights(build, tmp_path, count, has_file):
    weights = np.random.default_rng(0).integers(0, 2**32, (2, count), np.uint32)
    type_ = f"tensor<{count}xui32>"
    call = build(f"""func.func @main(%x: {type_}) -> {type_} {{
      %a = stablehlo.constant dense<"0x{weights[0].tobytes().hex()}"> : {type_}
      %b = stablehlo.constant dense<"0x{weights[1].tobytes().hex()}"> : {type_}
      %y = stablehlo.multiply %x, %a : {type_}
      %z = stablehlo.add %y, %b : {type_}
      return %z : {type_}
    }}""")
    x, y = np.arange(count, dtype=np.uint32), np.zeros(count, np.uint32)
    assert call("model_main", x, y) is None
    np.testing.assert_array_equal(y, x * weights[0] + weights[1])
    assert (tmp_path / "model.c.weights").exists() == has_file
    assert (tmp_path / "model.c").stat().st_size < 100_000


def test_a_donated_argument_is_kept_unless_it_is_the_result(build):
    call = build("""func.func @main(%x: tensor<40xi32> {tf.aliasing_output = 0 : i32}) -> tensor<40xi32> {
      %y = stablehlo.add %x, %x : tensor<40xi32>
      return %y : tensor<40xi32>
    }""")
    x, y = np.arange(40, dtype=np.int32), np.zeros(40, np.int32)
    call("model_main", x, y)
    call("model_main", y, y)
    assert (x.tolist(), y.tolist()) == (list(range(40)), list(range(0, 160, 4)))


def test_a_failure_leaves_recursive_calls(build):
    call = build((pathlib.Path(__file__).parents[1] / "lit/run/failures.mlir").read_text(), "--entry=fibonacci")
    result = np.zeros((), np.int32)
    assert (call("model_fibonacci", ctypes.c_int(20), result), result) == (None, 6765)
    assert call("model_fibonacci", ctypes.c_int(-1), result)


CHECKS = [
    ("expect_eq", "i4", "-3", "-3", "5"),
    ("expect_eq", "f8E4M3FNUZ", "0.0", "0.0", "0x80"),
    ("expect_eq", "complex<f32>", "(0.0, 1.0)", "(-0.0, 1.0)", "(0.0, 2.0)"),
    ("expect_almost_eq", "f64", "1.0", "1.0009", "1.0011"),
    ("expect_almost_eq", "f16", "0x7C00", "0x7C00", "0x7E00"),
    ("expect_close", "bf16", "0x0001", "0x8002", "0x8003"),
    ("expect_close", "f32", "0x7FC00000", "0xFFC00001", "0x7F800000"),
]


def test_checks_pass_and_fail(build):
    functions = [
        f"""func.func @{name}{i}() {{
          %a = stablehlo.constant dense<{actual}> : tensor<2x{element}>
          %b = stablehlo.constant dense<[{actual}, {expected}]> : tensor<2x{element}>
          stablehlo.custom_call @check.{check}(%a, %b) {{has_side_effect = true}}
            : (tensor<2x{element}>, tensor<2x{element}>) -> ()
          return
        }}"""
        for i, (check, element, actual, *others) in enumerate(CHECKS)
        for name, expected in zip(["near", "far"], others, strict=True)
    ]
    call = build("\n".join(functions))
    for i, (check, *_) in enumerate(CHECKS):
        assert call(f"model_near{i}") is None
        assert re.search(rf"model.mlir:\d+: check.{check} failed", call(f"model_far{i}").decode())


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_factorizations_call_lapack(build, run_with, dtype):
    jax = pytest.importorskip("jax")
    linalg = jax.lax.linalg

    def factor(x):
        square = x @ x.conj().mT + 30 * np.eye(30, dtype=dtype)
        factors = [linalg.triangular_solve(linalg.cholesky(square), x, left_side=True, lower=True), *linalg.lu(x)]
        return [*factors, *linalg.qr(x), *linalg.eigh(square), *linalg.svd(x), *linalg.eig(x[..., :30])]

    x = np.random.default_rng(0).normal(size=(3, 30, 40, 2)).view(np.complex128)[..., 0]
    x = np.ascontiguousarray(x.real if dtype == np.float32 else x, dtype)
    x[2, 1, 1] = np.nan
    with jax.enable_x64():
        mlir = jax.jit(factor).trace(jax.ShapeDtypeStruct(x.shape, dtype)).lower(lowering_platforms=("cpu",)).as_text()
    expected = run_with([], mlir, x)
    results = [np.zeros_like(array) for array in expected]
    assert build(mlir, "-O0", more=["-l:liblapack.so.3"])("model_main", x, *results) is None
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result[:2], wanted[:2], rtol=1e-3, atol=1e-3)
        np.testing.assert_array_equal(np.isnan(result[2]), np.isnan(wanted[2]))


@pytest.mark.parametrize(
    ("flags", "body", "message"),
    [
        (["--emit=c", "-o", "model.h"], "", "must end in .c"),
        (["--target=scalar", "-o", "model.cairn"], "", "the target 'scalar' is only for C source"),
        (["--emit=c", "-o", "model.c"], "%x: memref<?xf32>", "has dynamic shapes"),
    ],
)
def test_refusals(cairn, tmp_path, flags, body, message):
    assert (
        message
        in cairn("compile", "-", *flags, input=f"func.func @main({body}) {{ return }}", status=1, cwd=tmp_path).stderr
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("mlir-translate-22"), reason="needs mlir-translate-22")
def test_mlir_translates_the_ops_to_cpp_that_runs(cairn_opt, tmp_path):
    source = (pathlib.Path(__file__).parents[1] / "lit/emitc/functions.mlir").read_text()
    converted = cairn_opt(source, "--convert-host-to-emitc").stdout
    assert cairn_opt(subprocess.check_output(["mlir-opt-22"], input=converted, text=True)).stdout == converted
    text = subprocess.check_output(["mlir-translate-22", "--mlir-to-cpp"], input=converted, text=True)
    main = "int main() { float x[8] = {}; alloc_of_index(2); return caller(3, x) == 3 && sum(1) == 2.5f ? 0 : 1; }"
    subprocess.run(
        ["clang++", "-xc++", "-", "-o", tmp_path / "main"],
        input=f"#include <tuple>\n{text}{main}",
        text=True,
        check=True,
    )
    subprocess.run([tmp_path / "main"], check=True)
