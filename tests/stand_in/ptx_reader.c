// Reads PTX into instructions whose operands are rows. Types are left for ptxas to check.
#include "ptx.h"
#include "support/integers.h"
#include "support/text.h"
#include <ctype.h>
#include <stdlib.h>

// Registers such as %r<20> are one entry. Other names stand for an address or a position.
typedef struct symbol {
  cairn_text name;
  uint64_t value, register_count;
} symbol;

typedef struct reader {
  ptx_module *module;
  cn_arena *arena;
  const char *next;
  cairn_text token;
  cn_set module_symbols, symbols;
  size_t module_shared_bytes;
  ptx_kernel *kernel;
  cairn_status *status; // After an error, every token is empty.
} reader;

// Shared memory of a size that the launch gives starts here.
enum { DYNAMIC_SHARED_START = MOST_STATIC_SHARED_BYTES };

static void fail(reader *self, const char *problem, cairn_text subject) {
  if (!self->status) self->status = cn_error(CAIRN_INVALID_ARGUMENT, "%s '%.*s'", problem, CN_SHOW(subject));
  self->next = "";
  self->token = cn_text("");
}

static bool is_in_word(char letter) {
  return isalnum((unsigned char)letter) || (letter && strchr("_$%.", letter));
}

static cairn_text take(reader *self) {
  cairn_text taken = self->token;
  const char *start = self->next + strspn(self->next, " \t\r\n");
  while (start[0] == '/' && start[1] == '/') {
    start += strcspn(start, "\n");
    start += strspn(start, " \t\r\n");
  }
  const char *end = start;
  while (is_in_word(*end)) end++;
  self->next = end + (end == start && *end);
  self->token = (cairn_text){start, self->next - start};
  return taken;
}

static bool accept(reader *self, const char *word) {
  return cn_text_is(self->token, word) && take(self).size;
}

static void expect(reader *self, const char *word) {
  if (!accept(self, word)) fail(self, "unexpected", self->token);
}

static bool is_number(cairn_text token) { return token.size && (isdigit(*token.data) || *token.data == '-'); }

static uint64_t read_number(reader *self) {
  bool is_negative = accept(self, "-");
  cairn_text token = take(self);
  bool is_float = token.size > 2 && token.data[0] == '0' && strchr("fFdD", token.data[1]);
  char *end;
  uint64_t value = is_float ? strtoull(token.data + 2, &end, 16) : strtoull(token.data, &end, 0);
  if (!token.size || end + (*end == 'U') != token.data + token.size) fail(self, "not a number:", token);
  return is_negative ? -value : value;
}

static bool has_name(const void *item, const void *name) {
  return cn_text_equal(((const symbol *)item)->name, *(const cairn_text *)name);
}

static const symbol *find(const reader *self, cairn_text name) {
  uint64_t hash = cn_hash_bytes(0, name.data, name.size);
  const symbol *found = cn_set_find(&self->symbols, hash, has_name, &name);
  return found ? found : cn_set_find(&self->module_symbols, hash, has_name, &name);
}

static void define(reader *self, symbol defined) {
  if (find(self, defined.name)) fail(self, "a second definition of", defined.name);
  cn_set_add(self->arena, self->kernel ? &self->symbols : &self->module_symbols,
             cn_hash_bytes(0, defined.name.data, defined.name.size),
             cn_arena_copy(self->arena, &defined, 1, sizeof defined));
}

static ptx_type type_named(cairn_text name) {
  if (cn_text_is(name, "pred")) return (ptx_type){'p', 1};
  if (cn_text_is(name, "bf16")) return (ptx_type){'h', 16};
  char *end = NULL;
  long bits = name.size > 1 && strchr("bsuf", *name.data) ? strtol(name.data + 1, &end, 10) : 0;
  bool is_type = end == name.data + name.size && (bits == 8 || bits == 16 || bits == 32 || bits == 64);
  return is_type ? (ptx_type){*name.data, bits} : (ptx_type){0};
}

static ptx_type read_type(reader *self) {
  cairn_text word = take(self);
  ptx_type type = word.size ? type_named((cairn_text){word.data + 1, word.size - 1}) : (ptx_type){0};
  if (!type.bits) fail(self, "not a type:", word);
  return type;
}

static void read_registers(reader *self) {
  read_type(self);
  do {
    symbol registers = {take(self), self->kernel->row_count, 1};
    if (accept(self, "<")) {
      registers.register_count = read_number(self);
      expect(self, ">");
    }
    // Inner scopes declare their temporaries again and again.
    if (registers.register_count != 1 || !find(self, registers.name)) define(self, registers);
    self->kernel->row_count += registers.register_count;
  } while (accept(self, ","));
  expect(self, ";");
}

typedef struct variable {
  cairn_text name;
  size_t alignment, element_bytes, bytes;
} variable;

