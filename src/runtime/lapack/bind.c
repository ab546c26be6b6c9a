// Holds a lapack_*_ffi call to its routine's description, and loads LAPACK, which is thus needed only by
// programs that use it.
#include "runtime/element.h"
#include "runtime/lapack/routine.h"
#include "support/text.h"
#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>

// LAPACK counts in 32 bits, and its workspaces are several times as large as the matrices.
enum { MOST_MATRIX_ELEMENTS = INT32_MAX / 8 };

static const char prefixes[] = "sdcz";
static const cairn_element elements[] = {CAIRN_F32, CAIRN_F64, CAIRN_COMPLEX_F32, CAIRN_COMPLEX_F64};

typedef struct binding {
  const cn_image_custom_call *call;
  size_t prefix; // In `prefixes`.
  cn_i64s batch;
  int64_t sizes['z' - 'a' + 1]; // By letter; -1 until it is first seen.
  cn_lapack_site site;
} binding;

#define SITE_ERROR(call, format, ...)                                                                        \
  cn_site_error(call, CAIRN_INVALID_ARGUMENT, "'%.*s' " format, CN_SHOW((call)->target), ##__VA_ARGS__)

static cairn_element element_of(const binding *state, char letter) {
  switch (letter) {
  case 'R': return elements[state->prefix % 2];
  case 'C': return elements[state->prefix % 2 + 2];
  case 'I': return CAIRN_I32;
  default: return elements[state->prefix];
  }
}

static bool match_size(binding *state, char letter, int64_t size) {
  int64_t m = state->sizes['m' - 'a'], n = state->sizes['n' - 'a'], *known = &state->sizes[letter - 'a'];
  if (*known < 0) *known = letter == 'k' ? cn_min(m, n) : letter == 'p' ? cn_max(n - 1, 0) : size;
  return *known == size;
}

static bool match_type(binding *state, cairn_text pattern, cairn_type type) {
  size_t batch_rank = state->batch.count, rank = pattern.size - 1;
  if (type.element != element_of(state, pattern.data[0]) || type.rank != batch_rank + rank) return false;
  for (size_t i = 0; i < rank; i++)
    if (!match_size(state, pattern.data[1 + i], type.shape[batch_rank + i])) return false;
  return cn_i64s_equal(state->batch, (cn_i64s){type.shape, batch_rank});
}

// Layouts say in which order the callee sees a tensor, from the innermost dimension outwards. Cairn's tensors
// are all row-major and run.c transposes the matrices, which is right for just this one order.
static bool has_lapack_layout(const cairn_attr *layouts, size_t position, size_t rank, bool is_matrix) {
  if (!layouts) return !is_matrix;
  if (position >= layouts->count || layouts->items[position].kind != CAIRN_ATTR_TENSOR) return false;
  cairn_tensor layout = layouts->items[position].tensor;
  if (cn_number_count(layout.type) != rank) return false;
  for (size_t i = 0; i < rank; i++)
    if (cn_number_bits(layout, i) != rank - 1 - (is_matrix && i < 2 ? 1 - i : i)) return false;
  return true;
}

static cairn_text pattern_at(const char *patterns, size_t position) {
  for (; position && *patterns; patterns++) position -= *patterns == ' ';
  return (cairn_text){patterns, strcspn(patterns, " ")};
}

static cairn_status *bind_tensor(binding *state, bool is_result, size_t position) {
  const cn_image_custom_call *call = state->call;
  const cn_lapack_routine *routine = state->site.routine;
  const char *role = is_result ? "result" : "operand";
  cairn_type type = (is_result ? call->signature.types.results : call->signature.types.arguments)[position];
  cairn_text pattern = pattern_at(is_result ? routine->results : routine->arguments, position);
  int overwritten = isdigit((unsigned char)pattern.data[0]) ? pattern.data[0] - '0' : -1;
  if (overwritten >= 0) pattern = pattern_at(routine->arguments, overwritten);
  if (is_result) state->site.overwritten[position] = overwritten;

  if (!match_type(state, pattern, type))
    return SITE_ERROR(call, "cannot have a %s as its %s %zu", cn_type_label(type).text, role, position);
  size_t rank = pattern.size - 1;
  const cairn_attr *layouts =
      cn_site_attr(call, is_result ? "result_layouts" : "operand_layouts", CAIRN_ATTR_LIST);
  if (!has_lapack_layout(layouts, position, type.rank, rank == 2))
    return SITE_ERROR(call, "needs column-major matrices in a row-major batch as the layout of its %s %zu",
                      role, position);

  const int64_t *shape = type.shape + state->batch.count;
  int64_t rows = rank > 0 ? shape[0] : 1, columns = rank > 1 ? shape[1] : 1;
  if (cn_i64s_product(CN_I64S(cn_max(rows, 1), cn_max(columns, 1))) > MOST_MATRIX_ELEMENTS)
    return SITE_ERROR(call, "takes matrices of up to %d elements", MOST_MATRIX_ELEMENTS);
  (is_result ? state->site.problem.out : state->site.problem.in)[position] =
      (cn_lapack_matrix){{{type.element, rank, shape}}, (int)rows, (int)columns, (int)cn_max(rows, 1)};
  return NULL;
}

static bool has_count(const char *patterns, size_t count) {
  return count && pattern_at(patterns, count - 1).size && !pattern_at(patterns, count).size;
}

static cairn_status *bind_tensors(binding *state) {
  const cn_lapack_routine *routine = state->site.routine;
  cairn_signature types = state->call->signature.types;
  if (!has_count(routine->arguments, types.argument_count) ||
      !has_count(routine->results, types.result_count))
    return SITE_ERROR(state->call, "cannot have %zu operands and %zu results", types.argument_count,
                      types.result_count);
  int64_t batch_rank = (int64_t)types.arguments[0].rank + 1 - (int64_t)pattern_at(routine->arguments, 0).size;
  state->batch = (cn_i64s){types.arguments[0].shape, cn_max(batch_rank, 0)};
  state->site.batch = cn_i64s_product(state->batch);
  memset(state->sizes, -1, sizeof state->sizes);
  for (size_t i = 0; i < types.argument_count; i++) CN_TRY(bind_tensor(state, false, i));
  for (size_t i = 0; i < types.result_count; i++) CN_TRY(bind_tensor(state, true, i));
  return NULL;
}

static cairn_status *bind_options(const cn_image_custom_call *call, cn_lapack_site *site) {
  const cn_lapack_option *options = site->routine->options;
  for (size_t i = 0; i < CN_LAPACK_MOST_OPTIONS && options[i].name; i++) {
    int64_t value = cn_site_integer(call, options[i].name, -1);
    if (value < 0 || value > INT32_MAX)
      return SITE_ERROR(call, "needs an integer attribute '%s'", options[i].name);
    if (options[i].letters && (value < 'A' || value > 'Z' || !strchr(options[i].letters, (int)value)))
      return SITE_ERROR(call, "needs the code of one of the letters %s for '%s'", options[i].letters,
                        options[i].name);
    site->problem.options[i] = (int)value;
  }
  if (site->routine->is_consistent && !site->routine->is_consistent(&site->problem))
    return SITE_ERROR(call, "has sizes that do not suit each other or its attributes");
  return NULL;
}

// The library stays loaded: it may own threads, and the next program will want it too.
static cairn_status *load_function(const cn_image_custom_call *call, const char *symbol,
                                   void (**out_function)(void)) {
  const char *path = secure_getenv("CAIRN_LAPACK");
  void *library = dlopen(path && *path ? path : "liblapack.so.3", RTLD_LAZY);
  *out_function = library ? (void (*)(void))dlsym(library, symbol) : NULL;
  if (*out_function) return NULL;
  return cn_site_error(call, CAIRN_UNSUPPORTED,
                       "'%.*s' needs LAPACK; install it, or name its library in CAIRN_LAPACK (%s)",
                       CN_SHOW(call->target), dlerror());
}

cairn_status *cn_bind_lapack(cn_arena *arena, const cairn_linker *linker, const cn_image_custom_call *site,
                             cn_custom_call_handler *out_handler) {
  static const char start[] = "lapack_", end[] = "_ffi";
  cairn_text target = site->target;
  if (target.size < sizeof start + sizeof end || memcmp(target.data, start, strlen(start)) != 0) return NULL;
  char prefix = target.data[strlen(start)];
  cairn_text name = {target.data + sizeof start, target.size - sizeof start - strlen(end)};
  if (!prefix || memcmp(name.data + name.size, end, strlen(end)) != 0) return NULL;

  const cn_lapack_routine *routine = cn_lapack_routines;
  while (routine->name && !(cn_text_is(name, routine->name) && strchr(routine->prefixes, prefix))) routine++;
  if (!routine->name) return NULL;

  binding state = {site, strchr(prefixes, prefix) - prefixes, .site.routine = routine};
  state.site.problem.is_complex = prefix == 'c' || prefix == 'z';
  CN_TRY(bind_tensors(&state));
  CN_TRY(bind_options(site, &state.site));
  const char *full_name = cn_text_format(arena, "%c%s", prefix, routine->name).data;
  if (linker->find_lapack)
    state.site.problem.function = (void (*)(void))linker->find_lapack(linker->self, full_name);
  if (!state.site.problem.function)
    CN_TRY(load_function(site, cn_text_format(arena, "%s_", full_name).data, &state.site.problem.function));
  *out_handler =
      (cn_custom_call_handler){cn_run_lapack, cn_arena_copy(arena, &state.site, 1, sizeof state.site)};
  return NULL;
}
