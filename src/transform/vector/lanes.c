// Finds the registers, memory and scalars behind the lanes of a vector.
#include "dialect/arith/build.h"
#include "dialect/ub/ops.h"
#include "support/limits.h"
#include "transform/structured/buffers.h"
#include "transform/vector/legalizer.h"

// ---- Pieces

static int64_t row_length_of(cn_type vector) {
  return vector->shape.count ? vector->shape.items[vector->shape.count - 1] : 1;
}

static int width_for(const cn_legalizer *self, int64_t row_length) {
  int width = 1;
  while (width < row_length && width < self->widest) width *= 2;
  return width;
}

static int64_t pieces_in_row(const cn_legalizer *self, int64_t length) {
  return cn_divide_up(length, width_for(self, length));
}

size_t cn_piece_count(const cn_legalizer *self, cn_type vector) {
  int64_t length = row_length_of(vector);
  return (size_t)(cn_element_count(vector) / length * pieces_in_row(self, length));
}

cn_lanes cn_lanes_from(const cn_legalizer *self, int64_t first, int64_t step, int64_t count,
                       int64_t row_length) {
  cn_lanes lanes = {.width = width_for(self, row_length)};
  lanes.count = (int)cn_min(count, lanes.width);
  for (int i = 0; i < lanes.count; i++) lanes.at[i] = first + i * step;
  return lanes;
}

cn_lanes cn_piece_lanes(const cn_legalizer *self, cn_type vector, size_t piece) {
  int64_t length = row_length_of(vector), in_row = pieces_in_row(self, length);
  int64_t column = (int64_t)piece % in_row * width_for(self, length);
  return cn_lanes_from(self, (int64_t)piece / in_row * length + column, 1, length - column, length);
}

cn_type cn_piece_type(cn_lanes lanes, cn_type element) {
  return lanes.width == 1 ? element : cn_vector_type(lanes.width, element);
}

cn_value **cn_define_pieces(cn_legalizer *self, const cn_value *vector) {
  cn_value **pieces = CN_NEW(self->arena, cn_value *, cn_piece_count(self, vector->type));
  cn_map_put(self->arena, &self->pieces, vector, (const void *)pieces);
  return pieces;
}

cn_value *cn_build_valid_lanes(cn_builder *builder, cn_value *mask, cn_lanes lanes) {
  if (lanes.count == lanes.width) return mask;
  cn_value *valid = cn_vector_constant_mask_build(builder, cn_piece_type(lanes, builder->context->i1),
                                                  CN_I64S(lanes.count));
  return mask ? cn_arith_andi_build(builder, mask, valid) : valid;
}

// ---- Tracing

typedef struct source {
  cn_value *value;
  int64_t position;
} source;

bool cn_only_moves(const cn_op *op) {
  switch (op->id) {
  case CN_VECTOR_EXTRACT: return op->operands.count == 1;
  case CN_VECTOR_INSERT: return op->operands.count == 2;
  case CN_VECTOR_BROADCAST:
  case CN_VECTOR_TRANSPOSE:
  case CN_VECTOR_SHAPE_CAST:
  case CN_VECTOR_SHUFFLE:
  case CN_VECTOR_FROM_ELEMENTS:
  case CN_VECTOR_EXTRACT_STRIDED_SLICE:
  case CN_VECTOR_INSERT_STRIDED_SLICE: return true;
  default: return false;
  }
}

static void find_place(cn_i64s shape, int64_t position, int64_t *out_place) {
  for (size_t i = shape.count; i--; position /= shape.items[i]) out_place[i] = position % shape.items[i];
}

// The element of `vector` at `place`, of which a dimension of size one ignores its part.
static source source_at(cn_value *vector, const int64_t *place) {
  cn_i64s shape = vector->type->shape;
  int64_t position = 0;
  for (size_t i = 0; i < shape.count; i++)
    position = position * shape.items[i] + (shape.items[i] == 1 ? 0 : place[i]);
  return (source){vector, position};
}

// Where the box starts, in each dimension of the whole, that an op extracts or inserts.
static int64_t box_start(const cn_op *op, size_t dimension) {
  cn_attr list = op->attrs[0];
  if (list->kind == CN_ATTR_ARRAY)
    return dimension < list->children.count ? list->children.items[dimension]->integer : 0;
  return dimension < cn_attr_i64s(list).count ? cn_attr_i64s(list).items[dimension] : 0;
}

