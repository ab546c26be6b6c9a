// Picks the machine for a target.
#include "target/generate.h"
#include "target/arm64/arm64.h"
#include "target/x86/x86.h"

cairn_status *cn_generate_code(cn_op *module, const cn_target *target, cn_image *out_image,
                               cn_buffer *listing) {
  if (!target->vector_bytes)
    return cn_error(CAIRN_INVALID_ARGUMENT, "the target 'scalar' is only for C source");
  cn_instruction_set set = target->instruction_set;
  const cn_machine *machine = set == CN_ARM64_NEON ? &cn_arm64_machine : cn_x86_machine(set);
  if (listing && !machine->disassemble)
    return cn_error(CAIRN_UNSUPPORTED, "code for %s can be listed only on such a machine",
                    cn_instruction_set_name(set));
  return cn_compile_program(module, machine, out_image, listing);
}
