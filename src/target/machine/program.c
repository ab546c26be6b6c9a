// Takes each function that a module needs through selection, liveness, allocation and emission, and links
// them.
#include "dialect/func/ops.h"
#include "ir/describe.h"
#include "support/target.h"
#include "target/machine/select.h"

enum {
  // Well within the stack of any thread that runs code.
  MAX_FRAME_BYTES = 2 << 20,
};

uint32_t cn_function_number(cn_program *program, cn_op *function, bool is_task) {
  cn_map *known = is_task ? &program->tasks : &program->called;
  cn_program_function *found = cn_map_get(known, function);
  if (found) return found->number;
  found = CN_NEW(program->arena, cn_program_function, 1);
  *found = (cn_program_function){function, is_task, (uint32_t)program->functions.count};
  CN_PUSH(program->arena, &program->functions, found);
  cn_map_put(program->arena, known, function, found);
  return found->number;
}

size_t cn_constant_number(cn_program *program, const cn_op *global, cn_attr value) {
  const size_t *known = cn_map_get(&program->globals, global);
  if (known) return *known;
  size_t number = program->constants.count;
  cn_map_put(program->arena, &program->globals, global,
             cn_arena_copy(program->arena, &number, 1, sizeof number));
  CN_PUSH(program->image_arena, &program->constants, cn_describe_constant(value));
  return number;
}

size_t cn_library_number(cn_program *program, cairn_text name) {
  for (size_t i = 0; i < program->library.count; i++)
    if (cn_text_equal(program->library.items[i], name)) return i;
  CN_PUSH(program->image_arena, &program->library, cn_text_copy(program->image_arena, name));
  return program->library.count - 1;
}

static void align(cn_buffer *buffer, size_t alignment) {
  size_t padding = -buffer->size % alignment;
  if (padding) memset(cn_buffer_extend(buffer, padding), 0, padding);
}

typedef struct literal {
  cairn_text bytes;
  uint32_t offset;
} literal;

static bool is_same_literal(const void *item, const void *probe) {
  return cn_text_equal(((const literal *)item)->bytes, *(const cairn_text *)probe);
}

uint32_t cn_literal_offset(cn_program *program, cairn_text bytes, size_t alignment) {
  uint64_t hash = cn_hash_bytes(alignment, bytes.data, bytes.size);
  literal *found = cn_set_find(&program->literal_set, hash, is_same_literal, &bytes);
  if (found) return found->offset;
  align(&program->literals, alignment);
  found = CN_NEW(program->arena, literal, 1);
  *found = (literal){cn_text_copy(program->arena, bytes), (uint32_t)program->literals.size};
  cn_buffer_append(&program->literals, bytes);
  cn_set_add(program->arena, &program->literal_set, hash, found);
  return found->offset;
}

static cairn_status *compile_function(cn_selector *selector, cn_program_function *compiled) {
  cn_program *program = selector->program;
  cn_machine_function *function = selector->function;
  program->arena_bytes = 0;
  CN_TRY(cn_select_function(selector, compiled->op, compiled->is_task));
  compiled->arena_bytes = program->arena_bytes;
  cn_analyze_liveness(function);
  cn_allocate_registers(function, &program->machine->registers);
  if (function->frame_bytes > MAX_FRAME_BYTES)
    return cn_op_unsupported(compiled->op, "needs more than %d bytes of stack", MAX_FRAME_BYTES);
  align(&program->code, 16);
  compiled->offset = (uint32_t)program->code.size;
  cn_emit_function(program, function);
  compiled->size = (uint32_t)program->code.size - compiled->offset;
  compiled->spill_count = function->spill_count;
  if (program->code.size + program->literals.size > program->machine->max_code_bytes)
    return cn_op_unsupported(compiled->op, "takes the program past %zu bytes of code",
                             program->machine->max_code_bytes);
  return NULL;
}

