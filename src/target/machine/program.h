// What the functions of one module share while they are compiled: the code, its literals, and the image's
// lists.
#ifndef CN_MACHINE_PROGRAM_H
#define CN_MACHINE_PROGRAM_H
#include "ir/symbol_table.h"
#include "runtime/image.h"

typedef struct cn_machine cn_machine;

typedef struct cn_program_function {
  cn_op *op;
  bool is_task; // Its first argument is a cn_function's `task`.
  uint32_t number, offset, size, spill_count;
  int64_t arena_bytes;
} cn_program_function;

// A place in the code that must reach `offset` within a function, or within the literals.
typedef struct cn_reference {
  uint32_t site, function, offset;
} cn_reference;
#define CN_TO_LITERALS UINT32_MAX

typedef struct cn_program {
  cn_arena *arena, *image_arena;
  const cn_machine *machine;
  cn_symbol_table symbols;
  CN_LIST(cn_program_function *) functions; // Grows as calls are met.
  cn_map called, tasks, globals;

  cn_buffer code, literals;
  cn_set literal_set;
  CN_LIST(cn_reference) references;
  CN_LIST(uint32_t) inner_loops; // Offsets of their headers, for listings.

  CN_LIST(cairn_text) constants, library;
  CN_LIST(cn_image_custom_call) custom_calls;
  int64_t arena_bytes, scratch_bytes; // The arena's are those of the function in hand.
} cn_program;

// These number each thing the first time that they meet it.
uint32_t cn_function_number(cn_program *program, cn_op *function, bool is_task);
size_t cn_constant_number(cn_program *program, const cn_op *global, cn_attr value);
size_t cn_library_number(cn_program *program, cairn_text name);
// The offset of these bytes among the literals, aligned to `alignment`, which is at most 64.
uint32_t cn_literal_offset(cn_program *program, cairn_text bytes, size_t alignment);

// Does what cn_generate_code promises, for one machine.
cairn_status *cn_compile_program(cn_op *module, const cn_machine *machine, cn_image *out_image,
                                 cn_buffer *listing);
#endif
