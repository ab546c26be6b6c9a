// Emission: writes an allocated function as bytes. The walk over instructions, moves and jumps is the same
// for every target, and asks a cn_encoder for the bytes of each step.
#ifndef CN_EMITTER_H
#define CN_EMITTER_H
#include "target/machine/code.h"
#include "target/machine/program.h"

// Stands in for a condition. On every target, the lowest bit of a real one negates it.
enum { CN_ALWAYS = -1 };

// A jump whose distance is filled in last.
typedef struct cn_jump_site {
  uint32_t site, label;
} cn_jump_site;

typedef struct cn_emitter {
  cn_program *program;
  cn_machine_function *function;
  const struct cn_encoder *encoder;
  cn_buffer *code;
  const cn_move *next_move;
  CN_LIST(cn_jump_site) jumps;
} cn_emitter;

// None of these but `operation` may change the condition, or an allocatable register other than `to`.
typedef struct cn_encoder {
  void (*prologue)(cn_emitter *self);
  void (*epilogue)(cn_emitter *self);
  // Any instruction with an opcode of the target's own. The moves of its transfer, if any, have been made.
  void (*operation)(cn_emitter *self, const cn_instruction *instruction);
  void (*copy)(cn_emitter *self, uint8_t to, uint8_t from, uint32_t bytes);
  void (*load)(cn_emitter *self, uint8_t to, uint8_t base, int64_t offset, uint32_t bytes);
  void (*store)(cn_emitter *self, uint8_t from, uint8_t base, int64_t offset, uint32_t bytes);
  void (*add_offset)(cn_emitter *self, uint8_t to, uint8_t base, int64_t offset);
  void (*load_literal)(cn_emitter *self, uint8_t to, cn_virtual_info *literal);
  // Of `offset` within a function, or within the literals.
  void (*load_address)(cn_emitter *self, uint8_t to, uint32_t function, uint32_t offset);
  void (*call_function)(cn_emitter *self, uint32_t function);
  void (*call_register)(cn_emitter *self, uint8_t number);
  // Jumps back to `target` and returns zero if a short form reaches it. Otherwise, and if `target` is zero,
  // returns a site for `patch`.
  uint32_t (*jump)(cn_emitter *self, int condition, uint32_t target);
  void (*patch)(cn_emitter *self, uint32_t site, uint32_t target);
  void (*align_loop)(cn_emitter *self);
  // Once all functions are written: makes the reference at `site` reach the offset `target`.
  void (*link)(char *code, uint32_t site, uint32_t target);
} cn_encoder;

// Appends the function to the program's code.
void cn_emit_function(cn_program *program, cn_machine_function *function);

static inline uint32_t cn_here(const cn_emitter *self) { return (uint32_t)self->code->size; }
// Notes that `site` is to be linked to `offset` within a function, or within the literals.
void cn_refer(cn_emitter *self, uint32_t site, uint32_t function, uint32_t offset);
// Where a literal's register contents are among the program's literals.
uint32_t cn_place_literal(cn_emitter *self, cn_virtual_info *literal);
#endif
