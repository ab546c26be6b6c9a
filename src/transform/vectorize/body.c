// One copy of the scalar body, run across the lanes.
#include "dialect/arith/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/build.h"
#include "dialect/memref/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/vector/ops.h"
#include "transform/vectorize/vectorizer.h"

static bool is_index(const cn_value *value) { return value->type->kind == CN_TYPE_INDEX; }

cn_type cn_lanes_type(const cn_vectorizer *self, cn_type scalar) {
  if (self->tile.vector_loop < 0) return scalar;
  return cn_vector_type(self->tile.lanes, scalar->kind == CN_TYPE_INDEX ? self->lane_index_type : scalar);
}

cn_value *cn_cast_indices(cn_vectorizer *self, cn_value *value, cn_type type) {
  if (value->type == type) return value;
  return cn_scoped(&self->scopes, &cn_arith_index_cast_op_def, type, CN_VALUES(value), NULL);
}

cn_value *cn_to_lanes(cn_vectorizer *self, cn_value *value) {
  if (self->tile.vector_loop < 0 || cn_is_vector(value)) return value;
  cn_type type = cn_lanes_type(self, value->type);
  cn_attr constant = cn_constant_attr(value);
  if (constant)
    return cn_scoped_constant(&self->scopes, type, cn_bits_attr(type->element, (uint64_t)constant->integer));
  value = cn_cast_indices(self, value, type->element);
  return cn_scoped(&self->scopes, &cn_vector_broadcast_op_def, type, CN_VALUES(value), NULL);
}

cn_value *cn_first_lanes_mask(cn_vectorizer *self, int64_t count) {
  if (count >= self->tile.lanes) return NULL;
  return cn_scoped(&self->scopes, &cn_vector_constant_mask_op_def, cn_lanes_type(self, self->context->i1),
                   CN_NO_VALUES, cn_i64_array_attr(self->context, CN_I64S(count)));
}

static cn_lane_index index_of(const cn_vectorizer *self, cn_value *old_value) {
  const cn_lane_index *index = cn_map_get(&self->values, old_value);
  return index ? *index : cn_index_from_value(old_value);
}

static cn_value *value_of(cn_vectorizer *self, cn_value *old_value) {
  void *known = cn_map_get(&self->values, old_value);
  if (!known) return old_value;
  return is_index(old_value) ? cn_index_value(self, known) : known;
}

static void define_index(cn_vectorizer *self, const cn_value *old_value, const cn_lane_index *index) {
  cn_lane_index *slot = cn_map_get(&self->values, old_value);
  if (slot)
    *slot = *index;
  else
    cn_map_put(self->arena, &self->values, old_value, cn_arena_copy(self->arena, index, 1, sizeof *index));
}

static void define(cn_vectorizer *self, const cn_value *old_value, cn_value *new_value) {
  if (is_index(old_value)) {
    cn_lane_index index = cn_index_from_value(new_value);
    define_index(self, old_value, &index);
  } else {
    cn_map_put(self->arena, &self->values, old_value, new_value);
  }
}

static void define_all(cn_vectorizer *self, cn_values old_values, cn_values new_values) {
  for (size_t i = 0; i < old_values.count; i++) define(self, old_values.items[i], new_values.items[i]);
}

static bool varies(const cn_vectorizer *self, const cn_value *old_value) {
  return self->tile.vector_loop >= 0 &&
         cn_loop_is_in(cn_varies_with(self->variance, old_value), (size_t)self->tile.vector_loop);
}

// Values that cross the edge of a region have one shape whichever way they come: that of their destination.
static cn_types passed_types(const cn_vectorizer *self, cn_values destinations) {
  cn_type *types = CN_NEW(self->arena, cn_type, destinations.count);
  for (size_t i = 0; i < destinations.count; i++) {
    const cn_value *destination = destinations.items[i];
    types[i] = varies(self, destination) ? cn_lanes_type(self, destination->type) : destination->type;
  }
  return (cn_types){types, destinations.count};
}

// The last of `sources` go to `destinations`; any ahead of those control the op, and are uniform.
static cn_values passed_values(cn_vectorizer *self, cn_values sources, cn_values destinations) {
  cn_value **values = CN_NEW(self->arena, cn_value *, sources.count);
  size_t first = sources.count - destinations.count;
  for (size_t i = 0; i < sources.count; i++) {
    values[i] = value_of(self, sources.items[i]);
    if (i >= first && varies(self, destinations.items[i - first])) values[i] = cn_to_lanes(self, values[i]);
  }
  return (cn_values){values, sources.count};
}

