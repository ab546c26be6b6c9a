# The libFuzzer targets. They link only in the fuzz preset; elsewhere they stand so that linters know their flags.
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*_fuzz.c)
foreach(source ${fuzz_sources})
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/fuzz)
  target_link_libraries(${name} PRIVATE cairn_compiler -fsanitize=fuzzer)
endforeach()
target_sources(executable_fuzz PRIVATE src/pjrt/assignment.c src/pjrt/options.c)
target_sources(arrays_fuzz PRIVATE tools/cairn/arrays.c tools/cairn/literal.c tools/cairn/npz.c tools/cairn/numpy.c
  tools/cairn/safetensors.c)
target_link_libraries(arrays_fuzz PRIVATE ${zip_LIBRARY} ${jansson_LIBRARY})
