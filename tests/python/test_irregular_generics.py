"""Structured ops that break what the optimizing passes usually meet: odd outputs, effects, and shared buffers."""

import numpy as np
import pytest

RNG = np.random.default_rng(0)

ADD = """{
    ^bb0(%in: i32, %out: i32):
      %sum = arith.addi %out, %in : i32
      linalg.yield %sum : i32
    }"""


def integers(*shape, below=100):
    return RNG.integers(0, below, shape, dtype=np.int32)


def generic(loops, iterators, *subscripts):
    """The start of a linalg.generic. `iterators` has a p for each parallel loop, and an r for each reduction."""
    maps = ", ".join(f"affine_map<({loops}) -> ({each})>" for each in subscripts)
    kinds = ", ".join('"parallel"' if letter == "p" else '"reduction"' for letter in iterators)
    return f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"


def assert_all_equal(results, expected):
    for got, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("iterators", ["rr", "pr", "rp"])
def test_transposed_convolution(run, iterators):
    x, taps, start = integers(40), integers(3), integers(42)
    program = f"""
    func.func @main(%x: tensor<40xi32>, %taps: tensor<3xi32>, %start: tensor<42xi32>) -> tensor<42xi32> {{
      %r = {generic("i, k", iterators, "i", "k", "i + k")}
          ins(%x, %taps : tensor<40xi32>, tensor<3xi32>) outs(%start : tensor<42xi32>) {{
      ^bb0(%a: i32, %b: i32, %out: i32):
        %product = arith.muli %a, %b : i32
        %sum = arith.addi %out, %product : i32
        linalg.yield %sum : i32
      }} -> tensor<42xi32>
      return %r : tensor<42xi32>
    }}"""
    assert_all_equal(run(program, x, taps, start), [start + np.convolve(x, taps)])


@pytest.mark.parametrize("iterators", ["rr", "pp"])
def test_row_sums_with_other_iterators(run, iterators):
    x, start = integers(3, 100_000), integers(3)
    program = f"""
    func.func @main(%x: tensor<3x100000xi32>, %start: tensor<3xi32>) -> tensor<3xi32> {{
      %r = {generic("i, k", iterators, "i, k", "i")}
          ins(%x : tensor<3x100000xi32>) outs(%start : tensor<3xi32>) {ADD} -> tensor<3xi32>
      return %r : tensor<3xi32>
    }}"""
    assert_all_equal(run(program, x, start), [start + x.sum(1)])


def test_running_sums_beside_their_total(run):
    x = integers(4, 50)
    program = f"""
    !x = tensor<4x50xi32>
    func.func @main(%x: !x) -> (tensor<4xi32>, !x) {{
      %zeros = arith.constant dense<0> : tensor<4xi32>
      %empty = tensor.empty() : !x
      %r:2 = {generic("i, k", "pr", "i, k", "i", "i, k")} ins(%x : !x) outs(%zeros, %empty : tensor<4xi32>, !x) {{
      ^bb0(%in: i32, %total: i32, %unused: i32):
        %sum = arith.addi %total, %in : i32
        linalg.yield %sum, %sum : i32, i32
      }} -> (tensor<4xi32>, !x)
      return %r#0, %r#1 : tensor<4xi32>, !x
    }}"""
    assert_all_equal(run(program, x), [x.sum(1), x.cumsum(1)])


def test_fills_that_the_next_op_cannot_take_over(run):
    """It writes only the diagonal; a second fill comes between; it reads the filled buffer as an input."""
    x = integers(8, 8)
    whole = generic("i, j", "pp", "i, j", "i, j")
    program = f"""
    !m = memref<8x8xi32>
    !row = memref<1x8xi32, strided<[8, 1]>>
    func.func @main(%x: !m) -> (!m, !m, !m) {{
      %zero = arith.constant 0 : i32
      %seven = arith.constant 7 : i32
      %diagonal = memref.alloc() : !m
      linalg.fill ins(%seven : i32) outs(%diagonal : !m)
      {generic("i", "p", "i, i", "i, i")} ins(%x : !m) outs(%diagonal : !m) {ADD}
      %refilled = memref.alloc() : !m
      %row = memref.subview %refilled[0, 0] [1, 8] [1, 1] : !m to !row
      linalg.fill ins(%seven : i32) outs(%refilled : !m)
      linalg.fill ins(%zero : i32) outs(%row : !row)
      {whole} ins(%x : !m) outs(%refilled : !m) {ADD}
      %doubled = memref.alloc() : !m
      linalg.fill ins(%seven : i32) outs(%doubled : !m)
      {whole} ins(%doubled : !m) outs(%doubled : !m) {ADD}
      return %diagonal, %refilled, %doubled : !m, !m, !m
    }}"""
    refilled = x + 7 * (np.arange(8)[:, None] > 0)
    assert_all_equal(run(program, x), [7 + np.diag(np.diag(x)), refilled, np.full((8, 8), 14)])


