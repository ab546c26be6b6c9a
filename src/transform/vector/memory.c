// Reads and writes of vectors, piece by piece.
#include "dialect/arith/build.h"
#include "dialect/memref/build.h"
#include "dialect/scf/build.h"
#include "dialect/ub/ops.h"
#include "transform/vector/legalizer.h"

bool cn_lanes_are_contiguous(cn_arena *arena, const cn_transfer *transfer, cn_lanes lanes) {
  cn_type base = transfer->base->type;
  size_t rank = transfer->axes.count;
  if (!rank || !cn_memref_is_strided(base) ||
      (size_t)transfer->axes.items[rank - 1] != base->shape.count - 1 ||
      cn_memref_strides(arena, base).items[base->shape.count - 1] != 1)
    return false;
  for (int i = 1; i < lanes.count; i++)
    if (lanes.at[i] != lanes.at[0] + i || lanes.at[i] % transfer->vector->type->shape.items[rank - 1] == 0)
      return false;
  return true;
}

typedef struct place {
  cn_values indices;
  cn_value *mask; // Null if all lanes are on.
} place;

static cn_value *both(cn_builder *builder, cn_value *a, cn_value *b) {
  return a ? cn_folded(builder, cn_arith_andi_build(builder, a, b)) : b;
}

static place build_place(cn_arena *arena, cn_builder *builder, const cn_transfer *transfer, cn_lanes lanes,
                         cn_value *mask) {
  cn_i64s shape = transfer->vector->type->shape;
  cn_value **indices = CN_NEW(arena, cn_value *, transfer->indices.count), *is_inside = NULL, *room = NULL;
  for (size_t i = 0; i < transfer->indices.count; i++) indices[i] = transfer->indices.items[i];
  int64_t position = lanes.at[0];
  for (size_t i = shape.count; i--; position /= shape.items[i]) {
    size_t axis = (size_t)transfer->axes.items[i];
    indices[axis] =
        cn_folded(builder, cn_arith_addi_build(builder, indices[axis],
                                               cn_build_index(builder, position % shape.items[i])));
    if (transfer->in_bounds >> i & 1) continue;
    cn_value *size = cn_build_mixed(builder, cn_build_size(builder, transfer->base, axis));
    if (lanes.width > 1 && i + 1 == shape.count)
      room = cn_folded(builder, cn_arith_subi_build(builder, size, indices[axis]));
    else
      is_inside = both(
          builder, is_inside,
          cn_folded(builder, cn_arith_cmpi_build(builder, indices[axis], size, CN_ARITH_CMPI_PREDICATE_SLT)));
  }
  int64_t known;
  if (is_inside && cn_constant_integer(is_inside, &known) && known) is_inside = NULL;
  if (room && cn_constant_integer(room, &known) && known >= lanes.count) room = NULL;
  if (lanes.width > 1 && (room || is_inside)) {
    if (!room) room = cn_build_index(builder, lanes.count);
    if (is_inside) room = cn_arith_select_build(builder, is_inside, room, cn_build_index(builder, 0));
    is_inside =
        cn_vector_create_mask_build(builder, cn_piece_type(lanes, builder->context->i1), CN_VALUES(room));
  }
  return (place){{indices, transfer->indices.count},
                 cn_build_valid_lanes(builder, is_inside ? both(builder, mask, is_inside) : mask, lanes)};
}

cn_value *cn_build_lanes_load(cn_arena *arena, cn_builder *builder, const cn_transfer *read, cn_lanes lanes,
                              cn_value *mask) {
  place at = build_place(arena, builder, read, lanes, mask);
  cn_type element = read->base->type->element, type = cn_piece_type(lanes, element);
  if (!at.mask)
    return lanes.width == 1 ? cn_memref_load_build(builder, read->base, at.indices)
                            : cn_vector_load_build(builder, type, read->base, at.indices);
  cn_value *padding =
      cn_defined_by(read->padding, CN_UB_POISON) ? cn_build_zero(builder, element) : read->padding;
  if (lanes.width > 1)
    return cn_vector_maskedload_build(builder, read->base, at.indices, at.mask,
                                      cn_build_broadcast(builder, padding, type->shape));
  cn_if branch = cn_if_begin(builder, CN_TYPES(type), at.mask);
  cn_scf_yield_build(&branch.then_body,
                     CN_VALUES(cn_memref_load_build(&branch.then_body, read->base, at.indices)));
  cn_scf_yield_build(&branch.else_body, CN_VALUES(padding));
  return cn_result(branch.op, 0);
}

static void store_lanes(cn_legalizer *self, const cn_transfer *write, cn_lanes lanes) {
  cn_builder builder = self->builder;
  cn_value *data = cn_fetch_lanes(self, write->vector, lanes);
  place at = build_place(self->arena, &builder, write, lanes,
                         write->mask ? cn_fetch_lanes(self, write->mask, lanes) : NULL);
  if (lanes.width == 1) {
    if (at.mask) builder = cn_when(&builder, at.mask);
    cn_memref_store_build(&builder, data, write->base, at.indices);
  } else if (at.mask) {
    cn_vector_maskedstore_build(&builder, write->base, at.indices, at.mask, data);
  } else {
    cn_vector_store_build(&builder, data, write->base, at.indices);
  }
}

