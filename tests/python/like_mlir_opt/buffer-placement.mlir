// FLAGS: --buffer-loop-hoisting
// FLAGS: --promote-buffers-to-stack
// FLAGS: --expand-realloc

func.func @temporaries(%n: index, %a: memref<4xf32>, %v: memref<?xf32>) -> (memref<4xf32>, memref<?xf32>) {
  %small = memref.alloc() {alignment = 16} : memref<4xf32>
  %large = memref.alloc() : memref<400xf32>
  %r = scf.for %i = %n to %n step %n iter_args(%x = %a) -> memref<4xf32> {
    %open = memref.alloc(%n) : memref<?xf32>
    %varying = memref.alloc(%i) : memref<?xf32>
    %yielded = memref.alloc() : memref<4xf32>
    memref.copy %open, %varying : memref<?xf32> to memref<?xf32>
    memref.copy %small, %yielded : memref<4xf32> to memref<4xf32>
    scf.yield %yielded : memref<4xf32>
  }
  %longer = memref.realloc %v(%n) : memref<?xf32> to memref<?xf32>
  return %r, %longer : memref<4xf32>, memref<?xf32>
}
