// Finding memory for tensors: in place, freshly allocated, or in a constant.
#include "dialect/arith/ops.h"
#include "dialect/builtin/ops.h"
#include "dialect/linalg/ops.h"
#include "dialect/memref/ops.h"
#include "dialect/tensor/ops.h"
#include "transform/bufferize/bufferizer.h"

// A larger splat is filled in when it is needed, instead of being stored with the program.
enum { LARGEST_STORED_SPLAT_BYTES = 256 };

cn_storage *cn_storage_make(cn_bufferizer *state, cn_value *memref, bool is_writable) {
  cn_storage *storage = CN_NEW(state->arena, cn_storage, 1);
  *storage = (cn_storage){.origin = memref, .memref = memref, .is_writable = is_writable};
  return storage;
}

static cn_value *build_alloc(cn_op *user, cn_type tensor) {
  cn_builder builder = cn_builder_before(user);
  return cn_memref_alloc_build(&builder, cn_memref_type_for(tensor), CN_NO_VALUES, CN_NO_VALUES);
}

cn_storage *cn_allocate(cn_bufferizer *state, cn_op *user, cn_type tensor) {
  cn_storage *storage = cn_storage_make(state, build_alloc(user, tensor), true);
  storage->born = storage->last_touch = state->clock;
  CN_PUSH(state->arena, &state->fresh, storage);
  return storage;
}

cn_value *cn_view_as(cn_bufferizer *state, cn_op *user, cn_value *memref, cn_type type) {
  if (memref->type == type) return memref;
  // Scalar bodies stay free of views.
  if (state->structured && !cn_value_is_inside(memref, state->structured)) user = state->structured;
  cn_builder builder = cn_builder_before(user);
  if (memref->type->element != type->element)
    return cn_result(cn_builtin_unrealized_conversion_cast_build(&builder, CN_TYPES(type), CN_VALUES(memref)),
                     0);
  return cn_memref_reinterpret_cast_build(&builder, type, memref, CN_NO_VALUES, CN_NO_VALUES, CN_NO_VALUES,
                                          CN_I64S(0), type->shape,
                                          cn_row_major_strides(state->arena, type->shape));
}

cn_value *cn_touch(cn_bufferizer *state, cn_op *user, cn_storage *storage, const cn_value *tensor) {
  storage->last_touch = state->clock;
  return cn_view_as(state, user, storage->memref, cn_memref_type_for(tensor->type));
}

static bool is_large_splat(const cn_contents *contents) {
  cn_attr constant = cn_constant_attr(contents->root);
  cn_type type = contents->root->type;
  return constant && type->element->kind != CN_TYPE_COMPLEX &&
         cn_type_bytes(type) > LARGEST_STORED_SPLAT_BYTES && cn_attr_is_splat(cn_dense_contents(constant));
}

static void build_fill(cn_op *user, const cn_contents *splat, cn_value *memref) {
  cn_builder builder = cn_builder_before(user);
  cn_attr element = cn_dense_element(cn_dense_contents(cn_constant_attr(splat->root)), 0);
  cn_linalg_fill_build(&builder, CN_NO_TYPES, CN_VALUES(cn_arith_constant_build(&builder, element)),
                       CN_VALUES(memref));
}

static cn_attr global_for(cn_bufferizer *state, const cn_value *constant) {
  cn_attr data = cn_constant_attr(constant);
  cn_attr symbol = cn_map_get(&state->globals, data);
  if (symbol) return symbol;
  cn_context *context = data->context;
  cn_builder detached = {.context = context, .location = constant->op->location};
  cn_op *global = cn_memref_global_build(&detached, cn_string_attr(context, cn_text("constant")),
                                         cn_memref_type_for(constant->type));
  cn_memref_global_set_sym_visibility(global, cn_string_attr(context, cn_text("private")));
  cn_memref_global_set_initial_value(global, data);
  cn_memref_global_set_constant(global, cn_unit_attr(context));
  symbol = cn_symbol_add(&state->symbols, global);
  cn_map_put(state->arena, &state->globals, data, symbol);
  return symbol;
}

// As late as possible, but outside any loop that the constant is outside of.
static cn_value *materialize_constant(cn_bufferizer *state, cn_op *user, const cn_contents *contents) {
  cn_op *anchor = cn_op_ancestor_in(user, contents->root->op->block);
  if (is_large_splat(contents)) {
    cn_value *memref = build_alloc(anchor, contents->root->type);
    build_fill(anchor, contents, memref);
    return memref;
  }
  cn_builder builder = cn_builder_before(anchor);
  return cn_memref_get_global_build(&builder, cn_memref_type_for(contents->root->type),
                                    global_for(state, contents->root));
}

