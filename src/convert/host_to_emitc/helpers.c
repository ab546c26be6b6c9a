// Writes the text that goes ahead of the functions: what all code needs, and each helper when it is first
// used.
#include "convert/host_to_emitc/converter.h"
#include <assert.h>

typedef struct helper {
  const char *name, *result, *parameters;
  const char *body, *scalar, *vector, *avx2, *avx512, *neon;
} helper;

static const helper helpers[] = {
#define CN_HELPER(name, ...) {#name, __VA_ARGS__},
#include "convert/host_to_emitc/helpers.def"
#undef CN_HELPER
};

static const char preamble[] = "// The code relies on each operation being rounded as it is written.\n"
                               "#ifdef __FAST_MATH__\n"
                               "#error \"this file must not be compiled with -ffast-math\"\n"
                               "#endif\n"
                               "#if defined(__GNUC__) && !defined(__clang__)\n"
                               "#pragma GCC optimize(\"fp-contract=off\")\n"
                               "#else\n"
                               "#pragma STDC FP_CONTRACT OFF\n"
                               "#endif\n"
                               "#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__\n"
                               "#error \"the constants in this file are little-endian\"\n"
                               "#endif\n"
                               "\n"
                               "#include <math.h>\n"
                               "#include <stdbool.h>\n"
                               "#include <stdint.h>\n"
                               "#include <string.h>\n"
                               "\n"
                               "#ifdef __GNUC__\n"
                               "// A model may compute what it does not use, or guard an access in a way "
                               "that the compiler cannot follow.\n"
                               "#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n"
                               "#pragma GCC diagnostic ignored \"-Wunused-variable\"\n"
                               "#pragma GCC diagnostic ignored \"-Wunused-but-set-variable\"\n"
                               "#pragma GCC diagnostic ignored \"-Wunused-function\"\n"
                               "#pragma GCC diagnostic ignored \"-Wtautological-compare\"\n"
                               "#pragma GCC diagnostic ignored \"-Wtype-limits\"\n"
                               "#pragma GCC diagnostic ignored \"-Warray-bounds\"\n"
                               "#define CN_INLINE static inline __attribute__((always_inline))\n"
                               "#define CN_NO_INLINE __attribute__((noinline))\n"
                               "#define CN_ALIASES __attribute__((may_alias))\n"
                               "#define CN_PREFETCH __builtin_prefetch\n"
                               "#else\n"
                               "#define CN_INLINE static inline\n"
                               "#define CN_NO_INLINE\n"
                               "#define CN_ALIASES\n"
                               "#define CN_PREFETCH(address, is_write, locality) (void)0\n"
                               "#endif\n"
                               "\n"
                               "// The same memory holds one type after another.\n"
                               "typedef uint8_t u8;\n"
                               "typedef CN_ALIASES uint16_t u16;\n"
                               "typedef CN_ALIASES uint32_t u32;\n"
                               "typedef CN_ALIASES uint64_t u64;\n"
                               "typedef CN_ALIASES size_t usize;\n"
                               "typedef CN_ALIASES float f32;\n"
                               "typedef CN_ALIASES double f64;\n"
                               "typedef int32_t i32;\n"
                               "typedef int64_t i64;\n";

static const char vector_preamble[] =
    "#if SIZE_MAX != UINT64_MAX\n"
    "#error \"this file is for a 64-bit machine; --target=scalar serves any\"\n"
    "#endif\n"
    "#pragma GCC diagnostic ignored \"-Wpsabi\"\n"
    "#define CN_EACH_LANE(count) _Pragma(\"GCC unroll 16\") for (int lane = 0; lane < (count); lane++)\n"
    "#define CN_VECTOR(type, ...) ((type){__VA_ARGS__})\n"
    "#ifdef __clang__\n"
    "#define CN_SHUFFLE(mask, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)\n"
    "#else\n"
    "#define CN_SHUFFLE(mask, a, b, ...) __builtin_shuffle(a, b, (mask){__VA_ARGS__})\n"
    "#endif\n";

bool cn_c_is_new(cn_c_converter *self, const char *name) {
  cn_attr key = cn_string_attr(self->context, cn_text(name));
  if (cn_map_get(&self->written, key)) return false;
  cn_map_put(self->arena, &self->written, key, key);
  return true;
}

void cn_c_add_to_prelude(cn_c_converter *self, const char *text) {
  cn_emitc_verbatim_build(&self->prelude, cn_string_attr(self->context, cn_text(text)));
}

void cn_c_start_prelude(cn_c_converter *self) {
  cn_c_add_to_prelude(self, preamble);
  if (self->target->vector_bytes) cn_c_add_to_prelude(self, vector_preamble);
}

typedef struct instance {
  cn_c_converter *converter;
  const helper *helper;
  cn_c_form form, other;
} instance;

static cn_c_form form_called(const instance *self, char letter) {
  switch (letter) {
  case 'E': return cn_c_with_lanes(self->form, 1);
  case 'U': return cn_c_with_kind(self->form, 'u');
  case 'S': return cn_c_with_kind(self->form, 'i');
  case 'F': return (cn_c_form){'f', self->form.bits, 1};
  case 'G': return cn_c_with_kind(self->form, 'f');
  case 'M': return cn_c_mask_of(self->form);
  case 'O': return self->other;
  default: return self->form;
  }
}

