// NVIDIA's library of math functions, by whose names MLIR's lowerings ask for them. Cairn does not link it:
// it turns the calls back into ops, and expands those as it does for a CPU.
#ifndef CN_LLVM_LIBDEVICE_H
#define CN_LLVM_LIBDEVICE_H
#include "convert/llvm/lowering.h"

// Calls of the library for scalars, and for vectors lane by lane.
cn_conversion_patterns cn_math_to_libdevice(cn_arena *arena);
// What a call of the function `name` gives, or null if the library has none of that name and type.
cn_value *cn_build_libdevice_function(cn_builder *builder, cairn_text name, cn_values arguments,
                                      cn_type result);
#endif
