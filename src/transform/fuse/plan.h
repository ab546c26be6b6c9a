// Elementwise fusion, in two steps: decide for every producer whether its consumers recompute it, then build
// each fused body once. Fusing pair by pair would copy a growing body at each step.
#ifndef CN_FUSE_PLAN_H
#define CN_FUSE_PLAN_H
#include "analysis/access.h"

typedef struct cn_fusion_node cn_fusion_node;
typedef struct cn_fusion_instance cn_fusion_instance;

// The variables in which instances are placed: the loops of a root, or the indices of one tensor.extract.
typedef struct cn_fusion_frame {
  cn_fusion_node *root;
  cn_i64s extents;
  double evaluations; // How often the fused op comes here.
  bool is_indexed;    // Its tensors are read by tensor.extract rather than through maps.
  cn_value **indices; // The variables' values, while the body is being built.
} cn_fusion_frame;

// One read of a tensor by one instance.
typedef struct cn_fusion_read {
  cn_fusion_instance *source; // Null if the tensor is read from memory.
  size_t result;              // Of the source.
  cn_fusion_frame *frame;     // Of the source.
  size_t input;               // For a mapped read from memory: its place among the fused op's inputs.
} cn_fusion_read;

// One copy of a node's body in a fused op.
struct cn_fusion_instance {
  cn_fusion_node *node;
  cn_fusion_frame *frame;
  cn_linear_map map;     // From the frame's variables to the node's loops.
  cn_fusion_read *reads; // For the node's inputs, then for its extracts.
  cn_values results;     // Once built.
};

struct cn_fusion_node {
  cn_linear_op linear;
  cn_op_list extracts; // The indexed reads into which a producer may fuse, in order.
  CN_LIST(cn_fusion_instance *)
  instances;                     // Those in this node's fused body, its own first. None unless it stays.
  struct cn_fusion_facts *facts; // Private to the planner.
};

typedef CN_LIST(cn_fusion_node *) cn_fusion_nodes;

// Returns the nodes of all structured ops in `root`, in program order.
cn_fusion_nodes cn_plan_fusion(cn_arena *arena, const cn_op *root, bool is_for_gpu);
// Builds the fused op ahead of the op of `node`, and redirects all uses to it.
void cn_build_fused(cn_arena *arena, cn_fusion_node *node);

// Has each reduction whose result is only read transposed write it transposed instead.
void cn_fold_transposed_results(cn_arena *arena, const cn_op *root);
void cn_transpose_row_operands(cn_arena *arena, const cn_op *root);
void cn_turn_short_axes(cn_arena *arena, const cn_op *root);
// Reorders the dimensions of a generic's result, which starts empty or filled, and which only generics read.
void cn_permute_result(cn_arena *arena, cn_value *result, cn_i64s order);
// Makes the map of one of a generic's operands suit a tensor whose dimensions are in this order.
void cn_permute_map(cn_arena *arena, cn_op *generic, size_t operand, cn_i64s order);
#endif