static source source_of_insertion(const cn_op *op, int64_t position, int64_t *place) {
  cn_value *part = cn_operand(op, 0), *whole = cn_operand(op, 1);
  size_t rank = whole->type->shape.count, missing = rank - part->type->shape.count;
  for (size_t i = 0; i < rank; i++) {
    place[i] -= box_start(op, i);
    if (place[i] < 0 || place[i] >= (i < missing ? 1 : part->type->shape.items[i - missing]))
      return (source){whole, position};
  }
  return source_at(part, place + missing);
}

static source source_of_shuffle(const cn_op *op, int64_t position) {
  cn_i64s picks = cn_vector_shuffle_mask(op);
  int64_t inner = cn_element_count(cn_result(op, 0)->type) / (int64_t)picks.count,
          first_count = cn_element_count(cn_operand(op, 0)->type);
  int64_t picked = cn_max(picks.items[position / inner], 0) * inner + position % inner;
  return picked < first_count ? (source){cn_operand(op, 0), picked}
                              : (source){cn_operand(op, 1), picked - first_count};
}

static source step_back(const cn_op *op, int64_t position) {
  cn_value *operand = cn_operand(op, 0);
  cn_i64s shape = cn_result(op, 0)->type->shape;
  size_t rank = operand->type->shape.count;
  int64_t place[CN_MAX_LOOPS], moved[CN_MAX_LOOPS];
  find_place(shape, position, place);
  switch (op->id) {
  case CN_VECTOR_BROADCAST: return source_at(operand, place + shape.count - rank);
  case CN_VECTOR_SHAPE_CAST: return (source){operand, position};
  case CN_VECTOR_SHUFFLE: return source_of_shuffle(op, position);
  case CN_VECTOR_FROM_ELEMENTS: return (source){cn_operand(op, (size_t)position)};
  case CN_VECTOR_INSERT:
  case CN_VECTOR_INSERT_STRIDED_SLICE: return source_of_insertion(op, position, place);
  case CN_VECTOR_TRANSPOSE:
    for (size_t i = 0; i < rank; i++) moved[cn_vector_transpose_permutation(op).items[i]] = place[i];
    return source_at(operand, moved);
  default:
    for (size_t i = 0; i < rank; i++)
      moved[i] = box_start(op, i) + (i + shape.count < rank ? 0 : place[i + shape.count - rank]);
    return source_at(operand, moved);
  }
}

static bool is_scalar(const cn_value *value) { return value->type->kind != CN_TYPE_VECTOR; }

static source trace(const cn_legalizer *self, cn_value *vector, int64_t position) {
  source found = {vector, position};
  // A scalar stands for itself, unless its own op is being replaced.
  while (found.value->op && cn_only_moves(found.value->op) &&
         (!is_scalar(found.value) || found.value->op == self->builder.before))
    found = step_back(found.value->op, found.position);
  if (is_scalar(found.value)) found.position = 0;
  return found;
}

bool cn_are_neighbours(const cn_legalizer *self, cn_value *vector, int64_t first, int64_t second) {
  source a = trace(self, vector, first), b = trace(self, vector, second);
  return a.value == b.value && (uint64_t)(b.position - a.position) <= 1;
}

// ---- Constants

// Null unless the vector is known.
static cn_attr known_element(source element) {
  const cn_op *op = element.value->op;
  cn_type type = cn_element_type(element.value->type);
  if (!op) return NULL;
  if (op->id == CN_UB_POISON) return cn_bits_attr(type, 0);
  if (op->id == CN_VECTOR_STEP) return cn_integer_attr(type, element.position);
  if (op->id == CN_ARITH_CONSTANT)
    return is_scalar(element.value) ? op->attrs[0]
                                    : cn_dense_element(cn_dense_contents(op->attrs[0]), element.position);
  if (op->id != CN_VECTOR_CONSTANT_MASK) return NULL;
  cn_i64s bounds = cn_vector_constant_mask_mask_dim_sizes(op);
  int64_t place[CN_MAX_LOOPS] = {0};
  find_place(element.value->type->shape, element.position, place);
  bool is_on = true;
  for (size_t i = 0; i < bounds.count; i++) is_on &= place[i] < bounds.items[i];
  return cn_bool_attr(type->context, is_on);
}

