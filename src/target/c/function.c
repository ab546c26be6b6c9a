// Writes a function's statements.
//
// A value that is used once, by the statement that follows it, is written inside that statement. So the order
// of the source is that of the ops, which the schedule chose.
#include "dialect/cf/ops.h"
#include "dialect/emitc/types.h"
#include "dialect/func/build.h"
#include "ir/symbol_table.h"
#include "target/c/write.h"

enum { MOST_OPS_IN_STATEMENT = 8 };
// A value's `number` is this, or else that of its name.
enum { INLINE = 0 };

typedef struct writer {
  cn_buffer *text;
  uint32_t last_number;
  int depth;
  cn_map labels;
} writer;

// How tightly an expression binds. Operators that readers confuse share a level, and so get brackets.
typedef enum binding { LOOSE, LOGICAL, COMPARISON, BITWISE, SUM, PRODUCT, PREFIX, PRIMARY } binding;

typedef struct infix {
  const char *symbol;
  binding binds;
} infix;

static infix infix_of(const cn_op *op) {
  static const char *const comparisons[] = {"==", "!=", "<", "<=", ">", ">="};
  switch (op->id) {
  case CN_EMITC_ADD: return (infix){"+", SUM};
  case CN_EMITC_SUB: return (infix){"-", SUM};
  case CN_EMITC_MUL: return (infix){"*", PRODUCT};
  case CN_EMITC_DIV: return (infix){"/", PRODUCT};
  case CN_EMITC_REM: return (infix){"%", PRODUCT};
  case CN_EMITC_BITWISE_AND: return (infix){"&", BITWISE};
  case CN_EMITC_BITWISE_OR: return (infix){"|", BITWISE};
  case CN_EMITC_BITWISE_XOR: return (infix){"^", BITWISE};
  case CN_EMITC_BITWISE_LEFT_SHIFT: return (infix){"<<", BITWISE};
  case CN_EMITC_BITWISE_RIGHT_SHIFT: return (infix){">>", BITWISE};
  case CN_EMITC_LOGICAL_AND: return (infix){"&&", LOGICAL};
  case CN_EMITC_LOGICAL_OR: return (infix){"||", LOGICAL};
  case CN_EMITC_CMP: return (infix){comparisons[cn_emitc_cmp_predicate(op)], COMPARISON};
  case CN_EMITC_UNARY_MINUS: return (infix){"-", PREFIX};
  case CN_EMITC_BITWISE_NOT: return (infix){"~", PREFIX};
  case CN_EMITC_LOGICAL_NOT: return (infix){"!", PREFIX};
  default:
    return (infix){NULL, op->id == CN_EMITC_CONDITIONAL ? LOOSE : op->id == CN_EMITC_CAST ? PREFIX : PRIMARY};
  }
}

static void put(writer *self, const char *text) { cn_buffer_append(self->text, cn_text(text)); }

static void start_line(writer *self) {
  size_t size = 2 * (size_t)self->depth;
  if (size) memset(cn_buffer_extend(self->text, size), ' ', size);
}

static void give_name(writer *self, cn_value *value) { value->number = ++self->last_number; }

// Parameters are p, loop counters k, variables s and other values v.
static const char *name_of(const writer *self, const cn_value *value) {
  const cn_op *parent = value->op ? NULL : value->block->region->op;
  char letter = cn_defined_by(value, CN_EMITC_VARIABLE) ? 's' : 'v';
  if (parent) letter = parent->id == CN_EMITC_FOR ? 'k' : value->block->previous ? 's' : 'p';
  return cn_text_format(self->text->arena, "%c%u", letter, value->number).data;
}

static bool is_integer_constant(const cn_value *value) {
  return cn_defined_by(value, CN_EMITC_CONSTANT) && value->type->kind != CN_TYPE_FLOAT &&
         value->type->width != 1;
}

static void write_expression(writer *self, const cn_op *op);

// Brackets the value unless it binds at least as tightly as `least`.
static void write_value(writer *self, const cn_value *value, binding least) {
  if (value->number != INLINE) {
    put(self, name_of(self, value));
    return;
  }
  bool needs_brackets = infix_of(value->op).binds < least;
  if (needs_brackets) put(self, "(");
  write_expression(self, value->op);
  if (needs_brackets) put(self, ")");
}

static void write_cast(writer *self, cn_type type) {
  put(self, "(");
  cn_write_c_type(self->text, type);
  put(self, ")");
}

