// Runs a grid: block after block, each warp up to its next barrier. A warp's lanes go in step; when they
// part, those furthest back in the code go first, until they meet again.
#include "ptx.h"
#include "support/integers.h"
#include "support/text.h"
#include <stdlib.h>

// Elements further into an allocation are not watched for races.
enum { WATCHED_ELEMENTS = 1 << 20 };

typedef struct warp {
  ptx_row *rows;
  uint32_t *written; // For each row, the lanes that hold a defined value.
  uint32_t first_thread, alive, waiting, positions[WARP_SIZE], meeting_time;
} warp;

typedef struct machine {
  const ptx_launch *launch;
  region parameters, shared, local;
  unsigned block[3];
  warp warps[MOST_THREADS / WARP_SIZE];
  size_t warp_count;
  uint32_t launch_time, block_time, barrier_time;
  cairn_status *fault;
} machine;

// Advances wherever accesses are put in order: at launches, blocks and barriers.
static uint32_t now;

static void fail(machine *self, const warp *current, uint32_t lane, const ptx_instruction *at,
                 const char *problem) {
  if (self->fault) return;
  self->fault = cn_error(CAIRN_FAILED, "%.*s, block (%u, %u, %u), thread %u: %s at '%.*s'",
                         CN_SHOW(self->launch->kernel->name), self->block[0], self->block[1], self->block[2],
                         current->first_thread + lane, problem, CN_SHOW(at->text));
}

static void need_written(machine *self, const warp *current, const ptx_instruction *at, uint32_t row,
                         uint32_t mask) {
  uint32_t missing = mask & ~current->written[row];
  if (missing) fail(self, current, __builtin_ctz(missing), at, "a use of a register that was never written");
}

static void set_written(warp *current, uint32_t row, uint32_t mask, uint32_t defined) {
  if (row != ROW_NONE) current->written[row] = (current->written[row] & ~mask) | (mask & defined);
}

static uint32_t true_lanes(const ptx_row row, uint32_t mask) {
  uint32_t lanes = 0;
  for (uint32_t lane = 0; lane < WARP_SIZE; lane++) lanes |= (uint32_t)(row[lane] & 1) << lane;
  return lanes & mask;
}

// A result is as undefined as the sources that it depends on.
static void compute(machine *self, warp *current, const ptx_instruction *instruction, uint32_t mask) {
  const uint32_t *rows = instruction->rows, *written = current->written;
  size_t result_count = instruction->has_vector_result ? instruction->row_count - 1 : 1;
  uint32_t defined = mask;
  for (size_t i = result_count; i < instruction->row_count; i++) defined &= written[rows[i]];
  if (instruction->opcode == OP_selp && defined != mask) {
    uint32_t first = true_lanes(current->rows[rows[3]], mask);
    defined = written[rows[3]] & ((first & written[rows[1]]) | (~first & written[rows[2]]));
  }
  if (!ptx_compute(instruction, current->rows, mask))
    fail(self, current, 0, instruction, "the stand-in lacks the instruction");
  for (size_t i = 0; i < result_count; i++) set_written(current, rows[i], mask, defined);
}

static bool is_unordered(const machine *self, const warp *current, uint32_t thread, touch earlier) {
  if (earlier.time < self->block_time) return earlier.time >= self->launch_time;
  bool is_same_warp = earlier.thread / WARP_SIZE == thread / WARP_SIZE;
  return earlier.thread != thread &&
         earlier.time >= (is_same_warp ? current->meeting_time : self->barrier_time);
}

// Names the rule that an access to one element breaks, if any.
static const char *watch(machine *self, const warp *current, uint32_t lane, const ptx_instruction *access,
                         region *space, size_t offset) {
  int scale = __builtin_ctz(access->type.bits / 8);
  size_t count = cn_min((space->size >> scale) + 1, WATCHED_ELEMENTS);
  if (offset >> scale >= count) return NULL;
  if (!space->histories[scale]) space->histories[scale] = calloc(count, sizeof(history));
  history *past = &space->histories[scale][offset >> scale];
  if (space == &self->shared && past->read.time < self->block_time && past->write.time < self->block_time)
    *past = (history){0};
  touch present = {now, current->first_thread + lane, HAS(access, nc)};
  bool is_store = access->opcode == OP_st,
       has_other_reader = is_unordered(self, current, present.thread, past->read);
  if (is_store ? past->read.is_noncoherent && past->read.time >= self->launch_time
               : present.is_noncoherent && past->write.time >= self->launch_time)
    return "a store to memory that the kernel also loads with .nc";
  if (is_unordered(self, current, present.thread, past->write) || (is_store && has_other_reader))
    return "a race with another thread";
  if (is_store)
    past->write = present;
  else if (!has_other_reader)
    past->read = present;
  return NULL;
}