static cn_value *build_known(cn_legalizer *self, const source *sources, cn_lanes lanes) {
  cn_attr first = known_element(sources[0]);
  if (!first) return NULL;
  if (lanes.width == 1) return cn_build_splat(&self->builder, first->type, first);
  size_t size = (size_t)cn_element_bytes(first->type);
  char *data = CN_NEW(self->arena, char, size *CN_WIDEST_PIECE);
  for (int i = 0; i < lanes.width; i++) {
    cn_attr element = i < lanes.count ? known_element(sources[i]) : first;
    if (!element) return NULL;
    uint64_t bits = (uint64_t)element->integer & cn_low_bits(element->type->width);
    memcpy(data + (size_t)i * size, &bits, size < sizeof bits ? size : sizeof bits);
  }
  cn_type type = cn_piece_type(lanes, first->type);
  return cn_arith_constant_build(&self->builder,
                                 cn_dense_attr(type, (cairn_text){data, size * (size_t)lanes.width}));
}

// ---- Loads and broadcasts, each made once

typedef struct made {
  source first;
  int width, count; // A count of zero is a broadcast.
  cn_value *value;
} made;

static bool is_same_made(const void *item, const void *probe) {
  const made *a = item, *b = probe;
  return a->first.value == b->first.value && a->first.position == b->first.position && a->width == b->width &&
         a->count == b->count;
}

static made *find_made(cn_legalizer *self, made wanted) {
  uint64_t hash =
      cn_hash_mix(cn_hash_mix(cn_hash_pointer(0, wanted.first.value), (uint64_t)wanted.first.position),
                  (uint64_t)wanted.count);
  made *found = cn_set_find(&self->made, hash, is_same_made, &wanted);
  if (found) return found;
  found = cn_arena_copy(self->arena, &wanted, 1, sizeof wanted);
  cn_set_add(self->arena, &self->made, hash, found);
  return found;
}

// As late as can be in the block of `value`, so that it holds a register briefly, and yet serves all later
// users.
static cn_builder latest_place(const cn_legalizer *self, const cn_value *value) {
  cn_block *block = cn_value_block(value);
  cn_op *next = cn_op_ancestor_in(self->builder.before, block);
  return cn_builder_before(next ? next : block->last);
}

static cn_value *load_lanes(cn_legalizer *self, cn_value *read, cn_lanes lanes) {
  enum { MOST_WRITES_PASSED = 32 };
  made *load = find_made(self, (made){{read, lanes.at[0]}, lanes.width, lanes.count});
  if (load->value) return load->value;
  cn_transfer transfer = cn_transfer_of(self->arena, read->op);
  size_t first = *(const size_t *)cn_map_get(&self->later_writes, read);
  bool can_wait = self->writes.count - first <= MOST_WRITES_PASSED &&
                  cn_op_ancestor_in(self->builder.before, read->op->block);
  for (size_t i = first; i < self->writes.count && can_wait; i++)
    can_wait = !cn_may_write(self->writes.items[i], transfer.base);
  cn_builder builder = can_wait ? latest_place(self, read) : cn_builder_before(read->op);
  return load->value = cn_build_lanes_load(self->arena, &builder, &transfer, lanes, NULL);
}

// The piece that holds an element, and in `out_lane` its place there. Null if the vector has no pieces.
static cn_value *find_piece(const cn_legalizer *self, source element, int64_t *out_lane) {
  cn_value *const *pieces = (cn_value *const *)cn_map_get(&self->pieces, element.value);
  int64_t length = row_length_of(element.value->type), column = element.position % length,
          width = width_for(self, length);
  *out_lane = column % width;
  return pieces ? pieces[element.position / length * pieces_in_row(self, length) + column / width] : NULL;
}

static cn_value *build_scalar(cn_legalizer *self, source element) {
  cn_lanes alone = {1, 1, {element.position}};
  cn_value *known = build_known(self, &element, alone);
  if (known || is_scalar(element.value)) return known ? known : element.value;
  int64_t lane;
  cn_value *piece = find_piece(self, element, &lane);
  if (!piece) return load_lanes(self, element.value, alone);
  if (is_scalar(piece)) return piece;
  cn_builder builder = latest_place(self, piece);
  return cn_vector_extract_build(&builder, piece, CN_NO_VALUES, CN_I64S(lane));
}

