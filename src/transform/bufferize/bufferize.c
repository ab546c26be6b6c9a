// The pass that turns tensors into memrefs, and what it does at the edges of functions.
//
// An entry point computes its results in rt.output buffers and returns those. A kernel computes them in its
// destinations, which are its last arguments. Any other function, a declaration too, gains one argument for
// each.
#include "dialect/func/build.h"
#include "dialect/rt/ops.h"
#include "ir/pass.h"
#include "support/limits.h"
#include "transform/bufferize/bufferizer.h"

static cairn_status *check_type(const cn_op *op, cn_type type) {
  if (type->kind != CN_TYPE_TENSOR) return NULL;
  if (!cn_type_is_static(type))
    return cn_op_unsupported(op, "has a tensor whose shape is not known, which cannot be bufferized");
  cn_type number = type->element->kind == CN_TYPE_COMPLEX ? type->element->element : type->element;
  if (!number->width || number->width > 64)
    return cn_op_unsupported(op, "has a tensor of other things than numbers of up to 64 bits");
  if (cn_type_bytes(type) > CN_MAX_TENSOR_BYTES)
    return cn_op_unsupported(op, "has a tensor of more than %lld bytes", CN_MAX_TENSOR_BYTES);
  return NULL;
}

static cairn_status *check_types(const cn_op *op, cn_types types) {
  for (size_t i = 0; i < types.count; i++) CN_TRY(check_type(op, types.items[i]));
  return NULL;
}

typedef CN_LIST(cn_block *) block_list;

// Checks and simplifies all that is inside `parent`, and finds the blocks that have tensor arguments.
static cairn_status *prepare(cn_arena *arena, const cn_op *function, const cn_op *parent,
                             block_list *blocks) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      bool has_tensor = false;
      for (size_t j = 0; j < block->arguments.count; j++) {
        CN_TRY(check_type(parent, cn_argument(block, j)->type));
        has_tensor |= cn_is_tensor(cn_argument(block, j));
      }
      if (has_tensor && parent != function) {
        if (!cn_find_bufferizable(parent)) return cn_op_unsupported(parent, "cannot be bufferized");
        CN_PUSH(arena, blocks, block);
      }
      CN_EACH_OP(op, block) {
        for (size_t j = 0; j < op->results.count; j++) CN_TRY(check_type(op, cn_result(op, j)->type));
        if (!op->region_count) continue;
        CN_TRY(prepare(arena, function, op, blocks));
        cn_bypass_unchanged_tensors(op);
      }
    }
  }
  return NULL;
}

typedef enum function_kind { ENTRY_POINT, KERNEL, OTHER_FUNCTION } function_kind;

static function_kind kind_of(const cn_op *function) {
  if (cn_op_attr(function, "plan.kernel")) return KERNEL;
  return cn_symbol_is_public(function) ? ENTRY_POINT : OTHER_FUNCTION;
}

static void convert_signature(cn_arena *arena, cn_op *function, function_kind kind) {
  cn_type type = cn_func_func_function_type(function);
  CN_LIST(cn_type) inputs = {0}, results = {0};
  for (size_t i = 0; i < type->inputs.count; i++) {
    cn_type input = type->inputs.items[i];
    CN_PUSH(arena, &inputs, input->kind == CN_TYPE_TENSOR ? cn_memref_type_for(input) : input);
  }
  for (size_t i = 0; i < type->results.count; i++) {
    cn_type result = type->results.items[i];
    if (result->kind != CN_TYPE_TENSOR)
      CN_PUSH(arena, &results, result);
    else if (kind == ENTRY_POINT)
      CN_PUSH(arena, &results, cn_memref_type_for(result));
    else if (kind == OTHER_FUNCTION)
      CN_PUSH(arena, &inputs, cn_memref_type_for(result));
  }
  cn_function_set_type(function, CN_SPAN(cn_types, inputs), CN_SPAN(cn_types, results));
}

// Gives each tensor argument a storage, whose memref is a placeholder until the tensors are gone.
static cn_storage **read_arguments(cn_bufferizer *state, cn_block *entry, size_t first_writable) {
  cn_storage **storages = CN_NEW(state->arena, cn_storage *, entry->arguments.count);
  for (size_t i = 0; i < entry->arguments.count; i++) {
    cn_value *argument = cn_argument(entry, i);
    if (!cn_is_tensor(argument)) continue;
    cn_value *placeholder = CN_NEW(state->arena, cn_value, 1);
    *placeholder = (cn_value){.type = cn_memref_type_for(argument->type), .block = entry};
    storages[i] = cn_contents_of(state, argument)->storage =
        cn_storage_make(state, placeholder, i >= first_writable);
  }
  return storages;
}

static cn_storage **make_homes(cn_bufferizer *state, cn_block *entry, function_kind kind) {
  cn_storage_list homes = {0};
  cn_builder builder = cn_builder_before(entry->first);
  for (size_t i = 0; i < entry->last->operands.count; i++) {
    if (!cn_is_tensor(cn_operand(entry->last, i))) continue;
    cn_type type = cn_memref_type_for(cn_operand(entry->last, i)->type);
    cn_value *memref = kind == ENTRY_POINT ? cn_rt_output_build(&builder, type, (int64_t)i)
                                           : cn_block_add_argument(entry, type);
    CN_PUSH(state->arena, &homes, cn_storage_make(state, memref, true));
  }
  return homes.items;
}

