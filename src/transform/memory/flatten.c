// Gives every access one index into a row-major memref of rank 1, which is all that a back end understands.
#include "dialect/arith/build.h"
#include "dialect/memref/build.h"
#include "dialect/vector/ops.h"
#include "ir/pass.h"
#include "transform/memory/index_sum.h"

typedef struct flattener {
  cn_arena *arena;
  cn_map flat_views; // By underlying memref.
  cn_op_list views;  // In program order. Those left unused are erased.
} flattener;

// The position of the memref among an access's operands, or -1 for other ops. The indices follow it, and
// only single operands precede it.
static int memref_position(const cn_op *op) {
  switch (op->id) {
  case CN_MEMREF_LOAD:
  case CN_MEMREF_PREFETCH:
  case CN_VECTOR_LOAD:
  case CN_VECTOR_MASKEDLOAD:
  case CN_VECTOR_MASKEDSTORE:
  case CN_VECTOR_GATHER:
  case CN_VECTOR_SCATTER: return 0;
  case CN_MEMREF_STORE:
  case CN_VECTOR_STORE: return 1;
  default: return -1;
  }
}

// Whether `op` gives another shape, layout or offset to the memory of its first operand.
static bool is_view(const cn_op *op) {
  return op && (op->id == CN_MEMREF_REINTERPRET_CAST || op->id == CN_MEMREF_CAST ||
                op->id == CN_MEMREF_COLLAPSE_SHAPE || op->id == CN_MEMREF_EXPAND_SHAPE);
}

static cn_value *without_casts(cn_value *memref) {
  while (cn_defined_by(memref, CN_MEMREF_CAST)) memref = cn_operand(memref->op, 0);
  return memref;
}

// Item `position` of a list that an op keeps as constants, with an operand for each dynamic one.
static cn_mixed_index mixed_item(cn_i64s constants, cn_values operands, size_t position) {
  if (constants.items[position] != CN_DYNAMIC) return (cn_mixed_index){.constant = constants.items[position]};
  size_t operand = 0;
  for (size_t i = 0; i < position; i++) operand += constants.items[i] == CN_DYNAMIC;
  return (cn_mixed_index){.value = operands.items[operand]};
}

// Null if neither the type nor the defining op tells.
static cn_value *size_of(cn_builder *builder, cn_value *memref, size_t axis) {
  memref = without_casts(memref);
  cn_mixed_index size = {.constant = memref->type->shape.items[axis]};
  const cn_op *op = memref->op;
  if (size.constant == CN_DYNAMIC && cn_defined_by(memref, CN_MEMREF_REINTERPRET_CAST))
    size =
        mixed_item(cn_memref_reinterpret_cast_static_sizes(op), cn_memref_reinterpret_cast_sizes(op), axis);
  else if (cn_defined_by(memref, CN_MEMREF_VIEW))
    size = mixed_item(memref->type->shape, cn_memref_view_sizes(op), axis);
  if (size.value || size.constant == CN_DYNAMIC) return size.value;
  return cn_build_index(builder, size.constant);
}

static void resolve_dim(cn_op *op) {
  cn_value *memref = cn_memref_dim_source(op);
  int64_t axis;
  if (!cn_constant_integer(cn_memref_dim_index(op), &axis) || (uint64_t)axis >= memref->type->shape.count)
    return;
  cn_builder builder = cn_builder_before(op);
  cn_value *size = size_of(&builder, memref, (size_t)axis);
  if (!size) return;
  cn_replace_uses(cn_result(op, 0), size);
  cn_op_erase(op);
}

static bool is_flat(cn_type type) { return type->shape.count == 1 && !type->layout; }

// The elements that a static memref spans from the start of its buffer, or CN_DYNAMIC.
static int64_t span_of(cn_arena *arena, cn_type type) {
  if (!cn_type_is_static(type) || cn_memref_offset(type) == CN_DYNAMIC) return CN_DYNAMIC;
  if (!type->layout || !cn_element_count(type)) return cn_element_count(type);
  cn_i64s strides = cn_memref_strides(arena, type);
  if (cn_i64s_contains(strides, CN_DYNAMIC)) return CN_DYNAMIC;
  uint64_t last = (uint64_t)cn_memref_offset(type);
  for (size_t i = 0; i < strides.count; i++)
    last += (uint64_t)(type->shape.items[i] - 1) * (uint64_t)cn_max(strides.items[i], 0);
  return (int64_t)(last + 1);
}

