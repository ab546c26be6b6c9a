// The check.* custom calls, with which StableHLO's test programs judge themselves. Each compares two tensors
// number by number. The default tolerances are those of upstream's custom calls; the ops of the check dialect
// have other defaults, and arrive with them written out.
#include "runtime/check.h"
#include "runtime/element.h"
#include "support/text.h"
#include <math.h>

static const cn_check checks[] = {
    {"check.expect_eq", CN_EXACTLY},
    {"check.expect_almost_eq", CN_WITHIN_TOLERANCE, .tolerance = 1e-3},
    {"check.eq", CN_WITHIN_TOLERANCE, .tolerance = 1e-4},
    {"check.expect_close", CN_WITHIN_ULPS, .max_ulps = 3},
};

// The steps from one float to the other. NaNs are all alike; anything else is endlessly far from a value that
// is not finite.
static uint64_t ulps_apart(cn_float_format format, uint64_t a, uint64_t b) {
  double x = cn_float_decode(format, a), y = cn_float_decode(format, b);
  if (a == b || (isnan(x) && isnan(y))) return 0;
  if (!isfinite(x) || !isfinite(y)) return UINT64_MAX;
  uint64_t from_zero_to_x = cn_float_encode(format, fabs(x)),
           from_zero_to_y = cn_float_encode(format, fabs(y));
  if (!signbit(x) != !signbit(y)) return from_zero_to_x + from_zero_to_y;
  return from_zero_to_x > from_zero_to_y ? from_zero_to_x - from_zero_to_y : from_zero_to_y - from_zero_to_x;
}

static bool holds(const cn_check *rule, cairn_element element, uint64_t actual, uint64_t expected) {
  if (cn_element_is_integer(element)) return actual == expected;
  cn_float_format format = cn_element_info_of(element)->format;
  if (rule->comparison == CN_WITHIN_ULPS) {
    uint64_t ulps = ulps_apart(format, actual, expected);
    return ulps >= rule->min_ulps && ulps <= rule->max_ulps;
  }
  double x = cn_float_decode(format, actual), y = cn_float_decode(format, expected);
  if (rule->comparison == CN_EXACTLY) return x == y;
  return x == y || (isnan(x) && isnan(y)) || fabs(x - y) <= rule->tolerance;
}

static cairn_status *mismatch(const cn_invocation *invocation, size_t position) {
  cairn_tensor actual = cn_invocation_argument(invocation, 0),
               expected = cn_invocation_argument(invocation, 1);
  bool is_complex = cn_element_info_of(actual.type.element)->class == CN_CLASS_COMPLEX;
  const char *part = position % 2 ? "the imaginary part of " : "the real part of ";
  return cn_site_error(invocation->site, CAIRN_FAILED, "%.*s failed: %selement %s is %s, but %s is expected",
                       CN_SHOW(invocation->site->target), is_complex ? part : "",
                       cn_index_label(actual.type, position).text, cn_number_label(actual, position).text,
                       cn_number_label(expected, position).text);
}

static cairn_status *run_check(const cn_invocation *invocation) {
  cairn_tensor actual = cn_invocation_argument(invocation, 0),
               expected = cn_invocation_argument(invocation, 1);
  size_t count = cn_number_count(actual.type);
  for (size_t i = 0; i < count; i++)
    if (!holds(invocation->data, actual.type.element, cn_number_bits(actual, i), cn_number_bits(expected, i)))
      return mismatch(invocation, i);
  if (invocation->site->signature.types.result_count)
    cn_set_number_bits(cn_invocation_result(invocation, 0), 0, 1);
  return NULL;
}

static cairn_status *verify_types(const cn_image_custom_call *site) {
  cairn_signature types = site->signature.types;
  if (types.argument_count != 2 || !cn_types_match(types.arguments[0], types.arguments[1]))
    return cn_site_error(site, CAIRN_INVALID_ARGUMENT, "'%.*s' takes two tensors of one type",
                         CN_SHOW(site->target));
  if (types.result_count > 1 ||
      (types.result_count && !cn_types_match(types.results[0], (cairn_type){CAIRN_I1})))
    return cn_site_error(site, CAIRN_INVALID_ARGUMENT, "'%.*s' returns nothing, or a tensor<i1>",
                         CN_SHOW(site->target));
  return NULL;
}

cairn_status *cn_bind_check(cn_arena *arena, const cairn_linker *linker, const cn_image_custom_call *site,
                            cn_custom_call_handler *out_handler) {
  (void)linker;
  for (size_t i = 0; i < CN_COUNT(checks); i++) {
    if (!cn_text_is(site->target, checks[i].target)) continue;
    CN_TRY(verify_types(site));
    cn_check *rule = cn_arena_copy(arena, &checks[i], 1, sizeof *rule);
    const cairn_attr *tolerance = cn_site_attr(site, "tolerance", CAIRN_ATTR_FLOAT);
    if (tolerance) rule->tolerance = tolerance->real;
    rule->min_ulps = cn_site_integer(site, "min_ulp_difference", 0);
    rule->max_ulps = cn_site_integer(site, "max_ulp_difference", (int64_t)rule->max_ulps);
    *out_handler = (cn_custom_call_handler){run_check, rule};
  }
  return NULL;
}

const cn_check *cn_check_of(const cn_custom_call_handler *handler) {
  return handler->run == run_check ? handler->data : NULL;
}
