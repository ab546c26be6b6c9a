// RUN: cairn-opt %s --split-input-file --verify-diagnostics --plan-arena | FileCheck %s

!m = memref<20xf32>
func.func private @step(!m, !m)

// Eighty bytes take two cache lines, and the third buffer takes the place of the first.
// CHECK-LABEL: func.func @chain
// CHECK: rt.arena : memref<256xi8>
// CHECK: arith.constant 0 : index
// CHECK: arith.constant 128 : index
// CHECK: arith.constant 0 : index
func.func @chain(%x: !m) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %c = memref.alloc() : !m
  call @step(%x, %a) : (!m, !m) -> ()
  call @step(%a, %b) : (!m, !m) -> ()
  call @step(%b, %c) : (!m, !m) -> ()
  memref.dealloc %a : !m
  return
}

// The next turn reads the first buffer again.
// CHECK-LABEL: func.func @read_in_loop
// CHECK: rt.arena : memref<256xi8>
func.func @read_in_loop(%x: !m, %n: index) {
  %a = memref.alloc() : !m
  call @step(%x, %a) : (!m, !m) -> ()
  scf.for %i = %n to %n step %n {
    func.call @step(%a, %x) : (!m, !m) -> ()
    %b = memref.alloc() : !m
    func.call @step(%x, %b) : (!m, !m) -> ()
  }
  return
}

// The result may be either buffer, so both are alive beside the third.
// CHECK-LABEL: func.func @swapped
// CHECK: rt.arena : memref<384xi8>
func.func @swapped(%n: index) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %r:2 = scf.for %i = %n to %n step %n iter_args(%from = %a, %to = %b) -> (!m, !m) {
    func.call @step(%from, %to) : (!m, !m) -> ()
    scf.yield %to, %from : !m, !m
  }
  %c = memref.alloc() : !m
  call @step(%r#0, %c) : (!m, !m) -> ()
  return
}

// In the order of time, the last buffer would find the first one's gap too small.
// CHECK-LABEL: func.func @fragments
// CHECK: rt.arena : memref<3145728xi8>
func.func @fragments() {
  %a = memref.alloc() : memref<1048576xi8>
  %b = memref.alloc() : memref<1048576xi8>
  %c = memref.alloc() : memref<2097152xi8>
  memref.copy %a, %b : memref<1048576xi8> to memref<1048576xi8>
  call @widen(%b, %c) : (memref<1048576xi8>, memref<2097152xi8>) -> ()
  return
}
func.func private @widen(memref<1048576xi8>, memref<2097152xi8>)

// CHECK-LABEL: func.func @size_only
// CHECK: rt.arena : memref<0xi8>
func.func @size_only(%x: memref<f32>) {
  %size = memref.alloc() : memref<1000xi8>
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]}
      ins(%size : memref<1000xi8>) outs(%x : memref<f32>) {
  ^bb0(%unread: i8, %out: f32):
    %twice = arith.addf %out, %out : f32
    linalg.yield %twice : f32
  }
  return
}

// -----

func.func @escapes_its_turn(%x: memref<f32>, %n: index) {
  %r = scf.for %i = %n to %n step %n iter_args(%old = %x) -> memref<f32> {
    // expected-error @below {{outlives the loop turn}}
    %new = memref.alloc() : memref<f32>
    scf.yield %new : memref<f32>
  }
  return
}

// -----

func.func @dynamic(%n: index) {
  // expected-error @below {{needs a static, row-major type}}
  %a = memref.alloc(%n) : memref<?xf32>
  return
}
