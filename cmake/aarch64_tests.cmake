# Two small AArch64 programs, with which the tests run that target's code under qemu: `guest` takes it from the back
# end's unit tests, and `runner` is the runtime with a main that loads executables.
function(aarch64_program name)
  set(program ${CMAKE_BINARY_DIR}/tests/aarch64-${name})
  file(GLOB_RECURSE headers include/*.h src/support/*.h src/runtime/*.h tests/unit/backend/guest.h)
  add_custom_command(OUTPUT ${program} DEPENDS ${ARGN} ${headers} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory ${CMAKE_BINARY_DIR}/tests
    COMMAND aarch64-linux-gnu-gcc -D_GNU_SOURCE -DCAIRN_VERSION="${PROJECT_VERSION}" -Iinclude -Isrc
            -idirafter ${xxhash_INCLUDE} -idirafter ${vulkan_INCLUDE} ${ARGN} -lm -o ${program})
  add_custom_target(aarch64-${name} DEPENDS ${program})
  add_dependencies(unit_tests aarch64-${name})
endfunction()

set(runner_sources ${runtime_sources})
list(FILTER runner_sources EXCLUDE REGEX support/target.c)
aarch64_program(runner ${PROJECT_SOURCE_DIR}/tests/unit/backend/runner.c ${runner_sources})
aarch64_program(guest ${PROJECT_SOURCE_DIR}/tests/unit/backend/guest.c)
foreach(test backend_ops_test backend_allocator_test)
  add_dependencies(${test} aarch64-guest)
  target_compile_definitions(${test} PRIVATE GUEST_PATH="${CMAKE_BINARY_DIR}/tests/aarch64-guest")
endforeach()
