"""The commands of `cairn`: options, exit statuses and messages."""

import json
import os
import pathlib
import platform
import re
import resource
import signal
import subprocess

import numpy as np
import pytest

EXAMPLES = pathlib.Path(__file__).resolve().parents[2] / "examples"
SQUARE = """\
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = stablehlo.multiply %x, %x : tensor<2xf32>
  return %y : tensor<2xf32>
}
"""


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = pathlib.Path("model.mlir")
    path.write_text(SQUARE)
    return path


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "a command is needed"),
        ("walk m", "unknown command 'walk'"),
        ("inpsect m", "unknown command 'inpsect'; did you mean 'inspect'?"),
        ("run m --check_nan", "did you mean '--check-nans'?"),
        ("run m -thread=2", "did you mean '--threads'?"),
        ("inspect m -O0", "'cairn inspect' does not take -O0"),
        ("bench m --json=3", "--json takes no value"),
        ("run", "needs a file"),
        ("run m x.npy", "if 'x.npy' is an input, put --input before it"),
        ("run - --input -", "standard input can serve only one file"),
        ("run - --expect -", "standard input can serve only one file"),
        ("run - --schedule -", "standard input can serve only one file"),
        ("run m -o -", "to write to standard output, name /dev/stdout"),
        ("run m --fast", "unknown option '--fast'\n"),
        ("run m --input", "--input needs a value"),
        ("run m --threads 0", "--threads takes a number from 1 to"),
        ("run m -O3", "the only -O option is -O0"),
        ("bench m --output x.npz", "'cairn bench' does not take --output"),
    ],
)
def test_wrong_usage(cairn, arguments, cause):
    assert cause in cairn(*arguments.split(), status=2).stderr


def test_help_and_version(cairn):
    assert cairn("run", "--help").stdout.startswith("usage: cairn run MODEL")
    assert cairn("help", "bench").stdout == cairn("bench", "-h").stdout
    assert "--json" in cairn("help", "bench").stdout and "--json" not in cairn("help", "run").stdout
    assert cairn("--version").stdout.startswith("cairn 0.")


@pytest.mark.parametrize(
    ("body", "column", "cause"),
    [
        ("%y = stablehlo.multiply %x %x : tensor<2xf32>", 30, "expected ','"),
        ("%y = stablehlo.multiply %x, %x : tensor<3xf32>", 27, "tensor<3xf32>"),
        ("%y = stablehlo.square %x : tensor<2xf32>", 8, "stablehlo.square"),
        ("%y = stablehlo.custom_call @mine(%x) : (tensor<2xf32>) -> tensor<2xf32>", 8, "custom call target 'mine'"),
    ],
)
def test_bad_program_gets_one_located_message(cairn, model, body, column, cause):
    lines = SQUARE.splitlines()
    model.write_text("\n".join([lines[0], "  " + body, *lines[2:]]))
    process = cairn("run", model, "--input", "2xf32=1", "--output", "out.npz", status=1)
    message, quote, caret, *note = process.stderr.splitlines()
    first_use = lines[0].index("%x") + 1
    prior_use = [f"model.mlir:1:{first_use}: note: prior use here", lines[0], "^".rjust(first_use)]
    assert note == (prior_use if "tensor<3xf32>" in body else [])
    assert message.startswith(f"model.mlir:2:{column}: error: ") and cause in message
    assert (quote, caret) == ("  " + body, "^".rjust(column))
    assert os.listdir() == ["model.mlir"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.mlir", "cannot read 'absent.mlir': No such file or directory"),
        (".", "cannot read '.': Is a directory"),
        ("model.mlir --input absent.npy", "cannot read 'absent.npy': No such file or directory"),
        ("model.mlir --input runs/rate=2/x.npy", "cannot read 'runs/rate=2/x.npy': No such file or directory"),
        ("model.mlir --input 2xf32=1 --output absent/y.npz", "cannot write 'absent/y.npz': No such file or directory"),
        ("model.mlir --entry other", "the program has no public function 'other'; it has 'main'"),
        ("model.mlir --target arm", "unknown target 'arm'; the targets are x86-64-v3, x86-64-v4 and aarch64"),
    ],
)
def test_missing_things(cairn, model, arguments, message):
    assert cairn("run", *arguments.split(), status=1).stderr == f"error: {message}\n"