static void legalize_write(cn_legalizer *self, cn_transfer given) {
  cn_op *ordered = cn_build_ordered_write(self->arena, &self->builder, given);
  cn_transfer write = cn_transfer_of(self->arena, ordered);
  CN_PUSH(self->arena, &self->writes, ordered);
  for (size_t piece = 0; piece < cn_piece_count(self, write.vector->type); piece++) {
    cn_lanes lanes = cn_piece_lanes(self, write.vector->type, piece);
    if (cn_lanes_are_contiguous(self->arena, &write, lanes))
      store_lanes(self, &write, lanes);
    else
      for (int i = 0; i < lanes.count; i++) store_lanes(self, &write, (cn_lanes){1, 1, {lanes.at[i]}});
  }
  cn_op_erase(ordered);
}

// Returns what stands for the result of `read`.
static cn_value *load_masked(cn_legalizer *self, const cn_transfer *read) {
  cn_type type = read->vector->type;
  if (!cn_lanes_are_contiguous(self->arena, read, cn_piece_lanes(self, type, 0))) {
    size_t count = (size_t)cn_element_count(type);
    cn_value **elements = CN_NEW(self->arena, cn_value *, count);
    for (int64_t i = 0; i < (int64_t)count; i++)
      elements[i] = cn_build_lanes_load(self->arena, &self->builder, read, (cn_lanes){1, 1, {i}},
                                        cn_fetch_element(self, read->mask, i));
    return cn_vector_from_elements_build(&self->builder, type, (cn_values){elements, count});
  }
  cn_value **pieces = cn_define_pieces(self, read->vector);
  for (size_t i = 0; i < cn_piece_count(self, type); i++) {
    cn_lanes lanes = cn_piece_lanes(self, type, i);
    pieces[i] = cn_build_lanes_load(self->arena, &self->builder, read, lanes,
                                    cn_fetch_lanes(self, read->mask, lanes));
  }
  return read->vector;
}

static cn_value *legalize_read(cn_legalizer *self, cn_transfer given) {
  cn_op *ordered;
  cn_value *result = cn_build_ordered_read(self->arena, &self->builder, given, &ordered);
  cn_transfer read = cn_transfer_of(self->arena, ordered);
  read.mask = given.mask;
  if (!read.mask) {
    cn_map_put(self->arena, &self->later_writes, read.vector,
               cn_arena_copy(self->arena, &self->writes.count, 1, sizeof(size_t)));
    return result;
  }
  cn_value *loaded = load_masked(self, &read);
  if (loaded != read.vector) cn_replace_uses(read.vector, loaded);
  return result == read.vector ? loaded : result;
}

// A load or a store is a transfer along the last dimensions that stays in bounds.
static cn_transfer as_transfer(cn_legalizer *self, const cn_op *op) {
  bool is_store = op->id == CN_VECTOR_STORE,
       is_masked = op->id == CN_VECTOR_MASKEDLOAD || op->id == CN_VECTOR_MASKEDSTORE;
  cn_value *last = cn_operand(op, op->operands.count - 1);
  cn_transfer transfer = {cn_operand(op, is_store), cn_operand_group(op, is_store + 1U),
                          .in_bounds = UINT64_MAX,
                          .mask = is_masked ? cn_operand(op, op->operands.count - 2) : NULL,
                          .vector = op->results.count ? cn_result(op, 0)
                                    : is_store        ? cn_operand(op, 0)
                                                      : last};
  size_t rank = transfer.vector->type->shape.count;
  int64_t *axes = CN_NEW(self->arena, int64_t, rank);
  for (size_t i = 0; i < rank; i++)
    axes[i] = cn_max((int64_t)(transfer.indices.count + i) - (int64_t)rank, -1);
  transfer.axes = (cn_i64s){axes, rank};
  if (op->results.count) transfer.padding = cn_build_zero(&self->builder, transfer.vector->type->element);
  return transfer;
}

void cn_legalize_access(cn_legalizer *self, cn_op *op, cn_value *mask) {
  cn_transfer transfer = cn_is_transfer(op) ? cn_transfer_of(self->arena, op) : as_transfer(self, op);
  if (mask) transfer.mask = mask;
  if (!transfer.padding) {
    legalize_write(self, transfer);
    return;
  }
  cn_value *read = legalize_read(self, transfer);
  if (op->id != CN_VECTOR_MASKEDLOAD) {
    cn_replace_uses(transfer.vector, read);
    return;
  }
  cn_value **pieces = cn_define_pieces(self, transfer.vector);
  for (size_t i = 0; i < cn_piece_count(self, read->type); i++) {
    cn_lanes lanes = cn_piece_lanes(self, read->type, i);
    cn_value *is_on = cn_fetch_lanes(self, transfer.mask, lanes), *loaded = cn_fetch_lanes(self, read, lanes);
    pieces[i] = cn_arith_select_build(&self->builder, is_on, loaded,
                                      cn_fetch_lanes(self, cn_vector_maskedload_pass_thru(op), lanes));
  }
}
