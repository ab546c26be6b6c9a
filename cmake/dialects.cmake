# Builds tools/generate over every dialect's ops.def and runs it. Sets `dialect_sources`, and defines the target
# `dialect_tables`, on which whatever includes a generated header must depend.
set(generated ${CMAKE_BINARY_DIR}/generated/dialect)
file(GLOB definitions CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/dialect/*/ops.def)
set(record_sources "")
set(dialect_list "")
set(dialect_sources ${generated}/all.c)
set(dialect_headers ${generated}/all.h)
foreach(definition ${definitions})
  cmake_path(GET definition PARENT_PATH folder)
  cmake_path(GET folder FILENAME dialect)
  configure_file(${PROJECT_SOURCE_DIR}/tools/generate/records.c.in ${generated}/${dialect}/records.c @ONLY)
  list(APPEND record_sources ${generated}/${dialect}/records.c)
  list(APPEND dialect_sources ${generated}/${dialect}/table.c)
  list(APPEND dialect_headers ${generated}/${dialect}/ops.h)
  string(APPEND dialect_list "DIALECT(${dialect})\n")
endforeach()
file(CONFIGURE OUTPUT ${generated}/list.def CONTENT "${dialect_list}")

file(GLOB generator_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/generate/*.c)
add_executable(generate ${generator_sources} ${record_sources})
target_compile_definitions(generate PRIVATE CN_GENERATOR)
target_include_directories(generate PRIVATE ${PROJECT_SOURCE_DIR}/tools/generate)
set_target_properties(generate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

# The generator leaves unchanged files alone, so editing one dialect rebuilds only its users.
add_custom_command(OUTPUT ${generated}/stamp BYPRODUCTS ${dialect_sources} ${dialect_headers}
                   COMMAND generate ${generated} COMMAND ${CMAKE_COMMAND} -E touch ${generated}/stamp
                   DEPENDS generate)
add_custom_target(dialect_tables DEPENDS ${generated}/stamp)
