// RUN: cairn-opt %s | cairn-opt | FileCheck %s
// Kernels as the schedules leave them, which is what the PTX and SPIR-V writers take.

module attributes {gpu.container_module} {
  // CHECK: gpu.func @scale({{.*}}) kernel attributes {known_block_size = array<i32: 128, 1, 1>}
  gpu.module @scale {
    gpu.func @scale(%in: memref<4000xf32>, %factor: f32, %out: memref<4000xf32>) kernel
        attributes {known_block_size = array<i32: 128, 1, 1>} {
      %block = gpu.block_id x
      %thread = gpu.thread_id x
      %b = arith.index_cast %block : index to i32
      %t = arith.index_cast %thread : index to i32
      %c4 = arith.constant 4 : i32
      %c128 = arith.constant 128 : i32
      %c1000 = arith.constant 1000 : i32
      %start = arith.muli %b, %c128 : i32
      %id = arith.addi %start, %t : i32
      %is_inside = arith.cmpi ult, %id, %c1000 : i32
      scf.if %is_inside {
        %first = arith.muli %id, %c4 : i32
        %i = arith.index_castui %first : i32 to index
        %v = vector.load %in[%i] : memref<4000xf32>, vector<4xf32>
        %v0 = vector.extract %v[0] : f32 from vector<4xf32>
        %v1 = vector.extract %v[1] : f32 from vector<4xf32>
        %v2 = vector.extract %v[2] : f32 from vector<4xf32>
        %v3 = vector.extract %v[3] : f32 from vector<4xf32>
        %r0 = arith.mulf %v0, %factor : f32
        %r1 = arith.mulf %v1, %factor : f32
        %r2 = arith.mulf %v2, %factor : f32
        %r3 = arith.mulf %v3, %factor : f32
        %r = vector.from_elements %r0, %r1, %r2, %r3 : vector<4xf32>
        vector.store %r, %out[%i] : memref<4000xf32>, vector<4xf32>
      }
      gpu.return
    }
  }

  // A block sums each row of 1,000: first within subgroups of 32, then through shared memory.
  // CHECK: gpu.func @row_sums({{.*}}) workgroup(%{{.*}} : memref<2xf32, #gpu.address_space<workgroup>>) kernel
  gpu.module @row_sums {
    gpu.func @row_sums(%in: memref<8000xf16>, %out: memref<8xf32>)
        workgroup(%parts: memref<2xf32, #gpu.address_space<workgroup>>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      %row = gpu.block_id x
      %thread = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c32 = arith.constant 32 : index
      %c64 = arith.constant 64 : index
      %c1000 = arith.constant 1000 : index
      %zero = arith.constant 0.0 : f32
      %start = arith.muli %row, %c1000 : index
      %own = scf.for %j = %thread to %c1000 step %c64 iter_args(%sum = %zero) -> f32 {
        %i = arith.addi %start, %j : index
        %narrow = memref.load %in[%i] : memref<8000xf16>
        %x = arith.extf %narrow : f16 to f32
        %next = arith.addf %sum, %x : f32
        scf.yield %next : f32
      }
      %half = gpu.subgroup_reduce add %own cluster(size = 16) : (f32) -> f32
      %c16_i32 = arith.constant 16 : i32
      %c32_i32 = arith.constant 32 : i32
      %other, %valid = gpu.shuffle xor %half, %c16_i32, %c32_i32 : f32
      %whole = arith.addf %half, %other : f32
      %lane = arith.remui %thread, %c32 : index
      %is_first_lane = arith.cmpi eq, %lane, %c0 : index
      scf.if %is_first_lane {
        %subgroup = arith.divui %thread, %c32 : index
        memref.store %whole, %parts[%subgroup] : memref<2xf32, #gpu.address_space<workgroup>>
      }
      gpu.barrier
      %is_first = arith.cmpi eq, %thread, %c0 : index
      scf.if %is_first {
        %a = memref.load %parts[%c0] : memref<2xf32, #gpu.address_space<workgroup>>
        %b = memref.load %parts[%c1] : memref<2xf32, #gpu.address_space<workgroup>>
        %total = arith.addf %a, %b : f32
        memref.store %total, %out[%row] : memref<8xf32>
      }
      gpu.return
    }
  }

  // Each thread finds how often it can halve its number, with a flag in a byte and memory of its own.
  // CHECK: gpu.func @halvings
  gpu.module @halvings {
    gpu.func @halvings(%in: memref<32xi64>, %counts: memref<32xi8>, %is_odd: memref<32xi1>) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>} {
      %thread = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %none = arith.constant 0 : i32
      %once = arith.constant 1 : i32
      %one = arith.constant 1 : i64
      %kept = memref.alloca() : memref<2xi64>
      %n = memref.load %in[%thread] : memref<32xi64>
      memref.store %n, %kept[%c0] : memref<2xi64>
      %last:2 = scf.while (%rest = %n, %count = %none) : (i64, i32) -> (i64, i32) {
        %goes_on = arith.cmpi ugt, %rest, %one : i64
        scf.condition(%goes_on) %rest, %count : i64, i32
      } do {
      ^bb0(%rest: i64, %count: i32):
        %halved = arith.shrui %rest, %one : i64
        %more = arith.addi %count, %once : i32
        scf.yield %halved, %more : i64, i32
      }
      %byte = arith.trunci %last#1 : i32 to i8
      memref.store %byte, %counts[%thread] : memref<32xi8>
      %again = memref.load %kept[%c0] : memref<2xi64>
      %bit = arith.trunci %again : i64 to i1
      memref.store %bit, %is_odd[%thread] : memref<32xi1>
      gpu.return
    }
  }

  // CHECK: gpu.launch_func @scale::@scale blocks in
  func.func @host(%in: memref<4000xf32>, %factor: f32, %out: memref<4000xf32>) {
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c128 = arith.constant 128 : index
    gpu.launch_func @scale::@scale blocks in (%c8, %c1, %c1) threads in (%c128, %c1, %c1)
        args(%in : memref<4000xf32>, %factor : f32, %out : memref<4000xf32>)
    return
  }
}
