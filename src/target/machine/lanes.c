// Memory accesses and operations across lanes, and the fallbacks that take a vector apart in the workspace.
#include "target/machine/selector.h"

enum { ROW_BYTES = 64 };

cn_virtual cn_to_held(cn_selector *selector, cn_shape shape, cn_virtual value) {
  return cn_is_mask(shape) ? cn_convert(selector, CN_ARITH_EXTUI, cn_held(shape), shape, value) : value;
}

cn_virtual cn_from_held(cn_selector *selector, cn_shape shape, cn_virtual value) {
  if (!cn_is_mask(shape)) return value;
  return cn_compare(selector, CN_ARITH_CMPI_PREDICATE_SGT, cn_held(shape), value,
                    cn_literal(selector, cn_held(shape), 0));
}

// In memory a mask is a byte for each lane.
static cn_shape stored(cn_shape shape) { return cn_is_mask(shape) ? cn_integers(8, shape.lanes) : shape; }

// A type of less than a byte has a byte to itself, whose upper bits a caller may have filled with anything.
static cn_virtual from_stored(cn_selector *selector, cn_shape shape, cn_virtual value) {
  if (cn_is_mask(shape) || shape.bits >= 8) return cn_from_held(selector, shape, value);
  return cn_compute_with(selector, CN_ARITH_ANDI, cn_integers(32, shape.lanes), value,
                         (1U << shape.bits) - 1);
}

cn_virtual cn_load(cn_selector *selector, cn_shape shape, cn_address address) {
  return from_stored(selector, shape, selector->machine->load(selector, stored(shape), address));
}

void cn_store(cn_selector *selector, cn_shape shape, cn_address address, cn_virtual value) {
  selector->machine->store(selector, stored(shape), address, cn_to_held(selector, shape, value));
}

// The workspace as rows that each hold one vector.
static cn_address lane_address(cn_selector *selector, int row, cn_shape shape, int lane) {
  cn_address address = cn_workspace_at(selector, (int64_t)row * ROW_BYTES, ROW_BYTES);
  address.displacement += lane * cn_stored_bytes(shape);
  return address;
}

static void store_row(cn_selector *selector, int row, cn_shape shape, cn_virtual vector) {
  cn_store(selector, shape, lane_address(selector, row, shape, 0), vector);
}

static cn_virtual load_lane(cn_selector *selector, int row, cn_shape shape, int lane) {
  return cn_load(selector, cn_with_lanes(shape, 1), lane_address(selector, row, shape, lane));
}

// Each lane of the result overwrites a row that no operand uses.
cn_virtual cn_perform_by_lanes(cn_selector *selector, const cn_operation *operation) {
  int count = 0;
  for (; count < (int)CN_COUNT(operation->operands) && operation->operands[count]; count++)
    store_row(selector, count, operation->source, operation->operands[count]);
  cn_operation scalar = *operation;
  scalar.shape.lanes = scalar.source.lanes = 1;
  for (int lane = 0; lane < operation->shape.lanes; lane++) {
    for (int i = 0; i < count; i++) scalar.operands[i] = load_lane(selector, i, operation->source, lane);
    cn_virtual result = cn_perform(selector, &scalar);
    cn_store(selector, scalar.shape, lane_address(selector, count, scalar.shape, lane), result);
  }
  return cn_load(selector, operation->shape, lane_address(selector, count, operation->shape, 0));
}

enum { VALUE_ROW, MASK_ROW, OFFSET_ROW };

static cn_address lane_place(cn_selector *selector, const cn_masked_access *access, int lane) {
  cn_address place = access->address;
  if (access->offsets) {
    cn_virtual offset = load_lane(selector, OFFSET_ROW, access->offset_shape, lane);
    place.index =
        cn_convert(selector, CN_ARITH_EXTSI, CN_WORD, cn_with_lanes(access->offset_shape, 1), offset);
    place.scale = (uint8_t)cn_stored_bytes(access->shape);
  } else {
    place.displacement += lane * cn_stored_bytes(access->shape);
  }
  return place;
}

