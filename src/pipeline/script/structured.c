// The steps that tile, fuse and otherwise reshape structured ops.
#include "convert/linalg_to_loops.h"
#include "dialect/bufferization/ops.h"
#include "dialect/linalg/build.h"
#include "ir/location.h"
#include "pipeline/script/script.h"
#include "transform/structured/fuse.h"
#include "transform/structured/operands.h"

static cairn_status *check_linalg(cn_script *script, const cn_op *step, const cn_op *target) {
  if (cn_is_linalg(target)) return NULL;
  return cn_mismatch(script, step, "'%s' applies to linalg's structured ops, not to '%s'", step->def->name,
                     target->def->name);
}

static void give_ops(cn_script *script, const cn_op *step, size_t result, cn_op_list ops) {
  for (size_t i = 0; i < ops.count; i++) cn_give_op(script, step, result, ops.items[i]);
}

// ---- Tiling

static cairn_status *tile(cn_script *script, const cn_op *step, cn_op *target, cn_tiling tiling,
                          cn_tiled *out_tiled) {
  CN_TRY(check_linalg(script, step, target));
  size_t loop_count = cn_structured_read(script->scratch, target).extents.count;
  if (step->id == CN_TRANSFORM_TILE_USING_FOR && tiling.sizes.count > loop_count)
    return cn_mismatch(script, step, "too many tiles provided, expected at most %zu found %zu", loop_count,
                       tiling.sizes.count);
  CN_TRY(cn_as_mismatch(script, cn_tile_op(script->scratch, target, tiling, out_tiled)));
  if (tiling.uses_forall && out_tiled->revisits_output)
    cn_report(CN_SEVERITY_WARNING, target->location,
              "tiling is not thread safe: the tiles of a reduction share their output");
  cn_give_op(script, step, 0, out_tiled->op);
  for (size_t i = 0; i < out_tiled->loops.count; i++)
    cn_give_op(script, step, i + 1, out_tiled->loops.items[i]);
  return NULL;
}

static cairn_status *run_tile_using_for(cn_script *script, cn_op *step) {
  cn_items targets = cn_items_of(script, cn_operand(step, 0));
  cn_size_list sizes = {cn_transform_tile_using_for_static_sizes(step),
                        cn_transform_tile_using_for_sizes(step), .target_count = targets.count};
  for (; sizes.target < targets.count; sizes.target++) {
    cn_tiling tiling = {.order = cn_transform_tile_using_for_interchange(step)};
    CN_TRY(cn_read_sizes(script, step, sizes, &tiling.sizes));
    CN_TRY(tile(script, step, targets.items[sizes.target].op, tiling, &(cn_tiled){0}));
  }
  return NULL;
}

static cairn_status *tile_using_forall(cn_script *script, const cn_op *step, cn_op *target) {
  cn_tiling tiling = {.uses_forall = true, .mapping = cn_transform_tile_using_forall_mapping(step)};
  CN_TRY(cn_read_sizes(script, step,
                       (cn_size_list){cn_transform_tile_using_forall_static_num_threads(step),
                                      cn_transform_tile_using_forall_num_threads(step),
                                      cn_transform_tile_using_forall_packed_num_threads(step)},
                       &tiling.threads));
  CN_TRY(cn_read_sizes(script, step,
                       (cn_size_list){cn_transform_tile_using_forall_static_tile_sizes(step),
                                      cn_transform_tile_using_forall_tile_sizes(step),
                                      cn_transform_tile_using_forall_packed_tile_sizes(step)},
                       &tiling.sizes));
  cn_tiled tiled = {0};
  CN_TRY(tile(script, step, target, tiling, &tiled));
  if (tiled.loops.count) cn_normalize_forall(script->scratch, tiled.loops.items[0]);
  return NULL;
}

static cairn_status *tile_reduction(cn_script *script, const cn_op *step, cn_op *target) {
  CN_TRY(check_linalg(script, step, target));
  if (target->results.count && target->results.count != step->results.count - 3)
    return cn_op_error(step, "needs one handle for the fill of each of the target's %zu results",
                       target->results.count);
  cn_tiling tiling = {.uses_forall = step->id == CN_TRANSFORM_TILE_REDUCTION_USING_FORALL};
  cn_i64s sizes;
  if (tiling.uses_forall) {
    sizes = cn_transform_tile_reduction_using_forall_tile_sizes(step);
    tiling.threads = cn_mixed_join(script->scratch,
                                   cn_transform_tile_reduction_using_forall_num_threads(step), CN_NO_VALUES);
    tiling.mapping = cn_transform_tile_reduction_using_forall_mapping(step);
  } else {
    CN_TRY(cn_read_counts(script, step, cn_transform_tile_reduction_using_for_tile_sizes(step), &sizes));
  }
  tiling.sizes = cn_mixed_join(script->scratch, sizes, CN_NO_VALUES);
  cn_tiled_reduction tiled;
  CN_TRY(cn_as_mismatch(script, cn_tile_reduction(script->scratch, target, tiling, &tiled)));
  size_t count = tiled.fills.count;
  for (size_t i = 0; i < count; i++) cn_give_op(script, step, i, tiled.fills.items[i]);
  cn_give_op(script, step, count, tiled.partial.op);
  give_ops(script, step, count + 1, tiled.merges);
  cn_give_op(script, step, count + 2, tiled.partial.loops.items[0]);
  return NULL;
}

