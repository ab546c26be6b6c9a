// Asks cpuinfo how many cores this machine has, and how large their caches are.
#include "support/target.h"
#include <cpuinfo.h>
#include <string.h>

static const struct {
  int vector_bytes, vector_registers;
} instruction_sets[CN_INSTRUCTION_SET_COUNT] = {
    [CN_X86_AVX2] = {32, 16},
    [CN_X86_AVX512] = {64, 32},
    [CN_ARM64_NEON] = {16, 32},
};

// A small machine. It stands in for one of another architecture, and for what a hypervisor or a container
// hides.
enum { SMALLEST_LEVEL1_BYTES = 32 << 10, SMALLEST_LEVEL2_BYTES = 256 << 10, USUAL_CORES = 4 };

static int64_t cache_bytes(const struct cpuinfo_cache *cache, int64_t least) {
  return cache && cache->size > least ? cache->size : least;
}

cairn_status *cn_target_find(const char *name, cn_target *out_target) {
  bool is_scalar = name && strcmp(name, "scalar") == 0;
  cn_instruction_set set = CN_X86_AVX2;
  if (!is_scalar) CN_TRY(cn_instruction_set_find(name, &set));
  *out_target = (cn_target){
      .instruction_set = set,
      .vector_bytes = is_scalar ? 0 : instruction_sets[set].vector_bytes,
      .vector_registers = instruction_sets[set].vector_registers,
      .level1_bytes = SMALLEST_LEVEL1_BYTES,
      .level2_bytes = SMALLEST_LEVEL2_BYTES,
      .cores = USUAL_CORES,
  };
  if (is_scalar || !cn_instruction_set_is_native(set) || !cpuinfo_initialize()) return NULL;
  out_target->level1_bytes = cache_bytes(cpuinfo_get_l1d_cache(0), SMALLEST_LEVEL1_BYTES);
  out_target->level2_bytes = cache_bytes(cpuinfo_get_l2_cache(0), SMALLEST_LEVEL2_BYTES);
  out_target->cores = (int)cpuinfo_get_cores_count();
  return NULL;
}
