// Selects loads and stores. None of them touches a byte outside its lanes.
#include "target/arm64/arm64.h"

bool cn_arm64_find_addressing(int size, int64_t offset, cn_arm64_addressing *out_addressing) {
  *out_addressing = cn_arm64_fits(CN_ARM64_LDR, size, offset) ? CN_ARM64_SCALED : CN_ARM64_UNSCALED;
  return *out_addressing == CN_ARM64_SCALED || cn_arm64_fits(CN_ARM64_LDUR, size, offset);
}

static bool reaches(int size, int64_t offset) {
  cn_arm64_addressing addressing;
  return cn_arm64_find_addressing(size, offset, &addressing);
}

// An access takes an index or a small displacement, but not both. Whatever else the address has is added up
// first, and the accesses of an unrolled body share those sums.
static cn_address reduce_address(cn_selector *selector, cn_address address, int size) {
  if (address.index ? !address.displacement && address.scale == size : reaches(size, address.displacement))
    return address;
  size_t capacity = CN_COUNT(selector->sums);
  for (size_t i = 0; i < selector->sum_count && i < capacity; i++) {
    cn_address known = selector->sums[i].address;
    int64_t rest = (int64_t)address.displacement - known.displacement;
    if (known.base == address.base && known.index == address.index && known.scale == address.scale &&
        reaches(size, rest))
      return (cn_address){selector->sums[i].value, .displacement = (int32_t)rest};
  }
  int32_t rest = reaches(size, address.displacement) ? address.displacement : 0;
  address.displacement -= rest;
  cn_virtual base =
      address.displacement ? cn_add_offset(selector, address.base, address.displacement) : address.base;
  cn_virtual sum = cn_arm64_address_of(selector, (cn_address){base, address.index, address.scale});
  selector->sums[selector->sum_count++ % capacity] = (cn_hoisted_address){address, sum};
  return (cn_address){sum, .displacement = rest};
}

static cn_instruction make_access(cn_selector *selector, cn_arm64_opcode opcode, int size,
                                  cn_address address) {
  address = reduce_address(selector, address, size);
  cn_arm64_addressing addressing = CN_ARM64_INDEXED;
  if (!address.index) cn_arm64_find_addressing(size, address.displacement, &addressing);
  cn_instruction instruction = cn_arm64_make(opcode + addressing, size, 0, 0);
  instruction.operands[CN_BASE] = address.base;
  instruction.operands[CN_INDEX] = address.index;
  instruction.immediate = address.displacement;
  return instruction;
}

void cn_arm64_prefetch(cn_selector *selector, cn_address address, int locality) {
  // To stream through the first level, and to keep in the third, the second and the first.
  static const int32_t hints[] = {1, 4, 2, 0};
  cn_instruction instruction = make_access(selector, CN_ARM64_PRFM, 8, address);
  instruction.displacement = hints[locality];
  instruction.flags = CN_HAS_EFFECT;
  cn_append(selector, &instruction);
}

static bool is_general(cn_shape shape) { return shape.lanes == 1 && shape.kind != CN_FLOAT_LANES; }

cn_virtual cn_arm64_load(cn_selector *selector, cn_shape shape, cn_address address) {
  cn_arm64_opcode opcode = is_general(shape) ? CN_ARM64_LDR : CN_ARM64_VLDR;
  cn_virtual value = cn_arm64_append(
      selector, make_access(selector, opcode, shape.lanes * cn_stored_bytes(shape), address), shape);
  for (int size = cn_stored_bytes(shape); shape.lanes > 1 && size < 4; size *= 2)
    value = cn_arm64_resize(selector, CN_ARM64_VUXTL, 2 * size, value);
  return value;
}

