// The rules of transform that need the symbol table: signatures, what is consumed, and recursion.
#include "dialect/transform/handle.h"
#include "ir/verify.h"
#include "support/limits.h"

static cn_type signature_of(const cn_op *sequence) {
  return cn_transform_named_sequence_function_type(sequence);
}

// `caller` may be null.
static cairn_status *check_marks(const cn_symbol_table *symbols, const cn_op *sequence, const cn_op *caller) {
  const cn_block *body = cn_op_body(sequence, 0);
  for (size_t i = 0; i < signature_of(sequence)->inputs.count; i++) {
    bool is_consumed = cn_argument_is_marked(sequence, i, CN_CONSUMED);
    bool is_readonly = cn_argument_is_marked(sequence, i, CN_READONLY);
    if (is_consumed && is_readonly)
      return cn_op_error(sequence, "argument #%zu cannot be both readonly and consumed", i);
    if (!is_consumed && !is_readonly && (caller || !body))
      return cn_op_error(caller ? caller : sequence,
                         "must provide consumed/readonly status for arguments of external or called ops");
    if (body && is_readonly && cn_count_consumers(symbols, cn_argument(body, i)))
      return cn_op_error(sequence, "argument #%zu is consumed in the body but is not marked as such", i);
  }
  return NULL;
}

static cairn_status *check_kinds(const cn_op *op, const char *what, cn_types a, cn_types b) {
  if (a.count != b.count) return cn_op_error(op, "has %zu %s where %zu are expected", a.count, what, b.count);
  for (size_t i = 0; i < a.count; i++)
    if (cn_handle_kind_of(a.items[i]) != cn_handle_kind_of(b.items[i]))
      return cn_op_error(op, "has the wrong kind of handle at #%zu of its %s", i, what);
  return NULL;
}

static cairn_status *find_callee(const cn_symbol_table *symbols, const cn_op *op, cn_attr name,
                                 cn_op **out_callee) {
  *out_callee = cn_find_sequence(symbols, name);
  if (!*out_callee) return cn_op_error(op, "does not reference a named transform sequence");
  return check_marks(symbols, *out_callee, op);
}

cairn_status *cn_transform_verify_include(const cn_symbol_table *symbols, const cn_op *op) {
  cn_op *callee;
  CN_TRY(find_callee(symbols, op, cn_transform_include_target(op), &callee));
  CN_TRY(cn_check_types(op, "operand", op->operands, "callee's argument", signature_of(callee)->inputs));
  return check_kinds(op, "results", cn_types_of(symbols->arena, op->results), signature_of(callee)->results);
}

// A matcher takes what the op is given, and consumes none of it.
static cairn_status *find_matcher(const cn_symbol_table *symbols, const cn_op *op, cn_attr name,
                                  cn_op **out_matcher) {
  CN_TRY(find_callee(symbols, op, name, out_matcher));
  for (size_t i = 0; i < op->operands.count; i++)
    if (cn_argument_is_marked(*out_matcher, i, CN_CONSUMED))
      return cn_op_error(op, "does not expect its matcher to consume argument #%zu", i);
  return check_kinds(op, "operands", cn_types_of(symbols->arena, op->operands),
                     signature_of(*out_matcher)->inputs);
}

cairn_status *cn_transform_verify_collect_matching(const cn_symbol_table *symbols, const cn_op *op) {
  cn_op *matcher;
  CN_TRY(find_matcher(symbols, op, cn_transform_collect_matching_matcher(op), &matcher));
  return check_kinds(op, "results", cn_types_of(symbols->arena, op->results), signature_of(matcher)->results);
}

cairn_status *cn_transform_verify_foreach_match(const cn_symbol_table *symbols, const cn_op *op) {
  cn_attrs matchers = cn_transform_foreach_match_matchers(op)->children;
  cn_attrs actions = cn_transform_foreach_match_actions(op)->children;
  if (!matchers.count || matchers.count != actions.count)
    return cn_op_error(op, "expected one or more matchers, and an action for each");
  cn_types outputs = cn_types_of(symbols->arena, cn_transform_foreach_match_forwarded_outputs(op));
  for (size_t i = 0; i < matchers.count; i++) {
    cn_op *matcher, *action;
    CN_TRY(find_matcher(symbols, op, matchers.items[i], &matcher));
    CN_TRY(find_callee(symbols, op, actions.items[i], &action));
    CN_TRY(check_kinds(op, "matcher results", signature_of(matcher)->results, signature_of(action)->inputs));
    CN_TRY(check_kinds(op, "forwarded results", outputs, signature_of(action)->results));
  }
  return NULL;
}

// ---- Recursion

typedef struct call_search {
  const cn_symbol_table *symbols;
  cn_map entered, left;
} call_search;

static cairn_status *search_calls(call_search *search, const cn_op *sequence, size_t depth) {
  cn_arena *arena = search->symbols->arena;
  if (depth == CN_MAX_NESTING)
    return cn_op_unsupported(sequence, "is included more than %d levels deep", CN_MAX_NESTING);
  cn_map_put(arena, &search->entered, sequence, sequence);
  cn_op_list steps = {0};
  cn_collect_ops(arena, sequence, &steps);
  for (size_t i = 0; i < steps.count; i++) {
    if (steps.items[i]->id != CN_TRANSFORM_INCLUDE) continue;
    const cn_op *callee = cn_find_sequence(search->symbols, cn_transform_include_target(steps.items[i]));
    if (!callee || cn_map_get(&search->left, callee)) continue;
    if (cn_map_get(&search->entered, callee))
      return cn_op_error(sequence, "recursion not allowed in named sequences");
    CN_TRY(search_calls(search, callee, depth + 1));
  }
  cn_map_put(arena, &search->left, sequence, sequence);
  return NULL;
}

// The first sequence of a module searches them all, so that each is visited once.
cairn_status *cn_transform_verify_calls(const cn_symbol_table *symbols, const cn_op *op) {
  const cn_op *earlier = op->previous;
  while (earlier && earlier->id != op->id) earlier = earlier->previous;
  call_search search = {.symbols = symbols};
  for (const cn_op *other = op; other && !earlier; other = other->next)
    if (other->id == op->id && !cn_map_get(&search.left, other)) CN_TRY(search_calls(&search, other, 0));
  return check_marks(symbols, op, NULL);
}

// ---- Unnamed sequences

static cairn_status *check_one_consumer(const cn_symbol_table *symbols, const cn_op *op, const char *what,
                                        cn_values handles) {
  for (size_t i = 0; i < handles.count; i++)
    if (cn_count_consumers(symbols, handles.items[i]) > 1)
      return cn_op_error(op, "%s #%zu has more than one potential consumer", what, i);
  return NULL;
}

cairn_status *cn_transform_verify_consumers(const cn_symbol_table *symbols, const cn_op *op) {
  CN_TRY(check_one_consumer(symbols, op, "block argument", cn_op_body(op, 0)->arguments));
  CN_EACH_OP(step, cn_op_body(op, 0)) CN_TRY(check_one_consumer(symbols, step, "result", step->results));
  return NULL;
}