static variable read_variable(reader *self) {
  size_t alignment = accept(self, ".align") ? read_number(self) : 1;
  size_t element_bytes = read_type(self).bits / 8, count = 1;
  if (accept(self, ".ptr") && (accept(self, ".global"), accept(self, ".align"))) read_number(self);
  cairn_text name = take(self);
  if (accept(self, "[")) {
    count = is_number(self->token) ? read_number(self) : 0;
    expect(self, "]");
  }
  return (variable){name, cn_max(alignment, cn_max(element_bytes, 1)), element_bytes, count * element_bytes};
}

// Gives the next variable a place in a space of which `*used` bytes are taken.
static ptx_parameter place_variable(reader *self, size_t *used) {
  variable placed = read_variable(self);
  size_t offset = cn_round_up(*used, placed.alignment);
  define(self, (symbol){placed.name, offset});
  *used = offset + placed.bytes;
  return (ptx_parameter){offset, placed.bytes};
}

static void read_global(reader *self) {
  variable global = read_variable(self);
  uint64_t address = memory_allocate(self->module->context, global.bytes);
  CN_PUSH(self->arena, &self->module->globals, address);
  define(self, (symbol){global.name, address});
  char *bytes = memset(memory_find(address, global.bytes)->bytes, 0, global.bytes);
  if (!accept(self, "=")) return;
  bool is_list = accept(self, "{");
  for (size_t done = 0; done < global.bytes && (!done || accept(self, ",")); done += global.element_bytes)
    memcpy(bytes + done, &(uint64_t){read_number(self)}, global.element_bytes);
  if (is_list) expect(self, "}");
}

static uint32_t constant_row(reader *self, uint64_t bits) {
  ptx_kernel *kernel = self->kernel;
  for (size_t i = 0; i < kernel->constants.count; i++)
    if (kernel->constants.items[i].bits == bits) return kernel->constants.items[i].row;
  CN_PUSH(self->arena, &kernel->constants, (ptx_constant){kernel->row_count, bits});
  return kernel->row_count++;
}

static uint32_t read_value(reader *self) {
  static const char *const special[SPECIAL_ROWS] = {
      "_",        "%tid.x",   "%tid.y",   "%tid.z",    "%ntid.x",   "%ntid.y",   "%ntid.z",
      "%ctaid.x", "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid"};
  if (is_number(self->token)) return constant_row(self, read_number(self));
  if (accept(self, "WARP_SZ")) return constant_row(self, WARP_SIZE);
  cairn_text name = take(self), family = name;
  const symbol *found = find(self, name);
  if (found) return found->register_count ? found->value : constant_row(self, found->value);
  while (family.size && isdigit(family.data[family.size - 1])) family.size--;
  uint64_t number = strtoull(name.data + family.size, NULL, 10);
  found = find(self, family);
  if (found && number < found->register_count) return found->value + number;
  for (uint32_t row = 0; row < SPECIAL_ROWS; row++)
    if (cn_text_is(name, special[row])) return row;
  fail(self, "unknown name", name);
  return ROW_NONE;
}

static void add_value(reader *self, ptx_instruction *instruction) {
  if (instruction->row_count == MOST_OPERANDS)
    fail(self, "too many operands in", instruction->text);
  else
    instruction->rows[instruction->row_count++] = read_value(self);
}

static void read_operand(reader *self, ptx_instruction *instruction) {
  if (accept(self, "[")) {
    instruction->rows[0] = read_value(self);
    if (accept(self, "+") || is_number(self->token)) instruction->offset = (int64_t)read_number(self);
    expect(self, "]");
  } else if (accept(self, "{")) {
    instruction->has_vector_result = !instruction->row_count;
    do add_value(self, instruction);
    while (accept(self, ","));
    expect(self, "}");
  } else {
    add_value(self, instruction);
    if (accept(self, "|")) instruction->second_result = read_value(self);
  }
}

static int position_among(const char *const *names, size_t count, cairn_text name) {
  for (size_t i = 0; i < count; i++)
    if (cn_text_is(name, names[i])) return (int)i;
  return -1;
}

static void read_mnemonic(reader *self, cairn_text mnemonic, ptx_instruction *instruction) {
#define SPELLING(name) #name,
  static const char *const opcodes[] = {PTX_OPCODES(SPELLING)}, *const modifiers[] = {
                                                                    PTX_MODIFIERS(SPELLING)};
  const char *end = mnemonic.data + mnemonic.size;
  for (cairn_text part = {mnemonic.data}; part.data < end; part.data += part.size + 1) {
    for (part.size = 0; part.data + part.size < end && part.data[part.size] != '.';) part.size++;
    bool is_first = part.data == mnemonic.data;
    int found = is_first ? position_among(opcodes, CN_COUNT(opcodes), part)
                         : position_among(modifiers, CN_COUNT(modifiers), part);
    ptx_type type = is_first ? (ptx_type){0} : type_named(part);
    if (type.bits)
      *(instruction->type.bits ? &instruction->source_type : &instruction->type) = type;
    else if (found < 0)
      fail(self, "the stand-in lacks the instruction", mnemonic);
    else if (is_first)
      instruction->opcode = found;
    else
      instruction->modifiers |= 1ULL << found;
  }
}

