// Making values, instructions and labels.
#include "target/machine/selector.h"

// A new item to fill in place. CN_PUSH would copy these large ones twice.
#define ADD_ITEM(arena, list)                                                                                \
  ((list)->items = (list)->count < (list)->capacity                                                          \
                       ? (list)->items                                                                       \
                       : cn_arena_grow(arena, (list)->items, &(list)->capacity, sizeof *(list)->items),      \
   &(list)->items[(list)->count++])

static cn_virtual add_value(cn_selector *selector, cn_origin origin, cn_bank bank, int bytes,
                            int lane_bytes) {
  cn_machine_function *function = selector->function;
  *ADD_ITEM(function->arena, &function->values) = (cn_virtual_info){.origin = (uint8_t)origin,
                                                                    .bank = (uint8_t)bank,
                                                                    .bytes = (uint8_t)bytes,
                                                                    .lane_bytes = (uint8_t)lane_bytes,
                                                                    .next_use = UINT32_MAX,
                                                                    .current_register = CN_NO_REGISTER,
                                                                    .loop_register = CN_NO_REGISTER,
                                                                    .home = CN_NO_PLACE};
  if ((uint32_t)bytes > function->widest_vector) function->widest_vector = (uint32_t)bytes;
  return (cn_virtual)function->values.count - 1;
}

void cn_begin_function(cn_selector *selector) {
  cn_machine_function *function = selector->function;
  function->instructions.count = function->values.count = function->labels.count = 0;
  function->transfers.count = function->moves.count = function->transfer_moves.count = 0;
  function->slots.count = selector->comparisons.count = selector->sum_count = 0;
  function->frame_bytes = CN_FRAME_WORKSPACE;
  function->used_registers = function->spill_count = function->widest_vector = 0;
  add_value(selector, CN_COMPUTED, CN_GENERAL_BANK, 0, 0);
  add_value(selector, CN_FRAME_ADDRESS, CN_GENERAL_BANK, 8, 8);
  cn_append(selector, &(cn_instruction){.opcode = CN_NOTHING, .flags = CN_HAS_EFFECT});
}

static cn_bank bank_of(const cn_selector *selector, cn_shape shape) {
  if (shape.lanes == 1) return shape.kind == CN_FLOAT_LANES ? CN_VECTOR_BANK : CN_GENERAL_BANK;
  return shape.bits == 1 && cn_has_mask_bank(selector) ? CN_MASK_BANK : CN_VECTOR_BANK;
}

static int register_bytes(cn_bank bank, cn_shape shape) {
  return bank == CN_VECTOR_BANK ? cn_vector_bytes(shape) : 8;
}

cn_virtual cn_new_value(cn_selector *selector, cn_shape shape) {
  cn_bank bank = bank_of(selector, shape);
  return add_value(selector, CN_COMPUTED, bank, register_bytes(bank, shape), cn_lane_bytes(shape));
}

cn_virtual cn_append(cn_selector *selector, const cn_instruction *instruction) {
  cn_machine_function *function = selector->function;
  unsigned present = 0;
  for (unsigned role = 0; role < CN_ROLE_COUNT; role++)
    present |= (instruction->operands[role] != 0U) << role;
  cn_info(function, instruction->result)->definition = (uint32_t)function->instructions.count;
  cn_instruction *appended = ADD_ITEM(function->arena, &function->instructions);
  *appended = *instruction;
  appended->present = (uint8_t)present;
  if (instruction->flags & CN_HAS_EFFECT) selector->barrier = function->instructions.count;
  return instruction->result;
}

cn_virtual cn_copy(cn_selector *selector, cn_shape shape, cn_virtual value) {
  return cn_append(selector, &(cn_instruction){.opcode = CN_COPY,
                                               .tied = 1 << CN_INITIAL,
                                               .result = cn_new_value(selector, shape),
                                               .operands = {value}});
}

static cn_virtual remember(cn_selector *selector, cn_origin origin, cn_shape shape, cn_virtual parent,
                           int64_t bits) {
  cn_bank bank = bank_of(selector, shape);
  int bytes = register_bytes(bank, shape), lane_bytes = bank == CN_VECTOR_BANK ? cn_lane_bytes(shape) : 8;
  uint64_t kind =
      (uint64_t)parent << 16 | (uint64_t)(origin << 12 | bank << 8) | (uint64_t)(bytes + lane_bytes);
  uint64_t hash = cn_hash_mix(cn_hash_mix(0, kind), (uint64_t)bits);
  cn_virtual *known = &selector->remembered[hash % CN_REMEMBERED_VALUES];
  // The entry may be left from another function, so everything is checked.
  const cn_virtual_info *old =
      cn_info(selector->function, *known < selector->function->values.count ? *known : 0);
  if (old->origin == origin && old->bank == bank && old->bytes == bytes && old->lane_bytes == lane_bytes &&
      old->parent == parent && old->bits == bits && !old->contents)
    return *known;
  *known = add_value(selector, origin, bank, bytes, lane_bytes);
  cn_info(selector->function, *known)->parent = parent;
  cn_info(selector->function, *known)->bits = bits;
  return *known;
}

