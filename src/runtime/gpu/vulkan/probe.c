// Vulkan lets Fma round its product, and has no way to ask whether a device does. So a kernel finds out.
#include "runtime/gpu/vulkan/vulkan.h"
#include "support/arena.h"

typedef struct probe {
  cn_gpu_module *module;
  cn_gpu_queue *queue;
  uint64_t answer; // Its address.
} probe;

#define OP(opcode, ...) (CN_COUNT(((uint32_t[]){__VA_ARGS__})) + 1) << 16 | (opcode), __VA_ARGS__

// The kernel `p` takes an address, x and z, and stores x * x + z there.
static cairn_status *load_kernel(cn_gpu *gpu, uint32_t width, cn_gpu_module **out_module) {
  enum {
    GLSL = 1,
    KERNEL,
    VOID,
    SIGNATURE,
    REAL,
    ADDRESS,
    SLOTS,
    PUSHED,
    VARIABLE,
    LABEL,
    ALL,
    TARGET,
    X,
    Z,
    SUM,
    BOUND
  };
  // clang-format off
  const uint32_t words[] = {
      0x07230203, 0x10500, 0, BOUND, 0,
      OP(17, 1), OP(17, 5347), OP(17, width == 64 ? 10 : 1), // Capabilities: Shader, addresses, Float64
      OP(11, GLSL, 0x4C534C47, 0x6474732E, 0x3035342E, 0),   // ExtInstImport "GLSL.std.450"
      OP(14, 5348, 1),                                       // MemoryModel PhysicalStorageBuffer64 GLSL450
      OP(15, 5, KERNEL, 'p', VARIABLE),                      // EntryPoint GLCompute
      OP(16, KERNEL, 17, 1, 1, 1),                           // ExecutionMode LocalSize
      OP(71, SLOTS, 2), OP(71, SUM, 42),                     // Decorate Block, NoContraction
      OP(72, SLOTS, 0, 35, 0), OP(72, SLOTS, 1, 35, 8), OP(72, SLOTS, 2, 35, 16), // MemberDecorate Offset
      OP(19, VOID), OP(33, SIGNATURE, VOID), OP(22, REAL, width),                 // Types
      OP(32, ADDRESS, 5349, REAL), OP(30, SLOTS, ADDRESS, REAL, REAL), OP(32, PUSHED, 9, SLOTS),
      OP(59, PUSHED, VARIABLE, 9),                           // Variable PushConstant
      OP(54, VOID, KERNEL, 0, SIGNATURE), OP(248, LABEL),    // Function, Label
      OP(61, SLOTS, ALL, VARIABLE),                          // Load
      OP(81, ADDRESS, TARGET, ALL, 0), OP(81, REAL, X, ALL, 1), OP(81, REAL, Z, ALL, 2), // CompositeExtract
      OP(12, REAL, SUM, GLSL, 50, X, X, Z),                  // ExtInst Fma
      OP(62, TARGET, SUM, 2, width / 8),                     // Store Aligned
      1 << 16 | 253, 1 << 16 | 56};                          // Return, FunctionEnd
  // clang-format on
  return cn_vulkan_load(gpu, (cairn_text){(const char *)words, sizeof words}, out_module);
}

// With e as the step above one, (1 + e)^2 - (1 + 2e) is e^2 if it is rounded once, and otherwise zero.
static cairn_status *run(cn_gpu *gpu, uint32_t width, probe *self, uint64_t *out_bits) {
  uint64_t one = width == 64 ? 0x3FF0000000000000 : 0x3F800000, sign = 1ULL << (width - 1);
  cn_gpu_kernel *kernel;
  CN_TRY(load_kernel(gpu, width, &self->module));
  CN_TRY(cn_vulkan_find_kernel(gpu, self->module, "p", &kernel));
  CN_TRY(cn_vulkan_allocate(gpu, width / 8, &self->answer));
  CN_TRY(cn_vulkan_create_queue(gpu, &self->queue));
  const uint64_t slots[] = {self->answer, one + 1, sign | (one + 2)};
  CN_TRY(
      cn_vulkan_launch(self->queue, &(cn_gpu_launch){kernel, {1, 1, 1}, {1, 1, 1}, slots, CN_COUNT(slots)}));
  CN_TRY(cn_vulkan_download(self->queue, out_bits, self->answer, width / 8));
  return cn_vulkan_finish(self->queue);
}

cairn_status *cn_vulkan_fuses(cn_gpu *gpu, bool is_double, VkBool32 *out_fuses) {
  if (gpu->fusing[is_double] == CN_NOT_PROBED) {
    probe self = {0};
    uint64_t bits = 0;
    cairn_status *status = run(gpu, is_double ? 64 : 32, &self, &bits);
    if (self.queue) cn_vulkan_free_queue(self.queue);
    if (self.answer) cn_vulkan_release(gpu, self.answer);
    if (self.module) cn_vulkan_unload(gpu, self.module);
    CN_TRY(status);
    gpu->fusing[is_double] = bits ? CN_FUSES : CN_ROUNDS_TWICE;
  }
  *out_fuses = gpu->fusing[is_double] == CN_FUSES;
  return NULL;
}
