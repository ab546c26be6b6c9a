// MLIR's passes that map the user's own loops to blocks and threads. They check neither dependences nor
// limits.
#include "convert/affine_to_standard.h"
#include "dialect/affine/build.h"
#include "dialect/affine/loops.h"
#include "dialect/affine/ops.h"
#include "dialect/arith/build.h"
#include "dialect/gpu/kernels.h"
#include "dialect/scf/build.h"
#include "ir/pass.h"

// Three axes of the grid, then three of a block, as in #gpu.processor and in a launch's sizes and ids.
enum { AXES = 3, PROCESSORS = 2 * AXES };

// A null size is one.
static cn_op *build_launch(cn_builder *builder, cn_value **sizes, cn_value *one) {
  for (size_t i = 0; i < PROCESSORS; i++)
    if (!sizes[i]) sizes[i] = one;
  return cn_build_launch(builder, (cn_values){sizes, PROCESSORS});
}

static void move_body(const cn_op *loop, cn_op *before) {
  const cn_block *body = cn_op_body(loop, 0);
  while (body->first != body->last) cn_op_insert(body->first, before->block, before);
}

static bool come_from_outside(cn_values values, const cn_op *root) {
  for (size_t i = 0; i < values.count; i++)
    if (cn_value_is_inside(values.items[i], root)) return false;
  return true;
}

// ---- convert-affine-for-to-gpu

static cairn_status *collect_nest(cn_op *root, int64_t depth, cn_op **out_loops) {
  cn_op *loop = root;
  for (int64_t i = 0; i < depth; i++) {
    if (loop->results.count) return cn_op_error(loop, "cannot be mapped, since it carries values");
    if (!come_from_outside(loop->operands, root))
      return cn_op_error(loop, "loops with bounds depending on other mapped loops are not supported");
    out_loops[i] = loop;
    cn_op *inner = cn_op_body(loop, 0)->first;
    if (i + 1 < depth && (!inner->next || inner->next->next))
      return cn_op_error(loop, "expected perfectly nested loops in the body");
    if (i + 1 < depth && inner->id != CN_AFFINE_FOR) return cn_op_error(inner, "expected a nested loop");
    loop = inner;
  }
  return NULL;
}

static cairn_status *map_affine_nest(cn_arena *arena, cn_op *root, int64_t block_count, int64_t depth) {
  cn_op *loops[PROCESSORS];
  CN_TRY(collect_nest(root, depth, loops));
  cn_builder builder = cn_builder_before(root);
  cn_value *sizes[PROCESSORS] = {0}, *lowers[PROCESSORS], *steps[PROCESSORS];
  for (int64_t i = 0; i < depth; i++) {
    lowers[i] = cn_expand_affine_extreme(arena, &builder, cn_affine_bounds(loops[i], false), false);
    cn_value *upper = cn_expand_affine_extreme(arena, &builder, cn_affine_bounds(loops[i], true), true);
    if (!lowers[i] || !upper)
      return cn_op_error(loops[i], "has a bound that divides by a constant that is not positive");
    cn_value *size = cn_arith_subi_build(&builder, upper, lowers[i]);
    steps[i] =
        cn_affine_for_step(loops[i]) == 1 ? NULL : cn_build_index(&builder, cn_affine_for_step(loops[i]));
    sizes[i < block_count ? i : AXES + i - block_count] =
        steps[i] ? cn_arith_ceildivsi_build(&builder, size, steps[i]) : size;
  }
  const cn_block *body = cn_op_body(build_launch(&builder, sizes, cn_build_index(&builder, 1)), 0);
  builder = cn_builder_before(body->last);
  for (int64_t i = 0; i < depth; i++) {
    cn_value *id = cn_argument(body, (size_t)(i < block_count ? i : AXES + i - block_count));
    if (steps[i]) id = cn_arith_muli_build(&builder, steps[i], id);
    cn_replace_uses(cn_affine_counter(loops[i]), cn_arith_addi_build(&builder, lowers[i], id));
  }
  move_body(loops[depth - 1], body->last);
  cn_op_erase(root);
  return NULL;
}

static cairn_status *map_affine_nests(const cn_pass_run *run, const cn_op *function, int64_t blocks,
                                      int64_t threads) {
  if (blocks < 0 || threads < 0 || blocks > AXES || threads > AXES || !(blocks + threads))
    return cn_op_error(
        function, "can have from 0 to 3 loops mapped to blocks, and as many to threads, but not none at all");
  CN_EACH_BLOCK(block, &function->regions[0]) {
    CN_EACH_OP(op, block) {
      if (op->id == CN_AFFINE_FOR) CN_TRY(map_affine_nest(run->scratch, op, blocks, blocks + threads));
      if (cn_op_has_trait(op, CN_SYMBOL) && op->region_count)
        CN_TRY(map_affine_nests(run, op, blocks, threads));
    }
  }
  return NULL;
}

