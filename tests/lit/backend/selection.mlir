// REQUIRES: x86_64
// RUN: cairn compile %s --emit=asm --target=x86-64-v3 --entry=addresses | FileCheck %s --check-prefix=ADDRESSES
// RUN: cairn compile %s --emit=asm --target=x86-64-v3 --entry=clamp | FileCheck %s --check-prefix=CLAMP
// RUN: cairn compile %s --emit=asm --target=x86-64-v3 --entry=divide | FileCheck %s --check-prefix=DIVIDE
// RUN: cairn compile %s --emit=asm --target=x86-64-v3 --entry=transpose | FileCheck %s --check-prefix=TRANSPOSE
// RUN: cairn compile %s --emit=asm --target=x86-64-v3 --entry=library | FileCheck %s --check-prefix=LIBRARY

// The row joins the base ahead of the loop, the constant becomes a displacement, and one load is an operand.
// ADDRESSES: ; inner loop
// ADDRESSES-NEXT: [[TOP:[0-9a-f]+]] vmovups [[X:ymm[0-9]+]], {{\[}}[[PLACE:r[a-z0-9]+\+r[a-z0-9]+\*4]]]
// ADDRESSES-NEXT: vaddps [[SUM:ymm[0-9]+]], [[X]], {{\[}}[[PLACE]]+0x20]
// ADDRESSES-NEXT: vmovups {{\[}}[[PLACE]]], [[SUM]]
// ADDRESSES-NEXT: lea
// ADDRESSES-NEXT: cmp {{r[a-z0-9]+}}, 0x40
// ADDRESSES-NEXT: jl 0x[[TOP]]
func.func @addresses(%buffer: memref<1024xf32>, %row: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %c64 step %c8 {
    %here = arith.addi %row, %i : index
    %next = arith.addi %here, %c8 : index
    %x = vector.load %buffer[%here] : memref<1024xf32>, vector<8xf32>
    %y = vector.load %buffer[%next] : memref<1024xf32>, vector<8xf32>
    %sum = arith.addf %x, %y : vector<8xf32>
    vector.store %sum, %buffer[%here] : memref<1024xf32>, vector<8xf32>
  }
  return
}

// CLAMP-NOT: vcmp
// CLAMP: vmaxps
// CLAMP-NEXT: vminps
// CLAMP-NOT: vblend
func.func @clamp(%buffer: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %low = arith.constant dense<-1.0> : vector<8xf32>
  %high = arith.constant dense<6.0> : vector<8xf32>
  %x = vector.load %buffer[%c0] : memref<8xf32>, vector<8xf32>
  %raised = arith.maximumf %x, %low : vector<8xf32>
  %is_less = arith.cmpf olt, %raised, %high : vector<8xf32>
  %clamped = arith.select %is_less, %raised, %high : vector<8xi1>, vector<8xf32>
  vector.store %clamped, %buffer[%c0] : memref<8xf32>, vector<8xf32>
  return
}

// DIVIDE: divide:
// DIVIDE-NOT: div
// DIVIDE: ret
func.func @divide(%a: i64, %b: i32) -> (i64, i32) {
  %seven = arith.constant 7 : i64
  %ten = arith.constant -10 : i32
  %quotient = arith.divui %a, %seven : i64
  %remainder = arith.remsi %b, %ten : i32
  return %quotient, %remainder : i64, i32
}

// Each shuffle is one instruction. The negations keep them from being merged.
// TRANSPOSE: vunpcklps
// TRANSPOSE: vxorps
// TRANSPOSE-NEXT: vunpckhps
// TRANSPOSE-NEXT: vxorps
// TRANSPOSE-NEXT: vshufps {{.*}}, 0x44
// TRANSPOSE-NEXT: vxorps
// TRANSPOSE-NEXT: vshufps {{.*}}, 0xee
// TRANSPOSE-NEXT: vxorps
// TRANSPOSE-NEXT: vperm2f128 {{.*}}, 0x31
// TRANSPOSE-NEXT: vxorps
func.func @transpose(%buffer: memref<16xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %x = vector.load %buffer[%c0] : memref<16xf32>, vector<8xf32>
  %y = vector.load %buffer[%c8] : memref<16xf32>, vector<8xf32>
  %a = arith.addf %x, %y : vector<8xf32>
  %b0 = arith.subf %x, %y : vector<8xf32>
  %s0 = vector.shuffle %a, %b0 [0, 8, 1, 9, 4, 12, 5, 13] : vector<8xf32>, vector<8xf32>
  %b1 = arith.negf %s0 : vector<8xf32>
  %s1 = vector.shuffle %a, %b1 [2, 10, 3, 11, 6, 14, 7, 15] : vector<8xf32>, vector<8xf32>
  %b2 = arith.negf %s1 : vector<8xf32>
  %s2 = vector.shuffle %a, %b2 [0, 1, 8, 9, 4, 5, 12, 13] : vector<8xf32>, vector<8xf32>
  %b3 = arith.negf %s2 : vector<8xf32>
  %s3 = vector.shuffle %a, %b3 [2, 3, 10, 11, 6, 7, 14, 15] : vector<8xf32>, vector<8xf32>
  %b4 = arith.negf %s3 : vector<8xf32>
  %s4 = vector.shuffle %a, %b4 [4, 5, 6, 7, 12, 13, 14, 15] : vector<8xf32>, vector<8xf32>
  %b5 = arith.negf %s4 : vector<8xf32>
  vector.store %b5, %buffer[%c0] : memref<16xf32>, vector<8xf32>
  return
}

// LIBRARY-COUNT-8: vzeroupper{{[[:space:]]+[0-9a-f]+}} call rax
// LIBRARY: vzeroupper
// LIBRARY-NEXT: ret
func.func @library(%buffer: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %x = vector.load %buffer[%c0] : memref<8xf32>, vector<8xf32>
  %y = rt.library_call "tgammaf"(%x) : vector<8xf32>
  vector.store %y, %buffer[%c0] : memref<8xf32>, vector<8xf32>
  return
}
