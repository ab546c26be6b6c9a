// Selects views and accesses. An index is taken apart into constants, which join the displacement, terms that
// the innermost loop leaves alone, which join the base ahead of that loop, and the rest.
#include "dialect/memref/ops.h"
#include "dialect/vector/ops.h"
#include "runtime/abi.h"
#include "target/machine/select.h"
#include <stdlib.h>

enum {
  MAX_SUM_DEPTH = 3,
  MAX_HOISTED_ADDRESSES = 32,
  // Leaves room to add the size of a vector.
  MAX_DISPLACEMENT = INT32_MAX / 2,
};

void cn_enter_loop(cn_selector *selector, cn_loop_scope *scope) {
  *scope = (cn_loop_scope){selector->loop, (cn_virtual)selector->function->values.count,
                           selector->function->instructions.count};
  selector->loop = scope;
}

void cn_leave_loop(cn_selector *selector) {
  cn_machine_function *function = selector->function;
  const cn_loop_scope *scope = selector->loop;
  size_t count = scope->hoisted.count, body_count = function->instructions.count - scope->first_instruction;
  selector->loop = scope->outer;
  if (!count) return;
  for (size_t i = 0; i < count; i++) CN_PUSH(function->arena, &function->instructions, (cn_instruction){0});
  cn_instruction *first = function->instructions.items + scope->first_instruction;
  memmove(first + count, first, body_count * sizeof *first);
  memcpy(first, scope->hoisted.items, count * sizeof *first);
  selector->barrier = function->instructions.count;
}

// Returns zero once the loop has as many as are worth keeping.
static cn_virtual hoist_address(cn_selector *selector, cn_address address) {
  cn_machine_function *function = selector->function;
  cn_loop_scope *scope = selector->loop;
  for (size_t i = 0; i < scope->addresses.count; i++) {
    cn_address known = scope->addresses.items[i].address;
    if (known.base == address.base && known.index == address.index && known.scale == address.scale)
      return scope->addresses.items[i].value;
  }
  if (scope->addresses.count == MAX_HOISTED_ADDRESSES) return 0;
  size_t first = function->instructions.count;
  cn_virtual value = selector->machine->address_of(selector, address);
  for (size_t i = first; i < function->instructions.count; i++)
    CN_PUSH(function->arena, &scope->hoisted, function->instructions.items[i]);
  function->instructions.count = first;
  CN_PUSH(function->arena, &scope->addresses, (cn_hoisted_address){address, value});
  return value;
}

static bool add_constant(const cn_selector *selector, const cn_value *value, int64_t factor, int64_t *sum) {
  int64_t constant;
  if (!cn_is_constant(selector, CN_WORD, value->number, &constant) || !cn_fits_32_bits(constant) ||
      llabs(*sum + constant * factor) > MAX_DISPLACEMENT)
    return false;
  *sum += constant * factor;
  return true;
}

// Moves what `index` adds as constants to the displacement. Returns the rest, or null if nothing is left.
static const cn_value *peel_constants(const cn_selector *selector, const cn_value *index, int64_t scale,
                                      int64_t *displacement) {
  for (int depth = 0; depth < MAX_SUM_DEPTH; depth++) {
    if (add_constant(selector, index, scale, displacement)) return NULL;
    const cn_op *op = index->op;
    if (!op || (op->id != CN_ARITH_ADDI && op->id != CN_ARITH_SUBI)) break;
    if (add_constant(selector, cn_operand(op, 1), op->id == CN_ARITH_ADDI ? scale : -scale, displacement))
      index = cn_operand(op, 0);
    else if (op->id == CN_ARITH_ADDI && add_constant(selector, cn_operand(op, 0), scale, displacement))
      index = cn_operand(op, 1);
    else
      break;
  }
  return index;
}

// Adds the invariant `term` to the address ahead of the loop, or changes nothing and returns false.
static bool hoist_term(cn_selector *selector, cn_address *address, const cn_value *term,
                       int64_t *displacement) {
  if (!cn_is_invariant(selector, term->number)) return false;
  int64_t sum = *displacement;
  term = peel_constants(selector, term, address->scale, &sum);
  cn_virtual base = address->base;
  if (term) base = hoist_address(selector, (cn_address){base, term->number, address->scale});
  if (!base) return false;
  address->base = base;
  *displacement = sum;
  return true;
}

