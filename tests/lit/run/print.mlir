// RUN: cairn run %s --input i64=5 | FileCheck %s --match-full-lines
// CHECK: ( ( 1.5, 2 ), ( 3, 4 ) )
// CHECK-NEXT: 1, -3( 18446744073709551615
// CHECK-NEXT: sum: 10
// CHECK-NEXT: 2x2x2xi32=1,2,4,5,3,9,6,9
// CHECK-NEXT: 2x3xi32=1,2,3,4,5,6
func.func @main(%n: index) -> (tensor<2x2x2xi32>, tensor<2x3xi32>) {
  %v = arith.constant dense<[[1.5, 2.0], [3.0, 4.0]]> : vector<2x2xf32>
  %true = arith.constant true
  %byte = arith.constant -3 : i8
  %most = arith.constant -1 : index
  vector.print %v : vector<2x2xf32>
  vector.print %true : i1 punctuation <comma>
  vector.print %byte : i8 punctuation <no_punctuation>
  vector.print punctuation <open>
  vector.print %most : index

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%c0) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %both = arith.addi %a, %b : index
      scf.reduce.return %both : index
    }
  }
  vector.print str "sum: "
  vector.print %sum : index

  %plain = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %nine = arith.constant 9 : i32
  %tiles = tensor.empty() : tensor<2x2x2xi32>
  %packed = linalg.pack %plain padding_value(%nine : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1]
    inner_tiles = [2] into %tiles : tensor<2x3xi32> -> tensor<2x2x2xi32>
  %back = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %plain
    : tensor<2x2x2xi32> -> tensor<2x3xi32>
  return %packed, %back : tensor<2x2x2xi32>, tensor<2x3xi32>
}
