// Reads the names of targets. cpuinfo tells how many cores this machine has, and how large their caches are.
#include "support/target.h"
#include "support/text.h"
#include <stdio.h>
#include <stdlib.h>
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

#ifdef CN_WITHOUT_CPUINFO
static void measure_host(cn_target *target) { (void)target; }
#else
#include <cpuinfo.h>

static int64_t cache_bytes(const struct cpuinfo_cache *cache, int64_t least) {
  return cache && cache->size > least ? cache->size : least;
}

static void measure_host(cn_target *target) {
  if (!cpuinfo_initialize()) return;
  target->level1_bytes = cache_bytes(cpuinfo_get_l1d_cache(0), SMALLEST_LEVEL1_BYTES);
  target->level2_bytes = cache_bytes(cpuinfo_get_l2_cache(0), SMALLEST_LEVEL2_BYTES);
  target->cores = (int)cpuinfo_get_cores_count();
}
#endif

static cairn_status *find_host(const char *name, cn_target *out_target) {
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
  if (!is_scalar && cn_instruction_set_is_native(set)) measure_host(out_target);
  return NULL;
}

// The driver compiles PTX for the oldest chip that CUDA 13 knows to any later one.
enum { OLDEST_CHIP = 75, NEWEST_CHIP = 129 };

static const struct {
  const char *name;
  cn_gpu_facts gpu;
} devices[] = {
    [CN_DEVICE_CPU] = {"cpu"},
    [CN_DEVICE_CUDA] = {"cuda",
                        {.chip = OLDEST_CHIP,
                         .subgroup_size = 32,
                         .max_threads = 1024,
                         .max_grid = {INT32_MAX, 65535, 65535},
                         .shared_bytes = 48 << 10,
                         .processors = 128}},
    [CN_DEVICE_VULKAN] =
        {"vulkan",
         {.max_threads = 256, .max_grid = {65535, 65535, 65535}, .shared_bytes = 32 << 10, .processors = 64}},
};

const char *cn_device_name(cn_device_kind device) { return devices[device].name; }

cairn_features cn_device_feature(cn_device_kind device) {
  return device == CN_DEVICE_CUDA     ? CAIRN_FEATURE_CUDA
         : device == CN_DEVICE_VULKAN ? CAIRN_FEATURE_VULKAN
                                      : 0;
}

static bool choose_device(const char *name, cn_target *target) {
  for (size_t i = 0; i < CN_COUNT(devices); i++) {
    if (strcmp(name, devices[i].name) != 0) continue;
    target->device = (cn_device_kind)i;
    target->gpu = devices[i].gpu;
    return true;
  }
  return false;
}

static bool is_chip(const char *name) { return strncmp(name, "sm_", 3) == 0; }

static cairn_status *choose_gpu(const char *name, cn_target *target) {
  if (choose_device(name, target)) return NULL;
  char *end = NULL;
  long chip = is_chip(name) ? strtol(name + 3, &end, 10) : 0;
  if (chip < OLDEST_CHIP || chip > NEWEST_CHIP || *end)
    return cn_error(CAIRN_INVALID_ARGUMENT,
                    "unknown GPU '%s'; the GPUs are vulkan, cuda, and CUDA's chips from sm_%d on", name,
                    OLDEST_CHIP);
  choose_device("cuda", target);
  target->gpu.chip = (int)chip;
  return NULL;
}

cairn_status *cn_target_find(const char *name, cn_target *out_target) {
  if (name && (is_chip(name) || choose_device(name, out_target))) {
    CN_TRY(find_host(NULL, out_target));
    return choose_gpu(name, out_target);
  }
  const char *plus = name ? strchr(name, '+') : NULL;
  if (!plus) return find_host(name, out_target);
  char host[32];
  snprintf(host, sizeof host, "%.*s", (int)(plus - name), name);
  CN_TRY(find_host(host, out_target));
  return choose_gpu(plus + 1, out_target);
}

cairn_status *cn_target_find_for_device(const char *device, const char *name, cn_target *out_target) {
  CN_TRY(cn_target_find(name, out_target));
  if (!device) return NULL;
  cn_target asked = *out_target;
  if (!choose_device(device, &asked))
    return cn_error(CAIRN_INVALID_ARGUMENT, "unknown device '%s'; the devices are cpu, cuda and vulkan",
                    device);
  if (out_target->device == CN_DEVICE_CPU) *out_target = asked;
  if (out_target->device == asked.device) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT, "the target '%s' is for the device %s, not %s", name,
                  cn_device_name(out_target->device), device);
}