cn_virtual cn_literal(cn_selector *selector, cn_shape shape, uint64_t bits) {
  bits &= cn_low_bits(shape.bits);
  if (cn_is_mask(shape))
    bits = -bits;
  else if (shape.bits < 64 && bank_of(selector, shape) == CN_VECTOR_BANK)
    bits |= bits << 32;
  return remember(selector, CN_LITERAL, shape, 0, (int64_t)bits);
}

cn_virtual cn_literal_lanes(cn_selector *selector, cn_shape shape, const uint64_t *lanes) {
  bool is_splat = true;
  for (int i = 1; i < shape.lanes; i++) is_splat &= lanes[i] == lanes[0];
  if (is_splat) return cn_literal(selector, shape, lanes[0]);
  cn_virtual value = cn_new_value(selector, shape);
  cn_virtual_info *info = cn_info(selector->function, value);
  char *contents = CN_NEW(selector->function->arena, char, info->bytes);
  for (size_t i = 0; i < shape.lanes; i++) {
    uint64_t lane = lanes[i] & cn_low_bits(shape.bits);
    if (info->bank == CN_MASK_BANK)
      contents[i / 8] = (char)(contents[i / 8] | lane << i % 8);
    else
      memcpy(contents + i * info->lane_bytes, &(uint64_t){cn_is_mask(shape) ? -lane : lane},
             info->lane_bytes);
  }
  info->origin = CN_LITERAL;
  info->contents = contents;
  return value;
}

bool cn_is_constant(const cn_selector *selector, cn_shape shape, cn_virtual value, int64_t *out_bits) {
  const cn_virtual_info *info = cn_info(selector->function, value);
  if (info->origin != CN_LITERAL || info->contents) return false;
  *out_bits = shape.bits == 64 ? info->bits : (int32_t)info->bits;
  return shape.bits == 64 || shape.lanes == 1 || (int32_t)(info->bits >> 32) == *out_bits;
}

bool cn_is_constant_operand(const cn_selector *selector, cn_op_id *id, cn_shape shape, cn_virtual value,
                            int64_t *out_bits) {
  if (!cn_is_constant(selector, shape, value, out_bits)) return false;
  if (*id == CN_ARITH_MULI && *out_bits > 0 && !(*out_bits & (*out_bits - 1))) {
    *id = CN_ARITH_SHLI;
    *out_bits = __builtin_ctzll((uint64_t)*out_bits);
  }
  return true;
}

bool cn_is_zero(const cn_selector *selector, cn_virtual value) {
  int64_t bits;
  return cn_is_constant(selector, CN_WORD, value, &bits) && !bits;
}

cn_virtual cn_fixed_value(cn_selector *selector, cn_origin origin, cn_virtual parent, int64_t bits) {
  return remember(selector, origin, CN_WORD, parent, bits);
}

cn_address cn_address_at(const cn_selector *selector, cn_virtual base, int32_t displacement) {
  const cn_virtual_info *info = cn_info(selector->function, base);
  bool is_offset = info->parent && info->origin != CN_FIXED_LOAD;
  if (is_offset && cn_fits_32_bits(info->bits + displacement))
    return (cn_address){.base = info->parent, .displacement = (int32_t)(info->bits + displacement)};
  return (cn_address){.base = base, .displacement = displacement};
}

cn_virtual cn_add_offset(cn_selector *selector, cn_virtual address, int64_t bytes) {
  if (!cn_fits_32_bits(bytes))
    return cn_compute_with(selector, CN_ARITH_ADDI, CN_WORD, address, (uint64_t)bytes);
  cn_address sum = cn_address_at(selector, address, (int32_t)bytes);
  if (!sum.displacement) return sum.base;
  if (cn_info(selector->function, sum.base)->origin != CN_COMPUTED)
    return cn_fixed_value(selector, CN_FIXED_OFFSET, sum.base, sum.displacement);
  cn_virtual value = selector->machine->address_of(selector, sum);
  cn_info(selector->function, value)->parent = sum.base;
  cn_info(selector->function, value)->bits = sum.displacement;
  return value;
}