// Finds the memory that holds `size` bytes at `*address`, and makes that an offset in it.
static region *locate(machine *self, const ptx_instruction *access, uint32_t thread, uint64_t *address,
                      size_t size) {
  const ptx_kernel *kernel = self->launch->kernel;
  uint64_t window = HAS(access, shared)   ? SHARED_WINDOW
                    : HAS(access, local)  ? LOCAL_WINDOW
                    : HAS(access, global) ? 0
                                          : *address >> 32 << 32;
  if (HAS(access, param)) return *address + size <= kernel->parameter_bytes ? &self->parameters : NULL;
  if (window == SHARED_WINDOW) {
    *address = (uint32_t)*address;
    size_t end = *address < MOST_STATIC_SHARED_BYTES ? kernel->shared_bytes : self->shared.size;
    return *address + size <= end ? &self->shared : NULL;
  }
  if (window == LOCAL_WINDOW) {
    bool is_inside = (uint32_t)*address + size <= kernel->local_bytes;
    *address = (uint32_t)*address + thread * kernel->local_bytes;
    return is_inside ? &self->local : NULL;
  }
  region *found = memory_find(*address, size);
  if (!found || (found->context && found->context != kernel->module->context)) return NULL;
  *address -= found->address;
  return found;
}

static void move_element(void *to, const void *from, size_t size) {
  if (size == sizeof(uint32_t))
    memcpy(to, from, sizeof(uint32_t));
  else
    memcpy(to, from, size);
}

// A store that changes nothing cannot race.
static const char *access_lane(machine *self, warp *current, const ptx_instruction *access, uint32_t lane) {
  size_t count = access->row_count - 1, size = access->type.bits / 8;
  uint64_t offset = current->rows[access->rows[0]][lane] + (uint64_t)access->offset;
  if (offset & (count * size - 1)) return "a misaligned address";
  region *space = locate(self, access, current->first_thread + lane, &offset, count * size);
  if (!space) return "an address out of bounds";
  bool is_watched = space != &self->local && space != &self->parameters, is_store = access->opcode == OP_st;
  for (size_t i = 0; i < count; i++, offset += size) {
    uint64_t *value = &current->rows[access->rows[1 + i]][lane], stored = 0;
    move_element(&stored, space->bytes + offset, size);
    stored = ptx_extend(stored, access->type);
    if (is_store && stored == ptx_extend(*value, access->type)) continue;
    const char *problem = is_watched ? watch(self, current, lane, access, space, offset) : NULL;
    if (problem) return problem;
    if (is_store)
      move_element(space->bytes + offset, value, size);
    else
      *value = stored;
  }
  return NULL;
}

static void access_memory(machine *self, warp *current, const ptx_instruction *access, uint32_t mask) {
  for (size_t i = 0; i < access->row_count; i++)
    if (!i || access->opcode == OP_st)
      need_written(self, current, access, access->rows[i], mask);
    else
      set_written(current, access->rows[i], mask, mask);
  EACH_LANE(lane, self->fault ? 0 : mask) {
    const char *problem = access_lane(self, current, access, lane);
    if (problem) fail(self, current, lane, access, problem);
  }
}

// The last operand names the lanes that take part. Those that have ended are excused.
static void need_members(machine *self, const warp *current, const ptx_instruction *instruction,
                         uint32_t mask) {
  EACH_LANE(lane, mask) {
    uint32_t members = current->rows[instruction->rows[instruction->row_count - 1]][lane];
    if (!(members >> lane & 1) || members & current->alive & ~mask)
      fail(self, current, lane, instruction, "members of the warp are missing");
  }
}

