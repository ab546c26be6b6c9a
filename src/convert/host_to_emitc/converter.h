// What the parts of convert-host-to-emitc share.
//
// Each function is built anew in one forward walk. An op becomes C operators where those do just what it
// does, and otherwise a call of a small helper, whose text goes ahead of the functions when it is first
// needed.
#ifndef CN_HOST_TO_EMITC_H
#define CN_HOST_TO_EMITC_H
#include "dialect/emitc/types.h"
#include "ir/pass.h"
#include "ir/symbol_table.h"

// How C holds a value. Integers are unsigned, so that they wrap, and narrow ones are extended with zeros to
// 32 bits. A mask is a vector of signed lanes that are 0 or -1, as wide as those that were compared.
typedef struct cn_c_form {
  char kind; // u, i or f; b for bool; z for size_t. Zero if C has no such type.
  uint8_t bits, lanes;
} cn_c_form;

static inline cn_c_form cn_c_with_kind(cn_c_form form, char kind) {
  return (cn_c_form){kind, form.bits, form.lanes};
}
static inline cn_c_form cn_c_with_bits(cn_c_form form, int bits) {
  return (cn_c_form){form.kind, (uint8_t)bits, form.lanes};
}
static inline cn_c_form cn_c_with_lanes(cn_c_form form, int lanes) {
  return (cn_c_form){form.kind, form.bits, (uint8_t)lanes};
}
// What a comparison of such values gives.
static inline cn_c_form cn_c_mask_of(cn_c_form form) {
  return form.lanes == 1 ? (cn_c_form){'b', 1, 1} : (cn_c_form){'i', form.bits == 64 ? 64 : 32, form.lanes};
}

typedef struct cn_c_converter {
  cn_context *context;
  cn_arena *arena;
  const cn_target *target;
  cairn_text model; // The prefix of the names that other C files see. Empty if symbols keep their names.
  cn_symbol_table symbols;
  cn_builder builder, prelude;
  cn_mapping values;
  cn_map forms;   // Of C types.
  cn_map written; // The names, as string attributes, that the prelude defines or that symbols have taken.
  cn_map renamed; // From symbols, and from the descriptions of custom calls, to their C names.
  size_t last_suffix;
  bool has_entry_points;
  cn_value *call; // If so, every function takes a cn_call first. This is the current one's.
  int64_t arena_bytes, scratch_bytes, temporary_bytes;
  CN_LIST(cn_attr) imports; // Declarations of the functions that the user must supply.
} cn_c_converter;

#define CN_C_TEXT(self, ...) (cn_text_format((self)->arena, __VA_ARGS__).data)

// values.c
// Of a scalar or a vector of the source. The stored form is the one in memory.
cn_c_form cn_c_form_of(const cn_c_converter *self, cn_type type);
cn_c_form cn_c_stored_form(const cn_c_converter *self, cn_type type);
// Of a value that has been converted.
cn_c_form cn_c_form_in(const cn_c_converter *self, const cn_value *value);
cn_c_form cn_c_index_form(const cn_c_converter *self);
const char *cn_c_form_name(const cn_c_converter *self, cn_c_form form);
cn_type cn_c_type(cn_c_converter *self, cn_c_form form);
// Null if C has no counterpart.
cn_type cn_c_converted_type(cn_c_converter *self, cn_type type);
cairn_status *cn_c_check_types(cn_c_converter *self, const cn_op *op, cn_types types);

// The counterpart of a source value, ready for use here.
cn_value *cn_c_value(cn_c_converter *self, cn_value *value);
static inline cn_value *cn_c_operand(cn_c_converter *self, const cn_op *op, size_t position) {
  return cn_c_value(self, cn_operand(op, position));
}
// The same, with masks in the one form that variables and functions take.
cn_values cn_c_values(cn_c_converter *self, cn_values values);
// `value` may be a variable, which is then read at each use.
static inline void cn_c_bind(cn_c_converter *self, const cn_op *op, size_t position, cn_value *value) {
  cn_map_value(&self->values, cn_result(op, position), value);
}

