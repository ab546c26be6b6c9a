// Accesses that are not contiguous across the lanes, but are cheaper as whole vectors and shuffles than
// gathered: short strides, and tiles that are contiguous along another loop.
#include "dialect/arith/ops.h"
#include "dialect/vector/ops.h"
#include "transform/vectorize/vectorizer.h"
#include <stdlib.h>

// Shuffles within 128 bits are the cheap ones on every target.
enum { SHUFFLE_BLOCK_BYTES = 16 };

static cn_value *shuffle(cn_vectorizer *self, cn_value *first, cn_value *second, const int64_t *lanes) {
  cn_attr mask = cn_i64_array_attr(self->context, (cn_i64s){lanes, (size_t)self->tile.lanes});
  return cn_scoped(&self->scopes, &cn_vector_shuffle_op_def, first->type, CN_VALUES(first, second), mask);
}

static int64_t block_lanes(const cn_vectorizer *self, const cn_value *vector) {
  return cn_min(self->tile.lanes, SHUFFLE_BLOCK_BYTES / cn_max(cn_element_bytes(vector->type), 4));
}

// Takes lanes in turn from one half of each block of two vectors.
static cn_value *interleave(cn_vectorizer *self, cn_value *first, cn_value *second, int64_t block,
                            int64_t half) {
  int64_t lanes[CN_MOST_LANES];
  for (int64_t lane = 0; lane < self->tile.lanes; lane++)
    lanes[lane] = lane - lane % block + (lane % block + half * block) / 2 + lane % 2 * self->tile.lanes;
  return shuffle(self, first, second, lanes);
}

// Interleaves the rows of each group of `block` within blocks of as many lanes. Done log2(block) times, that
// transposes each block.
static void interleave_within_blocks(cn_vectorizer *self, cn_value **rows, int64_t block) {
  cn_value *old[CN_MOST_LANES];
  memcpy(old, rows, (size_t)self->tile.lanes * sizeof *rows);
  for (int64_t row = 0; row < self->tile.lanes; row++) {
    int64_t source = row - row % block + row % block / 2;
    rows[row] = interleave(self, old[source], old[source + block / 2], block, row % 2);
  }
}

// Parts the even blocks of two rows from the odd. Done log2(blocks) times, that transposes the blocks.
static void part_blocks(cn_vectorizer *self, cn_value **rows, int64_t block) {
  int64_t count = self->tile.lanes, half = count / block / 2, lanes[2][CN_MOST_LANES];
  cn_value *old[CN_MOST_LANES];
  for (int64_t lane = 0; lane < count; lane++) {
    old[lane] = rows[lane];
    lanes[0][lane] = lane / block * 2 * block + lane % block;
    lanes[1][lane] = lanes[0][lane] + block;
  }
  for (int64_t row = 0; row < count / 2; row++) {
    int64_t source = row / block * 2 * block + row % block;
    rows[row] = shuffle(self, old[source], old[source + block], lanes[0]);
    rows[row + half * block] = shuffle(self, old[source], old[source + block], lanes[1]);
  }
}

cn_value **cn_load_transposed(cn_vectorizer *self, cn_value *base, cn_lane_index index, int64_t stride) {
  int64_t count = self->tile.lanes, row_stride = index.lane_stride, row_count = self->active_lanes;
  cn_value **rows = CN_NEW(self->arena, cn_value *, (size_t)count), *mask = self->mask;
  index.lane_stride = stride;
  self->active_lanes = self->places[self->tile.transposed_loop].count;
  self->mask = cn_first_lanes_mask(self, self->active_lanes);
  for (int64_t row = 0; row < count; row++, index.constant += row_stride)
    rows[row] = row < row_count ? cn_emit_load(self, base, &index, true) : rows[0];
  self->active_lanes = row_count;
  self->mask = mask;
  int64_t block = block_lanes(self, rows[0]);
  for (int64_t done = 1; done < block; done *= 2) interleave_within_blocks(self, rows, block);
  for (int64_t done = block; done < count; done *= 2) part_blocks(self, rows, block);
  return rows;
}

bool cn_is_short_stride(cn_vectorizer *self, const cn_value *base, const cn_lane_index *index) {
  return index->lane_stride && llabs(index->lane_stride) <= cn_longest_shuffled_stride(self->tile.lanes) &&
         !cn_index_has_vector_term(index) && base->type->element->width > 1 &&
         self->mask == cn_first_lanes_mask(self, self->active_lanes);
}

// The whole vectors that cover a strided access. They stay between its first and last element.
typedef struct cover {
  int64_t lowest, length, count;
} cover;

static cover cover_of(const cn_vectorizer *self, int64_t stride) {
  int64_t last = (self->active_lanes - 1) * stride, length = llabs(last) + 1;
  return (cover){cn_min(last, 0), length, cn_divide_up(length, self->tile.lanes)};
}

// From lane 0's element. The last piece overlaps the one before rather than run over the end.
static int64_t piece_start(const cn_vectorizer *self, cover pieces, int64_t piece) {
  return pieces.lowest + cn_max(cn_min(piece * self->tile.lanes, pieces.length - self->tile.lanes), 0);
}

// The lane of `piece` that holds the element at `position`, or -1 if that belongs to another piece.
static int64_t place_in_piece(const cn_vectorizer *self, cover pieces, int64_t piece, int64_t position) {
  return (position - pieces.lowest) / self->tile.lanes == piece ? position - piece_start(self, pieces, piece)
                                                                : -1;
}

static cn_lane_index piece_index(const cn_vectorizer *self, cn_lane_index index, cover pieces,
                                 int64_t piece) {
  index.constant += piece_start(self, pieces, piece);
  index.lane_stride = 1;
  return index;
}

