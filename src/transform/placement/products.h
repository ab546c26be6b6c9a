// Matrix products that a GPU's library computes.
#ifndef CN_PLACEMENT_PRODUCTS_H
#define CN_PLACEMENT_PRODUCTS_H
#include "transform/rt/services.h"

// Replaces a bufferized call of `declaration`, which plan-outline-products has made, with one of the runtime.
// False if it is no such call.
bool cn_lower_product(cn_services *services, const cn_op *declaration, cn_op *call);
#endif
