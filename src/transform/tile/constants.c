// An operand that is to be packed, and is a constant in every call of its kernel, is packed here, once. The
// kernel then takes all its panels, one after the other.
#include "analysis/body.h"
#include "dialect/func/build.h"
#include "dialect/memref/ops.h"
#include "dialect/tensor/build.h"
#include "transform/tile/kernel.h"

typedef struct packer {
  cn_tile_kernel *kernel;
  const cn_nest *nest;
  const cn_nest_operand *source;
  size_t lanes;
  int64_t width, panel_size, element_bytes;
  int64_t *strides; // Within a panel.
  cn_type type;
} packer;

// The dense attribute that a call passes, or null.
static cn_attr constant_passed(const cn_tile_kernel *kernel, const cn_op *call, size_t position) {
  const cn_op *address = cn_defined_by(cn_reshape_source(cn_operand(call, position)), CN_MEMREF_GET_GLOBAL);
  const cn_op *global = address ? cn_symbol_find(kernel->symbols, cn_memref_get_global_name(address)) : NULL;
  cn_attr value = global && cn_memref_global_constant(global) ? cn_memref_global_initial_value(global) : NULL;
  value = value && value->kind != CN_ATTR_UNIT ? cn_dense_contents(value) : NULL;
  return value && value->kind == CN_ATTR_DENSE && !cn_attr_is_splat(value) ? value : NULL;
}

static bool is_read_once(const cn_value *memref, const cn_op *reader) {
  while (cn_has_one_use(memref) && cn_is_reshape(memref->uses->user))
    memref = cn_result(memref->uses->user, 0);
  return cn_has_one_use(memref) && memref->uses->user == reader;
}

static bool can_pack(const cn_tile_kernel *kernel, const cn_nest *nest, const cn_nest_operand *operand) {
  const cn_value *base = operand->base;
  if (base->op || operand->dynamic_offset || !kernel->calls.count ||
      cn_type_bytes(base->type) > *kernel->spare_bytes / (int64_t)kernel->calls.count ||
      !is_read_once(base, nest->op) || cn_converted_input(operand->argument) != operand->argument ||
      cn_type_bytes(base->type) < kernel->target->level1_bytes ||
      cn_nest_points(nest, cn_nest_moving_loops(nest, operand->strides)) >
          (double)cn_element_count(base->type))
    return false;
  for (size_t i = 0; i < kernel->calls.count; i++)
    if (!constant_passed(kernel, kernel->calls.items[i], base->index)) return false;
  return true;
}

// Copies `count` columns at each point of the loops from `loop` on.
static void copy_columns(const packer *self, size_t loop, char *to, const char *from, int64_t count) {
  int64_t size = self->element_bytes;
  if (loop == self->nest->loop_count) {
    int64_t distance = self->source->strides[self->lanes] * size;
    // A constant size lets the usual case be a plain move.
    for (int64_t i = 0; i < count; i++)
      memcpy(to + i * size, from + i * distance, size == 4 ? 4 : (size_t)size);
    return;
  }
  int64_t extent = loop == self->lanes || !self->strides[loop] ? 1 : self->nest->loops[loop].extent;
  for (int64_t i = 0; i < extent; i++)
    copy_columns(self, loop + 1, to + i * self->strides[loop] * size,
                 from + i * self->source->strides[loop] * size, count);
}

static cn_attr build_global(const packer *self, const cn_op *call, cn_attr constant) {
  cn_context *context = constant->context;
  size_t size = (size_t)cn_type_bytes(self->type);
  char *data = memset(cn_arena_allocate_aligned(&context->constants, size), 0, size);
  *self->kernel->spare_bytes -= (int64_t)size;
  int64_t columns = self->nest->loops[self->lanes].extent;
  for (int64_t first = 0; first < columns; first += self->width)
    copy_columns(self, 0, data + first / self->width * self->panel_size * self->element_bytes,
                 constant->data.data + (self->source->offset + first * self->source->strides[self->lanes]) *
                                           self->element_bytes,
                 cn_min(self->width, columns - first));
  cn_builder detached = {.context = context, .location = call->location};
  cn_op *global = cn_memref_global_build(&detached, cn_string_attr(context, cn_text("packed")), self->type);
  cn_memref_global_set_sym_visibility(global, cn_string_attr(context, cn_text("private")));
  cn_memref_global_set_constant(global, cn_unit_attr(context));
  cn_type tensor = cn_tensor_type(self->type->shape, self->type->element);
  cn_memref_global_set_initial_value(global, cn_dense_attr_in_place(tensor, (cairn_text){data, size}));
  return cn_symbol_add(self->kernel->symbols, global);
}

