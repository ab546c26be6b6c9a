// FLAGS: --ownership-based-buffer-deallocation
// FLAGS: --ownership-based-buffer-deallocation=private-function-dynamic-ownership
// FLAGS: --buffer-deallocation-pipeline

func.func private @use(memref<4xf32>)

func.func @temporaries(%a: memref<4xf32>) -> memref<?xf32> {
  %t = memref.alloc() : memref<4xf32>
  %u = memref.alloc() : memref<4xf32>
  %v = memref.alloc() : memref<4xf32>
  %s = memref.alloca() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  memref.copy %t, %s : memref<4xf32> to memref<4xf32>
  memref.copy %s, %u : memref<4xf32> to memref<4xf32>
  memref.copy %u, %v : memref<4xf32> to memref<4xf32>
  %r = memref.cast %u : memref<4xf32> to memref<?xf32>
  return %r : memref<?xf32>
}

func.func private @returns_argument(%a: memref<4xf32>) -> memref<4xf32> {
  return %a : memref<4xf32>
}

func.func @calls(%a: memref<4xf32>, %b: memref<4xf32>) {
  %r = call @returns_argument(%a) : (memref<4xf32>) -> memref<4xf32>
  memref.copy %r, %b : memref<4xf32> to memref<4xf32>
  return
}

func.func @branch(%c: i1, %a: memref<4xf32>, %b: memref<4xf32>) {
  %r = scf.if %c -> memref<4xf32> {
    %x = memref.alloc() : memref<4xf32>
    %y = memref.alloc() : memref<4xf32>
    memref.copy %x, %y : memref<4xf32> to memref<4xf32>
    scf.yield %y : memref<4xf32>
  } else {
    scf.yield %a : memref<4xf32>
  }
  memref.copy %r, %b : memref<4xf32> to memref<4xf32>
  return
}

func.func @returned_branch(%c: i1, %a: memref<4xf32>) -> memref<4xf32> {
  %r = scf.if %c -> memref<4xf32> {
    %x = memref.alloc() : memref<4xf32>
    scf.yield %x : memref<4xf32>
  } else {
    scf.yield %a : memref<4xf32>
  }
  return %r : memref<4xf32>
}

func.func @either(%c: i1) -> memref<4xf32> {
  %x = memref.alloc() : memref<4xf32>
  %y = memref.alloc() : memref<4xf32>
  %r = arith.select %c, %x, %y : memref<4xf32>
  return %r : memref<4xf32>
}

func.func @loop(%n: index, %m: index, %a: memref<4xf32>, %b: memref<4xf32>) {
  %r = scf.for %i = %n to %m step %n iter_args(%x = %a) -> memref<4xf32> {
    %y = memref.alloc() : memref<4xf32>
    memref.copy %x, %y : memref<4xf32> to memref<4xf32>
    scf.yield %y : memref<4xf32>
  }
  memref.copy %r, %b : memref<4xf32> to memref<4xf32>
  scf.forall (%i) in (%n) {
    %t = memref.alloc() : memref<4xf32>
    func.call @use(%t) : (memref<4xf32>) -> ()
  }
  return
}

func.func @until(%a: memref<4xi1>, %i: index) -> i1 {
  %r = scf.while (%x = %a) : (memref<4xi1>) -> memref<4xi1> {
    %more = memref.load %x[%i] : memref<4xi1>
    scf.condition(%more) %x : memref<4xi1>
  } do {
  ^bb0(%y: memref<4xi1>):
    %z = memref.alloc() : memref<4xi1>
    memref.copy %y, %z : memref<4xi1> to memref<4xi1>
    scf.yield %z : memref<4xi1>
  }
  %last = memref.load %r[%i] : memref<4xi1>
  return %last : i1
}

