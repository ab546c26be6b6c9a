// The half of the verifier that walks the program and checks how ops stand to each other.
#include "ir/verify.h"
#include "ir/dominance.h"
#include "ir/location.h"
#include "ir/symbol_table.h"
#include "ir/text/printer.h"

typedef struct verifier {
  cn_arena *arena;
  cn_dominance dominance;
  // Ops that name a symbol. They are checked when their table is, since a symbol may follow its uses.
  cn_op_list symbol_users;
} verifier;

static bool is_registered(const cn_op *op) { return op->id != CN_UNREGISTERED_OP; }

// An unknown op's lone block may be a graph, in which order means nothing.
static bool may_be_graph(const cn_region *region) {
  return !is_registered(region->op) && region->first == region->last;
}

// `user` stands in the same region as `value`.
static bool dominates(const verifier *state, const cn_value *value, const cn_op *user) {
  const cn_block *home = cn_value_block(value);
  if (home != user->block) return cn_dominates(&state->dominance, home, user->block);
  return !value->op || cn_op_is_before(value->op, user) || may_be_graph(home->region);
}

static cairn_status *check_operand(const verifier *state, const cn_op *op, size_t position) {
  const cn_value *value = cn_operand(op, position);
  const cn_block *home = value ? cn_value_block(value) : NULL;
  if (!home || !home->region) return cn_op_error(op, "operand #%zu has no definition", position);
  const cn_op *user = op, *isolated = NULL;
  while (user && user->block && user->block->region != home->region) {
    user = cn_op_parent(user);
    if (user && cn_op_has_trait(user, CN_ISOLATED)) isolated = user;
  }
  if (!user || !user->block || !dominates(state, value, user))
    return cn_with_note(cn_op_error(op, "operand #%zu does not dominate this use", position),
                        cn_location_place(value->op ? value->op->location : cn_argument_location(value)),
                        value->op ? "operand defined here" : "operand defined as a block argument");
  if (isolated)
    return cn_with_note(cn_op_error(op, "using value defined outside the region"),
                        cn_location_place(isolated->location), "required by region isolation constraints");
  return NULL;
}

static cairn_status *check_successors(const cn_op *op) {
  for (size_t i = 0; i < op->successor_count; i++) {
    const cn_block *successor = op->successors[i];
    if (successor->region != op->block->region) return cn_op_error(op, "branches out of its region");
    if (!successor->previous) return cn_op_error(op, "branches to the entry block of its region");
  }
  return NULL;
}

static cairn_status *check_block_end(const cn_block *block) {
  const cn_op *owner = block->region->op, *last = block->last;
  if (last) CN_TRY(check_successors(last));
  if (may_be_graph(block->region) || cn_op_has_trait(owner, CN_NO_TERMINATOR)) return NULL;
  if (!last) return cn_op_error(owner, "has an empty block, which needs at least a terminator");
  if (cn_op_has_trait(last, CN_TERMINATOR) || !is_registered(last)) return NULL;
  return cn_op_error(last, "is no terminator, which leaves a block with no terminator");
}

static cairn_status *check_symbol(const cn_op *op) {
  const cn_op *parent = cn_op_parent(op);
  if (cn_symbol_name(op) && parent && is_registered(parent) && !cn_op_has_trait(parent, CN_SYMBOL_TABLE))
    return cn_op_error(op, "is a symbol, so it must stand directly in a module");
  cn_attr visibility = cn_op_attr(op, "sym_visibility");
  if (!visibility || cn_text_is(visibility->data, "public") || cn_text_is(visibility->data, "private") ||
      cn_text_is(visibility->data, "nested"))
    return NULL;
  return cn_op_error(op, "visibility must be public, private or nested");
}