@pytest.mark.parametrize("count", [64, 1 << 17])
def test_reduction_that_stores(run, count):
    """The exponentials make vectors, and threads, look worthwhile."""
    places = integers(count, below=4)
    program = f"""
    func.func @main(%places: tensor<{count}xi32>) -> (memref<4xi32>, tensor<f32>) {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %start = arith.constant dense<0.0> : tensor<f32>
      %counts = memref.alloc() : memref<4xi32>
      linalg.fill ins(%zero : i32) outs(%counts : memref<4xi32>)
      %r = {generic("i", "r", "i", "")} ins(%places : tensor<{count}xi32>) outs(%start : tensor<f32>) {{
      ^bb0(%in: i32, %out: f32):
        %place = arith.index_cast %in : i32 to index
        %old = memref.load %counts[%place] : memref<4xi32>
        %new = arith.addi %old, %one : i32
        memref.store %new, %counts[%place] : memref<4xi32>
        %number = arith.sitofp %in : i32 to f32
        %power = math.exp %number : f32
        %largest = arith.maximumf %out, %power : f32
        linalg.yield %largest : f32
      }} -> tensor<f32>
      return %counts, %r : memref<4xi32>, tensor<f32>
    }}"""
    counts, largest = run(program, places)
    np.testing.assert_array_equal(counts, np.bincount(places))
    np.testing.assert_allclose(largest, np.exp(3), rtol=1e-6)


@pytest.mark.parametrize("size", ["64", "?"])
def test_load_in_a_body_stays_ahead_of_a_store(cairn, tmp_path, size):
    program = f"""
    !x = tensor<{size}xi32>
    func.func @main(%x: !x) -> !x {{
      %one = arith.constant 1 : i32
      %ten = arith.constant 10 : i32
      %cell = memref.alloc() : memref<i32>
      memref.store %one, %cell[] : memref<i32>
      %shifted = {generic("i", "p", "i", "i")} ins(%x : !x) outs(%x : !x) {{
      ^bb0(%in: i32, %unused: i32):
        %shift = memref.load %cell[] : memref<i32>
        %sum = arith.addi %in, %shift : i32
        linalg.yield %sum : i32
      }} -> !x
      memref.store %ten, %cell[] : memref<i32>
      %square = arith.muli %shifted, %shifted : !x
      return %square : !x
    }}"""
    cairn("compile", "-", "-o", tmp_path / "model.cairn", input=program)
    assert cairn("run", tmp_path / "model.cairn", "--input", "64xi32=2").stdout == f"64xi32={','.join('9' * 64)}\n"


def test_load_after_an_update_stays_ahead_of_a_store(run):
    """The update would rather wait for the last read of the old tensor, and take what depends on it along."""
    x = integers(64)
    program = """
    !x = tensor<64xi32>
    func.func @main(%x: !x, %i: index, %j: index) -> (i32, i32, !x) {
      %zero = arith.constant 0 : i32
      %ten = arith.constant 10 : i32
      %cells = memref.alloc() : memref<1xi32>
      linalg.fill ins(%zero : i32) outs(%cells : memref<1xi32>)
      %old = arith.addi %x, %x : !x
      %new = tensor.insert %zero into %old[%i] : !x
      %found = tensor.extract %new[%j] : !x
      %place = arith.index_cast %found : i32 to index
      %loaded = memref.load %cells[%place] : memref<1xi32>
      linalg.fill ins(%ten : i32) outs(%cells : memref<1xi32>)
      %kept = tensor.extract %old[%i] : !x
      return %loaded, %kept, %new : i32, i32, !x
    }"""
    assert_all_equal(run(program, x, np.int64(5), np.int64(5)), [0, 2 * x[5], 2 * x * (np.arange(64) != 5)])


