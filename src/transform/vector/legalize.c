// The walk of vector-legalize, arithmetic, and the ops that only pass vectors on.
#include "dialect/arith/build.h"
#include "dialect/cf/ops.h"
#include "dialect/func/build.h"
#include "dialect/linalg/structured.h"
#include "dialect/math/ops.h"
#include "dialect/scf/ops.h"
#include "dialect/ub/ops.h"
#include "ir/pass.h"
#include "ir/text/printer.h"
#include "support/limits.h"
#include "transform/vector/legalizer.h"

typedef struct walker {
  cn_legalizer legalizer;
  cn_value_list old_arguments;
} walker;

static bool is_vector(const cn_value *value) { return value->type->kind == CN_TYPE_VECTOR; }

// ---- Arithmetic

// A gather or a scatter is elementwise too, once its mask leaves out the spare lanes.
static void legalize_elementwise(cn_legalizer *self, cn_op *op) {
  bool is_indexed = op->id == CN_VECTOR_GATHER || op->id == CN_VECTOR_SCATTER;
  cn_type model = (op->results.count ? cn_result(op, 0) : cn_operand(op, op->operands.count - 1))->type;
  cn_value **operands = CN_NEW(self->arena, cn_value *, op->operands.count);
  cn_type *types = CN_NEW(self->arena, cn_type, op->results.count);
  cn_op_state state = cn_op_state_of(self->arena, op);
  state.operands.items = operands;
  state.result_types.items = types;
  for (size_t i = 0; i < op->results.count; i++) cn_define_pieces(self, cn_result(op, i));
  if (!op->results.count) CN_PUSH(self->arena, &self->writes, op);
  for (size_t piece = 0; piece < cn_piece_count(self, model); piece++) {
    cn_lanes lanes = cn_piece_lanes(self, model, piece);
    for (size_t i = 0; i < op->operands.count; i++)
      operands[i] =
          is_vector(cn_operand(op, i)) ? cn_fetch_lanes(self, cn_operand(op, i), lanes) : cn_operand(op, i);
    if (is_indexed)
      operands[op->operands.count - 2] =
          cn_build_valid_lanes(&self->builder, operands[op->operands.count - 2], lanes);
    for (size_t i = 0; i < op->results.count; i++)
      types[i] = cn_piece_type(lanes, cn_result(op, i)->type->element);
    cn_op *made = op->id == CN_VECTOR_FMA ? cn_build_op(&self->builder, CN_MATH_FMA, state.operands)->op
                                          : cn_build(&self->builder, state);
    for (size_t i = 0; i < op->results.count; i++)
      ((cn_value **)cn_map_get(&self->pieces, cn_result(op, i)))[piece] = cn_result(made, i);
  }
}

static void legalize_create_mask(cn_legalizer *self, const cn_op *op) {
  cn_builder *builder = &self->builder;
  cn_type type = cn_result(op, 0)->type;
  cn_value **pieces = cn_define_pieces(self, cn_result(op, 0)), *zero = cn_build_index(builder, 0);
  for (size_t piece = 0; piece < cn_piece_count(self, type); piece++) {
    cn_lanes lanes = cn_piece_lanes(self, type, piece);
    cn_value *count = NULL;
    int64_t position = lanes.at[0];
    for (size_t i = op->operands.count; i--;) {
      int64_t size = type->shape.count ? type->shape.items[i] : 1;
      cn_value *room = cn_folded(
          builder, cn_arith_subi_build(builder, cn_operand(op, i), cn_build_index(builder, position % size)));
      count = !count ? room
                     : cn_folded(builder,
                                 cn_arith_select_build(
                                     builder,
                                     cn_folded(builder, cn_arith_cmpi_build(builder, room, zero,
                                                                            CN_ARITH_CMPI_PREDICATE_SGT)),
                                     count, zero));
      position /= size;
    }
    pieces[piece] =
        lanes.width == 1
            ? cn_arith_cmpi_build(builder, count, zero, CN_ARITH_CMPI_PREDICATE_SGT)
            : cn_vector_create_mask_build(builder, cn_piece_type(lanes, type->element), CN_VALUES(count));
  }
}

