// Compiles a function and calls it through the C API.
#include <cairn/compiler.h>
#include <stdio.h>

static const char source[] = "func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {\n"
                             "  %y = stablehlo.multiply %x, %x : tensor<3xf32>\n"
                             "  return %y : tensor<3xf32>\n"
                             "}\n";

int main(void) {
  float x[3] = {1, 2, 3}, y[3];
  cairn_type type = {CAIRN_F32, 1, (const int64_t[]){3}};
  cairn_tensor argument = {type, x}, result = {type, y};

  cairn_compiler *compiler = NULL;
  cairn_program *program = NULL;
  cairn_session *session = NULL;
  const cairn_entry *entry = NULL;
  cairn_status *status = cairn_compiler_create(NULL, &compiler);
  if (!status) status = cairn_compile(compiler, (cairn_text){source, sizeof source - 1}, NULL, &program);
  if (!status) status = cairn_program_find_entry(program, "main", &entry);
  if (!status) status = cairn_session_create(NULL, &session);
  if (!status) status = cairn_call(session, entry, &(cairn_call_frame){&argument, 1, &result, 1});

  int has_failed = status != NULL;
  if (has_failed)
    fprintf(stderr, "%s\n", cairn_status_message(status));
  else
    printf("%g %g %g\n", y[0], y[1], y[2]);
  cairn_status_free(status);
  cairn_session_free(session);
  cairn_program_free(program);
  cairn_compiler_free(compiler);
  return has_failed;
}
