// Reading the lists of sizes that steps take.
#include "pipeline/script/script.h"

static cairn_status *read_size(cn_script *script, const cn_op *step, const cn_value *handle, cn_item item,
                               cn_mixed_index *out_size) {
  if (cn_handle_kind_of(handle->type) == CN_PARAMETER) {
    *out_size = cn_mixed_constant(item.attr->integer);
    return item.attr->kind == CN_ATTR_INTEGER ? NULL
                                              : cn_mismatch(script, step, "expected sizes to be integers");
  }
  if (item.op->results.count != 1 || cn_result(item.op, 0)->type != script->context->index)
    return cn_mismatch(script, step, "expected sizes to be produced by ops with a single index-type result");
  *out_size = cn_mixed_of(cn_result(item.op, 0));
  return NULL;
}

cairn_status *cn_read_sizes(cn_script *script, const cn_op *step, cn_size_list list,
                            cn_mixed_indices *out_sizes) {
  cn_mixed_indices written = cn_mixed_join(script->scratch, list.constants, list.handles);
  cn_items packed = cn_items_of(script, list.packed);
  size_t count = list.packed ? packed.count : written.count;
  cn_mixed_index *sizes = CN_NEW(script->scratch, cn_mixed_index, count);
  *out_sizes = (cn_mixed_indices){sizes, count};
  for (size_t i = 0; i < packed.count; i++)
    CN_TRY(read_size(script, step, list.packed, packed.items[i], &sizes[i]));
  for (size_t i = 0; i < written.count && !list.packed; i++) {
    const cn_value *handle = written.items[i].value;
    sizes[i] = written.items[i];
    if (!handle) continue;
    cn_items items = cn_items_of(script, handle);
    size_t wanted = list.target_count ? list.target_count : 1;
    if (items.count != wanted)
      return cn_mismatch(script, step, "expected a handle to as many sizes (%zu) as there are targets (%zu)",
                         items.count, wanted);
    CN_TRY(read_size(script, step, handle, items.items[list.target], &sizes[i]));
  }
  return NULL;
}

cairn_status *cn_read_constant_sizes(cn_script *script, const cn_op *step, cn_size_list list,
                                     cn_i64s *out_sizes) {
  cn_mixed_indices sizes;
  CN_TRY(cn_read_sizes(script, step, list, &sizes));
  *out_sizes = cn_mixed_integers(script->scratch, sizes);
  return cn_i64s_contains(*out_sizes, CN_DYNAMIC)
             ? cn_mismatch(script, step, "expected sizes to be constants")
             : NULL;
}

cairn_status *cn_read_counts(cn_script *script, const cn_op *step, cn_attr array, cn_i64s *out_integers) {
  size_t count = array ? array->children.count : 0;
  int64_t *integers = CN_NEW(script->scratch, int64_t, count);
  *out_integers = (cn_i64s){integers, count};
  for (size_t i = 0; i < count; i++) {
    cn_attr item = array->children.items[i];
    if (item->kind != CN_ATTR_INTEGER || item->integer < 0)
      return cn_op_error(step, "expects a list of integers that are not negative");
    integers[i] = item->integer;
  }
  return NULL;
}