static bool emit_linear(cn_vectorizer *self, const cn_op *op) {
  cn_lane_index left = index_of(self, cn_operand(op, 0)), right = index_of(self, cn_operand(op, 1));
  if (op->id != CN_ARITH_MULI) {
    cn_index_add(self, &left, &right, op->id == CN_ARITH_ADDI ? 1 : -1);
    define_index(self, cn_result(op, 0), &left);
    return true;
  }
  bool is_right_constant = !right.term_count && !right.lane_stride;
  if (!is_right_constant && (left.term_count || left.lane_stride)) return false;
  cn_lane_index product = {0};
  cn_index_add(self, &product, is_right_constant ? &left : &right,
               is_right_constant ? right.constant : left.constant);
  define_index(self, cn_result(op, 0), &product);
  return true;
}

// 1 or 0 if a predicate has that value for all operands within these bounds, else -1.
static int decide_comparison(int64_t predicate, const int64_t left[2], const int64_t right[2]) {
  bool is_unsigned = predicate >= CN_ARITH_CMPI_PREDICATE_ULT;
  if (is_unsigned && right[0] >= 0 && left[1] < 0) return predicate >= CN_ARITH_CMPI_PREDICATE_UGT;
  if (is_unsigned && (left[0] < 0 || right[0] < 0)) return -1;
  bool is_below = left[1]<right[0], is_above = left[0]> right[1];
  switch (is_unsigned ? predicate - CN_ARITH_CMPI_PREDICATE_ULT + CN_ARITH_CMPI_PREDICATE_SLT : predicate) {
  case CN_ARITH_CMPI_PREDICATE_SLT: return is_below ? 1 : left[0] >= right[1] ? 0 : -1;
  case CN_ARITH_CMPI_PREDICATE_SGE: return is_below ? 0 : left[0] >= right[1] ? 1 : -1;
  case CN_ARITH_CMPI_PREDICATE_SGT: return is_above ? 1 : left[1] <= right[0] ? 0 : -1;
  case CN_ARITH_CMPI_PREDICATE_SLE: return is_above ? 0 : left[1] <= right[0] ? 1 : -1;
  default: return is_below || is_above ? predicate == CN_ARITH_CMPI_PREDICATE_NE : -1;
  }
}

// In the interior of a pad or a concatenation, the tests for its borders fall away.
static bool fold_comparison(cn_vectorizer *self, const cn_op *op) {
  cn_lane_index left = index_of(self, cn_operand(op, 0)), right = index_of(self, cn_operand(op, 1));
  int64_t left_bounds[2], right_bounds[2];
  if (!cn_index_bounds(self, &left, &left_bounds[0], &left_bounds[1]) ||
      !cn_index_bounds(self, &right, &right_bounds[0], &right_bounds[1]))
    return false;
  int outcome = decide_comparison(cn_arith_cmpi_predicate(op), left_bounds, right_bounds);
  if (outcome >= 0)
    define(self, cn_result(op, 0),
           cn_scoped_constant(&self->scopes, self->context->i1, cn_bool_attr(self->context, outcome)));
  return outcome >= 0;
}

static bool fold_logic(cn_vectorizer *self, const cn_op *op) {
  for (size_t side = 0; side < 2; side++) {
    int64_t constant;
    if (!cn_constant_integer(value_of(self, cn_operand(op, side)), &constant)) continue;
    bool decides = constant == (op->id == CN_ARITH_ORI);
    define(self, cn_result(op, 0), value_of(self, cn_operand(op, decides ? side : 1 - side)));
    return true;
  }
  return false;
}

static bool emit_index_cast(cn_vectorizer *self, const cn_op *op) {
  cn_value *source = value_of(self, cn_operand(op, 0));
  if (!cn_is_vector(source)) return false;
  cn_type type = cn_lanes_type(self, cn_result(op, 0)->type);
  const cn_op_def *extension =
      op->id == CN_ARITH_INDEX_CAST ? &cn_arith_extsi_op_def : &cn_arith_extui_op_def;
  const cn_op_def *def =
      type->element->width < source->type->element->width ? &cn_arith_trunci_op_def : extension;
  define(self, cn_result(op, 0),
         type == source->type ? source : cn_scoped(&self->scopes, def, type, CN_VALUES(source), NULL));
  return true;
}