static cn_address address_of_element(cn_selector *selector, cn_virtual base, const cn_value *index,
                                     int scale) {
  cn_address address = cn_address_at(selector, base, 0);
  if (llabs(address.displacement) > MAX_DISPLACEMENT) address = (cn_address){.base = base};
  int64_t displacement = address.displacement;
  address.scale = (uint8_t)scale;
  bool can_hoist = cn_is_invariant(selector, address.base);
  if (index) index = peel_constants(selector, index, scale, &displacement);
  for (int depth = 0; index && can_hoist && depth < MAX_SUM_DEPTH; depth++) {
    const cn_op *sum = cn_defined_by(index, CN_ARITH_ADDI);
    if (hoist_term(selector, &address, index, &displacement))
      index = NULL;
    else if (sum && hoist_term(selector, &address, cn_operand(sum, 0), &displacement))
      index = peel_constants(selector, cn_operand(sum, 1), scale, &displacement);
    else if (sum && hoist_term(selector, &address, cn_operand(sum, 1), &displacement))
      index = peel_constants(selector, cn_operand(sum, 0), scale, &displacement);
    else
      break;
  }
  address.index = index ? index->number : 0;
  address.displacement = (int32_t)displacement;
  return address;
}

// The memref is operand `position`, and its index follows it.
static cairn_status *find_address(cn_selector *selector, const cn_op *op, size_t position,
                                  cn_address *out_address) {
  cn_type type = cn_operand(op, position)->type;
  cn_shape element = cn_shape_of(type->element);
  if (type->shape.count > 1 || type->layout || element.lanes != 1)
    return cn_op_unsupported(
        op, "is not supported in machine code unless its memref is flat, row-major and of scalars");
  *out_address =
      address_of_element(selector, cn_virtual_operand(op, position),
                         type->shape.count ? cn_operand(op, position + 1) : NULL, cn_stored_bytes(element));
  return NULL;
}

// The last operands of all four ops are the offsets, if any, the mask and a value.
static void select_masked(cn_selector *selector, cn_op *op, cn_address address) {
  size_t last = op->operands.count - 1;
  cn_masked_access access = {.shape = cn_operand_shape(op, last),
                             .address = address,
                             .mask = cn_virtual_operand(op, last - 1),
                             .value = cn_virtual_operand(op, last),
                             .is_store = !op->results.count};
  if (op->id == CN_VECTOR_GATHER || op->id == CN_VECTOR_SCATTER) {
    access.offsets = cn_virtual_operand(op, last - 2);
    access.offset_shape = cn_operand_shape(op, last - 2);
  }
  const cn_op *mask = cn_defined_by(cn_operand(op, last - 1), CN_VECTOR_CONSTANT_MASK);
  if (mask && !access.offsets)
    access.first_lanes = (int)cn_vector_constant_mask_mask_dim_sizes(mask).items[0];
  cn_virtual loaded = cn_access_masked(selector, access);
  if (!access.is_store) cn_bind(selector, cn_result(op, 0), loaded);
}

cairn_status *cn_select_access(cn_selector *selector, cn_op *op) {
  bool is_store = op->id == CN_MEMREF_STORE || op->id == CN_VECTOR_STORE;
  cn_address address = {0};
  CN_TRY(find_address(selector, op, is_store, &address));
  if (is_store)
    cn_store(selector, cn_operand_shape(op, 0), address, cn_virtual_operand(op, 0));
  else if (op->id == CN_MEMREF_LOAD || op->id == CN_VECTOR_LOAD)
    cn_bind(selector, cn_result(op, 0), cn_load(selector, cn_shape_of(cn_result(op, 0)->type), address));
  else if (op->id == CN_MEMREF_PREFETCH)
    selector->machine->prefetch(selector, address, (int)(cn_memref_prefetch_locality_hint(op) & 3));
  else
    select_masked(selector, op, address);
  return NULL;
}

static cairn_status *select_global(cn_selector *selector, cn_op *op) {
  const cn_op *global = cn_symbol_find(&selector->program->symbols, cn_memref_get_global_name_attr(op));
  cn_attr value =
      global && global->id == CN_MEMREF_GLOBAL ? cn_memref_global_initial_value_attr(global) : NULL;
  if (!value || value->kind == CN_ATTR_UNIT || !cn_memref_global_constant(global))
    return cn_op_unsupported(op,
                             "is not supported in machine code unless the global is a constant with a value");
  cn_result(op, 0)->number = cn_table_entry_at(selector, offsetof(cn_execution_context, constants),
                                               cn_constant_number(selector->program, global, value));
  return NULL;
}

cairn_status *cn_select_view(cn_selector *selector, cn_op *op) {
  if (op->id == CN_MEMREF_GET_GLOBAL) return select_global(selector, op);
  if (op->id == CN_MEMREF_REINTERPRET_CAST && cn_memref_reinterpret_cast_static_offsets(op).items[0])
    return cn_op_unsupported(op, "is not supported in machine code unless its offset is 0");
  cn_virtual address = cn_virtual_operand(op, 0);
  if (op->id == CN_MEMREF_VIEW) {
    int64_t bytes;
    cn_virtual shift = cn_virtual_operand(op, 1);
    address = cn_is_constant(selector, CN_WORD, shift, &bytes)
                  ? cn_add_offset(selector, address, bytes)
                  : cn_compute(selector, CN_ARITH_ADDI, CN_WORD, address, shift);
  }
  cn_bind(selector, cn_result(op, 0), address);
  return NULL;
}