cn_value *cn_load_strided(cn_vectorizer *self, cn_value *base, const cn_lane_index *index, bool is_stable) {
  cover pieces = cover_of(self, index->lane_stride);
  int64_t lanes[CN_MOST_LANES] = {0};
  cn_value *mask = self->mask, *gathered = NULL;
  self->mask = cn_first_lanes_mask(self, pieces.length);
  for (int64_t piece = 0; piece < pieces.count; piece++) {
    cn_lane_index start = piece_index(self, *index, pieces, piece);
    cn_value *loaded = cn_emit_load(self, base, &start, is_stable);
    for (int64_t lane = 0; lane < self->active_lanes; lane++) {
      int64_t place = place_in_piece(self, pieces, piece, lane * index->lane_stride);
      if (place >= 0) lanes[lane] = place + (piece ? self->tile.lanes : 0);
    }
    gathered = piece || pieces.count == 1 ? shuffle(self, piece ? gathered : loaded, loaded, lanes) : loaded;
    for (int64_t lane = 0; piece && lane < self->tile.lanes; lane++) lanes[lane] = lane;
  }
  self->mask = mask;
  return gathered;
}

void cn_store_strided(cn_vectorizer *self, cn_value *base, const cn_lane_index *index, cn_value *value) {
  cover pieces = cover_of(self, index->lane_stride);
  cn_type mask_type = cn_lanes_type(self, self->context->i1);
  cn_value *mask = self->mask;
  for (int64_t piece = 0; piece < pieces.count; piece++) {
    int64_t lanes[CN_MOST_LANES] = {0}, written_count = 0;
    char is_written[CN_MOST_LANES] = {0};
    for (int64_t lane = 0; lane < self->active_lanes; lane++) {
      int64_t place = place_in_piece(self, pieces, piece, lane * index->lane_stride);
      if (place < 0) continue;
      lanes[place] = lane;
      is_written[place] = 1;
      written_count++;
    }
    cn_attr written = cn_dense_attr(mask_type, (cairn_text){is_written, (size_t)self->tile.lanes});
    self->mask = written_count == self->tile.lanes
                     ? NULL
                     : cn_scoped(&self->scopes, &cn_arith_constant_op_def, mask_type, CN_NO_VALUES, written);
    cn_lane_index start = piece_index(self, *index, pieces, piece);
    cn_emit_store(self, base, &start, shuffle(self, value, value, lanes));
  }
  self->mask = mask;
}

// With an odd count no two lanes of a vector land in the same place, so one shuffle readies it for all the
// pieces, which then only blend.
static cn_value *move_lanes_home(cn_vectorizer *self, cn_values vectors, size_t source) {
  int64_t lanes[CN_MOST_LANES];
  for (int64_t lane = 0; lane < self->tile.lanes; lane++)
    lanes[(lane * (int64_t)vectors.count + (int64_t)source) % self->tile.lanes] = lane;
  return shuffle(self, vectors.items[source], vectors.items[source], lanes);
}

// Interleaves within blocks, and then the blocks of the two halves, which both pieces share.
static cn_value *weave_pair(cn_vectorizer *self, cn_values pair, int64_t start) {
  int64_t count = self->tile.lanes, block = block_lanes(self, pair.items[0]), lanes[CN_MOST_LANES];
  cn_value *halves[2];
  for (int64_t half = 0; half < 2; half++)
    halves[half] = interleave(self, pair.items[0], pair.items[1], block, half);
  for (int64_t lane = 0; lane < count; lane++) {
    int64_t number = (start + lane) / block;
    lanes[lane] = number % 2 * count + number / 2 * block + lane % block;
  }
  return shuffle(self, halves[0], halves[1], lanes);
}

static cn_value *weave_odd(cn_vectorizer *self, cn_values vectors, int64_t start) {
  int64_t count = (int64_t)vectors.count, lanes[CN_MOST_LANES];
  cn_value *piece = NULL;
  for (int64_t taken = 0; taken < cn_min(count, self->tile.lanes); taken++) {
    cn_value *next = move_lanes_home(self, vectors, (size_t)((start + taken) % count));
    for (int64_t lane = 0; lane < self->tile.lanes; lane++)
      lanes[lane] = lane + (lane % count == taken ? self->tile.lanes : 0);
    piece = piece ? shuffle(self, piece, next, lanes) : next;
  }
  return piece;
}

// The whole vector that starts `start` elements into the interleaving.
static cn_value *weave(cn_vectorizer *self, cn_values vectors, int64_t start) {
  if (vectors.count == 1) return vectors.items[0];
  if (vectors.count % 2) return weave_odd(self, vectors, start);
  cn_value *pair[2], *alternate[CN_MOST_WOVEN / 2];
  for (size_t parity = 0; parity < 2; parity++) {
    for (size_t i = 0; i < vectors.count / 2; i++) alternate[i] = vectors.items[2 * i + parity];
    pair[parity] =
        weave(self, (cn_values){alternate, vectors.count / 2}, cn_round_down(start / 2, self->tile.lanes));
  }
  return weave_pair(self, (cn_values){pair, 2}, start % (2 * self->tile.lanes));
}

void cn_store_woven(cn_vectorizer *self, cn_value *base, cn_lane_index index, cn_values vectors) {
  cn_value *mask = self->mask;
  int64_t length = self->active_lanes * (int64_t)vectors.count;
  index.lane_stride = 1;
  for (int64_t start = 0; start < length; start += self->tile.lanes, index.constant += self->tile.lanes) {
    self->mask = cn_first_lanes_mask(self, length - start);
    cn_emit_store(self, base, &index, weave(self, vectors, start));
  }
  self->mask = mask;
}