// A constant that nothing refers to is left out of the program.
static void erase_if_unused(cn_value *memref) {
  while (!memref->uses && memref->op) {
    cn_op *op = memref->op;
    memref = op->operands.count ? cn_operand(op, 0) : NULL;
    cn_op_erase(op);
    if (!memref) return;
  }
}

static void redirect_calls(const packer *self) {
  cn_tile_kernel *kernel = self->kernel;
  size_t position = self->source->base->index;
  cn_map packed = {0};
  for (size_t i = 0; i < kernel->calls.count; i++) {
    cn_op *call = kernel->calls.items[i];
    cn_attr constant = constant_passed(kernel, call, position), name = cn_map_get(&packed, constant);
    if (!name) cn_map_put(kernel->arena, &packed, constant, name = build_global(self, call, constant));
    cn_builder builder = cn_builder_before(call);
    cn_value *old = cn_operand(call, position);
    cn_op_set_operand(call, position, cn_memref_get_global_build(&builder, self->type, name));
    erase_if_unused(old);
  }
}

static int64_t panel_width(const cn_tile_kernel *kernel, const cn_tile_member *member, size_t lanes) {
  for (size_t axis = 0; axis < kernel->axes.count; axis++)
    if (cn_axis_loop(member, &member->nest, axis) == lanes) return kernel->axes.items[axis].size;
  return member->nest.loops[lanes].extent;
}

static void pack_input(cn_tile_kernel *kernel, cn_tile_member *member, size_t input, size_t lanes) {
  cn_nest_operand *operand = &member->nest.operands[input];
  cn_nest panel = cn_nest_copy(kernel->arena, &member->nest);
  packer self = {kernel,
                 &member->nest,
                 operand,
                 lanes,
                 panel_width(kernel, member, lanes),
                 .element_bytes = cn_element_bytes(operand->argument->type),
                 .strides = CN_NEW(kernel->arena, int64_t, panel.loop_count)};
  panel.loops[lanes].extent = self.width;
  self.panel_size = cn_round_up(
      cn_lay_out_densely(&panel, operand->strides, (int64_t)lanes, self.element_bytes, self.strides),
      self.width);
  int64_t panels = cn_divide_up(member->nest.loops[lanes].extent, self.width);
  self.type = cn_memref_type(CN_I64S(panels * self.panel_size), operand->base->type->element);
  redirect_calls(&self);
  operand->base->type = self.type;
  cn_function_update_type(kernel->function, CN_NO_TYPES);
  operand->strides = self.strides;
  operand->offset = 0;
  member->column_sizes[input] = self.panel_size / self.width;
  member->packed &= ~cn_loop_bit(input);
}

void cn_find_constants(const cn_tile_kernel *kernel) {
  for (size_t i = 0; i < kernel->members.count; i++) {
    const cn_nest *nest = &kernel->members.items[i].nest;
    for (size_t input = 0; cn_nest_has_reduction(nest) && input < nest->input_count; input++)
      nest->operands[input].is_prepackable = can_pack(kernel, nest, &nest->operands[input]);
  }
}

void cn_pack_constants(cn_tile_kernel *kernel) {
  for (size_t i = 0; i < kernel->members.count; i++) {
    cn_tile_member *member = &kernel->members.items[i];
    member->column_sizes = CN_NEW(kernel->arena, int64_t, member->nest.operand_count);
    int64_t lanes = cn_nest_find_loop(&member->nest, member->vector_dimension);
    for (uint64_t inputs = lanes < 0 ? 0 : member->packed; inputs; inputs &= inputs - 1) {
      size_t input = (size_t)__builtin_ctzll(inputs);
      const cn_nest_operand *operand = &member->nest.operands[input];
      if (operand->strides[lanes] && operand->is_prepackable)
        pack_input(kernel, member, input, (size_t)lanes);
    }
  }
}
