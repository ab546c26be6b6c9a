// Finding the name that a misspelt one was meant to be.
#ifndef CN_SPELLING_H
#define CN_SPELLING_H
#include "support/text.h"

enum { CN_LONGEST_SUGGESTION = 96 };

// Start with `(cn_speller){.written = name}`, and offer it each name that would have been right.
typedef struct cn_speller {
  cairn_text written, nearest;
  size_t distance;
} cn_speller;

// The name must outlive the speller.
void cn_offer_name(cn_speller *speller, cairn_text name);

typedef struct cn_suggestion {
  char text[CN_LONGEST_SUGGESTION + 32];
} cn_suggestion;

// The end of a message: "; did you mean 'PREFIXname'?", or nothing if no name was near enough.
cn_suggestion cn_suggest(const cn_speller *speller, const char *prefix);
#endif