cn_address cn_workspace_at(cn_selector *selector, int64_t offset, int64_t size) {
  cn_machine_function *function = selector->function;
  function->frame_bytes = (uint32_t)cn_max(function->frame_bytes, CN_FRAME_WORKSPACE + offset + size);
  return (cn_address){.base = CN_STACK_POINTER, .displacement = (int32_t)(CN_FRAME_WORKSPACE + offset)};
}

bool cn_is_invariant(const cn_selector *selector, cn_virtual value) {
  return selector->loop &&
         (value < selector->loop->first_value || cn_info(selector->function, value)->origin != CN_COMPUTED);
}

uint32_t cn_new_label(cn_selector *selector) {
  cn_machine_function *function = selector->function;
  CN_PUSH(function->arena, &function->labels,
          (cn_label){.first_parameter = (cn_virtual)function->values.count});
  return (uint32_t)function->labels.count - 1;
}

cn_virtual cn_add_parameter(cn_selector *selector, uint32_t label, cn_shape shape) {
  selector->function->labels.items[label].parameter_count++;
  return cn_new_value(selector, shape);
}

void cn_place_label(cn_selector *selector, uint32_t label) {
  selector->sum_count = 0;
  cn_append(selector, &(cn_instruction){.opcode = CN_LABEL, .flags = CN_HAS_EFFECT, .link = label});
}

static cn_virtual append_transfer(cn_selector *selector, cn_instruction instruction, cn_transfer transfer) {
  instruction.flags |= CN_HAS_TRANSFER;
  instruction.link = (uint32_t)selector->function->transfers.count;
  CN_PUSH(selector->function->arena, &selector->function->transfers, transfer);
  return cn_append(selector, &instruction);
}

static cn_transfer transfer_to(const cn_selector *selector, uint32_t label, cn_virtual *arguments) {
  return (cn_transfer){arguments, selector->function->labels.items[label].parameter_count, label};
}

void cn_jump(cn_selector *selector, uint32_t label, cn_virtual *arguments) {
  append_transfer(selector, (cn_instruction){.opcode = CN_JUMP, .flags = CN_HAS_EFFECT},
                  transfer_to(selector, label, arguments));
}

void cn_branch(cn_selector *selector, cn_virtual condition, bool expected, uint32_t label,
               cn_virtual *arguments) {
  int code = selector->machine->test(selector, condition, expected);
  append_transfer(
      selector,
      (cn_instruction){.opcode = CN_BRANCH, .flags = CN_HAS_EFFECT | CN_READS_CONDITION, .immediate = code},
      transfer_to(selector, label, arguments));
}

cn_virtual cn_append_fixed(cn_selector *selector, cn_instruction instruction, cn_transfer transfer) {
  cn_arena *arena = selector->function->arena;
  transfer.arguments = cn_arena_copy(arena, transfer.arguments, transfer.count, sizeof(cn_virtual));
  transfer.registers = cn_arena_copy(arena, transfer.registers, transfer.count, 1);
  return append_transfer(selector, instruction, transfer);
}

cn_virtual cn_call_function(cn_selector *selector, cn_virtual function, cn_shape result,
                            const cn_virtual *arguments, uint32_t count) {
  const cn_register_file *file = &selector->machine->registers;
  cn_virtual values[CN_COUNT(file->arguments[0]) + 1];
  uint8_t registers[CN_COUNT(values)], taken[CN_BANK_COUNT] = {0};
  for (uint32_t i = 0; i < count; i++) {
    cn_bank bank = cn_info(selector->function, arguments[i])->bank;
    values[i] = arguments[i];
    registers[i] = file->arguments[bank][taken[bank]++];
  }
  const cn_virtual_info *callee = cn_info(selector->function, function);
  cn_instruction call = {.opcode = CN_CALL, .flags = CN_HAS_EFFECT, .immediate = -1};
  if (callee->origin == CN_FUNCTION_ADDRESS) {
    call.immediate = (int32_t)callee->bits;
  } else {
    values[count] = function;
    registers[count++] = file->call_target;
  }
  if (result.lanes) call.result = cn_new_value(selector, result);
  return cn_append_fixed(selector, call,
                         (cn_transfer){values, count, .registers = registers, .clobbers = ~file->preserved,
                                       .result_register = file->results[bank_of(selector, result)]});
}
