// Picks the machine for a target.
#include "target/generate.h"
#include "target/x86/x86.h"

cairn_status *cn_generate_code(cn_op *module, const cn_target *target, cn_image *out_image,
                               cn_buffer *listing) {
  return cn_compile_program(module, cn_x86_machine(target->instruction_set), out_image, listing);
}
