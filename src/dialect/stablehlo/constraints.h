// What the operands and results of StableHLO and CHLO ops may be.
//
// The common bits of a constraint name containers and kinds of element. The dialect's own bits narrow that
// further, and cn_stablehlo_verify checks them along with the element widths that StableHLO allows.
#ifndef CN_STABLEHLO_CONSTRAINTS_H
#define CN_STABLEHLO_CONSTRAINTS_H

#define CN_HLO_PER_AXIS (1U << 24) // May be quantized per axis.
#define CN_HLO_OR_TOKEN (1U << 25)
#define CN_HLO_OR_FUTURE (1U << 26)
#define CN_HLO_STATIC (1U << 27)
#define CN_HLO_RANK_0 (1U << 28)
#define CN_HLO_RANK_1 (1U << 29)

#define CN_HLO_INTEGER (CN_OF_SIGNLESS | CN_OF_UNSIGNED)
#define CN_HLO_BITS (CN_OF_BOOL | CN_HLO_INTEGER)
#define CN_HLO_INEXACT (CN_OF_FLOAT | CN_OF_COMPLEX)
#define CN_HLO_QUANTIZED CN_OF_DIALECT_TYPE
#define CN_HLO_NUMBER (CN_HLO_INTEGER | CN_HLO_INEXACT | CN_HLO_QUANTIZED)
#define CN_HLO_ELEMENT (CN_OF_BOOL | CN_HLO_NUMBER)

#define CN_HLO_OF(elements) (CN_RANKED_TENSOR | (elements))
#define CN_HLO_TENSOR CN_HLO_OF(CN_HLO_ELEMENT)
#define CN_HLO_ANY_TENSOR (CN_HLO_TENSOR | CN_HLO_PER_AXIS)
#define CN_HLO_EXTENTS CN_HLO_OF(CN_HLO_INTEGER | CN_OF_INDEX | CN_HLO_RANK_1)
#define CN_HLO_TOKEN (CN_SCALAR | CN_OF_DIALECT_TYPE | CN_HLO_OR_TOKEN)
#define CN_HLO_FUTURE (CN_SCALAR | CN_OF_DIALECT_TYPE | CN_HLO_OR_FUTURE)
#define CN_HLO_TENSOR_OR_TOKEN (CN_HLO_ANY_TENSOR | CN_SCALAR | CN_HLO_OR_TOKEN)
#define CN_HLO_STATE (CN_HLO_TENSOR_OR_TOKEN | CN_MEMREF)
#define CN_HLO_VALUE (CN_HLO_STATE | CN_OF_TUPLE)
#endif
