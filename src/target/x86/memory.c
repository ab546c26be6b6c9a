// Selects loads and stores. None of them touches a byte outside its lanes.
#include "target/x86/x86.h"

static const cn_shape no_result = {0};

static cn_instruction make_access(cn_x86_opcode opcode, cn_shape shape, cn_address address,
                                  cn_virtual stored) {
  cn_instruction instruction = cn_x86_make(opcode, shape, stored, 0);
  cn_x86_set_address(&instruction, address);
  if (stored) instruction.flags = CN_HAS_EFFECT;
  return instruction;
}

static cn_virtual load_with(cn_selector *selector, cn_x86_opcode opcode, cn_shape shape, cn_address address) {
  cn_instruction instruction = make_access(opcode, shape, address, 0);
  return cn_x86_append(selector, &instruction, shape);
}

cn_virtual cn_x86_address_of(cn_selector *selector, cn_address address) {
  return load_with(selector, CN_X86_LEA, CN_WORD, address);
}

void cn_x86_prefetch(cn_selector *selector, cn_address address, int locality) {
  static const cn_x86_opcode opcodes[] = {CN_X86_PREFETCHNTA, CN_X86_PREFETCHT2, CN_X86_PREFETCHT1,
                                          CN_X86_PREFETCHT0};
  cn_instruction instruction = make_access(opcodes[locality], CN_WORD, address, 0);
  instruction.flags = CN_HAS_EFFECT;
  size_t barrier = selector->barrier;
  cn_x86_append(selector, &instruction, no_result);
  selector->barrier = barrier; // Loads may still move past it.
}

// Floats that fill the same bytes of memory as `shape`, which must be four or more.
static cn_shape as_floats(cn_shape shape) {
  int bytes = shape.lanes * cn_stored_bytes(shape);
  return bytes == 8 ? (cn_shape){CN_FLOAT_LANES, 64, 1}
                    : (cn_shape){CN_FLOAT_LANES, 32, (uint8_t)(bytes / 4)};
}

cn_virtual cn_x86_known_packed(const cn_selector *selector, cn_shape shape, cn_virtual value) {
  cn_virtual packed = cn_info(selector->function, value)->packed;
  return cn_info(selector->function, packed)->lane_bytes == cn_stored_bytes(shape) ? packed : 0;
}

cn_virtual cn_x86_unpack(cn_selector *selector, cn_shape shape, cn_virtual packed) {
  cn_virtual value =
      cn_x86_apply(selector, shape.bits > 8 ? CN_X86_VPMOVZXWD : CN_X86_VPMOVZXBD, cn_held(shape), 0, packed);
  cn_info(selector->function, packed)->lane_bytes = (uint8_t)cn_stored_bytes(shape);
  cn_info(selector->function, value)->packed = packed;
  return value;
}

// AVX2 can only saturate, which changes no lane that was extended with zeros.
cn_virtual cn_x86_pack(cn_selector *selector, cn_shape shape, cn_virtual value) {
  cn_virtual packed = cn_x86_known_packed(selector, shape, value);
  if (packed) return packed;
  if (cn_has_avx512(selector))
    return cn_x86_apply(selector, shape.bits > 8 ? CN_X86_VPMOVDW : CN_X86_VPMOVDB, cn_held(shape), value, 0);
  static const int upper_lanes[] = {4, 5, 6, 7};
  cn_shape half = cn_integers(32, 4);
  cn_virtual upper = shape.lanes > 4 ? cn_x86_shuffle(selector, half, value, value, upper_lanes) : value;
  packed = cn_x86_apply(selector, CN_X86_VPACKUSDW, half, value, upper);
  return shape.bits > 8 ? packed : cn_x86_apply(selector, CN_X86_VPACKUSWB, half, packed, packed);
}

cn_virtual cn_x86_load(cn_selector *selector, cn_shape shape, cn_address address) {
  int bytes = shape.lanes * cn_stored_bytes(shape);
  if (shape.lanes == 1 && shape.kind != CN_FLOAT_LANES) {
    cn_x86_opcode narrow = bytes == 1 ? CN_X86_MOVZX8 : CN_X86_MOVZX16;
    return load_with(selector, bytes < 4 ? narrow : CN_X86_MOV, shape, address);
  }
  cn_virtual value;
  if (bytes == 2) {
    value = cn_x86_load(selector, cn_integers(16, 1), address);
    value = cn_x86_apply(selector, CN_X86_VMOV_IN, cn_integers(32, 4), 0, value);
  } else {
    value = load_with(selector, CN_X86_VLOAD, as_floats(shape), address);
  }
  return shape.bits < 32 ? cn_x86_unpack(selector, shape, value) : value;
}

void cn_x86_store(cn_selector *selector, cn_shape shape, cn_address address, cn_virtual value) {
  int bytes = shape.lanes * cn_stored_bytes(shape);
  bool is_general = shape.lanes == 1 && shape.kind != CN_FLOAT_LANES;
  if (shape.lanes > 1 && shape.bits < 32) value = cn_x86_pack(selector, shape, value);
  if (!is_general && bytes == 2) value = cn_x86_first_lane(selector, cn_integers(32, 1), value);
  cn_instruction instruction;
  if (bytes < 4)
    instruction = make_access(bytes == 1 ? CN_X86_STORE8 : CN_X86_STORE16, shape, address, value);
  else
    instruction = make_access(is_general ? CN_X86_STORE : CN_X86_VSTORE,
                              is_general ? shape : as_floats(shape), address, value);
  cn_x86_append(selector, &instruction, no_result);
}

