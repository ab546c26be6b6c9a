// A stand-in for libcuda, cuBLAS and NCCL, which runs on the CPU so that tests can follow the CUDA path
// without a card. It says nothing about a card's speed, and only as much about its behaviour as NVIDIA's
// documents do.
//
// It is stricter than a card. Work waits in its stream until something must have it done, so a missing wait
// gives wrong values, and each broken rule is explained on standard error. One lock serialises all calls.
//
//   STAND_IN_CARDS  the number of cards, by default 4
//   STAND_IN_CHIP   their compute capability, by default 90
//   STAND_IN_LOG    a file to which the name of each call is appended
#ifndef STAND_IN_H
#define STAND_IN_H
#include "ptx.h"
#include "runtime/gpu/cuda/api.h"

#pragma GCC visibility push(default)
#define DECLARE(result, name, version, parameters) result name##version parameters;
#define DRIVER DECLARE
#define CUBLAS DECLARE
#define NCCL DECLARE
#include "runtime/gpu/cuda/api.def"
#pragma GCC visibility pop

// Each is (name, CUDA's number, its description).
#define CUDA_ERRORS(X)                                                                                       \
  X(INVALID_VALUE, 1, "invalid argument")                                                                    \
  X(OUT_OF_MEMORY, 2, "out of memory")                                                                       \
  X(NOT_INITIALIZED, 3, "initialization error")                                                              \
  X(NO_DEVICE, 100, "no CUDA-capable device is detected")                                                    \
  X(INVALID_DEVICE, 101, "invalid device ordinal")                                                           \
  X(INVALID_CONTEXT, 201, "invalid device context")                                                          \
  X(INVALID_PTX, 218, "a PTX JIT compilation failed")                                                        \
  X(INVALID_HANDLE, 400, "invalid resource handle")                                                          \
  X(NOT_FOUND, 500, "named symbol not found")                                                                \
  X(LAUNCH_FAILED, 719, "unspecified launch failure")                                                        \
  X(STREAM_CAPTURE_UNSUPPORTED, 900, "operation not permitted when stream is capturing")
#define ERROR_NUMBER(name, number, text) name = (number),
enum { CUDA_ERRORS(ERROR_NUMBER) };

typedef struct CUctx_st {
  int card, retained, objects;
  unsigned fault; // A kernel's fault spoils its context for good.
  struct CUstream_st *streams;
} context;

// One piece of a stream or a graph. `run` gives an error's number, and `data` is a block of its own.
typedef struct work {
  unsigned (*run)(const void *data);
  size_t size;
  void *data;
} work;

typedef struct CUgraph_st {
  work *items;
  size_t count;
} work_list;

typedef struct CUstream_st {
  context *context;
  struct CUstream_st *next;
  work_list waiting, *captured;
  size_t done; // How much work it has ever run.
} stream;

// Holds the lock until the function returns.
#define SERIALISED_AS(name) __attribute__((cleanup(end_call), unused)) int call_depth = begin_call(name)
#define SERIALISED SERIALISED_AS(__func__)
int begin_call(const char *name);
void end_call(const int *depth);

// Explains a broken rule and gives back `error`.
unsigned refuse(unsigned error, const char *format, ...) CN_PRINTF(2, 3);
#define REQUIRE(condition, error, ...)                                                                       \
  if (!(condition)) return refuse(error, __VA_ARGS__)
#define PASS_ON(expression)                                                                                  \
  do {                                                                                                       \
    unsigned passed_error = (expression);                                                                    \
    if (passed_error) return passed_error;                                                                   \
  } while (0)

// Null if the thread has none.
context *current_context(void);
// Checks that a sound context is current and, unless `owner` is null, that it is that one.
unsigned check_context(const context *owner);
unsigned check_stream(const stream *queue);
// Copies `data`.
unsigned enqueue(stream *queue, unsigned (*run)(const void *data), const void *data, size_t size);
unsigned drain(stream *queue);
unsigned drain_context(context *self);
// The bytes at an address that the current context can reach, or null.
char *reach(uint64_t address, size_t size);
#endif
