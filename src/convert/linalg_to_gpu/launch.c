#include "convert/linalg_to_gpu/launch.h"
#include "dialect/arith/build.h"
#include "dialect/gpu/kernels.h"
#include "dialect/memref/ops.h"
#include "dialect/vector/ops.h"

static size_t *find_slots(const cn_stage *stage) {
  const cn_nest *nest = &stage->nest;
  size_t *slots = CN_NEW(stage->function->arena, size_t, nest->operand_count);
  for (size_t i = 0; i < nest->operand_count; i++)
    while (!cn_same_place(stage, &nest->operands[slots[i]], &nest->operands[i])) slots[i]++;
  return slots;
}

static cn_value *id_as_word(cn_launch *launch, size_t argument) {
  return cn_arith_index_cast_build(&launch->builder, launch->stage->function->word,
                                   cn_argument(cn_op_body(launch->op, 0), argument));
}

cn_launch cn_launch_begin(cn_stage *stage, cn_op *place, int64_t blocks, int64_t threads) {
  int64_t rows = cn_divide_up(blocks, stage->function->gpu->max_grid[0]),
          columns = cn_divide_up(blocks, rows);
  cn_builder host = cn_builder_before(place);
  host.location = stage->steps.items[0].op->location;
  const int64_t counts[] = {columns, rows, 1, threads, 1, 1};
  cn_value *sizes[CN_COUNT(counts)];
  for (size_t i = 0; i < CN_COUNT(counts); i++) sizes[i] = cn_build_index(&host, counts[i]);
  cn_launch launch = {.stage = stage,
                      .arena = stage->function->arena,
                      .op = cn_build_launch(&host, (cn_values){sizes, CN_COUNT(sizes)}),
                      .blocks = rows * columns,
                      .slots = find_slots(stage)};
  launch.builder = cn_builder_before(cn_op_body(launch.op, 0)->last);
  launch.thread = id_as_word(&launch, CN_LAUNCH_THREAD_IDS);
  launch.block = id_as_word(&launch, CN_LAUNCH_BLOCK_IDS);
  if (rows > 1)
    launch.block = cn_scaled(&launch, id_as_word(&launch, CN_LAUNCH_BLOCK_IDS + 1), columns, launch.block);
  return launch;
}

cn_value *cn_shared_memory(cn_launch *launch, int64_t count, cn_type element) {
  return cn_gpu_add_workgroup_memory(launch->op,
                                     cn_gpu_memory_type(count, element, CN_GPU_ADDRESS_SPACE_WORKGROUP));
}

// ---- Words

cn_value *cn_word(cn_launch *launch, int64_t number) {
  return cn_build_integer(&launch->builder, launch->stage->function->word, number);
}

cn_value *cn_scaled(cn_launch *launch, cn_value *word, int64_t scale, cn_value *addend) {
  if (!word || !scale) return addend;
  if (scale != 1) word = cn_arith_muli_build(&launch->builder, word, cn_word(launch, scale));
  return addend ? cn_arith_addi_build(&launch->builder, addend, word) : word;
}

cn_value *cn_shifted(cn_launch *launch, cn_value *word, int64_t shift) {
  if (!word) return cn_word(launch, shift);
  return shift ? cn_arith_addi_build(&launch->builder, word, cn_word(launch, shift)) : word;
}

cn_value *cn_quotient(cn_launch *launch, cn_value *word, int64_t divisor) {
  return !word || divisor == 1 ? word
                               : cn_arith_divui_build(&launch->builder, word, cn_word(launch, divisor));
}

cn_value *cn_remainder(cn_launch *launch, cn_value *word, int64_t divisor) {
  return !word || divisor == 1 ? NULL
                               : cn_arith_remui_build(&launch->builder, word, cn_word(launch, divisor));
}

cn_value *cn_is_below(cn_launch *launch, cn_value *word, int64_t limit) {
  cn_value *left = cn_shifted(launch, word, 0);
  return cn_arith_cmpi_build(&launch->builder, left, cn_word(launch, limit), CN_ARITH_CMPI_PREDICATE_ULT);
}

cn_value *cn_at_most(cn_launch *launch, cn_value *word, int64_t most) {
  return word ? cn_arith_minui_build(&launch->builder, word, cn_word(launch, most)) : NULL;
}

cn_value *cn_both(cn_launch *launch, cn_value *first, cn_value *second) {
  if (!first || !second) return first ? first : second;
  return cn_arith_andi_build(&launch->builder, first, second);
}

// ---- Accesses

static cn_value *as_index(cn_launch *launch, cn_value *address) {
  return cn_arith_index_cast_build(&launch->builder, launch->builder.context->index,
                                   cn_shifted(launch, address, 0));
}

static void promise_alignment(cn_op *access, cn_type vector) {
  cn_op_set_attr(access, "alignment", cn_integer_attr(vector->context->i64, cn_type_bytes(vector)));
}

void cn_load_elements(cn_launch *launch, cn_value *memref, cn_value *address, int64_t width,
                      cn_value **out_elements) {
  cn_builder *builder = &launch->builder;
  cn_values index = CN_VALUES(as_index(launch, address));
  if (width == 1) {
    out_elements[0] = cn_memref_load_build(builder, memref, index);
    return;
  }
  cn_value *vector =
      cn_vector_load_build(builder, cn_vector_type(width, memref->type->element), memref, index);
  promise_alignment(vector->op, vector->type);
  for (int64_t lane = 0; lane < width; lane++)
    out_elements[lane] = cn_vector_extract_build(builder, vector, CN_NO_VALUES, CN_I64S(lane));
}

void cn_store_elements(cn_launch *launch, cn_value *memref, cn_value *address, int64_t width,
                       cn_value *const *elements) {
  cn_builder *builder = &launch->builder;
  cn_values index = CN_VALUES(as_index(launch, address));
  if (width == 1) {
    cn_memref_store_build(builder, elements[0], memref, index);
    return;
  }
  cn_type type = cn_vector_type(width, memref->type->element);
  cn_value *vector = cn_vector_from_elements_build(builder, type, (cn_values){elements, (size_t)width});
  promise_alignment(cn_vector_store_build(builder, vector, memref, index), type);
}
