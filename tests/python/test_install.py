"""The installed package, used from outside the checkout."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest
from machine import BUILD

EXAMPLES = pathlib.Path(__file__).resolve().parents[2] / "examples"
# It has the classifier's signature, and ranks the three colours by their share of the picture.
COLOURS = """
func.func @main(%picture: tensor<224x224x3xui8>) -> (tensor<3xf32>, tensor<3xi32>) {
  %x = stablehlo.convert %picture : (tensor<224x224x3xui8>) -> tensor<224x224x3xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0, 1]
    : (tensor<224x224x3xf32>, tensor<f32>) -> tensor<3xf32>
  %most = stablehlo.constant dense<12794880.0> : tensor<3xf32>
  %shares = stablehlo.divide %sums, %most : tensor<3xf32>
  %top:2 = chlo.top_k(%shares, k = 3) : tensor<3xf32> -> (tensor<3xf32>, tensor<3xi32>)
  return %top#0, %top#1 : tensor<3xf32>, tensor<3xi32>
}"""


def output_of(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


@pytest.fixture(scope="module")
def prefix(tools, tmp_path_factory):
    if b"__asan_init" in (tools / "cairn").read_bytes():
        pytest.skip("an instrumented library does not link into a plain program")
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", tools.parent, "--prefix", folder / "first", "--strip")
    return (folder / "first").rename(folder / "moved")  # Nothing installed may hold its own path.


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libcairn.so")).parent


@pytest.fixture
def flags_for(libraries):
    environment = os.environ | {"PKG_CONFIG_PATH": str(libraries / "pkgconfig")}
    return lambda *words: output_of("pkg-config", "--cflags", "--libs", *words, env=environment).split()


def assert_classifies(program, prefix, folder):
    output_of(prefix / "bin" / "cairn", "compile", "-", "-o", folder / "colours.cairn", input=COLOURS)
    (folder / "labels.txt").write_text("red\ngreen\nblue\n")
    row = bytes([255, 0, 0] * 50 + [51, 255, 102] * 300 + [255, 0, 0] * 50)  # The red lies outside the square.
    (folder / "picture.ppm").write_bytes(b"P6 400 300 255\n" + row * 300)
    output = output_of(program, "colours.cairn", "labels.txt", "picture.ppm", cwd=folder)
    assert output.split() == ["100.0%", "green", "40.0%", "blue", "20.0%", "red"]


def test_the_classifier_builds_by_cmake(prefix, tmp_path):
    source = shutil.copytree(EXAMPLES / "classify", tmp_path / "source")
    output_of("cmake", "-S", source, "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    assert_classifies(tmp_path / "classify", prefix, tmp_path)


def test_the_classifier_builds_by_pkg_config(prefix, libraries, flags_for, tmp_path):
    source = shutil.copy(EXAMPLES / "classify" / "classify.c", tmp_path)
    flags = ["-std=c11", "-Wall", "-Werror", *flags_for("cairn_runtime", "stb"), f"-Wl,-rpath,{libraries}"]
    output_of("cc", source, "-o", tmp_path / "classify", *flags)
    assert_classifies(tmp_path / "classify", prefix, tmp_path)


def test_the_compiler_links_statically(flags_for, tmp_path):
    flags = ["-l:libcairn.a" if flag == "-lcairn" else flag for flag in flags_for("--static", "cairn")]
    output_of("cc", EXAMPLES / "custom_call.c", "-o", tmp_path / "custom_call", *flags)
    assert output_of(tmp_path / "custom_call") == "2 6 12 4\n"


@pytest.mark.parametrize("name", ["libcairn_runtime.so", "libcairn_runtime.a", "libcairn.so", "libcairn.a"])
def test_only_the_api_is_exported(libraries, name):
    table = "--dynamic" if name.endswith(".so") else "--extern-only"
    names = output_of("nm", table, "--defined-only", "--just-symbols", libraries / name).split()
    assert [each for each in names if not each.startswith("cairn_")] == []
    assert "cairn_program_load" in names and ("cairn_compile" in names) == ("runtime" not in name)


def test_the_libraries_are_small(libraries):
    assert (libraries / "libcairn_runtime.so").stat().st_size < 300_000
    assert (libraries / "libcairn.so").stat().st_size < 8_000_000
    needed = [
        line.split()[1]
        for line in output_of("objdump", "-p", libraries / "libcairn_runtime.so").splitlines()
        if "NEEDED" in line
    ]
    assert needed and all(name.startswith(("libc.", "libm.", "libdl.", "libpthread.", "ld-linux")) for name in needed)


def test_sources_compile_without_each_library():
    """The GPU tests' build takes these branches on a machine with no network."""
    root = pathlib.Path(__file__).parents[2]
    for source in [*root.glob("src/**/*.c"), *root.glob("tools/**/*.c")]:
        if flags := [f"-D{name}" for name in set(re.findall(r"CN_WITHOUT_\w+", source.read_text()))]:
            flags += ["-D_GNU_SOURCE", f"-I{root}/include", f"-I{root}/src", f"-I{BUILD}/generated"]
            subprocess.run(["cc", "-fsyntax-only", "-Wall", "-Werror", *flags, source], check=True)
