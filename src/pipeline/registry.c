// The table of passes.
#include "pipeline/registry.h"
#include "pipeline/passes.h"

const cn_pass *const cn_all_passes[] = {
#define CN_PASS(name) &cn_##name##_pass,
#include "pipeline/passes.def"
#undef CN_PASS
    NULL};

const cn_pass *cn_find_pass(cairn_text name) {
  for (const cn_pass *const *pass = cn_all_passes; *pass; pass++)
    if (cn_text_is(name, (*pass)->name)) return *pass;
  return NULL;
}

cn_speller cn_nearest_pass(cairn_text name) {
  cn_speller speller = {.written = name};
  for (const cn_pass *const *pass = cn_all_passes; *pass; pass++)
    cn_offer_name(&speller, cn_text((*pass)->name));
  return speller;
}