cn_value *cn_read_tensor(cn_bufferizer *state, cn_op *user, cn_value *tensor) {
  cn_contents *contents = cn_contents_of(state, tensor);
  if (cn_defined_by(contents->root, CN_TENSOR_EMPTY))
    return build_alloc(state->structured ? state->structured : user, tensor->type);
  if (!contents->storage)
    contents->storage = cn_storage_make(state, materialize_constant(state, user, contents), false);
  return cn_touch(state, user, contents->storage, tensor);
}

static void build_copy(cn_bufferizer *state, cn_op *user, cn_value *source, cn_value *target) {
  if (!cn_element_count(target->type)) return;
  source = cn_view_as(state, user, source, target->type);
  cn_builder builder = cn_builder_before(user);
  cn_memref_copy_build(&builder, source, target);
}

cn_storage *cn_take_tensor(cn_bufferizer *state, cn_op *user, cn_value *tensor, bool needs_elements) {
  cn_contents *contents = cn_contents_of(state, tensor);
  cn_storage *storage = contents->storage;
  if (storage && storage->is_writable && contents->last_user == user && !contents->is_pinned) {
    contents->is_pinned = true;
    storage->last_touch = state->clock;
    return storage;
  }
  storage = cn_allocate(state, user, tensor->type);
  if (!needs_elements || cn_defined_by(contents->root, CN_TENSOR_EMPTY)) return storage;
  if (is_large_splat(contents))
    build_fill(user, contents, cn_touch(state, user, storage, contents->root));
  else
    build_copy(state, user, cn_read_tensor(state, user, tensor), storage->memref);
  return storage;
}

void cn_merge(cn_bufferizer *state, cn_storage *storage, cn_storage *home) {
  cn_value *allocation = storage->origin;
  cn_replace_uses(allocation, cn_view_as(state, allocation->op, home->memref, allocation->type));
  cn_op_erase(allocation->op);
  storage->merged_into = home;
  home->last_touch = state->clock;
}

bool cn_try_merge(cn_bufferizer *state, cn_storage *storage, cn_storage *home, size_t since) {
  if (storage->born <= since || storage->born <= home->last_touch || cn_is_swapped(storage)) return false;
  cn_merge(state, storage, home);
  return true;
}

// A result that lies, or may lie, in another result's home leaves it before anything is copied there.
static cn_storage *evacuate(cn_bufferizer *state, cn_op *terminator, cn_storage *storage,
                            const cn_value *tensor) {
  cn_storage *spare = cn_allocate(state, terminator, tensor->type);
  build_copy(state, terminator, cn_touch(state, terminator, storage, tensor), spare->memref);
  return spare;
}

cairn_status *cn_bufferize_into(cn_bufferizer *state, cn_block *block, cn_storage *const *homes) {
  cn_op *terminator = block->last;
  cn_value_list tensors = {0}, addresses = {0};
  for (size_t i = 0; i < terminator->operands.count; i++) {
    if (!cn_is_tensor(cn_operand(terminator, i))) continue;
    CN_PUSH(state->arena, &addresses, homes[tensors.count]->memref);
    CN_PUSH(state->arena, &tensors, cn_operand(terminator, i));
  }
  size_t start = state->clock, fresh_count = state->fresh.count;
  CN_TRY(cn_bufferize_block(state, block));

  bool has_home_moved = false;
  for (size_t i = 0; i < tensors.count; i++) has_home_moved |= homes[i]->memref != addresses.items[i];
  cn_storage **results = CN_NEW(state->arena, cn_storage *, tensors.count);
  for (size_t i = 0; i < tensors.count; i++) {
    results[i] = cn_take_tensor(state, terminator, tensors.items[i], true);
    if (has_home_moved || (results[i]->born <= start && results[i] != homes[i]))
      results[i] = evacuate(state, terminator, results[i], tensors.items[i]);
  }
  for (size_t i = 0; i < tensors.count; i++) {
    homes[i]->memref = addresses.items[i];
    if (results[i] == homes[i] || (!has_home_moved && cn_try_merge(state, results[i], homes[i], start)))
      continue;
    build_copy(state, terminator, results[i]->memref, homes[i]->memref);
    homes[i]->last_touch = state->clock;
  }
  state->fresh.count = fresh_count;
  return NULL;
}