void cn_arm64_store(cn_selector *selector, cn_shape shape, cn_address address, cn_virtual value) {
  for (int size = 4; shape.lanes > 1 && size > cn_stored_bytes(shape); size /= 2) {
    cn_virtual packed = cn_arm64_operand_of(selector, value, CN_ARM64_VUXTL, size);
    value = packed ? packed : cn_arm64_resize(selector, CN_ARM64_VXTN, size, value);
  }
  cn_arm64_opcode opcode = is_general(shape) ? CN_ARM64_STR : CN_ARM64_VSTR;
  cn_instruction instruction = make_access(selector, opcode, shape.lanes * cn_stored_bytes(shape), address);
  instruction.operands[CN_INITIAL] = value;
  instruction.flags = CN_HAS_EFFECT;
  cn_append(selector, &instruction);
}

static bool is_literal_lane_on(const cn_virtual_info *mask, int lane) {
  return mask->contents ? ((const char *)mask->contents)[lane * mask->lane_bytes] : mask->bits;
}

// A lane that is masked off is pointed at the workspace, so no lane needs a branch.
static cn_address lane_address(cn_selector *selector, const cn_masked_access *access, int lane, bool is_on) {
  cn_address address = access->address;
  if (access->offsets) {
    cn_virtual offset = cn_arm64_extract(selector, access->offset_shape, access->offsets, lane);
    address.index =
        cn_convert(selector, CN_ARITH_EXTSI, CN_WORD, cn_with_lanes(access->offset_shape, 1), offset);
    address.scale = (uint8_t)cn_stored_bytes(access->shape);
  } else {
    address.displacement += lane * cn_stored_bytes(access->shape);
  }
  if (is_on) return address;
  cn_virtual on = cn_arm64_address_of(selector, reduce_address(selector, address, 1));
  cn_virtual off = cn_add_offset(selector, CN_STACK_POINTER, cn_workspace_at(selector, 0, 8).displacement);
  cn_shape lanes =
      cn_integers(8 * cn_info(selector->function, access->mask)->lane_bytes, access->shape.lanes);
  return (cn_address){
      cn_select(selector, CN_WORD, cn_arm64_extract(selector, lanes, access->mask, lane), on, off)};
}

// The first one or two lanes of a loop's tail are one access, and as a load it clears the others. Returns how
// many lanes that took care of.
static int access_front(cn_selector *selector, const cn_masked_access *access, const cn_virtual_info *mask,
                        cn_virtual *loaded) {
  if (access->offsets || access->shape.bits < 32 || !is_literal_lane_on(mask, 0) ||
      !(access->is_store || cn_is_zero(selector, access->value)))
    return 0;
  int lanes = is_literal_lane_on(mask, 1) ? 2 : 1;
  cn_shape front = {CN_FLOAT_LANES, access->shape.bits, (uint8_t)lanes};
  if (access->is_store)
    cn_arm64_store(selector, front, access->address, access->value);
  else
    *loaded = cn_arm64_load(selector, front, access->address);
  return lanes;
}

// NEON has no masked access and no gather, so each lane moves alone. Whole lanes stay in vector registers.
bool cn_arm64_masked_access(cn_selector *selector, const cn_masked_access *access, cn_virtual *out_loaded) {
  cn_virtual_info mask = *cn_info(selector->function, access->mask);
  bool is_known = mask.origin == CN_LITERAL;
  cn_shape shape = access->shape;
  if (shape.bits >= 32) shape.kind = CN_FLOAT_LANES;
  cn_shape element = cn_with_lanes(shape, 1), held = cn_held(shape);
  cn_virtual loaded = access->value;
  for (int lane = is_known ? access_front(selector, access, &mask, &loaded) : 0; lane < shape.lanes; lane++) {
    if (is_known && !is_literal_lane_on(&mask, lane)) continue;
    cn_address address = lane_address(selector, access, lane, is_known);
    if (access->is_store)
      cn_arm64_store(selector, element, address, cn_arm64_extract(selector, held, access->value, lane));
    else
      loaded = cn_arm64_insert(selector, held, loaded, lane, cn_arm64_load(selector, element, address));
  }
  *out_loaded =
      is_known || access->is_store ? loaded : cn_select(selector, shape, access->mask, loaded, access->value);
  return true;
}