// A position that is known only at run time chooses among all that it could be.
static void expand_dynamic_position(cn_legalizer *self, cn_op *op) {
  cn_builder *builder = &self->builder;
  bool inserts = op->id == CN_VECTOR_INSERT;
  cn_i64s written = cn_attr_i64s(op->attrs[0]);
  int64_t *position = cn_arena_copy(self->arena, written.items, written.count, sizeof *position);
  size_t dimension = (size_t)cn_i64s_find(written, CN_DYNAMIC), first = 1U + inserts;
  cn_values rest = cn_values_slice(op->operands, first + 1, op->operands.count - first - 1);
  cn_value *whole = cn_operand(op, inserts), *chosen = NULL;
  for (position[dimension] = 0; position[dimension] < whole->type->shape.items[dimension];
       position[dimension]++) {
    cn_i64s fixed = {position, written.count};
    cn_value *is_here =
        cn_arith_cmpi_build(builder, cn_operand(op, first), cn_build_index(builder, position[dimension]),
                            CN_ARITH_CMPI_PREDICATE_EQ);
    cn_value *here = inserts ? cn_vector_insert_build(builder, cn_operand(op, 0), whole, rest, fixed)
                             : cn_vector_extract_build(builder, whole, rest, fixed);
    chosen = chosen ? cn_arith_select_build(builder, is_here, here, chosen) : here;
  }
  cn_replace_uses(cn_result(op, 0), chosen);
}

// ---- Passing vectors on

static cn_types cut_types(cn_legalizer *self, cn_types types) {
  CN_LIST(cn_type) cut = {0};
  for (size_t i = 0; i < types.count; i++) {
    cn_type type = types.items[i];
    bool is_cut = type->kind == CN_TYPE_VECTOR;
    for (size_t piece = 0; piece < (is_cut ? cn_piece_count(self, type) : 1); piece++)
      CN_PUSH(self->arena, &cut,
              is_cut ? cn_piece_type(cn_piece_lanes(self, type, piece), type->element) : type);
  }
  return CN_SPAN(cn_types, cut);
}

// `cut` stands for `old`, with all the pieces of each vector.
static void adopt(cn_legalizer *self, cn_values old, cn_value *const *cut) {
  for (size_t i = 0; i < old.count; i++) {
    cn_value *value = old.items[i];
    cn_value **pieces = is_vector(value) ? cn_define_pieces(self, value) : NULL;
    for (size_t piece = 0; pieces && piece < cn_piece_count(self, value->type); piece++)
      pieces[piece] = *cut++;
    if (!pieces) cn_replace_uses(value, *cut++);
  }
}

static void cut_arguments(walker *self, cn_block *block) {
  cn_arena *arena = self->legalizer.arena;
  size_t count = block->arguments.count;
  if (!cn_values_include(block->arguments, CN_TYPE_VECTOR)) return;
  cn_types types = cut_types(&self->legalizer, cn_types_of(arena, block->arguments));
  for (size_t i = 0; i < types.count; i++) cn_block_add_argument(block, types.items[i]);
  adopt(&self->legalizer, cn_values_slice(block->arguments, 0, count), block->arguments.items + count);
  for (size_t i = 0; i < count; i++) CN_PUSH(arena, &self->old_arguments, cn_argument(block, i));
}

