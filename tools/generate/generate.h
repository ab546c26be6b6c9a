// The build-time tool that turns each ops.def into ids, accessors, builders and tables. op_def.h says what it
// writes.
#ifndef GENERATE_H
#define GENERATE_H
#include "ir/op_def.h"
#include <stdio.h>

typedef enum record_kind { RECORD_END, RECORD_DIALECT, RECORD_OP, RECORD_ATTR } record_kind;

// A dialect is an array of records: first itself, last RECORD_END.
typedef struct record {
  record_kind kind;
  const char *name;
  cn_dialect dialect;
  cn_op_def op;
  cn_attr_def attr;
} record;

// A name made fit for C.
typedef struct identifier {
  char text[128];
} identifier;
identifier lower_case(const char *name);
identifier upper_case(const char *name);

// How an attribute of one class is passed in C. In both templates, @ stands for the value to convert.
typedef struct attr_conversion {
  const char *c_type, *decode, *encode;
} attr_conversion;
attr_conversion conversion_of(const cn_field *field);
// In a template, ~ stands for the definition that the field's `detail` names.
void write_template(FILE *out, const char *template, const char *value, const char *dialect,
                    const cn_field *field);

size_t count_flexible(cn_fields fields);
void write_builder_signature(FILE *out, const char *dialect, const record *item);
void write_builder(FILE *out, const char *dialect, const record *item);

// Reports mistakes in the records on standard error, and returns whether there were none.
bool check_dialect(const record *dialect);
void write_header(FILE *out, const record *dialect, size_t number);
void write_table(FILE *out, const record *dialect);
#endif
