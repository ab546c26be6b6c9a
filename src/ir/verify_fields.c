// The half of the verifier that holds one op to the fields and traits of its definition.
#include "ir/fields.h"
#include "ir/text/printer.h"
#include "ir/verify.h"

static uint32_t container_bit(cn_type type) {
  switch (type->kind) {
  case CN_TYPE_VECTOR: return CN_VECTOR;
  case CN_TYPE_TENSOR: return type->unranked ? CN_UNRANKED_TENSOR : CN_RANKED_TENSOR;
  case CN_TYPE_MEMREF: return type->unranked ? CN_UNRANKED_MEMREF : CN_MEMREF;
  default: return CN_SCALAR;
  }
}

static uint32_t element_bit(cn_type element) {
  switch (element->kind) {
  case CN_TYPE_INTEGER:
    if (element->signedness != CN_SIGNLESS)
      return element->signedness == CN_SIGNED ? CN_OF_SIGNED : CN_OF_UNSIGNED;
    return element->width == 1 ? CN_OF_BOOL : CN_OF_SIGNLESS;
  case CN_TYPE_INDEX: return CN_OF_INDEX;
  case CN_TYPE_FLOAT: return CN_OF_FLOAT;
  case CN_TYPE_COMPLEX: return CN_OF_COMPLEX;
  case CN_TYPE_TUPLE: return CN_OF_TUPLE;
  case CN_TYPE_DIALECT: return CN_OF_DIALECT_TYPE;
  default: return 0;
  }
}

static bool satisfies(cn_type type, uint32_t constraint) {
  uint32_t containers = constraint & CN_CONTAINERS, elements = constraint & ~(uint32_t)CN_CONTAINERS;
  return (!containers || containers & container_bit(type)) &&
         (!elements || elements & element_bit(cn_element_type(type)));
}

static void describe_choice(cn_buffer *text, uint32_t bits) {
  static const struct {
    uint32_t bits;
    const char *name;
  } names[] = {{CN_SCALAR, "scalar"},
               {CN_VECTOR, "vector"},
               {CN_TENSOR, "tensor"},
               {CN_RANKED_TENSOR, "ranked tensor"},
               {CN_UNRANKED_TENSOR, "unranked tensor"},
               {CN_MEMREF | CN_UNRANKED_MEMREF, "memref"},
               {CN_MEMREF, "ranked memref"},
               {CN_OF_INTEGER | CN_OF_BOOL, "integer"},
               {CN_OF_SIGNLESS | CN_OF_BOOL, "signless integer"},
               {CN_OF_BOOL, "i1"},
               {CN_OF_SIGNLESS, "signless integer wider than i1"},
               {CN_OF_SIGNED, "signed integer"},
               {CN_OF_UNSIGNED, "unsigned integer"},
               {CN_OF_INDEX, "index"},
               {CN_OF_FLOAT, "float"},
               {CN_OF_COMPLEX, "complex"},
               {CN_OF_TUPLE, "tuple"},
               {CN_OF_DIALECT_TYPE, "a dialect's type"}};
  for (size_t i = 0, written = 0; i < CN_COUNT(names); i++) {
    if ((bits & names[i].bits) != names[i].bits) continue;
    bits &= ~names[i].bits;
    if (written++) cn_buffer_append(text, cn_text(bits ? ", " : " or "));
    cn_buffer_append(text, cn_text(names[i].name));
  }
}

void cn_describe_constraint(cn_buffer *text, uint32_t constraint) {
  uint32_t containers = constraint & CN_CONTAINERS, elements = constraint & ~(uint32_t)CN_CONTAINERS;
  if (containers && (containers != CN_SCALAR || !elements)) {
    cn_buffer_append(text, cn_text("a "));
    describe_choice(text, containers);
    if (elements) cn_buffer_append(text, cn_text(" of "));
  }
  describe_choice(text, elements);
}

static cairn_status *check_group(const cn_op *op, const char *kind, const cn_field *field, cn_values group,
                                 size_t first) {
  if (field->arity != CN_VARIADIC && group.count != 1 && (group.count || field->arity == CN_SINGLE))
    return cn_op_error(op, "has %zu values for its %s '%s'", group.count, kind, field->name);
  for (size_t i = 0; field->constraint && i < group.count; i++) {
    if (satisfies(group.items[i]->type, field->constraint)) continue;
    cn_buffer wanted = {.arena = cn_op_context(op)->arena};
    cn_describe_constraint(&wanted, field->constraint);
    return cn_op_error(op, "%s #%zu must be %s%s, but got '%s'", kind, first + i,
                       field->arity == CN_VARIADIC ? "variadic of " : "", cn_buffer_text(&wanted).data,
                       cn_type_text(group.items[i]->type));
  }
  return NULL;
}