static void read_instruction(reader *self) {
  ptx_kernel *kernel = self->kernel;
  ptx_instruction instruction = {.text = {self->token.data, strcspn(self->token.data, ";")}};
  if (accept(self, "@")) {
    instruction.is_guard_negated = accept(self, "!");
    instruction.guard = read_value(self);
  }
  cairn_text word = take(self);
  if (accept(self, ":")) {
    define(self, (symbol){word, kernel->instructions.count});
    return;
  }
  read_mnemonic(self, word, &instruction);
  instruction.row_count = instruction.opcode == OP_ld || instruction.opcode == OP_st;
  kernel->has_barrier |= instruction.opcode == OP_bar;
  if (instruction.opcode == OP_bra) instruction.label = take(self);
  for (bool has_more = !cn_text_is(self->token, ";"); has_more; has_more = accept(self, ","))
    read_operand(self, &instruction);
  expect(self, ";");
  CN_PUSH(self->arena, &kernel->instructions, instruction);
}

static void read_statement(reader *self) {
  if (accept(self, ".reg")) {
    read_registers(self);
  } else if (accept(self, ".pragma")) {
    while (self->token.size && !accept(self, ";")) take(self);
  } else if (cn_text_is(self->token, ".shared") || cn_text_is(self->token, ".local")) {
    place_variable(self, cn_text_is(take(self), ".shared") ? &self->kernel->shared_bytes
                                                           : &self->kernel->local_bytes);
    expect(self, ";");
  } else {
    read_instruction(self);
  }
}

static void read_body(reader *self) {
  ptx_kernel *kernel = self->kernel;
  expect(self, "{");
  for (int depth = 1; depth && !self->status;)
    if (accept(self, "{"))
      depth++;
    else if (accept(self, "}"))
      depth--;
    else
      read_statement(self);
  CN_PUSH(self->arena, &kernel->instructions, (ptx_instruction){OP_ret, .text = cn_text("}")});
  for (size_t i = 0; i < kernel->instructions.count; i++) {
    ptx_instruction *branch = &kernel->instructions.items[i];
    const symbol *target = branch->opcode == OP_bra ? find(self, branch->label) : NULL;
    if (target)
      branch->offset = (int64_t)target->value;
    else if (branch->opcode == OP_bra)
      fail(self, "unknown label", branch->label);
  }
}

static void read_kernel(reader *self) {
  enum { MOST_PARAMETER_BYTES = 4096 }; // Before PTX 8.1.
  ptx_kernel *kernel = self->kernel = CN_NEW(self->arena, ptx_kernel, 1);
  *kernel = (ptx_kernel){take(self), .shared_bytes = self->module_shared_bytes, .row_count = SPECIAL_ROWS,
                         .most_threads = MOST_THREADS, .module = self->module};
  expect(self, "(");
  for (; accept(self, ".param"); accept(self, ","))
    CN_PUSH(self->arena, &kernel->parameters, place_variable(self, &kernel->parameter_bytes));
  expect(self, ")");
  if (accept(self, ".maxntid") || accept(self, ".reqntid"))
    for (kernel->most_threads = read_number(self); accept(self, ",");)
      kernel->most_threads *= read_number(self);
  if (accept(self, ".minnctapersm")) read_number(self);
  read_body(self);
  if (kernel->shared_bytes > MOST_STATIC_SHARED_BYTES) fail(self, "too much shared memory in", kernel->name);
  if (kernel->parameter_bytes > MOST_PARAMETER_BYTES) fail(self, "too many parameters in", kernel->name);
  kernel->most_dynamic_bytes = MOST_STATIC_SHARED_BYTES - kernel->shared_bytes;
  CN_PUSH(self->arena, &self->module->kernels, kernel);
  self->kernel = NULL;
  self->symbols = (cn_set){0};
}

static void read_definition(reader *self) {
  accept(self, ".visible");
  if (accept(self, ".entry")) {
    read_kernel(self);
    return;
  }
  if (accept(self, ".extern") && accept(self, ".shared"))
    define(self, (symbol){read_variable(self).name, DYNAMIC_SHARED_START});
  else if (accept(self, ".shared"))
    place_variable(self, &self->module_shared_bytes);
  else if (accept(self, ".global"))
    read_global(self);
  expect(self, ";");
}

cairn_status *ptx_read(ptx_module *module, const char *text) {
  reader self = {module, &module->arena, cn_text_copy(&module->arena, cn_text(text)).data};
  take(&self);
  expect(&self, ".version");
  take(&self);
  expect(&self, ".target");
  cairn_text target = take(&self);
  module->chip = target.size > strlen("sm_") ? (int)strtol(target.data + strlen("sm_"), NULL, 10) : 0;
  expect(&self, ".address_size");
  expect(&self, "64");
  while (self.token.size) read_definition(&self);
  return self.status;
}
