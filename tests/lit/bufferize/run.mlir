// Forms that no StableHLO program is lowered to, run for their answers.
// DEFINE: %{run} = cairn run %s --input 4xi32=1,2,3,4
// RUN: %{run} --entry crossed_destinations -O0 | FileCheck %s --check-prefix=CROSSED
// RUN: %{run} --entry work_before_the_condition -O0 | FileCheck %s --check-prefix=BEFORE
// RUN: %{run} --entry work_before_the_condition | FileCheck %s --check-prefix=BEFORE
// RUN: %{run} --entry bits -O0 | FileCheck %s --check-prefix=BITS
// RUN: %{run} --entry bits | FileCheck %s --check-prefix=BITS

!t = tensor<4xi32>

// Each element becomes the sum of its mirror image and itself times ten, which cannot be done in place.
func.func private @step(%x: !t) -> !t {
  %ten = arith.constant 10 : i32
  %empty = tensor.empty() : !t
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%x, %x : !t, !t) outs(%empty : !t) {
  ^bb0(%own: i32, %mirrored: i32, %out: i32):
    %scaled = arith.muli %own, %ten : i32
    %sum = arith.addi %scaled, %mirrored : i32
    linalg.yield %sum : i32
  } -> !t
  return %r : !t
}

// CROSSED: 4xi32=14,23,32,41
// CROSSED-NEXT: 4xi32=1,2,3,4
func.func @crossed_destinations(%x: !t) -> (!t, !t) {
  %y = call @step(%x) : (!t) -> !t
  %r:2 = plan.dispatch @exchange outs(%x, %y : !t, !t)
  return %r#0, %r#1 : !t, !t
}
func.func private @exchange(%a: !t, %b: !t) -> (!t, !t) attributes {plan.kernel} {
  return %b, %a : !t, !t
}

// The first region makes a new tensor, and passes on both that and the old one, in another order.
// BEFORE: 4xi32=2234,2963,3692,4421
// BEFORE-NEXT: 4xi32=181,262,343,424
func.func @work_before_the_condition(%x: !t) -> (!t, !t) {
  %zero = arith.constant 0 : index
  %limit = arith.constant 1000 : i32
  %r:2 = scf.while (%old = %x) : (!t) -> (!t, !t) {
    %new = func.call @step(%old) : (!t) -> !t
    %first = tensor.extract %new[%zero] : !t
    %goes_on = arith.cmpi slt, %first, %limit : i32
    scf.condition(%goes_on) %new, %old : !t, !t
  } do {
  ^bb0(%new: !t, %old: !t):
    scf.yield %new : !t
  }
  return %r#0, %r#1 : !t, !t
}

// The update must not show through the other type.
// BITS: 4xi32=14,1065353216,32,41
// BITS-NEXT: 4xi32=14,23,32,41
func.func @bits(%x: !t) -> (!t, !t) {
  %second = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %y = call @step(%x) : (!t) -> !t
  %floats = tensor.bitcast %y : !t to tensor<4xf32>
  %updated = tensor.insert %one into %floats[%second] : tensor<4xf32>
  %r = tensor.bitcast %updated : tensor<4xf32> to !t
  return %r, %y : !t, !t
}
