// Every row of the AArch64 opcode table, at every size, is listed as text from which LLVM's assembler makes
// the same word.
#include "support/map.h"
#include "target/arm64/encode.h"
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum { SAMPLES = 24 };

typedef CN_LIST(uint32_t) word_list;

// Flips random bits of the row's plainest word, and keeps each flip that leaves it the same instruction. That
// reaches every field without knowing where they are. Distances stay positive, since text has no wrap-around.
static uint32_t vary(cn_arm64_fields plain, uint64_t *random) {
  uint32_t word = cn_arm64_encode(plain);
  for (int bit = 0; bit < 32; bit++) {
    *random = cn_hash_mix(*random + 1, 0x5DEECE66D);
    cn_arm64_fields read;
    if (*random >> 32 & 1 || !cn_arm64_decode(word ^ 1U << bit, &read)) continue;
    cn_arm64_immediate meaning = cn_arm64_rows[plain.opcode].immediates[0];
    bool is_distance =
        meaning == CN_ARM64_IS_NEAR || meaning == CN_ARM64_IS_FAR || meaning == CN_ARM64_IS_PAGE;
    bool is_unpredictable =
        (plain.opcode == CN_ARM64_POP || plain.opcode == CN_ARM64_FPOP) && read.d == read.a;
    if (read.opcode == plain.opcode && !is_unpredictable && !(is_distance && read.immediates[0] < 0))
      word ^= 1U << bit;
  }
  return word;
}

static word_list sample_words(cn_arena *arena) {
  word_list words = {0};
  uint64_t random = 0;
  for (int opcode = CN_FIRST_TARGET_OPCODE; opcode < CN_ARM64_OPCODE_COUNT; opcode++) {
    CN_EACH_BIT(logarithm, cn_arm64_rows[opcode].sizes) {
      cn_arm64_fields plain = {(uint8_t)opcode, (uint8_t)(1 << logarithm)}, read;
      plain.a = opcode == CN_ARM64_POP || opcode == CN_ARM64_FPOP;
      plain.immediates[0] = cn_arm64_fits(opcode, plain.size, 1);
      assert_true(cn_arm64_decode(cn_arm64_encode(plain), &read));
      assert_int_equal(read.opcode, opcode);
      for (int i = 0; i < SAMPLES; i++) CN_PUSH(arena, &words, vary(plain, &random));
    }
  }
  return words;
}

static cairn_text text_of(cn_arena *arena, const uint32_t *word) {
  cn_buffer text = {.arena = arena};
  cn_arm64_disassemble((cairn_text){(const char *)word, sizeof *word}, 0, &text);
  return cn_buffer_text(&text);
}

static void agrees_with_an_assembler(void **state) {
  (void)state;
  cn_arena arena = cn_arena_make(cairn_system_allocator());
  word_list words = sample_words(&arena);
  FILE *source = tmpfile();
  for (size_t i = 0; i < words.count; i++) fprintf(source, "%s\n", text_of(&arena, &words.items[i]).data);
  fflush(source);
  FILE *assembled = popen(
      cn_text_format(&arena, "llvm-mc -triple=aarch64 -show-encoding /dev/fd/%d", fileno(source)).data, "r");
  size_t count = 0;
  for (char line[256]; fgets(line, sizeof line, assembled);) {
    const char *encoding = strstr(line, "encoding: [");
    unsigned char bytes[4];
    if (!encoding) continue;
    assert_true(count < words.count);
    if (sscanf(encoding, "encoding: [%hhx,%hhx,%hhx,%hhx]", bytes, bytes + 1, bytes + 2, bytes + 3) != 4 ||
        memcmp(bytes, &words.items[count], sizeof bytes) != 0)
      fail_msg("%#x is listed as '%s', which is %s", words.items[count],
               text_of(&arena, &words.items[count]).data, line);
    count++;
  }
  assert_int_equal(pclose(assembled), 0);
  assert_int_equal(count, words.count);
  fclose(source);
  cn_arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_an_assembler)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