// A lane that is masked off is pointed at its own place in the workspace, so no lane needs a branch.
static void access_lane(cn_selector *selector, const cn_masked_access *access, int lane) {
  cn_shape element = cn_integers(8 * cn_stored_bytes(access->shape), 1);
  cn_address outside = lane_place(selector, access, lane),
             inside = lane_address(selector, VALUE_ROW, element, lane);
  if (access->mask) {
    cn_virtual on = selector->machine->address_of(selector, outside);
    cn_virtual off = selector->machine->address_of(selector, inside);
    cn_virtual is_on = load_lane(selector, MASK_ROW, cn_integers(32, 1), lane);
    outside = (cn_address){.base = cn_select(selector, CN_WORD, is_on, on, off)};
  }
  cn_virtual value = cn_load(selector, element, access->is_store ? inside : outside);
  cn_store(selector, element, access->is_store ? outside : inside, value);
}

static bool is_all_on(const cn_selector *selector, cn_virtual mask) {
  int64_t bits;
  return cn_is_constant(selector, CN_WORD, mask, &bits) && bits;
}

static cn_virtual access_by_lanes(cn_selector *selector, cn_masked_access access) {
  cn_shape mask = cn_integers(1, access.shape.lanes);
  if (access.mask || access.is_store) store_row(selector, VALUE_ROW, access.shape, access.value);
  if (access.mask) store_row(selector, MASK_ROW, cn_held(mask), cn_to_held(selector, mask, access.mask));
  if (access.offsets) store_row(selector, OFFSET_ROW, access.offset_shape, access.offsets);
  for (int lane = 0; lane < access.shape.lanes; lane++) access_lane(selector, &access, lane);
  return access.is_store
             ? 0
             : cn_load(selector, access.shape, lane_address(selector, VALUE_ROW, access.shape, 0));
}

// The `count` lanes of `vector` that start at `first`.
static cn_virtual lanes_from(cn_selector *selector, cn_shape shape, cn_virtual vector, int first, int count) {
  int picks[CN_MAX_LANES];
  for (int i = 0; i < count; i++) picks[i] = first + i;
  return selector->machine->shuffle(selector, cn_with_lanes(cn_held(shape), count), vector, vector, picks);
}

// Loads `count` lanes into `vector`, from lane `first` on. A null vector stands for any.
static cn_virtual load_into(cn_selector *selector, cn_shape shape, cn_virtual vector, int first, int count,
                            cn_address address) {
  cn_shape held = cn_held(shape), piece = cn_with_lanes(shape, count);
  if (shape.bits >= 32) held.kind = piece.kind = CN_FLOAT_LANES; // These go straight to a vector register.
  cn_virtual loaded = selector->machine->load(selector, piece, address);
  if (count == 1) loaded = selector->machine->broadcast(selector, held, loaded);
  int picks[CN_MAX_LANES];
  for (int i = 0; i < shape.lanes; i++)
    picks[i] = i < first || i >= first + count ? i : CN_MAX_LANES + (count == 1 ? i : i - first);
  return vector ? selector->machine->shuffle(selector, held, vector, loaded, picks) : loaded;
}

// In pieces of a power of two of lanes, the largest first.
static cn_virtual access_first_lanes(cn_selector *selector, cn_masked_access access) {
  cn_shape shape = access.shape;
  for (int first = 0, count = shape.lanes; first < access.first_lanes; count /= 2) {
    if (first + count > access.first_lanes) continue;
    if (access.is_store) {
      cn_virtual piece = lanes_from(selector, shape, access.value, first, count);
      if (count == 1) piece = selector->machine->first_lane(selector, cn_held(shape), piece);
      selector->machine->store(selector, cn_with_lanes(shape, count), access.address, piece);
    } else {
      access.value = load_into(selector, shape, access.value, first, count, access.address);
    }
    first += count;
    access.address.displacement += count * cn_stored_bytes(shape);
  }
  return access.value;
}

// Blending the lanes in registers spares a load that would wait for as many stores.
static cn_virtual gather_by_lanes(cn_selector *selector, cn_masked_access access) {
  cn_virtual vector = 0;
  store_row(selector, OFFSET_ROW, access.offset_shape, access.offsets);
  for (int lane = 0; lane < access.shape.lanes; lane++)
    vector = load_into(selector, access.shape, vector, lane, 1, lane_place(selector, &access, lane));
  return vector;
}

static cn_virtual access_without_help(cn_selector *selector, cn_masked_access access) {
  if (access.first_lanes) return access_first_lanes(selector, access);
  bool is_plain_gather = !access.mask && !access.is_store && access.shape.bits >= 32;
  return is_plain_gather ? gather_by_lanes(selector, access) : access_by_lanes(selector, access);
}