// An integer literal has its type only through the operand beside it. `is_alone` says that there is none.
static void write_typed(writer *self, const cn_value *value, binding least, bool is_alone) {
  if (is_alone && is_integer_constant(value)) write_cast(self, value->type);
  write_value(self, value, least);
}

static void write_values(writer *self, cn_values values) {
  for (size_t i = 0; i < values.count; i++) {
    if (i) put(self, ", ");
    write_value(self, values.items[i], LOOSE);
  }
}

static void write_operator(writer *self, const cn_op *op, infix spelled) {
  if (spelled.binds == PREFIX) {
    put(self, spelled.symbol);
    write_typed(self, cn_operand(op, 0), PRIMARY, true);
    return;
  }
  bool is_shift = op->id == CN_EMITC_BITWISE_LEFT_SHIFT || op->id == CN_EMITC_BITWISE_RIGHT_SHIFT;
  bool chains = spelled.binds >= SUM,
       negates = cn_defined_by(cn_operand(op, 0), CN_EMITC_LOGICAL_NOT) && spelled.binds == COMPARISON;
  binding least = spelled.binds == BITWISE   ? PREFIX
                  : spelled.binds == LOGICAL ? COMPARISON
                  : chains                   ? spelled.binds + 1
                                             : SUM;
  write_typed(self, cn_operand(op, 0), negates ? PRIMARY : least - chains,
              is_shift || is_integer_constant(cn_operand(op, 1)));
  cn_buffer_format(self->text, " %s ", spelled.symbol);
  write_value(self, cn_operand(op, 1), least);
}

// A negative number after a minus must not read as a decrement.
static void write_constant(writer *self, const cn_op *op) {
  cn_attr number = cn_emitc_constant_value(op);
  bool is_negated = cn_result(op, 0)->uses->user->id == CN_EMITC_UNARY_MINUS;
  if (is_negated) put(self, "(");
  cn_write_c_number(self->text, number);
  if (is_negated) put(self, ")");
}

static void write_expression(writer *self, const cn_op *op) {
  switch (op->id) {
  case CN_EMITC_CONSTANT: write_constant(self, op); break;
  case CN_EMITC_LITERAL: cn_buffer_append(self->text, cn_emitc_literal_value(op)->data); break;
  case CN_EMITC_GET_GLOBAL:
    cn_buffer_append(self->text, cn_symbol_leaf(cn_emitc_get_global_name(op))->data);
    break;
  case CN_EMITC_LOAD: write_value(self, cn_operand(op, 0), PRIMARY); break;
  case CN_EMITC_CAST:
    write_cast(self, cn_result(op, 0)->type);
    write_typed(self, cn_operand(op, 0), PREFIX,
                cn_is_dialect_type(cn_result(op, 0)->type, &cn_emitc_opaque_def));
    break;
  case CN_EMITC_SUBSCRIPT:
    write_value(self, cn_operand(op, 0), PRIMARY);
    put(self, "[");
    write_value(self, cn_operand(op, 1), LOOSE);
    put(self, "]");
    break;
  case CN_EMITC_CONDITIONAL:
    write_value(self, cn_operand(op, 0), LOGICAL);
    put(self, " ? ");
    write_typed(self, cn_operand(op, 1), LOGICAL, is_integer_constant(cn_operand(op, 2)));
    put(self, " : ");
    write_value(self, cn_operand(op, 2), LOGICAL);
    break;
  case CN_EMITC_CALL_OPAQUE:
    cn_buffer_format(self->text, "%.*s(", CN_SHOW(cn_emitc_call_opaque_callee(op)->data));
    write_values(self, op->operands);
    put(self, ")");
    break;
  default: write_operator(self, op, infix_of(op));
  }
}

static bool is_always_inline(const cn_op *op) {
  return op->id == CN_EMITC_CONSTANT || op->id == CN_EMITC_LITERAL || op->id == CN_EMITC_GET_GLOBAL;
}

// A loop would read its bounds again on every turn.
static bool takes_expressions(const cn_op *op) { return op->id != CN_EMITC_FOR; }

