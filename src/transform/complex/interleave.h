// Complex values as functions pass them: one real tensor with a last dimension of 2, which is the same memory
// as the complex tensor. A complex scalar counts as a tensor of rank zero.
#ifndef CN_INTERLEAVE_H
#define CN_INTERLEAVE_H
#include "transform/complex/pair.h"

static inline bool cn_holds_complex(cn_type type) { return cn_element_type(type)->kind == CN_TYPE_COMPLEX; }

// `type` is complex and static in all three.
cn_type cn_interleaved_type(cn_arena *arena, cn_type type);
cn_value *cn_interleave(cn_arena *arena, cn_builder *builder, cn_type type, cn_pair parts);
cn_pair cn_deinterleave(cn_arena *arena, cn_builder *builder, cn_type type, cn_value *interleaved);

// The parts of a dense attribute or a resource, as constants.
cn_pair cn_split_constant(cn_arena *arena, cn_builder *builder, cn_attr constant);
#endif
