// Selects what moves data between lanes. A shuffle is seen in 32-bit units, grouped in blocks of four.
#include "target/x86/x86.h"

enum { BLOCK = 4, SECOND_SOURCE = CN_MAX_LANES, ANY = -1 };

cn_virtual cn_x86_broadcast(cn_selector *selector, cn_shape shape, cn_virtual scalar) {
  if (shape.kind != CN_FLOAT_LANES) {
    if (cn_has_avx512(selector) && !cn_x86_movable_load(selector, scalar))
      return cn_x86_apply(selector, CN_X86_VSPLAT_IN, shape, 0, scalar);
    scalar = cn_x86_apply(selector, CN_X86_VMOV_IN, cn_with_lanes(shape, 2), 0, scalar);
  }
  return cn_x86_apply(selector, CN_X86_VSPLAT, shape, 0, scalar);
}

cn_virtual cn_x86_first_lane(cn_selector *selector, cn_shape shape, cn_virtual vector) {
  if (shape.kind == CN_FLOAT_LANES) return vector;
  return cn_x86_apply(selector, CN_X86_VMOV_OUT, cn_with_lanes(shape, 1), vector, 0);
}

typedef struct shuffle {
  cn_selector *selector;
  cn_virtual sources[2];
  int count; // Units in the result, at least a block.
  int width; // Units that the instruction needs, to reach every source too.
  int units[CN_MAX_LANES];
} shuffle;

static cn_virtual select_shuffle(shuffle self);

static cn_virtual apply(const shuffle *self, cn_x86_opcode opcode, cn_virtual first, cn_virtual second,
                        int immediate) {
  cn_instruction instruction = cn_x86_make(opcode, cn_integers(32, self->width), first, second);
  instruction.immediate = immediate;
  if (opcode == CN_X86_VPERMT2PS) instruction.operands[CN_INITIAL] = self->sources[0];
  return cn_x86_append(self->selector, &instruction, cn_integers(32, self->count));
}

// Settles `*choice` on `value`, unless it is settled on another.
static bool agree(int *choice, int value) {
  if (*choice == ANY) *choice = value;
  return *choice == value;
}

static bool is_identity(const shuffle *self) {
  for (int i = 0; i < self->count; i++)
    if (self->units[i] != ANY && self->units[i] != i) return false;
  return true;
}

// If all units come from one upper part of a source, as large as the result, extracts that part first.
static cn_virtual extract_part(shuffle self) {
  int part = ANY;
  for (int i = 0; i < self.count; i++)
    if (self.units[i] != ANY && !agree(&part, self.units[i] / self.count)) return 0;
  if (part <= 0) return 0;
  self.sources[0] = self.sources[1] =
      apply(&self, self.count == BLOCK ? CN_X86_VEXTRACT128 : CN_X86_VEXTRACT256, self.sources[0], 0, part);
  for (int i = 0; i < self.count; i++)
    if (self.units[i] != ANY) self.units[i] %= self.count;
  return select_shuffle(self);
}

// Two bits for each of four picks.
static int selector_byte(const int *picks) {
  int byte = 0;
  for (int i = 0; i < BLOCK; i++) byte |= (picks[i] & 3) << 2 * i;
  return byte;
}

// Whether the four picks can take from source `low` where `is_high` has no bit, and from `high` elsewhere.
static bool split_sources(const int *picks, unsigned is_high, int *low, int *high) {
  *low = *high = ANY;
  for (int i = 0; i < BLOCK; i++)
    if (picks[i] != ANY && !agree(is_high >> i & 1 ? high : low, picks[i] / SECOND_SOURCE)) return false;
  *low = *low == 1;
  *high = *high == 1;
  return true;
}

static bool interleaves(const int *picks, int start) {
  for (int i = 0; i < BLOCK; i++)
    if (picks[i] != ANY && picks[i] % SECOND_SOURCE != start + i / 2) return false;
  return true;
}

// Every block takes from its own place in the sources, in the same way.
static cn_virtual shuffle_within_blocks(const shuffle *self) {
  int picks[BLOCK] = {ANY, ANY, ANY, ANY}, low, high;
  for (int i = 0; i < self->count; i++) {
    int unit = self->units[i];
    if (unit == ANY) continue;
    if (unit % SECOND_SOURCE / BLOCK != i / BLOCK || !agree(&picks[i % BLOCK], unit - i / BLOCK * BLOCK))
      return 0;
  }
  if (self->sources[0] == self->sources[1])
    return apply(self, CN_X86_VPERMILPS, 0, self->sources[0], selector_byte(picks));
  if (split_sources(picks, 0xC, &low, &high))
    return apply(self, CN_X86_VSHUFPS, self->sources[low], self->sources[high], selector_byte(picks));
  bool is_low = interleaves(picks, 0);
  if (!split_sources(picks, 0xA, &low, &high) || (!is_low && !interleaves(picks, 2))) return 0;
  return apply(self, is_low ? CN_X86_VUNPCKLPS : CN_X86_VUNPCKHPS, self->sources[low], self->sources[high],
               0);
}

