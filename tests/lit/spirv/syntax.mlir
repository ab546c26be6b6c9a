// RUN: cairn-opt %s | cairn-opt | FileCheck %s

// CHECK: @arrays(!spirv.array<4 x f32>, !spirv.array<2 x !spirv.array<3 x vector<2xi16>, stride=4>, stride=16>, !spirv.rtarray<!spirv.array<5 x i1>>, !spirv.rtarray<f64, stride=8>)
func.func private @arrays(!spirv.array<4xf32>, !spirv.array<2 x !spirv.array<3 x vector<2xi16>, stride = 4>, stride=16>,
                          !spirv.rtarray<!spirv.array<5 x i1>>, !spirv.rtarray<f64, stride=8>)

// CHECK: @pointers(!spirv.ptr<f32, Uniform>, !spirv.ptr<!spirv.ptr<i8, PhysicalStorageBuffer>, Function>, !spirv.ptr<!spirv.struct<(i32 [0], f32 [8]), Block>, PushConstant>)
func.func private @pointers(!spirv.ptr<f32, Uniform>, !spirv.ptr<!spirv.ptr<i8, PhysicalStorageBuffer>, Function>,
                            !spirv.ptr<!spirv.struct<(i32 [0], f32 [8]), Block>, PushConstant>)

// CHECK-LABEL: @constants
// CHECK-NEXT: spirv.Constant true
// CHECK-NEXT: spirv.Constant -3 : i8
// CHECK-NEXT: spirv.Constant 5.000000e-01 : f16
// CHECK-NEXT: spirv.Constant dense<[1, 2, 3]> : vector<3xi32>
// CHECK-NEXT: spirv.Constant [dense<1> : vector<2xi32>] : !spirv.array<1 x vector<2xi32>>
// CHECK-NEXT: spirv.Constant dense<7> : tensor<2x3xi32> : !spirv.array<2 x !spirv.array<3 x i32>>
func.func @constants() {
  %0 = spirv.Constant true
  %1 = spirv.Constant -3 : i8
  %2 = spirv.Constant 0.5 : f16
  %3 = spirv.Constant dense<[1, 2, 3]> : vector<3xi32>
  %4 = spirv.Constant [dense<1> : vector<2xi32>] : !spirv.array<1 x vector<2xi32>>
  %5 = spirv.Constant dense<7> : tensor<2x3xi32> : !spirv.array<2 x !spirv.array<3 x i32>>
  return
}

// CHECK-LABEL: spirv.module @variables Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []>
// CHECK-NEXT: spirv.GlobalVariable @bound bind(3, 5) : !spirv.ptr<f32, Uniform>
// CHECK-NEXT: spirv.GlobalVariable @half_bound {binding = 5 : i32} : !spirv.ptr<f32, Uniform>
// CHECK-NEXT: spirv.GlobalVariable @place built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
// CHECK-NEXT: spirv.GlobalVariable @copy initializer(@first) : !spirv.ptr<f32, Private>
// CHECK: spirv.Variable : !spirv.ptr<f32, Function>
// CHECK-NEXT: spirv.Variable init(%{{.*}}) : !spirv.ptr<f32, Function>
spirv.module @variables Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {
  spirv.GlobalVariable @bound {binding = 5 : i32, descriptor_set = 3 : i32} : !spirv.ptr<f32, Uniform>
  spirv.GlobalVariable @half_bound {binding = 5 : i32} : !spirv.ptr<f32, Uniform>
  spirv.GlobalVariable @place {built_in = "GlobalInvocationId"} : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @copy initializer(@first) : !spirv.ptr<f32, Private>
  spirv.SpecConstant @first = 1.0 : f32
  spirv.func @main() "Inline|Pure" {
    %one = spirv.Constant 1.0 : f32
    %0 = spirv.Variable : !spirv.ptr<f32, Function>
    %1 = spirv.Variable init(%one) : !spirv.ptr<f32, Function>
    spirv.Return
  }
}

// CHECK-LABEL: @products
// CHECK-NEXT: spirv.FMul %arg0, %arg0 : f16
// CHECK-NEXT: spirv.FMul %arg1, %arg1 : vector<4xf64>
func.func @products(%half: f16, %lanes: vector<4xf64>) {
  %0 = spirv.FMul %half, %half : f16
  %1 = spirv.FMul %lanes, %lanes : vector<4xf64>
  return
}