// Makes each donated argument the home of its result. rt.donors has the runtime give the two the same memory.
static cn_storage **adopt_donors(cn_arena *arena, cn_op *function, cn_storage **arguments,
                                 cn_storage **outputs) {
  const cn_block *entry = cn_op_body(function, 0);
  size_t result_count = entry->last->operands.count;
  int64_t *donors = memset(CN_NEW(arena, int64_t, result_count), -1, result_count * sizeof *donors);
  bool has_donor = false;
  for (size_t i = 0; i < entry->arguments.count; i++) {
    int64_t heir = arguments[i] ? cn_function_heir(function, i) : -1;
    if (heir < 0 || donors[heir] >= 0) continue;
    donors[heir] = (int64_t)i;
    has_donor = arguments[i]->is_writable = true;
  }
  cn_op_set_attr(function, "rt.donors",
                 has_donor ? cn_i64_array_attr(cn_op_context(function), (cn_i64s){donors, result_count})
                           : NULL);
  cn_storage_list homes = {0};
  for (size_t i = 0; i < result_count; i++) {
    if (cn_is_tensor(cn_operand(entry->last, i)))
      CN_PUSH(arena, &homes, donors[i] < 0 ? outputs[homes.count] : arguments[donors[i]]);
  }
  return homes.items;
}

static void convert_return(cn_arena *arena, cn_op *terminator, function_kind kind, cn_storage *const *homes) {
  if (kind != ENTRY_POINT) {
    cn_op_set_operands(terminator, cn_without_tensors(arena, terminator->operands, CN_NO_VALUES));
    return;
  }
  for (size_t i = 0; i < terminator->operands.count; i++) {
    if (cn_is_tensor(cn_operand(terminator, i))) cn_op_set_operand(terminator, i, (*homes++)->memref);
  }
}

static void erase_tensors(cn_bufferizer *state, block_list blocks) {
  while (state->retired.count) cn_op_erase(state->retired.items[--state->retired.count]);
  for (size_t i = 0; i < blocks.count; i++) {
    for (size_t j = blocks.items[i]->arguments.count; j--;) {
      if (cn_is_tensor(cn_argument(blocks.items[i], j))) cn_block_erase_argument(blocks.items[i], j);
    }
  }
}

static cairn_status *bufferize_body(cn_bufferizer *state, cn_op *function, function_kind kind) {
  block_list blocks = {0};
  CN_TRY(prepare(state->arena, function, function, &blocks));
  cn_block *entry = cn_op_body(function, 0);
  size_t argument_count = entry->arguments.count;
  size_t first_writable =
      argument_count - (kind == KERNEL ? cn_func_func_function_type(function)->results.count : 0);
  cn_storage **arguments = read_arguments(state, entry, first_writable);
  if (entry->next) {
    CN_TRY(cn_bufferize_regions(state, function));
  } else {
    cn_storage **homes = kind == KERNEL ? arguments + first_writable : make_homes(state, entry, kind);
    CN_TRY(cn_bufferize_into(
        state, entry, kind == ENTRY_POINT ? adopt_donors(state->arena, function, arguments, homes) : homes));
    convert_return(state->arena, entry->last, kind, homes);
  }
  erase_tensors(state, blocks);
  for (size_t i = 0; i < argument_count; i++) {
    if (!arguments[i]) continue;
    cn_argument(entry, i)->type = arguments[i]->origin->type;
    cn_replace_uses(arguments[i]->origin, cn_argument(entry, i));
  }
  return NULL;
}

static cairn_status *check_kernel(const cn_op *function, cn_type type) {
  bool is_sound = type->results.count <= type->inputs.count;
  for (size_t i = 0; is_sound && i < type->results.count; i++) {
    cn_type destination = type->inputs.items[type->inputs.count - type->results.count + i];
    is_sound = destination->kind == CN_TYPE_TENSOR && destination == type->results.items[i];
  }
  return is_sound
             ? NULL
             : cn_op_error(function, "is a kernel, so its results must be tensors like its last arguments");
}

static cairn_status *bufferize_function(cn_bufferizer *state, cn_op *function) {
  cn_type type = cn_func_func_function_type(function);
  function_kind kind = kind_of(function);
  CN_TRY(check_types(function, type->inputs));
  CN_TRY(check_types(function, type->results));
  if (kind == KERNEL) CN_TRY(check_kernel(function, type));
  state->contents = (cn_map){0};
  if (cn_op_body(function, 0)) CN_TRY(bufferize_body(state, function, kind));
  convert_signature(state->arena, function, kind);
  return NULL;
}

static cairn_status *bufferize(const cn_pass_run *run, cn_op *root) {
  if (!cn_op_has_trait(root, CN_SYMBOL_TABLE))
    return cn_op_error(root, "is no module, so it cannot be bufferized");
  cn_bufferizer state = {.arena = run->scratch, .symbols = cn_symbol_table_make(run->scratch, root)};
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (op->id == CN_FUNC_FUNC) CN_TRY(bufferize_function(&state, op));
  }
  return NULL;
}

const cn_pass cn_one_shot_bufferize_pass = {.name = "one-shot-bufferize",
                                            .doc = "Turns tensors into memrefs. An op writes in place unless "
                                                   "the old elements are needed or not writable.",
                                            .run = bufferize};
