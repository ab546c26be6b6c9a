// The ops by which a thread finds its place and works with others.
#include "convert/to_spirv/kernel.h"
#include "dialect/arith/build.h"
#include "dialect/gpu/kernels.h"
#include "dialect/scf/build.h"
#include "dialect/vector/combiners.h"

cn_value *cn_spirv_built_in(cn_spirv_converter *self, int built_in, int64_t axis) {
  cn_builder *builder = &self->builder;
  const char *name = cn_spirv_built_in_def.cases.items[built_in];
  cn_type type = axis < 0 ? builder->context->i32 : cn_vector_type(3, builder->context->i32);
  cn_value *pointer = cn_map_get(&self->built_ins, name);
  if (!pointer) {
    pointer = cn_spirv_add_global(self, name, type, CN_SPIRV_STORAGE_CLASS_INPUT,
                                  cn_string_attr(builder->context, cn_text(name)));
    cn_map_put(self->arena, &self->built_ins, name, pointer);
  }
  cn_value *value = cn_spirv_Load_build(builder, type, pointer);
  return axis < 0 ? value : cn_spirv_part(builder, value, axis);
}

static cn_value *read_place(cn_spirv_converter *self, const cn_op *op) {
  cn_attr dimension = cn_op_attr(op, "dimension");
  int64_t axis = dimension ? dimension->integer : -1;
  switch (op->id) {
  case CN_GPU_THREAD_ID: return cn_spirv_built_in(self, CN_SPIRV_BUILT_IN_LOCAL_INVOCATION_ID, axis);
  case CN_GPU_BLOCK_ID: return cn_spirv_built_in(self, CN_SPIRV_BUILT_IN_WORKGROUP_ID, axis);
  case CN_GPU_GRID_DIM: return cn_spirv_built_in(self, CN_SPIRV_BUILT_IN_NUM_WORKGROUPS, axis);
  case CN_GPU_GLOBAL_ID: return cn_spirv_built_in(self, CN_SPIRV_BUILT_IN_GLOBAL_INVOCATION_ID, axis);
  case CN_GPU_LANE_ID: return cn_spirv_built_in(self, CN_SPIRV_BUILT_IN_SUBGROUP_LOCAL_INVOCATION_ID, -1);
  case CN_GPU_SUBGROUP_ID: return cn_spirv_built_in(self, CN_SPIRV_BUILT_IN_SUBGROUP_ID, -1);
  case CN_GPU_NUM_SUBGROUPS: return cn_spirv_built_in(self, CN_SPIRV_BUILT_IN_NUM_SUBGROUPS, -1);
  case CN_GPU_SUBGROUP_SIZE: return cn_spirv_built_in(self, CN_SPIRV_BUILT_IN_SUBGROUP_SIZE, -1);
  case CN_GPU_BLOCK_DIM:
    return cn_spirv_bits(&self->builder, self->builder.context->i32,
                         (uint64_t)cn_gpu_known_block_size(self->kernel, (int)axis));
  default: return NULL;
  }
}

// Below the first lane, the number wraps round and is too large as well.
static cn_value *has_source_lane(cn_spirv_converter *self, const cn_op *op) {
  static const cn_op_id steps[] = {[CN_GPU_SHUFFLE_MODE_XOR] = CN_SPIRV_BITWISE_XOR,
                                   [CN_GPU_SHUFFLE_MODE_UP] = CN_SPIRV_ISUB,
                                   [CN_GPU_SHUFFLE_MODE_DOWN] = CN_SPIRV_IADD,
                                   [CN_GPU_SHUFFLE_MODE_IDX] = 0};
  cn_op_id step = steps[cn_gpu_shuffle_mode(op)];
  cn_value *source = cn_spirv_operand(self, op, 1);
  if (step)
    source = cn_build_op(
        &self->builder, step,
        CN_VALUES(cn_spirv_built_in(self, CN_SPIRV_BUILT_IN_SUBGROUP_LOCAL_INVOCATION_ID, -1), source));
  return cn_spirv_ULessThan_build(&self->builder, source, cn_spirv_operand(self, op, 2));
}

