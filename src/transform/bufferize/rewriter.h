// Rewriting ops that all work in place, in one forward walk.
//
// A tensor that has been rewritten gives way to a bufferization.to_tensor of its buffer, which goes once its
// users have been rewritten too. A tensor from an unknown op is read through a bufferization.to_buffer.
#ifndef CN_BUFFER_REWRITER_H
#define CN_BUFFER_REWRITER_H
#include "dialect/memref/build.h"
#include "transform/bufferize/behaviour.h"

// rewrite.c
cairn_status *cn_rewrite_on_buffers(cn_bufferizer *state, cn_op *op);
cairn_status *cn_rewrite_inside(cn_bufferizer *state, cn_op *op);
cn_value *cn_buffer_of(cn_bufferizer *state, cn_value *tensor);
// For the copies and sizes that MLIR rewrites after all else, which puts their bufferization.to_buffer ahead
// of the others.
cn_value *cn_late_buffer_of(cn_bufferizer *state, cn_value *tensor);
// Ends the walk: erases the borders that nothing uses, and puts the others in order.
void cn_settle_borders(cn_bufferizer *state);
// `values` has a memref for each result that is a tensor. Erases the op.
cairn_status *cn_replace_with_buffers(cn_bufferizer *state, cn_op *op, cn_values values);
// Makes a memref of a result or a block argument. Its users get a tensor as before.
void cn_retype(cn_bufferizer *state, cn_value *tensor, cn_type memref);
// Erases as many arguments, which are tensors, as there are memrefs to stand for them.
void cn_replace_last_arguments(cn_bufferizer *state, cn_block *block, cn_values memrefs);
// CN_INFERRED_LAYOUT counts as dynamic.
cn_type cn_buffer_type(const cn_bufferizer *state, cn_type tensor, cn_layout_rule layout);
// The type of any view that has the shape and the memory space of `memref`.
cn_type cn_with_dynamic_layout(cn_arena *arena, cn_type memref);
// A new row-major buffer. `like` has its shape, element and memory space.
cn_value *cn_allocate_buffer(const cn_bufferizer *state, cn_builder *builder, cn_type like, cn_values sizes);
cn_value *cn_copy_buffer(const cn_bufferizer *state, cn_builder *builder, cn_value *memref);
// Gives a memref operand this type: by a cast if that is sure to hold, else by a copy.
cairn_status *cn_coerce_operand(const cn_bufferizer *state, cn_op *op, size_t position, cn_type type);
cn_buffer_rewrite cn_rewrite_operands, cn_rewrite_to_tensor, cn_rewrite_to_buffer, cn_rewrite_dealloc_tensor;

// rewrite_views.c
cn_buffer_rewrite cn_rewrite_cast, cn_rewrite_bitcast, cn_rewrite_collapse_shape, cn_rewrite_expand_shape,
    cn_rewrite_reshape, cn_rewrite_extract_slice, cn_rewrite_insert_slice, cn_rewrite_materialize,
    cn_rewrite_extract, cn_rewrite_transfer, cn_rewrite_masked_write, cn_rewrite_insert,
    cn_rewrite_size_query, cn_rewrite_structured, cn_rewrite_dispatch;

// rewrite_new.c
cn_buffer_rewrite cn_rewrite_allocation, cn_rewrite_constant, cn_rewrite_from_elements, cn_rewrite_generate,
    cn_rewrite_concat;

// rewrite_control.c
cn_buffer_rewrite cn_rewrite_select, cn_rewrite_loop, cn_rewrite_forall, cn_rewrite_branches,
    cn_rewrite_function, cn_rewrite_return, cn_rewrite_call;
cairn_status *cn_rewrite_blocks(cn_bufferizer *state, cn_region *region);
// Changes the function's type alone, ahead of its body and its callers.
void cn_convert_signature(cn_bufferizer *state, cn_op *function);
// Has the function return buffers with the layouts that they really have.
void cn_infer_result_layouts(cn_bufferizer *state, cn_op *function);
#endif