static cairn_status *run_affine_to_gpu(const cn_pass_run *run, cn_op *root) {
  int64_t blocks = 1, threads = 1;
  CN_TRY(cn_pass_integer(run, "gpu-block-dims", &blocks));
  CN_TRY(cn_pass_integer(run, "gpu-thread-dims", &threads));
  return root->region_count ? map_affine_nests(run, root, blocks, threads) : NULL;
}

const cn_pass cn_convert_affine_for_to_gpu_pass = {.name = "convert-affine-for-to-gpu",
                                                   .doc =
                                                       "Maps the outer loops of each perfect nest at the top "
                                                       "of a function to blocks, and the next to threads.",
                                                   .options = "gpu-block-dims gpu-thread-dims",
                                                   .run = run_affine_to_gpu};

// ---- gpu-map-parallel-loops

static void map_parallel_loop(cn_arena *arena, cn_op *loop, size_t level) {
  if (cn_op_attr(loop, "mapping")) return;
  cn_context *context = cn_op_context(loop);
  size_t count = cn_op_body(loop, 0)->arguments.count;
  cn_attr *mapping = CN_NEW(arena, cn_attr, count), identity = cn_identity_map(context, 1);
  for (size_t i = 0; i < count; i++) {
    int64_t processor = i < AXES && level < 2 ? (int64_t)(level * AXES + i) : CN_GPU_PROCESSOR_SEQUENTIAL;
    mapping[i] = cn_dialect_attr(
        context, &cn_gpu_loop_dim_map_def,
        CN_ATTRS(cn_enum_attr(context, &cn_gpu_processor_def, processor), identity, identity));
  }
  cn_op_set_attr(loop, "mapping", cn_array_attr(context, (cn_attrs){mapping, count}));
  CN_EACH_OP(op, cn_op_body(loop, 0)) {
    if (op->id == CN_SCF_PARALLEL) map_parallel_loop(arena, op, level + 1);
  }
}

static void collect_outer_loops(cn_arena *arena, const cn_op *parent, cn_op_list *loops) {
  for (size_t region = 0; region < parent->region_count; region++) {
    CN_EACH_BLOCK(block, &parent->regions[region]) {
      CN_EACH_OP(op, block) {
        if (op->id == CN_SCF_PARALLEL)
          CN_PUSH(arena, loops, op);
        else
          collect_outer_loops(arena, op, loops);
      }
    }
  }
}

static cairn_status *run_mapping(const cn_pass_run *run, cn_op *root) {
  cn_op_list loops = {0};
  collect_outer_loops(run->scratch, root, &loops);
  for (size_t i = 0; i < loops.count; i++) map_parallel_loop(run->scratch, loops.items[i], 0);
  return NULL;
}

const cn_pass cn_gpu_map_parallel_loops_pass = {
    .name = "gpu-map-parallel-loops",
    .doc = "Marks each outermost scf.parallel for blocks, and those directly inside it for threads.",
    .run = run_mapping};

// ---- convert-parallel-loops-to-gpu

typedef struct parallel_nest {
  cn_arena *arena;
  cn_op *root;
  cn_op_list loops; // Outer ones first.
  cn_value *sizes[PROCESSORS];
} parallel_nest;

static bool is_mapped(const cn_op *op) {
  cn_attr mapping = op->id == CN_SCF_PARALLEL && !op->results.count ? cn_op_attr(op, "mapping") : NULL;
  if (!mapping || mapping->kind != CN_ATTR_ARRAY ||
      mapping->children.count != cn_op_body(op, 0)->arguments.count)
    return false;
  cn_attr identity = cn_identity_map(mapping->context, 1);
  for (size_t i = 0; i < mapping->children.count; i++) {
    cn_attr entry = mapping->children.items[i];
    if (entry->def != &cn_gpu_loop_dim_map_def || cn_gpu_loop_dim_map_get_map(entry) != identity ||
        cn_gpu_loop_dim_map_get_bound(entry) != identity)
      return false;
  }
  return true;
}

static int64_t processor_of(const cn_op *loop, size_t counter) {
  return cn_gpu_loop_dim_map_get_processor(cn_op_attr(loop, "mapping")->children.items[counter]);
}

