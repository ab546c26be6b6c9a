// Kernels whose PTX, as nvcc writes it, test_stand_in.py runs on the interpreter. Results go row after row.
#include <cstdint>

template <class T> struct Rows {
  T *next;
  __device__ void operator+=(T value) { *next = value, next += gridDim.x * blockDim.x; }
};
#define ELEMENTWISE(name, In, Out)                                                                           \
  __device__ void name##_of(In a, In b, Rows<Out> rows);                                                     \
  extern "C" __global__ void name(const In *a, const In *b, Out *results) {                                  \
    int i = blockIdx.x * blockDim.x + threadIdx.x;                                                           \
    name##_of(a[i], b[i], {results + i});                                                                    \
  }                                                                                                          \
  __device__ void name##_of(In a, In b, Rows<Out> rows)

template <class T> __device__ void integers(T a, T b, Rows<T> rows) {
  rows += a + b, rows += a - b, rows += a * b, rows += a / (b | 2), rows += a % (b | 2), rows += min(a, b);
  rows += max(a, b), rows += a & ~b, rows += a ^ b, rows += a << (b & 31), rows += a >> (b & 31), rows += a / 7;
  rows += a < b, rows += a >= b ? -a : b, rows += a >> 5 & 127, rows += (int8_t)a, rows += (uint16_t)b;
  rows += __popcll((uint64_t)a), rows += __clz((int)a);
}
ELEMENTWISE(int32, int32_t, int32_t) { integers(a, b, rows); }
ELEMENTWISE(uint32, uint32_t, uint32_t) { integers(a, b, rows); }
ELEMENTWISE(int64, int64_t, int64_t) { integers(a, b, rows); }
ELEMENTWISE(uint64, uint64_t, uint64_t) { integers(a, b, rows); }

template <class T> __device__ void floats(T a, T b, Rows<T> rows) {
  rows += a + b, rows += a - b, rows += a * b, rows += a / b, rows += 1 / a, rows += sqrt(a), rows += fabs(a);
  rows += fmin(a, b), rows += fmax(a, b), rows += copysign(a, b), rows += floor(a), rows += ceil(a);
  rows += trunc(a), rows += rint(a), rows += a < b, rows += !(a >= b), rows += a != b, rows += (float)a;
}
ELEMENTWISE(float32, float, float) { floats(a, b, rows); }
ELEMENTWISE(float64, double, double) { floats(a, b, rows); }

// The library's exponential is a long run of fused sums, bit tricks and branches.
ELEMENTWISE(exponential, double, double) { rows += exp(a); }

// Lanes leave the loop at different times.
ELEMENTWISE(collatz, uint32_t, uint32_t) {
  uint32_t steps = 0;
  for (; a > 1; steps++) a = a % 2 ? 3 * a + 1 : a / 2;
  rows += steps;
}

ELEMENTWISE(warps, int32_t, int32_t) {
  rows += __shfl_xor_sync(~0U, a, 5), rows += __shfl_up_sync(~0U, a, 3, 8), rows += __shfl_down_sync(~0U, a, 3, 16);
  rows += __shfl_sync(~0U, a, b & 31, 8), rows += __ballot_sync(~0U, a < b), rows += __any_sync(~0U, a == b);
}

// An array that is indexed at run time lies in local memory.
ELEMENTWISE(table, int32_t, int32_t) {
  int32_t powers[16] = {1};
  for (int i = 1; i < 16; i++) powers[i] = powers[i - 1] * a;
  rows += powers[b & 15];
}

// Multiplies 32 x 32 matrices in tiles, with blocks of 8 x 8 threads that each hold four columns.
extern "C" __global__ void product(const float *a, const float4 *b, float4 *results) {
  __shared__ float left[8][8];
  __shared__ float4 right[8][8];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 8 + y;
  float4 sum = {};
  for (int start = 0; start < 32; start += 8) {
    left[y][x] = a[row * 32 + start + x];
    right[y][x] = b[(start + y) * 8 + x];
    __syncthreads();
    for (int k = 0; k < 8; k++) {
      float scale = left[y][k];
      float4 terms = right[k][x];
      sum = {fmaf(scale, terms.x, sum.x), fmaf(scale, terms.y, sum.y), fmaf(scale, terms.z, sum.z), fmaf(scale, terms.w, sum.w)};
    }
    __syncthreads();
  }
  results[row * 8 + x] = sum;
}
