// Turns a nest into loops over vectors.
//
// The scalar body is run across the lanes in SPMD fashion. A value that is the same in all lanes stays a
// scalar. An index stays a linear form until something needs its value, so an access knows whether it is
// contiguous. A branch on which lanes disagree becomes a mask.
//
// loops.c walks the register tile's loops, body.c one copy of the body, memory.c and shuffles.c make the
// accesses, index.c the linear forms, and borders.c finds where the interior of a pad lies.
#ifndef CN_VECTORIZER_H
#define CN_VECTORIZER_H
#include "transform/vectorize/register_tile.h"
#include "transform/vectorize/scope.h"

enum { CN_MOST_TERMS = 10, CN_MOST_LANES = 16 };

// Lane i holds constant + i * lane_stride + the terms, each of which is a scalar or a vector.
typedef struct cn_lane_index {
  int64_t constant, lane_stride;
  size_t term_count;
  cn_index_term terms[CN_MOST_TERMS];
} cn_lane_index;

// Where a loop stands: at counter - origin + start, and for `count` unrolled steps from there.
typedef struct cn_loop_place {
  cn_value *counter, *origin; // Either may be null.
  cn_value *mask;             // If not null, which of `last_lanes` are really in use.
  int64_t start, count;
  int64_t last_lanes; // In use in the last step of the vector loop.
  int64_t step;       // The one whose body is being built.
} cn_loop_place;

typedef struct cn_vectorizer {
  cn_arena *arena;
  cn_context *context;
  const cn_nest *nest;
  const cn_variance *variance;
  cn_register_tile tile;
  cn_scopes scopes;
  cn_type lane_index_type;
  cn_loop_place places[CN_MAX_LOOPS];
  int64_t active_lanes;
  cn_value *mask;         // The lanes that run the current op. Null for all.
  cn_map values;          // From the body's values: a cn_lane_index for an index, else a cn_value.
  cn_map flat_buffers;    // From a base to its view of rank one.
  cn_map access_of;       // From a load or store in the body to its cn_body_access.
  cn_value ***transposed; // For each input, the rows of the current tile once it has been transposed.
  cn_value *(*woven)[CN_MOST_WOVEN]; // For each output, the vectors that wait to be interleaved.
} cn_vectorizer;

// Replaces the op of `variance` with loops.
void cn_vectorize_nest(const cn_variance *variance, const cn_register_tile *tile);

// body.c
// Builds the body at the current steps. Replaces each output's value, which may be null if it is not read.
void cn_emit_body(cn_vectorizer *self, cn_value **outputs);
static inline bool cn_is_vector(const cn_value *value) { return value->type->kind == CN_TYPE_VECTOR; }
// Broadcasts a scalar, unless the code is scalar.
cn_value *cn_to_lanes(cn_vectorizer *self, cn_value *value);
// Indices are integers in the lanes, and `index` in buffers and scalars. Other values have `type` already.
cn_value *cn_cast_indices(cn_vectorizer *self, cn_value *value, cn_type type);
cn_type cn_lanes_type(const cn_vectorizer *self, cn_type scalar);
// Null if that is all of them.
cn_value *cn_first_lanes_mask(cn_vectorizer *self, int64_t count);

// index.c
cn_lane_index cn_index_from_value(cn_value *value);
// sum += scale * addend
void cn_index_add(cn_vectorizer *self, cn_lane_index *sum, const cn_lane_index *addend, int64_t scale);
// sum += scale * the loop's current position
void cn_index_add_loop(cn_vectorizer *self, cn_lane_index *sum, size_t loop, int64_t scale);
bool cn_index_has_vector_term(const cn_lane_index *index);
// Of lane 0, without the terms that are vectors.
cn_value *cn_index_scalar(cn_vectorizer *self, const cn_lane_index *index);
// A scalar if all lanes agree, else a vector.
cn_value *cn_index_value(cn_vectorizer *self, const cn_lane_index *index);
// Over the active lanes and all turns of the open loops. False if unknown.
bool cn_index_bounds(const cn_vectorizer *self, const cn_lane_index *index, int64_t *out_low,
                     int64_t *out_high);

// memory.c
cn_lane_index cn_place_offset(const cn_nest_operand *place);
// `is_stable` promises that the nest does not write what is loaded.
cn_value *cn_emit_load(cn_vectorizer *self, cn_value *base, const cn_lane_index *index, bool is_stable);
void cn_emit_store(cn_vectorizer *self, cn_value *base, const cn_lane_index *index, cn_value *value);
void cn_emit_prefetch(cn_vectorizer *self, const cn_op *op, cn_value *base, const cn_lane_index *index);
// At the current steps.
cn_value *cn_load_operand(cn_vectorizer *self, size_t operand);
void cn_store_operand(cn_vectorizer *self, size_t operand, cn_value *value);

// shuffles.c
bool cn_is_short_stride(cn_vectorizer *self, const cn_value *base, const cn_lane_index *index);
cn_value *cn_load_strided(cn_vectorizer *self, cn_value *base, const cn_lane_index *index, bool is_stable);
void cn_store_strided(cn_vectorizer *self, cn_value *base, const cn_lane_index *index, cn_value *value);
// Stores lane i of vector j at `index` + i * count + j.
void cn_store_woven(cn_vectorizer *self, cn_value *base, cn_lane_index index, cn_values vectors);
// Loads one row for each lane along the transposed loop, and returns one vector for each step of that loop.
cn_value **cn_load_transposed(cn_vectorizer *self, cn_value *base, cn_lane_index index, int64_t stride);

// borders.c
// The stretches of the vector loop within which the body's tests of its index have one outcome.
typedef struct cn_borders {
  cn_value *origin;        // What the body adds to the index, or null. The points count from there.
  CN_LIST(int64_t) points; // In order, from the lowest that the sum can be to one past the highest.
} cn_borders;
// No points if splitting the loop is pointless or too much code.
cn_borders cn_find_borders(const cn_variance *variance, const cn_register_tile *tile);
#endif
