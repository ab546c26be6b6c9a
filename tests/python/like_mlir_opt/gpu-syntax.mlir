// FLAGS: --mlir-print-op-generic
// FLAGS: --symbol-dce
module attributes {gpu.container_module} {
  gpu.module @kernels [#nvvm.target] attributes {app.note = 1 : i32} {
    gpu.func @helper(%x: f32) -> f32 {
      gpu.return %x : f32
    }
    gpu.func @all(%m: memref<64xf32, #gpu.address_space<global>>, %n: i32)
        workgroup(%shared: memref<32xf32, #gpu.address_space<workgroup>>)
        private(%own: memref<4xf32, #gpu.address_space<private>>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 2, 1, 1>} {
      %t = gpu.thread_id x
      %b = gpu.block_id y upper_bound 8
      %d = gpu.block_dim z
      %g = gpu.grid_dim x
      %i = gpu.global_id x
      %lane = gpu.lane_id
      %subgroup = gpu.subgroup_id : index
      %subgroups = gpu.num_subgroups : index
      %size = gpu.subgroup_size upper_bound 64 : index
      %x = memref.load %m[%t] : memref<64xf32, #gpu.address_space<global>>
      %y, %valid = gpu.shuffle xor %x, %n, %n : f32
      %sum = gpu.subgroup_reduce add %y : (f32) -> f32
      %most = gpu.subgroup_reduce maximumf %y uniform cluster(size = 4) : (f32) -> f32
      %least = gpu.subgroup_reduce minsi %n cluster(size = 4, stride = 2) : (i32) -> i32
      %all = gpu.all_reduce add %sum uniform {} : (f32) -> f32
      %own_rule = gpu.all_reduce %n {
      ^bb0(%left: i32, %right: i32):
        %both = arith.xori %left, %right : i32
        gpu.yield %both : i32
      } : (i32) -> i32
      gpu.barrier
      gpu.printf "thread %d: %f\n", %n, %all : i32, f32
      gpu.printf "done\n"
      gpu.return
    }
  }
  gpu.binary @built [#gpu.object<#nvvm.target, "bytes">, #gpu.object<#nvvm.target, properties = {O = 2 : i32}, assembly = "text">]
  gpu.binary @chosen <#gpu.select_object<1>> [#gpu.object<#nvvm.target, bin = "a">, #gpu.object<#nvvm.target, offload = "b">]
  func.func @host(%m: memref<64xf32, #gpu.address_space<global>>, %n: i32, %c: index, %h: memref<?xf32>, %u: memref<*xf32>, %v: f32, %w: i64) {
    gpu.host_register %u : memref<*xf32>
    %t0 = gpu.wait async
    %d, %t1 = gpu.alloc async [%t0] (%c) : memref<?xf32>
    %shared = gpu.alloc host_shared () : memref<4xf32>
    %t2 = gpu.memcpy async [%t1] %d, %h : memref<?xf32>, memref<?xf32>
    %t3 = gpu.memset async [%t1, %t2] %d, %v : memref<?xf32>, f32
    gpu.memcpy %h, %d : memref<?xf32>, memref<?xf32>
    %t4 = gpu.launch_func async [%t3] @kernels::@all blocks in (%c, %c, %c) threads in (%c, %c, %c) dynamic_shared_memory_size %n args(%m : memref<64xf32, #gpu.address_space<global>>, %n : i32)
    gpu.launch_func @built::@any clusters in (%w, %w, %w) blocks in (%w, %w, %w) threads in (%w, %w, %w) : i64
    gpu.launch_func <%w : i64> @built::@any blocks in (%c, %c, %c) threads in (%c, %c, %c) args(%v : f32) {app.note}
    %t5 = gpu.dealloc async [%t4] %d : memref<?xf32>
    gpu.dealloc %shared : memref<4xf32>
    gpu.wait [%t5]
    gpu.wait
    %t6 = gpu.launch async [%t5] blocks(%bx, %by, %bz) in (%gx = %c, %gy = %c, %gz = %c) threads(%tx, %ty, %tz) in (%sx = %c, %sy = %c, %sz = %c)
        dynamic_shared_memory_size %n module(@a) function(@b)
        workgroup(%tile: memref<8xf32, #gpu.address_space<workgroup>>) private(%own: memref<1xf32, #gpu.address_space<private>>) {
      memref.store %v, %tile[%tx] : memref<8xf32, #gpu.address_space<workgroup>>
      gpu.terminator
    } {app.note}
    gpu.host_unregister %u : memref<*xf32>
    gpu.set_default_device %n
    scf.parallel (%i) = (%c) to (%c) step (%c) {
    } {mapping = [#gpu.loop_dim_map<processor = block_x, map = (d0) -> (d0), bound = (d0) -> (d0)>]}
    scf.forall (%i, %j) in (4, 4) {
    } {mapping = [#gpu.thread<x>, #gpu.thread<y>]}
    return
  }
}