// Checks the table of `owner`, and the users from `first_user` onward, which it takes off the list.
static cairn_status *check_symbol_table(verifier *state, cn_op *owner, size_t first_user) {
  cn_symbol_table table = cn_symbol_table_make(state->arena, owner);
  CN_EACH_BLOCK(block, &owner->regions[0]) {
    CN_EACH_OP(op, block) {
      cn_attr name = cn_symbol_name(op);
      if (name && name->kind == CN_ATTR_STRING && cn_symbol_find(&table, name) != op)
        return cn_with_note(cn_op_error(op, "is a redefinition of symbol named '%.*s'", CN_SHOW(name->data)),
                            cn_location_place(cn_symbol_find(&table, name)->location),
                            "see existing symbol definition here");
    }
  }
  for (size_t i = first_user; i < state->symbol_users.count; i++) {
    const cn_op *user = state->symbol_users.items[i];
    CN_TRY(user->def->verify_symbols(&table, user));
  }
  state->symbol_users.count = first_user;
  return NULL;
}

static cairn_status *check_inferred_types(cn_arena *arena, const cn_op *op) {
  cn_type *types = CN_NEW(arena, cn_type, op->results.count);
  CN_TRY(op->def->infer(arena, op, types));
  for (size_t i = 0; i < op->results.count; i++)
    if (!cn_types_compatible(cn_result(op, i)->type, types[i]))
      return cn_op_error(op, "result #%zu has type %s, but should have type %s", i,
                         cn_type_text(cn_result(op, i)->type), cn_type_text(types[i]));
  return NULL;
}

static cairn_status *run_hooks(cn_arena *arena, const cn_op *op) {
  cn_arena_mark mark = cn_arena_here(arena);
  if (op->def->dialect->verify)
    CN_TRY(op->def->dialect->verify(arena, op));
  else if (op->def->infer)
    CN_TRY(check_inferred_types(arena, op));
  if (op->def->verify) CN_TRY(op->def->verify(arena, op));
  cn_arena_rewind(arena, mark);
  return NULL;
}

static cairn_status *verify_op(verifier *state, cn_op *op);

static cairn_status *verify_region(verifier *state, const cn_region *region) {
  bool has_many_blocks = region->first != region->last;
  if (has_many_blocks && cn_op_has_trait(region->op, CN_SINGLE_BLOCK))
    return cn_op_error(region->op, "allows only one block in a region");
  CN_EACH_BLOCK(block, region) CN_TRY(check_block_end(block));
  if (has_many_blocks) cn_dominance_add(&state->dominance, region);
  CN_EACH_BLOCK(block, region) {
    CN_EACH_OP(op, block) CN_TRY(verify_op(state, op));
  }
  return NULL;
}

static cairn_status *verify_op(verifier *state, cn_op *op) {
  if (op->block && op->next && (op->successor_count || cn_op_has_trait(op, CN_TERMINATOR)))
    return cn_op_error(op, "must be the last op of its block");
  for (size_t i = 0; i < op->operands.count; i++) CN_TRY(check_operand(state, op, i));
  if (is_registered(op)) CN_TRY(cn_verify_fields(op));
  if (cn_op_has_trait(op, CN_SYMBOL)) CN_TRY(check_symbol(op));
  if (op->def->verify_symbols) CN_PUSH(state->arena, &state->symbol_users, op);
  size_t first_user = state->symbol_users.count;
  for (size_t i = 0; i < op->region_count; i++) CN_TRY(verify_region(state, &op->regions[i]));
  if (is_registered(op)) CN_TRY(run_hooks(state->arena, op));
  return cn_op_has_trait(op, CN_SYMBOL_TABLE) ? check_symbol_table(state, op, first_user) : NULL;
}

cairn_status *cn_verify(cn_op *root) {
  cn_arena *arena = &cn_op_context(root)->scratch;
  cn_arena_mark mark = cn_arena_here(arena);
  verifier state = {.arena = arena, .dominance = {.arena = arena}};
  cairn_status *status = verify_op(&state, root);
  cn_op *outer_table = status || !state.symbol_users.count ? NULL : cn_nearest_symbol_table(root);
  if (outer_table) status = check_symbol_table(&state, outer_table, 0);
  cn_arena_rewind(arena, mark);
  return status;
}
