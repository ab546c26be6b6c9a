// scf's loops and branches as SPIR-V's structured control flow.
#include "convert/to_spirv/kernel.h"
#include "dialect/scf/build.h"

static cn_types register_types(cn_spirv_converter *self, cn_values values) {
  cn_type *types = CN_NEW(self->arena, cn_type, values.count);
  for (size_t i = 0; i < values.count; i++) types[i] = cn_spirv_register_type(values.items[i]->type);
  return (cn_types){types, values.count};
}

// The op's operands from `first` on, which another block is about to be given.
static cairn_status *passed_values(cn_spirv_converter *self, const cn_op *op, size_t first,
                                   cn_values *out_values) {
  *out_values =
      cn_mapped_values(&self->mapping, cn_values_slice(op->operands, first, op->operands.count - first));
  for (size_t i = 0; i < out_values->count; i++)
    if (out_values->items[i]->type->kind == CN_TYPE_DIALECT)
      return cn_op_unsupported(op, "cannot pass on a workgroup's or a thread's buffer in a Vulkan kernel");
  return NULL;
}

static cn_block *add_block(cn_op *construct, cn_types types) {
  return cn_block_create(&construct->regions[0], types);
}

static cn_builder *move_to(cn_spirv_converter *self, cn_block *block) {
  self->builder = cn_builder_at_end(&self->builder, block);
  return &self->builder;
}

// Converts a block of scf at the end of `destination`, and gives what it yields.
static cairn_status *convert_into(cn_spirv_converter *self, cn_block *destination, cn_block *block,
                                  cn_values *out_yielded) {
  move_to(self, destination);
  CN_TRY(cn_spirv_convert_block(self, block));
  return passed_values(self, block->last, 0, out_yielded);
}

static void finish(cn_spirv_converter *self, const cn_op *op, cn_op *construct, cn_values results) {
  cn_spirv_merge_build(move_to(self, construct->regions[0].last), results);
  cn_map_values(&self->mapping, op->results, construct->results);
  move_to(self, construct->block);
}

static cairn_status *convert_if(cn_spirv_converter *self, const cn_op *op) {
  cn_types types = register_types(self, op->results);
  cn_op *selection = cn_spirv_selection_build(&self->builder, types, 0);
  cn_block *header = add_block(selection, CN_NO_TYPES), *sides[2];
  for (size_t i = 0; i < 2; i++) sides[i] = cn_op_body(op, i) ? add_block(selection, CN_NO_TYPES) : NULL;
  cn_block *merge = add_block(selection, types);
  cn_spirv_BranchConditional_build(move_to(self, header), cn_spirv_operand(self, op, 0), CN_NO_VALUES,
                                   CN_NO_VALUES, sides[0], sides[1] ? sides[1] : merge);
  for (size_t i = 0; i < 2 && sides[i]; i++) {
    cn_values yielded;
    CN_TRY(convert_into(self, sides[i], cn_op_body(op, i), &yielded));
    cn_spirv_Branch_build(&self->builder, yielded, merge);
  }
  finish(self, op, selection, merge->arguments);
  return NULL;
}

// The test has a block of its own, since a header may hold no other construct.
typedef struct loop_blocks {
  cn_op *op;
  cn_block *header, *test, *body, *latch, *merge;
} loop_blocks;

static loop_blocks begin_loop(cn_spirv_converter *self, const cn_op *op, cn_values first_values) {
  loop_blocks loop = {cn_spirv_loop_build(&self->builder, register_types(self, op->results), 0)};
  cn_block *entry = add_block(loop.op, CN_NO_TYPES);
  loop.header = add_block(loop.op, cn_types_of(self->arena, first_values));
  loop.test = add_block(loop.op, CN_NO_TYPES);
  loop.body = add_block(loop.op, CN_NO_TYPES);
  loop.latch = add_block(loop.op, CN_NO_TYPES);
  loop.merge = add_block(loop.op, CN_NO_TYPES);
  cn_spirv_Branch_build(move_to(self, entry), first_values, loop.header);
  cn_spirv_Branch_build(move_to(self, loop.header), CN_NO_VALUES, loop.test);
  return loop;
}