// Going backwards, marks the values that are written inside the statement after them. A subscript stands
// right before its one user, and has to be.
static void find_inline_values(const cn_block *block) {
  const cn_op *statement = NULL;
  int size = 0;
  CN_EACH_OP_REVERSED(op, block) {
    bool is_inline = is_always_inline(op) || op->id == CN_EMITC_SUBSCRIPT;
    if (!is_inline && cn_emitc_is_expression(op) && op->id != CN_EMITC_VARIABLE &&
        cn_has_one_use(cn_result(op, 0))) {
      const cn_op *user = cn_result(op, 0)->uses->user;
      bool is_within =
          user->block == block && !cn_op_is_before(statement, user) && takes_expressions(statement);
      bool is_slight = op->id == CN_EMITC_LOAD || op->id == CN_EMITC_CAST;
      is_inline = is_within && (size += !is_slight) < MOST_OPS_IN_STATEMENT;
    }
    for (size_t i = 0; i < op->results.count; i++) cn_result(op, i)->number = is_inline ? INLINE : UINT32_MAX;
    if (is_inline) continue;
    statement = op;
    size = 0;
  }
}

static void write_definition(writer *self, cn_value *value) {
  give_name(self, value);
  cn_write_c_declaration(self->text, value->type, name_of(self, value));
}

static void write_block(writer *self, const cn_block *block);

static void write_body(writer *self, const cn_block *block) {
  put(self, " {\n");
  self->depth++;
  write_block(self, block);
  self->depth--;
  start_line(self);
  put(self, "}");
}

static void write_for(writer *self, const cn_op *op) {
  cn_value *counter = cn_argument(cn_op_body(op, 0), 0);
  const cn_op *step = cn_defined_by(cn_operand(op, 2), CN_EMITC_CONSTANT);
  put(self, "for (");
  if (!counter->uses && step && !cn_emitc_constant_value(step)->integer) {
    put(self, ";;");
  } else {
    write_definition(self, counter);
    put(self, " = ");
    write_value(self, cn_operand(op, 0), LOOSE);
    cn_buffer_format(self->text, "; %s < ", name_of(self, counter));
    write_value(self, cn_operand(op, 1), SUM);
    cn_buffer_format(self->text, "; %s += ", name_of(self, counter));
    write_value(self, cn_operand(op, 2), LOOSE);
  }
  put(self, ")");
  write_body(self, cn_op_body(op, 0));
}

static void write_if(writer *self, const cn_op *op) {
  put(self, "if (");
  write_value(self, cn_operand(op, 0), LOOSE);
  put(self, ")");
  write_body(self, cn_op_body(op, 0));
  if (!cn_op_body(op, 1)) return;
  put(self, " else");
  write_body(self, cn_op_body(op, 1));
}

// Several results are passed back through pointers.
static void write_call(writer *self, const cn_op *op) {
  size_t count = op->results.count;
  for (size_t i = 0; i < count; i++) {
    write_definition(self, cn_result(op, i));
    put(self, count == 1 ? " = " : "; ");
  }
  cn_buffer_format(self->text, "%.*s(", CN_SHOW(cn_symbol_leaf(cn_func_call_callee(op))->data));
  write_values(self, op->operands);
  for (size_t i = 0; count > 1 && i < count; i++)
    cn_buffer_format(self->text, "%s&%s", i || op->operands.count ? ", " : "",
                     name_of(self, cn_result(op, i)));
  put(self, ");");
}

static void write_return(writer *self, const cn_op *op) {
  for (size_t i = 0; i < op->operands.count; i++) {
    cn_buffer_format(self->text, op->operands.count == 1 ? "return " : "*result%zu = ", i);
    write_value(self, cn_operand(op, i), LOOSE);
    put(self, op->operands.count == 1 ? ";" : "; ");
  }
  if (op->operands.count != 1) put(self, "return;");
}

// All arguments are read before any parameter changes.
static void write_jump(writer *self, const cn_block *target, cn_values arguments) {
  if (arguments.count) put(self, "{ ");
  for (size_t i = 0; i < arguments.count; i++) {
    cn_write_c_declaration(self->text, arguments.items[i]->type,
                           cn_text_format(self->text->arena, "next%zu = ", i).data);
    write_value(self, arguments.items[i], LOOSE);
    put(self, "; ");
  }
  for (size_t i = 0; i < arguments.count; i++)
    cn_buffer_format(self->text, "%s = next%zu; ", name_of(self, cn_argument(target, i)), i);
  cn_buffer_format(self->text, "goto %s;%s", (const char *)cn_map_get(&self->labels, target),
                   arguments.count ? " }" : "");
}

static void write_branch(writer *self, const cn_op *op) {
  put(self, "if (");
  write_value(self, cn_operand(op, 0), LOOSE);
  put(self, ") ");
  write_jump(self, op->successors[0], cn_cf_cond_br_true_dest_operands(op));
  put(self, " else ");
  write_jump(self, op->successors[1], cn_cf_cond_br_false_dest_operands(op));
}