static size_t count_single(cn_fields fields) {
  size_t count = 0;
  for (size_t i = 0; i < fields.count; i++) count += fields.items[i].arity == CN_SINGLE;
  return count;
}

cairn_status *cn_check_field_count(const cn_op *op, const char *kind, cn_fields fields, size_t count) {
  size_t single = count_single(fields), flexible = fields.count - single;
  if (count == single || (flexible && count > single && (count - single) % flexible == 0)) return NULL;
  if (flexible && count > single)
    return cn_op_error(op, "needs %ss in %zu groups of equal size", kind, flexible);
  return cn_op_error(op, "needs %s%zu %s%s, but has %zu", flexible ? "at least " : "", single, kind,
                     single == 1 ? "" : "s", count);
}

static cairn_status *check_group_sizes(const cn_op *op) {
  if (!op->group_sizes) return cn_op_error(op, "needs the attribute 'operandSegmentSizes'");
  size_t total = 0;
  for (size_t i = 0; i < op->def->operands.count; i++) total += op->group_sizes[i];
  if (total == op->operands.count) return NULL;
  return cn_op_error(op, "has %zu operands, but its 'operandSegmentSizes' add up to %zu", op->operands.count,
                     total);
}

static cairn_status *check_groups(const cn_op *op, const char *kind, cn_fields fields, cn_values all,
                                  cn_values (*group_of)(const cn_op *op, size_t field)) {
  bool is_one_each = count_single(fields) == fields.count;
  for (size_t i = 0, first = 0; i < fields.count; i++) {
    cn_values group = is_one_each ? cn_values_slice(all, i, 1) : group_of(op, i);
    CN_TRY(check_group(op, kind, &fields.items[i], group, first));
    first += group.count;
  }
  return NULL;
}

static bool is_integer(cn_attr attr, cn_type type) {
  return attr->kind == CN_ATTR_INTEGER && attr->type == type;
}

static bool is_detail(const cn_dialect *dialect, const cn_field *field, cn_attr attr) {
  const cn_attr_def *def = cn_field_attr_def(attr->context, dialect, field);
  if (!cn_enum_is_integer(def)) return attr->kind == CN_ATTR_DIALECT && attr->def == def;
  return (uint64_t)attr->integer < def->cases.count && def->cases.items[attr->integer] &&
         attr == cn_enum_attr(attr->context, def, attr->integer);
}

const char *cn_wanted_instead(const cn_dialect *dialect, const cn_field *field, cn_attr attr) {
  const cn_context *context = attr->context;
  cn_attr_kind kind = attr->kind;
  switch ((cn_attr_class)field->constraint) {
  case CN_ANY_ATTR: return NULL;
  case CN_UNIT_ATTR: return kind == CN_ATTR_UNIT ? NULL : "a unit attribute";
  case CN_BOOL_ATTR: return is_integer(attr, context->i1) ? NULL : "true or false";
  case CN_I32_ATTR: return is_integer(attr, context->i32) ? NULL : "an i32";
  case CN_I64_ATTR: return is_integer(attr, context->i64) ? NULL : "an i64";
  case CN_INDEX_ATTR: return is_integer(attr, context->index) ? NULL : "an index";
  case CN_I64_ARRAY:
    return kind == CN_ATTR_DENSE_ARRAY && attr->type == context->i64 ? NULL : "an array<i64>";
  case CN_BOOL_ARRAY: return kind == CN_ATTR_DENSE_ARRAY && attr->type == context->i1 ? NULL : "an array<i1>";
  case CN_TYPE_ATTR: return kind == CN_ATTR_TYPE ? NULL : "a type";
  case CN_STRING_ATTR: return kind == CN_ATTR_STRING ? NULL : "a string";
  case CN_SYMBOL_ATTR: return kind == CN_ATTR_SYMBOL && attr->children.count == 1 ? NULL : "a plain @symbol";
  case CN_ARRAY_ATTR: return kind == CN_ATTR_ARRAY ? NULL : "an array";
  case CN_DICTIONARY_ATTR: return kind == CN_ATTR_DICTIONARY ? NULL : "a dictionary";
  case CN_ELEMENTS_ATTR: return kind == CN_ATTR_DENSE || kind == CN_ATTR_RESOURCE ? NULL : "dense elements";
  case CN_AFFINE_MAP_ATTR: return kind == CN_ATTR_AFFINE_MAP ? NULL : "an affine map";
  case CN_ENUM_ATTR:
  case CN_DIALECT_ATTR: break;
  }
  return is_detail(dialect, field, attr) ? NULL
                                         : cn_text_format(context->arena, "a valid %s", field->detail).data;
}