// Every lane has these bits.
cn_value *cn_c_constant(cn_c_converter *self, cn_c_form form, uint64_t bits);
cn_value *cn_c_constant_lanes(cn_c_converter *self, cn_c_form form, const uint64_t *lanes);
cn_value *cn_c_index(cn_c_converter *self, int64_t value);
cn_value *cn_c_text(cn_c_converter *self, const char *text);
cn_value *cn_c_variable(cn_c_converter *self, cn_type type);
cn_value *cn_c_subscript(cn_c_converter *self, cn_value *base, cn_value *index, cn_type element);
cn_value *cn_c_cast(cn_c_converter *self, cn_value *value, cn_type type);
// Keeps the number, or keeps the bits.
cn_value *cn_c_convert(cn_c_converter *self, cn_value *value, cn_c_form form);
cn_value *cn_c_reinterpret(cn_c_converter *self, cn_value *value, cn_c_form form);
// The result has the left operand's type. The right one may be a scalar.
cn_value *cn_c_binary(cn_c_converter *self, const cn_op_def *def, cn_value *left, cn_value *right);
cn_value *cn_c_binary_with(cn_c_converter *self, const cn_op_def *def, cn_value *left, uint64_t right);
cn_value *cn_c_compare(cn_c_converter *self, int predicate, cn_value *left, cn_value *right);
cn_value *cn_c_not(cn_c_converter *self, cn_value *condition);
cn_value *cn_c_select(cn_c_converter *self, cn_value *condition, cn_value *if_true, cn_value *if_false);
// A call that writes no memory, and one that may. A null result type is none.
cn_value *cn_c_apply(cn_c_converter *self, const char *callee, cn_type result, cn_values arguments);
cn_value *cn_c_call(cn_c_converter *self, const char *callee, cn_type result, cn_values arguments);
void cn_c_statement(cn_c_converter *self, const char *text);
// Goes on in a new block of the region, and returns the builder to come back to.
cn_builder cn_c_enter(cn_c_converter *self, cn_region *region, cn_types arguments);
void cn_c_leave(cn_c_converter *self, cn_builder outer);

// helpers.c
// Whether the prelude lacks `name` so far. It is taken to have it from now on.
bool cn_c_is_new(cn_c_converter *self, const char *name);
void cn_c_add_to_prelude(cn_c_converter *self, const char *text);
void cn_c_start_prelude(cn_c_converter *self);
// The C name of a helper of helpers.def. `other` is its second form, if it has one.
const char *cn_c_helper_with(cn_c_converter *self, const char *name, cn_c_form form, cn_c_form other);
static inline const char *cn_c_helper(cn_c_converter *self, const char *name, cn_c_form form) {
  return cn_c_helper_with(self, name, form, (cn_c_form){0});
}
// Calls a helper whose form and result are those of its first argument.
cn_value *cn_c_apply_helper(cn_c_converter *self, const char *name, cn_values arguments);
// A function of the C library, on each lane.
cn_value *cn_c_apply_library(cn_c_converter *self, const char *function, cn_values arguments);

// pass.c
cairn_status *cn_c_unsupported(const cn_op *op);
// A free identifier that starts with `prefix` and resembles `name`.
const char *cn_c_new_name(cn_c_converter *self, const char *prefix, cairn_text name);
// All ops but the terminator.
cairn_status *cn_c_convert_block(cn_c_converter *self, const cn_block *block);

// Each of these is handed only its own ops.
cairn_status *cn_c_convert_elementwise(cn_c_converter *self, cn_op *op); // arithmetic.c
cairn_status *cn_c_convert_vector_op(cn_c_converter *self, cn_op *op);   // vectors.c
cairn_status *cn_c_convert_access(cn_c_converter *self, cn_op *op);      // memory.c
cairn_status *cn_c_convert_buffer_op(cn_c_converter *self, cn_op *op);
cairn_status *cn_c_convert_control(cn_c_converter *self, cn_op *op); // control.c
cairn_status *cn_c_convert_function(cn_c_converter *self, cn_op *function, cn_op **out_converted);
cairn_status *cn_c_convert_runtime_op(cn_c_converter *self, cn_op *op);  // runtime.c
cairn_status *cn_c_convert_custom_call(cn_c_converter *self, cn_op *op); // custom_calls.c

// control.c
// Enters a loop from zero, and returns its counter.
cn_value *cn_c_enter_count(cn_c_converter *self, cn_value *end, int64_t step, cn_builder *out_outer);
// Calls the counterpart of the source's function.
cn_op *cn_c_call_function(cn_c_converter *self, cn_attr symbol, cn_values arguments);

// arithmetic.c
// Applies an op of arith or math to integers of `width` bits, or to floats. Null if C cannot.
cn_value *cn_c_compute(cn_c_converter *self, cn_op_id id, int width, cn_values operands);
// From an integer of `width` bits to the integer type `to`.
cn_value *cn_c_resize(cn_c_converter *self, cn_value *value, int width, cn_type to, bool is_signed);

// memory.c
cn_value *cn_c_to_stored(cn_c_converter *self, cn_value *value, cn_type type);
cn_value *cn_c_from_stored(cn_c_converter *self, cn_value *stored, cn_type type);
// A pointer or an array, as a `void *`.
cn_value *cn_c_address(cn_c_converter *self, cn_value *memory);
cairn_status *cn_c_check_contiguous(const cn_op *op, cn_type type);

// lapack.c
struct cn_lapack_site;
// Writes a function that takes the cn_call and then the site's buffers.
void cn_c_write_lapack_call(cn_c_converter *converter, const char *name, const struct cn_lapack_site *site,
                            const char *routine, size_t argument_count, size_t result_count);
#endif
