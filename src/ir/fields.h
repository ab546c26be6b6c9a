// The fields of definitions as MLIR's files see them, in text and in bytecode.
#ifndef CN_FIELDS_H
#define CN_FIELDS_H
#include "ir/op.h"

#define CN_GROUP_SIZES_NAME "operandSegmentSizes"
// An unregistered op keeps its properties as a discardable attribute, under a name that no file can use.
#define CN_UNREGISTERED_PROPERTIES ""

// The position of the field with this name, or -1.
int cn_field_position(cn_fields fields, cairn_text name);
// Bytecode stores attributes in the order of their names, the native ones apart. This is the one after
// `previous`, or null. `extra` is one more field, or null.
const cn_field *cn_next_stored_field(cn_fields fields, const cn_field *extra, const char *previous);
// The attribute definition that the field's `detail` names, or null if it has none.
const cn_attr_def *cn_field_attr_def(const cn_context *context, const cn_dialect *dialect,
                                     const cn_field *field);
const cn_op_def *cn_op_def_of(const cn_context *context, cn_op_id id);

// Optional flags with no bit set, and optional attributes that can have only one value, are absent in memory,
// so that equal ops look equal, and present in files.
void cn_drop_default_attrs(const cn_op_def *def, cn_attr *attrs);
// Makes a dialect's attribute. An optional zero or empty array is likewise made absent in `fields`.
cn_attr cn_attr_from_fields(cn_context *context, const cn_attr_def *def, cn_attr *fields);
// Where an attribute of this name belongs: in `attrs`, in `group_sizes`, or nowhere if it is discardable.
cn_attr *cn_attr_slot(const cn_op_def *def, cairn_text name, cn_attr *attrs, cn_attr *group_sizes);

static inline bool cn_op_def_writes_groups(const cn_op_def *def) {
  return !(def->traits & CN_EQUAL_GROUPS) && cn_op_def_has_groups(def);
}
cn_attr cn_group_sizes_attr(cn_context *context, const uint32_t *sizes, size_t count);
// How many of `total` values each field has, or null if they cannot be shared out: equally among the fields
// that are not single, or as an operandSegmentSizes says.
const uint32_t *cn_equal_group_sizes(cn_arena *arena, cn_fields fields, size_t total);
const uint32_t *cn_written_group_sizes(cn_fields fields, cn_attr written, size_t total);

// The region that files give an op with CN_IMPLIED_BODY: of one element per operand, it yields the first.
cn_region *cn_make_implied_body(cn_arena *arena, const cn_op *op);
// Removes that region from an op that has just been read, or fails if it says anything else.
cairn_status *cn_drop_implied_body(cn_op *op);

// What the generic form has between angle brackets, or null.
cn_attr cn_op_properties(cn_arena *arena, const cn_op *op);
// The dictionary that follows them, or null.
cn_attr cn_op_discardable_attrs(const cn_op *op);
#endif