// ---- Fusion

static cairn_status *tile_and_fuse(cn_script *script, const cn_op *step, cn_op *target) {
  cn_tiling tiling = {.uses_forall = cn_transform_fuse_use_forall(step)};
  CN_TRY(cn_read_sizes(
      script, step,
      (cn_size_list){cn_transform_fuse_static_tile_sizes(step), cn_transform_fuse_tile_sizes(step)},
      &tiling.sizes));
  CN_TRY(cn_read_constant_sizes(script, step,
                                (cn_size_list){cn_transform_fuse_static_tile_interchange(step),
                                               cn_transform_fuse_tile_interchange(step)},
                                &tiling.order));
  cn_tiled tiled = {0};
  CN_TRY(tile(script, step, target, tiling, &tiled));
  cn_fuse_producers(script->scratch, &tiled, cn_transform_fuse_apply_cleanup(step));
  return NULL;
}

// Fusing one producer may give another its first use in the container.
static cairn_status *run_fuse_into(cn_script *script, cn_op *step) {
  cn_op *container;
  CN_TRY(cn_only_op(script, step, cn_operand(step, 1), &container));
  cn_items producers = cn_items_of(script, cn_operand(step, 0));
  while (producers.count) {
    size_t next = 0, uses = 0;
    while (next < producers.count && !(uses = cn_count_uses_in(producers.items[next].op, container))) next++;
    if (!uses) return cn_mismatch(script, step, "could not find next producer to fuse into container");
    cn_op *producer = producers.items[next].op, *fused = cn_fuse_into(script->scratch, producer, &container);
    if (!fused)
      return cn_mismatch(script, producer,
                         "could not fuse '%s' into '%s', which takes no slice of it directly",
                         producer->def->name, container->def->name);
    cn_give_op(script, step, 0, fused);
    if (uses == 1)
      memmove(producers.items + next, producers.items + next + 1,
              (--producers.count - next) * sizeof(cn_item));
  }
  cn_give_op(script, step, 1, container);
  return NULL;
}

// ---- One op

static cairn_status *generalize(cn_script *script, const cn_op *step, cn_op *target) {
  CN_TRY(check_linalg(script, step, target));
  cn_give_op(script, step, 0, cn_generalize(target));
  return NULL;
}

static cairn_status *interchange(cn_script *script, const cn_op *step, cn_op *target) {
  cn_i64s order = cn_transform_interchange_iterator_interchange(step);
  if (target->id != CN_LINALG_GENERIC)
    return cn_mismatch(script, step, "transform applied to the wrong op kind: '%s'", target->def->name);
  size_t count = cn_structured_read(script->scratch, target).extents.count;
  if (order.count && order.count != count)
    return cn_mismatch(script, step,
                       "iterator_interchange has length (%zu) different from the number of loops in the "
                       "target operation (%zu)",
                       order.count, count);
  if (order.count) cn_interchange(script->scratch, target, order);
  cn_give_op(script, step, 0, target);
  return NULL;
}

static uint64_t as_bits(cn_i64s flags, bool otherwise) {
  uint64_t bits = otherwise ? ~cn_low_bits((int64_t)flags.count) : 0;
  for (size_t i = 0; i < flags.count && i < 64; i++) bits |= (uint64_t)(flags.items[i] != 0) << i;
  return bits;
}

static cairn_status *promote(cn_script *script, const cn_op *step, cn_op *target) {
  cn_i64s chosen, full;
  CN_TRY(cn_read_counts(script, step, cn_transform_promote_operands_to_promote(step), &chosen));
  CN_TRY(cn_read_counts(script, step, cn_transform_promote_use_full_tile_buffers(step), &full));
  cn_promotion promotion = {.operands = chosen.count ? 0 : UINT64_MAX,
                            .full_tiles = as_bits(full, cn_transform_promote_use_full_tiles_by_default(step)),
                            .keeps_sizes = cn_transform_promote_use_original_subview_size(step),
                            .uses_alloca = cn_transform_promote_use_alloca(step),
                            .memory_space = cn_transform_promote_memory_space(step),
                            .alignment = cn_transform_promote_alignment_attr(step)};
  for (size_t i = 0; i < chosen.count; i++) promotion.operands |= 1ULL << cn_min(chosen.items[i], 63);
  if (!cn_promote(script->scratch, target, &promotion))
    return cn_op_error(
        step, "failed to apply: '%s' is no structured op on memrefs with a subview among the chosen operands",
        target->def->name);
  cn_give_op(script, step, 0, target);
  return NULL;
}