def test_failed_write_keeps_the_old_output(cairn, model):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    pathlib.Path("out.npz").write_text("old")
    process = cairn("run", model, "--input", "2xf32=1", "--output", "out.npz", status=1, preexec_fn=limit_file_size)
    assert process.stderr == "error: cannot write 'out.npz': File too large\n"
    assert pathlib.Path("out.npz").read_text() == "old"
    assert sorted(os.listdir()) == ["model.mlir", "out.npz"]


@pytest.mark.parametrize("option", ["--output", "--trace"])
def test_a_run_does_not_write_over_its_model(cairn, model, option):
    assert "would replace the model" in cairn("run", model, "--input", "2xf32=1", option, model, status=1).stderr
    assert model.read_text() == SQUARE


def test_program_without_results_saves_an_empty_archive(run):
    assert run("func.func @main() { return }") == []


def test_entry_points(cairn, model):
    doubling = SQUARE.replace("@main", "@double").replace("multiply", "add")
    model.write_text(doubling + SQUARE)
    assert cairn("run", model, "--input", "2xf32=3,4").stdout == "2xf32=9,16\n"
    assert cairn("run", model, "--input", "2xf32=3,4", "--entry", "double").stdout == "2xf32=6,8\n"
    model.write_text(doubling)
    assert cairn("run", model, "--input", "2xf32=3,4").stdout == "2xf32=6,8\n"


def test_scalar_arguments_and_results(run):
    program = """func.func @main(%a: i32, %x: f64) -> (f64, i32) {
      %y = arith.mulf %x, %x : f64
      return %y, %a : f64, i32
    }"""
    assert run(program, np.int32(-5), np.float64(1.5)) == [2.25, -5]


def test_bench(cairn, model):
    assert [line.split()[0] for line in cairn("bench", model).stdout.splitlines()] == [
        "compile_ms",
        "run_ms",
        "peak_mb",
    ]
    figures = json.loads(cairn("bench", model, "--json", "--timing", "--threads", 3).stdout)
    assert figures["threads"] == 3 and figures["run_ms"] > 0 and figures["peak_mb"] > 0
    assert figures["stages"][0]["name"] == "parse"
    assert sum(stage["ms"] for stage in figures["stages"]) <= figures["compile_ms"] + 0.01


def test_thread_count_from_the_environment(cairn, model):
    assert json.loads(cairn("bench", model, "--json", env={"CAIRN_NUM_THREADS": "5"}).stdout)["threads"] == 5
    assert "CAIRN_NUM_THREADS is 'many'" in cairn("bench", model, env={"CAIRN_NUM_THREADS": "many"}, status=1).stderr


def test_perf_map(tools, model):
    process = subprocess.Popen([tools / "cairn", "run", model, "--input", "2xf32=1", "--perf-map"])
    assert process.wait() == 0
    path = pathlib.Path(f"/tmp/perf-{process.pid}.map")
    rows = [line.split() for line in path.read_text().splitlines()]
    path.unlink()
    assert any(name == "main" and int(address, 16) and int(size, 16) for address, size, name in rows)


@pytest.mark.parametrize(
    ("cpu", "flags", "output"),
    [
        ("Nehalem", [], "error: this CPU lacks AVX2, which code for x86-64-v3 needs"),
        ("Haswell", ["--target=x86-64-v4"], "error: this CPU lacks AVX-512 F, which code for x86-64-v4 needs"),
        ("Haswell", [], "2xf32=9,16"),
    ],
)
@pytest.mark.skipif(platform.machine() != "x86_64", reason="runs the command as an x86-64 program")
def test_older_cpus(tools, model, cpu, flags, output):
    if b"__asan_init" in (tools / "cairn").read_bytes():
        pytest.skip("qemu cannot map AddressSanitizer's shadow memory")
    command = ["qemu-x86_64", "-cpu", cpu, tools / "cairn", "run", model, "--input", "2xf32=3,4", *flags]
    process = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert (process.stdout.splitlines()[-1], process.returncode) == (output, output.startswith("error"))


def test_demo_learns_the_sine(run):
    angles = np.float32([0, 0.5236, 1.5708, -0.7854])
    [sines] = run((EXAMPLES / "learn_sine.mlir").read_text(), angles)
    np.testing.assert_allclose(sines, np.sin(angles), atol=0.025)


