cmake_minimum_required(VERSION 3.25)
project(cairn VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

# Ahead of Cairn's own options, which are not meant for downloaded code.
include(cmake/dependencies.cmake)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers -ffp-contract=off)
include_directories(include src ${CMAKE_BINARY_DIR}/generated)

include(cmake/dialects.cmake)
include(cmake/layers.cmake)

file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS src/support/*.c src/runtime/*.c)
# Only the compiler asks about caches, and the runtime is to need no library for that.
list(FILTER runtime_sources EXCLUDE REGEX "/support/target\\.c$")
add_library(cairn_runtime STATIC ${runtime_sources})
target_include_directories(cairn_runtime INTERFACE include)
target_include_directories(cairn_runtime SYSTEM PRIVATE ${xxhash_INCLUDE} ${dlpack_INCLUDE} ${vulkan_INCLUDE})
set_source_files_properties(src/runtime/file/write.c PROPERTIES COMPILE_DEFINITIONS CAIRN_VERSION="${PROJECT_VERSION}")
target_link_libraries(cairn_runtime PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS
     src/ir/*.c src/dialect/*.c src/analysis/*.c src/transform/*.c src/convert/*.c src/target/*.c src/pipeline/*.c)
add_library(cairn_compiler STATIC ${compiler_sources} src/support/target.c ${dialect_sources})
add_dependencies(cairn_compiler dialect_tables)
target_link_libraries(cairn_compiler PUBLIC cairn_runtime ${Zydis_LIBRARY} ${cpuinfo_LIBRARY})

foreach(tool cairn cairn-opt)
  file(GLOB sources CONFIGURE_DEPENDS tools/${tool}/*.c tools/common/*.c)
  add_executable(${tool} ${sources})
  target_link_libraries(${tool} PRIVATE cairn_compiler)
  target_compile_definitions(${tool} PRIVATE CAIRN_VERSION="${PROJECT_VERSION}")
endforeach()
target_link_libraries(cairn PRIVATE ${zip_LIBRARY} ${jansson_LIBRARY})

include(cmake/python.cmake)
if(SKBUILD)
  return()
endif()
include(cmake/install.cmake)
include(cmake/fuzz.cmake)

foreach(example embed custom_call)
  add_executable(${example} EXCLUDE_FROM_ALL examples/${example}.c)
  set_target_properties(${example} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
  target_link_libraries(${example} PRIVATE cairn::compiler)
endforeach()

# The classifier is a project of its own. It stands here so that linters know how it is compiled.
find_path(stb_INCLUDE stb_image.h PATH_SUFFIXES stb)
if(stb_INCLUDE)
  add_library(classify OBJECT EXCLUDE_FROM_ALL examples/classify/classify.c)
  target_include_directories(classify SYSTEM PRIVATE ${stb_INCLUDE})
endif()

add_executable(limits EXCLUDE_FROM_ALL bench/limits.c)
set_target_properties(limits PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
target_compile_options(limits PRIVATE -O2 -mavx2 -mfma -fopenmp)
target_link_libraries(limits PRIVATE -fopenmp m)

# The unit tests are built by name, or all together by the target unit_tests.
find_library(cmocka_LIBRARY cmocka)
if(cmocka_LIBRARY)
  enable_testing()
  add_custom_target(unit_tests DEPENDS embed custom_call)
  add_test(NAME embed COMMAND embed)
  set_tests_properties(embed PROPERTIES PASS_REGULAR_EXPRESSION "^1 4 9\n$")
  add_test(NAME custom_call COMMAND custom_call)
  set_tests_properties(custom_call PROPERTIES PASS_REGULAR_EXPRESSION "^2 6 12 4\n$")
  file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*_test.c)
  if(NOT Zydis_LIBRARY)
    list(FILTER unit_sources EXCLUDE REGEX x86_encoder_test)
  endif()
  foreach(source ${unit_sources})
    cmake_path(GET source STEM name)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
    target_link_libraries(${name} PRIVATE cairn_compiler ${cmocka_LIBRARY})
    add_dependencies(unit_tests ${name})
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
  include(cmake/aarch64_tests.cmake)
  include(tests/vulkan/vulkan.cmake)

  # The runtime again, under ThreadSanitizer. It cannot follow fences, which the pool uses only to avoid a lost wake-up.
  add_library(raced_runtime OBJECT EXCLUDE_FROM_ALL ${runtime_sources})
  target_include_directories(raced_runtime SYSTEM PRIVATE ${xxhash_INCLUDE} ${dlpack_INCLUDE} ${vulkan_INCLUDE})
  target_compile_options(raced_runtime PUBLIC -fsanitize=thread -g1 PRIVATE $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
  target_link_libraries(raced_runtime PUBLIC -fsanitize=thread ${cmocka_LIBRARY} ${CMAKE_DL_LIBS} m)
  add_executable(pool_races EXCLUDE_FROM_ALL tests/unit/pool_test.c)
  add_executable(call_races EXCLUDE_FROM_ALL tests/unit/call_races.c)
  target_compile_definitions(call_races PRIVATE SAVED_FILE="${PROJECT_SOURCE_DIR}/tests/python/saved/version1.cairn")
  set_target_properties(raced_runtime pool_races PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Linted once is enough.
  foreach(name pool_races call_races)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
    target_link_libraries(${name} PRIVATE raced_runtime)
  endforeach()
endif()
