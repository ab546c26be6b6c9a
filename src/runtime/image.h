// What a compile produces: code, and all that the runtime must know to call it. An image is plain data that
// refers to no IR. All of it but `code` lives in one arena, context->constants, which the program takes over.
// ir/describe.h makes the signatures, constants and custom calls, and file/schema.c says how each member is
// saved.
#ifndef CN_IMAGE_H
#define CN_IMAGE_H
#include "cairn/linker.h"
#include "support/integers.h"

// A stretch of the code.
typedef struct cn_image_function {
  cairn_text name;
  size_t offset, size;
} cn_image_function;

// Argument i is in slot i, and result i is stored in outputs[i].
typedef struct cn_image_signature {
  cairn_signature types;
  const bool *is_scalar; // For each argument: whether its slot holds the value rather than its address.
} cn_image_signature;

typedef struct cn_image_entry {
  cairn_text name;
  size_t offset; // Of a cn_function in the code.
  cn_image_signature signature;
  // For each result, an argument that the code expects in the result's memory, or -1. Null if there is none.
  const int64_t *donors;
  size_t arena_bytes;
  const cairn_text *shardings; // Of the arguments and then the results, if those are shards.
  size_t sharding_count;
  // For each argument and then each result: whether the code takes it as a device address. Null if none is.
  const bool *on_gpu;
  size_t gpu_arena_bytes;
} cn_image_entry;

// Whether each donor is an argument in memory, of its result's size.
bool cn_donors_fit(const cn_image_entry *entry);
// Whether `on_gpu` keeps the rules of gpu/services.h. The donors must fit.
bool cn_sides_fit(const cn_image_entry *entry);

// One rt.custom_call. Its slots hold the arguments, then the address of a buffer for each result that is no
// scalar. The scalar results are stored in the low bytes of the slots after those.
typedef struct cn_image_custom_call {
  cairn_text target;
  cn_image_signature signature;
  const bool *is_scalar_result;
  cairn_attr attrs; // A dictionary.
  cn_source_place place;
  bool is_direct;
} cn_image_custom_call;

typedef struct cn_image {
  cairn_text code;                    // Copied to the start of a page when the image is loaded.
  const cn_image_function *functions; // All of them, for profilers.
  size_t function_count;
  const cn_image_entry *entries;
  size_t entry_count;
  const cairn_text *constants; // Each is aligned to 8 bytes at least.
  size_t constant_count;
  const cairn_text *library; // Names of C math functions, such as "sinf".
  size_t library_count;
  const cn_image_custom_call *custom_calls; // By site number.
  size_t custom_call_count;
  size_t scratch_bytes; // What one thread needs, at most.
  cairn_features gpu;   // CAIRN_FEATURE_CUDA or CAIRN_FEATURE_VULKAN, if it was compiled for a GPU.
} cn_image;

// As cairn_program_find_entry.
cairn_status *cn_image_find_entry(const cn_image *image, const char *name, size_t *out_position);
#endif