cn_virtual cn_access_masked(cn_selector *selector, cn_masked_access access) {
  cn_shape shape = access.shape;
  if (!access.offsets && is_all_on(selector, access.mask)) {
    if (!access.is_store) return cn_load(selector, shape, access.address);
    cn_store(selector, shape, access.address, access.value);
    return 0;
  }
  if (access.offsets) {
    cn_shape held = cn_held(access.offset_shape);
    access.offsets = cn_convert(selector, CN_ARITH_EXTSI, held, access.offset_shape, access.offsets);
    access.offset_shape = held;
    if (access.address.index)
      access.address = (cn_address){.base = selector->machine->address_of(selector, access.address)};
  }
  access.shape = stored(shape);
  access.value = cn_to_held(selector, shape, access.value);
  cn_virtual loaded = 0;
  if (!selector->machine->masked_access(selector, &access, &loaded)) {
    if (is_all_on(selector, access.mask)) access.mask = 0;
    loaded = access_without_help(selector, access);
  }
  return access.is_store ? 0 : from_stored(selector, shape, loaded);
}

cn_virtual cn_broadcast(cn_selector *selector, cn_shape shape, cn_virtual scalar) {
  int64_t bits;
  if (cn_is_constant(selector, cn_with_lanes(shape, 1), scalar, &bits))
    return cn_literal(selector, shape, (uint64_t)bits);
  return cn_from_held(selector, shape, selector->machine->broadcast(selector, cn_held(shape), scalar));
}

cn_virtual cn_extract(cn_selector *selector, cn_shape shape, cn_virtual vector, cn_virtual position) {
  cn_shape word = cn_integers(32, 1), held = cn_held(shape);
  if (cn_is_mask(shape)) {
    cn_virtual bits = selector->machine->mask_bits(selector, shape.lanes, vector);
    return cn_compute_with(selector, CN_ARITH_ANDI, word,
                           cn_compute(selector, CN_ARITH_SHRUI, word, bits, position), 1);
  }
  int64_t lane;
  if (cn_is_constant(selector, CN_WORD, position, &lane))
    return selector->machine->first_lane(
        selector, held, lanes_from(selector, shape, vector, (int)(lane & (shape.lanes - 1)), 1));
  store_row(selector, 0, held, vector);
  cn_address address = lane_address(selector, 0, held, 0);
  address.index = cn_compute_with(selector, CN_ARITH_ANDI, CN_WORD, position, shape.lanes - 1U);
  address.scale = (uint8_t)cn_lane_bytes(shape);
  return cn_load(selector, cn_with_lanes(held, 1), address);
}

// On one bit, every reduction is "all", "any" or the parity.
static cn_virtual reduce_mask(cn_selector *selector, cn_op_id id, int lanes, cn_virtual mask) {
  cn_shape word = cn_integers(32, 1);
  cn_virtual all = cn_literal(selector, word, cn_low_bits(lanes));
  cn_virtual bits =
      cn_compute(selector, CN_ARITH_ANDI, word, selector->machine->mask_bits(selector, lanes, mask), all);
  if (id == CN_ARITH_ADDI || id == CN_ARITH_XORI)
    return cn_compute_with(selector, CN_ARITH_ANDI, word, cn_compute(selector, CN_MATH_CTPOP, word, bits, 0),
                           1);
  if (id == CN_ARITH_ORI || id == CN_ARITH_MAXUI || id == CN_ARITH_MINSI)
    return cn_compare(selector, CN_ARITH_CMPI_PREDICATE_NE, word, bits, cn_literal(selector, word, 0));
  return cn_compare(selector, CN_ARITH_CMPI_PREDICATE_EQ, word, bits, all);
}

// Combines halves until one lane is left. The last step is still done on a vector.
cn_virtual cn_reduce(cn_selector *selector, cn_op_id id, cn_shape shape, cn_virtual vector) {
  if (cn_is_mask(shape)) return reduce_mask(selector, id, shape.lanes, vector);
  for (int half = shape.lanes / 2; half; half /= 2) {
    cn_virtual upper = lanes_from(selector, shape, vector, half, half);
    vector = cn_compute(selector, id, cn_with_lanes(shape, (int)cn_max(half, 2)), vector, upper);
  }
  return selector->machine->first_lane(selector, cn_held(shape), vector);
}