static cn_value *build_repeated(cn_legalizer *self, source element, int width) {
  if (width == 1) return build_scalar(self, element);
  if (known_element(element))
    return cn_build_broadcast(&self->builder, build_scalar(self, element), CN_I64S(width));
  made *repeated = find_made(self, (made){element, width});
  if (repeated->value) return repeated->value;
  cn_value *scalar = build_scalar(self, element);
  cn_builder builder = latest_place(self, scalar);
  return repeated->value = cn_build_broadcast(&builder, scalar, CN_I64S(width));
}

// ---- Any lanes

// Null unless the lanes come from just two registers of one type, which takes a single shuffle.
static cn_value *build_from_pair(cn_legalizer *self, cn_value *const *registers, const int64_t *places,
                                 cn_lanes lanes) {
  cn_value *first = registers[0], *second = NULL;
  int64_t picks[CN_WIDEST_PIECE] = {0};
  for (int i = 0; i < lanes.count; i++) {
    if (!second && registers[i] != first) second = registers[i];
    if (registers[i] != first && registers[i] != second) return NULL;
    picks[i] = places[i] + (registers[i] == first ? 0 : row_length_of(first->type));
  }
  if (!second || second->type != first->type) return NULL;
  return cn_vector_shuffle_build(&self->builder, first, second, (cn_i64s){picks, (size_t)lanes.width});
}

// Each shuffle brings in the lanes that come from one more register.
static cn_value *build_shuffled(cn_legalizer *self, const source *sources, cn_lanes lanes) {
  cn_value *registers[CN_WIDEST_PIECE] = {0}, *result = NULL;
  int64_t places[CN_WIDEST_PIECE], picks[CN_WIDEST_PIECE] = {0};
  for (int i = 0; i < lanes.count; i++) {
    registers[i] = find_piece(self, sources[i], &places[i]);
    if (registers[i] && !is_scalar(registers[i])) continue;
    registers[i] = build_repeated(self, sources[i], lanes.width);
    places[i] = i;
  }
  result = build_from_pair(self, registers, places, lanes);
  if (result) return result;
  for (int i = 0; i < lanes.count; i++) {
    cn_value *next = registers[i];
    if (!next) continue;
    bool is_in_place = !result && row_length_of(next->type) == lanes.width;
    for (int lane = 0; lane < lanes.width; lane++) {
      picks[lane] = result ? lane : 0;
      if (registers[lane] != next) continue;
      picks[lane] = places[lane] + (result ? lanes.width : 0);
      is_in_place &= places[lane] == lane;
      registers[lane] = NULL;
    }
    result = is_in_place ? next
                         : cn_vector_shuffle_build(&self->builder, result ? result : next, next,
                                                   (cn_i64s){picks, (size_t)lanes.width});
  }
  return result;
}

cn_value *cn_fetch_lanes(cn_legalizer *self, cn_value *vector, cn_lanes lanes) {
  source sources[CN_WIDEST_PIECE] = {trace(self, vector, lanes.at[0])};
  cn_lanes traced = lanes;
  bool has_one_source = true, is_repeated = true;
  for (int i = 0; i < lanes.count; i++) {
    sources[i] = trace(self, vector, lanes.at[i]);
    traced.at[i] = sources[i].position;
    has_one_source &= sources[i].value == sources[0].value;
    is_repeated &= traced.at[i] == traced.at[0];
  }
  cn_value *known = build_known(self, sources, lanes), *origin = sources[0].value;
  if (known) return known;
  bool is_put_off = has_one_source && cn_map_get(&self->later_writes, origin);
  if (has_one_source && is_repeated && (is_put_off || lanes.count > 1 || lanes.width == 1))
    return build_repeated(self, sources[0], lanes.width);
  if (is_put_off) {
    cn_transfer read = cn_transfer_of(self->arena, origin->op);
    if (cn_lanes_are_contiguous(self->arena, &read, traced)) return load_lanes(self, origin, traced);
  }
  return build_shuffled(self, sources, lanes);
}

cn_value *cn_fetch_element(cn_legalizer *self, cn_value *vector, int64_t position) {
  return build_scalar(self, trace(self, vector, position));
}
