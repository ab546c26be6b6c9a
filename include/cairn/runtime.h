// Calling compiled programs. This half of the API links without the compiler.
#ifndef CAIRN_RUNTIME_H
#define CAIRN_RUNTIME_H
#include "cairn/base.h"
#include <stdbool.h>

CAIRN_BEGIN_API

// An element takes a whole number of bytes. Narrower ones lie in the low bits of a byte. Saved executables
// hold these numbers, so new ones go at the end.
typedef enum cairn_element {
  CAIRN_I1,
  CAIRN_I2,
  CAIRN_I4,
  CAIRN_I8,
  CAIRN_I16,
  CAIRN_I32,
  CAIRN_I64,
  CAIRN_UI2,
  CAIRN_UI4,
  CAIRN_UI8,
  CAIRN_UI16,
  CAIRN_UI32,
  CAIRN_UI64,
  CAIRN_F4E2M1FN,
  CAIRN_F6E2M3FN,
  CAIRN_F6E3M2FN,
  CAIRN_F8E3M4,
  CAIRN_F8E4M3,
  CAIRN_F8E4M3B11FNUZ,
  CAIRN_F8E4M3FN,
  CAIRN_F8E4M3FNUZ,
  CAIRN_F8E5M2,
  CAIRN_F8E5M2FNUZ,
  CAIRN_F8E8M0FNU,
  CAIRN_BF16,
  CAIRN_F16,
  CAIRN_F32,
  CAIRN_F64,
  CAIRN_COMPLEX_F32,
  CAIRN_COMPLEX_F64,
  CAIRN_ELEMENT_COUNT
} cairn_element;

// As MLIR spells it.
const char *cairn_element_name(cairn_element element);
size_t cairn_element_bytes(cairn_element element);

// In a signature: a size that each call decides.
#define CAIRN_DYNAMIC INT64_MIN

// The type of a dense, row-major tensor.
typedef struct cairn_type {
  cairn_element element;
  size_t rank;
  const int64_t *shape;
} cairn_type;

// Saturates at SIZE_MAX. Zero if a size is dynamic.
size_t cairn_type_bytes(cairn_type type);

// Borrowed memory that holds a value of `type`. It is aligned to its elements; 64 bytes is fastest.
typedef struct cairn_tensor {
  cairn_type type;
  void *data;
} cairn_tensor;

// A scalar counts as a tensor of rank 0, a tuple as its leaves, and a token as an empty tensor of i1.
typedef struct cairn_signature {
  const cairn_type *arguments;
  size_t argument_count;
  const cairn_type *results;
  size_t result_count;
} cairn_signature;

// Native code with its constants. It is immutable, so any number of threads may call it at once.
typedef struct cairn_program cairn_program;
// A public function of a program. It lives as long as the program does.
typedef struct cairn_entry cairn_entry;

// No call of the program may be running. Null is allowed.
void cairn_program_free(cairn_program *program);
// A null `name` asks for the only entry point, or else for "main".
cairn_status *cairn_program_find_entry(const cairn_program *program, const char *name,
                                       const cairn_entry **out_entry);
size_t cairn_program_entry_count(const cairn_program *program);
const cairn_entry *cairn_program_entry(const cairn_program *program, size_t position);
cairn_text cairn_entry_name(const cairn_entry *entry);
cairn_signature cairn_entry_signature(const cairn_entry *entry);
// The argument whose memory a result may take over (`tf.aliasing_output` in the program), or -1.
int64_t cairn_entry_donor(const cairn_entry *entry, size_t result);
// The working memory that a call needs, on the host and any GPU, besides a little for each thread.
size_t cairn_entry_working_bytes(const cairn_entry *entry);

// One generated function, for profilers and debuggers.
typedef struct cairn_symbol {
  cairn_text name;
  const void *address;
  size_t size;
} cairn_symbol;

size_t cairn_program_symbol_count(const cairn_program *program);
cairn_symbol cairn_program_symbol(const cairn_program *program, size_t position);

