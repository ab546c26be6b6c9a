# What surrounds the CUDA driver: the functions that MLIR's lowering of launches calls, and the tests' stand-in.

# The functions keep state and cannot return errors, so they stay out of libcairn. The command has them built in.
add_library(mgpu_object OBJECT tools/mgpu/mgpu.c)
add_library(cairn_mgpu SHARED)
set_target_properties(cairn_mgpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(cairn_mgpu PRIVATE mgpu_object cairn_runtime)
target_link_options(cairn_mgpu PRIVATE LINKER:--exclude-libs,ALL)
target_link_libraries(cairn PRIVATE mgpu_object)
target_link_options(cairn PRIVATE LINKER:--export-dynamic-symbol=mgpu*)
if(SKBUILD)
  return()
endif()
include(GNUInstallDirs)
install(TARGETS cairn_mgpu)

# One library answers to the names of all three. Python loads it too, which rules out the sanitizers.
set(stand_in_folder ${PROJECT_BINARY_DIR}/tests/stand_in)
file(GLOB stand_in_sources CONFIGURE_DEPENDS tests/stand_in/*.c)
list(FILTER stand_in_sources EXCLUDE REGEX "/declarations\\.c$")
list(APPEND stand_in_sources allocator arena float_format map status text)
list(TRANSFORM stand_in_sources REPLACE "^[a-z_]+$" "src/support/\\0.c")
add_library(stand_in MODULE EXCLUDE_FROM_ALL ${stand_in_sources})
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})
target_compile_options(stand_in PRIVATE -O2 -frounding-math -fno-sanitize=all)
target_link_options(stand_in PRIVATE -fno-sanitize=all LINKER:-Bsymbolic)
target_link_libraries(stand_in PRIVATE Threads::Threads m)
add_custom_command(TARGET stand_in POST_BUILD WORKING_DIRECTORY ${stand_in_folder}
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 libcublas.so.13
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 libnccl.so.2)

add_executable(cuda_declarations EXCLUDE_FROM_ALL tests/stand_in/declarations.c)
set_target_properties(cuda_declarations PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
find_path(cuda_INCLUDE cublas_v2.h HINTS $ENV{CUDA_HOME} /usr/local/cuda PATH_SUFFIXES include)
if(cuda_INCLUDE)
  target_include_directories(cuda_declarations SYSTEM PRIVATE ${cuda_INCLUDE})
endif()
