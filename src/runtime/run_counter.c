// The custom call cairn.count_runs, which returns how often its site has run since the program was loaded. It
// is the hidden state of stablehlo.rng.
#include "runtime/custom_call.h"
#include "runtime/element.h"
#include "support/text.h"
#include <stdatomic.h>

static cairn_status *count_run(const cn_invocation *invocation) {
  atomic_llong *const *counter = invocation->data;
  *(int64_t *)cn_invocation_result(invocation, 0).data = atomic_fetch_add(*counter, 1);
  return NULL;
}

cairn_status *cn_bind_run_counter(cn_arena *arena, const cairn_linker *linker,
                                  const cn_image_custom_call *site, cn_custom_call_handler *out_handler) {
  (void)linker;
  if (!cn_text_is(site->target, CN_COUNT_RUNS)) return NULL;
  cairn_signature types = site->signature.types;
  if (types.argument_count || types.result_count != 1 ||
      !cn_types_match(types.results[0], (cairn_type){CAIRN_I64}))
    return cn_site_error(site, CAIRN_INVALID_ARGUMENT,
                         "'cairn.count_runs' takes nothing and returns a tensor<i64>");
  atomic_llong *counter = CN_NEW(arena, atomic_llong, 1);
  *out_handler = (cn_custom_call_handler){count_run, cn_arena_copy(arena, &counter, 1, sizeof counter)};
  return NULL;
}
