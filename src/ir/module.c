// Makes modules by name, since the builtin dialect is defined above this layer.
#include "ir/module.h"

cn_op *cn_module_create(cn_attr location) {
  const cn_op_def *def = cn_find_op_def(location->context, cn_text("builtin.module"));
  cn_op *module = cn_op_create(&(cn_op_state){.def = def, .location = location, .region_count = 1});
  cn_block_create(&module->regions[0], CN_NO_TYPES);
  return module;
}

cn_op *cn_module_unwrap(cn_op *module) {
  cn_op *first = cn_op_body(module, 0)->first;
  if (!first || first->next || first->def != module->def) return module;
  cn_op_detach(first);
  return first;
}
