// Types, constants, globals and the heads of functions.
#include "target/llvm/write.h"

static void write_type_list(cn_llvm_writer *writer, cn_buffer *text, cn_types types) {
  for (size_t i = 0; i < types.count; i++)
    cn_buffer_format(text, "%s%s", i ? ", " : "", cn_llvm_type_name(writer, types.items[i]));
}

static const char *result_name(cn_llvm_writer *writer, cn_type signature) {
  return signature->results.count ? cn_llvm_type_name(writer, signature->results.items[0]) : "void";
}

static void write_dialect_type(cn_llvm_writer *writer, cn_buffer *text, cn_type type) {
  cn_attr fields = type->parameters;
  if (fields->def == &cn_llvm_array_def) {
    cn_buffer_format(text, "[%lld x %s]", (long long)cn_llvm_array_get_size(fields),
                     cn_llvm_type_name(writer, cn_llvm_array_get_element(fields)));
  } else if (fields->def == &cn_llvm_struct_def) {
    cn_buffer_format(text, cn_llvm_struct_get_packed(fields) ? "<{" : "{");
    write_type_list(writer, text, cn_llvm_members(type));
    cn_buffer_format(text, cn_llvm_struct_get_packed(fields) ? "}>" : "}");
  } else if (fields->def == &cn_llvm_func_def) {
    cn_type signature = cn_llvm_signature(type);
    cn_buffer_format(text, "%s (", result_name(writer, signature));
    write_type_list(writer, text, signature->inputs);
    cn_buffer_format(text, "%s)",
                     !cn_llvm_func_get_variadic(fields) ? ""
                     : signature->inputs.count          ? ", ..."
                                                        : "...");
  } else {
    cn_buffer_format(text, "i8*"); // A CPU has one address space.
  }
}

const char *cn_llvm_type_name(cn_llvm_writer *writer, cn_type type) {
  const char *name = cn_map_get(&writer->type_names, type);
  if (name) return name;
  cn_buffer text = {.arena = writer->arena};
  if (type->kind == CN_TYPE_VECTOR)
    cn_buffer_format(&text, "<%lld x %s>", (long long)cn_element_count(type),
                     cn_llvm_type_name(writer, type->element));
  else if (type->kind == CN_TYPE_FLOAT)
    cn_buffer_format(&text, type->width == 64        ? "double"
                            : type->width == 32      ? "float"
                            : type->format == CN_F16 ? "half"
                                                     : "bfloat");
  else if (type->kind == CN_TYPE_DIALECT)
    write_dialect_type(writer, &text, type);
  else
    cn_buffer_format(&text, "i%u", type->width);
  name = cn_buffer_text(&text).data;
  cn_map_put(writer->arena, &writer->type_names, type, name);
  return name;
}

static void write_string(cn_buffer *text, const char *prefix, cairn_text bytes) {
  static const char digits[] = "0123456789ABCDEF";
  cn_buffer_format(text, "%s\"", prefix);
  for (size_t i = 0; i < bytes.size; i++) {
    unsigned char byte = (unsigned char)bytes.data[i];
    bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    cn_buffer_append(text, is_plain
                               ? (cairn_text){bytes.data + i, 1}
                               : (cairn_text){(const char[]){'\\', digits[byte >> 4], digits[byte & 15]}, 3});
  }
  cn_buffer_format(text, "\"");
}

const char *cn_llvm_symbol_name(cn_llvm_writer *writer, cn_attr name) {
  cn_buffer text = {.arena = writer->arena};
  write_string(&text, "@", (name->kind == CN_ATTR_SYMBOL ? cn_symbol_leaf(name) : name)->data);
  return cn_buffer_text(&text).data;
}

// A float is written as the bits of the double that equals it. Those of a NaN are moved, so that it keeps
// them all.
static void write_number(cn_buffer *text, cn_type type, cn_attr number) {
  uint64_t bits = (uint64_t)number->integer & cn_low_bits(type->width);
  if (type->kind != CN_TYPE_FLOAT) {
    cn_buffer_format(text, "%lld", (long long)number->integer);
  } else if (type->width == 16) {
    cn_buffer_format(text, "0x%c%04X", type->format == CN_F16 ? 'H' : 'R', (unsigned)bits);
  } else {
    double value = cn_attr_double(number);
    if (type->width == 32 && __builtin_isnan(value))
      bits = bits >> 31 << 63 | 0x7FFULL << 52 | (bits & cn_low_bits(23)) << 29;
    else if (type->width == 32)
      memcpy(&bits, &value, sizeof bits);
    cn_buffer_format(text, "0x%016llX", (unsigned long long)bits);
  }
}

// The members of an array attribute go to those of the type; dense elements fill it in order from `*next`.
static void write_part(cn_llvm_writer *writer, cn_buffer *text, cn_type type, cn_attr value, int64_t *next) {
  if (type->width) {
    write_number(text, type, value->kind == CN_ATTR_DENSE ? cn_dense_element(value, (*next)++) : value);
    return;
  }
  bool is_vector = type->kind == CN_TYPE_VECTOR;
  bool is_packed =
      cn_is_dialect_type(type, &cn_llvm_struct_def) && cn_llvm_struct_get_packed(type->parameters);
  const char *brackets = is_vector ? "<>" : cn_is_dialect_type(type, &cn_llvm_array_def) ? "[]" : "{}";
  cn_buffer_format(text, "%s%c", is_packed ? "<" : "", brackets[0]);
  for (int64_t i = 0; is_vector ? i < cn_element_count(type) : cn_llvm_member_type(type, i) != NULL; i++) {
    cn_type member = is_vector ? type->element : cn_llvm_member_type(type, i);
    cn_buffer_format(text, "%s%s ", i ? ", " : "", cn_llvm_type_name(writer, member));
    if (value->kind == CN_ATTR_ARRAY)
      cn_llvm_write_constant(writer, text, member, value->children.items[i]);
    else
      write_part(writer, text, member, value, next);
  }
  cn_buffer_format(text, "%c%s", brackets[1], is_packed ? ">" : "");
}