static void emit_elementwise(cn_vectorizer *self, const cn_op *op) {
  enum { USUAL_COUNT = 4 };
  cn_value *usual_operands[USUAL_COUNT];
  cn_type types[USUAL_COUNT];
  size_t count = op->operands.count;
  cn_value **operands = count <= USUAL_COUNT ? usual_operands : CN_NEW(self->arena, cn_value *, count);
  bool has_lanes = false;
  for (size_t i = 0; i < count; i++)
    has_lanes |= cn_is_vector(operands[i] = value_of(self, cn_operand(op, i)));
  for (size_t i = 0; has_lanes && i < count; i++) operands[i] = cn_to_lanes(self, operands[i]);
  for (size_t i = 0; i < op->results.count; i++) {
    cn_type scalar = cn_result(op, i)->type;
    bool is_like_operand = has_lanes && operands[count - 1]->type->element == scalar;
    types[i] = is_like_operand ? operands[count - 1]->type : has_lanes ? cn_lanes_type(self, scalar) : scalar;
  }
  cn_op_state state = {.def = op->def,
                       .location = op->location,
                       .operands = {operands, count},
                       .result_types = {types, op->results.count},
                       .attrs = op->attrs};
  define_all(self, op->results, cn_scoped_op(&self->scopes, &state)->results);
}

static void emit_access(cn_vectorizer *self, const cn_op *op) {
  const cn_body_access *access = cn_map_get(&self->access_of, op);
  size_t first = op->id == CN_MEMREF_STORE;
  cn_i64s strides = cn_memref_strides(self->arena, cn_operand(op, first)->type);
  cn_lane_index position = cn_place_offset(&access->place);
  for (size_t i = 0; i < strides.count; i++) {
    cn_lane_index index = index_of(self, cn_operand(op, first + 1 + i));
    cn_index_add(self, &position, &index, strides.items[i]);
  }
  cn_value *base = access->place.base;
  if (op->id == CN_MEMREF_PREFETCH)
    cn_emit_prefetch(self, op, base, &position);
  else if (op->id == CN_MEMREF_STORE)
    cn_emit_store(self, base, &position, value_of(self, cn_operand(op, 0)));
  else
    define(self, cn_result(op, 0),
           cn_emit_load(self, base, &position, !cn_body_writes(self->variance, base)));
}

static void emit_ops(cn_vectorizer *self, const cn_block *block);

// Copies a region of `op` into its twin, whose control flow is the same in all lanes.
static void emit_region(cn_vectorizer *self, const cn_op *op, cn_op *twin, size_t region,
                        cn_values destinations) {
  const cn_block *block = cn_op_body(op, region);
  if (!block) return;
  cn_block *copy = cn_block_create(&twin->regions[region], passed_types(self, block->arguments));
  cn_scope_open(&self->scopes, copy, true);
  define_all(self, block->arguments, copy->arguments);
  emit_ops(self, block);
  cn_op_state end = {.def = block->last->def,
                     .operands = passed_values(self, block->last->operands, destinations)};
  cn_build(cn_scope_here(&self->scopes), end);
  cn_scope_close(&self->scopes);
}

static void emit_uniform_control(cn_vectorizer *self, const cn_op *op) {
  cn_values entered = op->id == CN_SCF_WHILE ? cn_op_body(op, 0)->arguments
                      : op->id == CN_SCF_FOR ? op->results
                                             : CN_NO_VALUES;
  cn_op_state state = {.def = op->def,
                       .location = op->location,
                       .operands = passed_values(self, op->operands, entered),
                       .result_types = passed_types(self, op->results),
                       .attrs = op->attrs,
                       .region_count = op->region_count};
  cn_op *twin = cn_build(cn_scope_here(&self->scopes), state);
  for (size_t region = 0; region < op->region_count; region++)
    emit_region(self, op, twin, region, op->id == CN_SCF_WHILE && region ? entered : op->results);
  define_all(self, op->results, twin->results);
}

static void yield_zeros(cn_vectorizer *self, cn_op *branch) {
  cn_scope_open(&self->scopes, cn_block_create(&branch->regions[1], CN_NO_TYPES), true);
  cn_value **zeros = CN_NEW(self->arena, cn_value *, branch->results.count);
  for (size_t i = 0; i < branch->results.count; i++) {
    cn_type type = cn_result(branch, i)->type;
    zeros[i] = cn_scoped_constant(&self->scopes, type, cn_bits_attr(type->element, 0));
  }
  cn_scf_yield_build(cn_scope_here(&self->scopes), (cn_values){zeros, branch->results.count});
  cn_scope_close(&self->scopes);
}

