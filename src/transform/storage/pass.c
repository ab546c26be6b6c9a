// The pass, and what it does at the edges of functions.
//
// An entry point computes its results in rt.output buffers and returns those. A kernel computes them in its
// destinations, which are its last arguments. Any other function, a declaration too, gains one argument for
// each.
#include "ir/pass.h"
#include "dialect/func/build.h"
#include "dialect/rt/ops.h"
#include "transform/storage/storage.h"

typedef enum function_kind { ENTRY_POINT, KERNEL, OTHER_FUNCTION } function_kind;

typedef struct function {
  cn_op *op;
  function_kind kind;
  cn_i64s tensor_results; // Their positions.
} function;

static function_kind kind_of(const cn_op *op) {
  if (cn_dictionary_get(op->discardable, "plan.kernel")) return KERNEL;
  return cn_symbol_is_public(op) ? ENTRY_POINT : OTHER_FUNCTION;
}

// For each result, the argument whose memory JAX lets it take, or -1. Null if there is none at all.
static cn_attr find_donors(cn_arena *arena, const cn_op *op) {
  cn_types inputs = cn_function_inputs(op), results = cn_function_results(op);
  int64_t *donors = NULL;
  for (size_t i = 0; cn_op_body(op, 0) && i < inputs.count; i++) {
    int64_t heir = inputs.items[i]->kind == CN_TYPE_TENSOR ? cn_function_heir(op, i) : -1;
    if (heir < 0) continue;
    if (!donors) donors = memset(CN_NEW(arena, int64_t, results.count), -1, results.count * sizeof *donors);
    if (donors[heir] < 0) donors[heir] = (int64_t)i;
  }
  return donors ? cn_i64_array_attr(cn_op_context(op), (cn_i64s){donors, results.count}) : NULL;
}

static bool is_argument_writable(const cn_op *op, size_t position) {
  if (!op->discardable) return false;
  if (kind_of(op) == KERNEL) return position + cn_function_results(op).count >= cn_function_inputs(op).count;
  cn_i64s donors = cn_attr_i64s(cn_op_attr(op, "rt.donors"));
  int64_t heir = donors.count ? cn_function_heir(op, position) : -1;
  return heir >= 0 && donors.items[heir] == (int64_t)position;
}

static cairn_status *check_kernel(const cn_op *op) {
  cn_types inputs = cn_function_inputs(op), results = cn_function_results(op);
  bool is_sound = results.count <= inputs.count;
  for (size_t i = 0; is_sound && i < results.count; i++) {
    cn_type destination = inputs.items[inputs.count - results.count + i];
    is_sound = destination->kind == CN_TYPE_TENSOR && destination == results.items[i];
  }
  return is_sound ? NULL
                  : cn_op_error(op, "is a kernel, so its results must be tensors like its last arguments");
}

static bool are_static(cn_values values) {
  for (size_t i = 0; i < values.count; i++)
    if (cn_is_tensor(values.items[i]) && !cn_type_is_static(values.items[i]->type)) return false;
  return true;
}

static bool has_static_shapes(const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++)
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      if (!are_static(block->arguments)) return false;
      CN_EACH_OP(op, block)
        if (!are_static(op->results) || !has_static_shapes(op)) return false;
    }
  return true;
}

static cairn_status *read_function(cn_arena *arena, cn_op *op, bool is_static, function *out_function) {
  CN_LIST(int64_t) positions = {0};
  cn_types results = cn_function_results(op);
  for (size_t i = 0; i < results.count; i++)
    if (results.items[i]->kind == CN_TYPE_TENSOR) CN_PUSH(arena, &positions, (int64_t)i);
  *out_function = (function){op, kind_of(op), CN_SPAN(cn_i64s, positions)};
  // rt.donors has the runtime give a donated argument and its result the same memory.
  cn_op_set_attr(op, "rt.donors",
                 out_function->kind == ENTRY_POINT && is_static ? find_donors(arena, op) : NULL);
  return out_function->kind == KERNEL ? check_kernel(op) : NULL;
}

static cn_value *make_home(const function *self, cn_builder *builder, size_t position) {
  cn_block *entry = cn_op_body(self->op, 0);
  cn_types results = cn_function_results(self->op);
  if (self->kind == KERNEL) return cn_argument(entry, entry->arguments.count - results.count + position);
  if (self->kind == OTHER_FUNCTION) return cn_block_add_argument(entry, results.items[position]);
  cn_i64s donors = cn_attr_i64s(cn_op_attr(self->op, "rt.donors"));
  if (donors.count && donors.items[position] >= 0) return cn_argument(entry, (size_t)donors.items[position]);
  return cn_rt_output_build(builder, results.items[position], (int64_t)position);
}

