// What the printer's files share.
#ifndef CN_PRINTER_STATE_H
#define CN_PRINTER_STATE_H
#include "ir/text/format.h"
#include "ir/text/printer.h"

enum { CN_ALIAS_KIND_COUNT = 3 };
typedef struct cn_alias cn_alias;
typedef struct cn_aliases {
  cn_map by_attr;
  CN_LIST(cn_alias *) all;
  size_t counts[CN_ALIAS_KIND_COUNT];
  int depth; // The greatest of those that were printed.
  bool is_in_op_location, is_numbered;
  // The order of first use in the text is not always the order of the numbers. A survey finds the latter.
  bool needs_survey, is_surveying;
} cn_aliases;

// What the custom form of the current op has printed or left out so far.
typedef struct cn_printed_op {
  const cn_op *op;
  uint64_t omitted_fields; // Bit i stands for def->attrs.items[i].
  CN_LIST(cairn_text) omitted_names;
  bool wants_space, follows_punctuation;
} cn_printed_op;

struct cn_printer {
  cn_buffer *out;
  cn_arena *arena;
  cn_print_options options;
  size_t indent;
  const char *default_dialect;
  cn_printed_op current;

  cn_map names; // Of block arguments, of blocks, and of ops for their results.
  cn_map implied_bodies;
  cn_set formats;
  bool uses_aliases;
  cn_aliases aliases;
  cn_map resource_names;
  CN_LIST(cn_attr) resources;
};

static inline void cn_print_text(cn_printer *printer, cairn_text text) {
  cn_buffer_append(printer->out, text);
}
static inline void cn_print_character(cn_printer *printer, char character) {
  *cn_buffer_extend(printer->out, 1) = character;
}
// Bare if it is a word, otherwise as a string.
void cn_print_key(cn_printer *printer, cairn_text name);
void cn_print_unsigned(cn_printer *printer, uint64_t number);
// An integer or `?`.
void cn_print_extent(cn_printer *printer, int64_t extent);
// One number of an integer, index or float type, from cn_element_bytes(type) bytes. Returns false if a float
// had to be written as its bits.
bool cn_print_scalar(cn_printer *printer, cn_type type, const char *bytes);

// An attribute in the short form that format.h gives for its class. `def` is the field's cn_field_attr_def.
void cn_print_field(cn_printer *printer, const cn_field *field, const cn_attr_def *def, cn_attr attr);
// A dialect's attribute or type in full. `sigil` is `#` or `!`.
void cn_print_dialect_symbol(cn_printer *printer, char sigil, cn_attr attr);
// For a map, a set or a location.
void cn_print_alias(cn_printer *printer, cn_attr attr);
void cn_number_aliases(cn_printer *printer);
// Those that go before the IR, or those that go after it.
void cn_print_alias_definitions(cn_printer *printer, bool is_early);
// A map, a set or a bare expression.
void cn_print_affine(cn_printer *printer, cn_attr attr);
// `loc(...)`, with aliases for its parts. That of an op is an alias itself.
void cn_print_location(cn_printer *printer, cn_attr location);
void cn_print_op_location(cn_printer *printer, cn_attr location);
void cn_print_argument_location(cn_printer *printer, cn_attr location);
// These leave out the type of a dense attribute or resource.
void cn_print_dense(cn_printer *printer, cn_attr dense);
void cn_print_resource(cn_printer *printer, cn_attr resource);
void cn_print_dense_array(cn_printer *printer, cn_attr array);
// `{-# ... #-}` with the blobs of the resources printed so far, if there are any.
void cn_print_file_metadata(cn_printer *printer);

// Names the results of `root`, and every value and block inside it.
void cn_name_values(cn_printer *printer, const cn_op *root);
// `%name` or `%name:count`.
void cn_print_result_names(cn_printer *printer, const cn_op *op);
#endif