// A set of the runtime's modules. A session loads only those that it is given.
typedef unsigned cairn_features;
enum {
  CAIRN_FEATURE_CORE = 1 << 0, // Programs for the CPU. It touches no GPU library.
  CAIRN_FEATURE_CUDA = 1 << 1,
  CAIRN_FEATURE_TENSORRT = 1 << 2,
  CAIRN_FEATURE_NCCL = 1 << 3,
  CAIRN_FEATURE_CUBLAS = 1 << 4,
  CAIRN_FEATURE_VULKAN = 1 << 5,
  CAIRN_GPU_FEATURES = CAIRN_FEATURE_CUDA | CAIRN_FEATURE_VULKAN, // A program has one of these at most.
};

// Such as "core". Null if `feature` is not one of the above.
const char *cairn_feature_name(cairn_features feature);
// Reads names with commas between them.
cairn_status *cairn_features_parse(const char *names, cairn_features *out_features);
// What a session that asks for `features` loads: those, what they need, and the core.
cairn_features cairn_features_with_needs(cairn_features features);
// What this runtime can load on this machine, which it finds by trying each GPU's driver. Asking a session
// for more is CAIRN_INVALID_ARGUMENT, with a message that names what is missing.
cairn_features cairn_available_features(void);
// What a session must have to call the program.
cairn_features cairn_program_features(const cairn_program *program);

// The threads and working memory that calls use. Any number of threads may call through one session.
typedef struct cairn_session cairn_session;

// All zeros is the default.
typedef struct cairn_session_options {
  // Threads that work on a call, the caller included. The default is CAIRN_NUM_THREADS from the environment,
  // or else what the process's CPU affinity and cgroup quota allow.
  int threads;
  cairn_allocator allocator;
  // Fills working memory with 0xFF before each call, which exposes code that reads what it never wrote.
  bool poison_memory;
  cairn_features features; // The default is the core alone.
  int gpu_index;           // Which of several GPUs to use. Vulkan's are counted with the discrete ones first.
} cairn_session_options;

// `options` may be null.
cairn_status *cairn_session_create(const cairn_session_options *options, cairn_session **out_session);
// No call may be running. Null is allowed.
void cairn_session_free(cairn_session *session);
int cairn_session_threads(const cairn_session *session);
cairn_features cairn_session_features(const cairn_session *session);

// Lets one thread end another's call. Start with all zeros.
typedef struct cairn_cancellation {
  int requested; // Private.
} cairn_cancellation;

// Calls that were given `cancellation` return CAIRN_CANCELLED soon. Safe in a signal handler.
void cairn_cancel(cairn_cancellation *cancellation);

typedef struct cairn_call_frame {
  const cairn_tensor *arguments; // Never written, unless the program declares them as memrefs.
  size_t argument_count;
  // They overlap neither each other nor an argument, except that one may have the memory of its donor.
  const cairn_tensor *results;
  size_t result_count;
  const cairn_cancellation *cancellation;       // Optional.
  const struct cairn_custom_call *custom_calls; // Optional: see cairn/linker.h.
  // Optional. A result whose type still has a dynamic size gets its memory from this, once, when the sizes
  // are known. `type.shape` lasts until it returns. Null means that memory is short. The memory is the
  // caller's.
  void *(*allocate_result)(void *self, size_t position, cairn_type type);
  void *self;
  // Optional. For each tensor, whether its data is an address on the program's GPU: see cairn/gpu.h.
  const bool *arguments_on_gpu, *results_on_gpu;
} cairn_call_frame;

// Checks the tensors' types against the signature and runs the entry point. After a failure the results hold
// anything. A call allocates only if the session has no idle working memory that is large enough.
// A program for several devices runs on them all with the same arguments, and gives the first one's results.
cairn_status *cairn_call(cairn_session *session, const cairn_entry *entry, const cairn_call_frame *frame);

CAIRN_END_API
#endif
