// RUN: cairn compile %s --emit=asm --target=aarch64 --entry=addresses | FileCheck %s --check-prefix=ADDRESSES
// RUN: cairn compile %s --emit=asm --target=aarch64 --entry=scale | FileCheck %s --check-prefix=SCALE
// RUN: cairn compile %s --emit=asm --target=aarch64 --entry=transpose | FileCheck %s --check-prefix=TRANSPOSE

// The row joins the base ahead of the loop, and the three accesses share one sum.
// ADDRESSES: ; inner loop
// ADDRESSES-NEXT: [[TOP:[0-9a-f]+]] add [[SUM:x[0-9]+]], {{x[0-9]+, x[0-9]+}}, lsl #2
// ADDRESSES-NEXT: ldr {{q[0-9]+}}, {{\[}}[[SUM]], #0]
// ADDRESSES-NEXT: ldur {{q[0-9]+}}, {{\[}}[[SUM]], #20]
// ADDRESSES-NEXT: fadd
// ADDRESSES-NEXT: str {{q[0-9]+}}, {{\[}}[[SUM]], #0]
// ADDRESSES-NEXT: add
// ADDRESSES-NEXT: cmp {{x[0-9]+}}, #64
// ADDRESSES-NEXT: b.lt 0x[[TOP]]
func.func @addresses(%buffer: memref<1024xf32>, %row: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %c64 step %c4 {
    %here = arith.addi %row, %i : index
    %next = arith.addi %here, %c5 : index
    %x = vector.load %buffer[%here] : memref<1024xf32>, vector<4xf32>
    %y = vector.load %buffer[%next] : memref<1024xf32>, vector<4xf32>
    %sum = arith.addf %x, %y : vector<4xf32>
    vector.store %sum, %buffer[%here] : memref<1024xf32>, vector<4xf32>
  }
  return
}

// Neither the broadcast nor the negation needs an instruction.
// SCALE-NOT: {{dup|fneg}}
// SCALE: fmls {{v[0-9]+.4s, v[0-9]+.4s, v[0-9]+}}.s[3]
func.func @scale(%buffer: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %loaded = vector.load %buffer[%c0] : memref<4xf32>, vector<4xf32>
  %x = arith.addf %loaded, %loaded : vector<4xf32>
  %lane = vector.extract %x[3] : f32 from vector<4xf32>
  %factor = vector.broadcast %lane : f32 to vector<4xf32>
  %negated = arith.negf %x : vector<4xf32>
  %y = math.fma %factor, %negated, %x : vector<4xf32>
  vector.store %y, %buffer[%c0] : memref<4xf32>, vector<4xf32>
  return
}

// Each shuffle is one instruction. The negations keep them from being merged.
// TRANSPOSE: zip1 {{v[0-9]+}}.4s
// TRANSPOSE-NEXT: fneg
// TRANSPOSE-NEXT: zip2 {{v[0-9]+}}.4s
// TRANSPOSE-NEXT: fneg
// TRANSPOSE-NEXT: zip2 {{v[0-9]+}}.2d
// TRANSPOSE-NEXT: fneg
func.func @transpose(%buffer: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %x = vector.load %buffer[%c0] : memref<8xf32>, vector<4xf32>
  %y = vector.load %buffer[%c4] : memref<8xf32>, vector<4xf32>
  %a = arith.addf %x, %y : vector<4xf32>
  %b0 = arith.subf %x, %y : vector<4xf32>
  %s0 = vector.shuffle %a, %b0 [0, 4, 1, 5] : vector<4xf32>, vector<4xf32>
  %b1 = arith.negf %s0 : vector<4xf32>
  %s1 = vector.shuffle %a, %b1 [2, 6, 3, 7] : vector<4xf32>, vector<4xf32>
  %b2 = arith.negf %s1 : vector<4xf32>
  %s2 = vector.shuffle %a, %b2 [2, 3, 6, 7] : vector<4xf32>, vector<4xf32>
  %b3 = arith.negf %s2 : vector<4xf32>
  vector.store %b3, %buffer[%c0] : memref<8xf32>, vector<4xf32>
  return
}
