// The ops whose results get buffers of their own.
#include "dialect/arith/build.h"
#include "dialect/bufferization/ops.h"
#include "dialect/linalg/build.h"
#include "dialect/reify.h"
#include "dialect/tensor/build.h"
#include "ir/text/printer.h"
#include "transform/bufferize/rewriter.h"

// Rewrites what has been put between `previous`, which may be null, and `op`.
static cairn_status *rewrite_ops_since(cn_bufferizer *state, const cn_op *previous, const cn_op *op) {
  CN_EACH_LINKED(cn_op, added, previous ? previous->next : op->block->first, next) {
    if (added == op) break;
    if (added->id != CN_TENSOR_DIM) {
      CN_TRY(cn_rewrite_on_buffers(state, added));
      continue;
    }
    cn_builder builder = cn_builder_before(added);
    cn_value *source = cn_late_buffer_of(state, cn_operand(added, 0));
    cn_op_replace(added, CN_VALUES(cn_memref_dim_build(&builder, source, cn_tensor_dim_index(added))));
  }
  return NULL;
}

// In the memory space of `neighbour`, unless that is null.
static cairn_status *allocate_result(cn_bufferizer *state, cn_op *op, const cn_value *neighbour,
                                     cn_value **out_memref) {
  cn_builder builder = cn_builder_before(op);
  cn_value *result = cn_result(op, 0);
  struct cn_type_storage like = *cn_buffer_type(state, result->type, CN_IDENTITY_LAYOUT);
  if (neighbour && cn_defined_by(neighbour, CN_BUFFERIZATION_TO_TENSOR))
    like.memory_space = cn_operand(neighbour->op, 0)->type->memory_space;
  if (op->id == CN_BUFFERIZATION_ALLOC_TENSOR && cn_bufferization_alloc_tensor_memory_space(op))
    like.memory_space = cn_memory_space(cn_bufferization_alloc_tensor_memory_space(op));
  const cn_op *previous = op->previous;
  cn_values sizes = CN_NO_VALUES;
  if (!cn_type_is_static(result->type))
    sizes = cn_mixed_operands(state->arena, cn_reify_shape(&builder, result));
  *out_memref = cn_allocate_buffer(state, &builder, &like, sizes);
  return sizes.count ? rewrite_ops_since(state, previous, op) : NULL;
}

cairn_status *cn_rewrite_allocation(cn_bufferizer *state, cn_op *op) {
  if (cn_op_is_unused(op)) return cn_replace_with_buffers(state, op, CN_NO_VALUES);
  cn_value *source = op->id == CN_TENSOR_EMPTY ? NULL : cn_bufferization_alloc_tensor_copy(op),
           *memref = NULL;
  if (source) {
    cn_builder builder = cn_builder_before(op);
    memref = cn_copy_buffer(state, &builder, cn_buffer_of(state, source));
    struct cn_type_storage form = *memref->type;
    cn_attr space = cn_bufferization_alloc_tensor_memory_space(op);
    form.memory_space = space ? cn_memory_space(space) : form.memory_space;
    memref->type = cn_type_get(builder.context, &form);
  } else {
    CN_TRY(allocate_result(state, op, NULL, &memref));
  }
  return cn_replace_with_buffers(state, op, CN_VALUES(memref));
}

static cn_attr name_for_global(cn_arena *arena, cn_type type) {
  cn_buffer name = {.arena = arena};
  cn_buffer_append(&name, cn_text("__constant_"));
  for (size_t i = 0; i < type->shape.count; i++)
    cn_buffer_format(&name, i ? "x%lld" : "%lld", (long long)type->shape.items[i]);
  cn_buffer_append(&name, cn_text("x"));
  cn_write_type(&name, type->element);
  return cn_string_attr(type->context, cn_buffer_text(&name));
}

// Each name counts its own suffixes.
static void add_global(cn_bufferizer *state, cn_symbol_table *symbols, cn_op *global) {
  size_t *suffix = cn_map_get(&state->suffixes, cn_symbol_name(global));
  if (!suffix)
    cn_map_put(state->arena, &state->suffixes, cn_symbol_name(global),
               suffix = CN_NEW(state->arena, size_t, 1));
  symbols->next_suffix = *suffix;
  cn_symbol_add(symbols, global);
  *suffix = symbols->next_suffix;
  cn_op_insert(global, global->block, global->block->first);
}

static cn_op *global_for(cn_bufferizer *state, const cn_op *constant, cn_type type) {
  cn_attr data = constant->attrs[0];
  cn_symbol_table *symbols = cn_symbols_around(state, constant);
  cn_op *global = cn_map_get(&state->globals, data);
  if (global && cn_op_parent(global) == symbols->owner) return global;
  cn_context *context = data->context;
  cn_builder detached = {.context = context, .location = constant->location};
  global = cn_memref_global_build(&detached, name_for_global(state->arena, type), type);
  cn_memref_global_set_sym_visibility(global, cn_string_attr(context, cn_text("private")));
  bool has_encoding = data->type->layout;
  cn_memref_global_set_initial_value(
      global, has_encoding ? cn_dense_with_type(data, cn_tensor_type(type->shape, type->element)) : data);
  cn_memref_global_set_constant(global, cn_unit_attr(context));
  if (state->options->alignment)
    cn_memref_global_set_alignment(global, cn_integer_attr(context->i64, state->options->alignment));
  add_global(state, symbols, global);
  cn_map_put(state->arena, &state->globals, data, global);
  return global;
}

