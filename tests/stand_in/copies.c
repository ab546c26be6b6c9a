// The driver's calls that allocate, copy and fill memory.
#include "stand_in.h"
#include <stdlib.h>
#include <string.h>

char *reach(uint64_t address, size_t size) {
  region *found = memory_find(address, size);
  if (!found || (found->context && found->context != current_context())) return NULL;
  return found->bytes + (address - found->address);
}

unsigned cuMemAlloc_v2(cn_cuda_address *out_address, size_t size) {
  SERIALISED;
  PASS_ON(check_context(NULL));
  REQUIRE(size, INVALID_VALUE, "the size is zero");
  *out_address = memory_allocate(current_context(), size);
  return *out_address ? 0 : OUT_OF_MEMORY;
}

unsigned cuMemHostRegister_v2(void *memory, size_t size, unsigned flags) {
  SERIALISED;
  PASS_ON(check_context(NULL));
  REQUIRE(!flags && memory_pin(memory, size), INVALID_VALUE,
          "the memory is empty or already pinned, or has flags");
  current_context()->objects++;
  return 0;
}

unsigned cuMemHostUnregister(void *memory) {
  SERIALISED;
  PASS_ON(check_context(NULL));
  unsigned error = drain_context(current_context());
  REQUIRE(memory_forget((uintptr_t)memory), INVALID_VALUE, "no pinned memory starts here");
  current_context()->objects--;
  return error;
}

unsigned cuMemHostAlloc(void **out_memory, size_t size, unsigned flags) {
  SERIALISED;
  if (posix_memalign(out_memory, 256, size)) return OUT_OF_MEMORY;
  return cuMemHostRegister_v2(*out_memory, size, flags);
}

unsigned cuMemFreeHost(void *memory) {
  SERIALISED;
  unsigned error = cuMemHostUnregister(memory);
  free(memory);
  return error;
}

unsigned cuMemAllocManaged(cn_cuda_address *out_address, size_t size, unsigned flags) {
  SERIALISED;
  void *memory = NULL;
  unsigned error = cuMemHostAlloc(&memory, size, flags ^ CN_CU_MEM_ATTACH_GLOBAL);
  *out_address = (uintptr_t)memory;
  return error;
}

// It may or may not wait for the card, so here it does not: work that still needs the memory faults.
unsigned cuMemFree_v2(cn_cuda_address address) {
  SERIALISED;
  PASS_ON(check_context(NULL));
  if (address && !memory_is_device_address(address)) return cuMemFreeHost((void *)address);
  REQUIRE(reach(address, 0) && memory_forget(address), INVALID_VALUE,
          "no allocation of this context starts here");
  return 0;
}

typedef struct transfer {
  uint64_t to, from;
  size_t size, value_size; // With a value's size it is a fill, and `from` is the value.
} transfer;

static unsigned run_transfer(const void *data) {
  const transfer *self = data;
  char *to = reach(self->to, self->size),
       *from = self->value_size ? (char *)&self->from : reach(self->from, self->size);
  REQUIRE(to && from, LAUNCH_FAILED, "memory was freed before a copy ran");
  size_t step = self->value_size ? self->value_size : self->size;
  for (size_t done = 0; done < self->size; done += step) memcpy(to + done, from, step);
  return 0;
}

// A copy with pageable memory on one side waits for the stream.
unsigned cuMemcpyAsync(cn_cuda_address to, cn_cuda_address from, size_t size, cn_cuda_stream queue) {
  SERIALISED;
  PASS_ON(check_stream(queue));
  if (!size) return 0;
  char *target = reach(to, size), *source = reach(from, size);
  REQUIRE(target || !memory_is_device_address(to), INVALID_VALUE, "the destination is out of bounds");
  REQUIRE(source || !memory_is_device_address(from), INVALID_VALUE, "the source is out of bounds");
  REQUIRE(to - from >= size && from - to >= size, INVALID_VALUE, "the source and the destination overlap");
  if (target && source) return enqueue(queue, run_transfer, &(transfer){to, from, size}, sizeof(transfer));
  PASS_ON(drain(queue));
  memcpy(target ? target : (void *)to, source ? source : (void *)from, size);
  return 0;
}

static unsigned copy_between(bool is_to_device, uint64_t to, bool is_from_device, uint64_t from, size_t size,
                             stream *queue) {
  REQUIRE(memory_is_device_address(to) == is_to_device && memory_is_device_address(from) == is_from_device,
          INVALID_VALUE, "an address is on the wrong side");
  return cuMemcpyAsync(to, from, size, queue);
}

unsigned cuMemcpyHtoDAsync_v2(cn_cuda_address to, const void *from, size_t size, cn_cuda_stream queue) {
  SERIALISED;
  return copy_between(true, to, false, (uintptr_t)from, size, queue);
}

unsigned cuMemcpyDtoHAsync_v2(void *to, cn_cuda_address from, size_t size, cn_cuda_stream queue) {
  SERIALISED;
  return copy_between(false, (uintptr_t)to, true, from, size, queue);
}

unsigned cuMemcpyDtoDAsync_v2(cn_cuda_address to, cn_cuda_address from, size_t size, cn_cuda_stream queue) {
  SERIALISED;
  return copy_between(true, to, true, from, size, queue);
}

static unsigned fill(transfer self, stream *queue) {
  if (!self.size) return check_stream(queue);
  REQUIRE(self.to % self.value_size == 0 && reach(self.to, self.size), INVALID_VALUE,
          "the destination is misaligned or out of bounds");
  return enqueue(queue, run_transfer, &self, sizeof self);
}

unsigned cuMemsetD16Async(cn_cuda_address to, unsigned short value, size_t count, cn_cuda_stream queue) {
  SERIALISED;
  return fill((transfer){to, value, count * sizeof value, sizeof value}, queue);
}

unsigned cuMemsetD32Async(cn_cuda_address to, unsigned value, size_t count, cn_cuda_stream queue) {
  SERIALISED;
  return fill((transfer){to, value, count * sizeof value, sizeof value}, queue);
}
