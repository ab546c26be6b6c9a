// What a thread knows of its place, and what it exchanges with others, for the gpu and nvvm dialects.
#include "dialect/nvvm/twins.h"
#include "dialect/vector/combiners.h"
#include "ir/fields.h"
#include "target/ptx/writer.h"

static void read_register(cn_ptx_writer *writer, cn_op_id id, cn_value *result) {
  const char *name = cn_op_def_of(result->type->context, id)->name + strlen("nvvm.read.ptx.sreg.");
  const char *word = id == CN_NVVM_WARPSIZE ? cn_ptx_integer(writer, CN_WARP_SIZE)
                                            : CN_PTX_NEW(writer, 32, "mov.u32 =, %#", name);
  cn_ptx_bind(writer, result, cn_ptx_resize(writer, word, 32, result->type->width, false));
}

// The operands of shfl.sync. `is_valid` is a predicate to set, or null.
typedef struct shuffle {
  int64_t kind;
  const char *offset, *clamp, *members, *is_valid;
} shuffle;

static const char *shuffle_word(cn_ptx_writer *writer, const shuffle *how, const char *word) {
  return CN_PTX_NEW(writer, 32, "shfl.sync.#.b32 =##, #, #, #, #",
                    cn_nvvm_shfl_kind_def.cases.items[how->kind], how->is_valid ? "|" : "",
                    how->is_valid ? how->is_valid : "", word, how->offset, how->clamp, how->members);
}

static const char *shuffle_number(cn_ptx_writer *writer, const shuffle *how, uint32_t width,
                                  const char *number) {
  number = cn_ptx_in_register(writer, width, number);
  if (width <= 32) {
    const char *word = shuffle_word(writer, how, cn_ptx_resize(writer, number, width, 32, false));
    return cn_ptx_resize(writer, word, 32, width, false);
  }
  const char *low = cn_ptx_register(writer, 32), *high = cn_ptx_register(writer, 32);
  CN_PTX(writer, "mov.b64 {#, #}, #", low, high, number);
  low = shuffle_word(writer, how, low);
  high = shuffle_word(writer, how, high);
  return CN_PTX_NEW(writer, 64, "mov.b64 =, {#, #}", low, high);
}

static void write_nvvm_shuffle(cn_ptx_writer *writer, const cn_op *op) {
  shuffle how = {cn_nvvm_shfl_sync_kind(op), cn_ptx_operand(writer, op, 2), cn_ptx_operand(writer, op, 3),
                 cn_ptx_operand(writer, op, 0)};
  if (cn_nvvm_shfl_sync_return_value_and_is_valid(op)) how.is_valid = cn_ptx_register(writer, 1);
  cn_ptx_value *result =
      cn_ptx_bind(writer, cn_result(op, 0), shuffle_number(writer, &how, 32, cn_ptx_operand(writer, op, 1)));
  if (how.is_valid) result->lanes[1] = how.is_valid;
}

// The clamp is the last lane that may be read, or when reading from below, the first.
static shuffle among_whole_warp(cn_ptx_writer *writer, int64_t kind, const char *offset) {
  return (shuffle){kind, offset, cn_ptx_integer(writer, kind == CN_NVVM_SHFL_KIND_UP ? 0 : CN_WARP_SIZE - 1),
                   "-1"};
}

static void write_shuffle(cn_ptx_writer *writer, const cn_op *op) {
  shuffle how = among_whole_warp(writer, cn_nvvm_shuffle_kind_for(op), cn_ptx_operand(writer, op, 1));
  int64_t lanes = 0;
  if (!cn_constant_integer(cn_gpu_shuffle_width(op), &lanes) || lanes != CN_WARP_SIZE) {
    const char *width = cn_ptx_operand(writer, op, 2);
    how.members =
        CN_PTX_NEW(writer, 32, "shr.u32 =, -1, #", CN_PTX_NEW(writer, 32, "sub.s32 =, 32, #", width));
    if (how.kind != CN_NVVM_SHFL_KIND_UP) how.clamp = CN_PTX_NEW(writer, 32, "sub.s32 =, #, 1", width);
  }
  if (cn_result(op, 1)->uses) {
    how.is_valid = cn_ptx_register(writer, 1);
    cn_ptx_bind(writer, cn_result(op, 1), how.is_valid);
  }
  const cn_value *value = cn_operand(op, 0);
  const char **results = cn_ptx_define(writer, cn_result(op, 0))->lanes;
  for (int64_t i = 0; i < cn_ptx_lane_count(value); i++)
    results[i] = shuffle_number(writer, &how, cn_ptx_width(value), cn_ptx_lane(writer, value, i));
}

// A butterfly: partners compute the same sums, so every lane ends with the same bits.
static bool write_reduction(cn_ptx_writer *writer, const cn_op *op) {
  const cn_value *value = cn_operand(op, 0);
  cn_type type = cn_element_type(value->type);
  cn_op_id id = cn_vector_combiner(cn_gpu_subgroup_reduce_op(op), type->kind == CN_TYPE_FLOAT);
  int64_t size = cn_gpu_subgroup_reduce_cluster_size(op),
          stride = cn_max(cn_gpu_subgroup_reduce_cluster_stride(op), 1);
  int64_t end = size ? size * stride : CN_WARP_SIZE;
  const char **totals = cn_ptx_define(writer, cn_result(op, 0))->lanes;
  for (int64_t i = 0; i < cn_ptx_lane_count(value); i++) {
    totals[i] = cn_ptx_lane(writer, value, i);
    for (int64_t distance = stride; distance < end; distance *= 2) {
      shuffle how = among_whole_warp(writer, CN_NVVM_SHFL_KIND_BFLY, cn_ptx_integer(writer, distance));
      const char *other = shuffle_number(writer, &how, type->width, totals[i]);
      totals[i] = cn_ptx_compute(writer, id, type, (const char *const[3]){totals[i], other});
      if (!totals[i]) return false;
    }
  }
  return end <= CN_WARP_SIZE;
}

static void write_vote(cn_ptx_writer *writer, const cn_op *op) {
  uint32_t width = cn_ptx_width(cn_result(op, 0));
  cn_ptx_bind(writer, cn_result(op, 0),
              CN_PTX_NEW(writer, width, "vote.sync.#.# =, #, #",
                         cn_nvvm_vote_sync_kind_def.cases.items[cn_nvvm_vote_sync_kind(op)],
                         cn_ptx_type('b', width), cn_ptx_operand(writer, op, 1),
                         cn_ptx_operand(writer, op, 0)));
}

bool cn_ptx_write_cooperation(cn_ptx_writer *writer, const cn_op *op) {
  switch (op->id) {
  case CN_GPU_BARRIER:
  case CN_NVVM_BARRIER0: CN_PTX(writer, "bar.sync 0"); return true;
  case CN_NVVM_BAR_WARP_SYNC: CN_PTX(writer, "bar.warp.sync #", cn_ptx_operand(writer, op, 0)); return true;
  case CN_GPU_SHUFFLE: write_shuffle(writer, op); return true;
  case CN_NVVM_SHFL_SYNC: write_nvvm_shuffle(writer, op); return true;
  case CN_NVVM_VOTE_SYNC: write_vote(writer, op); return true;
  case CN_GPU_SUBGROUP_REDUCE: return write_reduction(writer, op);
  default: {
    cn_op_id id = op->id >= CN_NVVM_TID_X && op->id <= CN_NVVM_WARPSIZE ? op->id : cn_nvvm_register_for(op);
    if (id) read_register(writer, id, cn_result(op, 0));
    return id != 0;
  }
  }
}