cairn_status *cn_rewrite_constant(cn_bufferizer *state, cn_op *op) {
  if (!cn_nearest_symbol_table(op)) return cn_op_unsupported(op, "needs a module to keep its elements in");
  cn_builder builder = cn_builder_before(op);
  cn_type type = cn_buffer_type(state, cn_result(op, 0)->type, CN_IDENTITY_LAYOUT);
  cn_attr name = cn_symbol_attr(cn_symbol_name(global_for(state, op, type)));
  return cn_replace_with_buffers(state, op, CN_VALUES(cn_memref_get_global_build(&builder, type, name)));
}

cairn_status *cn_rewrite_from_elements(cn_bufferizer *state, cn_op *op) {
  cn_value *memref = NULL;
  CN_TRY(allocate_result(state, op, NULL, &memref));
  cn_i64s shape = memref->type->shape;
  cn_builder builder = cn_builder_before(op);
  cn_value_list numbers = {0};
  cn_value **indices = CN_NEW(state->arena, cn_value *, shape.count);
  for (size_t axis = 0; op->operands.count && axis < shape.count; axis++)
    while ((int64_t)numbers.count < shape.items[axis])
      CN_PUSH(state->arena, &numbers, cn_build_index(&builder, (int64_t)numbers.count));
  for (size_t i = 0; i < op->operands.count; i++) {
    int64_t rest = (int64_t)i;
    for (size_t axis = shape.count; axis--; rest /= shape.items[axis])
      indices[axis] = numbers.items[rest % shape.items[axis]];
    cn_memref_store_build(&builder, cn_operand(op, i), memref, (cn_values){indices, shape.count});
  }
  return cn_replace_with_buffers(state, op, CN_VALUES(memref));
}

// Sets each element of `memref` to what the op's body yields, or to the value of a splat.
static void build_map(cn_bufferizer *state, cn_op *op, cn_value *memref) {
  cn_builder builder = cn_builder_before(op);
  cn_op *map = cn_linalg_map_build(&builder, CN_NO_TYPES, CN_NO_VALUES, memref);
  cn_builder body =
      cn_builder_at_end(&builder, cn_block_create(&map->regions[0], CN_TYPES(memref->type->element)));
  cn_values yielded = cn_values_slice(op->operands, 0, 1);
  if (op->region_count) {
    cn_value_list indices = {0};
    for (size_t i = 0; i < memref->type->shape.count; i++)
      CN_PUSH(state->arena, &indices, cn_linalg_index_build(&body, (int64_t)i));
    yielded = cn_clone_body(&body, cn_op_body(op, 0), CN_SPAN(cn_values, indices),
                            &(cn_mapping){.arena = state->arena});
  }
  cn_linalg_yield_build(&body, yielded);
}

cairn_status *cn_rewrite_generate(cn_bufferizer *state, cn_op *op) {
  bool is_pad = op->id == CN_TENSOR_PAD;
  cn_value *memref = NULL;
  CN_TRY(cn_rewrite_inside(state, op));
  CN_TRY(allocate_result(state, op, is_pad ? cn_operand(op, 0) : NULL, &memref));
  build_map(state, op, memref);
  if (is_pad) {
    cn_builder builder = cn_builder_before(op);
    cn_value *source = cn_late_buffer_of(state, cn_operand(op, 0));
    cn_slice slice = cn_slice_of_sizes(state->arena, cn_build_sizes(&builder, source));
    slice.offsets = cn_pad_low(state->arena, op);
    cn_memref_copy_build(&builder, source, cn_build_subview(&builder, memref, slice));
  }
  return cn_replace_with_buffers(state, op, CN_VALUES(memref));
}

cairn_status *cn_rewrite_concat(cn_bufferizer *state, cn_op *op) {
  cn_value *memref = NULL;
  CN_TRY(allocate_result(state, op, cn_operand(op, 0), &memref));
  cn_builder builder = cn_builder_before(op);
  size_t axis = (size_t)cn_tensor_concat_dim(op), rank = memref->type->shape.count;
  cn_mixed_index *offsets = CN_NEW(state->arena, cn_mixed_index, rank);
  cn_mixed_index *sizes = CN_NEW(state->arena, cn_mixed_index, rank);
  for (size_t i = 0; i < rank; i++) {
    int64_t size = memref->type->shape.items[i];
    sizes[i] = size == CN_DYNAMIC
                   ? cn_mixed_of(cn_memref_dim_build(&builder, memref, cn_build_index(&builder, (int64_t)i)))
                   : cn_mixed_constant(size);
  }
  cn_slice slice = cn_slice_of_sizes(state->arena, (cn_mixed_indices){sizes, rank});
  slice.offsets = (cn_mixed_indices){offsets, rank};
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_value *source = cn_buffer_of(state, cn_operand(op, i));
    sizes[axis] = cn_build_size(&builder, source, axis);
    cn_memref_copy_build(&builder, source, cn_build_subview(&builder, memref, slice));
    cn_mixed_index terms[] = {offsets[axis], sizes[axis]};
    offsets[axis] = cn_build_mixed_sum(&builder, (cn_mixed_indices){terms, 2});
  }
  return cn_replace_with_buffers(state, op, CN_VALUES(memref));
}
