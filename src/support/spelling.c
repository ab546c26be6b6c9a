#include "support/spelling.h"
#include "support/integers.h"
#include <ctype.h>
#include <stdio.h>

static int plain(char character) { return character == '_' ? '-' : tolower((unsigned char)character); }

// The fewest insertions, deletions, changes and swaps of neighbours that turn one text into the other.
static size_t edit_distance(cairn_text a, cairn_text b) {
  uint8_t costs[CN_LONGEST_SUGGESTION + 1][CN_LONGEST_SUGGESTION + 1];
  for (size_t i = 0; i <= a.size; i++) {
    for (size_t j = 0; j <= b.size; j++) {
      int64_t cost = (int64_t)(i + j);
      if (i && j)
        cost = cn_min(cn_min(costs[i - 1][j], costs[i][j - 1]) + 1,
                      costs[i - 1][j - 1] + (plain(a.data[i - 1]) != plain(b.data[j - 1])));
      if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
        cost = cn_min(cost, costs[i - 2][j - 2] + 1);
      costs[i][j] = (uint8_t)cost;
    }
  }
  return costs[a.size][b.size];
}

// A name is near if a third of what was written needs changing, or if that is a fair part of it.
void cn_offer_name(cn_speller *speller, cairn_text name) {
  enum { SHORTEST_PART = 4 };
  cairn_text written = speller->written;
  if (!written.size || written.size > CN_LONGEST_SUGGESTION || name.size > CN_LONGEST_SUGGESTION) return;
  size_t distance = edit_distance(written, name);
  bool is_part = written.size >= SHORTEST_PART && memmem(name.data, name.size, written.data, written.size);
  if (!is_part && distance > (written.size + 1) / 3) return;
  if (!speller->nearest.size || distance < speller->distance)
    *speller = (cn_speller){written, name, distance};
}

cn_suggestion cn_suggest(const cn_speller *speller, const char *prefix) {
  cn_suggestion suggestion = {""};
  if (speller->nearest.size)
    snprintf(suggestion.text, sizeof suggestion.text, "; did you mean '%s%.*s'?", prefix,
             CN_SHOW(speller->nearest));
  return suggestion;
}
