// Turns types, constants and attributes into the plain data of an image. Results live in context->constants.
#ifndef CN_DESCRIBE_H
#define CN_DESCRIBE_H
#include "ir/op.h"
#include "runtime/image.h"

// Fills `entry` from the attributes rt.signature, rt.donors, rt.shardings, rt.on_gpu and rt.gpu_arena_bytes
// of `function`.
cairn_status *cn_describe_entry(const cn_op *function, cn_image_entry *entry);

// Describes an rt.custom_call by its discardable attributes. If rt.signature is among them, it gives the
// types that the user wrote, and the op's last operands are the destinations of that signature's results.
cairn_status *cn_describe_custom_call(const cn_op *call, cairn_text target, cn_image_custom_call *out_call);

// Every element of a dense or resource attribute. Large data is not copied.
cairn_text cn_describe_constant(cn_attr value);
#endif