// The literals follow the code.
static cairn_text link_code(cn_program *program, cn_arena *arena) {
  align(&program->code, CN_CACHE_LINE);
  size_t size = program->code.size + program->literals.size;
  char *code = cn_arena_allocate_aligned(arena, size);
  if (program->code.size) memcpy(code, program->code.data, program->code.size);
  if (program->literals.size)
    memcpy(code + program->code.size, program->literals.data, program->literals.size);
  for (size_t i = 0; i < program->references.count; i++) {
    cn_reference reference = program->references.items[i];
    uint32_t start = reference.function == CN_TO_LITERALS
                         ? (uint32_t)program->code.size
                         : program->functions.items[reference.function]->offset;
    program->machine->encoder->link(code, reference.site, start + reference.offset);
  }
  return (cairn_text){code, size};
}

// The entry points are the first `entry_count` functions.
static cairn_status *describe_functions(cn_program *program, size_t entry_count, cn_image *image) {
  cn_image_function *functions = CN_NEW(program->image_arena, cn_image_function, program->functions.count);
  cn_image_entry *entries = CN_NEW(program->image_arena, cn_image_entry, entry_count);
  int64_t common_bytes = 0; // Any entry point may call any of the other functions.
  for (size_t i = entry_count; i < program->functions.count; i++)
    common_bytes = cn_max(common_bytes, program->functions.items[i]->arena_bytes);
  for (size_t i = 0; i < program->functions.count; i++) {
    const cn_program_function *function = program->functions.items[i];
    cairn_text name = cn_text_copy(program->image_arena, cn_symbol_name(function->op)->data);
    functions[i] = (cn_image_function){name, function->offset, function->size};
    if (i >= entry_count) continue;
    entries[i] = (cn_image_entry){.name = name,
                                  .offset = function->offset,
                                  .arena_bytes = (size_t)cn_max(function->arena_bytes, common_bytes)};
    CN_TRY(cn_describe_entry(function->op, &entries[i]));
  }
  image->functions = functions;
  image->function_count = program->functions.count;
  image->entries = entries;
  image->entry_count = entry_count;
  return NULL;
}

static void list_code(const cn_program *program, const cn_image *image, cn_buffer *listing) {
  size_t next_loop = 0;
  for (size_t i = 0; i < image->function_count; i++) {
    const cn_image_function *function = &image->functions[i];
    cn_buffer_format(listing, "%s%.*s: ; %zu bytes, %u spilled\n", i ? "\n" : "", CN_SHOW(function->name),
                     function->size, program->functions.items[i]->spill_count);
    for (size_t offset = function->offset; offset < function->offset + function->size;) {
      if (next_loop < program->inner_loops.count && program->inner_loops.items[next_loop] == offset) {
        cn_buffer_append(listing, cn_text("; inner loop\n"));
        next_loop++;
      }
      cn_buffer_format(listing, "  %6zx  ", offset);
      offset += program->machine->disassemble(image->code, offset, listing);
      cn_buffer_append(listing, cn_text("\n"));
    }
  }
}

cairn_status *cn_compile_program(cn_op *module, const cn_machine *machine, cn_image *out_image,
                                 cn_buffer *listing) {
  cn_context *context = cn_op_context(module);
  cn_arena *arena = &context->scratch;
  cn_program program = {.arena = arena,
                        .image_arena = &context->constants,
                        .machine = machine,
                        .symbols = cn_symbol_table_make(arena, module),
                        .code = {.arena = arena},
                        .literals = {.arena = arena}};
  CN_EACH_OP(op, cn_op_body(module, 0))
    if (cn_is_entry_point(op)) cn_function_number(&program, op, false);
  size_t entry_count = program.functions.count;

  cn_machine_function function = {.arena = arena};
  cn_selector selector = {.program = &program, .machine = machine, .function = &function};
  for (size_t i = 0; i < program.functions.count; i++)
    CN_TRY(compile_function(&selector, program.functions.items[i]));

  *out_image = (cn_image){.code = link_code(&program, context->arena),
                          .constants = program.constants.items,
                          .constant_count = program.constants.count,
                          .library = program.library.items,
                          .library_count = program.library.count,
                          .custom_calls = program.custom_calls.items,
                          .custom_call_count = program.custom_calls.count,
                          .scratch_bytes = (size_t)program.scratch_bytes};
  CN_TRY(describe_functions(&program, entry_count, out_image));
  if (listing) list_code(&program, out_image, listing);
  return NULL;
}