static cn_op *rebuild_with_pieces(cn_legalizer *self, cn_op *op) {
  cn_op_state state = cn_op_state_of(self->arena, op);
  cn_value_list operands = {0};
  uint32_t *group_sizes = CN_NEW(self->arena, uint32_t, op->def->operands.count);
  for (size_t field = 0; field < op->def->operands.count; field++) {
    cn_values group = cn_operand_group(op, field);
    for (size_t i = 0; i < group.count; i++) {
      cn_value *value = group.items[i];
      for (size_t piece = 0; piece < (is_vector(value) ? cn_piece_count(self, value->type) : 1);
           piece++, group_sizes[field]++)
        CN_PUSH(self->arena, &operands,
                is_vector(value) ? cn_fetch_lanes(self, value, cn_piece_lanes(self, value->type, piece))
                                 : value);
    }
  }
  state.operands = CN_SPAN(cn_values, operands);
  state.group_sizes = state.group_sizes ? group_sizes : NULL;
  state.result_types = cut_types(self, state.result_types);
  cn_op *cut = cn_build(&self->builder, state);
  for (size_t i = 0; i < op->region_count; i++) cn_region_take(&cut->regions[i], &op->regions[i]);
  adopt(self, op->results, cut->results.items);
  cn_op_erase(op);
  return cut;
}

// ---- The walk

static bool is_known(const cn_op *op) {
  return op->id == CN_ARITH_CONSTANT || op->id == CN_UB_POISON || op->id == CN_VECTOR_STEP ||
         op->id == CN_VECTOR_CONSTANT_MASK;
}

static cairn_status *replace(cn_legalizer *self, cn_op *op, cn_value *mask) {
  switch (op->id) {
  case CN_VECTOR_TRANSFER_READ:
  case CN_VECTOR_TRANSFER_WRITE:
  case CN_VECTOR_LOAD:
  case CN_VECTOR_STORE:
  case CN_VECTOR_MASKEDLOAD:
  case CN_VECTOR_MASKEDSTORE: {
    cn_type base = cn_operand(op, is_vector(cn_operand(op, 0)))->type;
    if (base->kind != CN_TYPE_MEMREF || base->element->kind == CN_TYPE_VECTOR)
      return cn_op_unsupported(op, "needs a memref of scalars");
    cn_legalize_access(self, op, mask);
    return NULL;
  }
  case CN_VECTOR_CONTRACT:
  case CN_VECTOR_OUTERPRODUCT:
  case CN_VECTOR_MULTI_REDUCTION:
  case CN_VECTOR_REDUCTION: return cn_legalize_contraction(self, op, mask);
  case CN_VECTOR_CREATE_MASK: legalize_create_mask(self, op); return NULL;
  case CN_VECTOR_EXTRACT:
    cn_replace_uses(cn_result(op, 0), cn_fetch_element(self, cn_result(op, 0), 0));
    return NULL;
  default:
    if (!cn_op_has_trait(op, CN_ELEMENTWISE) && op->id != CN_VECTOR_GATHER && op->id != CN_VECTOR_SCATTER)
      return cn_op_unsupported(op, "cannot be compiled on vectors");
    legalize_elementwise(self, op);
    return NULL;
  }
}

// Returns the mask of the op that comes next, which is the one that was inside.
static cn_value *unwrap_mask(cn_op *op) {
  cn_block *body = cn_op_body(op, 0);
  cn_value *mask = body->first != body->last ? cn_vector_mask_mask(op) : NULL;
  if (mask) cn_op_insert(body->first, op->block, op->next);
  cn_op_replace(op, body->last->operands);
  return mask;
}

static cairn_status *visit_regions(walker *self, const cn_op *parent);

static bool passes_values_on(const cn_op *op) {
  const cn_dialect *dialect = op->def->dialect;
  return dialect == &cn_scf_dialect || dialect == &cn_cf_dialect || dialect == &cn_func_dialect;
}

