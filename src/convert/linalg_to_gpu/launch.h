// What the schedules build a launch from: its grid, arithmetic on words, and bundles of points.
#ifndef CN_GPU_LAUNCH_H
#define CN_GPU_LAUNCH_H
#include "convert/linalg_to_gpu/stage.h"
#include "ir/builder.h"

typedef struct cn_launch {
  cn_stage *stage;
  cn_arena *arena;
  cn_op *op;
  cn_builder builder; // Where the thread's code goes on.
  cn_value *block, *thread;
  int64_t blocks; // A few more than were asked for, if they are too many for one axis of the grid.
  size_t *slots;  // For each operand, the first with the same place.
} cn_launch;

cn_launch cn_launch_begin(cn_stage *stage, cn_op *place, int64_t blocks, int64_t threads);
cn_value *cn_shared_memory(cn_launch *launch, int64_t count, cn_type element);

// ---- Words. A null word is zero, and a null condition true.

cn_value *cn_word(cn_launch *launch, int64_t number);
// word * scale + addend
cn_value *cn_scaled(cn_launch *launch, cn_value *word, int64_t scale, cn_value *addend);
cn_value *cn_shifted(cn_launch *launch, cn_value *word, int64_t shift);
cn_value *cn_quotient(cn_launch *launch, cn_value *word, int64_t divisor);
cn_value *cn_remainder(cn_launch *launch, cn_value *word, int64_t divisor);
cn_value *cn_is_below(cn_launch *launch, cn_value *word, int64_t limit);
cn_value *cn_at_most(cn_launch *launch, cn_value *word, int64_t most);
cn_value *cn_both(cn_launch *launch, cn_value *first, cn_value *second);

// `width` elements from `address` on, which is a multiple of it.
void cn_load_elements(cn_launch *launch, cn_value *memref, cn_value *address, int64_t width,
                      cn_value **out_elements);
void cn_store_elements(cn_launch *launch, cn_value *memref, cn_value *address, int64_t width,
                       cn_value *const *elements);

// ---- Bundles

enum { CN_WIDEST_BUNDLE = 4, CN_WIDEST_ACCESS = 16 };

typedef struct cn_held {
  cn_value *lanes[CN_WIDEST_BUNDLE];
  bool was_loaded, is_unsaved;
} cn_held;

// Neighbouring points along one loop, which a thread computes together so that its accesses can be wide. It
// holds the elements that have been read or written there. A bundle that hangs over the end of the box is
// moved back inside, where it reads as usual and stores nothing.
typedef struct cn_bundle {
  cn_launch *launch;
  struct cn_bundle *outer; // Holds what does not move along the row, unless null.
  cn_value **counters;     // Each loop is at its counter plus its shift.
  int64_t *shifts;
  size_t loop;
  int64_t width;
  cn_value *is_real;
  cn_held *held; // By slot.
} cn_bundle;

// It starts where `outer` is, if there is one, or else at zero.
cn_bundle *cn_bundle_make(cn_launch *launch, cn_bundle *outer, size_t loop, int64_t width);
// Moves it to point `position` + `shift` among those of `loops`, in row-major order. With `may_overhang`,
// that may lie past the last one.
void cn_bundle_move(cn_bundle *bundle, uint64_t loops, cn_value *position, int64_t shift, bool may_overhang);
// The widest bundle along `loop`, up to `most`, that divides its extent.
int64_t cn_fitting_width(const cn_stage *stage, size_t loop, int64_t most);
// Whether a bundle reaches the operand's elements with one access.
bool cn_is_wide(const cn_stage *stage, const cn_nest_operand *operand, size_t loop, int64_t width);

cn_value *cn_bundle_read(cn_bundle *bundle, size_t operand, int64_t lane);
// What an output holds before its step runs.
cn_value *cn_bundle_start(cn_bundle *bundle, size_t output, int64_t lane);
void cn_bundle_write(cn_bundle *bundle, size_t output, int64_t lane, cn_value *element);
// The results of the step's body at one lane. `outputs` stand for what the outputs hold, unless empty.
cn_values cn_bundle_evaluate(cn_bundle *bundle, const cn_stage_step *step, int64_t lane, cn_values outputs);
// Evaluates a step at each lane, and writes its outputs.
void cn_bundle_run(cn_bundle *bundle, const cn_stage_step *step);
// Stores what has been written, if the bundle is real.
void cn_bundle_save(cn_bundle *bundle);
#endif