static cairn_status *place_body(cn_placer *state, const function *self) {
  cn_block *entry = cn_op_body(self->op, 0);
  cn_op *terminator = entry->last;
  cn_builder builder = cn_builder_before(entry->first);
  cn_i64s positions = self->tensor_results;
  cn_storage **homes = CN_NEW(state->arena, cn_storage *, positions.count);
  for (size_t i = 0; i < positions.count; i++)
    homes[i] = cn_storage_make(state, make_home(self, &builder, (size_t)positions.items[i]));
  CN_TRY(cn_place_into(state, entry, positions, homes));
  cn_value_list returned = {0};
  for (size_t i = 0, next = 0; i < terminator->operands.count; i++) {
    const cn_storage *home =
        next < positions.count && positions.items[next] == (int64_t)i ? homes[next++] : NULL;
    if (!home || self->kind == ENTRY_POINT)
      CN_PUSH(state->arena, &returned, home ? home->memref : cn_operand(terminator, i));
  }
  cn_op_set_operands(terminator, CN_SPAN(cn_values, returned));
  return NULL;
}

static void convert_signature(cn_arena *arena, const function *self) {
  cn_types old_inputs = cn_function_inputs(self->op), old_results = cn_function_results(self->op);
  CN_LIST(cn_type) inputs = {0}, results = {0};
  for (size_t i = 0; i < old_inputs.count; i++) CN_PUSH(arena, &inputs, old_inputs.items[i]);
  for (size_t i = 0, next = 0; i < old_results.count; i++) {
    bool was_tensor = next < self->tensor_results.count && self->tensor_results.items[next] == (int64_t)i;
    next += was_tensor;
    if (!was_tensor) CN_PUSH(arena, &results, old_results.items[i]);
    if (was_tensor && self->kind == OTHER_FUNCTION) CN_PUSH(arena, &inputs, old_results.items[i]);
  }
  cn_function_set_type(self->op, CN_SPAN(cn_types, inputs), CN_SPAN(cn_types, results));
}

static cairn_status *place_function(cn_placer *state, const function *self) {
  const cn_block *entry = cn_op_body(self->op, 0);
  state->storages = (cn_map){0};
  state->fresh.count = state->moves.count = state->allocations.count = 0;
  if (entry && !entry->next) CN_TRY(place_body(state, self));
  for (size_t i = 0; i < state->allocations.count; i++)
    if (cn_op_is_unused(state->allocations.items[i])) cn_op_erase(state->allocations.items[i]);
  if (self->kind != ENTRY_POINT) convert_signature(state->arena, self);
  return NULL;
}

static cairn_status *bufferize(const cn_pass_run *run, cn_op *root) {
  cn_arena *arena = run->scratch;
  cn_placer state = {.arena = arena};
  cn_bufferize_options options = {.crosses_functions = true,
                                  .loops_may_reallocate = true,
                                  .encoding_is_memory_space = run->target->device != CN_DEVICE_CPU,
                                  .function_layout = CN_IDENTITY_LAYOUT,
                                  .keeps_single_owners = true,
                                  .is_argument_writable = is_argument_writable,
                                  .out_made = &state.were_tensors};
  cn_bufferizer bufferizer = {arena, &options};
  CN_LIST(function) functions = {0};
  bool is_static = has_static_shapes(root);
  CN_EACH_OP(op, cn_op_body(root, 0)) {
    if (op->id != CN_FUNC_FUNC) continue;
    CN_PUSH(arena, &functions, (function){0});
    CN_TRY(read_function(arena, op, is_static, &functions.items[functions.count - 1]));
    CN_TRY(cn_prepare_function(&bufferizer, op));
  }
  CN_TRY(cn_bufferize(arena, root, &options));
  for (size_t i = 0; i < functions.count; i++) {
    const function *each = &functions.items[i];
    if (is_static || each->kind == KERNEL || !cn_op_body(each->op, 0))
      CN_TRY(place_function(&state, each));
    else
      CN_TRY(cn_free_buffers(&state, cn_symbols_around(&bufferizer, each->op), each->op));
  }
  return NULL;
}

const cn_pass cn_plan_bufferize_pass = {.name = "plan-bufferize",
                                        .doc = "One-shot bufferization. Where shapes are static, results are "
                                               "computed in their callers' buffers and loops "
                                               "swap buffers instead of copying or allocating.",
                                        .needs_module = true,
                                        .run = bufferize};