static void shuffle(warp *current, const ptx_instruction *instruction, uint32_t mask) {
  const uint32_t *rows = instruction->rows;
  ptx_row values;
  memcpy(values, current->rows[rows[1]], sizeof values);
  uint32_t offered = mask & current->written[rows[1]], defined = 0;
  EACH_LANE(lane, mask) {
    int own = (int)lane, step = current->rows[rows[2]][lane] & 31,
        control = (int)current->rows[rows[3]][lane];
    int segment = control >> 8 & 31, first = own & segment, limit = first | (control & 31 & ~segment);
    int source = HAS(instruction, up)     ? own - step
                 : HAS(instruction, down) ? own + step
                 : HAS(instruction, bfly) ? own ^ step
                                          : first | (step & ~segment);
    bool is_valid = HAS(instruction, up) ? source >= limit : source <= limit;
    if (!is_valid) source = own;
    current->rows[rows[0]][lane] = values[source];
    if (instruction->second_result) current->rows[instruction->second_result][lane] = is_valid;
    defined |= (offered >> source & 1) << lane;
  }
  set_written(current, rows[0], mask, defined);
  set_written(current, instruction->second_result, mask, mask);
}

static void vote(warp *current, const ptx_instruction *instruction, uint32_t mask) {
  uint32_t all_ayes = true_lanes(current->rows[instruction->rows[1]], mask);
  EACH_LANE(lane, mask) {
    uint32_t members = current->rows[instruction->rows[2]][lane] & mask, ayes = all_ayes & members;
    current->rows[instruction->rows[0]][lane] = HAS(instruction, ballot) ? ayes
                                                : HAS(instruction, any)
                                                    ? ayes != 0
                                                    : ayes == members || (HAS(instruction, uni) && !ayes);
  }
  set_written(current, instruction->rows[0], mask, mask);
}

// bar.sync is aligned: all threads of a block that have not ended must come to the same one.
static void meet(machine *self, warp *current, const ptx_instruction *barrier, uint32_t mask) {
  if (!HAS(barrier, warp)) {
    current->waiting |= mask;
    return;
  }
  need_members(self, current, barrier, mask);
  current->meeting_time = ++now;
}

static void execute(machine *self, warp *current, const ptx_instruction *instruction, uint32_t mask) {
  switch (instruction->opcode) {
  case OP_ld:
  case OP_st: access_memory(self, current, instruction, mask); break;
  case OP_shfl:
  case OP_vote:
    need_members(self, current, instruction, mask);
    (instruction->opcode == OP_shfl ? shuffle : vote)(current, instruction, mask);
    break;
  case OP_bar: meet(self, current, instruction, mask); break;
  case OP_trap: fail(self, current, __builtin_ctz(mask), instruction, "a trap"); break;
  case OP_ret:
  case OP_exit: current->alive &= ~mask; break;
  case OP_bra: break;
  default: compute(self, current, instruction, mask);
  }
}

// Runs lanes that stand at `position` until they branch, stop, or reach other lanes at `limit`.
static void run_lanes(machine *self, warp *current, uint32_t group, uint32_t position, uint32_t limit) {
  const ptx_instruction *instruction;
  uint32_t mask;
  do {
    instruction = &self->launch->kernel->instructions.items[position++];
    mask = group;
    if (instruction->guard) {
      need_written(self, current, instruction, instruction->guard, group);
      mask =
          true_lanes(current->rows[instruction->guard], group) ^ (instruction->is_guard_negated ? group : 0);
    }
    if (mask) execute(self, current, instruction, mask);
  } while ((!mask || instruction->opcode < OP_bra) && position < limit && !self->fault);
  EACH_LANE(lane, group)
  current->positions[lane] =
      instruction->opcode == OP_bra && mask >> lane & 1 ? instruction->offset : position;
}

static void run_warp(machine *self, warp *current) {
  for (uint32_t ready; !self->fault && (ready = current->alive & ~current->waiting);) {
    uint32_t first = UINT32_MAX, second = UINT32_MAX, group = 0;
    EACH_LANE(lane, ready) first = cn_min(first, current->positions[lane]);
    EACH_LANE(lane, ready) {
      if (current->positions[lane] == first)
        group |= 1U << lane;
      else
        second = cn_min(second, current->positions[lane]);
    }
    run_lanes(self, current, group, first, second);
  }
}