@pytest.mark.parametrize("flags", [["-O0"], []])
def test_read_stays_behind_the_assertion_that_guards_it(cairn, flags):
    program = f"""
    !x = tensor<64xf32>
    func.func @main(%x: !x, %i: index) -> (!x, !x) {{
      %size = arith.constant 64 : index
      %powers = math.exp %x : !x
      %is_inside = arith.cmpi ult, %i, %size : index
      cf.assert %is_inside, "out of range"
      %r = {generic("i", "p", "i", "i")} ins(%powers : !x) outs(%x : !x) {{
      ^bb0(%in: f32, %unused: f32):
        %picked = tensor.extract %x[%i] : !x
        %sum = arith.addf %in, %picked : f32
        linalg.yield %sum : f32
      }} -> !x
      return %powers, %r : !x, !x
    }}"""
    inputs = ["--input", "64xf32=1", "--input", "i64=100000000000"]
    assert "out of range" in cairn("run", "-", *inputs, *flags, input=program, status=1).stderr


@pytest.mark.parametrize("count", [64, 1 << 17])
def test_inner_generic_keeps_its_own_indices(run, count):
    program = f"""
    func.func @main(%x: tensor<{count}xindex>, %place: index) -> tensor<index> {{
      %start = arith.constant dense<0> : tensor<index>
      %r = {generic("i", "r", "i", "")} ins(%x : tensor<{count}xindex>) outs(%start : tensor<index>) {{
      ^bb0(%in: index, %out: index):
        %empty = tensor.empty() : tensor<4xindex>
        %multiples = {generic("j", "p", "j")} outs(%empty : tensor<4xindex>) {{
        ^bb0(%unused: index):
          %j = linalg.index 0 : index
          %multiple = arith.muli %j, %in : index
          linalg.yield %multiple : index
        }} -> tensor<4xindex>
        %term = tensor.extract %multiples[%place] : tensor<4xindex>
        %sum = arith.addi %out, %term : index
        linalg.yield %sum : index
      }} -> tensor<index>
      return %r : tensor<index>
    }}"""
    x = integers(count).astype(np.int64)
    assert_all_equal(run(program, x, np.int64(2)), [2 * x.sum()])


def test_function_that_is_given_one_buffer_twice(run):
    """Its two blocks keep it from being inlined."""
    x = integers(8)
    program = """
    !m = memref<8xi32>
    func.func private @move(%source: !m, %cleared: !m, %target: !m, %is_wanted: i1) {
      %start = arith.constant 0 : index
      %zeros = arith.constant dense<0> : vector<8xi32>
      cf.cond_br %is_wanted, ^move, ^skip
    ^move:
      %loaded = vector.load %source[%start] : !m, vector<8xi32>
      vector.store %zeros, %cleared[%start] : !m, vector<8xi32>
      vector.store %loaded, %target[%start] : !m, vector<8xi32>
      return
    ^skip:
      return
    }
    func.func @main(%x: !m, %is_wanted: i1) -> !m {
      %copy = memref.alloc() : !m
      %moved = memref.alloc() : !m
      memref.copy %x, %copy : !m to !m
      call @move(%copy, %copy, %moved, %is_wanted) : (!m, !m, !m, i1) -> ()
      return %moved : !m
    }"""
    assert_all_equal(run(program, x, np.True_), [x])


@pytest.mark.parametrize("shape", [(3, 2), (37, 3), (64, 128)])
def test_tensors_of_indices(run, shape):
    rows, columns = shape
    program = f"""
    !x = tensor<{rows}x{columns}xindex>
    !t = tensor<{columns}x{rows}xindex>
    !row = tensor<{columns}xindex>
    func.func @main(%x: !x) -> (!x, !t, !row) {{
      %squares = arith.muli %x, %x : !x
      %empty = tensor.empty() : !t
      %turned = linalg.transpose ins(%x : !x) outs(%empty : !t) permutation = [1, 0]
      %zeros = arith.constant dense<0> : !row
      %sums = linalg.reduce {{ arith.addi }} ins(%x : !x) outs(%zeros : !row) dimensions = [0]
      return %squares, %turned, %sums : !x, !t, !row
    }}"""
    x = integers(rows * columns).astype(np.int64).reshape(shape) << 20
    assert_all_equal(run(program, x), [x * x, x.T, x.sum(0)])