def check_program(check, element, actual, expected):
    tensor = f"tensor<{element}>"
    if check.startswith("@"):
        result = "tensor<i1>" if check == "@check.eq" else "()"
        line = f"stablehlo.custom_call {check}(%a, %b) {{has_side_effect = true}} : ({tensor}, {tensor}) -> {result}"
    else:
        name, _, attributes = check.partition(" ")
        line = f'"check.{name}"(%a, %b) {attributes} : ({tensor}, {tensor}) -> ()'
    return f"""func.func @test() {{
  %a = stablehlo.constant dense<{actual}> : {tensor}
  %b = stablehlo.constant dense<{expected}> : {tensor}
  {line}
  return
}}
"""


@pytest.mark.parametrize(
    ("check", "element", "expected", "passing", "failing"),
    [
        ("expect_eq", "i64", 2**60, 2**60, 2**60 + 1),
        ("expect_eq", "f32", "0.0", "-0.0", "1.0e-45"),
        ("expect_eq", "complex<f32>", "(1.0, 2.0)", "(1.0, 2.0)", "(1.0, 3.0)"),
        ("expect_almost_eq", "f64", "5.0", "5.00009", "5.00011"),
        ("expect_almost_eq {tolerance = 0.5}", "f32", "5.0", "5.5", "5.6"),
        ("expect_almost_eq", "f32", "0x7FC00000", "0xFFC00001", "0x7F800000"),
        ("expect_close {max_ulp_difference = 2 : ui64}", "f16", "0x0001", "0x8001", "0x8002"),
        ("expect_close {max_ulp_difference = 2 : ui64}", "f16", "0x7C00", "0x7C00", "0x7BFF"),
        ("expect_close {max_ulp_difference = 2 : ui64, min_ulp_difference = 1 : ui64}", "f16", "1.0", "0x3C01", "1.0"),
        ("@check.expect_close", "f32", "1.0", "0x3F800003", "0x3F800004"),
        ("@check.expect_almost_eq", "f32", "1.0", "1.0009", "1.0011"),
        ("@check.eq", "f32", "1.0", "1.00009", "1.00011"),
    ],
)
def test_check_tolerances(cairn, model, check, element, expected, passing, failing):
    model.write_text("// -----\n".join(check_program(check, element, x, expected) for x in (passing, failing, passing)))
    process = cairn("check", model, status=1)
    assert process.stdout == "2 passed, 1 failed\n"
    assert process.stderr.startswith("model.mlir:11:3: error: check.")


def test_check_runs_every_test_and_needs_one(cairn, model):
    assert "'main' takes 1 input" in cairn("check", model, status=1).stderr
    model.write_text("// Nothing.\n")
    assert "has no public function" in cairn("check", model, status=1).stderr
    model.write_text(
        check_program("expect_eq", "i8", 1, 1) + check_program("expect_eq", "i8", 1, 2).replace("@test", "@b")
    )
    process = cairn("check", model, model, status=1)
    assert process.stdout == "2 passed, 2 failed\n"
    assert "check.expect_eq failed: element [] is 1, but 2 is expected" in process.stderr


def test_each_entry_has_its_own_working_memory(cairn):
    source = "".join(
        f"""func.func @{name}(%x: T) -> T {{
          %square = stablehlo.dot %x, %x : (T, T) -> T
          %fourth = stablehlo.dot %square, %square : (T, T) -> T
          return %fourth : T
        }}""".replace("T", f"tensor<{size}x{size}xf32>")
        for name, size in [("large", 128), ("small", 32)]
    )
    sizes = re.findall(r"working memory: (\d+) bytes", cairn("inspect", "-", input=source).stdout)
    assert [int(size) for size in sizes] == [4 * 128 * 128, 4 * 32 * 32]


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("train.py", b"import jax", "JAX_PLATFORMS=cairn"),
        ("x.npy", b"\x93NUMPY", "put --input before it"),
        ("model.txt", b"HloModule jit_f", "export StableHLO"),
        ("model.mlir", SQUARE.replace("multiply", "mulitply").encode(), "did you mean 'multiply'?"),
    ],
)
def test_what_is_no_model_gets_advice(cairn, tmp_path, name, contents, words):
    (tmp_path / name).write_bytes(contents)
    assert words in cairn("run", tmp_path / name, status=1).stderr


def test_the_name_of_the_output_chooses_its_form(cairn, model):
    cairn("compile", model, "-o", "model.c")
    assert "model_main(" in pathlib.Path("model.h").read_text()
    cairn("compile", model, "-o", "model.c", "--emit=exe")
    assert cairn("inspect", "model.c").stdout.startswith("saved by")