// Runs one side of a branch in the lanes of `condition`. It is skipped if there is none, which also keeps its
// scalar accesses from running for no lane.
static cn_values emit_masked_side(cn_vectorizer *self, const cn_op *op, size_t region, cn_value *condition) {
  const cn_block *block = cn_op_body(op, region);
  if (!block) return CN_NO_VALUES;
  if (block->first == block->last) return passed_values(self, block->last->operands, op->results);
  cn_value *outer_mask = self->mask;
  self->mask =
      outer_mask ? cn_scoped_binary(&self->scopes, &cn_arith_andi_op_def, outer_mask, condition) : condition;
  cn_value *any =
      cn_scoped(&self->scopes, &cn_vector_reduction_op_def, self->context->i1, CN_VALUES(self->mask),
                cn_enum_attr(self->context, &cn_vector_kind_def, CN_VECTOR_KIND_OR));
  cn_op *guard = cn_scf_if_build(cn_scope_here(&self->scopes), passed_types(self, op->results), any);
  cn_scope_open(&self->scopes, cn_block_create(&guard->regions[0], CN_NO_TYPES), true);
  emit_ops(self, block);
  cn_values yielded = passed_values(self, block->last->operands, op->results);
  cn_scf_yield_build(cn_scope_here(&self->scopes), yielded);
  cn_scope_close(&self->scopes);
  if (op->results.count) yield_zeros(self, guard);
  self->mask = outer_mask;
  return guard->results;
}

static void emit_divergent_if(cn_vectorizer *self, const cn_op *op, cn_value *condition) {
  cn_values taken = emit_masked_side(self, op, 0, condition);
  cn_value *all = cn_scoped_constant(&self->scopes, condition->type, cn_bool_attr(self->context, true));
  cn_values other =
      emit_masked_side(self, op, 1, cn_scoped_binary(&self->scopes, &cn_arith_xori_op_def, condition, all));
  for (size_t i = 0; i < op->results.count; i++)
    define(self, cn_result(op, i),
           cn_scoped(&self->scopes, &cn_arith_select_op_def, taken.items[i]->type,
                     CN_VALUES(condition, taken.items[i], other.items[i]), NULL));
}

static void emit_if(cn_vectorizer *self, const cn_op *op) {
  cn_value *condition = value_of(self, cn_operand(op, 0));
  int64_t constant;
  if (cn_is_vector(condition)) {
    emit_divergent_if(self, op, condition);
  } else if (!cn_constant_integer(condition, &constant)) {
    emit_uniform_control(self, op);
  } else if (cn_op_body(op, !constant)) {
    const cn_block *block = cn_op_body(op, !constant);
    emit_ops(self, block);
    for (size_t i = 0; i < op->results.count; i++)
      define(self, cn_result(op, i), value_of(self, cn_operand(block->last, i)));
  }
}

// Returns false to leave the op to the general rule.
static bool emit_special(cn_vectorizer *self, const cn_op *op) {
  switch (op->id) {
  case CN_LINALG_INDEX: {
    cn_lane_index index = {0};
    int64_t loop = cn_nest_find_loop(self->nest, cn_linalg_index_dim(op));
    if (loop >= 0) cn_index_add_loop(self, &index, (size_t)loop, 1);
    define_index(self, cn_result(op, 0), &index);
    return true;
  }
  case CN_ARITH_ADDI:
  case CN_ARITH_SUBI:
  case CN_ARITH_MULI: return is_index(cn_result(op, 0)) && emit_linear(self, op);
  case CN_ARITH_CMPI: return is_index(cn_operand(op, 0)) && fold_comparison(self, op);
  case CN_ARITH_ANDI:
  case CN_ARITH_ORI: return cn_result(op, 0)->type == self->context->i1 && fold_logic(self, op);
  case CN_ARITH_INDEX_CAST:
  case CN_ARITH_INDEX_CASTUI: return emit_index_cast(self, op);
  case CN_MEMREF_LOAD:
  case CN_MEMREF_PREFETCH:
  case CN_MEMREF_STORE: emit_access(self, op); return true;
  case CN_SCF_IF: emit_if(self, op); return true;
  case CN_SCF_FOR:
  case CN_SCF_WHILE: emit_uniform_control(self, op); return true;
  default: return false;
  }
}

static void emit_ops(cn_vectorizer *self, const cn_block *block) {
  for (const cn_op *op = block->first; op != block->last; op = op->next)
    if (!emit_special(self, op)) emit_elementwise(self, op);
}

void cn_emit_body(cn_vectorizer *self, cn_value **outputs) {
  const cn_nest *nest = self->nest;
  for (size_t operand = 0; operand < nest->operand_count; operand++) {
    cn_value *value =
        operand < nest->input_count ? cn_load_operand(self, operand) : outputs[operand - nest->input_count];
    if (value) define(self, nest->operands[operand].argument, value);
  }
  emit_ops(self, nest->body);
  cn_values yielded = nest->body->last->operands;
  for (size_t i = 0; i < yielded.count; i++) outputs[i] = cn_to_lanes(self, value_of(self, yielded.items[i]));
}
