// FLAGS: --gpu-to-llvm
// FLAGS: --gpu-to-llvm=use-bare-pointers-for-kernels
module attributes {gpu.container_module} {
  gpu.binary @kernels [#gpu.object<#nvvm.target, assembly = "">]
  func.func @launch(%m: memref<4x2xf32>, %n: index, %bytes: i32) {
    gpu.launch_func @kernels::@fill blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<4x2xf32>, %n : index)
    %start = gpu.wait async
    %done = gpu.launch_func async [%start] @kernels::@fill blocks in (%n, %n, %n) threads in (%n, %n, %n)
        dynamic_shared_memory_size %bytes args(%m : memref<4x2xf32>)
    %joined = gpu.wait async [%done]
    gpu.wait [%joined]
    return
  }
}
// -----
func.func @memory(%host: memref<?x3xf32>, %any: memref<*xf16>, %n: index, %x: f32, %device: i32) {
  gpu.set_default_device %device
  gpu.host_register %any : memref<*xf16>
  %0 = gpu.wait async
  %m, %1 = gpu.alloc async [%0] (%n) : memref<?x3xf32>
  %2 = gpu.memcpy async [%1] %m, %host : memref<?x3xf32>, memref<?x3xf32>
  %3 = gpu.memset async [%2] %m, %x : memref<?x3xf32>, f32
  %4 = gpu.dealloc async [%3] %m : memref<?x3xf32>
  gpu.wait [%4]
  gpu.host_unregister %any : memref<*xf16>
  return
}