static const char *substitute(const instance *self, char letter) {
  cn_c_converter *converter = self->converter;
  int bits = self->form.bits, all_bits = bits * self->form.lanes;
  switch (letter) {
  case 'N': return CN_C_TEXT(converter, "%d", self->form.lanes);
  case 'B': return CN_C_TEXT(converter, "%d", bits);
  case 'f': return bits == 64 ? "" : "f";
  case 'x': return all_bits == 128 ? "_mm" : CN_C_TEXT(converter, "_mm%d", all_bits);
  case 'p': return bits == 64 ? "pd" : "ps";
  case 'n': return bits == 64 ? "f64" : "f32";
  case 'I': return CN_C_TEXT(converter, "__m%di", all_bits);
  default:
    cn_c_type(converter, form_called(self, letter));
    return cn_c_form_name(converter, form_called(self, letter));
  }
}

// Lines after the first are indented.
static void expand(const instance *self, const char *text, cn_buffer *out) {
  for (const char *at = text; *at; at++) {
    if (*at == '$' && at[1] == 'L') {
      for (int lane = 0; lane < self->form.lanes; lane++) cn_buffer_append(out, cn_text(lane ? ", x" : "x"));
      at++;
    } else if (*at == '$') {
      cn_buffer_append(out, cn_text(substitute(self, *++at)));
    } else if (*at == '@') {
      cairn_text name = cn_text_copy(out->arena, (cairn_text){at + 2, strcspn(at + 2, "(")});
      cn_buffer_append(out, cn_text(cn_c_helper(self->converter, name.data, form_called(self, at[1]))));
      at += 1 + name.size;
    } else {
      cn_buffer_append(out, *at == '\n' ? cn_text("\n  ") : (cairn_text){at, 1});
    }
  }
}

// The parameters of a helper that goes lane by lane are named a, b and c.
static const char *each_lane(cn_c_converter *self, const char *function, size_t count) {
  return CN_C_TEXT(self, "CN_EACH_LANE($N) a[lane] = %s(a[lane]%s%s);\nreturn a;", function,
                   count > 1 ? ", b[lane]" : "", count > 2 ? ", c[lane]" : "");
}

static const char *portable_body(const instance *self) {
  const helper *written = self->helper;
  if (written->body) return written->body;
  if (self->form.lanes == 1) return written->scalar;
  if (written->vector) return written->vector;
  size_t count = 1;
  for (const char *at = written->parameters; *at; at++) count += *at == ',';
  return each_lane(self->converter, CN_C_TEXT(self->converter, "@E%s", written->name), count);
}

typedef struct intrinsics {
  const char *body, *condition, *header;
} intrinsics;

static intrinsics intrinsics_for(const instance *self) {
  int bytes = self->form.bits < 32 ? 0 : self->form.lanes * self->form.bits / 8;
  if (self->converter->target->instruction_set == CN_ARM64_NEON)
    return (intrinsics){bytes == 16 ? self->helper->neon : NULL, "defined(__aarch64__)", "arm_neon.h"};
  if (bytes == 64) return (intrinsics){self->helper->avx512, "defined(__AVX512DQ__)", "immintrin.h"};
  return (intrinsics){bytes == 16 || bytes == 32 ? self->helper->avx2 : NULL,
                      "defined(__AVX2__) && defined(__FMA__)", "immintrin.h"};
}

static const char *instantiate(const instance *self) {
  cn_c_converter *converter = self->converter;
  const char *name =
      CN_C_TEXT(converter, "cn_%s_%s", self->helper->name, cn_c_form_name(converter, self->form));
  if (self->other.kind) name = CN_C_TEXT(converter, "%s_%s", name, cn_c_form_name(converter, self->other));
  if (!cn_c_is_new(converter, name)) return name;

  intrinsics special = intrinsics_for(self);
  if (special.body && cn_c_is_new(converter, special.condition))
    cn_c_add_to_prelude(
        converter, CN_C_TEXT(converter, "#if %s\n#include <%s>\n#endif", special.condition, special.header));
  cn_buffer text = {.arena = converter->arena};
  expand(self,
         CN_C_TEXT(converter, "CN_INLINE %s %s(%s) {", self->helper->result, name, self->helper->parameters),
         &text);
  if (special.body) {
    cn_buffer_format(&text, "\n#if %s\n  ", special.condition);
    expand(self, special.body, &text);
    cn_buffer_append(&text, cn_text("\n#else"));
  }
  cn_buffer_append(&text, cn_text("\n  "));
  expand(self, portable_body(self), &text);
  cn_buffer_append(&text, cn_text(special.body ? "\n#endif\n}" : "\n}"));
  cn_c_add_to_prelude(converter, cn_buffer_text(&text).data);
  return name;
}

const char *cn_c_helper_with(cn_c_converter *self, const char *name, cn_c_form form, cn_c_form other) {
  const helper *found = helpers;
  while (strcmp(found->name, name) != 0) found++;
  assert(found < helpers + CN_COUNT(helpers));
  if (form.kind == 'z') form.kind = 'u';
  return instantiate(&(instance){self, found, form, other});
}

cn_value *cn_c_apply_helper(cn_c_converter *self, const char *name, cn_values arguments) {
  const cn_value *first = arguments.items[0];
  return cn_c_apply(self, cn_c_helper(self, name, cn_c_form_in(self, first)), first->type, arguments);
}

cn_value *cn_c_apply_library(cn_c_converter *self, const char *function, cn_values arguments) {
  static const char *const parameters[] = {"$T a", "$T a, $T b", "$T a, $T b, $T c"};
  const cn_value *first = arguments.items[0];
  cn_c_form form = cn_c_form_in(self, first);
  if (form.lanes > 1) {
    helper lanes = {CN_C_TEXT(self, "each_%s", function), "$T", parameters[arguments.count - 1],
                    each_lane(self, function, arguments.count)};
    function = instantiate(&(instance){self, &lanes, form});
  }
  return cn_c_apply(self, function, first->type, arguments);
}