// The access's mask for an instruction that has `instruction_lanes`, with those past the access's own off.
static cn_virtual exact_mask(cn_selector *selector, const cn_masked_access *access, int instruction_lanes) {
  cn_virtual mask = cn_mask_for(selector, access->shape, access->mask);
  if (instruction_lanes == access->shape.lanes) return mask;
  cn_shape shape = cn_integers(1, instruction_lanes);
  uint64_t lanes[CN_MAX_LANES];
  for (int i = 0; i < CN_MAX_LANES; i++) lanes[i] = i < access->shape.lanes;
  return cn_compute(selector, CN_ARITH_ANDI, shape, mask, cn_literal_lanes(selector, shape, lanes));
}

// These instructions clear their mask as they go, so they are given a copy.
static cn_virtual access_scattered(cn_selector *selector, const cn_masked_access *access) {
  static const cn_x86_opcode opcodes[2][2] = {{CN_X86_VGATHERD, CN_X86_VGATHERQ},
                                              {CN_X86_VSCATTERD, CN_X86_VSCATTERQ}};
  cn_shape shape = access->shape;
  cn_address address = {access->address.base, access->offsets, (uint8_t)cn_lane_bytes(shape),
                        access->address.displacement};
  cn_instruction instruction = make_access(opcodes[access->is_store][access->offset_shape.bits == 64], shape,
                                           address, access->is_store ? access->value : 0);
  instruction.size = (uint8_t)cn_max(instruction.size, cn_vector_bytes(access->offset_shape));
  int lanes = instruction.size / (int)cn_max(cn_lane_bytes(shape), cn_lane_bytes(access->offset_shape));
  cn_shape mask = cn_has_avx512(selector) ? cn_integers(1, lanes) : shape;
  instruction.operands[CN_MASK] = cn_copy(selector, mask, exact_mask(selector, access, lanes));
  if (!access->is_store) instruction.operands[CN_INITIAL] = cn_copy(selector, shape, access->value);
  return cn_x86_append(selector, &instruction, access->is_store ? no_result : shape);
}

static cn_x86_opcode masked_opcode(const cn_selector *selector, const cn_masked_access *access) {
  if (!cn_has_avx512(selector)) return access->is_store ? CN_X86_VMASKSTORE : CN_X86_VMASKLOAD;
  if (access->shape.bits <= 8) return access->is_store ? CN_X86_VSTORE8 : CN_X86_VLOAD8;
  if (access->shape.bits <= 16) return access->is_store ? CN_X86_VSTORE16 : CN_X86_VLOAD16;
  return access->is_store ? CN_X86_VSTORE : CN_X86_VLOAD;
}

static cn_virtual access_contiguous(cn_selector *selector, const cn_masked_access *access) {
  cn_shape shape = access->shape;
  bool is_narrow = shape.bits < 32;
  cn_virtual stored = 0;
  if (access->is_store) stored = is_narrow ? cn_x86_pack(selector, shape, access->value) : access->value;
  cn_instruction instruction = make_access(masked_opcode(selector, access), shape, access->address, stored);
  instruction.size = (uint8_t)cn_max(16, (int64_t)shape.lanes * cn_stored_bytes(shape));
  instruction.operands[CN_MASK] = exact_mask(selector, access, instruction.size / cn_stored_bytes(shape));
  if (access->is_store) return cn_x86_append(selector, &instruction, no_result);

  bool is_complete = cn_is_zero(selector, access->value);
  if (cn_has_avx512(selector) && !is_complete && !is_narrow) {
    instruction.operands[CN_INITIAL] = access->value;
    is_complete = true;
  } else if (cn_has_avx512(selector)) {
    instruction.variant = CN_X86_ZEROING;
  }
  cn_virtual loaded = cn_x86_append(selector, &instruction, cn_held(shape));
  if (is_narrow) loaded = cn_x86_unpack(selector, shape, loaded);
  return is_complete ? loaded : cn_select(selector, shape, access->mask, loaded, access->value);
}

bool cn_x86_masked_access(cn_selector *selector, const cn_masked_access *access, cn_virtual *out_loaded) {
  bool is_narrow = access->shape.bits < 32;
  if (access->offsets && (is_narrow || (access->is_store && !cn_has_avx512(selector)))) return false;
  // AVX2's masked stores and gathers are microcoded on many CPUs, and then slower than plain accesses.
  int64_t all_lanes;
  bool is_plain = access->offsets ? cn_is_constant(selector, CN_WORD, access->mask, &all_lanes) && all_lanes
                                  : access->is_store && access->first_lanes;
  if ((is_narrow || is_plain) && !cn_has_avx512(selector)) return false;
  *out_loaded = access->offsets ? access_scattered(selector, access) : access_contiguous(selector, access);
  return true;
}