void cn_llvm_write_constant(cn_llvm_writer *writer, cn_buffer *text, cn_type type, cn_attr value) {
  if (value->kind == CN_ATTR_RESOURCE) value = cn_dense_contents(value);
  if (value->kind == CN_ATTR_STRING)
    write_string(text, "c", value->data);
  else if (cn_attr_is_splat(value) && !cn_dense_element(value, 0)->integer)
    cn_buffer_format(text, "zeroinitializer");
  else
    write_part(writer, text, type, value, &(int64_t){0});
}

const char *cn_llvm_constant_text(cn_llvm_writer *writer, const cn_value *value) {
  cn_buffer text = {.arena = writer->arena};
  switch (value->op ? value->op->id : CN_UNREGISTERED_OP) {
  case CN_LLVM_UNDEF: return "undef";
  case CN_LLVM_POISON: return "poison";
  case CN_LLVM_ZERO: return "zeroinitializer";
  case CN_LLVM_CONSTANT: cn_llvm_write_constant(writer, &text, value->type, value->op->attrs[0]); break;
  case CN_LLVM_ADDRESSOF: {
    const cn_op *symbol = cn_symbol_find(&writer->symbols, value->op->attrs[0]);
    cn_buffer_format(&text, "bitcast (%s* %s to i8*)", cn_llvm_type_name(writer, symbol->attrs[0]->type),
                     cn_llvm_symbol_name(writer, value->op->attrs[0]));
    break;
  }
  default: return NULL;
  }
  return cn_buffer_text(&text).data;
}

static const char *linkage_of(int64_t linkage) { return cn_llvm_linkage_def.cases.items[linkage]; }

static cairn_status *write_global(cn_llvm_writer *writer, const cn_op *op) {
  cn_type type = cn_llvm_global_global_type(op);
  cn_attr value = cn_llvm_global_value(op);
  const cn_block *initializer = cn_op_body(op, 0);
  int64_t linkage = cn_llvm_global_linkage(op);
  bool is_defined = value || initializer || linkage != CN_LLVM_LINKAGE_EXTERNAL;
  cn_buffer_format(writer->text, "%s = %s %s%s %s ", cn_llvm_symbol_name(writer, cn_symbol_name(op)),
                   is_defined && linkage == CN_LLVM_LINKAGE_EXTERNAL ? "" : linkage_of(linkage),
                   cn_op_attr(op, "thread_local_") ? "thread_local " : "",
                   cn_llvm_global_constant(op) ? "constant" : "global", cn_llvm_type_name(writer, type));
  const char *computed = initializer  ? cn_llvm_constant_text(writer, cn_operand(initializer->last, 0))
                         : is_defined ? "undef"
                                      : "";
  if (!computed)
    return cn_op_unsupported(op, "can be written as LLVM IR only if its region returns a constant op");
  if (value)
    cn_llvm_write_constant(writer, writer->text, type, value);
  else
    cn_buffer_append(writer->text, cn_text(computed));
  if (cn_llvm_global_alignment(op))
    cn_buffer_format(writer->text, ", align %lld", (long long)cn_llvm_global_alignment(op));
  cn_buffer_format(writer->text, "\n");
  return NULL;
}

static cairn_status *write_function(cn_llvm_writer *writer, const cn_op *op) {
  cn_type type = cn_llvm_func_function_type(op), signature = cn_llvm_signature(type);
  cn_buffer_format(writer->text, "\n%s %s %s %s(", cn_op_body(op, 0) ? "define" : "declare",
                   linkage_of(cn_llvm_func_linkage(op)), result_name(writer, signature),
                   cn_llvm_symbol_name(writer, cn_symbol_name(op)));
  for (size_t i = 0; i < signature->inputs.count; i++)
    cn_buffer_format(writer->text, "%s%s %%v%zu", i ? ", " : "",
                     cn_llvm_type_name(writer, signature->inputs.items[i]), i);
  cn_buffer_format(writer->text, "%s)",
                   !cn_llvm_func_get_variadic(type->parameters) ? ""
                   : signature->inputs.count                    ? ", ..."
                                                                : "...");
  if (cn_op_body(op, 0)) CN_TRY(cn_llvm_write_body(writer, op));
  cn_buffer_format(writer->text, "\n");
  return NULL;
}

cairn_status *cn_write_llvm(cn_buffer *text, cn_op *module) {
  cn_llvm_writer writer = {text, text->arena, cn_symbol_table_make(text->arena, module),
                           .declarations.arena = text->arena};
  CN_EACH_OP(op, cn_op_body(module, 0)) {
    if (op->id != CN_LLVM_FUNC && op->id != CN_LLVM_GLOBAL)
      return cn_op_unsupported(op, "is not supported in LLVM IR");
    CN_TRY((op->id == CN_LLVM_FUNC ? write_function : write_global)(&writer, op));
  }
  cn_buffer_format(text, "\n%s", cn_buffer_text(&writer.declarations).data);
  return NULL;
}
