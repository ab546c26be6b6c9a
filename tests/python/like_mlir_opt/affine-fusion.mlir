// FLAGS: --affine-loop-fusion
// FLAGS: --affine-loop-fusion=maximal
// FLAGS: --affine-loop-fusion=mode=producer
// FLAGS: --affine-loop-fusion=mode=sibling
// FLAGS: --affine-loop-fusion=compute-tolerance=2
// FLAGS: --affine-parallelize
// FLAGS: --affine-parallelize="max-nested=1 parallel-reductions"

func.func @chain(%a: memref<16xf32>, %b: memref<16xf32>) {
  %t = memref.alloc() : memref<16xf32>
  %u = memref.alloc() : memref<16xf32>
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 {
    %x0 = affine.load %t[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %u[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 {
    %x0 = affine.load %u[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<16xf32>
  }
  return
}

func.func @stencil(%a: memref<16xf32>, %b: memref<16xf32>) {
  %t = memref.alloc() : memref<16xf32>
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 14 {
    %x0 = affine.load %t[%i] : memref<16xf32>
    %x1 = affine.load %t[%i + 1] : memref<16xf32>
    %x2 = affine.load %t[%i + 2] : memref<16xf32>
    %s1 = arith.addf %x0, %x1 : f32
    %s2 = arith.addf %s1, %x2 : f32
    affine.store %s2, %b[%i] : memref<16xf32>
  }
  return
}

func.func @shifted(%a: memref<16xf32>, %b: memref<16xf32>) {
  %t = memref.alloc() : memref<16xf32>
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 10 {
    %x0 = affine.load %t[%i + 3] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<16xf32>
  }
  return
}

func.func @reversed(%a: memref<16xf32>, %b: memref<16xf32>) {
  %t = memref.alloc() : memref<16xf32>
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 {
    %x0 = affine.load %t[15 - %i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<16xf32>
  }
  return
}

func.func @escaping(%a: memref<16xf32>, %b: memref<16xf32>, %t: memref<16xf32>) {
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 {
    %x0 = affine.load %t[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<16xf32>
  }
  return
}

func.func @escaping_part(%a: memref<16xf32>, %b: memref<16xf32>, %t: memref<16xf32>) {
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 5 {
    %x0 = affine.load %t[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<16xf32>
  }
  return
}

func.func @freed(%a: memref<16xf32>, %b: memref<16xf32>) {
  %t = memref.alloc() : memref<16xf32>
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 {
    %x0 = affine.load %t[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<16xf32>
  }
  memref.dealloc %t : memref<16xf32>
  return
}

func.func @transposed(%a: memref<8x8xf32>, %b: memref<8x8xf32>) {
  %t = memref.alloc() : memref<8x8xf32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x0 = affine.load %a[%i, %j] : memref<8x8xf32>
      %s1 = arith.addf %x0, %x0 : f32
      affine.store %s1, %t[%i, %j] : memref<8x8xf32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x0 = affine.load %t[%j, %i] : memref<8x8xf32>
      %s1 = arith.addf %x0, %x0 : f32
      affine.store %s1, %b[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

func.func @broadcast(%a: memref<8xf32>, %b: memref<8x8xf32>) {
  %t = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    %x0 = affine.load %a[%i] : memref<8xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<8xf32>
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x0 = affine.load %t[%j] : memref<8xf32>
      %s1 = arith.addf %x0, %x0 : f32
      affine.store %s1, %b[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

func.func @tiled_consumer(%a: memref<16xf32>, %b: memref<4x4xf32>) {
  %t = memref.alloc() : memref<16xf32>
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %x0 = affine.load %t[%i * 4 + %j] : memref<16xf32>
      %s1 = arith.addf %x0, %x0 : f32
      affine.store %s1, %b[%i, %j] : memref<4x4xf32>
    }
  }
  return
}

func.func @product(%a: memref<8x8xf32>, %b: memref<8x8xf32>, %c: memref<8x8xf32>) {
  %t = memref.alloc() : memref<8x8xf32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x0 = arith.constant 1.0 : f32
      affine.store %x0, %t[%i, %j] : memref<8x8xf32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.for %k = 0 to 8 {
        %x0 = affine.load %a[%i, %k] : memref<8x8xf32>
        %x1 = affine.load %b[%k, %j] : memref<8x8xf32>
        %x2 = affine.load %t[%i, %j] : memref<8x8xf32>
        %s1 = arith.addf %x0, %x1 : f32
        %s2 = arith.addf %s1, %x2 : f32
        affine.store %s2, %t[%i, %j] : memref<8x8xf32>
      }
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x0 = affine.load %t[%i, %j] : memref<8x8xf32>
      %s1 = arith.addf %x0, %x0 : f32
      affine.store %s1, %c[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

func.func @row_sums(%a: memref<8x8xf32>, %s: memref<8xf32>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x0 = affine.load %a[%i, %j] : memref<8x8xf32>
      %x1 = affine.load %s[%i] : memref<8xf32>
      %s1 = arith.addf %x0, %x1 : f32
      affine.store %s1, %s[%i] : memref<8xf32>
    }
  }
  affine.for %i = 0 to 8 {
    %x0 = affine.load %s[%i] : memref<8xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<8xf32>
  }
  return
}

func.func @two_consumers(%a: memref<16xf32>, %b: memref<16xf32>, %c: memref<16xf32>) {
  %t = memref.alloc() : memref<16xf32>
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 {
    %x0 = affine.load %t[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 {
    %x0 = affine.load %t[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %c[%i] : memref<16xf32>
  }
  return
}

func.func @two_producers(%a: memref<16xf32>, %b: memref<16xf32>, %c: memref<16xf32>) {
  %t = memref.alloc() : memref<16xf32>
  %u = memref.alloc() : memref<16xf32>
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 {
    %x0 = affine.load %b[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %u[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 {
    %x0 = affine.load %t[%i] : memref<16xf32>
    %x1 = affine.load %u[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x1 : f32
    affine.store %s1, %c[%i] : memref<16xf32>
  }
  return
}

func.func @siblings(%a: memref<16xf32>, %b: memref<16xf32>, %c: memref<16xf32>) {
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %c[%i] : memref<16xf32>
  }
  return
}

func.func @sibling_sums(%a: memref<8x8xf32>, %b: memref<8xf32>, %c: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x0 = affine.load %a[%i, %j] : memref<8x8xf32>
      %x1 = affine.load %b[%i] : memref<8xf32>
      %s1 = arith.addf %x0, %x1 : f32
      affine.store %s1, %b[%i] : memref<8xf32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x0 = affine.load %a[%i, %j] : memref<8x8xf32>
      %x1 = affine.load %c[%i] : memref<8xf32>
      %s1 = arith.addf %x0, %x1 : f32
      affine.store %s1, %c[%i] : memref<8xf32>
    }
  }
  return
}

func.func @unrelated(%a: memref<16xf32>, %b: memref<16xf32>, %c: memref<16xf32>, %d: memref<16xf32>) {
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 {
    %x0 = affine.load %c[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %d[%i] : memref<16xf32>
  }
  return
}

func.func @sequential_outside(%a: memref<8x8xf32>, %s: memref<8xf32>) {
  %t = memref.alloc() : memref<8x8xf32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x0 = affine.load %a[%i, %j] : memref<8x8xf32>
      %s1 = arith.addf %x0, %x0 : f32
      affine.store %s1, %t[%i, %j] : memref<8x8xf32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x0 = affine.load %t[%i, %j] : memref<8x8xf32>
      %x1 = affine.load %s[%j] : memref<8xf32>
      %s1 = arith.addf %x0, %x1 : f32
      affine.store %s1, %s[%j] : memref<8xf32>
    }
  }
  return
}

func.func @symbolic(%a: memref<?xf32>, %b: memref<?xf32>, %t: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    %x0 = affine.load %a[%i] : memref<?xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<?xf32>
  }
  affine.for %i = 0 to %n {
    %x0 = affine.load %t[%i] : memref<?xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<?xf32>
  }
  return
}

func.func @strided(%a: memref<16xf32>, %b: memref<16xf32>) {
  %t = memref.alloc() : memref<16xf32>
  affine.for %i = 0 to 16 step 2 {
    %x0 = affine.load %a[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %t[%i] : memref<16xf32>
  }
  affine.for %i = 0 to 16 step 2 {
    %x0 = affine.load %t[%i] : memref<16xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %b[%i] : memref<16xf32>
  }
  return
}

func.func @interleaved(%a: memref<32xf32>, %n: index) {
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i * 2 + 1] : memref<32xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %a[%i * 2] : memref<32xf32>
  }
  return
}

func.func @unknown_shift(%a: memref<?xf32>, %n: index) {
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i + symbol(%n)] : memref<?xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %a[%i] : memref<?xf32>
  }
  return
}

func.func @unknown_scale(%a: memref<?xf32>, %n: index) {
  affine.for %i = 0 to 16 {
    %x0 = arith.constant 1.0 : f32
    affine.store %x0, %a[%i * symbol(%n)] : memref<?xf32>
  }
  return
}

func.func @far_apart(%a: memref<32xf32>) {
  affine.for %i = 0 to 16 {
    %x0 = affine.load %a[%i + 16] : memref<32xf32>
    %s1 = arith.addf %x0, %x0 : f32
    affine.store %s1, %a[%i] : memref<32xf32>
  }
  return
}

func.func @scan_rows(%a: memref<8x8xf32>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 1 to 8 {
      %x0 = affine.load %a[%i, %j - 1] : memref<8x8xf32>
      %s1 = arith.addf %x0, %x0 : f32
      affine.store %s1, %a[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

func.func @halves(%a: memref<16xf32>) {
  affine.for %i = 0 to 16 {
    %x0 = arith.constant 1.0 : f32
    affine.store %x0, %a[%i floordiv 2] : memref<16xf32>
  }
  return
}

func.func @total(%a: memref<16xf32>, %start: f32) -> f32 {
  %r = affine.for %i = 0 to 16 iter_args(%sum = %start) -> f32 {
    %x = affine.load %a[%i] : memref<16xf32>
    %next = arith.addf %x, %sum : f32
    affine.yield %next : f32
  }
  return %r : f32
}
