// Asks the CPU itself, so that a program that only loads executables needs no library for it.
#include "support/instruction_set.h"
#include "support/arena.h"
#include <string.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

static const char *const names[CN_INSTRUCTION_SET_COUNT] = {
    [CN_X86_AVX2] = "x86-64-v3",
    [CN_X86_AVX512] = "x86-64-v4",
    [CN_ARM64_NEON] = "aarch64",
};

#ifdef __x86_64__
static const cn_instruction_set least_native_set = CN_X86_AVX2;

// For the features that Clang's __builtin_cpu_supports does not know.
static unsigned cpuid_ecx(unsigned leaf) {
  unsigned eax, ebx, ecx = 0, edx;
  __get_cpuid(leaf, &eax, &ebx, &ecx, &edx);
  return ecx;
}

const char *cn_instruction_set_lack(cn_instruction_set set) {
  if (set == CN_ARM64_NEON) return "the AArch64 instruction set";
  __builtin_cpu_init();
  const struct {
    const char *name;
    cn_instruction_set needed_from;
    bool is_present;
  } features[] = {
      {"AVX2", CN_X86_AVX2, __builtin_cpu_supports("avx2")},
      {"FMA", CN_X86_AVX2, __builtin_cpu_supports("fma")},
      {"F16C", CN_X86_AVX2, cpuid_ecx(1) & bit_F16C},
      {"BMI1", CN_X86_AVX2, __builtin_cpu_supports("bmi")},
      {"BMI2", CN_X86_AVX2, __builtin_cpu_supports("bmi2")},
      {"LZCNT", CN_X86_AVX2, cpuid_ecx(0x80000001) & bit_LZCNT},
      {"POPCNT", CN_X86_AVX2, __builtin_cpu_supports("popcnt")},
      {"AVX-512 F", CN_X86_AVX512, __builtin_cpu_supports("avx512f")},
      {"AVX-512 DQ", CN_X86_AVX512, __builtin_cpu_supports("avx512dq")},
      {"AVX-512 CD", CN_X86_AVX512, __builtin_cpu_supports("avx512cd")},
      {"AVX-512 BW", CN_X86_AVX512, __builtin_cpu_supports("avx512bw")},
      {"AVX-512 VL", CN_X86_AVX512, __builtin_cpu_supports("avx512vl")},
  };
  for (size_t i = 0; i < CN_COUNT(features); i++)
    if (features[i].needed_from <= set && !features[i].is_present) return features[i].name;
  return NULL;
}
#elif defined(__aarch64__)
static const cn_instruction_set least_native_set = CN_ARM64_NEON;

const char *cn_instruction_set_lack(cn_instruction_set set) {
  return set == CN_ARM64_NEON ? NULL : "the x86-64 instruction set";
}
#else
#error "Cairn runs on x86-64 and AArch64"
#endif

bool cn_instruction_set_is_native(cn_instruction_set set) {
  return (set == CN_ARM64_NEON) == (least_native_set == CN_ARM64_NEON);
}

const char *cn_instruction_set_name(cn_instruction_set set) { return names[set]; }

cairn_status *cn_instruction_set_find(const char *name, cn_instruction_set *out_set) {
  for (int set = CN_INSTRUCTION_SET_COUNT - 1; set >= 0; set--) {
    *out_set = (cn_instruction_set)set;
    if (name ? strcmp(name, names[set]) == 0 : !cn_instruction_set_lack(*out_set)) return NULL;
  }
  *out_set = least_native_set;
  if (!name) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT,
                  "unknown target '%s'; the targets are x86-64-v3, x86-64-v4 and aarch64", name);
}

cairn_status *cn_instruction_set_check(cn_instruction_set set) {
  const char *lack = cn_instruction_set_lack(set);
  return lack ? cn_error(CAIRN_UNSUPPORTED, "this CPU lacks %s, which code for %s needs", lack, names[set])
              : NULL;
}
