cmake_minimum_required(VERSION 3.25)
project(cairn VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers -ffp-contract=off)
include_directories(include src ${CMAKE_BINARY_DIR}/generated)

find_package(Threads REQUIRED)
find_library(CPUINFO cpuinfo REQUIRED)
find_library(ZYDIS Zydis REQUIRED)

include(cmake/dialects.cmake)

file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS src/support/*.c src/runtime/*.c)
add_library(cairn_runtime STATIC ${runtime_sources})
target_link_libraries(cairn_runtime PUBLIC Threads::Threads ${CPUINFO} m)

file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS
     src/ir/*.c src/dialect/*.c src/analysis/*.c src/transform/*.c src/convert/*.c src/target/*.c src/pipeline/*.c)
add_library(cairn_compiler STATIC ${compiler_sources} ${dialect_sources})
add_dependencies(cairn_compiler dialect_tables)
target_link_libraries(cairn_compiler PUBLIC cairn_runtime ${ZYDIS})

foreach(tool cairn cairn-opt)
  file(GLOB sources CONFIGURE_DEPENDS tools/${tool}/*.c)
  if(sources)
    add_executable(${tool} ${sources})
    target_link_libraries(${tool} PRIVATE cairn_compiler)
  endif()
endforeach()
