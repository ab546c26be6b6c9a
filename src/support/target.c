// Asks cpuinfo what this machine can run, and how large its caches are.
#include "support/target.h"
#include "support/arena.h"
#include <cpuinfo.h>
#include <string.h>

typedef struct cpu_feature {
  const char *name;
  cn_instruction_set needed_from;
  bool (*is_present)(void);
} cpu_feature;

static const cpu_feature features[] = {
    {"AVX2", CN_X86_AVX2, cpuinfo_has_x86_avx2},
    {"FMA", CN_X86_AVX2, cpuinfo_has_x86_fma3},
    {"F16C", CN_X86_AVX2, cpuinfo_has_x86_f16c},
    {"BMI1", CN_X86_AVX2, cpuinfo_has_x86_bmi},
    {"BMI2", CN_X86_AVX2, cpuinfo_has_x86_bmi2},
    {"LZCNT", CN_X86_AVX2, cpuinfo_has_x86_lzcnt},
    {"POPCNT", CN_X86_AVX2, cpuinfo_has_x86_popcnt},
    {"AVX-512 F", CN_X86_AVX512, cpuinfo_has_x86_avx512f},
    {"AVX-512 DQ", CN_X86_AVX512, cpuinfo_has_x86_avx512dq},
    {"AVX-512 CD", CN_X86_AVX512, cpuinfo_has_x86_avx512cd},
    {"AVX-512 BW", CN_X86_AVX512, cpuinfo_has_x86_avx512bw},
    {"AVX-512 VL", CN_X86_AVX512, cpuinfo_has_x86_avx512vl},
};

static const struct {
  const char *name;
  int vector_bytes, vector_registers;
} instruction_sets[] = {
    [CN_X86_AVX2] = {"x86-64-v3", 32, 16},
    [CN_X86_AVX512] = {"x86-64-v4", 64, 32},
};

// The smallest caches of any CPU with AVX2. They stand in where a hypervisor hides the real ones.
enum { SMALLEST_LEVEL1_BYTES = 32 << 10, SMALLEST_LEVEL2_BYTES = 256 << 10 };

static const char *missing_feature(cn_instruction_set set) {
  for (size_t i = 0; i < CN_COUNT(features); i++)
    if (features[i].needed_from <= set && !features[i].is_present()) return features[i].name;
  return NULL;
}

static cairn_status *find_instruction_set(const char *name, cn_instruction_set *out_set) {
  *out_set = missing_feature(CN_X86_AVX512) ? CN_X86_AVX2 : CN_X86_AVX512;
  if (!name) return NULL;
  for (size_t i = 0; i < CN_COUNT(instruction_sets); i++) {
    *out_set = (cn_instruction_set)i;
    if (strcmp(name, instruction_sets[i].name) == 0) return NULL;
  }
  return cn_error(CAIRN_INVALID_ARGUMENT, "unknown target '%s'; the targets are x86-64-v3 and x86-64-v4",
                  name);
}

static int64_t cache_bytes(const struct cpuinfo_cache *cache, int64_t least) {
  return cache && cache->size > least ? cache->size : least;
}

cairn_status *cn_target_find(const char *name, cn_target *out_target) {
  if (!cpuinfo_initialize()) return cn_error(CAIRN_FAILED, "cannot find out which CPU this machine has");
  cn_instruction_set set;
  CN_TRY(find_instruction_set(name, &set));
  const char *missing = missing_feature(set);
  if (missing)
    return cn_error(CAIRN_UNSUPPORTED, "this CPU lacks %s, which code for %s needs", missing,
                    instruction_sets[set].name);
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
