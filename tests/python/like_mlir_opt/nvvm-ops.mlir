// FLAGS:
// FLAGS: --nvvm-attach-target
// FLAGS: --nvvm-attach-target="chip=sm_90 O=3 features=+ptx80 fast ftz l=a.bc module=^sec"
gpu.module @first {
}
gpu.module @second [#nvvm.target<O = 2, chip = "sm_80">] {
  llvm.func @kernel(%mask: i32, %x: f32, %flag: i1) attributes {nvvm.kernel} {
    %0 = nvvm.read.ptx.sreg.tid.x range <i32, 0, 8> : i32
    %1 = nvvm.read.ptx.sreg.nctaid.z : i32
    %2 = nvvm.read.ptx.sreg.warpsize : i32
    nvvm.barrier0
    nvvm.bar.warp.sync %mask : i32
    %3 = nvvm.shfl.sync up %mask, %x, %0, %1 {return_value_and_is_valid} : f32 -> !llvm.struct<(f32, i1)>
    %4 = nvvm.vote.sync ballot %mask, %flag -> i32
    %5 = nvvm.vote.sync any %mask, %flag -> i1
    llvm.return
  }
}