// Bounds are needed ahead of the launch, a processor can run just one loop, and whatever stands beside an
// inner loop will be done by each of its threads.
static bool collect_mapped(parallel_nest *nest, cn_op *loop, unsigned *taken) {
  if (!is_mapped(loop)) return false;
  CN_PUSH(nest->arena, &nest->loops, loop);
  for (size_t i = 0, count = cn_op_body(loop, 0)->arguments.count; i < count; i++) {
    if (processor_of(loop, i) == CN_GPU_PROCESSOR_SEQUENTIAL) continue;
    for (size_t j = i; j < loop->operands.count; j += count)
      if (cn_value_is_inside(cn_operand(loop, j), nest->root) && !cn_constant_attr(cn_operand(loop, j)))
        return false;
    if (*taken >> processor_of(loop, i) & 1) return false;
    *taken |= 1U << processor_of(loop, i);
  }
  bool has_loop = false, has_effect = false;
  CN_EACH_OP(op, cn_op_body(loop, 0)) {
    if (op->id == CN_SCF_PARALLEL && !collect_mapped(nest, op, taken)) return false;
    has_loop |= op->id == CN_SCF_PARALLEL;
    has_effect |= op->id != CN_SCF_PARALLEL && op->next && !cn_op_is_removable(op);
  }
  return !(has_loop && has_effect);
}

static cn_value *apply(cn_builder *builder, cn_attr expression, cn_values operands) {
  return cn_build_applied(
      builder, CN_AFFINE_APPLY,
      (cn_applied_map){cn_affine_map(builder->context, 1, 2, CN_ATTRS(expression)), operands});
}

static void count_turns(parallel_nest *nest, cn_builder *builder, const cn_op *loop) {
  cn_context *context = builder->context;
  cn_attr length = cn_affine_subtract(cn_affine_dimension(context, 0), cn_affine_symbol(context, 0));
  cn_attr turns = cn_affine_binary(CN_AFFINE_CEIL_DIVIDE, length, cn_affine_symbol(context, 1));
  for (size_t i = 0, count = cn_op_body(loop, 0)->arguments.count; i < count; i++) {
    if (processor_of(loop, i) == CN_GPU_PROCESSOR_SEQUENTIAL) continue;
    cn_value *bounds[] = {cn_operand(loop, count + i), cn_operand(loop, i), cn_operand(loop, 2 * count + i)};
    for (size_t j = 0; j < CN_COUNT(bounds); j++)
      if (cn_value_is_inside(bounds[j], nest->root))
        bounds[j] = cn_arith_constant_build(builder, cn_constant_attr(bounds[j]));
    nest->sizes[processor_of(loop, i)] = apply(builder, turns, (cn_values){bounds, CN_COUNT(bounds)});
  }
}

static void dissolve(cn_op *loop, const cn_block *launch_body) {
  cn_builder builder = cn_builder_before(loop);
  cn_context *context = builder.context;
  cn_attr scaled = cn_affine_multiply(cn_affine_dimension(context, 0), cn_affine_symbol(context, 0));
  cn_values counters = cn_op_body(loop, 0)->arguments;
  for (size_t i = 0; i < counters.count; i++) {
    cn_value *lower = cn_operand(loop, i), *step = cn_operand(loop, 2 * counters.count + i);
    if (processor_of(loop, i) != CN_GPU_PROCESSOR_SEQUENTIAL) {
      cn_value *id = cn_argument(launch_body, (size_t)processor_of(loop, i));
      cn_replace_uses(counters.items[i], apply(&builder, cn_affine_add(scaled, cn_affine_symbol(context, 1)),
                                               CN_VALUES(id, step, lower)));
      continue;
    }
    cn_for serial = cn_for_begin(&builder, lower, cn_operand(loop, counters.count + i), step, CN_NO_VALUES);
    cn_replace_uses(counters.items[i], serial.counter);
    builder = cn_builder_before(cn_scf_yield_build(&serial.body, CN_NO_VALUES));
  }
  move_body(loop, builder.before);
  cn_op_erase(loop);
}

static cairn_status *run_parallel_to_gpu(const cn_pass_run *run, cn_op *root) {
  cn_op_list roots = {0};
  collect_outer_loops(run->scratch, root, &roots);
  for (size_t i = 0; i < roots.count; i++) {
    parallel_nest nest = {.arena = run->scratch, .root = roots.items[i]};
    if (!collect_mapped(&nest, nest.root, &(unsigned){0})) continue;
    cn_builder builder = cn_builder_before(nest.root);
    cn_value *one = cn_build_index(&builder, 1);
    for (size_t j = 0; j < nest.loops.count; j++) count_turns(&nest, &builder, nest.loops.items[j]);
    cn_op *launch = build_launch(&builder, nest.sizes, one);
    cn_op_set_attr(launch, "SCFToGPU_visited", cn_unit_attr(builder.context));
    cn_block *body = cn_op_body(launch, 0);
    cn_op_insert(nest.root, body, body->last);
    for (size_t j = 0; j < nest.loops.count; j++) dissolve(nest.loops.items[j], body);
  }
  return NULL;
}

const cn_pass cn_convert_parallel_loops_to_gpu_pass = {
    .name = "convert-parallel-loops-to-gpu",
    .doc = "Turns each marked nest of scf.parallel into a gpu.launch, if its mapped bounds are known ahead "
           "of it.",
    .run = run_parallel_to_gpu};