// The buffer under `memref` with rank 1, or null if its size is not known.
static cn_value *flat_view(flattener *state, cn_value *memref) {
  while (is_view(memref->op)) memref = cn_operand(memref->op, 0);
  if (is_flat(memref->type)) return memref;
  cn_value *view = cn_map_get(&state->flat_views, memref);
  if (view) return view;
  cn_mixed_index size = {.constant = span_of(state->arena, memref->type)};
  if (size.constant < 0) return NULL;
  cn_builder builder = memref->op ? cn_builder_after(memref->op) : cn_builder_before(memref->block->first);
  view = cn_build_reinterpret_cast(&builder, memref, (cn_mixed_index){0}, &size, CN_I64S(1));
  cn_map_put(state->arena, &state->flat_views, memref, view);
  return view;
}

// Null if the layout is not known.
static cn_value *linear_index(flattener *state, cn_op *access, cn_value *memref, cn_values indices) {
  memref = without_casts(memref);
  const cn_op *cast = cn_defined_by(memref, CN_MEMREF_REINTERPRET_CAST);
  if (memref->type->layout && memref->type->layout->kind != CN_ATTR_STRIDED) return NULL;
  cn_i64s strides =
      cast ? cn_memref_reinterpret_cast_static_strides(cast) : cn_memref_strides(state->arena, memref->type);
  cn_mixed_index offset = {.constant = cn_memref_offset(memref->type)};
  if (cast)
    offset = mixed_item(cn_memref_reinterpret_cast_static_offsets(cast),
                        cn_memref_reinterpret_cast_offsets(cast), 0);
  else if (offset.constant == CN_DYNAMIC || cn_i64s_contains(strides, CN_DYNAMIC))
    return NULL;
  cn_index_term *terms = CN_NEW(state->arena, cn_index_term, indices.count + 1);
  for (size_t i = 0; i < indices.count; i++) {
    terms[i] = (cn_index_term){indices.items[i], strides.items[i]};
    if (strides.items[i] != CN_DYNAMIC) continue;
    cn_builder builder = cn_builder_before(access);
    cn_value *stride = mixed_item(strides, cn_memref_reinterpret_cast_strides(cast), i).value;
    terms[i] = (cn_index_term){cn_arith_muli_build(&builder, indices.items[i], stride), 1};
  }
  terms[indices.count] = (cn_index_term){offset.value, offset.value != NULL};
  return cn_build_index_sum(access, terms, indices.count + 1, offset.constant);
}

static cairn_status *flatten_access(flattener *state, cn_op *op, size_t position) {
  cn_value *memref = cn_operand(op, position);
  if (is_flat(memref->type) || memref->type->kind != CN_TYPE_MEMREF) return NULL;
  cn_values indices = cn_values_slice(op->operands, position + 1, memref->type->shape.count);
  cn_value *view = flat_view(state, memref);
  cn_value *index = view ? linear_index(state, op, memref, indices) : NULL;
  if (!index) return cn_op_unsupported(op, "accesses a memref whose sizes, strides or offset are not known");
  cn_value_list operands = {0};
  for (size_t i = 0; i < position; i++) CN_PUSH(state->arena, &operands, cn_operand(op, i));
  CN_PUSH(state->arena, &operands, view);
  CN_PUSH(state->arena, &operands, index);
  for (size_t i = position + 1 + indices.count; i < op->operands.count; i++)
    CN_PUSH(state->arena, &operands, cn_operand(op, i));
  cn_op_set_operands(op, CN_SPAN(cn_values, operands));
  return NULL;
}

static cairn_status *flatten_inside(flattener *state, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) {
      CN_EACH_OP(op, block) {
        int position = memref_position(op);
        if (position >= 0)
          CN_TRY(flatten_access(state, op, (size_t)position));
        else if (op->region_count)
          CN_TRY(flatten_inside(state, op));
        else if (is_view(op))
          CN_PUSH(state->arena, &state->views, op);
        else if (op->id == CN_MEMREF_DIM)
          resolve_dim(op);
      }
    }
  }
  return NULL;
}

static cairn_status *flatten_memrefs(const cn_pass_run *run, cn_op *root) {
  flattener state = {.arena = run->scratch};
  CN_TRY(flatten_inside(&state, root));
  for (size_t i = state.views.count; i--;) {
    if (cn_op_is_unused(state.views.items[i])) cn_op_erase(state.views.items[i]);
  }
  return NULL;
}

const cn_pass cn_flatten_memrefs_pass = {.name = "flatten-memrefs",
                                         .doc =
                                             "Gives every access one linear index into a memref of rank 1.",
                                         .run = flatten_memrefs};