// The assignment that follows a variable's declaration, if there is one with nothing but its value in
// between.
static const cn_op *initializer_of(const cn_op *variable) {
  const cn_op *next = variable->next;
  while (next->results.count == 1 && cn_result(next, 0)->number == INLINE) next = next->next;
  return next->id == CN_EMITC_ASSIGN && cn_operand(next, 0) == cn_result(variable, 0) ? next : NULL;
}

// Returns the last op that it wrote.
static const cn_op *write_statement(writer *self, const cn_op *op) {
  switch (op->id) {
  case CN_EMITC_VERBATIM: cn_buffer_append(self->text, cn_emitc_verbatim_value(op)->data); return op;
  case CN_EMITC_FOR: write_for(self, op); return op;
  case CN_EMITC_IF: write_if(self, op); return op;
  case CN_FUNC_CALL: write_call(self, op); return op;
  case CN_FUNC_RETURN: write_return(self, op); return op;
  case CN_CF_BR: write_jump(self, op->successors[0], op->operands); return op;
  case CN_CF_COND_BR: write_branch(self, op); return op;
  default: break;
  }
  if (op->id == CN_EMITC_ASSIGN)
    write_value(self, cn_operand(op, 0), LOOSE);
  else if (op->results.count)
    write_definition(self, cn_result(op, 0));
  if (op->id == CN_EMITC_VARIABLE && initializer_of(op)) op = initializer_of(op);
  if (op->id == CN_EMITC_ASSIGN) {
    put(self, " = ");
    write_value(self, cn_operand(op, 1), LOOSE);
  } else if (op->id != CN_EMITC_VARIABLE) {
    if (op->results.count) put(self, " = ");
    write_expression(self, op);
  }
  put(self, ";");
  return op;
}

static bool is_implied(const cn_op *op) {
  if (op->id == CN_FUNC_RETURN) return !op->operands.count && !op->block->next;
  return op->id == CN_EMITC_YIELD || (op->results.count && cn_result(op, 0)->number == INLINE);
}

static void write_block(writer *self, const cn_block *block) {
  find_inline_values(block);
  for (const cn_op *op = block->first; op; op = op->next) {
    if (is_implied(op)) continue;
    start_line(self);
    op = write_statement(self, op);
    put(self, "\n");
  }
}

void cn_write_c_signature(cn_buffer *text, const cn_op *function) {
  cn_types inputs = cn_function_inputs(function), results = cn_function_results(function);
  const char *name = cn_symbol_name(function)->data.data;
  if (cn_op_body(function, 0)) cn_buffer_append(text, cn_text("static CN_NO_INLINE "));
  if (results.count == 1)
    cn_write_c_declaration(text, results.items[0], name);
  else
    cn_buffer_format(text, "void %s", name);
  size_t count = inputs.count + (results.count > 1 ? results.count : 0);
  cn_buffer_append(text, cn_text(count ? "(" : "(void"));
  for (size_t i = 0; i < count; i++) {
    if (i) cn_buffer_append(text, cn_text(", "));
    if (i < inputs.count)
      cn_write_c_declaration(text, inputs.items[i], cn_text_format(text->arena, "p%zu", i + 1).data);
    else
      cn_write_c_declaration(text, results.items[i - inputs.count],
                             cn_text_format(text->arena, "*result%zu", i - inputs.count).data);
  }
  cn_buffer_append(text, cn_text(")"));
}

void cn_write_c_function(cn_buffer *text, const cn_op *function) {
  writer self = {text, .depth = 1};
  cn_write_c_signature(text, function);
  put(&self, " {\n");
  size_t label_count = 0;
  CN_EACH_BLOCK(block, &function->regions[0]) {
    cn_map_put(text->arena, &self.labels, block, cn_text_format(text->arena, "block%zu", label_count++).data);
    for (size_t i = 0; i < block->arguments.count; i++) {
      if (!block->previous) {
        give_name(&self, cn_argument(block, i));
        continue;
      }
      start_line(&self);
      write_definition(&self, cn_argument(block, i));
      put(&self, ";\n");
    }
  }
  CN_EACH_BLOCK(block, &function->regions[0]) {
    if (block->previous) cn_buffer_format(text, "%s:;\n", (const char *)cn_map_get(&self.labels, block));
    write_block(&self, block);
  }
  put(&self, "}\n");
}
