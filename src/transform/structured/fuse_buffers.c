// linalg-fuse-into-tiles: on memrefs, the op that writes a buffer runs tile by tile inside the loops that use
// it.
#include "dialect/memref/ops.h"
#include "dialect/scf/ops.h"
#include "ir/pass.h"
#include "transform/structured/buffers.h"
#include "transform/structured/coverage.h"
#include "transform/structured/tile.h"

typedef struct candidate {
  cn_op *producer, *loop, *consumer, *view;
} candidate;

static cn_value *output_of(const cn_op *op) { return cn_operand(op, op->operands.count - 1); }

// The last op that touches the buffer ahead of some loop around the view. Anything else that reads or writes
// the buffer in between is found instead of the producer, and so prevents fusion.
static bool find_producer(candidate *found) {
  const cn_value *buffer = cn_operand(found->view, 0);
  cn_op *op = NULL;
  for (found->loop = found->consumer; !op;) {
    found->loop = cn_op_parent(found->loop);
    if (found->loop->id != CN_SCF_FOR && found->loop->id != CN_SCF_FORALL) return false;
    if (cn_may_touch(found->loop, buffer, found->consumer)) return false;
    for (op = found->loop->previous; op && !cn_may_touch(op, buffer, NULL);) op = op->previous;
  }
  found->producer = op;
  return cn_is_linalg(op) && cn_operand_group(op, 1).count == 1 && output_of(op) == buffer;
}

// Whether the producer would compute the same later on.
static bool keeps_inputs(cn_arena *arena, const candidate *found) {
  const cn_op *producer = found->producer;
  cn_op_list body = {0};
  cn_collect_ops(arena, producer, &body);
  for (size_t i = 0; i < body.count; i++)
    if (!cn_op_has_trait(body.items[i], CN_PURE | CN_RECURSIVE_EFFECTS)) return false;
  for (size_t i = 0; i + 1 < producer->operands.count; i++)
    for (const cn_op *op = producer; op != found->loop->next; op = op->next)
      if (cn_operand(producer, i)->type->kind == CN_TYPE_MEMREF && cn_may_write(op, cn_operand(producer, i)))
        return false;
  return true;
}

// Returns the producer's tile, or null.
static cn_op *fuse(cn_arena *arena, cn_op *consumer, cn_op *view) {
  candidate found = {.consumer = consumer, .view = view};
  cn_slice slice = cn_slice_of(arena, view);
  if (!find_producer(&found) || !cn_can_tile_output(arena, found.producer, 0, slice) ||
      !keeps_inputs(arena, &found))
    return NULL;
  const cn_value *buffer = cn_operand(view, 0);
  for (size_t i = 0; i < consumer->operands.count; i++)
    if (cn_operand(consumer, i) != cn_result(view, 0) && cn_may_overlap(cn_operand(consumer, i), buffer))
      return NULL;
  if (consumer->region_count)
    CN_EACH_OP(inner, cn_op_body(consumer, 0))
      if (cn_may_touch(inner, buffer, NULL)) return NULL;
  // Running a tile twice is harmless only if it overwrites, and nothing has changed its output since. Threads
  // must not write one element at once.
  const cn_block *body = found.producer->region_count ? cn_op_body(found.producer, 0) : NULL;
  bool can_repeat =
      !(body && cn_argument(body, body->arguments.count - 1)->uses) && !cn_may_write(consumer, buffer);
  for (const cn_op *loop = consumer; loop != found.loop;)
    can_repeat &= (loop = cn_op_parent(loop))->id == CN_SCF_FOR;
  cn_coverage coverage = cn_coverage_of(arena, found.loop, consumer, slice, buffer->type);
  if (coverage != CN_COVERS_ONCE && !can_repeat) return NULL;
  cn_builder builder = cn_builder_before(consumer);
  cn_op *tile = cn_build_output_tile(arena, &builder, found.producer, found.producer->operands, 0, slice);
  if (coverage >= CN_COVERS_REPEATEDLY) cn_op_erase(found.producer);
  return tile;
}

static cairn_status *fuse_into_tiles(const cn_pass_run *run, cn_op *root) {
  cn_op_list consumers = {0};
  cn_collect_ops(run->scratch, root, &consumers);
  for (size_t i = 0; i < consumers.count; i++) {
    cn_op *consumer = consumers.items[i];
    for (size_t j = 0; consumer->block && cn_is_linalg(consumer) && j < consumer->operands.count; j++) {
      cn_op *view = cn_defined_by(cn_operand(consumer, j), CN_MEMREF_SUBVIEW);
      cn_op *tile = view ? fuse(run->scratch, consumer, view) : NULL;
      if (tile) CN_PUSH(run->scratch, &consumers, tile);
    }
  }
  return NULL;
}

const cn_pass cn_linalg_fuse_into_tiles_pass = {
    .name = "linalg-fuse-into-tiles",
    .doc = "On memrefs, runs the op that writes a buffer tile by tile, ahead of each tile that uses it.",
    .run = fuse_into_tiles};
