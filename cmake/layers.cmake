# Fails the build if a file includes one from a later layer than its own (docs/architecture.md).
set(layers support runtime ir dialect analysis transform convert target pipeline pjrt)

if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE layered_files CONFIGURE_DEPENDS src/*.c src/*.h)
  add_custom_command(OUTPUT layers.checked DEPENDS ${layered_files} COMMENT "Checking the order of layers"
    COMMAND ${CMAKE_COMMAND} -D ROOT=${PROJECT_SOURCE_DIR}/src -P ${CMAKE_CURRENT_LIST_FILE}
    COMMAND ${CMAKE_COMMAND} -E touch layers.checked)
  add_custom_target(layers ALL DEPENDS layers.checked)
  return()
endif()

while(layers)
  list(POP_FRONT layers layer)
  list(JOIN layers "|" later_layers)
  file(GLOB_RECURSE files ${ROOT}/${layer}/*.c ${ROOT}/${layer}/*.h)
  foreach(file ${files})
    file(STRINGS ${file} includes REGEX "^#include \"(\\.\\.|${later_layers})/")
    if(includes)
      message(SEND_ERROR "${file}: src/${layer} may not depend on a later layer: ${includes}")
    endif()
  endforeach()
endwhile()
