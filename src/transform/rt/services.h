// Calls from generated code to functions that the runtime or the host serves, on scalars.
#ifndef CN_RT_SERVICES_H
#define CN_RT_SERVICES_H
#include "ir/builder.h"
#include "ir/symbol_table.h"

typedef struct cn_services {
  cn_symbol_table symbols;
  cn_map declarations; // By target and type.
} cn_services;

// A func.call of a declaration marked rt.direct_custom_call, which is added if need be.
cn_op *cn_build_service_call(cn_services *services, cn_builder *builder, const char *target,
                             cn_values operands, cn_types results);
// The same for a service that gives one index.
cn_value *cn_ask_service(cn_services *services, cn_builder *builder, const char *target, cn_values operands);
// Marks a call, and so its site, as one of a C function. The host may then look its target up in libraries.
#define CN_C_FUNCTION "c_function"
#endif
