// SPIR-V modules and their kernels. A module that asks for more than its device has is undefined behaviour in
// Vulkan, so its capabilities and sizes are checked here.
#include "runtime/gpu/vulkan/vulkan.h"
#include "support/arena.h"
#include <inttypes.h>
#include <string.h>

// From the SPIR-V specification.
enum { MAGIC = 0x07230203, BOUND_WORD = 3, HEADER_WORDS = 5 };
enum {
  OP_ENTRY_POINT = 15,
  OP_EXECUTION_MODE = 16,
  OP_CAPABILITY = 17,
  OP_TYPE_INT = 21,
  OP_TYPE_FLOAT = 22,
  OP_TYPE_VECTOR = 23,
  OP_TYPE_ARRAY = 28,
  OP_TYPE_POINTER = 32,
  OP_CONSTANT = 43,
  OP_FUNCTION = 54,
  OP_VARIABLE = 59,
  OP_DECORATE = 71,
};
enum {
  MODE_LOCAL_SIZE = 17,
  MODE_KEEP_SUBNORMALS = 4459,
  MODE_KEEP_SPECIAL_VALUES = 4461,
  MODE_ROUND_TO_EVEN = 4462
};
enum { DECORATION_SPEC_ID = 1, STORAGE_WORKGROUP = 4, ALL_WIDTHS = 16 | 32 | 64 };
enum {
  CAPABILITY_SHADER = 1,
  CAPABILITY_INT64 = 11,
  FIRST_SUBGROUP_CAPABILITY = 61,
  FIRST_FLOAT_CONTROL = 4464,
  LAST_FLOAT_CONTROL = 4468,
  CAPABILITY_ADDRESSES = 5347,
  NO_CAPABILITY = -1,
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FEATURE(capability, version, name)                                                                   \
  { capability, offsetof(cn_vulkan_features, version.name), #name }
// NOLINTEND(bugprone-macro-parentheses)
static const struct {
  int capability;
  size_t offset;
  const char *name;
} features[] = {
    FEATURE(CAPABILITY_ADDRESSES, of_1_2, bufferDeviceAddress),
    FEATURE(CAPABILITY_INT64, of_1_0.features, shaderInt64),
    FEATURE(10, of_1_0.features, shaderFloat64),
    FEATURE(22, of_1_0.features, shaderInt16),
    FEATURE(4433, of_1_1, storageBuffer16BitAccess),
    FEATURE(4435, of_1_1, storagePushConstant16),
    FEATURE(9, of_1_2, shaderFloat16),
    FEATURE(39, of_1_2, shaderInt8),
    FEATURE(4448, of_1_2, storageBuffer8BitAccess),
    FEATURE(4450, of_1_2, storagePushConstant8),
    FEATURE(NO_CAPABILITY, of_1_2, shaderSubgroupExtendedTypes),
};

// In the order of both their capabilities and their flags.
static const char *const subgroup_operations[] = {
    "basic subgroup operations", "subgroup votes",    "subgroup arithmetic",
    "subgroup ballots",          "subgroup shuffles", "relative subgroup shuffles",
};

struct cn_gpu_module {
  VkShaderModule handle;
  cn_gpu_kernel *kernels;
  size_t size;
  // For each id: a type's bytes, a constant's value, or the shared memory that a variable takes.
  uint64_t *measures;
  uint32_t bound;
  VkBool32 fuses[2]; // By cn_vulkan_flag.
  size_t word_count;
  _Alignas(8) uint32_t words[];
};

static VkBool32 *flag_in(const cn_vulkan_features *set, size_t feature) {
  return (VkBool32 *)((const char *)set + features[feature].offset);
}

static cairn_status *lacks(const cn_gpu *gpu, const char *what) {
  return cn_error(CAIRN_UNSUPPORTED, "the Vulkan device %s lacks %s, which the program needs",
                  gpu->properties.deviceName, what);
}

static cairn_status *check_capability(const cn_gpu *gpu, uint32_t capability) {
  if (capability <= CAPABILITY_SHADER) return NULL;
  if (capability >= FIRST_FLOAT_CONTROL && capability <= LAST_FLOAT_CONTROL) return NULL;
  for (size_t i = 0; i < CN_COUNT(features); i++)
    if (features[i].capability == (int64_t)capability)
      return *flag_in(&gpu->enabled, i) ? NULL : lacks(gpu, features[i].name);
  uint32_t bit = capability - FIRST_SUBGROUP_CAPABILITY;
  if (bit >= CN_COUNT(subgroup_operations))
    return cn_error(CAIRN_UNSUPPORTED, "a module needs SPIR-V's capability %u, which Cairn does not enable",
                    capability);
  return gpu->properties_1_1.subgroupSupportedOperations >> bit & 1 ? NULL
                                                                    : lacks(gpu, subgroup_operations[bit]);
}

cairn_status *cn_vulkan_choose_features(cn_gpu *gpu, const cn_vulkan_features *offered) {
  for (size_t i = 0; i < CN_COUNT(features); i++) *flag_in(&gpu->enabled, i) = *flag_in(offered, i);
  CN_TRY(check_capability(gpu, CAPABILITY_ADDRESSES));
  return check_capability(gpu, CAPABILITY_INT64);
}

typedef struct instruction {
  uint32_t opcode, count; // Of its operands.
  const uint32_t *operands;
} instruction;

// Steps through the declarations that come before the functions. Start with all zeros.
static bool advance(const cn_gpu_module *module, instruction *current) {
  size_t at = current->operands ? (size_t)(current->operands - module->words) + current->count : HEADER_WORDS;
  if (at >= module->word_count) return false;
  *current = (instruction){module->words[at] & 0xFFFF, (module->words[at] >> 16) - 1, module->words + at + 1};
  return current->count < module->word_count - at && current->opcode != OP_FUNCTION;
}

static uint32_t operand(instruction op, size_t position) {
  return position < op.count ? op.operands[position] : 0;
}

static uint64_t *measure_of(const cn_gpu_module *module, instruction op, size_t position) {
  return &module->measures[operand(op, position) < module->bound ? operand(op, position) : 0];
}

static void measure(const cn_gpu_module *module, instruction op) {
  uint64_t *first = measure_of(module, op, 0), *second = measure_of(module, op, 1),
           *third = measure_of(module, op, 2);
  switch (op.opcode) {
  case OP_TYPE_INT:
  case OP_TYPE_FLOAT: *first = operand(op, 1) / 8; break;
  case OP_TYPE_VECTOR: *first = *second * operand(op, 2); break;
  case OP_TYPE_ARRAY: *first = *second * *third; break;
  case OP_TYPE_POINTER: *first = operand(op, 1) == STORAGE_WORKGROUP ? *third : 0; break;
  case OP_CONSTANT: *second = operand(op, 2); break;
  case OP_VARIABLE: *second = *first; break;
  default: break;
  }
}

// A bit for each of the widths 16, 32 and 64 at which the device can keep to this execution mode.
static uint32_t widths_with_mode(const cn_gpu *gpu, uint32_t mode) {
  const VkPhysicalDeviceVulkan12Properties *has = &gpu->properties_1_2;
#define WIDTHS(name) (has->name##Float16 * 16 | has->name##Float32 * 32 | has->name##Float64 * 64)
  if (mode == MODE_KEEP_SPECIAL_VALUES) return WIDTHS(shaderSignedZeroInfNanPreserve);
  bool is_rounding = mode == MODE_ROUND_TO_EVEN;
  uint32_t widths = is_rounding ? WIDTHS(shaderRoundingModeRTE) : WIDTHS(shaderDenormPreserve);
#undef WIDTHS
  switch (is_rounding ? has->roundingModeIndependence : has->denormBehaviorIndependence) {
  case VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL: return widths;
  case VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY:
    return (widths | 32) == ALL_WIDTHS ? widths : widths & 32;
  default: return widths == ALL_WIDTHS ? widths : 0;
  }
}

static bool is_absent_float_control(const cn_gpu *gpu, instruction op) {
  if (op.opcode != OP_CAPABILITY && op.opcode != OP_EXECUTION_MODE) return false;
  bool is_mode = op.opcode == OP_EXECUTION_MODE;
  uint32_t mode = is_mode ? operand(op, 1) : operand(op, 0) - FIRST_FLOAT_CONTROL + MODE_KEEP_SUBNORMALS;
  if (mode != MODE_KEEP_SUBNORMALS && mode != MODE_KEEP_SPECIAL_VALUES && mode != MODE_ROUND_TO_EVEN)
    return false;
  return !(widths_with_mode(gpu, mode) & (is_mode ? operand(op, 2) : ALL_WIDTHS));
}

// One binary serves all devices, so it asks for every float control, and gets those that there are.
static void drop_absent_float_controls(const cn_gpu *gpu, cn_gpu_module *module) {
  for (instruction op = {0}, kept = {0}; advance(module, &op); kept = op) {
    if (!is_absent_float_control(gpu, op)) continue;
    size_t start = (size_t)(op.operands - module->words) - 1, size = op.count + 1;
    module->word_count -= size;
    memmove(module->words + start, module->words + start + size,
            (module->word_count - start) * sizeof(uint32_t));
    op = kept;
  }
}

static cairn_status *answer_flag(cn_gpu *gpu, cn_gpu_module *module, uint32_t flag) {
  if (flag <= CN_FLAG_FUSES_F64) return cn_vulkan_fuses(gpu, flag == CN_FLAG_FUSES_F64, &module->fuses[flag]);
  if (flag != CN_FLAG_LONG_LOOPS || gpu->properties_1_2.driverID != VK_DRIVER_ID_MESA_LLVMPIPE) return NULL;
  return cn_error(CAIRN_UNSUPPORTED,
                  "the Vulkan device %s ends a thread's loops after %d turns, and a kernel needs more",
                  gpu->properties.deviceName, CN_MOST_SOFTWARE_TURNS);
}

static cairn_status *create_shader(cn_gpu *gpu, cn_gpu_module *module) {
  drop_absent_float_controls(gpu, module);
  for (instruction op = {0}; advance(module, &op);) {
    if (op.opcode == OP_CAPABILITY) CN_TRY(check_capability(gpu, operand(op, 0)));
    if (op.opcode == OP_DECORATE && operand(op, 1) == DECORATION_SPEC_ID)
      CN_TRY(answer_flag(gpu, module, operand(op, 2)));
    measure(module, op);
  }
  VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                   .codeSize = module->word_count * sizeof(uint32_t), .pCode = module->words};
  VkShaderModule handle;
  CN_TRY(cn_vulkan_check(gpu->vk.CreateShaderModule(gpu->device, &info, NULL, &handle), "load a module"));
  module->handle = handle;
  return NULL;
}

cairn_status *cn_vulkan_load(cn_gpu *gpu, cairn_text code, cn_gpu_module **out_module) {
  uint32_t header[HEADER_WORDS] = {0};
  if (code.size >= sizeof header) memcpy(header, code.data, sizeof header);
  if (header[0] != MAGIC || code.size % sizeof *header || !header[BOUND_WORD])
    return cn_error(CAIRN_INVALID_ARGUMENT, "a module for Vulkan must be SPIR-V");
  size_t padded_size = code.size + code.size % sizeof(uint64_t);
  size_t size = sizeof(cn_gpu_module) + padded_size + header[BOUND_WORD] * sizeof(uint64_t);
  cn_gpu_module *module = cn_vulkan_new(gpu, size);
  if (!module) return cn_out_of_memory();
  *module = (cn_gpu_module){.size = size,
                            .measures = (uint64_t *)((char *)module->words + padded_size),
                            .bound = header[BOUND_WORD],
                            .word_count = code.size / sizeof *header};
  memcpy(module->words, code.data, code.size);
  cairn_status *status = create_shader(gpu, module);
  if (status)
    cn_vulkan_unload(gpu, module);
  else
    *out_module = module;
  return status;
}

void cn_vulkan_unload(cn_gpu *gpu, cn_gpu_module *module) {
  for (cn_gpu_kernel *kernel; (kernel = module->kernels); cn_vulkan_delete(gpu, kernel, sizeof *kernel)) {
    module->kernels = kernel->next;
    gpu->vk.DestroyPipeline(gpu->device, kernel->pipeline, NULL);
  }
  gpu->vk.DestroyShaderModule(gpu->device, module->handle, NULL);
  cn_vulkan_delete(gpu, module, module->size);
}

static cairn_status *check_limit(const cn_gpu *gpu, const char *kernel, uint64_t need, uint32_t most,
                                 const char *limit) {
  if (need <= most) return NULL;
  return cn_error(CAIRN_UNSUPPORTED,
                  "the kernel '%s' needs a %s of %" PRIu64 ", but the Vulkan device %s has %u", kernel, limit,
                  need, gpu->properties.deviceName, most);
}

static cairn_status *check_block(const cn_gpu *gpu, const char *name, instruction mode) {
  const VkPhysicalDeviceLimits *limits = &gpu->properties.limits;
  uint64_t threads = 1;
  for (size_t axis = 0; axis < 3; axis++) {
    threads *= operand(mode, 2 + axis);
    CN_TRY(check_limit(gpu, name, operand(mode, 2 + axis), limits->maxComputeWorkGroupSize[axis],
                       "maxComputeWorkGroupSize"));
  }
  return check_limit(gpu, name, threads, limits->maxComputeWorkGroupInvocations,
                     "maxComputeWorkGroupInvocations");
}

// An entry point's operands are its model, its function, its name, and the variables that it uses.
static cairn_status *check_kernel(const cn_gpu *gpu, const cn_gpu_module *module, const char *name) {
  size_t first_variable = 2 + strlen(name) / sizeof(uint32_t) + 1;
  instruction entry = {0};
  do {
    if (!advance(module, &entry))
      return cn_error(CAIRN_INVALID_ARGUMENT, "the SPIR-V module has no kernel '%s'", name);
  } while (entry.opcode != OP_ENTRY_POINT || entry.count < first_variable ||
           memcmp(entry.operands + 2, name, strlen(name) + 1) != 0);
  for (instruction op = entry; advance(module, &op);)
    if (op.opcode == OP_EXECUTION_MODE && operand(op, 0) == operand(entry, 1) &&
        operand(op, 1) == MODE_LOCAL_SIZE)
      CN_TRY(check_block(gpu, name, op));
  uint64_t shared_bytes = 0;
  for (size_t i = first_variable; i < entry.count; i++) shared_bytes += *measure_of(module, entry, i);
  return check_limit(gpu, name, shared_bytes, gpu->properties.limits.maxComputeSharedMemorySize,
                     "maxComputeSharedMemorySize");
}

cairn_status *cn_vulkan_find_kernel(cn_gpu *gpu, cn_gpu_module *module, const char *name,
                                    cn_gpu_kernel **out_kernel) {
  CN_TRY(check_kernel(gpu, module, name));
  cn_gpu_kernel *kernel = cn_vulkan_new(gpu, sizeof *kernel);
  if (!kernel) return cn_out_of_memory();
  pthread_mutex_lock(&gpu->lock);
  kernel->next = module->kernels;
  *out_kernel = module->kernels = kernel;
  pthread_mutex_unlock(&gpu->lock);
  static const VkSpecializationMapEntry flags[] = {{CN_FLAG_FUSES_F32, 0, sizeof(VkBool32)},
                                                   {CN_FLAG_FUSES_F64, sizeof(VkBool32), sizeof(VkBool32)}};
  VkSpecializationInfo specialization = {CN_COUNT(flags), flags, sizeof module->fuses, module->fuses};
  VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                           .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module->handle,
                                           .pName = name, .pSpecializationInfo = &specialization};
  VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage,
                                      .layout = gpu->layout};
  return cn_vulkan_check(
      gpu->vk.CreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &kernel->pipeline),
      "compile a kernel");
}
