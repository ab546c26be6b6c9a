// The check also brings the pages in, which the call that follows would have to do otherwise.
#include "runtime/file/weights.h"
#include "runtime/file/checksum.h"
#include "runtime/file/format.h"

static void check_block(cn_execution_context *context, const uint64_t *slots, int64_t block) {
  (void)context;
  cn_weights *weights = (cn_weights *)(uintptr_t)slots[0];
  int64_t start = block * CN_WEIGHT_BLOCK_BYTES;
  cairn_text bytes = {weights->bytes.data + start,
                      (size_t)cn_min(CN_WEIGHT_BLOCK_BYTES, (int64_t)weights->bytes.size - start)};
  if (cn_checksum(bytes) != weights->block_checksums[block]) weights->are_damaged = true;
}

cairn_status *cn_check_weights(cn_weights *weights, cn_execution_context *context) {
  if (!weights->are_checked) {
    uint64_t slot = (uintptr_t)weights;
    int64_t count = (int64_t)weights->block_count;
    if (context)
      context->imports->parallel(context, check_block, &slot, count);
    else
      for (int64_t block = 0; block < count; block++) check_block(NULL, &slot, block);
    weights->are_checked = true;
  }
  if (!weights->are_damaged) return NULL;
  return cn_error(CAIRN_INVALID_ARGUMENT, "%s is damaged: its weights do not match their checksums",
                  weights->name);
}
