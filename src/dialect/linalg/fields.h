// What the definitions of the ops with `ins` and `outs` share.
#ifndef CN_LINALG_FIELDS_H
#define CN_LINALG_FIELDS_H
#define CN_INS_AND_OUTS                                                                                      \
  .operands = CN_FIELDS({"inputs", CN_ANY_TYPE, CN_VARIADIC},                                                \
                        {"outputs", CN_RANKED_TENSOR | CN_MEMREF, CN_VARIADIC}),                             \
  .results = CN_FIELDS({"result_tensors", CN_RANKED_TENSOR, CN_VARIADIC})
#define CN_INS_AND_OUTS_FORMAT                                                                               \
  "(`ins` `(` $inputs^ `:` type($inputs) `)`)? (`outs` `(` $outputs^ `:` type($outputs) `)`)? "
#define CN_RESULT_TENSORS_FORMAT "(`->` custom<ResultTypes>(type($result_tensors))^)?"

// Of the two ops that structured.h describes.
#define CN_STRUCTURED_FIELDS                                                                                 \
  CN_INS_AND_OUTS,                                                                                           \
      .attrs =                                                                                               \
          CN_FIELDS({"indexing_maps", CN_ARRAY_ATTR}, {"iterator_types", CN_ARRAY_ATTR},                     \
                    {"doc", CN_STRING_ATTR, CN_OPTIONAL}, {"library_call", CN_STRING_ATTR, CN_OPTIONAL}),    \
      .regions = CN_FIELDS({"region"}), .traits = CN_RECURSIVE_EFFECTS | CN_SINGLE_BLOCK,                    \
      .verify = CN_HOOK(cn_linalg_verify_structured), .parse = CN_HOOK(cn_linalg_parse_structured),          \
      .print = CN_HOOK(cn_linalg_print_structured)
#endif
