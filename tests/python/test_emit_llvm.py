"""LLVM IR from `cairn compile --emit=llvm`, once clang has compiled it, computes what its source says."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest
from random_programs.check import DTYPES, first_difference
from random_programs.generate import generate

pytestmark = pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")


@pytest.fixture
def library(cairn, tmp_path):
    def build(source, *flags):
        (tmp_path / "model.mlir").write_text(source)
        cairn("compile", tmp_path / "model.mlir", "--emit=llvm", "-o", tmp_path / "model.ll", *flags)
        command = [
            "clang",
            "-march=native",
            "-shared",
            "-fPIC",
            "-Wno-override-module",
            "model.ll",
            "-lm",
            "-o",
            "model.so",
        ]
        subprocess.run(command, cwd=tmp_path, check=True, timeout=120)
        return ctypes.CDLL(str(tmp_path / "model.so"))

    return build


def call_main(model, inputs, results):
    """Fills `results`, and returns the error or None."""
    memory = np.empty(ctypes.c_int64.in_dll(model, "cairn_main_workspace_bytes").value + 64, np.uint8)
    tables = [(ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays)) for arrays in (inputs, results)]
    model.cairn_main.restype = ctypes.c_char_p
    return model.cairn_main(*tables, ctypes.c_void_p(memory.ctypes.data + -memory.ctypes.data % 64))


@pytest.mark.parametrize("seed", range(8))
def test_random_program(library, seed):
    program = generate(seed)
    expected = program.evaluate()
    source, arguments = program.extract(program.results)
    inputs = [np.array(program.inputs[value].astype(DTYPES[value.dtype]), order="C") for value in arguments]
    results = [np.zeros(value.shape, DTYPES[value.dtype]) for value in program.results]
    assert call_main(library(source), inputs, results) is None
    assert not first_difference(program.results, results, [expected[value.name] for value in program.results])


def test_failed_assert(library):
    model = library("""func.func @main(%x: tensor<i32>) -> tensor<i32> {
      %n = tensor.extract %x[] : tensor<i32>
      %zero = arith.constant 0 : i32
      %positive = arith.cmpi sgt, %n, %zero : i32
      cf.assert %positive, "not \\"positive\\""
      return %x : tensor<i32>
    }""")
    result = np.zeros((), np.int32)
    assert b'not "positive"' in call_main(model, [np.array(-1, np.int32)], [result])
    assert call_main(model, [np.array(7, np.int32)], [result]) is None
    assert result == 7


def test_integer_casts(library):
    model = library("""llvm.func @casts(%x: i8) -> i64 {
      %signed = llvm.sext %x : i8 to i64
      %unsigned = llvm.zext %x : i8 to i64
      %product = llvm.mul %signed, %unsigned : i64
      %low = llvm.trunc %product : i64 to i12
      %result = llvm.zext %low : i12 to i64
      llvm.return %result : i64
    }""")
    assert model.casts(-100) == -100 * 156 % 4096


def test_c_interface_of_a_lowered_function(library, cairn_opt):
    source = """func.func @total(%m: memref<?xf32>) -> f32 attributes {llvm.emit_c_interface} {
      %c0 = arith.constant 0 : index
      %n = memref.dim %m, %c0 : memref<?xf32>
      %start = arith.constant 0.5 : f32
      %r = affine.for %i = 1 to %n step 2 iter_args(%sum = %start) -> f32 {
        %x = affine.load %m[%i] : memref<?xf32>
        %next = arith.addf %sum, %x : f32
        affine.yield %next : f32
      }
      return %r : f32
    }"""
    passes = ["--lower-affine", "--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"]
    total = library(cairn_opt(source, *passes).stdout)._mlir_ciface_total
    total.restype = ctypes.c_float
    x = np.arange(9, dtype=np.float32)
    assert total((ctypes.c_int64 * 5)(x.ctypes.data, x.ctypes.data, 0, x.size, 1)) == 0.5 + x[1::2].sum()


def test_donated_argument_is_not_written(library):
    model = library("""func.func @main(%x: tensor<100xf32> {tf.aliasing_output = 0 : i32}, %new: tensor<2xf32>,
        %at: tensor<i32>) -> tensor<100xf32> {
      %r = stablehlo.dynamic_update_slice %x, %new, %at
          : (tensor<100xf32>, tensor<2xf32>, tensor<i32>) -> tensor<100xf32>
      return %r : tensor<100xf32>
    }""")
    x, result = np.arange(100, dtype=np.float32), np.zeros(100, np.float32)
    assert call_main(model, [x, np.float32([-1, -2]), np.array(3, np.int32)], [result]) is None
    assert x.tolist() == list(range(100))
    assert result.tolist() == [0, 1, 2, -1, -2, *range(5, 100)]


def test_functions_may_have_the_names_of_the_c_library_s(library):
    functions = [
        f"""func.func @{name}(%x: tensor<100xf32>, %y: tensor<100xf32>) -> (tensor<100xf32>, tensor<100xf32>) {{
          %r = stablehlo.remainder %x, %y : tensor<100xf32>
          return %r, %x : tensor<100xf32>, tensor<100xf32>
        }}"""
        for name in ("main", "memmove", "fmodf", "cairn_main")
    ]
    x, results = np.arange(100, dtype=np.float32), np.zeros((2, 100), np.float32)
    assert call_main(library("\n".join(functions)), [x, np.full_like(x, 7)], list(results)) is None
    np.testing.assert_array_equal(results, [x % 7, x])


@pytest.mark.parametrize(("index", "expected"), [(1, 10), (2**32 + 1, 20)])
def test_switch_reads_the_whole_index(library, index, expected):
    model = library("""func.func @main(%x: i64) -> i32 {
      %index = arith.index_cast %x : i64 to index
      %r = scf.index_switch %index -> i32
      case 1 {
        %ten = arith.constant 10 : i32
        scf.yield %ten : i32
      }
      default {
        %twenty = arith.constant 20 : i32
        scf.yield %twenty : i32
      }
      return %r : i32
    }""")
    result = np.zeros((), np.int32)
    assert call_main(model, [np.array(index, np.int64)], [result]) is None
    assert result == expected


def test_constant_of_a_packed_struct(library):
    model = library("""llvm.func @second() -> i32 {
      %pair = llvm.mlir.constant([1 : i8, 2 : i32]) : !llvm.struct<packed (i8, i32)>
      %second = llvm.extractvalue %pair[1] : !llvm.struct<packed (i8, i32)>
      llvm.return %second : i32
    }""")
    assert model.second() == 2