// False once every thread has ended.
static bool pass_barrier(machine *self) {
  uint32_t position = 0;
  self->barrier_time = ++now;
  for (warp *current = self->warps; current < self->warps + self->warp_count; current++) {
    EACH_LANE(lane, current->waiting) {
      if (position && current->positions[lane] != position)
        fail(self, current, lane, &self->launch->kernel->instructions.items[position - 1],
             "a wait at another barrier than others");
      position = current->positions[lane];
    }
    current->waiting = 0;
    current->meeting_time = now;
  }
  return position && !self->fault;
}

static void fill_row(warp *current, uint32_t row, uint64_t bits) {
  for (size_t lane = 0; lane < WARP_SIZE; lane++) current->rows[row][lane] = bits;
  current->written[row] = UINT32_MAX;
}

static void start_warp(const machine *self, warp *current) {
  const ptx_launch *launch = self->launch;
  const ptx_kernel *kernel = launch->kernel;
  const unsigned *size = launch->block;
  current->alive = cn_low_bits(cn_min(size[0] * size[1] * size[2] - current->first_thread, WARP_SIZE));
  current->meeting_time = now;
  memset(current->positions, 0, sizeof current->positions);
  memset(current->written, 0, kernel->row_count * sizeof *current->written);
  memset(current->written, 0xFF, SPECIAL_ROWS * sizeof *current->written);
  for (size_t i = 0; i < kernel->constants.count; i++)
    fill_row(current, kernel->constants.items[i].row, kernel->constants.items[i].bits);
  for (uint32_t axis = 0, step = 1; axis < 3; step *= size[axis++]) {
    fill_row(current, ROW_NTID + axis, size[axis]);
    fill_row(current, ROW_CTAID + axis, self->block[axis]);
    fill_row(current, ROW_NCTAID + axis, launch->grid[axis]);
    EACH_LANE(lane, current->alive)
    current->rows[ROW_TID + axis][lane] = (current->first_thread + lane) / step % size[axis];
  }
  EACH_LANE(lane, current->alive) current->rows[ROW_LANEID][lane] = lane;
}

static void run_block(machine *self) {
  self->block_time = self->barrier_time = ++now;
  memset(self->shared.bytes, 0xFF, self->launch->kernel->shared_bytes);
  memset(self->local.bytes, 0xFF, self->local.size);
  for (size_t i = 0; i < self->warp_count; i++) {
    start_warp(self, &self->warps[i]);
    run_warp(self, &self->warps[i]);
  }
  while (pass_barrier(self))
    for (size_t i = 0; i < self->warp_count; i++) run_warp(self, &self->warps[i]);
}

// Without barriers each warp ends before the next starts, so they can all use the same rows.
cairn_status *ptx_run(const ptx_launch *launch) {
  const ptx_kernel *kernel = launch->kernel;
  size_t threads = launch->block[0] * launch->block[1] * launch->block[2];
  machine self = {launch,
                  {.bytes = launch->parameters},
                  .warp_count = cn_divide_up(threads, WARP_SIZE),
                  .launch_time = ++now};
  self.shared.size =
      launch->dynamic_bytes ? MOST_STATIC_SHARED_BYTES + launch->dynamic_bytes : kernel->shared_bytes;
  self.shared.bytes = calloc(self.shared.size + 1, 1);
  self.local.size = threads * kernel->local_bytes;
  self.local.bytes = calloc(self.local.size + 1, 1);
  size_t step = kernel->has_barrier ? kernel->row_count : 0,
         row_count = kernel->row_count + step * (self.warp_count - 1);
  ptx_row *rows = calloc(row_count, sizeof *rows);
  uint32_t *written = calloc(row_count, sizeof *written);
  for (size_t i = 0; i < self.warp_count; i++)
    self.warps[i] = (warp){rows + i * step, written + i * step, i * WARP_SIZE};

  for (self.block[2] = 0; self.block[2] < launch->grid[2]; self.block[2]++)
    for (self.block[1] = 0; self.block[1] < launch->grid[1]; self.block[1]++)
      for (self.block[0] = 0; self.block[0] < launch->grid[0] && !self.fault; self.block[0]++)
        run_block(&self);
  memory_free_histories(&self.shared);
  free(self.shared.bytes);
  free(self.local.bytes);
  free(rows);
  free(written);
  return self.fault;
}
