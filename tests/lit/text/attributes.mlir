// RUN: cairn-opt %s | FileCheck %s
// RUN: cairn-opt %s --mlir-print-op-generic | cairn-opt | FileCheck %s
// RUN: cairn-opt %s --emit-bytecode | cairn-opt | FileCheck %s

// CHECK: #map = affine_map<(d0, d1)[s0] -> (d0 - d1 * 2 + s0 - 3, (d0 + d1) floordiv 2, -d0, (d0 mod 4) * 2)>
// CHECK: #set = affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 == 0)>
#shift = affine_map<(i, j)[n] -> (i - 2 * j + n - 3, (i + j) floordiv 2, -i, i mod 4 * 2)>
!row = tensor<4xf32>

// CHECK-LABEL: @integers
// CHECK-SAME: a = [1, 1 : i32, true, -1 : i8, 255 : ui8, -9223372036854775808, 16 : index]
// CHECK-SAME: b = [-73786976294838206464 : i67, -1 : i67, 147573952589676412927 : ui67]
module @integers attributes {
  t.a = [1, 1 : i32, 1 : i1, 255 : i8, 255 : ui8, -9223372036854775808, 0x10 : index],
  t.b = [-73786976294838206464 : i67, 147573952589676412927 : i67, 0x7FFFFFFFFFFFFFFFF : ui67]} {}

// Six digits if they read back exactly, else all; bits if there would be no decimal point.
// CHECK-LABEL: @floats
// CHECK-SAME: a = [1.000000e-01 : f32, 1.23456788 : f32, 0x4996B438 : f32, 0x7FC00000 : f32, -0.000000e+00]
// CHECK-SAME: b = [9.997550e-02 : f16, 1.000980e-01 : bf16, 4.480000e+02 : f8E4M3FN]
// CHECK-SAME: c = [1.23456789E-4, 1.000000e+300, 4.940660e-324, 1234567.5]
module @floats attributes {
  t.a = [0.1 : f32, 1.23456789 : f32, 1234567.0 : f32, 0x7fc00000 : f32, -0.0],
  t.b = [0.1 : f16, 0.1 : bf16, 448.0 : f8E4M3FN],
  t.c = [0.000123456789, 1.0e300, 4.9406564584124654e-324, 1234567.5]} {}

// CHECK-LABEL: @dense
// CHECK-SAME: a = dense<{{\[}}[1, 2, 3], [4, 5, -6]]> : tensor<2x3xi8>
// CHECK-SAME: b = dense<7> : vector<3xi13>
// CHECK-SAME: c = dense<[0.000000e+00, -0.000000e+00]> : tensor<2xf32>
// CHECK-SAME: d = dense<[true, false, true]> : tensor<3xi1>
// CHECK-SAME: e = dense<[197121, 394500]> : tensor<2xi24>
// CHECK-SAME: f = dense<[(1.000000e+00,2.000000e+00), (3.000000e+00,-4.000000e+00)]> : tensor<2xcomplex<f32>>
// CHECK-SAME: g = dense<> : tensor<2x0xf32>
// CHECK-SAME: h = dense<1> : tensor<1099511627776xi32>
// CHECK-SAME: i = dense<[1, 2, 3, 4, 171]> : tensor<5xi16>
module @dense attributes {
  t.a = dense<[[1, 2, 3], // A comment may hold a >.
               [4, 5, -6]]> : tensor<2x3xi8>,
  t.b = dense<[7, 7, 7]> : vector<3xi13>,
  t.c = dense<[0.0, -0.0]> : tensor<2xf32>,
  t.d = dense<"0x05"> : tensor<3xi1>,
  t.e = dense<"0x010203040506"> : tensor<2xi24>,
  t.f = dense<[(1.0, 2.0), (3.0, -4.0)]> : tensor<2xcomplex<f32>>,
  t.g = dense<[[], []]> : tensor<2x0xf32>,
  t.h = dense<1> : tensor<1099511627776xi32>,
  t.i = dense<"0x0100020003000400aB00"> : tensor<5xi16>} {}

// CHECK-LABEL: @others
// CHECK-SAME: a = [array<i1: true, false>, array<i64>, array<f32: 2.500000e+00>]
// CHECK-SAME: b = ["q\22\0A\\\C3\A9", @a::@"b c", {"x y" = 1 : i64}, unit]
// CHECK-SAME: c = [#map, #set, strided<[?, 1], offset: 3>, #other.thing<"a>", (x) -> [y]>]
// CHECK-SAME: d = [#arith.fastmath<nnan,nsz>, #arith.fastmath<fast>, #stablehlo<precision HIGH>]
module @others attributes {
  t.a = [array<i1: true, false>, array<i64>, array<f32: 2.5>],
  t.b = ["q\"\n\\é", @a::@"b c", {"x y" = 1}, unit],
  t.c = [#shift, affine_set<(i)[n] : (i >= n, i == 0)>, strided<[?, 1], offset: 3>, #other.thing<"a>", (x) -> [y]>],
  t.d = [#arith.fastmath<nsz, nnan>, #arith.fastmath<fast>, #stablehlo<precision HIGH>]} {}

// CHECK-LABEL: @types
// CHECK-SAME: (tensor<0x?x4xsi8>, tensor<*xbf16>, tensor<4xf32>, tuple<none, tuple<>>, memref<2xindex>,
// CHECK-SAME: memref<?xf32, strided<[2]>, 1>) -> ((i1) -> ())
func.func private @types(tensor<0 x ? x 4 x si8>, tensor<*xbf16>, !row, tuple<none, tuple<>>,
                         memref<2xindex, affine_map<(i) -> (i)>, 0>, memref<?xf32, strided<[2]>, 1>) -> ((i1) -> ())

// CHECK-LABEL: @resources
// CHECK-SAME: a = dense_resource<weights> : tensor<2xi32>, t.b = dense_resource<__elided__> : tensor<9xf32>
// CHECK: weights: "0x100000000700000007000000"
module @resources attributes {t.a = dense_resource<weights> : tensor<2xi32>, t.note = "{-#",
                              t.b = dense_resource<__elided__> : tensor<9xf32>} {}
{-#
  external_resources: { tool: { enabled: true } },
  dialect_resources: { builtin: { weights: "0x100000000700000007000000" } }
#-}