static cairn_status *check_attrs(const cn_op *op) {
  for (size_t i = 0; i < op->def->attrs.count; i++) {
    const cn_field *field = &op->def->attrs.items[i];
    if (!op->attrs[i] && field->arity == CN_SINGLE)
      return cn_op_error(op, "needs the attribute '%s'", field->name);
    const char *wanted = op->attrs[i] ? cn_wanted_instead(op->def->dialect, field, op->attrs[i]) : NULL;
    if (wanted) return cn_op_error(op, "attribute '%s' must be %s", field->name, wanted);
  }
  return NULL;
}

bool cn_may_all_be_equal(cn_i64s a, cn_i64s b) {
  if (a.count != b.count) return false;
  for (size_t i = 0; i < a.count; i++)
    if (!cn_may_be_equal(a.items[i], b.items[i])) return false;
  return true;
}

bool cn_shapes_compatible(cn_type a, cn_type b) {
  return a->unranked || b->unranked || cn_may_all_be_equal(a->shape, b->shape);
}

bool cn_types_compatible(cn_type a, cn_type b) {
  if (a == b) return true;
  if (a->kind != b->kind) return false;
  if (a->kind == CN_TYPE_TENSOR) return a->element == b->element && cn_shapes_compatible(a, b);
  if (a->kind != CN_TYPE_TUPLE || a->inputs.count != b->inputs.count) return false;
  for (size_t i = 0; i < a->inputs.count; i++)
    if (!cn_types_compatible(a->inputs.items[i], b->inputs.items[i])) return false;
  return true;
}

// Null if the two types keep the op's traits, else the respect in which they should agree.
static const char *broken_tie(const cn_op *op, cn_type a, cn_type b) {
  if (cn_op_has_trait(op, CN_SAME_TYPE)) return "type";
  if (cn_op_has_trait(op, CN_SAME_ELEMENT_TYPE) && cn_element_type(a) != cn_element_type(b))
    return "element type";
  bool is_shaped = cn_type_is_shaped(a) || cn_type_is_shaped(b);
  if (cn_op_has_trait(op, CN_SAME_SHAPE) && is_shaped && (a->kind != b->kind || !cn_shapes_compatible(a, b)))
    return "shape";
  return NULL;
}

static cairn_status *check_ties(const cn_op *op) {
  cn_type model = NULL;
  for (size_t i = 0; i < op->operands.count + op->results.count; i++) {
    cn_type type = (i < op->operands.count ? cn_operand(op, i) : cn_result(op, i - op->operands.count))->type;
    if (type == model) continue;
    const char *tie = model ? broken_tie(op, model, type) : NULL;
    if (tie)
      return cn_op_error(op, "requires the same %s for all operands and results, but has %s and %s", tie,
                         cn_type_text(model), cn_type_text(type));
    if (!model || !cn_type_is_static(model)) model = type;
  }
  return NULL;
}

cairn_status *cn_verify_inputs(const cn_op *op) {
  const cn_op_def *def = op->def;
  CN_TRY(cn_op_def_has_groups(def) ? check_group_sizes(op)
                                   : cn_check_field_count(op, "operand", def->operands, op->operands.count));
  CN_TRY(cn_check_field_count(op, "result", def->results, op->results.count));
  CN_TRY(cn_check_field_count(op, "region", def->regions, op->region_count));
  CN_TRY(cn_check_field_count(op, "successor", def->successors, op->successor_count));
  CN_TRY(check_attrs(op));
  return check_groups(op, "operand", def->operands, op->operands, cn_operand_group);
}

cairn_status *cn_verify_fields(const cn_op *op) {
  CN_TRY(cn_verify_inputs(op));
  CN_TRY(check_groups(op, "result", op->def->results, op->results, cn_result_group));
  return cn_op_has_trait(op, CN_SAME_TYPE | CN_SAME_ELEMENT_TYPE | CN_SAME_SHAPE) ? check_ties(op) : NULL;
}

cairn_status *cn_check_types(const cn_op *op, const char *values_name, cn_values values,
                             const char *types_name, cn_types types) {
  if (values.count != types.count)
    return cn_op_error(op, "has %zu %s%s for %zu %s%s", values.count, values_name,
                       values.count == 1 ? "" : "s", types.count, types_name, types.count == 1 ? "" : "s");
  for (size_t i = 0; i < values.count; i++)
    if (values.items[i]->type != types.items[i])
      return cn_op_error(op, "%s #%zu has type %s, which doesn't match %s type %s", values_name, i,
                         cn_type_text(values.items[i]->type), types_name, cn_type_text(types.items[i]));
  return NULL;
}

cairn_status *cn_check_body(const cn_op *op, size_t region, cn_types arguments, const cn_op_def *terminator) {
  const cn_block *body = cn_op_body(op, region);
  if (!body || !body->last || body->last->def != terminator)
    return cn_op_error(op, "region #%zu must end in '%s'", region, terminator->name);
  return cn_check_types(op, "block argument", body->arguments, "expected argument", arguments);
}