// Ends the test, converts the body, and leaves the builder in the latch.
static cairn_status *convert_turn(cn_spirv_converter *self, loop_blocks loop, cn_value *goes_on,
                                  cn_block *body, cn_values arguments, cn_values *out_yielded) {
  cn_spirv_BranchConditional_build(&self->builder, goes_on, CN_NO_VALUES, CN_NO_VALUES, loop.body,
                                   loop.merge);
  cn_map_values(&self->mapping, body->arguments, arguments);
  CN_TRY(convert_into(self, loop.body, body, out_yielded));
  cn_spirv_Branch_build(&self->builder, CN_NO_VALUES, loop.latch);
  move_to(self, loop.latch);
  return NULL;
}

static cairn_status *convert_for(cn_spirv_converter *self, const cn_op *op) {
  cn_builder *builder = &self->builder;
  uint32_t width = cn_for_counter(op)->type->width;
  if (width != 32 && width != 64)
    return cn_op_unsupported(op, "needs a counter of 32 or 64 bits in a Vulkan kernel");
  cn_values inits, yielded;
  CN_TRY(passed_values(self, op, 3, &inits));
  loop_blocks loop =
      begin_loop(self, op, cn_values_join(self->arena, CN_VALUES(cn_spirv_operand(self, op, 0)), inits));
  cn_value *counter = cn_argument(loop.header, 0), *bound = cn_spirv_operand(self, op, 1);
  move_to(self, loop.test);
  cn_value *goes_on = cn_scf_for_unsigned_cmp(op) ? cn_spirv_ULessThan_build(builder, counter, bound)
                                                  : cn_spirv_SLessThan_build(builder, counter, bound);
  CN_TRY(convert_turn(self, loop, goes_on, cn_op_body(op, 0), loop.header->arguments, &yielded));
  cn_value *next = cn_spirv_IAdd_build(builder, counter, cn_spirv_operand(self, op, 2));
  cn_spirv_Branch_build(builder, cn_values_join(self->arena, CN_VALUES(next), yielded), loop.header);
  finish(self, op, loop.op, cn_values_slice(loop.header->arguments, 1, inits.count));
  return NULL;
}

static cairn_status *convert_while(cn_spirv_converter *self, const cn_op *op) {
  cn_values inits, tested, yielded;
  CN_TRY(passed_values(self, op, 0, &inits));
  loop_blocks loop = begin_loop(self, op, inits);
  cn_map_values(&self->mapping, cn_op_body(op, 0)->arguments, loop.header->arguments);
  CN_TRY(convert_into(self, loop.test, cn_op_body(op, 0), &tested));
  cn_values results = cn_values_slice(tested, 1, tested.count - 1);
  CN_TRY(convert_turn(self, loop, tested.items[0], cn_op_body(op, 1), results, &yielded));
  cn_spirv_Branch_build(&self->builder, yielded, loop.header);
  finish(self, op, loop.op, results);
  return NULL;
}

cairn_status *cn_spirv_convert_control(cn_spirv_converter *self, const cn_op *op) {
  return op->id == CN_SCF_IF    ? convert_if(self, op)
         : op->id == CN_SCF_FOR ? convert_for(self, op)
                                : convert_while(self, op);
}

// ---- Long loops

// A loop that the threads of a team share starts within its first step. Any other unknown counts as one.
static double known_trips(const cn_op *op) {
  int64_t trips = cn_constant_trip_count(op), end, step;
  if (trips >= 0) return (double)trips;
  bool is_shared = op->id == CN_SCF_FOR && cn_constant_integer(cn_scf_for_upper_bound(op), &end) &&
                   cn_constant_integer(cn_scf_for_step(op), &step) && step > 1;
  return is_shared ? (double)cn_divide_up(cn_max(end, 0), step) : 1;
}

// Mesa unrolls short loops, which then do not count.
static double known_turns(const cn_op *op) {
  enum { MOST_UNROLLED = 32 };
  double inside = 0, trips = known_trips(op);
  for (size_t i = 0; i < op->region_count; i++)
    CN_EACH_BLOCK(block, &op->regions[i])
      CN_EACH_OP(inner, block) inside += inner->region_count ? known_turns(inner) : 0;
  return trips * (inside + (trips > MOST_UNROLLED));
}

bool cn_has_long_loops(const cn_op *kernel) { return known_turns(kernel) > CN_MOST_SOFTWARE_TURNS; }
