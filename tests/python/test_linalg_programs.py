"""Programs in linalg and tensor ops, as people and exporters write them, against NumPy."""

import numpy as np

RNG = np.random.default_rng(0)


def floats(*shape):
    return RNG.standard_normal(shape, dtype=np.float32)


def assert_all_close(results, expected):
    for got, wanted in zip(results, expected, strict=True):
        assert got.shape == wanted.shape
        np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-5)


def test_tensor_ops(run):
    x, y, places = floats(12, 20), floats(12, 3), np.array([[7], [0], [11]])
    program = """
    !x = tensor<12x20xf32>
    func.func @main(%x: !x, %y: tensor<12x3xf32>, %i: index, %places: tensor<3x1xi64>)
        -> (tensor<5xf32>, tensor<4x9xf32>, !x, tensor<15x21xf32>, tensor<12x23xf32>, !x, tensor<3x20xf32>, !x) {
      %column = tensor.extract_slice %x[1, 4] [5, 1] [2, 1] : !x to tensor<5xf32>
      %moving = tensor.extract_slice %x[%i, 0] [4, 9] [1, %i] : !x to tensor<4x9xf32>
      %updated = tensor.insert_slice %y into %x[0, %i] [12, 3] [1, 5] : tensor<12x3xf32> into !x
      %padded = tensor.pad %x low[2, 0] high[1, 1] {
      ^bb0(%a: index, %b: index):
        %seven = arith.constant 7.0 : f32
        tensor.yield %seven : f32
      } : !x to tensor<15x21xf32>
      %joined = tensor.concat dim(1) %y, %x : (tensor<12x3xf32>, !x) -> tensor<12x23xf32>
      %rows = tensor.generate {
      ^bb0(%a: index, %b: index):
        %integer = arith.index_cast %a : index to i32
        %row = arith.sitofp %integer : i32 to f32
        tensor.yield %row : f32
      } : !x
      %sum = arith.addf %rows, %x : !x
      %picked = tensor.gather %x[%places] gather_dims([0]) : (!x, tensor<3x1xi64>) -> tensor<3x20xf32>
      %soft = linalg.softmax dimension(0) ins(%x : !x) outs(%rows : !x) -> !x
      return %column, %moving, %updated, %padded, %joined, %sum, %picked, %soft
        : tensor<5xf32>, tensor<4x9xf32>, !x, tensor<15x21xf32>, tensor<12x23xf32>, !x, tensor<3x20xf32>, !x
    }"""
    updated = x.copy()
    updated[:, 2:17:5] = y
    padded = np.pad(x, [(2, 1), (0, 1)], constant_values=7)
    expected = [x[1:11:2, 4], x[2:6, :18:2], updated, padded, np.hstack([y, x]), x + np.arange(12)[:, None]]
    expected += [x[places[:, 0]], np.exp(x) / np.exp(x).sum(0)]
    assert_all_close(run(program, x, y, np.int64(2), places), expected)


def test_outputs_that_are_read(run):
    """The product starts from a bias, the map reads its output, and a maximum's position goes unused."""
    a, b, bias = floats(9, 40), floats(40, 17), floats(17)
    program = """
    !c = tensor<9x17xf32>
    #rows = affine_map<(i, j) -> (i)>
    func.func @main(%a: tensor<9x40xf32>, %b: tensor<40x17xf32>, %bias: tensor<17xf32>) -> (!c, !c, tensor<9xf32>) {
      %empty = tensor.empty() : !c
      %start = linalg.broadcast ins(%bias : tensor<17xf32>) outs(%empty : !c) dimensions = [0]
      %c = linalg.matmul ins(%a, %b : tensor<9x40xf32>, tensor<40x17xf32>) outs(%start : !c) -> !c
      %less = linalg.map ins(%start : !c) outs(%c : !c) (%in: f32, %old: f32) {
        %difference = arith.subf %old, %in : f32
        linalg.yield %difference : f32
      }
      %least = arith.constant dense<-1.0e30> : tensor<9xf32>
      %nowhere = arith.constant dense<0> : tensor<9xindex>
      %where, %most = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, #rows, #rows],
          iterator_types = ["parallel", "reduction"]}
          ins(%c : !c) outs(%nowhere, %least : tensor<9xindex>, tensor<9xf32>) {
      ^bb0(%in: f32, %place: index, %best: f32):
        %j = linalg.index 1 : index
        %wins = arith.cmpf ogt, %in, %best : f32
        %next_place = arith.select %wins, %j, %place : index
        %next = arith.maximumf %in, %best : f32
        linalg.yield %next_place, %next : index, f32
      } -> (tensor<9xindex>, tensor<9xf32>)
      return %c, %less, %most : !c, !c, tensor<9xf32>
    }"""
    assert_all_close(run(program, a, b, bias), [a @ b + bias, a @ b, (a @ b + bias).max(1)])


def test_assert_in_a_body(cairn, tmp_path):
    model = tmp_path / "model.mlir"
    model.write_text("""
    func.func @main(%rows: tensor<3xi64>) -> tensor<3x2xi32> {
      %table = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
      %two = arith.constant 2 : index
      %empty = tensor.empty() : tensor<3x2xi32>
      %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
          iterator_types = ["parallel", "parallel"]} ins(%rows : tensor<3xi64>) outs(%empty : tensor<3x2xi32>) {
      ^bb0(%in: i64, %out: i32):
        %row = arith.index_cast %in : i64 to index
        %j = linalg.index 1 : index
        %inside = arith.cmpi ult, %row, %two : index
        cf.assert %inside, "no such row"
        %element = tensor.extract %table[%row, %j] : tensor<2x2xi32>
        linalg.yield %element : i32
      } -> tensor<3x2xi32>
      return %r : tensor<3x2xi32>
    }""")
    assert cairn("run", model, "--input", "3xi64=1,1,0").stdout == "3x2xi32=3,4,3,4,1,2\n"
    assert "no such row" in cairn("run", model, "--input", "3xi64=1,1,900000000000", status=1).stderr


def test_large_product_on_buffers(run):
    """It becomes a kernel. The sum after it does not, since it writes what it reads."""
    a, b = floats(2, 70, 40), floats(40, 33)
    program = """
    !c = memref<70x33xf32, 1>
    func.func @main(%both: memref<2x?x40xf32>, %b: memref<?x?xf32>) -> memref<70x33xf32> {
      %a = memref.subview %both[1, 0, 0] [1, 70, 40] [1, 1, 1]
        : memref<2x?x40xf32> to memref<70x40xf32, strided<[40, 1], offset: ?>>
      %c = memref.alloc() : !c
      %one = arith.constant 1.0 : f32
      linalg.fill ins(%one : f32) outs(%c : !c)
      linalg.matmul ins(%a, %b : memref<70x40xf32, strided<[40, 1], offset: ?>>, memref<?x?xf32>) outs(%c : !c)
      linalg.add ins(%c, %c : !c, !c) outs(%c : !c)
      %r = memref.memory_space_cast %c : !c to memref<70x33xf32>
      return %r : memref<70x33xf32>
    }"""
    assert_all_close(run(program, a, b), [2 * (a[1] @ b + 1)])
