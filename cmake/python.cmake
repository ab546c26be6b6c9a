# The Python package. It is laid out in the build folder under python/, which can go on PYTHONPATH as it is.
set(package_root ${CMAKE_BINARY_DIR}/python)

# One library serves both JAX, as a PJRT plugin, and `import cairn`.
file(GLOB plugin_sources CONFIGURE_DEPENDS src/pjrt/*.c)
add_library(cairn_plugin MODULE ${plugin_sources})
set_target_properties(cairn_plugin PROPERTIES OUTPUT_NAME cairn LIBRARY_OUTPUT_DIRECTORY ${package_root}/cairn)
target_compile_definitions(cairn_plugin PRIVATE CAIRN_VERSION="${PROJECT_VERSION}")
target_link_libraries(cairn_plugin PRIVATE cairn_compiler)
target_link_options(cairn_plugin PRIVATE LINKER:--build-id)
# Only Python calls this, so nothing else would draw it from the archive.
target_link_options(cairn_plugin PRIVATE LINKER:--undefined=cairn_program_load)

file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python python/*.py python/*.typed)
foreach(file ${package_files})
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package_root}/${folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/${file} ${package_root}/${file} SYMBOLIC)
endforeach()

if(NOT SKBUILD)
  return()
endif()

# A wheel carries every library that it links but glibc's. Unlike a RUNPATH, an RPATH also serves those libraries.
set_target_properties(cairn_plugin PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_target_properties(cairn cairn-opt PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
foreach(target cairn_plugin cairn cairn-opt)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()
install(TARGETS cairn_plugin cairn cairn-opt LIBRARY DESTINATION cairn COMPONENT wheel
        RUNTIME DESTINATION cairn/bin COMPONENT wheel)
install(DIRECTORY python/ DESTINATION . COMPONENT wheel PATTERN __pycache__ EXCLUDE)
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries
       EXECUTABLES $<TARGET_FILE:cairn> $<TARGET_FILE:cairn-opt> MODULES $<TARGET_FILE:cairn_plugin>
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
  file(MAKE_DIRECTORY ${CMAKE_INSTALL_PREFIX}/cairn/lib)
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    file(COPY_FILE ${library} ${CMAKE_INSTALL_PREFIX}/cairn/lib/${name})
  endforeach()
]] COMPONENT wheel)