static void convert_shuffle(cn_spirv_converter *self, const cn_op *op) {
  static cn_value *(*const builders[])(cn_builder *, cn_value *, cn_value *, int64_t) = {
      [CN_GPU_SHUFFLE_MODE_XOR] = cn_spirv_GroupNonUniformShuffleXor_build,
      [CN_GPU_SHUFFLE_MODE_UP] = cn_spirv_GroupNonUniformShuffleUp_build,
      [CN_GPU_SHUFFLE_MODE_DOWN] = cn_spirv_GroupNonUniformShuffleDown_build,
      [CN_GPU_SHUFFLE_MODE_IDX] = cn_spirv_GroupNonUniformShuffle_build};
  cn_spirv_define(self, op,
                  builders[cn_gpu_shuffle_mode(op)](&self->builder, cn_spirv_operand(self, op, 0),
                                                    cn_spirv_operand(self, op, 1), CN_SPIRV_SCOPE_SUBGROUP));
  if (cn_gpu_shuffle_valid(op)->uses)
    cn_map_value(&self->mapping, cn_gpu_shuffle_valid(op), has_source_lane(self, op));
}

cairn_status *cn_spirv_convert_thread_op(cn_spirv_converter *self, const cn_op *op) {
  cn_builder *builder = &self->builder;
  if (op->id == CN_GPU_BARRIER) {
    cn_spirv_ControlBarrier_build(builder, CN_SPIRV_SCOPE_WORKGROUP, CN_SPIRV_SCOPE_WORKGROUP,
                                  CN_SPIRV_MEMORY_SEMANTICS_ACQUIRE_RELEASE |
                                      CN_SPIRV_MEMORY_SEMANTICS_WORKGROUP_MEMORY |
                                      CN_SPIRV_MEMORY_SEMANTICS_UNIFORM_MEMORY);
  } else if (op->id == CN_GPU_SHUFFLE) {
    convert_shuffle(self, op);
  } else {
    cn_value *place = read_place(self, op);
    if (!place) return cn_op_unsupported(op, "is not supported in a Vulkan kernel");
    cn_spirv_define(self, op, cn_spirv_resize(builder, place, builder->context->i64, false));
  }
  return NULL;
}

// Vulkan's own reductions fix neither their order nor what becomes of a NaN. All lanes must take part.
void cn_expand_subgroup_reduce(cn_op *op) {
  cn_builder builder = cn_builder_before(op);
  cn_type word = builder.context->i32;
  cn_value *value = cn_gpu_subgroup_reduce_value(op);
  int64_t stride = cn_max(1, cn_gpu_subgroup_reduce_cluster_stride(op)),
          cluster = cn_gpu_subgroup_reduce_cluster_size(op);
  cn_value *width =
      cluster ? cn_build_integer(&builder, word, cluster * stride)
              : cn_arith_index_cast_build(&builder, word,
                                          cn_gpu_subgroup_size_build(&builder, builder.context->index));
  cn_while loop = cn_while_begin(&builder, CN_TYPES(value->type, word),
                                 CN_VALUES(value, cn_build_integer(&builder, word, stride)));
  cn_values tested = loop.before.block->arguments;
  cn_scf_condition_build(
      &loop.before, cn_arith_cmpi_build(&loop.before, tested.items[1], width, CN_ARITH_CMPI_PREDICATE_ULT),
      tested);
  cn_value *own = cn_argument(loop.after.block, 0), *distance = cn_argument(loop.after.block, 1);
  cn_op *shuffle = cn_gpu_shuffle_build(&loop.after, CN_TYPES(own->type, builder.context->i1), own, distance,
                                        width, CN_GPU_SHUFFLE_MODE_XOR);
  cn_op_id combiner =
      cn_vector_combiner(cn_gpu_subgroup_reduce_op(op), cn_element_type(own->type)->kind == CN_TYPE_FLOAT);
  cn_value *combined = cn_build_op(&loop.after, combiner, CN_VALUES(own, cn_result(shuffle, 0)));
  cn_scf_yield_build(&loop.after, CN_VALUES(combined, cn_arith_addi_build(&loop.after, distance, distance)));
  cn_op_replace(op, CN_VALUES(cn_result(loop.op, 0)));
}
