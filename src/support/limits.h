// The limits on programs. Each lies far above what real models need, and input past one is refused.
#ifndef CN_LIMITS_H
#define CN_LIMITS_H

enum {
  // Dimensions of a compiled tensor.
  CN_MAX_RANK = 32,
  // Loops of one structured op. A window or a gather has up to two for each dimension.
  CN_MAX_LOOPS = 64,
  // Nesting of regions, types and attributes, which are walked recursively on the caller's stack.
  CN_MAX_NESTING = 256,
  // Members of a tuple or an LLVM structure, at all depths. A few lines of aliases can ask for any number.
  CN_MAX_TUPLE_MEMBERS = 1 << 16,
  // Bits of an integer type in a file. Literals take quadratic time in their width.
  CN_MAX_INTEGER_BITS = 1 << 14,
  // Points along one dimension of an FFT, whose roots of unity are tabulated while compiling.
  CN_MAX_FFT_LENGTH = 1 << 26,
  // Ops in a program once its calls are inlined. A few lines of nested calls can ask for any number.
  CN_MAX_INLINED_OPS = 1 << 23,
  // Elements of a compiled vector, and terms of one reduction of vectors. Each becomes straight-line code.
  CN_MAX_VECTOR_POINTS = 1 << 20,
  // Threads of one session.
  CN_MAX_THREADS = 4096,
  // Devices that run one program. Tables of their groups are built while compiling.
  CN_MAX_DEVICES = 4096,
};

// Bytes in a compiled tensor. Sums of offsets then stay far from overflow.
#define CN_MAX_TENSOR_BYTES (1LL << 46)
#endif
