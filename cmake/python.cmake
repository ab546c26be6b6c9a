# The Python package. It is laid out in the build folder under python/, which can go on PYTHONPATH as it is.
set(package_root ${CMAKE_BINARY_DIR}/python)

# One library serves both JAX, as a PJRT plugin, and `import cairn`.
file(GLOB plugin_sources CONFIGURE_DEPENDS src/pjrt/*.c)
add_library(cairn_plugin MODULE ${plugin_sources})
set_target_properties(cairn_plugin PROPERTIES OUTPUT_NAME cairn LIBRARY_OUTPUT_DIRECTORY ${package_root}/cairn)
target_compile_definitions(cairn_plugin PRIVATE CAIRN_VERSION="${PROJECT_VERSION}")
target_link_libraries(cairn_plugin PRIVATE cairn_compiler)

file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python python/*.py python/*.typed)
foreach(file ${package_files})
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package_root}/${folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/${file} ${package_root}/${file} SYMBOLIC)
endforeach()
