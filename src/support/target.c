// Asks cpuinfo how many cores this machine has, and how large their caches are.
#include "support/target.h"
#include <cpuinfo.h>

static const struct {
  int vector_bytes, vector_registers;
} instruction_sets[CN_INSTRUCTION_SET_COUNT] = {
    [CN_X86_AVX2] = {32, 16},
    [CN_X86_AVX512] = {64, 32},
};

// The smallest caches of any CPU with AVX2. They stand in where a hypervisor hides the real ones.
enum { SMALLEST_LEVEL1_BYTES = 32 << 10, SMALLEST_LEVEL2_BYTES = 256 << 10 };

static int64_t cache_bytes(const struct cpuinfo_cache *cache, int64_t least) {
  return cache && cache->size > least ? cache->size : least;
}

cairn_status *cn_target_find(const char *name, cn_target *out_target) {
  if (!cpuinfo_initialize()) return cn_error(CAIRN_FAILED, "cannot find out which CPU this machine has");
  cn_instruction_set set;
  CN_TRY(cn_instruction_set_find(name, &set));
  *out_target = (cn_target){
      .instruction_set = set,
      .vector_bytes = instruction_sets[set].vector_bytes,
      .vector_registers = instruction_sets[set].vector_registers,
      .level1_bytes = cache_bytes(cpuinfo_get_l1d_cache(0), SMALLEST_LEVEL1_BYTES),
      .level2_bytes = cache_bytes(cpuinfo_get_l2_cache(0), SMALLEST_LEVEL2_BYTES),
      .cores = (int)cpuinfo_get_cores_count(),
  };
  return NULL;
}
