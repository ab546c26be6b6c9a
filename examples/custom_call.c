// Serves a program's custom call with a C function, which reads one of the call's attributes.
#include <cairn/compiler.h>
#include <stdio.h>

static const char source[] =
    "func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {\n"
    "  %y = stablehlo.custom_call @rotate(%x) {api_version = 4 : i32, backend_config = {by = 1}}\n"
    "    : (tensor<4xf32>) -> tensor<4xf32>\n"
    "  %z = stablehlo.multiply %x, %y : tensor<4xf32>\n"
    "  return %z : tensor<4xf32>\n"
    "}\n";

// A program may call a target with any types, so a handler checks them.
static bool is_float_vector(cairn_type type) { return type.element == CAIRN_F32 && type.rank == 1; }

static cairn_status *rotate(void *self, const cairn_call_site *site, const cairn_tensor *arguments,
                            const cairn_tensor *results) {
  (void)self;
  const cairn_attr *by = cairn_attr_find(&site->config, "by");
  if (!by || by->kind != CAIRN_ATTR_INTEGER || by->integer < 0)
    return cairn_status_create(CAIRN_INVALID_ARGUMENT, "it needs a count in 'by'");
  if (site->signature.argument_count != 1 || site->signature.result_count != 1 ||
      !is_float_vector(arguments->type) || !is_float_vector(results->type) ||
      arguments->type.shape[0] != results->type.shape[0])
    return cairn_status_create(CAIRN_INVALID_ARGUMENT, "it takes a vector of f32, and gives one as long");
  const float *x = arguments->data;
  float *y = results->data;
  for (int64_t i = 0, length = results->type.shape[0]; i < length; i++)
    y[i] = x[(i + by->integer % length) % length];
  return NULL;
}

int main(void) {
  static const cairn_custom_call calls[] = {{"rotate", rotate, NULL}, {0}};
  cairn_compile_options options = {.linker.custom_calls = calls}; // cairn_load_options has a linker too.

  float x[4] = {1, 2, 3, 4}, y[4];
  cairn_type type = {CAIRN_F32, 1, (const int64_t[]){4}};
  cairn_call_frame frame = {&(cairn_tensor){type, x}, 1, &(cairn_tensor){type, y}, 1};

  cairn_compiler *compiler = NULL;
  cairn_program *program = NULL;
  cairn_session *session = NULL;
  cairn_status *status = cairn_compiler_create(NULL, &compiler);
  if (!status) status = cairn_compile(compiler, (cairn_text){source, sizeof source - 1}, &options, &program);
  if (!status) status = cairn_session_create(NULL, &session);
  if (!status) status = cairn_call(session, cairn_program_entry(program, 0), &frame);

  int has_failed = status != NULL;
  if (has_failed)
    fprintf(stderr, "%s\n", cairn_status_message(status));
  else
    printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
  cairn_status_free(status);
  cairn_session_free(session);
  cairn_program_free(program);
  cairn_compiler_free(compiler);
  return has_failed;
}