static cairn_status *read_padding(cn_script *script, const cn_op *step, cn_padding *out_padding) {
  cn_attr values = cn_transform_pad_padding_values(step), copy = cn_transform_pad_copy_back_op(step);
  *out_padding = (cn_padding){.values = values ? values->children : CN_NO_ATTRS,
                              .copy_back = &cn_bufferization_materialize_in_destination_op_def};
  if (copy && cn_text_is(copy->data, "none"))
    out_padding->copy_back = NULL;
  else if (copy && cn_text_is(copy->data, cn_linalg_copy_op_def.name))
    out_padding->copy_back = &cn_linalg_copy_op_def;
  else if (copy && !cn_text_is(copy->data, out_padding->copy_back->name))
    return cn_op_error(step, "has an invalid copy_back_op");
  cn_i64s kept;
  CN_TRY(cn_read_counts(script, step, cn_transform_pad_nofold_flags(step), &kept));
  out_padding->kept = as_bits(kept, false);
  CN_TRY(cn_read_counts(script, step, cn_transform_pad_padding_dimensions(step), &out_padding->loops));
  CN_TRY(cn_read_constant_sizes(script, step,
                                (cn_size_list){cn_transform_pad_static_pad_to_multiple_of(step),
                                               cn_transform_pad_pad_to_multiple_of(step)},
                                &out_padding->multiples));
  for (size_t i = 0; i < out_padding->multiples.count; i++)
    if (out_padding->multiples.items[i] <= 0) return cn_op_error(step, "expects multiples to be positive");
  return NULL;
}

static cairn_status *pad(cn_script *script, const cn_op *step, cn_op *target) {
  CN_TRY(check_linalg(script, step, target));
  cn_padding padding;
  cn_padded padded;
  CN_TRY(read_padding(script, step, &padding));
  CN_TRY(cn_as_mismatch(script, cn_pad_operands(script->scratch, target, &padding, &padded)));
  cn_give_op(script, step, 0, padded.op);
  give_ops(script, step, 1, padded.pads);
  give_ops(script, step, 2, padded.copies);
  return NULL;
}

static cairn_status *pack(cn_script *script, const cn_op *step, cn_op *target) {
  CN_TRY(check_linalg(script, step, target));
  cn_i64s sizes;
  CN_TRY(cn_read_constant_sizes(
      script, step,
      (cn_size_list){cn_transform_pack_static_packed_sizes(step), cn_transform_pack_packed_sizes(step)},
      &sizes));
  CN_TRY(cn_as_mismatch(script, cn_pack_operands(script->scratch, target, sizes, &target)));
  cn_give_op(script, step, 0, target);
  return NULL;
}

static cairn_status *run_split(cn_script *script, cn_op *step) {
  if (cn_transform_split_multiway(step)) return cn_op_unsupported(step, "splits only in two");
  cn_items targets = cn_items_of(script, cn_operand(step, 0));
  cn_op_list second_parts = {0};
  for (size_t i = 0; i < targets.count; i++) {
    cn_op *parts[2];
    CN_TRY(check_linalg(script, step, targets.items[i].op));
    CN_TRY(cn_as_mismatch(script, cn_split_op(script->scratch, targets.items[i].op,
                                              (size_t)cn_transform_split_dimension(step),
                                              cn_transform_split_static_chunk_sizes(step), parts)));
    cn_give_op(script, step, 0, parts[0]);
    CN_PUSH(script->scratch, &second_parts, parts[1]);
  }
  give_ops(script, step, 0, second_parts);
  return NULL;
}

static cairn_status *convert_to_loops(cn_script *script, const cn_op *step, cn_op *target) {
  CN_TRY(check_linalg(script, step, target));
  for (size_t i = 0; i < target->operands.count; i++)
    if (cn_operand(target, i)->type->kind == CN_TYPE_TENSOR)
      return cn_mismatch(script, target, "expected operation to have buffer semantics");
  size_t count = cn_structured_read(script->scratch, target).extents.count;
  const cn_op *next = target->next;
  cn_convert_op_to_loops(script->scratch, target);
  for (; count; count--) {
    cn_give_op(script, step, 0, next->previous);
    next = cn_op_body(next->previous, 0)->last;
  }
  return NULL;
}

const cn_step cn_structured_steps[] = {
    {CN_TRANSFORM_TILE_USING_FOR, .run = run_tile_using_for},
    {CN_TRANSFORM_TILE_USING_FORALL, .each = tile_using_forall},
    {CN_TRANSFORM_TILE_REDUCTION_USING_FOR, .each = tile_reduction},
    {CN_TRANSFORM_TILE_REDUCTION_USING_FORALL, .each = tile_reduction},
    {CN_TRANSFORM_FUSE, .each = tile_and_fuse},
    {CN_TRANSFORM_FUSE_INTO_CONTAINING_OP, .run = run_fuse_into},
    {CN_TRANSFORM_GENERALIZE, .each = generalize},
    {CN_TRANSFORM_INTERCHANGE, .each = interchange},
    {CN_TRANSFORM_PROMOTE, .each = promote},
    {CN_TRANSFORM_PAD, .each = pad},
    {CN_TRANSFORM_PACK, .each = pack},
    {CN_TRANSFORM_SPLIT, .run = run_split},
    {CN_TRANSFORM_CONVERT_TO_LOOPS, .each = convert_to_loops},
    {0},
};