func.func @blocks(%c: i1, %a: memref<4xf32>, %o: memref<4xf32>) {
  %t = memref.alloc() : memref<4xf32>
  cf.cond_br %c, ^join(%a : memref<4xf32>), ^other
^other:
  %u = memref.alloc() : memref<4xf32>
  memref.copy %t, %u : memref<4xf32> to memref<4xf32>
  cf.br ^join(%u : memref<4xf32>)
^join(%m: memref<4xf32>):
  memref.copy %m, %o : memref<4xf32> to memref<4xf32>
  return
}

func.func private @make(%n: index) -> memref<?xf32> {
  %m = memref.alloc(%n) : memref<?xf32>
  return %m : memref<?xf32>
}

func.func @frees_a_result(%n: index, %x: f32) -> f32 {
  %m = call @make(%n) : (index) -> memref<?xf32>
  %t = memref.alloc(%n) : memref<?xf32>
  memref.copy %m, %t : memref<?xf32> to memref<?xf32>
  %v = memref.load %t[%n] : memref<?xf32>
  return %v : f32
}

func.func @selects_an_argument(%c: i1, %a: memref<4xf32>, %i: index) -> f32 {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  %s = arith.select %c, %t, %a : memref<4xf32>
  %v = memref.load %s[%i] : memref<4xf32>
  return %v : f32
}

func.func @returns_a_view(%c: i1, %a: memref<4xf32>) -> memref<2xf32, strided<[1], offset: 1>> {
  %t = memref.alloc() : memref<4xf32>
  scf.if %c {
    %u = memref.alloc() : memref<4xf32>
    memref.copy %a, %u : memref<4xf32> to memref<4xf32>
    memref.copy %u, %t : memref<4xf32> to memref<4xf32>
  }
  %s = memref.subview %t[1] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 1>>
  return %s : memref<2xf32, strided<[1], offset: 1>>
}

func.func @both_branches_allocate(%c: i1, %a: memref<4xf32>) -> memref<4xf32> {
  %r = scf.if %c -> memref<4xf32> {
    %u = memref.alloc() : memref<4xf32>
    memref.copy %a, %u : memref<4xf32> to memref<4xf32>
    scf.yield %u : memref<4xf32>
  } else {
    %u = memref.alloc() : memref<4xf32>
    scf.yield %u : memref<4xf32>
  }
  return %r : memref<4xf32>
}

func.func @loop_starts_from_its_own(%l: index, %n: index, %s: index, %i: index) -> f32 {
  %t = memref.alloc() : memref<4xf32>
  %r = scf.for %k = %l to %n step %s iter_args(%x = %t) -> memref<4xf32> {
    %y = memref.alloc() : memref<4xf32>
    memref.copy %x, %y : memref<4xf32> to memref<4xf32>
    scf.yield %y : memref<4xf32>
  }
  %v = memref.load %r[%i] : memref<4xf32>
  return %v : f32
}

func.func @yields_an_outer_buffer(%c: i1, %a: memref<4xf32>, %i: index) -> f32 {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  %r = scf.if %c -> memref<4xf32> {
    %u = memref.alloc() : memref<4xf32>
    memref.copy %t, %u : memref<4xf32> to memref<4xf32>
    scf.yield %u : memref<4xf32>
  } else {
    scf.yield %t : memref<4xf32>
  }
  %v = memref.load %r[%i] : memref<4xf32>
  return %v : f32
}

func.func @two_results(%a: memref<4xf32>) -> (memref<4xf32>, memref<4xf32>) {
  %t = memref.alloc() : memref<4xf32>
  %u = memref.alloc() : memref<4xf32>
  %w = memref.alloc() : memref<4xf32>
  memref.copy %w, %t : memref<4xf32> to memref<4xf32>
  return %t, %u : memref<4xf32>, memref<4xf32>
}

func.func @returns_from_blocks(%c: i1, %a: memref<4xf32>) -> memref<4xf32> {
  cf.cond_br %c, ^x, ^y
^x:
  %u = memref.alloc() : memref<4xf32>
  cf.br ^z(%u : memref<4xf32>)
^y:
  cf.br ^z(%a : memref<4xf32>)
^z(%m: memref<4xf32>):
  return %m : memref<4xf32>
}