static cn_virtual shuffle_whole_blocks(const shuffle *self) {
  int picks[BLOCK] = {ANY, ANY, ANY, ANY}, low, high;
  for (int i = 0; i < self->count; i++) {
    int unit = self->units[i], block = unit / SECOND_SOURCE * SECOND_SOURCE + unit % SECOND_SOURCE / BLOCK;
    if (unit != ANY && (unit % BLOCK != i % BLOCK || !agree(&picks[i / BLOCK], block))) return 0;
  }
  if (self->width == BLOCK || !split_sources(picks, self->width == 2 * BLOCK ? 0x2 : 0xC, &low, &high))
    return 0;
  cn_virtual first = self->sources[low], second = self->sources[high];
  if (self->width > 2 * BLOCK) return apply(self, CN_X86_VSHUFF32X4, first, second, selector_byte(picks));
  if (cn_has_avx512(self->selector))
    return apply(self, CN_X86_VSHUFF32X4, first, second, (picks[0] & 1) | (picks[1] & 1) << 1);
  return apply(self, CN_X86_VPERM2F128, first, second, (picks[0] & 1) | (2 + (picks[1] & 1)) << 4);
}

static cn_virtual permute(const shuffle *self) {
  uint64_t indices[CN_MAX_LANES] = {0};
  for (int i = 0; i < self->count; i++)
    if (self->units[i] != ANY)
      indices[i] = (uint64_t)(self->units[i] % SECOND_SOURCE) +
                   (self->units[i] < SECOND_SOURCE ? 0 : (uint64_t)self->width);
  cn_virtual table = cn_literal_lanes(self->selector, cn_integers(32, self->width), indices);
  return apply(self, self->sources[0] == self->sources[1] ? CN_X86_VPERMPS : CN_X86_VPERMT2PS, table,
               self->sources[1], 0);
}

// If the sources give units from different places, one permutation of their blend is enough.
static cn_virtual blend_then_permute(shuffle self) {
  unsigned used[2] = {0, 0};
  for (int i = 0; i < self.count; i++)
    if (self.units[i] != ANY) used[self.units[i] / SECOND_SOURCE] |= 1U << self.units[i] % SECOND_SOURCE;
  if (used[0] & used[1] || self.width != self.count) return 0;
  self.sources[0] = self.sources[1] =
      apply(&self, CN_X86_VBLENDPS, self.sources[0], self.sources[1], (int)used[1]);
  return select_shuffle(self);
}

// Shuffles each source alone, and blends the two.
static cn_virtual blend(shuffle self) {
  shuffle first = self, second = self;
  int from_second = 0;
  for (int i = 0; i < self.count; i++) {
    bool is_second = self.units[i] >= SECOND_SOURCE;
    (is_second ? &first : &second)->units[i] = ANY;
    from_second |= is_second << i;
  }
  cn_virtual from_first = select_shuffle(first);
  self.width = self.count;
  return apply(&self, CN_X86_VBLENDPS, from_first, select_shuffle(second), from_second);
}

// A shuffle that needs one source has it as both, and picks from the first.
static void normalize(shuffle *self) {
  bool is_used[2] = {false, false};
  self->width = self->count;
  for (int i = 0; i < self->count; i++) {
    if (self->units[i] == ANY) continue;
    is_used[self->units[i] / SECOND_SOURCE] = true;
    while (self->width <= self->units[i] % SECOND_SOURCE) self->width *= 2;
  }
  if (is_used[0] && is_used[1] && self->sources[0] != self->sources[1]) return;
  self->sources[0] = self->sources[1] = self->sources[is_used[1]];
  for (int i = 0; i < self->count; i++) self->units[i] %= SECOND_SOURCE;
}

static cn_virtual select_shuffle(shuffle self) {
  normalize(&self);
  if (is_identity(&self)) return self.sources[0];
  cn_virtual result = extract_part(self);
  if (!result) result = shuffle_within_blocks(&self);
  if (!result) result = shuffle_whole_blocks(&self);
  if (!result && (cn_has_avx512(self.selector) || self.sources[0] == self.sources[1]))
    result = permute(&self);
  if (!result) result = blend_then_permute(self);
  return result ? result : blend(self);
}

cn_virtual cn_x86_shuffle(cn_selector *selector, cn_shape shape, cn_virtual first, cn_virtual second,
                          const int *picks) {
  int per_lane = cn_lane_bytes(shape) / 4;
  shuffle self = {selector, {first, second}, cn_vector_bytes(shape) / 4};
  for (int i = 0; i < self.count; i++) {
    int pick = i / per_lane < shape.lanes ? picks[i / per_lane] : ANY;
    int source = pick / SECOND_SOURCE * SECOND_SOURCE;
    self.units[i] = pick == ANY ? ANY : source + (pick - source) * per_lane + i % per_lane;
  }
  return select_shuffle(self);
}
