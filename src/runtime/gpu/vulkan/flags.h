// What a SPIR-V module and the Vulkan driver agree on.
#ifndef CN_VULKAN_FLAGS_H
#define CN_VULKAN_FLAGS_H

// Every device has 128 bytes of push constants. A kernel with more arguments gets the address of a table.
enum { CN_PUSHED_SLOTS = 16 };

// The boolean specialization constants, by SpecId.
typedef enum cn_vulkan_flag {
  // The driver sets these two if the device's Fma rounds once.
  CN_FLAG_FUSES_F32,
  CN_FLAG_FUSES_F64,
  // Only a module that would pass the limit below has this one.
  CN_FLAG_LONG_LOOPS,
} cn_vulkan_flag;

// lavapipe counts the turns of all of a thread's loops, and past this many leaves them early, in silence.
enum { CN_MOST_SOFTWARE_TURNS = 65535 };
#endif