static cairn_status *visit_block(walker *self, cn_block *block) {
  cn_legalizer *legalizer = &self->legalizer;
  cn_value *mask = NULL;
  for (cn_op *op = block->first, *next; op; op = next) {
    legalizer->builder = cn_builder_before(op);
    cn_op *previous = op->previous;
    next = op->next;
    bool involves_vectors =
        cn_values_include(op->operands, CN_TYPE_VECTOR) || cn_values_include(op->results, CN_TYPE_VECTOR);
    if (op->id == CN_VECTOR_MASK ||
        ((op->id == CN_VECTOR_EXTRACT || op->id == CN_VECTOR_INSERT) && !cn_only_moves(op))) {
      if (op->id == CN_VECTOR_MASK) {
        mask = unwrap_mask(op);
      } else {
        expand_dynamic_position(legalizer, op);
        cn_op_erase(op);
      }
      next = previous ? previous->next : block->first;
    } else if (!involves_vectors || passes_values_on(op)) {
      if (!op->region_count && !cn_op_has_trait(op, CN_PURE | CN_READS_ONLY))
        CN_PUSH(legalizer->arena, &legalizer->writes, op);
      CN_TRY(visit_regions(self, involves_vectors ? rebuild_with_pieces(legalizer, op) : op));
      if (cn_is_structured(op)) CN_PUSH(legalizer->arena, &legalizer->writes, op);
    } else if (!is_known(op) && !(cn_only_moves(op) && cn_values_include(op->results, CN_TYPE_VECTOR)) &&
               !cn_is_absorbed_product(legalizer->arena, op)) {
      CN_TRY(replace(legalizer, op, mask));
      cn_op_erase(op);
      mask = NULL;
    }
  }
  return NULL;
}

static cairn_status *visit_regions(walker *self, const cn_op *parent) {
  for (size_t i = 0; i < parent->region_count; i++) {
    CN_EACH_BLOCK(block, &parent->regions[i]) cut_arguments(self, block);
    CN_EACH_BLOCK(block, &parent->regions[i]) CN_TRY(visit_block(self, block));
  }
  return NULL;
}

// Raises `*widest_element` to the bytes that a lane needs.
static cairn_status *measure(const cn_op *op, cn_values values, int64_t *widest_element) {
  for (size_t i = 0; i < values.count; i++) {
    cn_type type = values.items[i]->type;
    if (type->kind != CN_TYPE_VECTOR) continue;
    if (cn_element_count(type) > CN_MAX_VECTOR_POINTS || type->shape.count > CN_MAX_RANK)
      return cn_op_unsupported(op, "has a %s, of more than %d elements or %d dimensions; tile it first",
                               cn_type_text(type), CN_MAX_VECTOR_POINTS, CN_MAX_RANK);
    *widest_element = cn_max(*widest_element, cn_max(cn_element_bytes(type), sizeof(float)));
  }
  return NULL;
}

// One width serves the whole module, so that calls agree on it.
static cairn_status *legalize_vectors(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  int64_t widest_element = 0;
  for (size_t i = 0; i < ops.count; i++) {
    CN_TRY(measure(ops.items[i], ops.items[i]->operands, &widest_element));
    CN_TRY(measure(ops.items[i], ops.items[i]->results, &widest_element));
  }
  if (!widest_element) return NULL;
  walker self = {
      {run->scratch, .widest = (int)cn_min(run->target->vector_bytes / widest_element, CN_WIDEST_PIECE)}};
  CN_TRY(visit_regions(&self, root));
  cn_erase_dead_ops_inside(root);
  for (size_t i = self.old_arguments.count; i--;)
    cn_block_erase_argument(self.old_arguments.items[i]->block, self.old_arguments.items[i]->index);
  for (size_t i = 0; i < ops.count; i++)
    if (ops.items[i]->id == CN_FUNC_FUNC)
      cn_function_set_type(ops.items[i], cut_types(&self.legalizer, cn_function_inputs(ops.items[i])),
                           cut_types(&self.legalizer, cn_function_results(ops.items[i])));
  return NULL;
}

const cn_pass cn_vector_legalize_pass = {.name = "vector-legalize",
                                         .doc = "Cuts vectors of any rank and size into the target's "
                                                "registers, and expands transfers and reductions.",
                                         .run = legalize_vectors};
